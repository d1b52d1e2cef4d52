//! The one reader of text, under the command, the server and Python. It works in bounded memory.
//!
//! Its rule is that every line is answered, reported, or plainly a title or a comment. `words` splits
//! bytes, `boards` is the grammar of a board, and `lines` says what becomes of each line.
//!
//! The items here are no public API: use `curling_client::judge`.

mod answers;
mod boards;
mod entry;
mod input;
mod lines;
mod pack;
mod plain;
mod problem;
mod signs;
mod titles;
mod words;

pub use self::answers::{Answer, AnswerReader, Claim, Skipped, parse_route};
pub use self::boards::{Layout, ROW_HELP};
pub use self::entry::{Entry, Form};
pub use self::input::{Input, Pace};
pub use self::lines::BoardReader;
pub use self::problem::{Problem, excerpt, printable};
