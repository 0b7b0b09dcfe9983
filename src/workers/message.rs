//! Messages between the driver and a worker: a kind, a length, and that many bytes.
//!
//! The two take turns. After `Task`, the worker sends `Read` and gets `Rows` or `End`; sends `Rows`
//! and gets `More` or `End`; and ends with `Finished` or `Failed`. `Print` has no answer.
//! `OnlyRows` spares a scalar function's task its other turns: no more will come, and all are wanted.

use std::io::{self, IoSlice, Read, Write};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Task,
    Read,
    Rows,
    More,
    End,
    Print,
    Finished,
    Failed,
    OnlyRows,
}

const KINDS: [Kind; 9] = [
    Kind::Task,
    Kind::Read,
    Kind::Rows,
    Kind::More,
    Kind::End,
    Kind::Print,
    Kind::Finished,
    Kind::Failed,
    Kind::OnlyRows,
];

pub fn send(mut socket: impl Write, kind: Kind, body: &[u8]) -> io::Result<()> {
    let head = ((body.len() as u64) << 8 | kind as u64).to_le_bytes();
    let sent = socket
        .write_vectored(&[IoSlice::new(&head), IoSlice::new(body)])
        .or_else(|cause| if cause.kind() == io::ErrorKind::Interrupted { Ok(0) } else { Err(cause) })?;
    socket.write_all(&head[sent.min(8)..])?;
    socket.write_all(&body[sent.saturating_sub(8)..])
}

pub fn receive(mut socket: impl Read) -> io::Result<(Kind, Vec<u8>)> {
    let mut head = [0; 8];
    socket.read_exact(&mut head)?;
    let kind = *KINDS.get(head[0] as usize).ok_or(io::ErrorKind::InvalidData)?;
    let mut body = vec![0; (u64::from_le_bytes(head) >> 8) as usize];
    socket.read_exact(&mut body)?;
    Ok((kind, body))
}

/// The body of a `Task` message.
pub struct Assignment<'a> {
    pub function: u64,
    /// The job, stage, partition, number of partitions and attempt.
    pub place: [u64; 5],
    pub context: &'a [u8],
    /// Empty if the worker has it.
    pub payload: &'a [u8],
}

impl<'a> Assignment<'a> {
    pub fn encode(&self) -> Vec<u8> {
        let numbers = [self.function, self.context.len() as u64].into_iter().chain(self.place);
        [&numbers.flat_map(u64::to_le_bytes).collect::<Vec<_>>(), self.context, self.payload].concat()
    }

    pub fn decode(body: &'a [u8]) -> Self {
        let (numbers, rest) = body.split_at(7 * 8);
        let number = |at: usize| u64::from_le_bytes(numbers.as_chunks().0[at]);
        let (context, payload) = rest.split_at(number(1) as usize);
        Assignment { function: number(0), place: std::array::from_fn(|at| number(at + 2)), context, payload }
    }
}
