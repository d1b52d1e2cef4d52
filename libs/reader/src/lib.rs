//! The one reader of text, under the command, the server and Python. It works in bounded memory.
//!
//! Whatever is meant as a board gives a board or a problem. `words` splits bytes, and `lines` says what becomes of
//! each line. `boards` is the grammar of a judge file's board. `json` and `table` find the fields of a [`Record`].
//!
//! The items here may change with any release. `curling_client::judge` is the stable way in.

mod answers;
mod boards;
mod entry;
mod input;
mod json;
mod lines;
mod plain;
mod problem;
mod record;
mod signs;
mod table;
mod titles;
mod words;

pub use self::answers::{Answer, AnswerReader, Claim, Skipped, parse_route};
pub use self::boards::{Layout, ROW_HELP};
pub use self::entry::{Entry, Labels};
pub use self::input::{Input, Pace};
pub use self::lines::BoardReader;
pub use self::problem::{Problem, excerpt, printable};
pub use self::record::Record;
