//! The flat forms against the generated ones.

use curling_core::{Board, BoardError, Direction, Generator, Outcome, Solution};
use proptest::prelude::*;
use proptest::{strategy::ValueTree, test_runner::RngSeed};

use super::*;

fn wire(message: impl Encode) -> Bytes {
    let mut bytes = Vec::new();
    message.write(&mut bytes);
    bytes.into()
}

/// The longest routes make a solution of over 127 bytes, whose length takes two.
fn solutions() -> impl Strategy<Value = Vec<Solution>> {
    let outcome = prop_oneof![
        prop::collection::vec(prop::sample::select(&Direction::ALL), 0..=200).prop_map(Outcome::Solved),
        any::<(u32, bool)>().prop_map(|(lower_bound, proven_unreachable)| Outcome::NoRoute {
            lower_bound,
            proven_unreachable
        }),
        (0..65u32).prop_map(|lower_bound| Outcome::Undecided { lower_bound }),
    ];
    let solution =
        (outcome, any::<u64>(), 0..64, any::<Option<u32>>()).prop_map(|(outcome, nodes, shift, routes)| {
            let mut solution = Solution::new(outcome, nodes >> shift);
            solution.shortest_routes = routes;
            solution.difficulty = routes.map(|routes| f64::from(routes % 4) / 3.0).filter(|_| shift > 20);
            solution
        });
    prop::collection::vec(solution, 0..4)
}

fn requests(max_side: usize) -> impl Strategy<Value = v1::SolveBatchesRequest> {
    let board = (2..=max_side, 1..=max_side, any::<u64>())
        .prop_map(|(width, height, seed)| Generator::new(seed).board(width, height, 0.3).unwrap().into());
    (prop::collection::vec(board, 0..4), any::<(u64, Option<u32>)>()).prop_map(
        |(boards, (batch_id, max_throws))| {
            let options = Some(v1::SolveOptions { max_throws, ..Default::default() });
            v1::SolveBatchesRequest { batch_id, boards, options }
        },
    )
}

type Checked = Vec<Result<Board, BoardError>>;

/// Checks that both parsers refuse `message`, or that both read the same from it.
fn parse_both_ways(message: Bytes) -> Option<Checked> {
    let flat = RequestIn::read(message.clone()).map(|Flat { rest, items }| (rest, check_all(&items)));
    let generated = v1::SolveBatchesRequest::read(message).map(|mut request| {
        let boards = request.boards.drain(..).map(Board::try_from).collect();
        (request, boards)
    });
    assert_eq!(flat.as_ref().ok(), generated.as_ref().ok());
    Some(flat.ok()?.1)
}

fn check_all(boards: &BoardsIn) -> Checked {
    (0..boards.count()).map(|index| boards.board(index, vec![b'x'])).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1144),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn requests_equal_the_generated_ones(request in requests(64), first in 0..5usize) {
        let mut flat = BoardsOut::default();
        request.boards.iter().for_each(|board| flat.push(board.width as usize, board.height as usize, &board.cells));
        let mut later = flat.share();
        let earlier = later.split_to(first);
        prop_assert_eq!([earlier.count(), later.count()], [first.min(request.boards.len()), request.boards.len().saturating_sub(first)]);
        let rest = v1::SolveBatchesRequest { boards: Vec::new(), ..request.clone() };
        let message = Bytes::from([&wire(Flat { rest, items: earlier }), later.as_ref()].concat());
        prop_assert_eq!(&v1::SolveBatchesRequest::read(message.clone())?, &request);

        let unary = UnaryRequestIn::read(wire(v1::SolveBatchRequest { boards: request.boards, options: request.options }))?;
        prop_assert_eq!((Some(check_all(&unary.items)), unary.rest.options), (parse_both_ways(message), request.options));
    }

    #[test]
    fn responses_equal_the_generated_ones(all in solutions(), batch_id: u64) {
        let flat = |field| {
            let mut solutions = SolutionsOut::new(field, 0);
            all.iter().for_each(|solution| solutions.push(solution));
            solutions
        };
        let solutions: Vec<v1::Solution> = all.iter().cloned().map(Into::into).collect();
        prop_assert_eq!(&v1::SolveBatchResponse::read(flat(UNARY_ITEMS).as_ref().to_vec().into())?.solutions, &solutions);
        let rest = v1::SolveBatchesResponse { batch_id, solutions: Vec::new() };
        let generated = v1::SolveBatchesResponse { batch_id, solutions };
        prop_assert_eq!(&v1::SolveBatchesResponse::read(wire(Flat { rest, items: flat(STREAM_ITEMS) }))?, &generated);

        let read = ResponseIn::read(wire(generated))?;
        prop_assert_eq!((read.rest.batch_id, read.items.collect::<Result<Vec<_>, _>>()?), (batch_id, all));
    }
}

#[test]
fn a_damaged_request_is_read_or_refused_as_prost_would() {
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let mut dice = Generator::new(1144);
    let [mut refused, mut with_valid_board, mut with_invalid_board] = [0; 3];
    for _ in 0..20_000 {
        let mut message = wire(requests(3).new_tree(&mut runner).unwrap().current()).to_vec();
        let at = dice.number(0..=message.len() - 1);
        let damaged = at..message.len().min(at + dice.number(0..=2));
        let noise: Vec<_> = (0..dice.number(0..=2)).map(|_| dice.number(0..=0x9F) as u8).collect();
        message.splice(damaged, noise);
        let Some(boards) = parse_both_ways(message.into()) else {
            refused += 1;
            continue;
        };
        with_valid_board += usize::from(boards.iter().any(Result::is_ok));
        with_invalid_board += usize::from(boards.iter().any(Result::is_err));
    }
    assert!(refused.min(with_valid_board).min(with_invalid_board) > 500);
}

#[test]
fn a_route_may_come_unpacked_or_in_several_runs() {
    let [up, right, down, left] = [1, 2, 3, 4];
    for route in [
        &[0x18, up, 0x18, right, 0x18, down, 0x18, left][..],
        &[0x1A, 1, up, 0x20, 4, 0x1A, 3, right, down, left],
        &[0x1A, 3, 0x80 | up, 0, right, 0x18, down, 0x1A, 0, 0x18, left],
    ] {
        let message = Bytes::from([&[0x12, 2 + route.len() as u8, 0x08, 1], route].concat());
        let flat = ResponseIn::read(message.clone()).unwrap().items.next().unwrap();
        assert_eq!(flat, v1::SolveBatchesResponse::read(message).unwrap().solutions.remove(0).try_into());
        assert_eq!(flat.unwrap().route(), Some(&Direction::ALL[..]));
    }
}
