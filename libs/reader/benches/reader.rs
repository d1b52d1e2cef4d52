//! The reader of judge files, on its fast path and off it.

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
