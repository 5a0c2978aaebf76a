//! SARIF 2.1.0, for code scanning.

use std::io::{self, Write};

use clinit_analysis::hazards::{Finding, Hazard, Proof, Reach, Strand};
use clinit_bytecode::Site;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{HazardReport, end, entry, explanation, gaps, hop, remedy};

const RULES: [Hazard; 4] = [Hazard::Cycle, Hazard::Task, Hazard::Monitor, Hazard::EarlyRead];
const IN_A_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'-').remove(b'$');

impl HazardReport<'_> {
    /// Writes the report as SARIF. A file's path is its package's folders and its name, under `SRCROOT`.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_sarif(&self, out: &mut dyn Write) -> io::Result<()> {
        let rules = RULES.map(|hazard| {
            json!({
                "id": hazard.as_str(),
                "shortDescription": message(explanation(hazard)),
                "defaultConfiguration": { "level": level(hazard) },
                "properties": { "kind": hazard.kind() },
            })
        });
        let not_followed =
            |gap: &String| json!({ "level": "note", "message": message(&format!("Not followed: {gap}")) });
        let notifications: Vec<_> = gaps(&self.hazards.coverage).iter().map(not_followed).collect();
        let log = json!({
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": { "name": "clinit", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
                "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": notifications }],
                "originalUriBaseIds": { "SRCROOT": { "description": message("The folder that holds the top packages.") } },
                "results": Vec::from_iter(self.hazards.findings.iter().map(|finding| self.result(finding))),
            }],
        });
        serde_json::to_writer_pretty(&mut *out, &log)?;
        writeln!(out)
    }

    fn result(&self, finding: &Finding) -> Value {
        let threads = finding
            .threads
            .iter()
            .map(|strand| format!("Entered by {}, a thread {}.", entry(strand), end(strand)));
        let text: Vec<_> = [explanation(finding.hazard).into()]
            .into_iter()
            .chain(threads)
            .chain([remedy(finding)])
            .collect();
        // The initializer's own line is the one to edit.
        let place = finding.threads.iter().find_map(|strand| strand.calls.first());
        let mut result = json!({
            "ruleId": finding.hazard.as_str(),
            "level": if finding.reach == Reach::Public { level(finding.hazard) } else { "note" },
            "message": message(&text.join(" ")),
            "locations": [location(place, &finding.classes[0].name)],
            "codeFlows": [{ "threadFlows": Vec::from_iter(finding.threads.iter().map(|strand| flow(strand, finding))) }],
            "partialFingerprints": { "clinit/v1": finding.id },
            "properties": { "proved": finding.proof == Proof::Proved },
        });
        if self.baseline.is_some() {
            result["baselineState"] = if self.is_new(finding) { "new" } else { "unchanged" }.into();
        }
        result
    }
}

fn level(hazard: Hazard) -> &'static str {
    if hazard == Hazard::EarlyRead { "warning" } else { "error" }
}

/// Braces would be taken for placeholders, and brackets for links.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]") })
}

fn flow(strand: &Strand, finding: &Finding) -> Value {
    let hops = strand.holds.iter().map(|held| (hop(held), &held.calls, &held.class.name));
    let last = strand.holds.last().map_or(&finding.classes[0].name, |held| &held.class.name);
    let mut steps = Vec::new();
    for (text, calls, class) in hops.chain([(end(strand), &strand.calls, last)]) {
        let (innermost, outer) =
            calls.split_last().map_or((None, &[][..]), |(last, rest)| (Some(last), rest));
        steps.extend(outer.iter().map(|site| json!({ "location": location(Some(site), class) })));
        let mut step = location(innermost, class);
        step["message"] = message(&text);
        steps.push(json!({ "location": step }));
    }
    json!({ "message": message(entry(strand)), "locations": steps })
}

/// Of a site, or without one of a class.
fn location(site: Option<&Site>, class: &str) -> Value {
    let Some(site) = site else {
        return json!({ "logicalLocations": [{ "fullyQualifiedName": class, "kind": "type" }] });
    };
    let name = format!("{}.{}", site.class, site.method);
    let (package, short) = site.class.rsplit_once('.').unwrap_or(("", &site.class));
    let file =
        site.file.clone().unwrap_or_else(|| format!("{}.java", short.split('$').next().unwrap_or(short)));
    let segments = package.split('.').chain([&*file]).filter(|segment| !matches!(*segment, "" | ".."));
    let uri: Vec<_> =
        segments.map(|segment| utf8_percent_encode(segment, IN_A_SEGMENT).to_string()).collect();
    let mut place = json!({ "artifactLocation": { "uri": uri.join("/"), "uriBaseId": "SRCROOT" } });
    if let Some(line @ 1..) = site.line {
        place["region"] = json!({ "startLine": line });
    }
    json!({ "physicalLocation": place, "logicalLocations": [{ "fullyQualifiedName": name, "kind": "function" }] })
}
