//! What a search holds on the heap. This is a test program of its own, because it replaces the allocator.

use curling_core::budget::{LITTLE_MEMORY, LITTLE_MEMORY_POLLS, MUCH_MEMORY, wants_much_memory};
use curling_core::{Board, Generator, Question, ThrowLimit, answer, solve_until};

/// Asks everything about a board, until `stop` says so. Gives the most bytes that were held, and the polls.
fn peak(board: &Board, stop: impl Fn(u64) -> bool) -> (usize, u64) {
    let question = Question { limit: Some(ThrowLimit::MAX), rate: true, ..Question::default() };
    let mut polls = 0;
    let counted = allocation_counter::measure(|| {
        answer(board, question, &solve_until, &mut || {
            polls += 1;
            stop(polls)
        });
    });
    (counted.bytes_max as usize, polls)
}

/// Dense and open boards of every size, on which some searches take long.
fn slow_boards() -> impl Iterator<Item = Board> {
    let mut dice = Generator::new(50);
    let kinds = [(12, 0.45, 20_000), (20, 0.45, 10_000), (32, 0.75, 300), (64, 0.75, 100)];
    let is_slow = |board: &Board| peak(board, |polls| polls > 300).1 > 300;
    kinds.into_iter().flat_map(move |(side, density, count)| {
        let boards = (0..count).map(|_| dice.board(side, side, density).unwrap());
        boards.filter(is_slow).take(5).collect::<Vec<_>>()
    })
}

fn endless_board() -> Board {
    include_str!("../../tests/boards/endless.txt").parse().unwrap()
}

#[test]
fn a_search_holds_little_until_it_asks_for_more_and_never_asks_in_its_first_half_second() {
    let mut most = 0;
    for board in slow_boards().chain([endless_board()]) {
        let (bytes, polls) = peak(&board, |polls| {
            assert!(polls >= LITTLE_MEMORY_POLLS || !wants_much_memory());
            wants_much_memory() || polls > 2 * LITTLE_MEMORY_POLLS
        });
        assert!(bytes <= LITTLE_MEMORY, "{bytes} bytes in {polls} polls on\n{board}");
        most = most.max(bytes);
    }
    assert!(most > LITTLE_MEMORY / 2, "no board came near the limit: {most}");
}

#[test]
fn an_endless_search_grows_late_and_within_its_limit() {
    let (bytes, _) = peak(&endless_board(), |polls| polls > 8 * LITTLE_MEMORY_POLLS);
    assert!((LITTLE_MEMORY..=MUCH_MEMORY).contains(&bytes), "{bytes}");
}
