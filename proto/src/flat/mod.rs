//! Batches that stay in their wire form: one buffer a batch, and no allocation for a board.
//!
//! The generated types would allocate each board and each route on one thread and free it on
//! another, which costs more than the search does. These read and write the very same messages.

mod boards;
mod fields;
mod solutions;
#[cfg(test)]
mod tests;

pub use boards::{BoardsIn, BoardsOut, RequestIn, RequestOut};
pub use solutions::{ResponseIn, ResponseOut, SolutionsIn, SolutionsOut};

/// The number of the field that holds the boards or the solutions. A streamed batch has its id
/// before them, and every request has its options after them.
const fn items_field(streamed: bool) -> u32 {
    if streamed { 2 } else { 1 }
}

const ID_FIELD: u32 = 1;
