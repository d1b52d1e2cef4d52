//! What releases 0.1.0 to 0.4.0 offered. Add to these tests, but change nothing in them: a program
//! written against any of those releases must still compile, and do the same.

mod since_0_3_0;
mod since_0_4_0;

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

mod since_0_2_0 {
    use std::panic::RefUnwindSafe;

    use curling_client::Hint;
    use curling_client::judge::{Problem, read_boards};
    use curling_core::{DirectionError, Level, LevelError, LevelSpec};

    use super::*;

    #[test]
    fn parsing_positions_and_counting() {
        let _ = (value::<DirectionError>, error::<DirectionError>);
        let throws: [Result<Direction, DirectionError>; 3] = ["U", "l", "x"].map(str::parse);
        assert_eq!(throws.map(Result::ok), [Some(Direction::Up), Some(Direction::Left), None]);
        let board: Board = "3 2 201 030".parse().unwrap();
        assert_eq!("three".parse::<Board>(), Err(BoardError::Header));

        let replay = curling_core::replay(&board, &[Direction::Right], ThrowLimit::MAX);
        let position: Option<Board> = replay.position(&board);
        assert_eq!(position.unwrap().cells(), b"020030");

        let routes: Option<u32> =
            curling_core::count_routes(&board, ThrowLimit::new(2).unwrap(), 5u32, &mut || false);
        assert_eq!([routes, curling_core::solve(&board, ThrowLimit::MAX).shortest_routes], [Some(1), None]);
    }

    #[test]
    fn levels() {
        let _ = (value::<LevelSpec>, copied::<LevelSpec>, value::<Level>, value::<LevelError>);
        let _ = error::<LevelError>;
        let mut spec = LevelSpec::new(6usize, 5usize, ThrowLimit::new(4).unwrap());
        let LevelSpec { width, height, throws, blocks, unique, seed, .. } = spec;
        assert_eq!((width, height, throws.get()), (6usize, 5usize, 4));
        assert_eq!((blocks, unique, seed), (None::<usize>, false, 0u64));
        spec.blocks = Some(7);
        spec.unique = true;
        assert_eq!(spec.check(), Ok::<usize, LevelError>(7));
        let Level { board, solution, .. } = curling_core::design_level(&spec, &mut || false).unwrap();
        assert_eq!(solution, curling_core::solve(&board, throws));

        let stopped = curling_core::design_level(&spec, &mut || true);
        assert_eq!(stopped, Err(LevelError::Stopped { throws: 0u32, wanted: 4u32 }));
        spec.blocks = Some(2);
        assert_eq!(spec.check(), Err(LevelError::TooFewBlocks { throws: 4u32, blocks: 2usize }));
        spec.blocks = Some(28);
        assert_eq!(spec.check(), Err(LevelError::TooSmall { needed: 31usize, squares: 30usize }));
        spec.width = 0;
        assert_eq!(spec.check(), Err(LevelError::from(BoardError::Size { width: 0, height: 5 })));
        assert!(matches!(spec.check(), Err(LevelError::Size(_))));
    }

    #[test]
    fn the_judge_reader() {
        let _ = (value::<Problem>, error::<Problem>);
        let entries: Vec<Result<Board, Problem>> = sent(read_boards(&b"2 1\n2 3\n2 1\n2 x\n"[..])).collect();
        assert_eq!(entries[0], Ok(Board::new(2, 1, "23").unwrap()));
        let Problem { line, cause, quote, help, .. } = entries[1].clone().unwrap_err();
        let _: (String, Option<String>) = (cause, help);
        assert_eq!((line, quote), (Some(4u64), Some("2 x".to_owned())));
    }

    #[tokio::test]
    async fn unary_calls_over_a_unix_socket() {
        fn shown<T: Debug>() {}
        fn unwinds<T: std::panic::UnwindSafe + RefUnwindSafe>() {}
        let _ = (shown::<Server>, shown::<Config>, shown::<Tls>, shown::<Token>, shown::<Client>);
        let _ = (shown::<Remote>, unwinds::<curling_client::Error>, value::<Hint>);
        let _ = (value::<curling_server::Board>, value::<curling_server::Solution>);
        let _ = (key::<curling_server::ThrowLimit>, key::<curling_client::Square>);
        let _ = (value::<curling_client::DirectionError>, value::<curling_client::LevelError>);
        let _ = (value::<curling_client::LimitError>, value::<curling_client::Step>);

        let mut config = Config::default();
        config.ping_timeout = Some(Duration::from_hours(1));
        config.cors_origins = vec![String::from("https://game.example")];
        let folder = tempfile::tempdir().unwrap();
        let listener = tokio::net::UnixListener::bind(folder.path().join("socket")).unwrap();
        let server = Server::new(config).unwrap();
        tokio::spawn(async move { server.run_unix(listener, std::future::pending()).await });
        let remote = Remote::new(format!("unix:{}/socket", folder.path().display()));
        let misnamed = Client::connect(remote.clone().tls_server_name("no name")).await;
        assert_eq!(misnamed.unwrap_err().kind(), ErrorKind::Settings);
        let client = Client::connect(remote).await.unwrap();

        let options: Options = Options::default()
            .with_max_throws(ThrowLimit::MAX)
            .with_time_limit(None)
            .with_time_limit(Duration::from_hours(1))
            .with_streams(NonZeroUsize::MIN)
            .with_count_routes_up_to(2u32)
            .with_retry_for(Duration::ZERO);
        assert_eq!((options.count_routes_up_to, options.retry_for), (2u32, Duration::ZERO));
        let boards = [Board::new(3, 2, "201030").unwrap()];
        let solution: Solution = sent(client.solve_one(&boards[0], options)).await.unwrap();
        assert_eq!(solution.shortest_routes, Some(1u32));
        let solutions: Vec<Solution> = sent(client.solve_batch(&boards, options)).await.unwrap();
        assert_eq!(solutions, [solution]);

        let played = [Direction::Right];
        let checked: curling_client::Replay =
            sent(client.check_route(&boards[0], &played, options)).await.unwrap();
        assert_eq!(checked.verdict, curling_client::Verdict::EndsShort);
        let Hint { replay, position, solution, .. } =
            sent(client.hint(&boards[0], &played, options)).await.unwrap();
        assert_eq!((position, &replay), (checked.position(&boards[0]), &checked));
        assert_eq!(solution.unwrap().route(), Some(&[Direction::Down][..]));

        let mut spec = curling_client::LevelSpec::new(6, 5, ThrowLimit::new(4).unwrap());
        let level: curling_client::Level = sent(client.generate(&spec, options)).await.unwrap();
        assert_eq!(level.solution.throws(), Some(4));
        spec.throws = ThrowLimit::new(28).unwrap();
        let hurried = options.with_time_limit(Duration::from_millis(1));
        assert_eq!(client.generate(&spec, hurried).await.unwrap_err().kind(), ErrorKind::NotFound);
    }
}
