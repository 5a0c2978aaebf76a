//! An account for programs.

use std::io::{self, Write};

use clinit_dump::{Activity, Inference, Initializer, Kind, Verdict, Wait};
use serde::Serialize;

use super::{HangReport, sentences};
use crate::json::{VERSION, write_json};

#[derive(Serialize)]
struct HangJson<'a> {
    version: u32,
    verdict: &'static str,
    deadlock: Vec<WaitJson<'a>>,
    remedies: Vec<String>,
    possible: Vec<WaitJson<'a>>,
    initializers: Vec<InitializerJson<'a>>,
    gaps: Vec<String>,
    dumps: Vec<DumpJson<'a>>,
}

/// It begins with the keys of a run's stuck thread.
#[derive(Serialize)]
struct WaitJson<'a> {
    thread: &'a str,
    waits_for: Option<&'a str>,
    held_by: Option<&'a str>,
    kind: &'static str,
    within: Option<&'a str>,
    /// No dump says when a wait began.
    since_ns: Option<u64>,
    site: Option<&'a str>,
    cycle: Option<usize>,
    inferred: Option<&'static str>,
    lock_id: Option<&'a str>,
    possible_classes: &'a [String],
    possible_holders: &'a [String],
}

#[derive(Serialize)]
struct InitializerJson<'a> {
    class: &'a str,
    thread: &'a str,
    waiters: &'a [String],
    inferred_waiters: &'a [String],
    possible_waiters: &'a [String],
    site: Option<&'a str>,
    activity: &'static str,
    wait: Option<WaitJson<'a>>,
}

#[derive(Serialize)]
struct DumpJson<'a> {
    line: usize,
    title: Option<&'a str>,
    threads: usize,
    verdict: &'static str,
    explained: bool,
}

impl HangReport<'_> {
    /// Writes it as JSON.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let hang = self.hang();
        let dumps = self.dumps.iter().enumerate().map(|(place, (dump, hang))| DumpJson {
            line: dump.line(),
            title: dump.title(),
            threads: dump.thread_count(),
            verdict: verdict_word(hang.verdict),
            explained: place == self.chosen,
        });
        let json = HangJson {
            version: VERSION,
            verdict: verdict_word(self.verdict()),
            deadlock: hang.deadlock.iter().map(wait).collect(),
            remedies: hang.remedies.iter().map(sentences::remedy).collect(),
            possible: hang.possible.iter().map(wait).collect(),
            initializers: hang.initializers.iter().map(initializer).collect(),
            gaps: hang.gaps.iter().map(sentences::gap).collect(),
            dumps: dumps.collect(),
        };
        write_json(out, &json)
    }
}

fn verdict_word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Deadlock => "deadlock",
        Verdict::Undecided => "undecided",
        Verdict::NoCycle => "no-cycle",
    }
}

fn wait(wait: &Wait) -> WaitJson<'_> {
    WaitJson {
        thread: &wait.thread,
        waits_for: wait.waits_for.as_deref(),
        held_by: wait.held_by.as_deref(),
        kind: match wait.kind {
            Kind::Class => "class",
            Kind::Lock => "lock",
            Kind::Thread => "thread",
            Kind::Event => "event",
        },
        within: wait.within.as_deref(),
        since_ns: None,
        site: wait.site.as_deref(),
        cycle: wait.cycle,
        inferred: wait.inference.map(|inference| match inference {
            Inference::Bytecode => "bytecode",
            Inference::Lambda => "lambda",
            Inference::Supertype => "supertype",
            Inference::Elimination => "elimination",
            Inference::LockInBytecode => "lock-in-bytecode",
            Inference::SameClass => "same-class",
            Inference::OwnTask => "own-task",
            Inference::Runnable => "runnable",
        }),
        lock_id: wait.lock_id.as_deref(),
        possible_classes: &wait.possible_classes,
        possible_holders: &wait.possible_holders,
    }
}

fn initializer(open: &Initializer) -> InitializerJson<'_> {
    let (activity, its_wait) = match &open.activity {
        Activity::Running => ("running", None),
        Activity::TimedWait => ("timed-wait", None),
        Activity::Waits(it) => ("waiting", Some(wait(it))),
    };
    InitializerJson {
        class: &open.class,
        thread: &open.thread,
        waiters: &open.waiters,
        inferred_waiters: &open.inferred_waiters,
        possible_waiters: &open.possible_waiters,
        site: open.site.as_deref(),
        activity,
        wait: its_wait,
    }
}
