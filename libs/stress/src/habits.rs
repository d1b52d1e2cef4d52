//! What is worth telling of the runs that a program got right.

use std::time::Duration;

use crate::system::inherited_memory;
use crate::trial::Trial;

#[derive(Default)]
pub(crate) struct Habits {
    pub(crate) slowest: Duration,
    peak_memory: u64,
    shares_lines: bool,
    leaves_output_open: bool,
}

impl Habits {
    pub(crate) fn note(&mut self, trial: &Trial) {
        self.slowest = self.slowest.max(trial.run.time);
        self.peak_memory = self.peak_memory.max(trial.run.memory);
        self.shares_lines |= trial.shares_a_line();
        self.leaves_output_open |= trial.run.left_output_open;
    }

    /// Whole lines of text, or none if no run was right.
    pub(crate) fn summary(&self) -> String {
        if self.slowest.is_zero() {
            return String::new();
        }
        let seconds = self.slowest.as_secs_f64();
        let mut summary = format!("Its slowest file took {seconds:.3} s");
        // A figure up to what a child inherits may be that of this process, and says nothing about the program.
        if self.peak_memory > inherited_memory() {
            summary += &format!(", and its peak memory was {:.1} MB", self.peak_memory as f64 / 1e6);
        }
        summary += ".\n";
        if self.shares_lines {
            summary += "Warning: it prints several answers on one line, and strict judges want one a line.\n";
        }
        if self.leaves_output_open {
            summary += "Warning: it ends, but a child process keeps its output open, and a judge may wait for that.\n";
        }
        summary
    }
}
