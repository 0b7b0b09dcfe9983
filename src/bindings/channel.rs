//! A worker's end of its socket.
#![allow(unsafe_code)]

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::table::PyTable;
use crate::base::lock;
use crate::base::system::{self, Socket};
use crate::storage::wire;
use crate::workers::message::{self, Assignment, Kind};

#[pyclass(module = "firesteel._core", frozen)]
pub struct Channel {
    socket: Socket,
    /// Held while a message is sent, because a user's thread may print at any time.
    sending: Mutex<()>,
    /// Whether this task has had `OnlyRows`.
    has_all: AtomicBool,
}

type Assigned<'py> = (u64, Option<Bound<'py, PyBytes>>, Bound<'py, PyBytes>, u64, u64, u64, u64, u64);

impl Channel {
    fn send(&self, py: Python<'_>, kind: Kind, body: &[u8]) -> PyResult<()> {
        py.detach(|| {
            let _sending = lock(&self.sending);
            Ok(message::send(&self.socket, kind, body)?)
        })
    }

    fn ask(&self, py: Python<'_>, kind: Kind, body: &[u8]) -> PyResult<(Kind, Vec<u8>)> {
        self.send(py, kind, body)?;
        Ok(py.detach(|| message::receive(&self.socket))?)
    }
}

/// Ends the process when the driver has gone, even in the middle of an endless loop.
fn exit_on_hangup(socket: Socket) {
    system::await_hangup(&socket);
    // SAFETY: `_exit` needs nothing.
    unsafe { libc::_exit(0) }
}

#[pymethods]
impl Channel {
    #[new]
    fn new(descriptor: i32) -> PyResult<Self> {
        let socket = system::inherited_socket(descriptor)?;
        let watched = socket.try_clone()?;
        std::thread::spawn(move || exit_on_hangup(watched));
        Ok(Channel { socket, sending: Mutex::default(), has_all: AtomicBool::new(false) })
    }

    fn next_task<'py>(&self, py: Python<'py>) -> Option<Assigned<'py>> {
        let (_, body) = py.detach(|| message::receive(&self.socket)).ok()?;
        self.has_all.store(false, Relaxed);
        let Assignment { function, place: [job, stage, partition, partitions, attempt], context, payload } =
            Assignment::decode(&body);
        Some((
            function,
            (!payload.is_empty()).then(|| PyBytes::new(py, payload)),
            PyBytes::new(py, context),
            job,
            stage,
            partition,
            partitions,
            attempt,
        ))
    }

    fn read(&self, py: Python<'_>, input: u8) -> PyResult<Option<PyTable>> {
        if self.has_all.load(Relaxed) {
            return Ok(None);
        }
        let (kind, body) = self.ask(py, Kind::Read, &[input])?;
        self.has_all.store(kind == Kind::OnlyRows, Relaxed);
        Ok((kind != Kind::End).then(|| wire::decode(body)).transpose()?.map(PyTable))
    }

    fn write(&self, py: Python<'_>, table: &PyTable) -> PyResult<bool> {
        let rows = wire::encode(&table.0)?;
        if self.has_all.load(Relaxed) {
            return self.send(py, Kind::Rows, &rows).map(|()| true);
        }
        Ok(self.ask(py, Kind::Rows, &rows)?.0 == Kind::More)
    }

    fn print(&self, py: Python<'_>, text: &Bound<'_, pyo3::types::PyString>) -> PyResult<()> {
        self.send(py, Kind::Print, text.to_string_lossy().as_bytes())
    }

    fn finish(&self, py: Python<'_>, report: &[u8]) -> PyResult<()> {
        self.send(py, Kind::Finished, report)
    }

    fn fail(&self, py: Python<'_>, message: &Bound<'_, pyo3::types::PyString>) -> PyResult<()> {
        self.send(py, Kind::Failed, message.to_string_lossy().as_bytes())
    }
}
