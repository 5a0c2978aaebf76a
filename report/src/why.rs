//! The answer to `why`.

use std::io::{self, Write};

use clinit_analysis::{Asker, Requester, Why};
use clinit_runtime::{ClaimId, Origin, Reason, Span, SpanKind, ThreadId};
use serde::Serialize;

use crate::{
    RunReport,
    evidence::{FailureJson, LinesJson, write_callers},
    grid::{BOLD, DIM, write_grid},
    json::{VERSION, write_json},
    recordings::RecordingsJson,
    run::{ClassJson, ending_note, reason_word},
    text::{Unit, count, printable, thousands, time},
};

/// The explanation of one class, ready to be written.
#[derive(Clone, Copy, Debug)]
pub struct WhyReport<'a> {
    run: RunReport<'a>,
    why: &'a Why,
}

#[derive(Serialize)]
struct WhyJson<'a> {
    version: u32,
    name: Option<&'a str>,
    origin: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    recording: Option<clinit_runtime::Recording>,
    class: &'a str,
    thread: &'a str,
    started_by: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recordings: Option<RecordingsJson<'a>>,
    chain: Vec<ClassJson<&'a str>>,
    descendants: usize,
    triggered: Vec<ClassJson<&'a str>>,
    waiters: Vec<WaitJson<'a>>,
    waits: Vec<WaitJson<'a>>,
    stack: Vec<&'a str>,
    asked_by: Option<&'static str>,
    own_frame: Option<&'a str>,
    #[serde(flatten)]
    lines: LinesJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<FailureJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_seen: Option<&'static str>,
}

#[derive(Serialize)]
struct WaitJson<'a> {
    thread: &'a str,
    within: Option<&'a str>,
    waits_for: &'a str,
    kind: &'static str,
    held_by: Option<&'a str>,
    start_ns: u64,
    blocked_ns: u64,
}

/// Of a longer chain, the table shows this many links at each end.
const CHAIN_END: usize = 25;
const DEFAULT_TOP: usize = 10;

impl<'a> WhyReport<'a> {
    /// The report of `why`, in the run that `run` reports. Its view's `top` limits the table's lists.
    pub fn new(run: RunReport<'a>, why: &'a Why) -> Self {
        Self { run, why }
    }

    /// Writes the report as JSON.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let (RunReport { scenario, run, .. }, why) = (self.run, self.why);
        let classes =
            |claims: &[ClaimId]| claims.iter().map(|&claim| self.run.class(claim, |text| text)).collect();
        let (asker, lines) = (self.asker(), self.lines());
        let report = WhyJson {
            version: VERSION,
            name: scenario.info().name.as_deref(),
            origin: scenario.info().origin.as_str(),
            recording: crate::provenance::recording_json(scenario.info()),
            class: self.name(why.claim),
            thread: scenario.thread_name(run[why.claim].thread),
            started_by: self.starters(),
            recordings: self.run.recordings.map(|recordings| recordings.json()),
            chain: classes(&why.chain),
            descendants: why.descendants,
            triggered: classes(&why.triggered),
            waiters: self.waits(&why.waiters),
            waits: self.waits(&why.waits),
            stack: asker.frames.iter().map(|(frame, _)| frame.as_str()).collect(),
            asked_by: asker.requester.map(Requester::as_str),
            own_frame: asker.own_frame(),
            failure: self.failure(),
            not_seen: self.not_seen(&lines),
            lines,
        };
        write_json(out, &report)
    }

    /// Writes the report as styled text.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.run.scenario.info().origin == Origin::Estimated || self.run.launch().is_some() {
            writeln!(out, "{DIM}{}{DIM:#}", self.run.facts().join(", "))?;
        }
        let (RunReport { scenario, run, view, .. }, why) = (self.run, self.why);
        self.write_summary(out)?;
        self.run.write_launched(out, self.name(why.claim))?;
        self.failure().iter().try_for_each(|failure| failure.write(out))?;
        let (lines, top) = (self.lines(), view.top.unwrap_or(DEFAULT_TOP));
        lines.write(out, top)?;
        self.not_seen(&lines).iter().try_for_each(|gap| writeln!(out, "  {DIM}{gap}{DIM:#}"))?;
        write_callers(out, &self.asker())?;
        let unit = Unit::for_table([run[why.claim].timing.end_ns().into()]);

        let starters: String = self
            .starters()
            .iter()
            .take(CHAIN_END)
            .map(|name| format!(", started by {}", printable(name)))
            .collect();
        let thread = printable(scenario.thread_name(run[why.claim].thread));
        writeln!(out, "\n{BOLD}From the thread {thread}{BOLD:#}{starters} ({})", unit.name)?;
        let hidden = why.chain.len().saturating_sub(2 * CHAIN_END);
        let (head, tail) = why.chain.split_at(why.chain.len().min(CHAIN_END));
        let gap = (hidden > 0).then(|| {
            vec![
                String::new(),
                String::new(),
                String::new(),
                String::new(),
                format!("({} more)", thousands(hidden)),
            ]
        });
        let link = |&claim: &ClaimId| self.row(claim, unit, usize::MAX);
        write_grid(out, &HEADINGS, head.iter().map(link).chain(gap).chain(tail[hidden..].iter().map(link)))?;

        if why.triggered.is_empty() {
            writeln!(out, "\nIt triggered no other class.")?;
        } else {
            let (direct, all) = (count(why.triggered.len(), "class"), thousands(why.descendants));
            let shown =
                if why.triggered.len() > top { format!("; the longest {top}") } else { String::new() };
            writeln!(out, "\n{BOLD}It triggered {direct}{BOLD:#}, and {all} in all ({}{shown})", unit.name)?;
            write_grid(
                out,
                &HEADINGS,
                why.triggered.iter().take(top).map(|&claim| self.row(claim, unit, 1)),
            )?;
        }

        writeln!(out)?;
        if why.waiters.is_empty() {
            writeln!(out, "No thread waited for it.")?;
        }
        let list = |out: &mut dyn Write, spans: &[Span], line: &dyn Fn(&WaitJson<'_>) -> String| {
            let mut waits = self.waits(spans);
            waits.sort_by_key(|wait| std::cmp::Reverse(wait.blocked_ns));
            waits.iter().take(top).try_for_each(|wait| writeln!(out, "{}.", line(wait)))?;
            let more = (waits.len() > top).then(|| count(waits.len() - top, "shorter wait"));
            more.into_iter().try_for_each(|more| writeln!(out, "({more})"))
        };
        let part = |lead: &str, name: Option<&str>| {
            name.map(|name| format!("{lead} {}", printable(name))).unwrap_or_default()
        };
        list(out, &why.waiters, &|wait| {
            let what = match wait.kind {
                "class" => "it".into(),
                kind => format!("its thread, on the {kind} {}", printable(wait.waits_for)),
            };
            format!(
                "The thread {} waited {} for {what}{}",
                printable(wait.thread),
                time(wait.blocked_ns),
                part(", inside", wait.within)
            )
        })?;
        list(out, &why.waits, &|wait| {
            let holder = part(
                if wait.kind == "event" { ", signalled by" } else { ", held by" },
                wait.held_by.filter(|_| wait.kind != "thread"),
            );
            format!(
                "It waited {} for the {} {}{holder}",
                time(wait.blocked_ns),
                wait.kind,
                printable(wait.waits_for)
            )
        })
    }

    fn asker(&self) -> Asker {
        Asker::of(self.run.scenario, self.run.run, &self.run.ownership(), self.why.claim)
    }

    fn lines(&self) -> LinesJson {
        let lines = self
            .run
            .samples()
            .and_then(|profile| profile.lines(self.run.scenario, self.run.run[self.why.claim].class));
        lines.map(Into::into).unwrap_or_default()
    }

    fn failure(&self) -> Option<FailureJson<'a>> {
        let (scenario, claimed) = (self.run.scenario, &self.run.run[self.why.claim]);
        Some(FailureJson::of(scenario, claimed)?.with_later_uses(scenario, claimed))
    }

    /// What the lines of a recording lack, and how to get it.
    fn not_seen(&self, lines: &LinesJson) -> Option<&'static str> {
        let RunReport { scenario, run, .. } = self.run;
        let has_reads =
            scenario.info().observed.initializers.values().any(|initializer| initializer.reads.is_some());
        Some(match self.run.samples() {
            _ if scenario.info().origin != Origin::Recorded => return None,
            None => "For the lines of its initializer: clinit record --deep --runs 5 -o deep -- COMMAND",
            Some(_) if run.startup_timing(self.why.claim).is_none() => "Only startup is sampled.",
            Some(_) if lines.sampled_runs == 0 => {
                "No sample fell in its initializer: it is too short, or runs in the JVM's boot or on a virtual thread."
            }
            Some(_) if lines.is_watched => return None,
            Some(_) if has_reads => {
                "Its fields were not watched: it is one of the JDK's core classes, or the warm-up's startup did not initialize it."
            }
            Some(_) => "To see which fields startup reads: clinit record --deep --runs 5 -o deep -- COMMAND",
        })
    }

    fn write_summary(&self, out: &mut dyn Write) -> io::Result<()> {
        let (RunReport { scenario, run, .. }, claim) = (self.run, self.why.claim);
        let (class, timing) = (run[claim].class, &run[claim].timing);
        let source = scenario.source(class).map(|source| format!(", from {}", printable(source)));
        writeln!(out, "{BOLD}{}{BOLD:#}{}", printable(self.name(claim)), source.unwrap_or_default())?;
        self.run.recordings.iter().try_for_each(|recordings| recordings.write_line(out))?;
        let parts = [
            ("supers", timing.supers_ns()),
            ("triggered", timing.triggered_ns()),
            ("blocked", timing.blocked_ns()),
        ];
        let parts: String = parts
            .iter()
            .filter(|(_, ns)| *ns > 0)
            .map(|(name, ns)| format!(" + {name} {}", time(*ns)))
            .collect();
        writeln!(
            out,
            "  inclusive {} = self {}{parts}",
            time(timing.inclusive_ns()),
            time(timing.self_ns())
        )?;
        if timing.loading_ns() + run.load_cost_ns(class) > 0 && self.run.launch().is_none() {
            let (others, own) = (time(timing.loading_ns()), time(run.load_cost_ns(class)));
            writeln!(out, "  {others} of its self time is loading; its own load cost is {own}")?;
        }
        match (
            run.startup_timing(claim),
            self.run.critical_path.filter(|_| run.startup.is_some()).map(|path| path.self_ns(claim)),
        ) {
            (None, _) => writeln!(out, "  {DIM}It is claimed after startup.{DIM:#}"),
            (_, Some(_)) if self.run.launch().is_some() => {
                let is_on_main = run[claim].thread == scenario.threads()[0];
                writeln!(
                    out,
                    "  Its load cost is {}, {} the main thread.",
                    time(run.load_cost_ns(class)),
                    if is_on_main { "and it loads on" } else { "but it loads off" }
                )
            }
            (_, Some(0)) => writeln!(out, "  None of its self time is on the critical path."),
            (_, Some(ns)) => writeln!(out, "  {} of its self time is on the critical path.", time(ns)),
            (_, None) => Ok(()),
        }
    }

    fn row(&self, claim: ClaimId, unit: Unit, most_frames: usize) -> Vec<String> {
        let RunReport { scenario, run, .. } = self.run;
        let (class, timing) = (&run[claim], &run[claim].timing);
        let mut name = printable(self.name(claim)).into_owned();
        name.extend(ending_note(class.ending).map(|note| format!(" ({note})")));
        let site = class.site.filter(|_| class.reason == Reason::Use);
        let frames = site.into_iter().flat_map(|site| scenario.site_frames(site));
        name.extend(frames.take(most_frames).map(|frame| format!("\n  at {}", printable(frame))));
        let times = [timing.start_ns(), timing.inclusive_ns(), timing.self_ns()].map(|ns| unit.number(ns));
        times.into_iter().chain([reason_word(class.reason).into(), name]).collect()
    }

    fn name(&self, claim: ClaimId) -> &'a str {
        self.run.scenario.class_name(self.run.run[claim].class)
    }

    /// Who started the class's thread, who started that one, and so on.
    fn starters(&self) -> Vec<&'a str> {
        let RunReport { scenario, run, .. } = self.run;
        let starters: foldhash::HashMap<ThreadId, _> =
            run.threads.iter().map(|t| (t.thread, t.started_by)).collect();
        let line = std::iter::successors(Some(run[self.why.claim].thread), |thread| starters[thread]);
        line.skip(1).map(|thread| scenario.thread_name(thread)).collect()
    }

    fn waits(&self, spans: &[Span]) -> Vec<WaitJson<'a>> {
        let scenario = self.run.scenario;
        let wait = |span: &Span| {
            let SpanKind::Wait(blocker, holder) = span.kind else { return None };
            Some(WaitJson {
                thread: scenario.thread_name(span.thread),
                within: span.within.map(|claim| self.name(claim)),
                waits_for: scenario.blocker_name(blocker),
                kind: blocker.kind(),
                held_by: holder.map(|holder| scenario.thread_name(holder)),
                start_ns: span.start_ns,
                blocked_ns: span.end_ns - span.start_ns,
            })
        };
        spans.iter().filter_map(wait).collect()
    }
}

const HEADINGS: [&str; 5] = ["start", "inclusive", "self", "<reason", "<class"];
