//! The reader, on its fast path and off it.

use curling_core::Generator;
use curling_reader::{BoardReader, Entry, Layout, Pace};
use divan::{Bencher, counter::BytesCount};

const BOARDS: usize = 2000;

fn main() {
    divan::main();
}

#[divan::bench(args = ["plain", "crlf", "commas"])]
fn read_20x20(bencher: Bencher, style: &str) {
    let mut generator = Generator::new(1);
    let plain: String = (0..BOARDS).map(|_| generator.board(20, 20, 0.35).unwrap().to_string()).collect();
    let text = match style {
        "crlf" => plain.replace('\n', "\r\n"),
        "commas" => plain.replace(' ', ","),
        _ => plain,
    };
    bencher.counter(BOARDS).counter(BytesCount::of_str(&text)).bench_local(|| {
        let entries = BoardReader::new(text.as_bytes(), Layout::Strict, Pace::Ready);
        assert_eq!(entries.filter(|entry| matches!(entry, Entry::Board(..))).count(), BOARDS);
    });
}

/// Texts that tempt a reader to look at the same bytes again and again. Each is 200 KB.
#[divan::bench(args = ["cells\n", "3 2 201030 0 0 ", "width,height,cells\n", "{\"a\":[\n", "{\"a\":NaN}", "{\"a\":1}{}"])]
fn read_repeated(bencher: Bencher, piece: &str) {
    let text = piece.repeat(200_000 / piece.len());
    bencher.bench_local(|| BoardReader::new(text.as_bytes(), Layout::Strict, Pace::Ready).count());
}
