//! A tuning for programs.

use std::io::{self, Write};

use clinit_analysis::tuning::{Edit, LazyEdit, Outcome, Trial};
use serde::Serialize;

use super::{TuningReport, edits};
use crate::{
    document::Block,
    json::{VERSION, write_json},
};

#[derive(Serialize)]
struct TuningJson<'a> {
    version: u32,
    command: &'a [String],
    jvm: Option<&'a str>,
    startup_ns: Option<u64>,
    runs: usize,
    elapsed_ns: u64,
    interrupted: bool,
    trials: Vec<TrialJson<'a>>,
    best: BestJson<'a>,
    not_looked_at: &'a [String],
}

#[derive(Serialize)]
struct TrialJson<'a> {
    #[serde(flatten)]
    change: ChangeJson<'a>,
    predicted_ns: Option<i64>,
    predicted_low_ns: Option<i64>,
    #[serde(flatten)]
    outcome: OutcomeJson<'a>,
    gone_ns: Option<u64>,
    moved_ns: Option<u64>,
    next_payer: Option<PayerJson<'a>>,
    again: Option<OutcomeJson<'a>>,
    remedy: Option<String>,
}

#[derive(Serialize)]
struct ChangeJson<'a> {
    action: &'static str,
    variant: Option<&'static str>,
    #[serde(flatten)]
    target: TargetJson<'a>,
    with: Vec<TargetJson<'a>>,
}

#[derive(Default, Serialize)]
struct TargetJson<'a> {
    class: Option<&'a str>,
    field: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u32>,
    needs_maintainers: bool,
}

#[derive(Serialize)]
struct OutcomeJson<'a> {
    verdict: &'static str,
    saved_ns: Option<i64>,
    low_ns: Option<i64>,
    high_ns: Option<i64>,
    base_ns: Option<u64>,
    runs: Option<usize>,
    on_top_of: &'a [usize],
    reason: Option<&'a str>,
    difference: &'a [String],
}

#[derive(Serialize)]
struct PayerJson<'a> {
    frame: &'a str,
    class: Option<&'a str>,
    field: Option<&'a str>,
}

#[derive(Default, Serialize)]
struct BestJson<'a> {
    trials: &'a [usize],
    changes: Vec<ChangeJson<'a>>,
    flags: Vec<String>,
    saved_ns: i64,
    low_ns: i64,
    high_ns: i64,
    base_ns: Option<u64>,
    measured_afresh: bool,
    unconfirmed: Option<OutcomeJson<'a>>,
}

impl<'a> From<&'a LazyEdit> for TargetJson<'a> {
    fn from(LazyEdit { place, field, .. }: &'a LazyEdit) -> Self {
        let line = place.lines.first().map(|&[first, _]| first);
        Self {
            class: Some(&place.class),
            field: field.as_deref(),
            file: place.file.as_deref(),
            line,
            needs_maintainers: place.is_library,
        }
    }
}

impl<'a> From<&'a Edit> for ChangeJson<'a> {
    fn from(edit: &'a Edit) -> Self {
        let (variant, target, with) = match edit {
            Edit::Cache { .. } => (Some("archive"), TargetJson::default(), &[][..]),
            Edit::Unpack(_) => (Some("unpack"), TargetJson::default(), &[][..]),
            Edit::QuickCompiler => (Some("quick-compiler"), TargetJson::default(), &[][..]),
            Edit::Lazy(all) => (None, (&all[0]).into(), &all[1..]),
            Edit::Background { class, main } => {
                let line = main.lines.first().map(|&[first, _]| first);
                (
                    None,
                    TargetJson {
                        class: Some(class),
                        file: main.file.as_deref(),
                        line,
                        ..TargetJson::default()
                    },
                    &[][..],
                )
            }
        };
        Self { action: edit.action().as_str(), variant, target, with: with.iter().map(Into::into).collect() }
    }
}

impl<'a> From<&'a Outcome> for OutcomeJson<'a> {
    fn from(Outcome { verdict, on_top_of, measured, reason, difference }: &'a Outcome) -> Self {
        Self {
            verdict: verdict.as_str(),
            saved_ns: measured.map(|measured| measured.saved_ns),
            low_ns: measured.map(|measured| measured.low_ns),
            high_ns: measured.map(|measured| measured.high_ns),
            base_ns: measured.map(|measured| measured.base_ns),
            runs: measured.map(|measured| measured.runs),
            on_top_of,
            reason: reason.as_deref(),
            difference,
        }
    }
}

impl<'a> From<&'a Trial> for TrialJson<'a> {
    fn from(Trial { change, predicted, outcome, again, screening }: &'a Trial) -> Self {
        let lines = |block| match block {
            Block::Code(_, lines) => lines,
            Block::Lead(text) | Block::Heading(text) | Block::Text(text) | Block::Aside(text) => vec![text],
            Block::Table(..) => Vec::new(),
        };
        let payer = screening.as_ref().and_then(|screening| screening.payer.as_ref()).map(|payer| {
            let (class, field) = payer.field.as_ref().map(|(class, field)| (&**class, &**field)).unzip();
            PayerJson { frame: &payer.frame, class, field }
        });
        Self {
            change: change.into(),
            predicted_ns: predicted.map(|saving| saving.possible_ns),
            predicted_low_ns: predicted.map(|saving| saving.least_ns),
            outcome: outcome.into(),
            gone_ns: screening.as_ref().map(|screening| screening.gone_ns),
            moved_ns: screening.as_ref().map(|screening| screening.moved_ns),
            next_payer: payer,
            again: again.as_ref().map(Into::into),
            remedy: super::gain(outcome)
                .map(|_| edits::steps(change).into_iter().flat_map(lines).collect::<Vec<_>>().join("\n")),
        }
    }
}

#[doc(hidden)]
impl TuningReport<'_> {
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let tuning = self.0;
        let best = match self.kept() {
            Some((best, measured)) => {
                let changes = best.trials.iter().map(|&position| &tuning.trials[position].change);
                BestJson {
                    trials: &best.trials,
                    changes: changes.clone().map(Into::into).collect(),
                    flags: changes.filter_map(edits::flags).collect(),
                    saved_ns: measured.saved_ns,
                    low_ns: measured.low_ns,
                    high_ns: measured.high_ns,
                    base_ns: Some(measured.base_ns),
                    measured_afresh: best.is_fresh,
                    unconfirmed: None,
                }
            }
            None => BestJson {
                unconfirmed: tuning.best.as_ref().map(|best| (&best.outcome).into()),
                ..BestJson::default()
            },
        };
        let json = TuningJson {
            version: VERSION,
            command: &tuning.command,
            jvm: tuning.jvm.as_deref(),
            startup_ns: tuning.startup_ns,
            runs: tuning.runs,
            elapsed_ns: tuning.elapsed_ns,
            interrupted: tuning.is_interrupted,
            trials: tuning.trials.iter().map(Into::into).collect(),
            best,
            not_looked_at: &tuning.unseen,
        };
        write_json(out, &json)
    }
}
