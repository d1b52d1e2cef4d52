//! Hints, route counts and levels, through the library and the commands.

use std::collections::HashMap;
use std::time::Duration;

use curling_client::{Board, Client, Direction, ErrorKind, LevelSpec, Options, ThrowLimit, Verdict};
use curling_core::{Generator, reference};
use curling_tests::local::LocalServer;
use curling_tests::process::curling;
use curling_tests::{patiently, random_boards};
use futures_util::{TryStreamExt, stream};
use serde_json::{Value, json};

use crate::common::{BOARD, connect, json_lines};
use crate::{THREE, assert_says, easy_board};

/// It is won by right, down and by down, right.
const TWO_WAYS: &str = "3 3  201 030 100\n";

fn limit(throws: u32) -> ThrowLimit {
    ThrowLimit::new(throws).unwrap()
}

/// The fewest throws that finish `played` within `most` in all, by trying every way.
fn best_finish(board: &Board, played: &[Direction], most: ThrowLimit) -> Option<u32> {
    match curling_core::replay(board, played, most).verdict {
        Verdict::Wins => Some(0),
        Verdict::EndsShort => Direction::ALL
            .iter()
            .filter_map(|&next| Some(1 + best_finish(board, &[played, &[next]].concat(), most)?))
            .min(),
        _ => None,
    }
}

/// Whether a game can still be won. It notes that, and one way there, for every position that follows.
fn can_win(board: &Board, played: &[Direction], known: &mut HashMap<Board, (Vec<Direction>, bool)>) -> bool {
    let replay = curling_core::replay(board, played, ThrowLimit::MAX);
    let Some(position) = replay.position(board).filter(|_| replay.verdict == Verdict::EndsShort) else {
        return replay.verdict == Verdict::Wins;
    };
    if !known.contains_key(&position) {
        let wins = Direction::ALL.map(|next| can_win(board, &[played, &[next]].concat(), known));
        known.insert(position.clone(), (played.to_vec(), wins.contains(&true)));
    }
    known[&position].1
}

#[tokio::test]
async fn a_hint_after_any_throws_is_the_best_finish_or_the_verdict() {
    let (client, mut dice, mut finishes) = (Client::embedded().await.unwrap(), Generator::new(11), 0);
    for board in random_boards(11, 1500, 7) {
        let (most, mut played) = (limit(dice.number(1..=9) as u32), Vec::new());
        for _ in 0..dice.number(0..=8) {
            played.push(Direction::ALL[dice.number(0..=3)]);
            if curling_core::replay(&board, &played, most).steps.len() < played.len()
                && dice.number(0..=7) > 0
            {
                played.pop();
            }
        }
        let hint = client
            .hint(&board, &played, Options::default().with_max_throws(most).with_review(true))
            .await
            .unwrap();
        let question = curling_core::Question { limit: Some(most), review: true, ..Default::default() };
        let direct = curling_core::hint(&board, &played, question, &curling_core::solve_until, &mut || false);
        assert_eq!(hint.reviews, direct.reviews);
        assert_eq!(hint.replay, curling_core::replay(&board, &played, most));
        let is_on = hint.replay.verdict == Verdict::EndsShort;
        assert_eq!((hint.position.is_some(), hint.solution.is_some()), (is_on, is_on));
        let Some((position, solution)) = hint.position.zip(hint.solution) else { continue };
        assert_eq!(solution.throws(), best_finish(&board, &played, most), "{board}{played:?}");
        if let Some(finish) = solution.route() {
            assert_eq!(
                curling_core::replay(&board, &[&played, finish].concat(), most).verdict,
                Verdict::Wins
            );
            assert_eq!(reference::backtracking(&position, most), solution.throws());
            finishes += usize::from(!played.is_empty());
        } else {
            assert!(solution.lower_bound() > most.get() - played.len() as u32);
        }
    }
    assert!(finishes > 100, "{finishes}");
}

#[tokio::test]
async fn a_hint_knows_every_dead_end_of_a_level_whatever_the_limit() {
    let client = Client::embedded().await.unwrap();
    let mut dice = Generator::new(1);
    let mut missed_by_solve = 0;
    for (width, height, throws) in [(7, 9, 8), (7, 9, 12), (7, 9, 14), (6, 6, 10), (12, 12, 6)] {
        let spec = LevelSpec::new(width, height, limit(throws));
        let board = client.generate(&spec, Options::default()).await.unwrap().board;
        let mut known = HashMap::new();
        assert!(can_win(&board, &[], &mut known));
        for (position, (played, can_win)) in known {
            let throws_left = dice.number(usize::from(played.is_empty())..=3) as u32;
            let options = Options::default().with_max_throws(limit(played.len() as u32 + throws_left));
            let solution = client.hint(&board, &played, options).await.unwrap().solution.unwrap();
            assert_eq!(solution.proven_unreachable(), !can_win, "{board}{played:?}");
            missed_by_solve +=
                usize::from(!can_win && !curling_core::solve(&position, limit(3)).proven_unreachable());
        }
    }
    assert!(missed_by_solve > 20, "{missed_by_solve}");
}

#[tokio::test]
async fn routes_are_counted_and_rated_in_every_call_that_asks_and_in_no_other() {
    let (client, board) = (Client::embedded().await.unwrap(), TWO_WAYS.parse::<Board>().unwrap());
    for (up_to, expected) in [(0, None), (1, Some(1)), (1_000_000, Some(2))] {
        let options = Options::default().with_count_routes_up_to(up_to).with_rate(up_to == 1);
        let streamed: Vec<_> =
            client.solve(stream::iter([board.clone()]), options).try_collect().await.unwrap();
        let solutions = [
            streamed[0].clone(),
            client.solve_one(&board, options).await.unwrap(),
            client.solve_batch(std::slice::from_ref(&board), options).await.unwrap().remove(0),
            client.hint(&board, &[], options).await.unwrap().solution.unwrap(),
        ];
        let extras = solutions.map(|solution| (solution.shortest_routes, solution.difficulty));
        assert_eq!(extras, [(expected, (up_to == 1).then_some(0.0)); 4]);
    }
    let refusal =
        client.solve_one(&board, Options::default().with_count_routes_up_to(1_000_001)).await.unwrap_err();
    assert_says(&refusal.to_string(), "at most 1000000");
}

#[tokio::test]
async fn a_count_or_a_rating_that_runs_out_of_time_leaves_the_answer() {
    // The solver claims a route, and the count then has an endless board to search.
    let server = LocalServer::start(|config| {
        config.solver = std::sync::Arc::new(|_, _, _| {
            curling_core::Solution::new(curling_core::Outcome::Solved(vec![Direction::Up; 59]), 0)
        });
    })
    .await;
    let client = connect(&server.address).await;
    let options = Options::default()
        .with_count_routes_up_to(1_000_000)
        .with_rate(true)
        .with_time_limit(Duration::from_millis(1));
    let solution = patiently(client.solve_one(&curling_tests::hard_board(), options)).await.unwrap();
    assert_eq!((solution.throws(), solution.shortest_routes, solution.difficulty), (Some(59), None, None));
}

#[test]
fn count_routes_adds_a_key_and_a_remark_and_leaves_the_other_formats_alone() {
    let input = format!("{TWO_WAYS}{BOARD}3 1 213\n");
    let counted = json_lines(&curling("solve --count-routes 5 --format json", &input).stdout);
    assert_eq!(
        counted.iter().map(|record| record.get("shortest_routes").cloned().unwrap()).collect::<Value>(),
        json!([2, 1, null])
    );
    let drawn = curling("solve --count-routes 5 --format board", &input).stdout;
    assert_says(&drawn, "; one of 2 shortest routes");
    assert_says(&drawn, "; the only shortest route");
    assert_says(
        &curling("solve --count-routes 2 --format svg", &input).stdout,
        "; at least 2 shortest routes",
    );
    assert_eq!(curling("solve --count-routes 5 --format route", &input).stdout, "2 RD\n3 RRD\n-1\n");
}

#[test]
fn rate_adds_a_key_and_a_remark_and_leaves_the_other_formats_alone() {
    let input = "5 2  10201 00030  3 1 213\n";
    let rated = json_lines(&curling("solve --rate --format json", input).stdout);
    assert_eq!(
        rated.iter().map(|record| record.get("difficulty").cloned().unwrap()).collect::<Value>(),
        json!([1.0, null])
    );
    assert!(!curling("solve --format json", input).stdout.contains("difficulty"));
    assert_says(&curling("solve --rate --format board", input).stdout, "2 throws, RD; difficulty 1.0 bits");
    assert_eq!(curling("solve --rate", input).stdout, "2\n-1\n");
}

#[tokio::test]
async fn generate_refuses_the_impossible_at_once_and_says_how_near_it_came_to_the_rest() {
    let server = LocalServer::start(|_| {}).await;
    let client = connect(&server.address).await;
    let spec = |side, throws, blocks| {
        let mut spec = LevelSpec::new(side, side, limit(throws));
        spec.blocks = blocks;
        spec
    };
    for (spec, cause) in
        [(spec(8, 10, Some(8)), "breaks 9 blocks"), (spec(3, 9, None), "has 9"), (spec(65, 2, None), "65x65")]
    {
        let refusal = client.generate(&spec, Options::default()).await.unwrap_err();
        assert_says(&refusal.to_string(), "InvalidArgument");
        assert_says(&refusal.to_string(), cause);
    }

    // No board of two by two has room for a slide, so this design never ends by itself.
    let hopeless = spec(2, 2, None);
    let late = client
        .generate(&hopeless, Options::default().with_time_limit(Duration::from_millis(20)))
        .await
        .unwrap_err();
    assert_eq!(late.kind(), ErrorKind::NotFound);
    assert_says(&late.to_string(), "the nearest had 1 of the 2 throws");
    let designs =
        futures_util::future::join_all((0..20).map(|_| client.generate(&hopeless, Options::default())));
    let others = async {
        client.solve_one(&easy_board(), Options::default()).await.unwrap();
        client.generate(&spec(8, 6, None), Options::default()).await.unwrap()
    };
    tokio::select! {
        biased;
        ended = designs => panic!("{ended:?}"),
        level = patiently(others) => assert_eq!(level.solution.throws(), Some(6)),
    }
}

#[test]
fn play_shows_no_answer_unless_asked() {
    let drawn = curling("play", BOARD).stdout;
    assert!(
        drawn.ends_with(
            "-:1: 5x3\n      1  2  3  4  5\n  1:  S  .  .  #  #\n  2:  .  .  .  .  .\n  3:  .  .  .  G  .\n"
        ),
        "{drawn}"
    );
    assert!(!curling("play --format svg", BOARD).stdout.contains("<line"));
    assert_eq!(curling("play --format json", THREE).stdout.lines().count(), 3);
    assert_says(
        &curling("play --route r --hint", BOARD).stdout,
        "hint, throws 2-3: RD\n      1  2  3  4  5\n  1:  .  .  S  2  x\n",
    );
}

#[test]
fn a_played_route_has_its_verdict_and_exits_1_if_it_goes_wrong() {
    for (args, code, summary) in [
        ("--route RRD", 0, "reaches the goal in 3 throws"),
        ("--route RR", 0, "short of the goal after 2 throws"),
        ("--route RR --max-throws 2 --hint", 0, "hint: no route within 0 throws"),
        ("--route RU", 1, "throw 2 (up) leaves the board"),
        ("--route RRDD", 1, "throw 4 (down) comes after the goal"),
        ("--route RRD --max-throws 2", 1, "throw 3 (down) is over the limit of 2"),
    ] {
        let ran = curling(&format!("play {args}"), BOARD);
        assert_eq!(ran.code, code, "{args}");
        assert_says(&ran.stdout, summary);
    }
    for (args, input, cause) in [
        ("--route R", THREE, "single board"),
        ("--route RX", BOARD, "throw 2 is 'X'"),
        ("", "2 1 22", "second start"),
    ] {
        let ran = curling(&format!("play {args}"), input);
        assert_eq!((ran.code, ran.stdout.as_str()), (2, ""));
        assert_says(&ran.stderr, cause);
    }
}

#[test]
fn plays_json_can_drive_a_renderer() {
    let at = |row, column| json!({ "row": row, "column": column });
    let board = |cells| json!({ "width": 5, "height": 3, "cells": cells });
    let expected = json!({
        "file": "-", "line": 1, "board": board("200110000000030"), "route": "R", "verdict": "ends_short",
        "steps": [{ "throw": "R", "stop": at(0, 2), "broken": at(0, 3) }],
        "wins_beyond_limit": false,
        "position": board("002010000000030"),
        "hint": { "outcome": "solved", "throws": 2, "route": "RD", "lower_bound": 2, "proven_unreachable": false },
    });
    assert_eq!(json_lines(&curling("play --route R --hint --format json", BOARD).stdout), [expected]);
}

/// Right and down win in two. Left first wastes a throw, and up is a dead end.
const CROSSROADS: &str = "5 4  00100 00000 10201 00030";

#[test]
fn a_review_says_which_throw_was_the_mistake_and_what_was_better() {
    for (route, input, words) in [
        ("LRD", CROSSROADS, "\n  throw 1 (left) cost 1 throw: it wins in 3, and right wins in 2\n      1"),
        ("U", CROSSROADS, "\n  throw 1 (up) lost the game: right wins in 2\n"),
        ("RDD", CROSSROADS, "\n  no mistake was found\n"),
        ("L", "6 3 100102 000000 003000", "\n  no first throw is known to win\n"),
    ] {
        let drawn = curling(&format!("play --review --route {route}"), input).stdout;
        assert_says(&drawn, words);
        assert!(!drawn.contains("hint"), "{drawn}");
    }
    assert_says(&curling("play --review --route U --format svg", CROSSROADS).stdout, "lost the game");
    assert_eq!(curling("play --review", CROSSROADS).code, 2);
    let value = |throw, result, throws: Option<u32>| json!({ "throw": throw, "result": result, "throws": throws, "lower_bound": throws.unwrap_or(0) });
    assert_eq!(
        json_lines(&curling("play --review --route U --format json", CROSSROADS).stdout)[0]["reviews"],
        json!([{ "played": value("U", "dead_end", None), "best": value("R", "wins", Some(2)) }])
    );
}

#[test]
fn a_review_whose_time_runs_out_says_that_it_is_not_settled() {
    let server = curling_tests::process::ServerProcess::start("--time-limit 1ms");
    let endless = include_str!("../boards/endless.txt");
    let review =
        |throw| curling(&format!("play --review --server {} --route {throw}", server.address), endless);
    let reviews = ["U", "R", "D", "L"].map(review);
    assert!(
        reviews.iter().any(|ran| ran.stdout.contains("was not settled: it needs at least")),
        "{reviews:?}"
    );
}
