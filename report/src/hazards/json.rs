use std::io::{self, Write};

use clinit_analysis::hazards::{End, Finding, Hop, Proof, Reach, Strand};
use clinit_bytecode::Site;
use serde::Serialize;

use super::{HazardReport, entry, remedy};
use crate::json::{VERSION, write_json};

#[derive(Serialize)]
struct HazardsJson<'a> {
    version: u32,
    classes: usize,
    initializers: usize,
    findings: Vec<FindingJson<'a>>,
    no_longer_found: Vec<&'a str>,
    closed_cycles: &'a [String],
    not_followed: NotFollowed<'a>,
}

#[derive(Serialize)]
struct NotFollowed<'a> {
    missing_classes: &'a [String],
    reflection: Vec<String>,
    unknown_receivers: Vec<String>,
    over_budget: &'a [String],
    undecided: &'a [String],
    doubtful_cycles: &'a [String],
}

#[derive(Serialize)]
struct FindingJson<'a> {
    id: &'a str,
    kind: &'static str,
    hazard: &'static str,
    new: bool,
    classes: Vec<&'a str>,
    entries: Vec<&'a str>,
    reach: &'static str,
    proved: bool,
    unproved_because: Option<&'a str>,
    initialize_first: Option<&'a str>,
    remedy: String,
    threads: Vec<ThreadJson<'a>>,
}

#[derive(Serialize)]
struct ThreadJson<'a> {
    entry: &'a str,
    holds: Vec<HopJson<'a>>,
    end: &'static str,
    target: Option<String>,
    calls: Vec<SiteJson<'a>>,
}

#[derive(Serialize)]
struct HopJson<'a> {
    class: &'a str,
    in_kotlin: Option<&'a str>,
    supertype: bool,
    calls: Vec<SiteJson<'a>>,
}

#[derive(Serialize)]
struct SiteJson<'a> {
    class: &'a str,
    method: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
}

impl<'a> HazardReport<'a> {
    /// Writes the report as JSON, with the findings that the baseline lists too.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let coverage = &self.hazards.coverage;
        let texts = |sites: &[Site]| sites.iter().map(Site::to_string).collect();
        let report = HazardsJson {
            version: VERSION,
            classes: coverage.classes,
            initializers: coverage.initializers,
            findings: self.hazards.findings.iter().map(|finding| self.finding(finding)).collect(),
            no_longer_found: self.gone(),
            closed_cycles: &coverage.closed_cycles,
            not_followed: NotFollowed {
                missing_classes: &coverage.missing_classes,
                reflection: texts(&coverage.reflection),
                unknown_receivers: texts(&coverage.unknown_receivers),
                over_budget: &coverage.over_budget,
                undecided: &coverage.undecided,
                doubtful_cycles: &coverage.doubtful_cycles,
            },
        };
        write_json(out, &report)
    }

    fn finding(&self, finding: &'a Finding) -> FindingJson<'a> {
        FindingJson {
            id: &finding.id,
            kind: finding.hazard.kind(),
            hazard: finding.hazard.as_str(),
            new: self.is_new(finding),
            classes: finding.classes.iter().map(|class| &*class.name).collect(),
            entries: finding
                .threads
                .iter()
                .flat_map(|strand| &strand.entry)
                .map(|entry| &*entry.class.name)
                .collect(),
            reach: if finding.reach == Reach::Public { "public" } else { "reflection" },
            proved: finding.proof == Proof::Proved,
            unproved_because: if let Proof::Unproved(reason) = &finding.proof { Some(reason) } else { None },
            initialize_first: finding.initialize_first.as_ref().map(|class| &*class.name),
            remedy: remedy(finding),
            threads: finding.threads.iter().map(thread).collect(),
        }
    }
}

fn thread(strand: &Strand) -> ThreadJson<'_> {
    let (end, target) = match &strand.end {
        End::Class { class, .. } => ("class", Some(class.name.clone())),
        End::Monitor(monitor) => ("monitor", Some(monitor.clone())),
        End::Read { class, field, .. } => ("read", Some(format!("{}.{field}", class.name))),
        _ => ("task", None),
    };
    ThreadJson {
        entry: entry(strand),
        holds: strand.holds.iter().map(hop).collect(),
        end,
        target,
        calls: sites(&strand.calls),
    }
}

fn hop(Hop { class, is_supertype, calls, .. }: &Hop) -> HopJson<'_> {
    HopJson {
        class: &class.name,
        in_kotlin: class.in_kotlin.as_deref(),
        supertype: *is_supertype,
        calls: sites(calls),
    }
}

fn sites(sites: &[Site]) -> Vec<SiteJson<'_>> {
    sites
        .iter()
        .map(|site| SiteJson {
            class: &site.class,
            method: &site.method,
            file: site.file.as_deref(),
            line: site.line,
        })
        .collect()
}
