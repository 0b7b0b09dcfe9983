//! The calls that differ between Unix and Windows.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Command;

pub use own::*;

#[cfg(unix)]
mod own {
    use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
    use std::os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt};
    pub use std::os::unix::net::UnixStream as Socket;
    use std::os::unix::process::CommandExt;

    use rustix::fs::{CWD, RenameFlags, renameat_with};

    use super::*;

    pub fn read_at(file: &File, bytes: &mut [u8], start: u64) -> io::Result<()> {
        file.read_exact_at(bytes, start)
    }

    pub fn write_at(file: &File, bytes: &[u8], start: u64) -> io::Result<()> {
        file.write_all_at(bytes, start)
    }

    /// Opens a file, or makes one that only this user can open.
    pub fn open_private(path: &Path) -> io::Result<File> {
        File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)
    }

    pub fn private_folder(prefix: &str, parent: &Path) -> io::Result<tempfile::TempDir> {
        tempfile::Builder::new().prefix(prefix).permissions(PermissionsExt::from_mode(0o700)).tempdir_in(parent)
    }

    pub fn open_folder(path: &Path) -> io::Result<File> {
        File::open(path)
    }

    /// Gives each the other's name at once. Some file systems, such as NFS, can't.
    pub fn exchange(first: &Path, second: &Path) -> io::Result<()> {
        Ok(renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE)?)
    }

    /// Two ends that can each send a usual batch without waiting for the other, where the system allows.
    pub fn socket_pair() -> io::Result<(Socket, Socket)> {
        Socket::pair().inspect(|(first, second)| {
            let size: libc::c_int = 1 << 20;
            for socket in [first, second].map(Socket::as_raw_fd) {
                // SAFETY: the option's value is an int, of the length given.
                unsafe { libc::setsockopt(socket, libc::SOL_SOCKET, libc::SO_SNDBUF, (&raw const size).cast(), 4) };
            }
        })
    }

    /// Makes `socket` the command's standard input, and keeps the terminal's Ctrl-C from it.
    pub fn as_worker(command: &mut Command, socket: Socket) -> &mut Command {
        command.stdin(OwnedFd::from(socket)).process_group(0)
    }

    /// A copy of the socket that is open under this descriptor.
    pub fn inherited_socket(descriptor: i32) -> io::Result<Socket> {
        // SAFETY: the descriptor is open during this call.
        unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned().map(Socket::from)
    }

    pub fn await_hangup(socket: &Socket) {
        let mut watched = libc::pollfd { fd: socket.as_raw_fd(), events: 0, revents: 0 };
        // SAFETY: `poll` gets one valid entry.
        while unsafe { libc::poll(&mut watched, 1, -1) } < 0 {}
    }

    /// The address of a function in the C library that the process has loaded, or 0.
    pub fn c_function(name: &CStr) -> usize {
        // SAFETY: `dlsym` only reads the name.
        unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) as usize }
    }
}

#[cfg(windows)]
mod own {
    use std::os::windows::fs::{FileExt, OpenOptionsExt};
    use std::os::windows::io::{AsRawSocket, BorrowedSocket, FromRawHandle, FromRawSocket, IntoRawSocket, OwnedHandle};
    use std::os::windows::process::CommandExt;

    pub use uds_windows::UnixStream as Socket;
    use windows_sys::Win32::Networking::WinSock::{WSAPOLLFD, WSAPoll};
    use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleA, GetProcAddress};

    use super::*;

    const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

    /// Calls `step` with how many bytes are done, until all are.
    fn whole(length: usize, mut step: impl FnMut(usize) -> io::Result<usize>) -> io::Result<()> {
        let mut done = 0;
        while done < length {
            done += Some(step(done)?).filter(|count| *count > 0).ok_or(io::ErrorKind::UnexpectedEof)?;
        }
        Ok(())
    }

    pub fn read_at(file: &File, bytes: &mut [u8], start: u64) -> io::Result<()> {
        whole(bytes.len(), |done| file.seek_read(&mut bytes[done..], start + done as u64))
    }

    pub fn write_at(file: &File, bytes: &[u8], start: u64) -> io::Result<()> {
        whole(bytes.len(), |done| file.seek_write(&bytes[done..], start + done as u64))
    }

    /// Here, what is new has the rights of the folder that it is in.
    pub fn open_private(path: &Path) -> io::Result<File> {
        File::options().read(true).write(true).create(true).truncate(false).open(path)
    }

    pub fn private_folder(prefix: &str, parent: &Path) -> io::Result<tempfile::TempDir> {
        tempfile::Builder::new().prefix(prefix).tempdir_in(parent)
    }

    pub fn open_folder(path: &Path) -> io::Result<File> {
        File::options().read(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
    }

    pub fn exchange(_: &Path, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn socket_pair() -> io::Result<(Socket, Socket)> {
        Socket::pair()
    }

    pub fn as_worker(command: &mut Command, socket: Socket) -> &mut Command {
        // SAFETY: a socket is a handle, and this one is given up.
        let handle = unsafe { OwnedHandle::from_raw_handle(socket.into_raw_socket() as _) };
        command.stdin(handle).creation_flags(CREATE_NEW_PROCESS_GROUP)
    }

    pub fn inherited_socket(descriptor: i32) -> io::Result<Socket> {
        // The first socket that a process makes starts Winsock.
        Socket::pair()?;
        // SAFETY: the descriptor is open during this call, and the copy is given up to the result.
        unsafe {
            let copy = BorrowedSocket::borrow_raw(libc::get_osfhandle(descriptor) as _).try_clone_to_owned()?;
            Ok(Socket::from_raw_socket(copy.into_raw_socket()))
        }
    }

    pub fn await_hangup(socket: &Socket) {
        let mut watched = WSAPOLLFD { fd: socket.as_raw_socket() as _, events: 0, revents: 0 };
        // SAFETY: `WSAPoll` gets one valid entry.
        while unsafe { WSAPoll(&mut watched, 1, -1) } < 0 {
            std::thread::sleep(std::time::Duration::from_secs(1));
        }
    }

    pub fn c_function(name: &CStr) -> usize {
        // SAFETY: both only read the names, and CPython has loaded the library.
        let found = unsafe { GetProcAddress(GetModuleHandleA(c"ucrtbase.dll".as_ptr().cast()), name.as_ptr().cast()) };
        found.map_or(0, |function| function as usize)
    }
}
