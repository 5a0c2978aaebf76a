//! What the class panel shows beyond the times, for the classes that have any.

use clinit_analysis::{Asker, Ownership, profile::Profile};
use clinit_runtime::Origin;
use serde::Serialize;

use crate::{
    RunReport,
    evidence::{CallerRow, FailureJson, LinesJson, caller_rows, callers_verdict},
};

#[derive(Serialize)]
pub(super) struct Evidence<'a> {
    claim: usize,
    asker: Option<String>,
    callers: Vec<CallerRow>,
    lines: Option<LinesJson>,
    failure: Option<FailureJson<'a>>,
}

pub(super) fn of<'a>(
    report: &RunReport<'a>,
    ownership: &Ownership<'_>,
    profile: Option<&Profile>,
) -> Vec<Evidence<'a>> {
    let RunReport { scenario, run, .. } = *report;
    let is_recorded = scenario.info().origin == Origin::Recorded;
    let evidence = run.claims().filter_map(|(claim, claimed)| {
        let asker = is_recorded.then(|| Asker::of(scenario, run, ownership, claim));
        let lines =
            profile.and_then(|profile| profile.lines(scenario, claimed.class)).filter(|lines| lines.runs > 0);
        let evidence = Evidence {
            claim: claim.index(),
            asker: asker.as_ref().and_then(callers_verdict),
            callers: asker.filter(|asker| asker.is_whole).as_ref().map(caller_rows).unwrap_or_default(),
            lines: lines.map(Into::into),
            failure: FailureJson::of(scenario, claimed),
        };
        (evidence.asker.is_some() || evidence.lines.is_some() || evidence.failure.is_some())
            .then_some(evidence)
    });
    evidence.collect()
}
