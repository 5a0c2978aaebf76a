//! The progress bar of a series, and the output of the programs that share the terminal with it.

use std::{
    io::{self, Write},
    mem,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use clinit_capture::Stream;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const TEMPLATE: &str = "{bar:24} {pos}/{len}, {eta} left: {wide_msg}";
/// The most that is held of a failing run's output, or of an unfinished line.
const MOST_HELD: usize = 64 << 10;
/// Every JVM prints this for the agent.
const PICKED_UP: &[u8] = b"Picked up JAVA_TOOL_OPTIONS: ";

/// When the programs' output is shown.
#[derive(Clone, Copy, PartialEq)]
pub enum Echo {
    Always,
    OnFailure,
}

pub struct Progress {
    /// Hidden unless standard error is a terminal.
    bar: ProgressBar,
    echo: Echo,
    /// For each stream, the unfinished line, which the bar would erase.
    unfinished: [Mutex<Vec<u8>>; 2],
    withheld: Mutex<Vec<u8>>,
    has_shown_picked_up: AtomicBool,
}

impl Progress {
    pub fn new(echo: Echo) -> Self {
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
        let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
        Self {
            bar,
            echo,
            unfinished: Default::default(),
            withheld: Mutex::default(),
            has_shown_picked_up: false.into(),
        }
    }

    /// `runs` counts the warm-ups too.
    pub fn expect(&self, runs: u64) {
        self.bar.set_length(runs);
    }

    /// No timer redraws the bar, so it takes no time from the run.
    pub fn begin(&self, label: &str) {
        locked(&self.withheld).clear();
        self.bar.set_message(label.to_owned());
    }

    /// Passes on what the run left unfinished.
    pub fn flush(&self) {
        for stream in [Stream::Stdout, Stream::Stderr] {
            let rest = mem::take(&mut *locked(&self.unfinished[stream as usize]));
            if !rest.is_empty() {
                self.show(stream, &rest);
            }
        }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
    }

    /// Runs something that prints, with the bar out of its way.
    pub fn aside(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }

    pub fn output(&self, stream: Stream, bytes: &[u8]) {
        if self.echo == Echo::OnFailure {
            let mut withheld = locked(&self.withheld);
            withheld.extend_from_slice(bytes);
            let excess = withheld.len().saturating_sub(MOST_HELD);
            withheld.drain(..excess);
            return;
        }
        let mut held = locked(&self.unfinished[stream as usize]);
        held.extend_from_slice(bytes);
        let last =
            held.iter().rposition(|&byte| byte == b'\n').or((held.len() > MOST_HELD).then(|| held.len() - 1));
        if let Some(last) = last {
            let lines = held.drain(..=last);
            let is_repeat =
                |line: &[u8]| line.starts_with(PICKED_UP) && self.has_shown_picked_up.swap(true, Relaxed);
            let kept: Vec<_> = lines
                .as_slice()
                .split_inclusive(|&byte| byte == b'\n')
                .filter(|line| !is_repeat(line))
                .collect();
            if !kept.is_empty() {
                self.show(stream, &kept.concat());
            }
        }
    }

    /// The end of what the last run printed, to follow an error message. Empty if it has been shown.
    pub fn withheld_output(&self) -> String {
        match String::from_utf8_lossy(&locked(&self.withheld)).trim_end() {
            "" => String::new(),
            text => format!("\nits output:\n{text}"),
        }
    }

    fn show(&self, stream: Stream, bytes: &[u8]) {
        // The bar is locked while it is out of the way, so it is asked first.
        let would_be_erased = !bytes.ends_with(b"\n") && !self.bar.is_hidden();
        self.aside(|| {
            _ = match stream {
                Stream::Stdout => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
                Stream::Stderr => io::stderr().write_all(bytes),
            };
            if would_be_erased {
                _ = writeln!(io::stderr());
            }
        });
    }
}

fn locked(bytes: &Mutex<Vec<u8>>) -> MutexGuard<'_, Vec<u8>> {
    bytes.lock().unwrap_or_else(PoisonError::into_inner)
}
