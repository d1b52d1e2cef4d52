//! A board's explanation: the same by every way in, bounded, and shown in the drawings.

use curling_client::{Board, Client, Direction, Options, ThrowLimit, ThrowValue};
use curling_core::Generator;
use curling_tests::http::{JSON, post};
use curling_tests::process::{ServerProcess, curling};
use curling_tests::{hard_board, http, judge_file};
use futures_util::future::join_all;
use futures_util::{TryStreamExt, stream};
use serde_json::{Value, json};

use crate::assert_says;
use crate::common::connect;

/// The table that Python and the WebAssembly example are held to as well.
fn table() -> Vec<(Board, Value)> {
    let row = |line: &str| {
        let row: Value = serde_json::from_str(line).unwrap();
        let side = |name: &str| row[name].as_u64().unwrap() as usize;
        (Board::new(side("width"), side("height"), row["cells"].as_str().unwrap()).unwrap(), row)
    };
    include_str!("../boards/explained.jsonl").lines().map(row).collect()
}

/// A value as the table has it: the throws that win, or else the result's name.
fn short(result: &str, throws: Value) -> Value {
    if throws.is_null() { result.trim_start_matches("THROW_RESULT_").to_lowercase().into() } else { throws }
}

fn of_rust(solution: &curling_client::Solution) -> Value {
    solution.throw_values.unwrap().iter().map(|value| short(value.name(), value.throws().into())).collect()
}

fn of_json<'a>(values: impl IntoIterator<Item = &'a Value>) -> Value {
    values
        .into_iter()
        .map(|value| short(value["result"].as_str().unwrap(), value["throws"].clone()))
        .collect()
}

#[tokio::test]
async fn every_way_in_gives_the_tables_explanation() {
    let server = ServerProcess::start("");
    let client = connect(&server.address).await;
    let options = Options::default().with_explain(true);
    let (boards, rows): (Vec<_>, Vec<_>) = table().into_iter().unzip();
    let call = async |method, mut request: Value| {
        request["options"] = json!({ "explain": true });
        post(&server.address, method, JSON, request.to_string()).await.json()
    };
    let streamed: Vec<_> = client.solve(stream::iter(boards.clone()), options).try_collect().await.unwrap();
    let batch = client.solve_batch(&boards, options).await.unwrap();
    let json_batch =
        call("SolveBatch", json!({ "boards": boards.iter().map(http::board).collect::<Value>() })).await;
    let printed = curling("solve --explain --format json", &judge_file(&boards)).stdout;
    assert_eq!(printed.lines().count(), rows.len());

    for (index, line) in printed.lines().enumerate() {
        let board = &boards[index];
        let alone = client.solve_one(board, options).await.unwrap();
        let hint = client.hint(board, &[], options).await.unwrap().solution.unwrap();
        for solution in [&streamed[index], &batch[index], &alone, &hint] {
            assert_eq!(of_rust(solution), rows[index]["values"], "{board}");
        }
        let json_alone = call("Solve", json!({ "board": http::board(board) })).await;
        let json_hint = call("Hint", json!({ "board": http::board(board) })).await;
        assert_eq!(json_batch["solutions"][index], json_alone["solution"]);
        for solution in [&json_alone["solution"], &json_hint["solution"]] {
            assert_eq!(of_json(solution["throwValues"].as_array().unwrap()), rows[index]["values"]);
        }
        let record: Value = serde_json::from_str(line).unwrap();
        assert_eq!(
            of_json(["U", "R", "D", "L"].map(|throw| &record["throw_values"][throw])),
            rows[index]["values"]
        );

        let stops =
            alone.stops.map(|stops| Vec::from_iter(stops.squares.iter().map(|stop| [stop.row, stop.column])));
        assert_eq!(json!(stops), rows[index]["stops"], "{board}");
        assert_eq!(json_alone["stops"].as_array().map_or(0, Vec::len), stops.map_or(0, |stops| stops.len()));
        assert!(batch[index].stops.is_none() && hint.stops.is_none());
    }
}

#[tokio::test]
async fn a_hard_throw_costs_neither_the_answer_nor_the_other_values() {
    let client = Client::embedded().await.unwrap();
    let options = Options::default().with_explain(true);
    let solution = client.solve_one(&hard_board(), options).await.unwrap();
    let values = solution.throw_values.unwrap();
    assert_eq!(solution.outcome, curling_core::solve(&hard_board(), ThrowLimit::default()).outcome);
    assert!(
        values.iter().any(|value| matches!(value, ThrowValue::Unknown { lower_bound: 11.. })),
        "{values:?}"
    );
    // The work is counted, so another run ends in just the same place.
    assert_eq!(client.solve_one(&hard_board(), options).await.unwrap(), solution);

    // Here the time is up at once, and only the first try is left for all four throws.
    let hurried = options.with_time_limit(std::time::Duration::from_nanos(1));
    let solution = client.solve_one(&hard_board(), hurried).await.unwrap();
    for (value, full) in solution.throw_values.unwrap().into_iter().zip(values) {
        assert!(value == full || matches!(value, ThrowValue::Unknown { .. }) && value.lower_bound() > 0);
    }
}

#[tokio::test]
async fn full_batches_of_explained_boards_in_json_stay_within_the_memory() {
    let server = ServerProcess::start("--max-memory 192MiB --time-limit 2ms");
    let mut dice = Generator::new(3);
    // A message holds about a thousand of the largest boards, and 4,096 small ones give the largest response.
    for (count, side) in [(1010, 64), (4096, 12)] {
        let boards: Value = (0..count).map(|_| http::board(&dice.board(side, side, 0.3).unwrap())).collect();
        let request =
            json!({ "boards": boards, "options": { "explain": true, "maxThrows": 64 } }).to_string();
        let replies = join_all([(); 4].map(|()| post(&server.address, "SolveBatch", JSON, &request))).await;
        for reply in replies {
            let solutions = reply.json()["solutions"].take();
            let solutions = solutions.as_array().unwrap();
            assert_eq!(solutions.len(), count);
            assert!(solutions.iter().all(|solution| solution["throwValues"].as_array().unwrap().len() == 4));
        }
    }
    #[cfg(target_os = "linux")]
    assert!(server.process.peak_megabytes() < 192.0);
}

#[test]
fn a_drawing_says_why_there_is_no_route() {
    let cases = [
        ("3 1 213", "the stone cannot move", false),
        ("13 1 2011111111113", "it needs 11 throws, RRRRRRRRRRR", true),
        ("6 3 100102 000000 003000", "the stone can never reach the goal", false),
    ];
    for command in ["solve --format board", "solve --format svg", "play --hint", "play --hint --format svg"] {
        for (board, reason, has_advice) in cases {
            let drawing = curling(&format!("{command} --max-throws 10"), board).stdout;
            assert_says(&drawing, reason);
            assert_eq!(drawing.contains("--max-throws"), has_advice, "{drawing}");
        }
    }
    assert_says(&curling("solve --format board", cases[2].0).stdout, "  1:  #  o  .  #  o  S\n");
    assert_eq!(curling("solve --format svg", cases[2].0).stdout.matches(r#"class="possible""#).count(), 2);
    assert_says(
        &curling("play --hint --route L", cases[2].0).stdout,
        "the board now\n      1  2  3  4  5  6\n  1:  #  o",
    );
}

#[test]
fn explain_shows_in_a_drawing_and_is_never_dropped_in_silence() {
    assert_says(
        &curling("solve --explain --format board", "3 2 201 030").stdout,
        "  right: wins in 2 throws\n",
    );
    let ran = curling("solve --explain", "3 2 201 030");
    assert_eq!(ran.stdout, "2\n");
    assert_says(&ran.stderr, "--format json");
    assert!(!curling("solve --format json", "3 2 201 030").stdout.contains("throw_values"));
}

#[tokio::test]
async fn a_route_over_the_limit_is_told_whether_it_would_win() {
    let server = ServerProcess::start("");
    let board = Board::new(13, 1, "2011111111113").unwrap();
    for (last, wins) in [(Direction::Right, true), (Direction::Up, false)] {
        let route = [vec![2; 10], vec![last as i32 + 1]].concat();
        let request = json!({ "board": http::board(&board), "route": route, "maxThrows": 10 }).to_string();
        let checked = post(&server.address, "CheckRoute", JSON, request).await.json();
        assert_eq!(checked["verdict"], "VERDICT_OVER_LIMIT");
        assert_eq!(checked["winsBeyondLimit"] == true, wins);
        for hint in ["", " --hint"] {
            let play = format!("play --max-throws 10 --route RRRRRRRRRR{last}{hint}");
            let drawn = curling(&play, &board.to_string());
            assert_eq!((drawn.code, drawn.stdout.contains("the route wins in 11 throws")), (1, wins));
            let record = curling(&format!("{play} --format json"), &board.to_string()).stdout;
            assert_says(&record, &format!(r#""wins_beyond_limit":{wins}"#));
        }
    }
}
