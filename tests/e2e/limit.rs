//! Ten throws binds a judge file's boards and the three `Solve` calls, and nothing else.

use curling_client::{Board, Options};
use curling_proto::v1;
use curling_tests::http::{self, JSON, post};
use curling_tests::judge_output;
use curling_tests::process::{ServerProcess, curling};
use serde_json::{Value, json};

use crate::assert_says;
use crate::common::{connect, json_lines};

/// It takes eleven throws to the right.
const ELEVEN: &str = "13 1 2011111111113\n";

#[tokio::test]
async fn a_long_level_keeps_its_length_through_every_conversion_and_every_way_in() {
    let server = ServerProcess::start("");
    let client = connect(&server.address).await;
    let call =
        async |method, request: Value| post(&server.address, method, JSON, request.to_string()).await.json();
    let pack = curling("level --count 20 --throws 11..30 --seed 48", "").stdout;
    assert_eq!(curling("solve", &pack).stdout, judge_output((11..=30).map(Some)));
    for (level, throws) in json_lines(&pack).iter().zip(11..) {
        let letters = level["route"].as_str().unwrap();
        let played =
            curling(&format!("play --format json --hint --route {}", &letters[..1]), &level.to_string());
        let game = &json_lines(&played.stdout)[0];
        assert_eq!(game["hint"]["throws"], throws - 1);
        let records = format!("{}\n{}\n", game["board"], game["position"]);
        assert_eq!(curling("solve", &records).stdout, judge_output([Some(throws), Some(throws - 1)]));

        let board = Board::new(12, 12, level["cells"].as_str().unwrap()).unwrap();
        assert_eq!(curling(&format!("play --route {letters}"), &board.to_string()).code, 0);
        let route = curling_reader::parse_route(letters).unwrap();
        let replay = client.check_route(&board, &route, Options::default()).await.unwrap();
        let hint = client.hint(&board, &[], Options::default()).await.unwrap();
        assert_eq!((replay.verdict.name(), hint.solution.unwrap().throws()), ("wins", Some(throws)));

        let request = json!({ "board": game["board"], "route": curling_proto::wire_route(&route) });
        assert_eq!(call("CheckRoute", request).await["verdict"], "VERDICT_WINS");
        assert_eq!(call("Hint", json!({ "board": game["board"] })).await["solution"]["throws"], throws);
    }
}

#[tokio::test]
async fn the_contests_question_keeps_its_ten_and_a_limit_that_is_given_always_wins() {
    let server = ServerProcess::start("");
    let call =
        async |method, request: Value| post(&server.address, method, JSON, request.to_string()).await.json();
    let board: Board = ELEVEN.parse().unwrap();
    let record = http::board(&board);
    let both = format!("{record}\n0 0\n{ELEVEN}");
    assert_eq!(curling("solve", &both).stdout, "11\n-1\n");
    assert_eq!(curling("solve --max-throws 10", &both).stdout, "-1\n-1\n");
    assert_eq!(curling("solve --max-throws 11", &both).stdout, "11\n11\n");
    let entries = &call("ReadBoards", json!({ "text": both })).await["entries"];
    assert_eq!([&entries[0]["maxThrows"], &entries[1]["maxThrows"]], [64, 10]);

    let rows =
        ["10", "11.0", "", "NaN", "0", "65", "ten"].map(|limit| format!("13,1,2011111111113,{limit}\n"));
    let table = format!("width,height,cells,Max_Throws\n{}", rows.concat());
    assert_eq!(curling("solve", &table).stdout, "-1\n11\n11\n11\ninvalid\ninvalid\ninvalid\n");
    assert!(curling("solve --max-throws 12", &table).stdout.starts_with("11\n11\n11\n11\ninvalid"));
    assert_says(
        &curling("play --hint", &table[..table.find("13,1,2011111111113,11").unwrap()]).stdout,
        "hint: 11 throws",
    );
    assert_eq!(call("ReadBoards", json!({ "text": table })).await["entries"][1]["maxThrows"], 11);

    assert_eq!(call("Solve", json!({ "board": record })).await["solution"]["lowerBound"], 11);
    let batch = call("SolveBatch", json!({ "boards": [record] })).await;
    assert_eq!(batch["solutions"][0]["outcome"], v1::Outcome::NoRoute.as_str_name());
    let client = connect(&server.address).await;
    assert_eq!(client.solve_one(&board, Options::default()).await.unwrap().throws(), None);
    let hint =
        call("Hint", json!({ "board": record, "played": vec![2; 11], "options": { "maxThrows": 10 } })).await;
    assert_eq!((&hint["verdict"], &hint["winsBeyondLimit"]), (&json!("VERDICT_OVER_LIMIT"), &json!(true)));
}

#[test]
fn no_label_is_refused_or_changes_an_answer() {
    for label in ["-1", "0", "3", "65", "1e999", "NaN", "-Infinity", "2.5", "null", r#""many""#, "[1]"] {
        let record =
            format!(r#"{{"width":13,"height":1,"cells":"2011111111113","throws":{label},"route":{label}}}"#);
        let ran = curling("solve", &record);
        assert_eq!((ran.code, ran.stdout.as_str(), ran.stderr.as_str()), (0, "11\n", ""), "{label}");
    }
}

#[test]
fn a_drawing_points_to_the_option_only_where_a_higher_limit_would_help() {
    for command in ["play --hint --max-throws 10", "solve --format board"] {
        let drawing = curling(command, ELEVEN).stdout;
        assert_says(
            &drawing,
            "no route within 10 throws: it needs 11 throws, RRRRRRRRRRR (see --max-throws)",
        );
        assert!(!curling(command, "3 1 213").stdout.contains("--max-throws"));
    }
}
