//! `ReadBoards`: the entries of a text, as far as one response holds them.

use std::{sync::Arc, time::Duration};

use curling_proto::{MAX_BATCH_BOARDS, MAX_MESSAGE_BYTES, v1};
use curling_reader::{BoardReader, Layout, Pace};
use prost_reflect::prost::Message;
use tonic::Status;

use crate::open_call::{Call, Speed, Stop, Stoppable};
use crate::scheduler::Allowance;

/// An entry may take this many times the memory of its text.
const MAX_GROWTH: usize = 200;

/// An upper bound on the bytes that frame an entry in a response, and also on those of the response's other
/// fields.
const FRAMING_BYTES: usize = 16;

pub(super) async fn read(text: String, call: &Call) -> Result<v1::ReadBoardsResponse, Status> {
    call.reserve(text.len() + MAX_MESSAGE_BYTES.min(MAX_GROWTH * text.len()))?;
    let size = text.len();
    let text = Arc::new(text);
    let work = move |stop: Stop| Ok(entries(Stoppable { bytes: text.as_bytes(), stop }));
    let response = call.convert(size, Speed::Slow, work.clone()).await?;
    // A text of very many title lines can outlast the time limit of a conversion. The reader then ends with an
    // error that has no line, and the text is read again as a long search.
    match response.entries.last() {
        Some(v1::TextEntry { line: 0, .. }) => {
            call.search_slowly(Allowance::Small, Duration::MAX, work).await
        }
        _ => Ok(response),
    }
}

fn entries(text: Stoppable) -> v1::ReadBoardsResponse {
    let mut entries = Vec::new();
    let mut size = FRAMING_BYTES;
    let mut reader = BoardReader::new(text, Layout::Strict, Pace::Ready);
    while let Some(mut entry) = reader.next().map(v1::TextEntry::from) {
        entry.last_line = if entry.board.is_some() { reader.line() as u32 } else { 0 };
        size += entry.encoded_len() + FRAMING_BYTES;
        if entries.len() == MAX_BATCH_BOARDS || size > MAX_MESSAGE_BYTES {
            return v1::ReadBoardsResponse { entries, has_more: true, next_line: entry.line };
        }
        entries.push(entry);
    }
    v1::ReadBoardsResponse { entries, has_more: false, next_line: 0 }
}
