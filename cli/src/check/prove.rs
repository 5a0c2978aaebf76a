//! `--prove` and `--write-tests`.

use std::{fs, path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use clinit_analysis::hazards::{Finding, Proof};
use clinit_bytecode::{Program, Role};
use clinit_prover::Prover;
use clinit_report::text::count;

use crate::{args, console, interrupt::Delay, output::Output, program::ProgramFlags};

#[derive(clap::Args)]
#[command(next_help_heading = "Proof")]
pub struct ProofFlags {
    /// Try each finding in a child JVM. This runs the library's code, with your rights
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
        findings: &mut [Finding],
        program: &Program,
        inputs: &[PathBuf],
        flags: &ProgramFlags,
    ) -> Result<()> {
        if findings.is_empty() || !self.is_wanted() {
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
            for finding in &*findings {
                match prover.test(finding) {
                    Ok(test) => {
                        let file = folder.join(&test.file_name);
                        Output::new(Some(&file), &[])?.write(|out| out.write_all(test.source.as_bytes()))?;
                        console::note(format_args!("saved {}", file.display()));
                    }
                    Err(reason) => console::warning(format_args!("{} has no test: {reason}", finding.id)),
                }
            }
        }
        if self.prove {
            console::note(format_args!(
                "running the library's code in a child JVM, with your files and network, to prove {}",
                count(findings.len(), "finding")
            ));
            let delay = Delay::begin();
            prover.with_stop_flag(delay.flag()).prove_all(findings, |finding| {
                let verdict = if finding.proof == Proof::Proved { "proved" } else { "unproved" };
                console::note(format_args!("{verdict}: {}", finding.id));
            });
        }
        Ok(())
    }
}
