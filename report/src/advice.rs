//! The answer to `advise`.

use std::io::{self, Write};

use clinit_analysis::{Action, Advice, Dependencies, Suggestion};
use clinit_runtime::{ClaimId, Reason};
use serde::Serialize;

use crate::{
    RunReport,
    grid::{BOLD, DIM, write_grid},
    json::{VERSION, write_json},
    recordings::RecordingsJson,
    text::{Unit, count, printable, saving, thousands},
};

/// Advice, ready to be written.
#[derive(Clone, Copy, Debug)]
pub struct AdviceReport<'a> {
    run: RunReport<'a>,
    advice: &'a Advice,
    code: Option<&'a Dependencies>,
}

#[derive(Serialize)]
pub(crate) struct AdviceJson<'a> {
    version: u32,
    name: Option<&'a str>,
    origin: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    recording: Option<clinit_runtime::Recording>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    deadlock: Vec<crate::run::StuckThread<'a>>,
    startup_ns: Option<u64>,
    cores: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recordings: Option<RecordingsJson<'a>>,
    candidates: usize,
    tried: usize,
    advice: Vec<SuggestionJson<'a>>,
    best_set: Vec<SuggestionJson<'a>>,
    best_set_saves_min_ns: i64,
    best_set_saves_max_ns: i64,
    warm_ups: Vec<SuggestionJson<'a>>,
    would_deadlock: Vec<Move<'a>>,
}

#[derive(Serialize)]
struct Move<'a> {
    class: &'a str,
    action: &'static str,
}

#[derive(Serialize)]
struct SuggestionJson<'a> {
    class: &'a str,
    action: &'static str,
    saves_min_ns: i64,
    saves_max_ns: i64,
    thread: &'a str,
    parent: Option<&'a str>,
    site: Option<&'a str>,
    /// The site's innermost one.
    #[serde(skip)]
    frame: Option<&'a str>,
    source: Option<&'a str>,
    remedy: String,
    field_reads: Option<Vec<FieldReadJson<'a>>>,
}

#[derive(Serialize)]
struct FieldReadJson<'a> {
    field: &'a str,
    method: &'a str,
}

const DEFAULT_TOP: usize = 10;
const READS_SHOWN: usize = 3;
const WARM_UPS_SHOWN: usize = 3;
const ACTIONS: [Action; 3] = [Action::Lazy, Action::Background, Action::Preinit];
const WHERE_PREINIT: &str = "Only GraalVM native images can do this for your classes, and only if the initializers neither read nor \
    change outside state. HotSpot's AOT cache runs them again, and Android preloads boot classes only.";

/// The edit that an action stands for.
fn remedy(action: Action, class: &str) -> String {
    let class = printable(class.split_once('@').map_or(class, |(name, _)| name));
    match action {
        Action::Lazy => {
            "Move its static state into a holder class (Kotlin: by lazy), if startup does not read it.".into()
        }
        Action::Background => format!("Start a thread first thing that calls Class.forName({class:?})."),
        _ => format!("Build with --initialize-at-build-time={class}. {WHERE_PREINIT}"),
    }
}

fn write_reads(out: &mut dyn Write, reads: &[FieldReadJson<'_>]) -> io::Result<()> {
    if reads.is_empty() {
        return writeln!(out, "     No class of startup reads its static fields.");
    }
    writeln!(out, "     A field saves nothing if startup runs a method that reads it:")?;
    let by_field: Vec<_> = reads.chunk_by(|one, other| one.field == other.field).collect();
    for reads in by_field.iter().take(READS_SHOWN) {
        let more = (reads.len() > 1).then(|| format!(" and {} more", thousands(reads.len() - 1)));
        writeln!(
            out,
            "       {} in {}{}",
            printable(reads[0].field),
            printable(reads[0].method),
            more.unwrap_or_default()
        )?;
    }
    match by_field.len().saturating_sub(READS_SHOWN) {
        0 => Ok(()),
        more => {
            writeln!(out, "       {DIM}and {}; the JSON has every read{DIM:#}", count(more, "more field"))
        }
    }
}

impl<'a> AdviceReport<'a> {
    /// The report of `advice` on the run that `run` reports. Its view's `top` limits the table's classes.
    pub fn new(run: RunReport<'a>, advice: &'a Advice) -> Self {
        Self { run, advice, code: None }
    }

    /// Also names who reads the fields that a `lazy` change would move.
    #[must_use]
    pub fn with_code(self, code: Option<&'a Dependencies>) -> Self {
        Self { code, ..self }
    }

    /// Writes the report as JSON.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        write_json(out, &self.json())
    }

    pub(crate) fn json(&self) -> AdviceJson<'a> {
        let (run, advice, info) = (self.run.run, self.advice, self.run.scenario.info());
        let list = |suggestions: &[Suggestion]| {
            suggestions.iter().map(|suggestion| self.describe(suggestion)).collect()
        };
        AdviceJson {
            version: VERSION,
            name: info.name.as_deref(),
            origin: info.origin.as_str(),
            recording: crate::provenance::recording_json(info),
            deadlock: self.run.stuck_threads(&run.deadlock),
            startup_ns: run.startup_ns(),
            cores: run.cores.map(Into::into),
            recordings: self.run.recordings.map(|recordings| recordings.json()),
            candidates: advice.candidates,
            tried: advice.tried,
            advice: list(&advice.suggestions),
            best_set: list(&advice.plan.steps),
            best_set_saves_min_ns: advice.plan.saving.certain_ns,
            best_set_saves_max_ns: advice.plan.saving.possible_ns,
            warm_ups: list(&advice.warm_ups),
            would_deadlock: (advice.deadlocking.iter())
                .map(|&(claim, action)| Move { class: self.name(claim), action: action.as_str() })
                .collect(),
        }
    }

    /// Writes the report as styled text.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        let advice = self.advice;
        self.run.write_headline(out)?;
        if !self.run.run.deadlock.is_empty() {
            self.run.write_stuck(out, &self.run.run.deadlock)?;
            return writeln!(out, "\nThe run deadlocks, so there is no startup to speed up.");
        }
        self.run.write_budget_line(out)?;
        if self.run.recordings.is_some_and(|recordings| recordings.startup_ns.len() > 1) {
            writeln!(
                out,
                "{DIM}Here each class has its median time over those runs, which evens out pauses and so changes startup{DIM:#}"
            )?;
        }
        if advice.suggestions.is_empty() && advice.plan.steps.is_empty() {
            let reason = match advice.candidates {
                0 => "no class outside the platform is on the critical path".into(),
                _ => {
                    format!("none of the {} tried brings the milestone sooner", count(advice.tried, "class"))
                }
            };
            writeln!(out, "\n{BOLD}No change to your classes saves time:{BOLD:#} {reason}.")?;
        }
        self.write_plan(out)?;
        self.write_each_alone(out)?;
        if !advice.warm_ups.is_empty() {
            writeln!(
                out,
                "\n{BOLD}Platform classes{BOLD:#} cannot be edited, but a thread of yours can call Class.forName on them early"
            )?;
            let unit = Unit::for_table([advice.warm_ups[0].saving.possible_ns.unsigned_abs().into()]);
            let rows = advice
                .warm_ups
                .iter()
                .take(WARM_UPS_SHOWN)
                .map(|s| vec![unit.range(s.saving), printable(self.name(s.claim)).into()]);
            write_grid(out, &[&format!("saves ({})", unit.name), "<class"], rows)?;
        }
        if !advice.deadlocking.is_empty() {
            let first = advice.deadlocking.iter().take(WARM_UPS_SHOWN);
            let moves: Vec<_> = first
                .map(|&(claim, action)| format!("{} {}", action.as_str(), printable(self.name(claim))))
                .collect();
            let more = if advice.deadlocking.len() > moves.len() { ", and more" } else { "" };
            writeln!(out, "\n{BOLD}Left out, since they would deadlock:{BOLD:#} {}{more}", moves.join(", "))?;
        }
        Ok(())
    }

    fn write_plan(&self, out: &mut dyn Write) -> io::Result<()> {
        let plan = &self.advice.plan;
        if !plan.steps.is_empty() {
            writeln!(
                out,
                "\n{BOLD}Best set: {} {}{BOLD:#}",
                count(plan.steps.len(), "change"),
                format_args!("saving {}", saving(plan.saving))
            )?;
        }
        for (number, step) in (1..).zip(&plan.steps) {
            let facts = self.describe(step);
            let source = facts.source.map(|source| format!(" in {}", printable(source))).unwrap_or_default();
            writeln!(
                out,
                "  {number}. {BOLD}{} {}{BOLD:#}{source} {DIM}({}{}){DIM:#}",
                facts.action,
                printable(facts.class),
                saving(step.saving),
                if number > 1 { " with those above" } else { "" }
            )?;
            let user = match (facts.frame, facts.parent) {
                (Some(frame), _) => format!("at {}", printable(frame)),
                (None, Some(parent)) => format!("by {}", printable(parent)),
                (None, None) => format!("by the thread {}", printable(facts.thread)),
            };
            writeln!(out, "     First needed {user}\n     {}", facts.remedy)?;
            facts.field_reads.iter().try_for_each(|reads| write_reads(out, reads))?;
        }
        Ok(())
    }

    fn write_each_alone(&self, out: &mut dyn Write) -> io::Result<()> {
        let Advice { suggestions, tried, candidates, .. } = self.advice;
        // Ranked by what can be done on any runtime, then by the rest.
        let (source, ahead): (Vec<_>, Vec<_>) = suggestions.iter().partition(|s| s.action != Action::Preinit);
        let mut seen = foldhash::HashSet::default();
        let claims =
            source.into_iter().chain(ahead).map(|s: &Suggestion| s.claim).filter(|&claim| seen.insert(claim));
        let claims: Vec<_> = claims.take(self.run.view.top.unwrap_or(DEFAULT_TOP)).collect();
        if claims.is_empty() {
            return Ok(());
        }
        let unit = Unit::for_table(suggestions.iter().map(|s| s.saving.possible_ns.unsigned_abs().into()));
        let row = |&claim: &ClaimId| {
            let cell = |action| {
                suggestions
                    .iter()
                    .find(|s| (s.claim, s.action) == (claim, action))
                    .map_or("-".into(), |s| unit.range(s.saving))
            };
            ACTIONS.map(cell).into_iter().chain([printable(self.name(claim)).into()]).collect()
        };
        let coverage = if tried < candidates {
            format!("; the likeliest {} of {} were tried", thousands(*tried), count(*candidates, "class"))
        } else {
            String::new()
        };
        writeln!(out, "\n{BOLD}What each change saves alone{BOLD:#} ({}{coverage})", unit.name)?;
        write_grid(out, &["lazy", "background", "preinit", "<class"], claims.iter().map(row))?;
        if suggestions.iter().any(|s| s.saving.certain_ns != s.saving.possible_ns) {
            writeln!(
                out,
                "  {DIM}A range runs from certain to possible: the scenario may lack later users of a class.{DIM:#}"
            )?;
        }
        writeln!(out, "  {DIM}preinit: {}{DIM:#}", WHERE_PREINIT.replacen(" read nor ", "\n  read nor ", 1))
    }

    fn describe(&self, suggestion: &Suggestion) -> SuggestionJson<'a> {
        let RunReport { scenario, run, .. } = self.run;
        let (class, claimed) = (self.name(suggestion.claim), &run[suggestion.claim]);
        // A supertype is needed where its subclass is used.
        let used = std::iter::successors(Some(claimed), |link| Some(&run[link.parent?]))
            .find(|link| link.reason == Reason::Use);
        let reads = self
            .code
            .filter(|_| suggestion.action == Action::Lazy)
            .and_then(|code| code.field_reads(claimed.class));
        SuggestionJson {
            class,
            action: suggestion.action.as_str(),
            saves_min_ns: suggestion.saving.certain_ns,
            saves_max_ns: suggestion.saving.possible_ns,
            thread: scenario.thread_name(claimed.thread),
            parent: claimed.parent.map(|parent| self.name(parent)),
            site: used.and_then(|used| used.site).map(|site| scenario.site_name(site)),
            frame: used.and_then(|used| scenario.site_frames(used.site?).next()),
            source: scenario.source(claimed.class),
            remedy: remedy(suggestion.action, class),
            field_reads: reads.map(|reads| {
                reads.iter().map(|read| FieldReadJson { field: &read.field, method: &read.method }).collect()
            }),
        }
    }

    fn name(&self, claim: ClaimId) -> &'a str {
        self.run.scenario.class_name(self.run.run[claim].class)
    }
}
