//! What the page is given. `page/types.d.ts` describes the same shapes; they are no stable format.

use clinit_analysis::{CriticalPath, Ownership};
use clinit_runtime::{Origin, SpanKind, ThreadId};
use foldhash::HashMap;
use serde::Serialize;

use super::{
    HtmlReport,
    evidence::{self, Evidence},
};
use crate::{
    RunReport, RunWarning,
    advice::AdviceJson,
    diff::DiffJson,
    recordings::RecordingsJson,
    run::{Listing, OutsideJson, Part, StuckThread, Sums, WhatIfJson, effect, reason_word, state_word},
};

const MOST_METHODS: usize = 200;

#[derive(Serialize)]
pub(super) struct PageData<'a> {
    runs: Vec<RunData<'a>>,
    advice: Option<AdviceJson<'a>>,
    changes: Vec<String>,
    what_if: Option<WhatIfJson<'a>>,
    effect: Option<String>,
    diff: Option<DiffJson<'a>>,
    diff_headline: Option<(String, String)>,
    no_class_changed: Option<String>,
    /// The title and the lines of each.
    alarms: Vec<(String, Vec<String>)>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct RunData<'a> {
    name: Option<&'a str>,
    facts: Vec<String>,
    milestone: String,
    startup_ns: Option<u64>,
    wall_ns: u64,
    startup_total: Sums,
    initializing_ns: u64,
    initializing_phrase: &'static str,
    listings: Vec<Listing<'a>>,
    budget: Vec<Part>,
    outside: Option<OutsideJson>,
    /// Whether `record --deep` would show more.
    is_shallow: bool,
    evidence: Vec<Evidence<'a>>,
    recordings: Option<RecordingsJson<'a>>,
    deadlock: Vec<StuckThread<'a>>,
    /// Name, start, end, and whether it is idle.
    threads: Vec<(&'a str, u64, u64, bool)>,
    /// Thread, start and end.
    path: Vec<(usize, u64, u64)>,
    marks: Vec<(&'a str, u64)>,
    /// The columns refer to these by position.
    texts: Vec<&'a str>,
    classes: Classes,
    spans: Spans,
}

/// By column, since like values compress best side by side. -1 stands for none.
#[derive(Default, Serialize)]
struct Classes {
    name: Vec<i64>,
    source: Vec<i64>,
    site: Vec<i64>,
    reason: Vec<i64>,
    state: Vec<i64>,
    layer: Vec<i64>,
    thread: Vec<usize>,
    /// How many claims before its own.
    parent: Vec<i64>,
    in_startup: Vec<u8>,
    /// Since the start of the class before.
    start: Vec<u64>,
    inclusive: Vec<u64>,
    supers: Vec<u64>,
    triggered: Vec<u64>,
    blocked: Vec<u64>,
    loading: Vec<u64>,
    load_cost: Vec<u64>,
    /// The self time that is not on the critical path.
    off_path: Vec<u64>,
}

#[derive(Default, Serialize)]
struct Spans {
    kind: Vec<i64>,
    subject: Vec<i64>,
    thread: Vec<usize>,
    holder: Vec<i64>,
    within: Vec<i64>,
    /// From the end of the span before to its own start.
    gap: Vec<i64>,
    length: Vec<u64>,
}

#[derive(Default)]
struct Texts<'a> {
    list: Vec<&'a str>,
    positions: HashMap<&'a str, i64>,
}

impl<'a> Texts<'a> {
    fn add(&mut self, text: impl Into<Option<&'a str>>) -> i64 {
        let Some(text) = text.into() else { return -1 };
        *self.positions.entry(text).or_insert_with(|| {
            self.list.push(text);
            self.list.len() as i64 - 1
        })
    }
}

impl<'a> HtmlReport<'a> {
    pub(super) fn data(&self) -> PageData<'a> {
        let comparison = self.run.comparison;
        let halt = self.halt.map(|halt| {
            let (verdict, reason) = halt.headline(&str::to_owned);
            (format!("{verdict}: {reason}"), halt.lines(&str::to_owned))
        });
        let busy = self
            .run
            .busy_machine()
            .map(|warning| ("A busy machine".into(), vec![format!("When it was recorded, {warning}.")]));
        // A comparison has notes of its own, and a busy machine has its alarm.
        let warnings = self
            .run
            .warnings()
            .into_iter()
            .filter(|warning| self.diff.is_none() && !matches!(warning, RunWarning::BusyMachine { .. }));
        PageData {
            effect: comparison.and_then(|comparison| comparison.saving).map(effect),
            no_class_changed: self.diff.map(|diff| diff.no_class_changed()),
            alarms: halt.into_iter().chain(busy).collect(),
            runs: self.before.iter().chain([&self.run]).map(run_data).collect(),
            advice: self.advice.map(|advice| advice.json()),
            changes: comparison
                .map(|comparison| self.run.describe_changes(comparison.changes))
                .unwrap_or_default(),
            what_if: comparison.map(|comparison| self.run.what_if_json(comparison)),
            diff: self.diff.map(|diff| diff.json()),
            diff_headline: self.diff.map(|diff| diff.headline()),
            warnings: self
                .warnings
                .iter()
                .cloned()
                .chain(warnings.map(|warning| warning.to_string()))
                .collect(),
        }
    }
}

fn run_data<'a>(report: &RunReport<'a>) -> RunData<'a> {
    let RunReport { scenario, run, .. } = *report;
    let (path, mut texts) = (CriticalPath::of(run), Texts::default());
    let lanes: HashMap<ThreadId, usize> =
        run.threads.iter().enumerate().map(|(lane, thread)| (thread.thread, lane)).collect();
    let ownership = report.ownership();
    let (classes, spans) =
        (classes(report, &path, &ownership, &lanes, &mut texts), spans(report, &lanes, &mut texts));
    let name = scenario.info().name.as_deref();
    RunData {
        name,
        facts: report.facts().split_off(name.is_some().into()),
        milestone: report.milestone(),
        startup_ns: run.startup_ns(),
        wall_ns: run.wall_ns,
        startup_total: run.startup_total().into(),
        initializing_ns: report.initializing_ns(&path),
        initializing_phrase: report
            .launch()
            .map_or("in initializers, with their loading and sleep", |_| report.initializing_phrase()),
        listings: report.listings(MOST_METHODS),
        budget: report.budget_parts(),
        outside: report.outside_json(MOST_METHODS),
        is_shallow: scenario.info().origin == Origin::Recorded && !scenario.info().observed.is_deep(),
        evidence: evidence::of(report, &ownership, report.samples()),
        recordings: report.recordings.map(|recordings| recordings.json()),
        deadlock: report.stuck_threads(&run.deadlock),
        threads: run
            .threads
            .iter()
            .zip(report.idle_threads())
            .map(|(thread, is_idle)| {
                (scenario.thread_name(thread.thread), thread.start_ns, thread.end_ns, is_idle)
            })
            .collect(),
        path: path.legs().iter().map(|leg| (lanes[&leg.thread], leg.start_ns, leg.end_ns)).collect(),
        marks: run.marks.iter().map(|mark| (scenario.mark_name(mark.mark), mark.at_ns)).collect(),
        texts: texts.list,
        classes,
        spans,
    }
}

fn classes<'a>(
    report: &RunReport<'a>,
    path: &CriticalPath,
    ownership: &Ownership<'_>,
    lanes: &HashMap<ThreadId, usize>,
    texts: &mut Texts<'a>,
) -> Classes {
    let RunReport { scenario, run, .. } = *report;
    let (mut columns, mut previous_start) = (Classes::default(), 0);
    for (claim, class) in run.claims() {
        let timing = &class.timing;
        columns.name.push(texts.add(scenario.class_name(class.class)));
        columns.source.push(texts.add(scenario.source(class.class)));
        columns.site.push(texts.add(class.site.map(|site| scenario.site_name(site))));
        columns.reason.push(texts.add(reason_word(class.reason)));
        columns.state.push(texts.add(state_word(class.ending)));
        columns.layer.push(texts.add(ownership.layer(scenario.class_name(class.class)).as_str()));
        columns.thread.push(lanes[&class.thread]);
        columns.parent.push(class.parent.map_or(-1, |parent| (claim.index() - parent.index()) as i64));
        columns.in_startup.push(run.startup_timing(claim).is_some().into());
        columns.start.push(timing.start_ns() - std::mem::replace(&mut previous_start, timing.start_ns()));
        columns.inclusive.push(timing.inclusive_ns());
        columns.supers.push(timing.supers_ns());
        columns.triggered.push(timing.triggered_ns());
        columns.blocked.push(timing.blocked_ns());
        columns.loading.push(timing.loading_ns());
        columns.load_cost.push(run.load_cost_ns(class.class));
        columns.off_path.push(timing.self_ns() - path.self_ns(claim));
    }
    columns
}

fn spans<'a>(report: &RunReport<'a>, lanes: &HashMap<ThreadId, usize>, texts: &mut Texts<'a>) -> Spans {
    let RunReport { scenario, run, .. } = *report;
    let (mut columns, mut previous_end) = (Spans::default(), 0);
    for span in &run.spans {
        let (kind, subject, holder) = match span.kind {
            SpanKind::Load(class) => ("load", class.map(|class| scenario.class_name(class)), None),
            SpanKind::Wait(on, holder) => (on.kind(), Some(scenario.blocker_name(on)), holder),
            kind => ("sleep", kind.sleep_cause().map(|cause| cause.phrase()), None),
        };
        columns.kind.push(texts.add(kind));
        columns.subject.push(texts.add(subject));
        columns.thread.push(lanes[&span.thread]);
        columns.holder.push(holder.map_or(-1, |holder| lanes[&holder] as i64));
        columns.within.push(span.within.map_or(-1, |claim| claim.index() as i64));
        columns.gap.push(span.start_ns as i64 - std::mem::replace(&mut previous_end, span.end_ns) as i64);
        columns.length.push(span.end_ns - span.start_ns);
    }
    columns
}
