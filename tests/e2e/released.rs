//! What release 0.1.0 offered. Add to this file, but change nothing in it: a program written
//! against that release must still compile, and do the same.

use std::collections::HashSet;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use curling_client::{Client, ErrorKind, Limits, Options, Remote};
use curling_core::{
    Board, BoardError, Direction, Generator, LimitError, Outcome, Replay, Solution, Square, Step, ThrowLimit,
    Verdict, reference,
};
use curling_server::{Config, SecurityError, Server, Solver, Tls, Token};
use curling_tests::process::curling;
use futures_util::{Stream, StreamExt, stream};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;

fn shared<T: Send + Sync + Unpin + 'static>() {}
fn cloned<T: Clone + Send + Sync + Unpin + 'static>() {}
fn value<T: Clone + Debug + Eq + Send + Sync + Unpin + std::panic::UnwindSafe + 'static>() {}
fn key<T: Copy + Debug + Eq + Hash>() {}
fn copied<T: Copy + Debug>() {}
fn error<T: std::error::Error + Send + Sync + 'static>() {}
fn sent<T: Send>(future: T) -> T {
    future
}

#[test]
fn boards_and_rules() {
    let _ = (value::<Board>, value::<BoardError>, value::<LimitError>, value::<Replay>, value::<Step>);
    let _ = (value::<Verdict>, copied::<Verdict>, copied::<Step>, error::<BoardError>, error::<LimitError>);
    let _ = (key::<Square>, key::<Direction>, key::<ThrowLimit>, cloned::<Generator>);

    let board: Board = Board::new(3, 2, "201030").unwrap();
    assert_eq!(HashSet::from([Board::new(3, 2, b"201030".to_vec()).unwrap(), board.clone()]).len(), 1);
    let sizes: [usize; 3] = [board.width(), board.height(), Board::MAX_SIDE];
    let (borrowed, owned): (&[u8], Vec<u8>) = (board.cells(), board.clone().into_cells());
    assert_eq!((sizes, borrowed), ([3, 2, 64], &owned[..]));
    assert_eq!([board.start(), board.goal()], [Square { row: 0, column: 0 }, Square { row: 1, column: 1 }]);
    assert!(board.has_block(Square { row: 0usize, column: 2usize }));
    assert_eq!(board.to_string(), "3 2\n2 0 1\n0 3 0\n");
    assert!(matches!(
        Board::new(0, 0, ""),
        Err(BoardError::Size { width: 0usize, height: 0usize }
            | BoardError::CellCount { expected: 0usize, found: 0usize }
            | BoardError::Cell { at: Square { .. }, found: 'x' }
            | BoardError::NoStart
            | BoardError::NoGoal
            | BoardError::SecondStart(Square { .. })
            | BoardError::SecondGoal(Square { .. }))
    ));

    let letter = |direction| match direction {
        Direction::Up => "U",
        Direction::Right => "R",
        Direction::Down => "D",
        Direction::Left => "L",
    };
    assert_eq!(Direction::ALL.map(letter), Direction::ALL.map(|direction| direction.to_string()));
    assert_eq!(Direction::ALL.map(|direction| direction as u8), [0, 1, 2, 3]);

    let limits: [Result<ThrowLimit, LimitError>; 2] = [ThrowLimit::new(10u32), "10".parse()];
    assert_eq!(limits, [Ok(ThrowLimit::default()), Ok(ThrowLimit::default())]);
    let highest: &dyn Display = &ThrowLimit::MAX.max(ThrowLimit::default());
    assert_eq!((highest.to_string().as_str(), ThrowLimit::MAX.get()), ("64", 64u32));

    let replay: fn(&Board, &[Direction], ThrowLimit) -> Replay = curling_core::replay;
    let Replay { verdict, steps, .. } = replay(&board, &[Direction::Right], ThrowLimit::MAX);
    let steps: Vec<Step> = steps;
    let broken = Some(Square { row: 0, column: 2 });
    assert_eq!(steps, [Step { stop: Square { row: 0, column: 1 }, broken }]);
    assert!(match verdict {
        Verdict::EndsShort => true,
        Verdict::Wins | Verdict::Blocked | Verdict::OffBoard => false,
        Verdict::OverLimit | Verdict::ThrowsAfterGoal => false,
    });
}

#[test]
fn solvers_and_the_generator() {
    let _ = (value::<Outcome>, value::<Solution>);
    let (board, limit) = (Board::new(3, 2, "201030").unwrap(), ThrowLimit::default());
    let solve: fn(&Board, ThrowLimit) -> Solution = curling_core::solve;
    let solver: Solver = Arc::new(curling_core::solve_until);
    let solution = solver(&board, limit, &mut || false);
    let Solution { outcome, nodes, .. } = solve(&board, limit);
    assert_eq!(Solution::new(outcome.clone(), u64::max(nodes, 0)), solution);
    let throws: u32 = match outcome {
        Outcome::Solved(route) => Vec::<Direction>::len(&route) as u32,
        Outcome::NoRoute { lower_bound, proven_unreachable: true | false } => lower_bound,
        Outcome::Undecided { lower_bound } => lower_bound,
    };
    assert_eq!(solution.route(), Some(&[Direction::Right, Direction::Down][..]));
    assert_eq!((solution.throws(), solution.lower_bound()), (Some(throws), 2u32));
    assert!(!solution.proven_unreachable());
    let references: [fn(&Board, ThrowLimit) -> Option<u32>; 2] =
        [reference::backtracking, reference::deepening];
    assert_eq!(references.map(|reference| reference(&board, limit)), [Some(2); 2]);

    let number: fn(&mut Generator, RangeInclusive<usize>) -> usize = Generator::number;
    let share: fn(&mut Generator, RangeInclusive<f64>) -> f64 = Generator::share;
    let mut generator = Generator::new(7u64);
    let made: Result<Board, BoardError> = generator.board(6usize, 3usize, 0.4f64);
    assert_eq!(made.unwrap().cells(), b"000101123010000001");
    assert_eq!((number(&mut generator, 4..=4), share(&mut generator, 0.5..=0.5)), (4, 0.5), "{generator:?}");
}

#[tokio::test]
async fn the_server_and_the_client() {
    let _ = (shared::<Server>, cloned::<Config>, cloned::<Tls>, cloned::<Token>, error::<SecurityError>);
    let _ =
        (cloned::<Client>, cloned::<Remote>, cloned::<curling_client::Error>, error::<curling_client::Error>);
    let _ = (copied::<Options>, copied::<ErrorKind>, value::<ErrorKind>, value::<Limits>);

    let mut config = Config::default();
    (config.threads, config.max_streams) = (NonZeroUsize::MIN, NonZeroUsize::MIN);
    [config.time_limit, config.drain, config.peer_timeout] = [Duration::from_hours(1); 3];
    let tls: Result<Tls, SecurityError> = Tls::from_pem(b"", b"", None::<&[u8]>);
    (config.tls, config.token) = (tls.ok(), Token::new("secret").ok());
    config.solver = Arc::new(|board, limit, _stop| curling_core::solve(board, limit));
    let server: std::io::Result<Server> = Server::new(config);
    let server = Arc::new(server.unwrap());
    fn is_a_stream(_: impl AsyncRead + AsyncWrite + Send + Unpin + 'static) {}
    is_a_stream(server.connect());
    drop(sent(server.serve_metrics(TcpListener::bind("127.0.0.1:0").await.unwrap())));
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    listener.set_nonblocking(true).unwrap();
    tokio::spawn(async move { server.run(listener.try_into().unwrap(), std::future::pending()).await });

    let remote = Remote::new(address.as_str()).token(String::from("secret"));
    let unusable = remote.clone().tls_ca("").tls_identity(b"", Vec::new());
    assert!(matches!(
        Client::connect(unusable).await.err().unwrap().kind(),
        ErrorKind::Settings | ErrorKind::Unavailable | ErrorKind::Unauthenticated | ErrorKind::Refused
    ));
    for client in [sent(Client::connect(remote)).await.unwrap(), sent(Client::embedded()).await.unwrap()] {
        assert!(sent(client.is_serving()).await.unwrap());
        let limits: Limits = sent(client.limits()).await.unwrap();
        let _: (&String, Duration, [u32; 2]) =
            (&limits.version, limits.time_limit, [limits.workers, limits.max_streams]);
        assert_eq!(
            [limits.max_side, limits.max_throws, limits.max_batch_boards, limits.max_message_bytes],
            [64u32, 64, 4096, 4 << 20]
        );

        let mut options = Options::default();
        (options.max_throws, options.streams) = (curling_client::ThrowLimit::MAX, NonZeroUsize::MIN);
        options.time_limit = Some(Duration::from_hours(1));
        let board: Result<_, curling_client::BoardError> = curling_client::Board::new(2, 1, "23");
        let solutions = client.solve(stream::iter(board), options);
        drop(client);
        type Item = Result<curling_client::Solution, curling_client::Error>;
        let mut solutions: Box<dyn Stream<Item = Item> + Send + Unpin> = Box::new(solutions);
        let outcome = solutions.next().await.unwrap().unwrap().outcome;
        assert_eq!(outcome, curling_client::Outcome::Solved(vec![curling_client::Direction::Right]));
    }
}

/// `--throws` passes over boards that take long, so its output rests on how the search counts its
/// work. The last rows include such boards.
#[test]
fn gen_writes_the_same_files() {
    let fnv = |text: &str| {
        text.bytes().fold(0x811c_9dc5u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
    };
    for (options, hash) in [
        ("--count 50", 0x96ca_b583),
        ("--size 8x6 --throws 8..10 --seed 7", 0x098e_5042),
        ("--size 9x9 --density 30% --throws none", 0xe75c_dc33),
        ("--size 8x8 --density 0.7 --throws none --max-throws 64 --count 3000", 0x587e_667b),
        ("--size 30x30 --density 0.7 --throws 30..64 --count 40", 0xf286_b93f),
    ] {
        assert_eq!(fnv(&curling(&format!("gen {options}"), "").stdout), hash, "{options}");
    }
}
