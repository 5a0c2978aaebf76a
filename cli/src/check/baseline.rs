//! The findings that a project has accepted.

use std::{fs, io::Write, path::Path};

use anyhow::{Context, Result, ensure};
use clinit_analysis::hazards::Finding;
use serde::{Deserialize, Serialize};

use crate::output::Output;

const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
struct Baseline {
    version: u32,
    /// The ids of findings.
    accepted: Vec<String>,
}

pub fn read(path: &Path) -> Result<Vec<String>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read the baseline {}", path.display()))?;
    let baseline: Baseline = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
        .with_context(|| format!("{} is not a baseline, such as --write-baseline makes", path.display()))?;
    ensure!(
        baseline.version == VERSION,
        "{} is a baseline of version {}, and this clinit reads version {VERSION}",
        path.display(),
        baseline.version
    );
    Ok(baseline.accepted)
}

/// With a line for each id, so that changes are easy to review.
pub fn write(output: &Output, findings: &[Finding]) -> Result<()> {
    let baseline =
        Baseline { version: VERSION, accepted: findings.iter().map(|finding| finding.id.clone()).collect() };
    output.write(|out: &mut dyn Write| {
        serde_json::to_writer_pretty(&mut *out, &baseline)?;
        writeln!(out)
    })
}
