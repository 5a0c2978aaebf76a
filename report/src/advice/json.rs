//! Advice for programs, and for the page.

use std::io::{self, Write};

use clinit_analysis::{Action, Asker, Ownership, Suggestion};
use clinit_runtime::Reason;
use serde::Serialize;

use super::{AdviceReport, need_phrase, remedy};
use crate::{
    json::{VERSION, write_json},
    recordings::RecordingsJson,
};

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
    not_offered: Vec<NeedJson<'a>>,
    pulled_in: Vec<PulledInJson<'a>>,
    not_looked_at: Vec<String>,
}

#[derive(Serialize)]
struct Move<'a> {
    class: &'a str,
    action: &'static str,
}

#[derive(Serialize)]
struct NeedJson<'a> {
    class: &'a str,
    reason: String,
}

#[derive(Serialize)]
struct PulledInJson<'a> {
    own_site: &'a str,
    inclusive_ns: u64,
    class: &'a str,
}

#[derive(Default, Serialize)]
pub(super) struct SuggestionJson<'a> {
    pub class: Option<&'a str>,
    pub action: &'static str,
    pub field: Option<&'a str>,
    pub line: Option<u32>,
    saves_min_ns: i64,
    saves_max_ns: i64,
    pub evidence: String,
    needs_maintainers: bool,
    pub thread: Option<&'a str>,
    pub parent: Option<&'a str>,
    site: Option<&'a str>,
    /// The site's innermost one.
    #[serde(skip)]
    pub frame: Option<&'a str>,
    pub own_site: Option<String>,
    pub source: Option<&'a str>,
    pub remedy: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    flags: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
    /// Of advice that was not simulated: its heading, and whether its time is an estimate.
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated: Option<bool>,
    pub field_reads: Option<Vec<FieldReadJson<'a>>>,
}

#[derive(Serialize)]
pub(super) struct FieldReadJson<'a> {
    pub field: &'a str,
    pub method: &'a str,
}

impl<'a> SuggestionJson<'a> {
    /// A change that saves anything from nothing to `ns`.
    pub fn up_to(
        action: &'static str,
        class: Option<&'a str>,
        ns: u64,
        is_estimated: bool,
        remedy: &str,
        evidence: &str,
    ) -> Self {
        let (saves_max_ns, estimated) = (ns.try_into().unwrap_or(i64::MAX), Some(is_estimated));
        Self {
            action,
            class,
            saves_max_ns,
            estimated,
            remedy: remedy.into(),
            evidence: evidence.into(),
            ..Self::default()
        }
    }
}

/// Of the classes that are not offered. The rest take next to no time.
const NEEDS_LISTED: usize = 20;

impl<'a> AdviceReport<'a> {
    /// Writes the report as JSON.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        write_json(out, &self.json())
    }

    pub(crate) fn json(&self) -> AdviceJson<'a> {
        let (run, advice, info, ownership) =
            (self.run.run, self.advice, self.run.scenario.info(), self.run.ownership());
        let list = |suggestions: &[Suggestion]| {
            Vec::from_iter(suggestions.iter().map(|suggestion| self.describe(suggestion, &ownership)))
        };
        let mut ranked = list(&advice.suggestions);
        if let Some(cache) = &advice.cache {
            let file = cache.kind.file_name();
            let described = SuggestionJson {
                action: Action::Cache.as_str(),
                saves_min_ns: cache.saving.least_ns,
                saves_max_ns: cache.saving.possible_ns,
                evidence: Self::cache_evidence(cache),
                remedy: self.cache_steps(cache, &ownership).join("\n"),
                flags: vec![cache.kind.training_option(file), cache.kind.using_option(file)],
                ..SuggestionJson::default()
            };
            ranked.insert(advice.before_cache, described);
        }
        let android = self.android_steps().into_iter();
        ranked.splice(0..0, android.map(|(title, step)| SuggestionJson { title: Some(title), ..step }));
        AdviceJson {
            version: VERSION,
            name: info.name.as_deref(),
            origin: info.origin.as_str(),
            recording: crate::provenance::recording_json(info),
            deadlock: self.run.stuck_threads(&run.deadlock),
            startup_ns: self.shown.run.startup_ns(),
            cores: run.cores.map(Into::into),
            recordings: self.run.recordings.map(|recordings| recordings.json()),
            candidates: advice.candidates,
            tried: advice.tried,
            advice: ranked,
            best_set: list(&advice.plan.steps),
            best_set_saves_min_ns: advice.plan.saving.least_ns,
            best_set_saves_max_ns: advice.plan.saving.possible_ns,
            warm_ups: list(&advice.warm_ups),
            would_deadlock: (advice.deadlocking.iter())
                .map(|&(claim, action)| Move { class: self.name(claim), action: action.as_str() })
                .collect(),
            not_offered: (advice.needed.iter().take(NEEDS_LISTED))
                .map(|(claim, need)| NeedJson { class: self.name(*claim), reason: need_phrase(need) })
                .collect(),
            pulled_in: (advice.pulled_in.iter())
                .map(|line| PulledInJson {
                    own_site: &line.frame,
                    inclusive_ns: line.ns,
                    class: self.name(line.claim),
                })
                .collect(),
            not_looked_at: self.unseen(&ownership),
        }
    }

    pub(super) fn describe(&self, suggestion: &Suggestion, ownership: &Ownership<'_>) -> SuggestionJson<'a> {
        let (scenario, run) = (self.run.scenario, self.run.run);
        let (class, claimed) = (self.name(suggestion.claim), &run[suggestion.claim]);
        let field = suggestion.field.map(|field| &self.advice.fields[field]);
        // A supertype is needed where its subclass is used.
        let used = std::iter::successors(Some(claimed), |link| Some(&run[link.parent?]))
            .find(|link| link.reason == Reason::Use);
        let reads = self
            .code
            .filter(|_| suggestion.action == Action::Lazy)
            .and_then(|code| code.field_reads(claimed.class));
        let reads =
            reads.map(|reads| reads.iter().filter(|read| field.is_none_or(|field| field.name == read.field)));
        SuggestionJson {
            class: Some(class),
            action: suggestion.action.as_str(),
            field: field.map(|field| &*field.name),
            line: field.and_then(|field| field.line),
            saves_min_ns: suggestion.saving.least_ns,
            saves_max_ns: suggestion.saving.possible_ns,
            evidence: suggestion.evidence.as_str().into(),
            needs_maintainers: suggestion.needs_maintainers,
            thread: Some(scenario.thread_name(claimed.thread)),
            parent: claimed.parent.map(|parent| self.name(parent)),
            site: used.and_then(|used| used.site).map(|site| scenario.site_name(site)),
            frame: used.and_then(|used| scenario.site_frames(used.site?).next()),
            own_site: Asker::of(scenario, run, ownership, suggestion.claim).own_frame().map(Into::into),
            source: scenario.source(claimed.class),
            remedy: remedy(
                suggestion.action,
                class,
                field.map(|field| &*field.name),
                self.advice.android.is_some(),
            ),
            field_reads: reads.map(|reads| {
                reads.map(|read| FieldReadJson { field: &read.field, method: &read.method }).collect()
            }),
            ..SuggestionJson::default()
        }
    }
}
