//! The findings that a project has accepted.

use std::{io::Write, path::Path};

use anyhow::{Result, ensure};
use clinit_analysis::hazards::Finding;
use clinit_runtime::{Mistake, load_json};
use serde::{Deserialize, Serialize};

use crate::output::Output;

const VERSION: u32 = 1;
const LARGEST_MIB: u64 = 64;

#[derive(Deserialize, Serialize)]
struct Baseline {
    version: u32,
    /// The ids of findings.
    accepted: Vec<String>,
}

pub fn read(path: &Path) -> Result<Vec<String>> {
    let with_help = |mistake: Mistake| mistake.with_help("give a baseline, such as --write-baseline makes");
    let baseline: Baseline = load_json(path, LARGEST_MIB).map_err(with_help)?;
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
