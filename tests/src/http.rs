//! HTTP/1.1 by hand, for the requests that a real client would not make.

use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::patiently;

pub const JSON: &str = "Content-Type: application/json\r\n";

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    /// In lower case.
    pub headers: String,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    /// The HTTP status and Connect's code.
    pub fn failure(&self) -> (u16, String) {
        (self.status, self.json()["code"].as_str().unwrap_or_default().to_owned())
    }
}

/// The start of a call to one of the solver's methods, up to its body.
pub fn head(method: &str, headers: &str, length: usize) -> String {
    let path =
        if method.contains('/') { method.to_owned() } else { format!("/curling.v1.SolverService/{method}") };
    format!(
        "POST {path} HTTP/1.1\r\nHost: test\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
    )
}

pub async fn send(address: &str, bytes: &[u8]) -> TcpStream {
    let mut socket = TcpStream::connect(address).await.unwrap();
    // The server may refuse a request before it has all of it.
    drop(patiently(socket.write_all(bytes)).await);
    socket
}

pub async fn reply(mut socket: TcpStream) -> Reply {
    let mut bytes = Vec::new();
    drop(patiently(socket.read_to_end(&mut bytes)).await);
    let end = bytes.windows(4).position(|window| window == b"\r\n\r\n").expect("no response");
    let headers = String::from_utf8_lossy(&bytes[..end]).to_lowercase();
    Reply { status: headers[9..12].parse().unwrap(), headers, body: bytes.split_off(end + 4) }
}

pub async fn post(address: &str, method: &str, headers: &str, body: impl AsRef<[u8]>) -> Reply {
    let body = body.as_ref();
    reply(send(address, &[head(method, headers, body.len()).as_bytes(), body].concat()).await).await
}

pub fn board(board: &curling_core::Board) -> Value {
    serde_json::json!({ "width": board.width(), "height": board.height(), "cells": str::from_utf8(board.cells()).unwrap() })
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

/// About 2 MB that expand to 2 GiB of spaces.
pub fn gzip_bomb() -> Vec<u8> {
    gzip(&vec![b' '; 1 << 20]).repeat(2048)
}

/// Legal gzip of at most `length` bytes that expands to nothing. Each of its blocks brings its own
/// Huffman codes, for which the reader must build tables.
pub fn empty_deflate_blocks(length: usize) -> Vec<u8> {
    // Each field is a value and its number of bits. Only the end of the block has a code, of one bit.
    let head = [(0, 1), (2, 2), (0, 5), (0, 5), (14, 4)];
    let code_lengths = [0, 0, 1, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2].map(|length| (length, 3));
    let rest = [(0, 1), (127, 7), (0, 1), (107, 7), (3, 2), (1, 2), (0, 1)];
    let fields = [&head[..], &code_lengths, &rest].concat();
    let bits: Vec<u8> =
        fields.iter().flat_map(|&(value, bits)| (0..bits).map(move |bit| value >> bit & 1)).collect();
    let pack = |byte: &[u8]| byte.iter().rev().fold(0, |packed, bit| packed << 1 | bit);
    let eight_blocks: Vec<u8> = bits.repeat(8).chunks(8).map(pack).collect();
    let mut bytes = gzip(b"");
    bytes.splice(10..10, eight_blocks.repeat((length - bytes.len()) / eight_blocks.len()));
    bytes
}
