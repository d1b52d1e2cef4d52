//! The Rust items that release 0.3.0 added.

use curling_client::judge::read_boards;
use curling_core::{LevelError, LevelSpec};

use super::*;

#[test]
fn ratings_and_dead_ends() {
    type Stop<'a> = &'a mut dyn FnMut() -> bool;
    let rate: fn(&Board, ThrowLimit, Stop) -> Option<f64> = curling_core::rate;
    let is_dead_end: fn(&Board, Stop) -> bool = curling_core::is_dead_end;
    let board = Board::new(3, 2, "201030").unwrap();
    assert_eq!(rate(&board, ThrowLimit::new(2).unwrap(), &mut || false), Some(0.0));
    assert_eq!(curling_core::solve(&board, ThrowLimit::MAX).difficulty, None::<f64>);
    assert!(!is_dead_end(&board, &mut || false));
    assert!(is_dead_end(&Board::new(3, 1, "213").unwrap(), &mut || false));
    const HIGHEST: u32 = ThrowLimit::MAX.get();
    assert_eq!(HIGHEST, 64);
}

#[test]
fn levels_of_a_difficulty() {
    let mut spec = LevelSpec::new(7, 9, ThrowLimit::new(2).unwrap());
    assert_eq!(spec.difficulty, None::<f64>);
    spec.difficulty = Some(-1.0);
    assert_eq!(spec.check(), Err(LevelError::BadDifficulty));
    spec.difficulty = Some(4.0);
    assert_eq!(spec.check(), Err(LevelError::TooHard { throws: 2u32, bits: 2u32 }));
    let () = spec.choose_throws();
    assert_eq!(spec.throws.get(), 6);
    let level = curling_core::design_level(&spec, &mut || false).unwrap();
    assert!((level.solution.difficulty.unwrap() - 4.0).abs() <= 0.5);
}

#[test]
fn the_judge_reader_takes_packs() {
    let pack = include_bytes!("../../boards/pack-0.2.0.jsonl");
    let sizes: Vec<_> = read_boards(&pack[..]).map(|board| board.unwrap().width()).collect();
    assert_eq!(sizes, [6, 6]);
}

#[tokio::test]
async fn ratings_memory_and_new_credentials() {
    let _: fn(&Server, Tls) = Server::set_tls;
    let mut config = Config::default();
    assert_eq!(config.max_memory, None::<usize>);
    config.max_memory = Some(256 << 20);
    let server = Server::new(config).unwrap();
    let tokens: Result<Token, SecurityError> = Token::from_lines("judge secret\nanother");
    let () = server.set_token(&tokens.unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let remote = Remote::new(listener.local_addr().unwrap().to_string());
    tokio::spawn(async move { server.run(listener, std::future::pending()).await });

    let board = Board::new(3, 2, "201030").unwrap();
    let options: Options = Options::default().with_rate(true);
    assert_eq!([Options::default().rate, options.rate], [false, true]);
    let stranger = Client::connect(remote.clone()).await.unwrap();
    assert_eq!(stranger.solve_one(&board, options).await.unwrap_err().kind(), ErrorKind::Unauthenticated);
    let client = Client::connect(remote.token("secret")).await.unwrap();
    assert_eq!(client.solve_one(&board, options).await.unwrap().difficulty, Some(0.0));
}

/// Releases before 0.3.0 pass over the fields that they do not know.
#[tokio::test]
async fn a_server_that_ignores_a_difficulty_is_noticed() {
    let board = Board::new(2, 1, "23").unwrap();
    let solution = Some(curling_core::solve(&board, ThrowLimit::MAX).into());
    let level = curling_proto::v1::GenerateResponse { board: Some(board.into()), solution };
    let server = curling_tests::proxy::FakeProxy::answering(level).await;
    let client = Client::connect(Remote::new(&server.address)).await.unwrap();
    let mut spec = LevelSpec::new(2, 1, ThrowLimit::new(1).unwrap());
    assert!(client.generate(&spec, Options::default()).await.is_ok());
    spec.difficulty = Some(0.0);
    let error = client.generate(&spec, Options::default()).await.unwrap_err();
    assert!(error.to_string().contains("ignored the difficulty"), "{error}");
}
