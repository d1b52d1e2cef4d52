//! One stream of boards. Python adds some boards and takes their answers by turns, and so bounds
//! how many are under way.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use curling_client::batching::{Batch, Batcher, SolvedBatch};
use curling_client::{Board, Outcome, Solution, ThrowLimit, ThrowValue};
use curling_proto::{WireError, v1};
use curling_reader::Record;
use futures_util::stream::{self, BoxStream, StreamExt};
use pyo3::{exceptions::PyRuntimeError, prelude::*};
use tokio::sync::mpsc::{self, UnboundedSender};

use crate::arguments::{self, Settings};
use crate::connection::Connection;
use crate::errors::{BoardError, RefusedError, failed_call};
use crate::process_local::ProcessLocal;
use crate::results::{self, Object};
use crate::threads::Threads;

/// It is `None` once closed. The mutex is never locked, and only makes the class `Sync`, as PyO3 demands.
#[pyclass(module = "curling._native")]
pub(crate) struct Job(Mutex<Option<ProcessLocal<OpenJob>>>);

struct OpenJob {
    sender: Sender,
    receiver: Receiver,
    threads: Arc<Threads>,
    deadline: Option<Instant>,
}

struct Sender {
    batcher: Batcher,
    /// The limit that the caller gave, and the one for the boards in the batcher.
    given_limit: Option<ThrowLimit>,
    limit: ThrowLimit,
    batches: Option<UnboundedSender<Batch<()>>>,
}

struct Receiver {
    batches: BoxStream<'static, SolvedBatch<()>>,
    current: SolvedBatch<()>,
    /// The solutions taken so far.
    count: usize,
    /// The index and the lower bound of the first board that `take_throws` found undecided.
    first_undecided: Option<(usize, u32)>,
}

impl Job {
    fn open(&mut self) -> PyResult<&mut OpenJob> {
        let job = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        job.as_mut().ok_or_else(|| PyRuntimeError::new_err("the job is closed"))?.get_mut()
    }
}

#[pymethods]
impl Job {
    #[new]
    fn start(py: Python<'_>, connection: &Connection, settings: Settings) -> PyResult<Self> {
        let Settings { options, deadline } = settings;
        let client = connection.call(py, settings, async |client| Ok(client))?;
        let (to_solver, mut batches) = mpsc::unbounded_channel();
        let batches = stream::poll_fn(move |context| batches.poll_recv(context));
        let sender = Sender {
            batcher: Batcher::new(client.streams(options)),
            given_limit: options.max_throws,
            limit: options.max_throws.unwrap_or(ThrowLimit::MAX),
            batches: Some(to_solver),
        };
        let receiver = Receiver {
            batches: client.solve_batches(batches, options).boxed(),
            current: SolvedBatch { notes: (), solutions: Default::default(), error: None },
            count: 0,
            first_undecided: None,
        };
        let job = OpenJob { sender, receiver, threads: connection.threads()?, deadline };
        Ok(Self(Mutex::new(Some(ProcessLocal::new(job)))))
    }

    /// Adds a board, which may wait for others until `flush`.
    fn add_board(&mut self, board: &Object) -> PyResult<()> {
        let sender = &mut self.open()?.sender;
        let limit = arguments::limit_for(board, sender.given_limit)?;
        sender.add(&arguments::board(board)?, limit);
        Ok(())
    }

    /// Adds and sends the rows of a table, as texts. The first of them is the board at the index `start`.
    fn add_rows(
        &mut self,
        py: Python<'_>,
        names: Vec<String>,
        rows: Vec<Vec<String>>,
        start: usize,
    ) -> PyResult<()> {
        let sender = &mut self.open()?.sender;
        py.detach(|| {
            for (index, row) in (start..).zip(rows) {
                let record = Record::of_texts(names.iter().cloned().zip(row));
                let (board, labels) = record.board().map_err(|cause| BoardError::new_err((cause, index)))?;
                sender.add(&board, sender.given_limit.or(labels.max_throws).unwrap_or(ThrowLimit::MAX));
            }
            sender.flush();
            Ok(())
        })
    }

    fn flush(&mut self) -> PyResult<()> {
        self.open().map(|job| job.sender.flush())
    }

    /// Adds boards of one legal size, whose cells are numbers, one to a byte. The server checks them.
    fn add_cells(&mut self, py: Python<'_>, width: usize, height: usize, cells: &[u8]) -> PyResult<()> {
        let sender = &mut self.open()?.sender;
        py.detach(|| {
            let mut digits = vec![0; width * height];
            for cells in cells.chunks_exact(digits.len().max(1)) {
                digits.iter_mut().zip(cells).for_each(|(digit, &cell)| *digit = b'0' + cell.min(9));
                sender.push(width, height, &digits);
            }
            sender.flush();
        });
        Ok(())
    }

    /// Waits for the next solution, which is that of `board`.
    fn take_solution<'py>(&mut self, board: &Object<'py>) -> PyResult<Object<'py>> {
        let OpenJob { receiver, threads, deadline, .. } = self.open()?;
        let solution = match receiver.next_in_batch() {
            Some(solution) => solution,
            None => threads.wait(board.py(), *deadline, receiver.next())?,
        };
        results::solution(board, &solution?)
    }

    /// Waits for the next `count` answers, and gives each as a signed byte.
    fn take_throws(&mut self, py: Python<'_>, count: usize) -> PyResult<Vec<u8>> {
        let OpenJob { receiver, threads, deadline, .. } = self.open()?;
        threads.wait(py, *deadline, async {
            let mut answers = Vec::with_capacity(count);
            while answers.len() < count {
                answers.push(match receiver.next().await?.outcome {
                    Outcome::Solved(route) => route.len() as u8,
                    Outcome::NoRoute { .. } => (-1i8).cast_unsigned(),
                    Outcome::Undecided { lower_bound } => {
                        receiver.first_undecided.get_or_insert((receiver.count - 1, lower_bound));
                        (-2i8).cast_unsigned()
                    }
                });
            }
            Ok(answers)
        })?
    }

    fn first_undecided(&mut self) -> PyResult<Option<(usize, u32)>> {
        Ok(self.open()?.receiver.first_undecided)
    }

    /// Waits for the next `count` explained boards, and gives four signed bytes for each.
    fn take_throw_values(&mut self, py: Python<'_>, count: usize) -> PyResult<Vec<u8>> {
        let number = |value| match value {
            ThrowValue::Wins { throws } => throws as i8,
            ThrowValue::Blocked | ThrowValue::OffBoard => 0,
            ThrowValue::DeadEnd => -1,
            ThrowValue::Unknown { .. } => -2,
        };
        let OpenJob { receiver, threads, deadline, .. } = self.open()?;
        threads.wait(py, *deadline, async {
            let mut numbers = Vec::with_capacity(4 * count);
            for _ in 0..count {
                let values = receiver.next().await?.throw_values;
                let values =
                    values.ok_or_else(|| RefusedError::new_err("the server left a board unexplained"))?;
                numbers.extend(values.map(|value| number(value).cast_unsigned()));
            }
            Ok(numbers)
        })?
    }

    /// Ends the stream in good order, so that a server does not log it as cancelled.
    fn finish(&mut self, py: Python<'_>) -> PyResult<()> {
        let OpenJob { sender, receiver, threads, .. } = self.open()?;
        sender.batches = None;
        threads.wait(py, None, receiver.batches.by_ref().for_each(async |_| ()))
    }

    /// Stops any searches at once.
    fn close(&mut self) {
        self.0 = Mutex::new(None);
    }
}

impl Sender {
    /// A batch has one limit, so another starts a new batch.
    fn add(&mut self, board: &Board, limit: ThrowLimit) {
        if self.limit != limit {
            self.flush();
            self.limit = limit;
        }
        self.push(board.width(), board.height(), board.cells());
    }

    fn push(&mut self, width: usize, height: usize, cells: &[u8]) {
        self.batcher.push(width, height, cells);
        if self.batcher.is_full() {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if let Some(batches) = &self.batches {
            let mut batch = self.batcher.take((), 0);
            batch.max_throws = Some(self.limit);
            // If the job has failed, its error comes with the answers.
            let _ = batches.send(batch);
        }
    }
}

impl Receiver {
    /// The next solution, if it has arrived with the last one.
    fn next_in_batch(&mut self) -> Option<PyResult<Solution>> {
        let solution = self.current.solutions.next()?;
        self.count += 1;
        Some(solution.map_err(|fault| match fault {
            WireError::Outcome { outcome, detail } if outcome == v1::Outcome::InvalidBoard as i32 => {
                BoardError::new_err((detail, self.count - 1))
            }
            fault => RefusedError::new_err(format!("the server answered against the schema: {fault}")),
        }))
    }

    async fn next(&mut self) -> PyResult<Solution> {
        loop {
            if let Some(solution) = self.next_in_batch() {
                return solution;
            }
            if let Some(error) = self.current.error.take() {
                return Err(failed_call(error));
            }
            self.current =
                self.batches.next().await.ok_or_else(|| RefusedError::new_err("the answers ended early"))?;
        }
    }
}
