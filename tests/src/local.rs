//! The real server on a real socket inside this process, with a solver that can be told to stall.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use curling_core::{Board, Outcome, Solution, ThrowLimit};
use curling_server::{Config, Server};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;

use crate::{eventually, patiently, process::metric};

/// The bound that a stalled search reports when it is stopped.
pub const STALLED_BOUND: u32 = 7;

/// The search of this board goes on until it is stopped or released. Its answer is 3.
pub fn stalling_board() -> Board {
    Board::new(5, 1, "20113").unwrap()
}

/// The search of this board is too long for a first try, and then ends. Its answer is 4.
pub fn medium_board() -> Board {
    Board::new(6, 1, "201113").unwrap()
}

/// The search of this board panics.
pub fn panicking_board() -> Board {
    Board::new(5, 1, "31102").unwrap()
}

pub struct LocalServer {
    pub address: String,
    metrics_address: String,
    pub searches: Arc<Searches>,
    shutdown: Arc<Notify>,
    task: JoinHandle<()>,
}

#[derive(Default)]
pub struct Searches {
    /// The long searches that are stalled now.
    stalled: watch::Sender<usize>,
    /// The searches begun, of any board.
    pub begun: watch::Sender<usize>,
    most_stalled: AtomicUsize,
    released: AtomicBool,
}

impl Searches {
    pub async fn until_stalled(&self, count: usize) {
        patiently(self.stalled.subscribe().wait_for(|&stalled| stalled == count)).await.unwrap();
    }

    pub fn most_stalled(&self) -> usize {
        self.most_stalled.load(SeqCst)
    }

    pub fn release(&self) {
        self.released.store(true, SeqCst);
    }

    fn solve(&self, board: &Board, limit: ThrowLimit, stop: &mut dyn FnMut() -> bool) -> Solution {
        self.begun.send_modify(|begun| *begun += 1);
        assert_ne!(*board, panicking_board(), "this panic is the test's");
        if [stalling_board(), medium_board()].contains(board) {
            // No search polls this often in its first try.
            let mut stopped = (0..1000).any(|_| stop());
            if !stopped && *board == stalling_board() {
                self.stalled.send_modify(|stalled| *stalled += 1);
                self.most_stalled.fetch_max(*self.stalled.borrow(), SeqCst);
                while !stopped && !self.released.load(SeqCst) {
                    // Only processor time counts for a search, but the test needs some too.
                    let began = Instant::now();
                    while began.elapsed() < Duration::from_micros(100) {}
                    std::thread::sleep(Duration::from_micros(100));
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
    /// Two threads, and no time limit or drain that a test could reach by accident.
    pub async fn start(adjust: impl FnOnce(&mut Config)) -> Self {
        let (searches, shutdown) = (Arc::new(Searches::default()), Arc::new(Notify::new()));
        let mut config = Config::default();
        config.threads = NonZeroUsize::new(2).unwrap();
        (config.time_limit, config.drain) = (Duration::from_hours(1), Duration::from_hours(1));
        let solver = searches.clone();
        config.solver = Arc::new(move |board, limit, stop| solver.solve(board, limit, stop));
        adjust(&mut config);

        let bind = async || TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (listener, metrics) = (bind().await, bind().await);
        let [address, metrics_address] =
            [&listener, &metrics].map(|bound| bound.local_addr().unwrap().to_string());
        let (server, signal) = (Server::new(config).unwrap(), shutdown.clone().notified_owned());
        let task = tokio::spawn(async move {
            tokio::select! {
                () = server.run(listener, signal) => {}
                () = server.serve_metrics(metrics) => {}
            }
        });
        Self { address, metrics_address, searches, shutdown, task }
    }

    pub async fn until_metric(&self, series: &str, value: f64) {
        let (address, series) = (self.metrics_address.clone(), series.to_owned());
        let wait = move || eventually(&series, || (metric(&address, &series) == value).then_some(()));
        tokio::task::spawn_blocking(wait).await.unwrap();
    }

    /// Waits until it takes no more connections.
    pub async fn until_closed(&self) {
        patiently(async { while TcpStream::connect(&self.address).await.is_ok() {} }).await;
    }

    pub fn shut_down(&self) {
        self.shutdown.notify_one();
    }

    pub async fn stopped(&mut self) {
        patiently(&mut self.task).await.unwrap();
    }
}
