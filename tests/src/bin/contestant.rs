//! A contestant's judge program, with the bug that its argument names, for `curling stress` to find.

use std::collections::HashSet;
use std::io::{self, Write};
use std::{env, process::Command, thread, time::Duration};

const SIDE: usize = 22;

#[derive(Default)]
struct Rink {
    bug: String,
    /// Kept from board to board, like a contestant's global array. It has a border of one square.
    cells: [[u8; SIDE]; SIDE],
    width: usize,
    height: usize,
    /// The squares that the stone has been thrown from on the way here, each with its heading.
    path: Vec<((usize, usize), (isize, isize))>,
    broken: Vec<(usize, usize)>,
    seen: HashSet<String>,
}

impl Rink {
    fn has(&self, bug: &str) -> bool {
        self.bug == bug
    }

    fn is_block(&self, (row, column): (usize, usize)) -> bool {
        self.cells[row][column] == 1 || self.cells[row][column] == 2 && self.has("start-blocks")
    }

    fn is_inside(&self, (row, column): (usize, usize)) -> bool {
        (1..=self.height).contains(&row) && (1..=self.width).contains(&column)
    }

    /// Whether a bug keeps a stone that is thrown `from` one square from getting `to` another.
    fn misses(&self, from: (usize, usize), to: (usize, usize)) -> bool {
        match self.bug.as_str() {
            "short-slides" => from.0.abs_diff(to.0) + from.1.abs_diff(to.1) > 18,
            "short-slides-up" => from.0 > to.0 + 18,
            "no-last-corner" => to == (20, 20),
            "start-is-a-hole" => self.cells[to.0][to.1] == 2,
            _ => false,
        }
    }

    /// The broken blocks, in a mask that is too short for them.
    fn mask(&self) -> u64 {
        self.broken.iter().fold(0, |mask, (row, column)| mask | 1 << ((row * self.width + column) % 64))
    }

    fn fewest(&mut self, from: (usize, usize), allowed: u32) -> Option<u32> {
        let last = self.path.last().map(|&(_, heading)| heading);
        let visits = self.path.iter().filter(|&&(square, _)| square == from).count();
        let is_pruned = match self.bug.as_str() {
            "visits-once" => visits >= 1,
            "visits-twice" => visits >= 2,
            "remembers-squares" => !self.seen.insert(format!("{from:?} {allowed}")),
            "remembers-headings" => !self.seen.insert(format!("{from:?} {allowed} {last:?}")),
            "mask-of-squares" => !self.seen.insert(format!("{from:?} {allowed} {}", self.mask())),
            "short-tunnels" => {
                self.path.len() == 9 && self.path.iter().all(|&(_, heading)| Some(heading) == last)
            }
            "few-reversals" => {
                self.path.array_windows().filter(|[(_, a), (_, b)]| *a == (-b.0, -b.1)).count() > 2
            }
            _ => false,
        };
        let throws = [(-1, 0), (0, 1), (1, 0), (0, -1)].into_iter().filter(|_| allowed > 0 && !is_pruned);
        throws.filter_map(|heading| self.throw(from, heading, allowed)).min()
    }

    fn throw(&mut self, from: (usize, usize), (down, right): (isize, isize), allowed: u32) -> Option<u32> {
        let is_goal = |rink: &Self, at: (usize, usize)| rink.cells[at.0][at.1] == 3;
        let mut stop = from;
        let block = loop {
            let next = (stop.0.checked_add_signed(down)?, stop.1.checked_add_signed(right)?);
            if self.is_inside(stop)
                && self.is_block(next)
                && (self.is_inside(next) || self.has("stale-blocks"))
                || !self.is_inside(next) && self.has("edge-stops")
            {
                break next;
            } else if !self.is_inside(next) || self.misses(from, next) {
                return None;
            } else if is_goal(self, next) && !self.has("slides-over-goal") {
                return Some(1);
            }
            stop = next;
        };
        if stop == from && !self.has("touching-block") {
            return None;
        } else if is_goal(self, stop) {
            return Some(1);
        }
        let was = std::mem::take(&mut self.cells[block.0][block.1]);
        if self.has("not-broken") {
            self.cells[block.0][block.1] = was;
        }
        self.path.push((from, (down, right)));
        self.broken.push(block);
        let rest = self.fewest(if self.has("stops-on-block") { block } else { stop }, allowed - 1);
        self.path.pop();
        self.broken.pop();
        if !self.has("not-restored") {
            self.cells[block.0][block.1] = was;
        }
        rest.map(|rest| rest + 1)
    }
}

fn main() -> io::Result<()> {
    let mut rink = Rink { bug: env::args().nth(1).unwrap_or_default(), ..Rink::default() };
    match rink.bug.as_str() {
        "floods" => loop {
            writeln!(io::stdout(), "{}", "1 ".repeat(1000))?;
        },
        "leaves-a-child" | "waits-for-a-child" => {
            let mut child = Command::new(env::current_exe()?).arg("sleeps").spawn()?;
            std::fs::write(env::args().nth(2).unwrap_or_default(), child.id().to_string())?;
            if rink.has("waits-for-a-child") {
                child.wait()?;
            }
        }
        "sleeps" => thread::sleep(Duration::from_secs(120)),
        _ => {}
    }

    let text = io::read_to_string(io::stdin())?;
    let mut numbers = text.split_ascii_whitespace().filter_map(|word| word.parse::<usize>().ok());
    while let (Some(width @ 1..), Some(height)) = (numbers.next(), numbers.next()) {
        assert!((2..=20).contains(&width) && (1..=20).contains(&height), "beyond the judges' limits");
        assert!(width * height < 400 || !rink.has("small-array"), "index out of bounds");
        (rink.width, rink.height) = if rink.has("swapped-size") { (height, width) } else { (width, height) };
        let mut start = (0, 0);
        for (index, cell) in numbers.by_ref().take(width * height).enumerate() {
            let at = (1 + index / rink.width, 1 + index % rink.width);
            rink.cells[at.0][at.1] = cell as u8;
            start = if cell == 2 { at } else { start };
        }
        let limit = 10 + u32::from(rink.has("limit-11")) - u32::from(rink.has("limit-9"));
        rink.seen.clear();
        let answer = rink.fewest(start, limit);
        while answer == Some(3) && rink.has("endless-loop") {
            thread::sleep(Duration::from_secs(1));
        }
        println!("{}", answer.map_or(-1, i64::from));
    }
    Ok(())
}
