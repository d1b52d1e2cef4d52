//! What a program's answers on hundreds of boards say about its mistake.

use curling_core::{Board, ThrowLimit, solve};

use crate::mistakes::{Cause, RULES, Rule, Search};
use crate::trial::{Fault, Trial};
use crate::{Error, FILE_BOARDS, Program, cases};

/// Each answer that the program gave, and its board.
pub(crate) struct Evidence(pub(crate) Vec<(i64, Board)>);

/// A failing program is tried on this many more boards, since many mistakes give the same answer on a few.
const SAMPLE_BOARDS: usize = 500;

/// Some mistakes make a search very slow. A board is left out of the sample if a likely one takes more positions.
const MAX_POSITIONS: usize = 10_000;

impl Evidence {
    /// Adds the answers for a sample to those of the `failed` runs. There is no evidence unless every run gives a
    /// number for every board.
    pub(crate) async fn gather(
        program: &Program,
        failed: [&Trial; 2],
        seed: u64,
    ) -> Result<Option<Self>, Error> {
        let [Some(shrunk), Some(original)] = failed.map(answers) else { return Ok(None) };
        let mut evidence = Self(shrunk);
        for file in evidence.sample(seed).chunks(FILE_BOARDS) {
            let Some(more) = answers(&Trial::run(program, file.to_vec(), None).await?) else {
                return Ok(None);
            };
            evidence.0.extend(more);
        }
        // The user's own boards may be slow to search, so they come last, when most mistakes have been ruled out.
        evidence.0.extend(original);
        Ok(Some(evidence))
    }

    /// Boards of every plain kind, which the program can answer in time if one of the suspects is its mistake.
    pub(crate) fn sample(&self, seed: u64) -> Vec<Board> {
        let suspects: Vec<_> = self.suspects().map(|(rule, _)| rule).collect();
        let is_quick = |board: &Board, rule| {
            let mut positions = 0..MAX_POSITIONS;
            let search = Search { misread: Some(rule), ..Search::new(board) };
            search.wins_within(10, &mut |_| positions.next().is_some());
            !positions.is_empty()
        };
        let mut kinds: Vec<_> = cases::kinds(seed).filter(|kind| kind.name != cases::MEMOS).collect();
        let boards = (0..kinds.len()).cycle().map_while(|index| kinds[index].boards.next());
        boards
            .filter(|board| suspects.iter().all(|&rule| is_quick(board, rule)))
            .take(SAMPLE_BOARDS)
            .collect()
    }

    /// The misread rules that give every one of these answers, right and wrong.
    pub(crate) fn suspects(&self) -> impl Iterator<Item = (Rule, Cause)> {
        let gives = |rule, (given, board): &(i64, Board)| {
            Search { misread: Some(rule), ..Search::new(board) }.answer() == *given
        };
        let rules = RULES.into_iter().map(|(rule, name, advice)| (rule, Cause { name, advice }));
        rules.filter(move |&(rule, _)| self.0.iter().all(|answer| gives(rule, answer)))
    }

    /// What was seen, in a sentence.
    pub(crate) fn summary(&self) -> String {
        let length = |answer: i64| if answer == -1 { i64::MAX } else { answer };
        let compare = |(given, board): &(i64, Board)| {
            length(*given).cmp(&solve(board, ThrowLimit::default()).throws().map_or(i64::MAX, i64::from))
        };
        let wrong: Vec<_> = self.0.iter().map(compare).filter(|order| order.is_ne()).collect();
        let how = match (wrong.iter().any(|order| order.is_gt()), wrong.iter().any(|order| order.is_lt())) {
            (true, false) => "it misses routes, and never invents one",
            (false, true) => "it gives routes that do not exist, and never misses one",
            _ => "it misses some routes, and invents others",
        };
        format!("On {} boards, {} of its answers were wrong: {how}.", self.0.len(), wrong.len())
    }
}

/// The answers for up to a judge's file of boards, from a little before the first wrong one.
fn answers(trial: &Trial) -> Option<Vec<(i64, Board)>> {
    let numbers: Vec<_> =
        trial.output().split_ascii_whitespace().map(str::parse).collect::<Result<_, _>>().ok()?;
    let is_whole = matches!(trial.fault(), None | Some(Fault::Wrong)) && numbers.len() == trial.boards.len();
    let skipped = trial.first_difference().unwrap_or(0).saturating_sub(FILE_BOARDS - 1);
    is_whole.then(|| {
        numbers.into_iter().zip(trial.boards.iter().cloned()).skip(skipped).take(FILE_BOARDS).collect()
    })
}
