//! The flat forms against the generated ones.

use bytes::Bytes;
use curling_core::{Board, BoardError, Direction, Generator, Outcome, Solution};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use prost::Message;

use super::*;
use crate::{Decode, Encode, v1};

fn wire(message: impl Encode) -> Bytes {
    let mut bytes = Vec::new();
    message.write(&mut bytes);
    bytes.into()
}

fn solutions() -> impl Strategy<Value = Solution> {
    let outcome = prop_oneof![
        prop::collection::vec(prop::sample::select(&Direction::ALL), 0..=70).prop_map(Outcome::Solved),
        any::<(u32, bool)>().prop_map(|(lower_bound, proven_unreachable)| Outcome::NoRoute {
            lower_bound,
            proven_unreachable
        }),
        (0..65u32).prop_map(|lower_bound| Outcome::Undecided { lower_bound }),
    ];
    (outcome, any::<u64>(), 0..64, any::<Option<u32>>()).prop_map(|(outcome, nodes, shift, routes)| {
        let mut solution = Solution::new(outcome, nodes >> shift);
        solution.shortest_routes = routes;
        solution
    })
}

fn boards_of(boards: &BoardsIn) -> Vec<Result<Board, BoardError>> {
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
    fn requests_equal_the_generated_ones(
        sizes in prop::collection::vec((2..=64usize, 1..=64usize), 0..4),
        batch_id: u64,
        max_throws: Option<u32>,
    ) {
        let board = |&(width, height)| Generator::new(batch_id).board(width, height, 0.3);
        let boards: Vec<_> = sizes.iter().map(board).collect();
        let options = v1::SolveOptions { max_throws, ..Default::default() };
        let generated: Vec<v1::Board> = boards.iter().flatten().cloned().map(Into::into).collect();
        let streamed = v1::SolveBatchesRequest { batch_id, boards: generated.clone(), options: Some(options) };

        let mut flat = BoardsOut::default();
        boards.iter().flatten().for_each(|board| flat.push(board.width(), board.height(), board.cells()));
        prop_assert_eq!(&v1::SolveBatchesRequest::read(wire(flat.into_request(batch_id, options)))?, &streamed);

        let read = RequestIn::<true>::read(wire(streamed))?;
        prop_assert_eq!((read.batch_id, &boards_of(&read.boards), read.options), (batch_id, &boards, options));
        let read = RequestIn::<false>::read(wire(v1::SolveBatchRequest { boards: generated, options: Some(options) }))?;
        prop_assert_eq!((boards_of(&read.boards), read.options), (boards, options));
    }

    #[test]
    fn responses_equal_the_generated_ones(all in prop::collection::vec(solutions(), 0..4), batch_id: u64) {
        let flat = |streamed, batch_id| {
            let mut solutions = SolutionsOut::new(streamed, 0);
            all.iter().for_each(|solution| solutions.push(solution));
            wire(ResponseOut { batch_id, solutions })
        };
        let solutions: Vec<v1::Solution> = all.iter().cloned().map(Into::into).collect();
        prop_assert_eq!(&v1::SolveBatchResponse::read(flat(false, 0))?.solutions, &solutions);
        let generated = v1::SolveBatchesResponse { batch_id, solutions };
        prop_assert_eq!(&v1::SolveBatchesResponse::read(flat(true, batch_id))?, &generated);

        let read = ResponseIn::read(wire(generated))?;
        prop_assert_eq!((read.batch_id, read.solutions.collect::<Result<Vec<_>, _>>()?), (batch_id, all));
    }

    #[test]
    fn any_bytes_are_read_or_refused_as_prost_would(bytes in prop::collection::vec(0..40u8, 0..12)) {
        let flat = RequestIn::<true>::read(bytes.clone().into()).map(|read| (read.batch_id, read.boards.count()));
        let generated = v1::SolveBatchesRequest::decode(&bytes[..]).map(|read| (read.batch_id, read.boards.len()));
        prop_assert_eq!(flat.ok(), generated.ok());
    }
}

#[test]
fn a_route_may_come_unpacked_or_in_several_runs() {
    let [up, right, down, left] = [1, 2, 3, 4];
    for route in [
        &[0x18, up, 0x18, right, 0x18, down, 0x18, left][..],
        &[0x1A, 1, up, 0x20, 4, 0x1A, 3, right, down, left],
        &[0x1A, 3, 0x80 | up, 0, right, 0x18, down, 0x1A, 0, 0x18, left],
    ] {
        let message = [&[0x12, 2 + route.len() as u8, 0x08, 1], route].concat();
        let flat = ResponseIn::read(message.clone().into()).unwrap().solutions.next().unwrap();
        let generated =
            v1::SolveBatchesResponse::decode(&message[..]).unwrap().solutions.remove(0).try_into();
        assert_eq!(flat, generated);
        assert_eq!(flat.unwrap().route(), Some(&Direction::ALL[..]));
    }
}
