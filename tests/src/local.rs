//! The real server on a real socket inside this process, with a solver that can be told to stall.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use curling_core::{Board, Outcome, Solution, ThrowLimit};
use curling_server::{Config, Server};
use tokio::sync::{Notify, watch};
use tokio::{net::TcpListener, task::JoinHandle};

use crate::patiently;

/// The bound that a stalled search reports when it is stopped.
pub const STALLED_BOUND: u32 = 7;

/// The search of this board goes on until it is stopped or released. Its answer is 3.
pub fn stalling_board() -> Board {
    Board::new(5, 1, "20113").unwrap()
}

/// The search of this board panics.
pub fn panicking_board() -> Board {
    Board::new(5, 1, "31102").unwrap()
}

pub struct LocalServer {
    pub address: String,
    pub searches: Arc<Searches>,
    shutdown: Arc<Notify>,
    task: JoinHandle<()>,
}

#[derive(Default)]
pub struct Searches {
    /// The stalled searches in the slow lane now.
    stalled: watch::Sender<usize>,
    /// The searches begun, of any board.
    pub begun: watch::Sender<usize>,
    released: AtomicBool,
}

impl Searches {
    pub async fn until_stalled(&self, count: usize) {
        patiently(self.stalled.subscribe().wait_for(|&stalled| stalled == count)).await.unwrap();
    }

    pub fn release(&self) {
        self.released.store(true, SeqCst);
    }

    fn solve(&self, board: &Board, limit: ThrowLimit, stop: &mut dyn FnMut() -> bool) -> Solution {
        self.begun.send_modify(|begun| *begun += 1);
        assert_ne!(*board, panicking_board(), "this panic is the test's");
        if *board == stalling_board() {
            // No search is asked this often in the fast lane.
            let mut stopped = (0..1000).any(|_| stop());
            if !stopped {
                self.stalled.send_modify(|stalled| *stalled += 1);
                while !stopped && !self.released.load(SeqCst) {
                    std::thread::sleep(Duration::from_micros(200));
                    stopped = stop();
                }
                self.stalled.send_modify(|stalled| *stalled -= 1);
            }
            if stopped {
                return Solution::new(Outcome::Undecided { lower_bound: STALLED_BOUND }, 0);
            }
        }
        curling_core::solve_until(board, limit, stop)
    }
}

impl LocalServer {
    /// Two threads a lane, and no time limit or drain that a test could reach by accident.
    pub async fn start(adjust: impl FnOnce(&mut Config)) -> Self {
        Self::start_on("127.0.0.1:0", adjust).await
    }

    pub async fn start_on(address: &str, adjust: impl FnOnce(&mut Config)) -> Self {
        let (searches, shutdown) = (Arc::new(Searches::default()), Arc::new(Notify::new()));
        let mut config = Config::default();
        config.threads = NonZeroUsize::new(2).unwrap();
        (config.time_limit, config.drain) = (Duration::from_hours(1), Duration::from_hours(1));
        let solver = searches.clone();
        config.solver = Arc::new(move |board, limit, stop| solver.solve(board, limit, stop));
        adjust(&mut config);

        let listener = TcpListener::bind(address).await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (server, signal) = (Server::new(config).unwrap(), shutdown.clone().notified_owned());
        let task = tokio::spawn(async move { server.run(listener, signal).await });
        Self { address, searches, shutdown, task }
    }

    pub fn shut_down(&self) {
        self.shutdown.notify_one();
    }

    pub async fn stopped(&mut self) {
        patiently(&mut self.task).await.unwrap();
    }
}
