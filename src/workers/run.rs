//! Runs a Python function in a worker, as a stream that reads other streams.

use std::io::{self, Read};

use std::sync::Arc;

use arrow::array::ArrayRef;
use serde::{Deserialize, Serialize};

use super::message::{self, Assignment, Kind};
use super::pool::{Worker, Workers};
use crate::base::portable::{Handle, leave_behind};
use crate::base::system::Socket;
use crate::base::{Batch, DataType, Error, Field, Result, Stream, lock};
use crate::runtime::{Event, Task};
use crate::storage::{Table, wire};

#[derive(Debug, Serialize, Deserialize)]
pub struct PythonFunction {
    pub id: u64,
    pub name: String,
    #[serde(with = "serde_bytes")]
    pub payload: Vec<u8>,
    pub result: DataType,
    pub deterministic: bool,
    /// Whether it was compiled, for `explain`.
    pub note: String,
    /// The owners of the files that the payload names.
    #[serde(with = "leave_behind")]
    pub owners: Handle,
}

/// Where an operator runs: in which task, and on which of its partitions.
#[derive(Clone)]
pub struct Place {
    pub task: Arc<Task>,
    pub workers: Arc<Workers>,
    pub partition: usize,
    pub partitions: usize,
}

/// Starts `function`, whose batches must be of the types `output`.
pub fn run(
    function: &PythonFunction,
    inputs: Vec<(Arc<[Field]>, Stream)>,
    output: Vec<DataType>,
    place: &Place,
) -> Result<Stream> {
    Ok(Box::new(start(place.workers.lease()?, function, inputs, output, place)?))
}

/// Calls a scalar function on a batch of arguments. A task keeps one worker for all such calls, so
/// that a function's state, such as its random numbers, runs on from batch to batch.
pub fn call(function: &PythonFunction, fields: Arc<[Field]>, arguments: Batch, place: &Place) -> Result<ArrayRef> {
    let kept = lock(&place.task.kept).take().and_then(|kept| kept.downcast::<Idle>().ok()?.0.take());
    let (rows, input): (_, Stream) = (arguments.rows, Box::new(std::iter::once(Ok(arguments))));
    let worker = kept.map_or_else(|| place.workers.lease(), Ok)?;
    let mut conversation = start(worker, function, vec![(fields, input)], vec![function.result.clone()], place)?;
    conversation.rows_kind = Kind::OnlyRows;
    let mut batches = conversation.by_ref().collect::<Result<Vec<_>>>()?;
    *lock(&place.task.kept) = conversation.idle.take().map(|idle| Box::new(idle) as _);
    batches.push(Batch::empty([&function.result]));
    let answer = Batch::concat(&batches)?;
    if answer.rows != rows {
        fail!(Python, "", "{} gave {} values for {rows} rows.", function.name, answer.rows);
    }
    Ok(answer.columns[0].clone())
}

/// A worker whose task is done. It returns to the pool when this is dropped.
struct Idle(Option<Worker>, Arc<Workers>);

impl Drop for Idle {
    fn drop(&mut self) {
        if let Some(worker) = self.0.take() {
            self.1.give_back(worker);
        }
    }
}

fn start(
    mut worker: Worker,
    function: &PythonFunction,
    inputs: Vec<(Arc<[Field]>, Stream)>,
    output: Vec<DataType>,
    place: &Place,
) -> Result<Conversation> {
    let task = &place.task;
    let assignment = Assignment {
        function: function.id,
        place: [
            task.job.origin.id,
            task.stage as u64,
            place.partition as u64,
            place.partitions as u64,
            task.attempt as u64,
        ],
        context: &task.job.origin.context,
        payload: if worker.knows(function.id) { &[] } else { &function.payload },
    };
    let mut conversation = Conversation {
        worker: Some(worker),
        idle: None,
        inputs,
        output,
        place: place.clone(),
        ready: Vec::new().into_iter(),
        owes_answer: false,
        rows_kind: Kind::Rows,
        answers: true,
    };
    conversation.send(Kind::Task, &assignment.encode())?;
    Ok(conversation)
}

struct Conversation {
    /// `None` once the task is over.
    worker: Option<Worker>,
    idle: Option<Idle>,
    inputs: Vec<(Arc<[Field]>, Stream)>,
    output: Vec<DataType>,
    place: Place,
    ready: std::vec::IntoIter<Batch>,
    /// The worker has sent rows, and waits to hear whether more are wanted.
    owes_answer: bool,
    /// The message that brings it rows, and whether it still expects answers to its own.
    rows_kind: Kind,
    answers: bool,
}

/// Reads for as long as the task is wanted.
struct Patient<'a>(&'a Socket, &'a Task);

impl Read for Patient<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer) {
                Err(cause)
                    if matches!(cause.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut)
                        && self.1.check().is_ok() => {}
                outcome => return outcome,
            }
        }
    }
}

impl Conversation {
    fn lost(&mut self) -> Error {
        let status =
            self.worker.take().and_then(|mut worker| worker.process.kill().and_then(|()| worker.process.wait()).ok());
        self.place.task.check().err().unwrap_or_else(|| {
            let status = status.map(|status| format!(" ({status})")).unwrap_or_default();
            error!(
                Job,
                "PYTHON_WORKER_LOST",
                "A Python worker ended in the middle of a task{status}. It may have run out of memory, or a library \
                 may have crashed it."
            )
        })
    }

    fn send(&mut self, kind: Kind, body: &[u8]) -> Result<()> {
        let sent = self.worker.as_ref().is_some_and(|worker| message::send(&worker.socket, kind, body).is_ok());
        if sent { Ok(()) } else { Err(self.lost()) }
    }

    /// Serves the worker until it has sent rows or is done.
    fn advance(&mut self, answer: Kind) -> Result<()> {
        if std::mem::take(&mut self.owes_answer) {
            self.send(answer, &[])?;
        }
        while let Some(worker) = &self.worker {
            self.place.task.check()?;
            let (kind, body) = message::receive(Patient(&worker.socket, &self.place.task)).map_err(|_| self.lost())?;
            match kind {
                Kind::Read => self.feed(body[0] as usize)?,
                Kind::Print => self.place.task.job.announce(Event::Printed(String::from_utf8_lossy(&body).into())),
                Kind::Rows => return self.accept(wire::decode(body)?),
                _ => {
                    self.idle = Some(Idle(self.worker.take(), self.place.workers.clone()));
                    if kind == Kind::Failed {
                        fail!(Python, "", "{}", String::from_utf8_lossy(&body));
                    }
                    if !body.is_empty() {
                        self.place.task.report(body);
                    }
                }
            }
        }
        Ok(())
    }

    fn feed(&mut self, input: usize) -> Result<()> {
        let (fields, stream) =
            self.inputs.get_mut(input).ok_or_else(|| Error::internal("a worker read an input that it lacks"))?;
        match stream.find(|batch| !batch.as_ref().is_ok_and(|batch| batch.rows == 0)).transpose()? {
            Some(batch) => {
                let bytes = wire::encode(&Table { fields: fields.clone(), batches: vec![batch] })?;
                self.answers = self.rows_kind == Kind::Rows;
                self.send(self.rows_kind, &bytes)
            }
            None => self.send(Kind::End, &[]),
        }
    }

    fn accept(&mut self, table: Table) -> Result<()> {
        if !table.fields.iter().map(|field| field.data_type.stored()).eq(self.output.iter().map(DataType::stored)) {
            let wanted: Vec<_> = self.output.iter().map(DataType::to_string).collect();
            fail!(Python, "", "A Python function gave {} where ({}) was declared.", table.schema(), wanted.join(", "));
        }
        self.ready = table.batches.into_iter();
        self.owes_answer = self.answers;
        Ok(())
    }
}

impl Iterator for Conversation {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        loop {
            if let Some(batch) = self.ready.next() {
                return Some(Ok(batch));
            }
            self.worker.as_ref()?;
            if let Err(error) = self.advance(Kind::More) {
                self.worker = None;
                return Some(Err(error));
            }
        }
    }
}

impl Drop for Conversation {
    /// Lets a worker whose rows are no longer wanted finish, so that it can be used again.
    fn drop(&mut self) {
        while self.worker.is_some() && self.owes_answer && self.advance(Kind::End).is_ok() {}
    }
}
