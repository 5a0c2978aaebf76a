//! A comparison that a stuck run has ended. That is its result.

use std::io::{self, Write};

use clinit_analysis::diff::Jvm;
use clinit_runtime::Ending;
use serde::Serialize;

use super::{json::JvmJson, notes::Show};
use crate::{
    RunReport,
    grid::{ALARM, DIM},
    json::{VERSION, write_json},
    provenance::jvm_of_several,
    run::StuckThread,
    text::{markdown_text, printable},
};

/// The report of a comparison in which a run deadlocked, or was stopped at its time limit.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HaltReport<'a> {
    /// What the user called the base and the head.
    pub names: [&'a str; 2],
    /// Whether the run is the head's. Otherwise it is the base's.
    pub is_head: bool,
    /// The run.
    pub run: RunReport<'a>,
}

#[derive(Serialize)]
struct HaltJson<'a> {
    version: u32,
    verdict: &'static str,
    base: &'a str,
    head: &'a str,
    side: &'static str,
    jvm: Option<JvmJson>,
    deadlock: Vec<StuckThread<'a>>,
    unfinished: Vec<OpenJson<'a>>,
}

#[derive(Serialize)]
struct OpenJson<'a> {
    name: &'a str,
    thread: &'a str,
}

/// A comment on a pull request has a limit.
const MOST_LINES: usize = 50;

impl<'a> HaltReport<'a> {
    /// The report of this run of the head, or of the base.
    pub fn new(names: [&'a str; 2], is_head: bool, run: RunReport<'a>) -> Self {
        Self { names, is_head, run }
    }

    fn is_deadlock(&self) -> bool {
        !self.run.run.deadlock.is_empty()
    }

    fn side(&self) -> &'static str {
        if self.is_head { "head" } else { "base" }
    }

    /// The verdict with a capital, and its reason.
    pub(crate) fn headline(&self, show: Show<'_>) -> (&'static str, String) {
        let jvm = Jvm::of(self.run.scenario)
            .and_then(|jvm| Some(format!(" in {}, {}", show(&jvm.main), jvm_of_several(jvm.of_several?))));
        let (verdict, what) = if self.is_deadlock() {
            ("Deadlock", "deadlocks")
        } else {
            ("Unfinished", "reached its time limit")
        };
        (
            verdict,
            format!(
                "a run of the {} {what}{}, so nothing was compared",
                self.side(),
                jvm.unwrap_or_default()
            ),
        )
    }

    /// The initializers that never ended, innermost first.
    fn open(&self) -> impl Iterator<Item = OpenJson<'a>> + use<'a> {
        let RunReport { scenario, run, .. } = self.run;
        let open = run.classes.iter().rev().filter(|class| class.ending == Ending::Unfinished);
        open.map(|open| OpenJson {
            name: scenario.class_name(open.class),
            thread: scenario.thread_name(open.thread),
        })
    }

    pub(crate) fn lines(&self, show: Show<'_>) -> Vec<String> {
        let mut lines: Vec<_> = match self.is_deadlock() {
            true => self.run.run.deadlock.iter().map(|stuck| self.run.stuck_line(stuck, show)).collect(),
            false => self
                .open()
                .map(|open| format!("{} was still initializing {}", show(open.thread), show(open.name)))
                .collect(),
        };
        if lines.len() > MOST_LINES {
            let more = lines.drain(MOST_LINES..).count();
            lines.push(format!("and {more} more"));
        }
        lines
    }

    /// Writes the report as styled text.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        let show = |text: &str| printable(text).into_owned();
        let ([base, head], (verdict, reason)) = (super::table::contrasted(self.names), self.headline(&show));
        writeln!(out, "{DIM}base: {base}, head: {head}{DIM:#}\n{ALARM}{verdict}:{ALARM:#} {reason}")?;
        self.lines(&show).iter().try_for_each(|line| writeln!(out, "  {line}"))
    }

    /// Writes the report as GitHub-flavoured Markdown.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let ([base, head], (verdict, reason)) =
            (self.names.map(markdown_text), self.headline(&markdown_text));
        writeln!(out, "### Class initialization\n\n**{verdict}:** {reason}.\n")?;
        self.lines(&markdown_text).iter().try_for_each(|line| writeln!(out, "- {line}"))?;
        writeln!(out, "\nBase: {base}. Head: {head}.")
    }

    /// Writes the report as JSON.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let report = HaltJson {
            version: VERSION,
            verdict: if self.is_deadlock() { "deadlock" } else { "unfinished" },
            base: self.names[0],
            head: self.names[1],
            side: self.side(),
            jvm: Jvm::of(self.run.scenario).as_ref().map(Into::into),
            deadlock: self.run.stuck_threads(&self.run.run.deadlock),
            unfinished: self.open().collect(),
        };
        write_json(out, &report)
    }
}
