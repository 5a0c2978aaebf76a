//! `--prove` and `--write-tests`.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use clinit_analysis::hazards::{Hazards, Proof};
use clinit_bytecode::{Program, Role};
use clinit_prover::Prover;

use super::counted;
use crate::{args, console, interrupt::Delay, output::Output, program::ProgramFlags};

#[derive(clap::Args)]
#[command(next_help_heading = "Proof")]
pub struct ProofFlags {
    /// Try each finding, possible hazard and remedy in a child JVM. This runs the library's code, with your rights
    #[arg(long)]
    prove: bool,
    /// How long each try may take
    #[arg(long, value_name = "TIME", default_value = "20s", value_parser = args::time_limit, requires = "prove")]
    time_limit: Duration,
    /// Write each finding's Java test into this folder, for a bug report. That alone runs nothing
    #[arg(long, value_name = "DIR")]
    write_tests: Option<PathBuf>,
}

impl ProofFlags {
    pub fn is_wanted(&self) -> bool {
        self.prove || self.write_tests.is_some()
    }

    pub fn apply(
        &self,
        hazards: &mut Hazards,
        program: &Program,
        inputs: &[PathBuf],
        flags: &ProgramFlags,
    ) -> Result<()> {
        if (hazards.findings.is_empty() && hazards.possible.is_empty()) || !self.is_wanted() {
            return Ok(());
        }
        let jdk = flags.jdk().context("a test needs a JDK; set JAVA_HOME, or give --jdk")?;
        // A JVM does not look into the jars that a folder holds.
        let sources = program.sources().iter().filter(|source| source.role != Role::Platform);
        let jars = sources
            .map(|source| PathBuf::from(&source.place))
            .filter(|jar| jar.is_file() && !inputs.contains(jar));
        let class_path = inputs.iter().cloned().chain(jars).chain(flags.classpath()).collect();
        let prover = Prover::new(&jdk, class_path)?.with_time_limit(self.time_limit);

        if let Some(folder) = &self.write_tests {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot make the folder {}", folder.display()))?;
        }
        // Proving comes first, so that each saved test has the arguments that showed its finding.
        let prover = if self.prove { prove(prover, hazards) } else { prover };
        self.write_tests.iter().try_for_each(|folder| write_tests(&prover, hazards, folder))
    }
}

fn prove(prover: Prover, hazards: &mut Hazards) -> Prover {
    let testable = [&hazards.findings, &hazards.possible]
        .map(|all| all.iter().filter(|finding| prover.test(finding).is_ok()).count());
    if testable != [0, 0] {
        console::note(format_args!(
            "running the library's code in a child JVM, with your files and network, to prove {}",
            counted(testable, "")
        ));
    }
    let delay = Delay::begin();
    let prover = prover.with_stop_flag(delay.flag());
    prover.prove_hazards(hazards, |finding| {
        let verdict = if finding.proof == Proof::Proved { "proved" } else { "unproved" };
        console::note(format_args!("{verdict}: {}", finding.id));
    });
    prover
}

fn write_tests(prover: &Prover, hazards: &Hazards, folder: &Path) -> Result<()> {
    for finding in hazards.findings.iter().chain(&hazards.possible) {
        match prover.test(finding) {
            Ok(test) => {
                let file = folder.join(&test.file_name);
                Output::new(Some(&file), &[])?.write(|out| out.write_all(test.source.as_bytes()))?;
                console::note(format_args!("saved {}", file.display()));
            }
            Err(reason) => console::warning(format_args!("{} has no test: {reason}", finding.id)),
        }
    }
    Ok(())
}
