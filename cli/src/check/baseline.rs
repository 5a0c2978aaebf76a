//! The findings that a project has accepted.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Write,
    path::Path,
};

use anyhow::{Result, ensure};
use clinit_analysis::hazards::Finding;
use clinit_runtime::{Mistake, load_json};
use serde::{Deserialize, Serialize};

use crate::output::Output;
use clinit_report::text::listed;

const VERSION: u32 = 1;
const LARGEST_MIB: u64 = 64;

#[derive(Deserialize, Serialize)]
pub struct Baseline {
    version: u32,
    /// The ids of findings and of possible hazards.
    pub accepted: Vec<String>,
    /// The classes that each of them had. An id that someone typed in has none.
    #[serde(default)]
    classes: BTreeMap<String, BTreeSet<String>>,
}

impl Baseline {
    /// A notice, if the finding is accepted and has classes that it did not have then.
    pub fn growth(&self, finding: &Finding) -> Option<String> {
        let ids = self.accepted.iter().filter(|id| finding.answers_to(id));
        let known: BTreeSet<_> = ids.filter_map(|id| self.classes.get(id)).flatten().collect();
        let joined: Vec<_> = classes_of(finding).into_iter().filter(|class| !known.contains(class)).collect();
        (!known.is_empty() && !joined.is_empty()).then(|| {
            let (id, joined) = (&finding.id, listed(joined));
            format!("{id} is accepted, but has grown by {joined}; --write-baseline accepts that too")
        })
    }
}

fn classes_of(finding: &Finding) -> BTreeSet<String> {
    finding.classes.iter().map(|class| class.name.clone()).collect()
}

pub fn read(path: &Path) -> Result<Baseline> {
    let with_help = |mistake: Mistake| {
        mistake.with_help(match path.exists() {
            true => "give a baseline, such as --write-baseline makes",
            false => "to make it, run this once with --write-baseline in place of --baseline",
        })
    };
    let baseline: Baseline = load_json(path, LARGEST_MIB).map_err(with_help)?;
    ensure!(
        baseline.version == VERSION,
        "{} is a baseline of version {}, and this clinit reads version {VERSION}",
        path.display(),
        baseline.version
    );
    Ok(baseline)
}

/// With a line for each id, so that changes are easy to review.
pub fn write(output: &Output, findings: &[&Finding]) -> Result<()> {
    let baseline = Baseline {
        version: VERSION,
        accepted: findings.iter().map(|finding| finding.id.clone()).collect(),
        classes: findings.iter().map(|finding| (finding.id.clone(), classes_of(finding))).collect(),
    };
    output.write(|out: &mut dyn Write| {
        serde_json::to_writer_pretty(&mut *out, &baseline)?;
        writeln!(out)
    })
}
