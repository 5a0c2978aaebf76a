//! SARIF 2.1.0, with every property that GitHub's code scanning marks as required.

use std::io::{self, Write};

use clinit_analysis::hazards::{Finding, Hazard, Proof, Reach, Strand};
use clinit_bytecode::Site;
use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{HazardReport, wording};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
const IN_A_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'-').remove(b'$');
/// Each with its short description and its help.
const RULES: [(Hazard, &str, &str); 4] = [
    (
        Hazard::Cycle,
        "Class initializers can deadlock",
        "Break the cycle: move the constants that need the other class into a holder class. \
         Until then, initialize one class of the cycle before other threads start.",
    ),
    (
        Hazard::Task,
        "A class initializer waits for a thread that needs its class",
        "Wait outside the initializer, or move the task's code to another class. \
         A lambda's code is in the class that holds it.",
    ),
    (
        Hazard::Monitor,
        "A class initializer and a lock can deadlock",
        "Take the lock outside the initializer, or initialize the class before the lock is taken.",
    ),
    (
        Hazard::EarlyRead,
        "A static field is read before it is set",
        "Set the field before the code that reads it runs, or move what reads it into a holder class.",
    ),
];

/// Finds source files in a repository.
pub trait SourceFiles {
    /// A line of the file of this name, which declares this package.
    fn find(&self, package: &str, file: &str, line: u32) -> Option<SourceLine>;
}

/// A line of a file in a repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// The folders from the repository's root, and then the file's name.
    pub path: Vec<String>,
    /// The column of the line's first word, and the one after its last. They count UTF-16 units from 1.
    pub columns: [usize; 2],
}

struct NoSources;

impl SourceFiles for NoSources {
    fn find(&self, _: &str, _: &str, _: u32) -> Option<SourceLine> {
        None
    }
}

impl HazardReport<'_> {
    /// Writes the report as SARIF. A file's path is its package's folders and its name.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_sarif(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write_sarif_for(&NoSources, out)
    }

    /// Writes the report as SARIF, with the path in its repository of each file that `sources` finds.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_sarif_for(&self, sources: &dyn SourceFiles, out: &mut dyn Write) -> io::Result<()> {
        let rules = RULES.map(|(hazard, short, help)| {
            json!({
                "id": hazard.as_str(),
                "shortDescription": message(short),
                "fullDescription": message(wording::definition(hazard)),
                "help": message(help),
                "defaultConfiguration": { "level": level(hazard) },
                "properties": { "kind": hazard.kind() },
            })
        });
        let mut notes: Vec<_> = self.gaps().iter().map(|gap| format!("Not followed: {gap}")).collect();
        notes.extend(self.hazards.unreached.iter().map(|finding| format!("Not reached: {}", finding.id)));
        let mut results = Vec::new();
        for (list, is_possible) in [(&self.hazards.findings, false), (&self.hazards.possible, true)] {
            for finding in list {
                let place = line_to_edit(finding, sources);
                if !place.is_in_repository {
                    notes.push(format!("No source file was found for {}; give --source-root", finding.id));
                }
                results.push(self.result(finding, is_possible, &place.location, sources));
            }
        }
        let notes = notes.iter().map(|note| json!({ "level": "note", "message": message(note) }));
        let log = json!({
            "$schema": SCHEMA,
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": { "name": "clinit", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
                "invocations": [{
                    "executionSuccessful": self.damaged.is_empty(),
                    "toolExecutionNotifications": Vec::from_iter(notes),
                }],
                "originalUriBaseIds": { "SRCROOT": { "description": message("The root of the repository.") } },
                "columnKind": "utf16CodeUnits",
                "results": results,
            }],
        });
        serde_json::to_writer_pretty(&mut *out, &log)?;
        writeln!(out)
    }

    fn result(
        &self,
        finding: &Finding,
        is_possible: bool,
        place: &Value,
        sources: &dyn SourceFiles,
    ) -> Value {
        let conditions: Vec<_> = wording::conditions(finding).into_iter().map(|it| it.0).collect();
        let mut text = vec![wording::explanation(finding).to_owned()];
        text.extend(conditions.iter().map(|condition| format!("It happens only if {condition}.")));
        for strand in &finding.threads {
            text.push(format!("Entered by {}, a thread {}.", wording::entry(strand), wording::end(strand)));
        }
        text.extend(finding.fix.iter().map(|fix| format!("Fix: {}", wording::fix(fix))));
        text.push(format!("Remedy: {}", wording::remedy(finding)));

        let flows = finding.threads.iter().map(|strand| flow(strand, place, sources));
        let is_certain = finding.reach == Reach::Public && !is_possible;
        let mut result = json!({
            "ruleId": finding.hazard.as_str(),
            "level": if is_certain { level(finding.hazard) } else { "note" },
            "message": message(&text.join(" ")),
            "locations": [place],
            "codeFlows": [{ "threadFlows": Vec::from_iter(flows) }],
            "partialFingerprints": { "clinit/v1": finding.id, "primaryLocationLineHash": fingerprint(&finding.id) },
            "properties": {
                "proved": finding.proof == Proof::Proved,
                "possible": is_possible,
                "conditions": conditions,
                "remedyProved": finding.remedy_proof == Proof::Proved,
            },
        });
        let related = related_locations(finding, sources);
        if !related.is_empty() {
            result["relatedLocations"] = related.into();
        }
        if self.baseline.is_some() {
            result["baselineState"] = if self.is_new(finding) { "new" } else { "unchanged" }.into();
            let accepted =
                (!self.is_new(finding)).then(|| json!({ "kind": "external", "status": "accepted" }));
            result["suppressions"] = Vec::from_iter(accepted).into();
        }
        result
    }
}

fn level(hazard: Hazard) -> &'static str {
    if hazard == Hazard::EarlyRead { "warning" } else { "error" }
}

/// GitHub tracks an alert by this alone. It is a hash (FNV-1a) of the id, which outlasts edits to the line.
fn fingerprint(id: &str) -> String {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}:1", id.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}

/// Braces would be taken for placeholders, and brackets for links.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]") })
}

/// Only a line in the repository can be annotated, so the first such one is better than one in a dependency.
fn line_to_edit(finding: &Finding, sources: &dyn SourceFiles) -> Place {
    let ends = finding.threads.iter().flat_map(|strand| &strand.calls);
    let hops = finding.threads.iter().flat_map(|strand| &strand.holds).flat_map(|hop| &hop.calls);
    let sites = finding.fix.iter().map(|fix| &fix.site).chain(ends).chain(hops);
    let places = sites.map(|site| Place::of_site(site, sources));
    places.find_or_first(|place| place.is_in_repository).unwrap_or_else(|| {
        Place::new(finding.classes.first().map_or("", |class| &class.name), None, None, sources)
    })
}

/// Where each condition is tested, and where each constant to move is set.
fn related_locations(finding: &Finding, sources: &dyn SourceFiles) -> Vec<Value> {
    let conditions = wording::conditions(finding).into_iter().flat_map(|(condition, sites)| {
        sites.into_iter().map(move |site| (format!("Only if {condition}."), site))
    });
    let constants = finding.fix.iter().flat_map(|fix| &fix.constants);
    let constants = constants.map(|(name, site)| (format!("Move {name} into a holder class."), site));
    let related = |((text, site), id): ((String, &Site), usize)| {
        let mut location = Place::of_site(site, sources).location;
        location["id"] = id.into();
        location["message"] = message(&text);
        location
    };
    conditions.chain(constants).zip(1..).map(related).collect()
}

/// A step with no code, such as a supertype's, is shown at the step before it, or else at `start`.
fn flow(strand: &Strand, start: &Value, sources: &dyn SourceFiles) -> Value {
    let hops = strand.holds.iter().map(|held| (wording::hop(held), &held.calls));
    let (mut steps, mut last) = (Vec::new(), start.clone());
    for (text, calls) in hops.chain([(wording::end(strand), &strand.calls)]) {
        let mut places: Vec<_> = calls.iter().map(|site| Place::of_site(site, sources).location).collect();
        last = places.pop().unwrap_or(last);
        last["message"] = message(&text);
        steps.extend(places.iter().chain([&last]).map(|location| json!({ "location": location })));
    }
    json!({ "message": message(wording::entry(strand)), "locations": steps })
}

struct Place {
    location: Value,
    is_in_repository: bool,
}

impl Place {
    fn of_site(site: &Site, sources: &dyn SourceFiles) -> Self {
        let mut place = Self::new(&site.class, site.file.as_deref(), site.line, sources);
        let name = format!("{}.{}", site.class, site.method);
        place.location["logicalLocations"] = json!([{ "fullyQualifiedName": name, "kind": "function" }]);
        place
    }

    /// A region is required, so code without line numbers is shown at the top of its file.
    fn new(class: &str, file: Option<&str>, line: Option<u32>, sources: &dyn SourceFiles) -> Self {
        let (package, short) = class.rsplit_once('.').unwrap_or(("", class));
        let usual_file = format!("{}.java", short.split('$').next().unwrap_or(short));
        let (file, line) = (file.unwrap_or(&usual_file), line.unwrap_or(1).max(1));
        let found = sources.find(package, file, line);
        let is_in_repository = found.is_some();
        let SourceLine { path, columns: [start, end] } = found.unwrap_or_else(|| {
            let segments = package.split('.').chain([file]).filter(|segment| !matches!(*segment, "" | ".."));
            SourceLine { path: segments.map(String::from).collect(), columns: [1, 1] }
        });
        let uri = path.iter().map(|segment| utf8_percent_encode(segment, IN_A_SEGMENT)).join("/");
        let location = json!({ "physicalLocation": {
            "artifactLocation": { "uri": uri, "uriBaseId": "SRCROOT" },
            "region": { "startLine": line, "startColumn": start, "endLine": line, "endColumn": end },
        } });
        Self { location, is_in_repository }
    }
}
