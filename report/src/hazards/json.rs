use std::io::{self, Write};

use clinit_analysis::hazards::{Condition, ConditionKind, End, Finding, Fix, Hop, Proof, Reach, Strand};
use clinit_bytecode::Site;
use serde::Serialize;

use super::{HazardReport, wording};
use crate::json::{VERSION, write_json};

#[derive(Serialize)]
struct HazardsJson<'a> {
    version: u32,
    classes: usize,
    initializers: usize,
    app: bool,
    findings: Vec<FindingJson<'a>>,
    possible: Vec<FindingJson<'a>>,
    unreached: Vec<FindingJson<'a>>,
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
    limits: Vec<LimitJson<'a>>,
    damaged: Vec<DamageJson<'a>>,
}

#[derive(Serialize)]
struct LimitJson<'a> {
    what: &'a str,
    places: &'a [String],
}

#[derive(Serialize)]
struct DamageJson<'a> {
    place: &'a str,
    problem: &'a str,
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
    conditions: Vec<ConditionJson<'a>>,
    proved: bool,
    unproved_because: Option<&'a str>,
    initialize_first: Option<&'a str>,
    remedy: String,
    remedy_run: bool,
    remedy_proved: bool,
    remedy_withdrawn_because: Option<&'a str>,
    fix: Option<FixJson<'a>>,
    threads: Vec<ThreadJson<'a>>,
}

#[derive(Serialize)]
struct ConditionJson<'a> {
    kind: &'static str,
    name: Option<&'a str>,
    value: Option<&'a str>,
    text: String,
    site: Option<SiteJson<'a>>,
    setup: Option<&'a str>,
}

#[derive(Serialize)]
struct FixJson<'a> {
    class: &'a str,
    site: SiteJson<'a>,
    constants: Vec<ConstantJson<'a>>,
    text: String,
}

#[derive(Serialize)]
struct ConstantJson<'a> {
    name: &'a str,
    site: SiteJson<'a>,
}

#[derive(Serialize)]
struct ThreadJson<'a> {
    entry: &'a str,
    holds: Vec<HopJson<'a>>,
    locks: &'a [String],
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
        let list = |all: &'a [Finding]| all.iter().map(|finding| self.finding(finding)).collect();
        let limits = coverage.limits.iter();
        let damaged = self.damaged.iter();
        let report = HazardsJson {
            version: VERSION,
            classes: coverage.classes,
            initializers: coverage.initializers,
            app: coverage.is_app,
            findings: list(&self.hazards.findings),
            possible: list(&self.hazards.possible),
            unreached: list(&self.hazards.unreached),
            no_longer_found: self.gone(),
            closed_cycles: &coverage.closed_cycles,
            not_followed: NotFollowed {
                missing_classes: &coverage.missing_classes,
                reflection: texts(&coverage.reflection),
                unknown_receivers: texts(&coverage.unknown_receivers),
                over_budget: &coverage.over_budget,
                undecided: &coverage.undecided,
                doubtful_cycles: &coverage.doubtful_cycles,
                limits: limits.map(|limit| LimitJson { what: &limit.what, places: &limit.places }).collect(),
                damaged: damaged.map(|it| DamageJson { place: &it.place, problem: &it.problem }).collect(),
            },
        };
        write_json(out, &report)
    }

    fn finding(&self, finding: &'a Finding) -> FindingJson<'a> {
        let withdrawal = wording::withdrawal(finding);
        let offered = finding.initialize_first.as_ref().filter(|_| withdrawal.is_none());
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
            conditions: finding.conditions.iter().map(condition).collect(),
            proved: finding.proof == Proof::Proved,
            unproved_because: if let Proof::Unproved(reason) = &finding.proof { Some(reason) } else { None },
            initialize_first: offered.map(|class| &*class.name),
            remedy: wording::remedy(finding),
            remedy_run: finding.remedy_proof != Proof::NotTried,
            remedy_proved: finding.remedy_proof == Proof::Proved,
            remedy_withdrawn_because: withdrawal,
            fix: finding.fix.as_ref().map(fix),
            threads: finding.threads.iter().map(thread).collect(),
        }
    }
}

fn thread(strand: &Strand) -> ThreadJson<'_> {
    let (end, target) = match &strand.end {
        End::Class { class, .. } => ("class", Some(class.name.clone())),
        End::Monitor(monitor) => ("monitor", Some(monitor.clone())),
        End::Read { class, field, .. } => ("read", Some(format!("{}.{field}", class.name))),
        End::Lock(lock) => ("lock", Some(lock.clone())),
        End::Latch(latch) => ("latch", Some(latch.clone())),
        End::Task => ("task", None),
        _ => ("other", None),
    };
    ThreadJson {
        entry: wording::entry(strand),
        holds: strand.holds.iter().map(hop).collect(),
        locks: &strand.locks,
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

fn condition(condition: &Condition) -> ConditionJson<'_> {
    let (kind, name, value) = match &condition.kind {
        ConditionKind::Property { key, value } => ("property", Some(key), value.as_deref()),
        ConditionKind::Environment { name, value } => ("environment", Some(name), value.as_deref()),
        ConditionKind::Assertions => ("assertions", None, None),
        ConditionKind::Changed { field } => ("changed", Some(field), None),
        ConditionKind::Caught { exception } => ("caught", exception.as_ref(), None),
        ConditionKind::Receiver { class } => ("receiver", Some(class), None),
        ConditionKind::ContextLoader { class } => ("context-loader", Some(&class.name), None),
        ConditionKind::SameBin { map } => ("same-bin", Some(map), None),
        ConditionKind::NoOtherSignal { latch } => ("no-other-signal", Some(latch), None),
        ConditionKind::Branch => ("branch", None, None),
    };
    ConditionJson {
        kind,
        name: name.map(String::as_str),
        value,
        text: wording::condition(condition),
        site: condition.site.as_ref().map(site),
        setup: condition.setup.as_ref().map(|entry| &*entry.text),
    }
}

fn fix(fix: &Fix) -> FixJson<'_> {
    FixJson {
        class: &fix.class.name,
        site: site(&fix.site),
        constants: fix.constants.iter().map(|(name, set)| ConstantJson { name, site: site(set) }).collect(),
        text: wording::fix(fix),
    }
}

fn sites(sites: &[Site]) -> Vec<SiteJson<'_>> {
    sites.iter().map(site).collect()
}

fn site(site: &Site) -> SiteJson<'_> {
    SiteJson { class: &site.class, method: &site.method, file: site.file.as_deref(), line: site.line }
}
