//! The JSON report, version 1. These types are the wire format: keys may be added, and none may change.

use std::io::{self, Write};

use clinit_runtime::{ClaimId, Ending, Engine, Reason, Recording, Run, Stuck, ThreadRun};
use clinit_stats::Histograms;
use serde::Serialize;

use super::{
    Column, OutsideJson, RunReport,
    android::{AndroidJson, LaunchedJson},
    budget::{BudgetJson, DetailsJson},
    overcount::OvercountJson,
    path::LegJson,
    repeats::RunsJson,
    sums::{Group, Sums},
    what_if::WhatIfJson,
};
use crate::{
    evidence::FailureJson,
    json::{Lazy, Percentiles, VERSION, write_json},
    provenance::{CrowdingJson, recording_json},
    recordings::RecordingsJson,
};

#[derive(Serialize)]
struct Report<'a, Classes> {
    version: u32,
    name: Option<&'a str>,
    origin: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    recording: Option<Recording>,
    #[serde(skip_serializing_if = "Option::is_none")]
    machine: Option<CrowdingJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    android: Option<AndroidJson<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    not_followed: &'a [String],
    engine: &'static str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    scheduled: bool,
    cores: Option<u32>,
    until: Option<&'a str>,
    outcome: &'static str,
    startup_ns: Option<u64>,
    budget: Option<BudgetJson>,
    budget_details: Option<DetailsJson>,
    wall_ns: u64,
    total: Sums,
    startup_total: Sums,
    overcount: OvercountJson<'a>,
    percentiles: Option<Distributions>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    deadlock: Vec<StuckThread<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    runs: Option<RunsJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recordings: Option<RecordingsJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    what_if: Option<WhatIfJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    critical_path: Option<Vec<LegJson<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outside_initializers: Option<OutsideJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failures: Vec<FailureJson<'a>>,
    threads: Vec<Thread<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    group_by: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    groups: Option<Vec<Group<&'a str>>>,
    classes: Classes,
    marks: Vec<Mark<'a>>,
}

#[derive(Serialize)]
struct Distributions {
    inclusive_ns: Percentiles,
    exclusive_ns: Percentiles,
    self_ns: Percentiles,
}

#[derive(Serialize)]
struct Thread<'a> {
    name: &'a str,
    outcome: &'static str,
    daemon: bool,
    started_by: Option<&'a str>,
    start_ns: u64,
    end_ns: u64,
    #[serde(flatten)]
    sums: Sums,
    load_cost_ns: u128,
    percentiles: Option<Distributions>,
}

/// Also a row of the CSV report.
#[derive(Default, Serialize)]
pub(crate) struct ClassJson<Text> {
    name: Text,
    thread: Text,
    state: &'static str,
    parent: Option<Text>,
    reason: &'static str,
    start_ns: u64,
    inclusive_ns: u64,
    supers_ns: u64,
    exclusive_ns: u64,
    triggered_ns: u64,
    blocked_ns: u64,
    self_ns: u64,
    loading_ns: u64,
    load_cost_ns: u64,
    in_startup: bool,
    critical_ns: Option<u64>,
    site: Option<Text>,
    source: Option<Text>,
    generated: bool,
}

/// Flattening is slow, so only a launch's classes pay for it.
#[derive(Serialize)]
#[serde(untagged)]
enum AnyClass<'a> {
    Plain(ClassJson<&'a str>),
    Launched {
        #[serde(flatten)]
        class: ClassJson<&'a str>,
        #[serde(flatten)]
        more: LaunchedJson,
    },
}

#[derive(Serialize)]
struct Mark<'a> {
    name: &'a str,
    at_ns: u64,
    thread: &'a str,
}

#[derive(Serialize)]
pub(crate) struct StuckThread<'a> {
    thread: &'a str,
    waits_for: &'a str,
    held_by: Option<&'a str>,
    kind: &'static str,
    within: Option<&'a str>,
    since_ns: u64,
}

pub(super) fn outcome_word(run: &Run) -> &'static str {
    if run.deadlock.is_empty() { "completed" } else { "deadlock" }
}

fn ending_word(ending: Ending, completed: &'static str) -> &'static str {
    match ending {
        Ending::Completed => completed,
        Ending::Failed => "failed",
        Ending::Unfinished => "unfinished",
    }
}

pub(crate) fn state_word(ending: Ending) -> &'static str {
    ending_word(ending, "initialized")
}

pub(crate) fn reason_word(reason: Reason) -> &'static str {
    match reason {
        Reason::Use => "use",
        Reason::Superclass => "superclass",
        Reason::Interface => "interface",
    }
}

impl<Text: Default> ClassJson<Text> {
    /// For a class that this run never claimed.
    pub(super) fn absent(name: Text) -> Self {
        Self { name, ..Self::default() }
    }
}

impl<'a> RunReport<'a> {
    /// Writes the report as JSON. With a grouping, the view's order applies to the groups and not the classes.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { scenario, run, view, .. } = *self;
        let info = scenario.info();
        let claims = self.top_classes(if view.group_by.is_some() {
            (Column::Start, usize::MAX)
        } else {
            self.order()
        });
        let groups = view.group_by.map(|by| self.top_groups(by, self.order()).0);
        let mut by_thread: Vec<_> = run.claims().map(|(claim, class)| (class.thread, claim)).collect();
        by_thread.sort_unstable();
        let claims_of = |thread: &ThreadRun| {
            let from_first = &by_thread[by_thread.partition_point(|&(other, _)| other < thread.thread)..];
            &from_first[..thread.totals.claimed() as usize]
        };
        let (budget, budget_details) = self.budget_json().unzip();
        let report = Report {
            version: VERSION,
            name: info.name.as_deref(),
            origin: info.origin.as_str(),
            recording: recording_json(info),
            machine: self.crowding().map(Into::into),
            android: self.android_json(),
            not_followed: &info.observed.not_followed,
            engine: if self.engine == Engine::Threads { "threads" } else { "virtual" },
            scheduled: self.scheduled,
            cores: run.cores.map(Into::into),
            until: run.until.map(|mark| scenario.mark_name(mark)),
            outcome: outcome_word(run),
            startup_ns: run.startup_ns(),
            budget,
            budget_details,
            wall_ns: run.wall_ns,
            total: (&run.total).into(),
            startup_total: run.startup_total().into(),
            overcount: self.overcount_json(),
            percentiles: self.distributions(run.claims().map(|(claim, _)| claim)),
            deadlock: self.stuck_threads(&run.deadlock),
            runs: self.repeats.map(|repeats| self.runs_json(repeats)),
            recordings: self.recordings.map(|recordings| recordings.json()),
            what_if: self.comparison.map(|comparison| self.what_if_json(comparison)),
            critical_path: self.critical_path.map(|path| self.path_json(path)),
            outside_initializers: self.outside_json(view.top.unwrap_or(usize::MAX)),
            failures: run.classes.iter().filter_map(|claimed| FailureJson::of(scenario, claimed)).collect(),
            threads: (run.threads.iter())
                .map(|thread| self.thread(thread, claims_of(thread).iter().map(|&(_, claim)| claim)))
                .collect(),
            group_by: view.group_by.map(|by| by.as_str()),
            groups: groups.map(|groups| groups.iter().map(|row| Group::new(row, |text| text)).collect()),
            classes: Lazy(|| {
                claims.iter().map(|&claim| {
                    let class = self.class(claim, |text| text);
                    match self.launch() {
                        Some(_) => AnyClass::Launched { more: self.launched_json(class.name), class },
                        None => AnyClass::Plain(class),
                    }
                })
            }),
            marks: (run.marks.iter())
                .map(|mark| Mark {
                    name: scenario.mark_name(mark.mark),
                    at_ns: mark.at_ns,
                    thread: scenario.thread_name(mark.thread),
                })
                .collect(),
        };
        write_json(out, &report)
    }

    pub(crate) fn class<Text>(&self, claim: ClaimId, text: impl Fn(&'a str) -> Text) -> ClassJson<Text> {
        let Self { scenario, run, .. } = *self;
        let (class, timing) = (&run[claim], &run[claim].timing);
        ClassJson {
            name: text(scenario.class_name(class.class)),
            thread: text(scenario.thread_name(class.thread)),
            state: state_word(class.ending),
            parent: class.parent.map(|parent| text(scenario.class_name(run[parent].class))),
            reason: reason_word(class.reason),
            start_ns: timing.start_ns(),
            inclusive_ns: timing.inclusive_ns(),
            supers_ns: timing.supers_ns(),
            exclusive_ns: timing.exclusive_ns(),
            triggered_ns: timing.triggered_ns(),
            blocked_ns: timing.blocked_ns(),
            self_ns: timing.self_ns(),
            loading_ns: timing.loading_ns(),
            load_cost_ns: run.load_cost_ns(class.class),
            in_startup: run.startup_timing(claim).is_some(),
            critical_ns: self.critical_path.map(|path| path.self_ns(claim)),
            site: class.site.map(|site| text(scenario.site_name(site))),
            source: scenario.source(class.class).map(&text),
            generated: scenario.is_generated(class.class),
        }
    }

    fn thread(
        &self,
        thread: &ThreadRun,
        claims: impl ExactSizeIterator<Item = ClaimId> + Clone,
    ) -> Thread<'a> {
        let Self { scenario, run, .. } = *self;
        Thread {
            name: scenario.thread_name(thread.thread),
            outcome: ending_word(thread.ending, "completed"),
            daemon: scenario.is_daemon(thread.thread),
            started_by: thread.started_by.map(|starter| scenario.thread_name(starter)),
            start_ns: thread.start_ns,
            end_ns: thread.end_ns,
            sums: (&thread.totals).into(),
            load_cost_ns: claims.clone().map(|claim| u128::from(run.load_cost_ns(run[claim].class))).sum(),
            percentiles: self.distributions(claims),
        }
    }

    fn distributions(&self, claims: impl ExactSizeIterator<Item = ClaimId>) -> Option<Distributions> {
        let mut histograms = (claims.len() > 0).then(Histograms::default)?;
        claims.for_each(|claim| histograms.record(&self.run[claim].timing));
        Some(Distributions {
            inclusive_ns: Percentiles::of(&histograms.inclusive)?,
            exclusive_ns: Percentiles::of(&histograms.exclusive)?,
            self_ns: Percentiles::of(&histograms.self_time)?,
        })
    }

    pub(crate) fn stuck_threads(&self, deadlock: &[Stuck]) -> Vec<StuckThread<'a>> {
        let scenario = self.scenario;
        let describe = |stuck: &Stuck| StuckThread {
            thread: scenario.thread_name(stuck.thread),
            waits_for: scenario.blocker_name(stuck.waits_for),
            held_by: stuck.held_by.map(|holder| scenario.thread_name(holder)),
            kind: stuck.waits_for.kind(),
            within: stuck.within.map(|class| scenario.class_name(class)),
            since_ns: stuck.since_ns,
        };
        deadlock.iter().map(describe).collect()
    }
}
