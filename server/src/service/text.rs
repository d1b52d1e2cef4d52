//! `ReadBoards`: the entries of a text, as far as one response holds them.

use std::cell::Cell;

use curling_proto::{MAX_BATCH_BOARDS, MAX_MESSAGE_BYTES, v1};
use curling_reader::{BoardReader, Layout, Pace};
use prost_reflect::prost::Message;
use tonic::Status;

use crate::open_call::{Call, Stop, Stoppable};
use crate::scheduler::Allowance;

/// An entry may take this many times the memory of its text.
const MAX_GROWTH: usize = 200;

/// An upper bound on the bytes that frame an entry in a response, and also on those of the response's other
/// fields.
const FRAMING_BYTES: usize = 16;

pub(super) async fn read(text: String, call: &Call) -> Result<v1::ReadBoardsResponse, Status> {
    call.reserve(text.len() + MAX_MESSAGE_BYTES.min(MAX_GROWTH * text.len()))?;
    // What reading costs depends on the text, so it shares the cores as a search does, and has the same time limit.
    call.search(Allowance::Small, call.shared.config.time_limit, move |stop| Ok(entries(&text, stop))).await
}

fn entries(text: &str, stop: Stop) -> v1::ReadBoardsResponse {
    let is_stopped = Cell::new(false);
    let stop = &mut || {
        is_stopped.set(is_stopped.get() || stop());
        is_stopped.get()
    };
    let mut reader =
        BoardReader::new(Stoppable { bytes: text.as_bytes(), stop }, Layout::Strict, Pace::Ready);
    let mut entries = Vec::new();
    let mut size = FRAMING_BYTES;
    let mut first_unread_line = 1;
    while let Some(mut entry) = reader.next().map(v1::TextEntry::from) {
        // Once the time has run out, an entry may be only a part of what the text has.
        if is_stopped.get() {
            return v1::ReadBoardsResponse { entries, has_more: true, next_line: first_unread_line };
        }
        first_unread_line = reader.line() as u32 + 1;
        entry.last_line = if entry.board.is_some() { reader.line() as u32 } else { 0 };
        size += entry.encoded_len() + FRAMING_BYTES;
        if entries.len() == MAX_BATCH_BOARDS || size > MAX_MESSAGE_BYTES {
            return v1::ReadBoardsResponse { entries, has_more: true, next_line: entry.line };
        }
        entries.push(entry);
    }
    v1::ReadBoardsResponse { entries, has_more: false, next_line: 0 }
}
