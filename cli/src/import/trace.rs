//! `clinit import` of an ART method trace or a JFR recording, and the code that any trace is read with.

use std::{fs::File, path::Path};

use anyhow::{Context, Result, ensure};
use clinit_analysis::android::with_app;
use clinit_bytecode::{Mapping, Program, Usage};
use clinit_capture::Trace;
use clinit_report::text::count;
use clinit_runtime::Scenario;

use super::Args;
use crate::{console, program::warn};

#[derive(Default)]
pub struct TracedCode {
    pub program: Option<Program>,
    /// One that was given without a program.
    mapping: Option<Mapping>,
    usage: Option<Usage>,
    api_level: Option<u32>,
}

impl TracedCode {
    pub fn read(args: &Args) -> Result<Self> {
        ensure!(args.entries.is_empty(), "--entry is for an estimate; a trace says what ran");
        let class_path = args.program.classpath();
        if class_path.is_empty() {
            ensure!(
                args.profile.profiles.is_empty(),
                "a profile is read with the code that it is of; give the app with --classpath"
            );
            let mapping = args.program.mapping.as_deref().map(Mapping::load).transpose()?;
            return Ok(Self { program: None, mapping, usage: None, api_level: None });
        }
        let program = args.program.read(&class_path)?;
        ensure!(
            args.profile.profiles.is_empty() || program.is_for_android(),
            "--profile is for an estimate or an Android app; a trace says what ran"
        );
        Ok(Self {
            usage: args.profile.usage(&program)?,
            program: Some(program),
            mapping: None,
            api_level: args.api_level,
        })
    }

    pub fn mapping(&self) -> Option<&Mapping> {
        self.program.as_ref().and_then(Program::mapping).or(self.mapping.as_ref())
    }

    /// Adds what the app says of itself to the scenario of the trace at `path`.
    pub fn describe(&self, mut scenario: Scenario, path: &Path) -> Result<Scenario> {
        let Some(program) = &self.program else { return Ok(scenario) };
        let with_source =
            scenario.graph().declared().filter(|&class| scenario.source(class).is_some()).count();
        if with_source == 0 && scenario.graph().declared().next().is_some() {
            console::warning_once(
                "--classpath has none of the trace's classes; give the build that was traced",
            );
        } else if program.is_for_android() {
            scenario = with_app(scenario, program, self.usage.as_ref(), self.api_level)
                .map_err(|it| it.in_file(path))?;
        }
        Ok(scenario)
    }
}

impl Drop for TracedCode {
    /// Code is read as it is needed, so its damage is known only at the end.
    fn drop(&mut self) {
        self.program.iter().for_each(|program| warn(&program.warnings()));
    }
}

pub fn import(path: &Path, args: &Args) -> Result<()> {
    let (output, format) = args.open_output()?;
    let code = TracedCode::read(args)?;
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let trace = Trace::read(file).with_context(|| path.display().to_string())?;
    trace.warnings().iter().for_each(console::warning);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let scenario =
        trace.to_scenario(&name, code.program.as_ref(), code.mapping()).map_err(|it| it.in_file(path))?;
    let scenario = code.describe(scenario, path)?;
    output.write(|out| scenario.write(format, out))?;
    console::note(format_args!(
        "imported {} on {}; see `clinit run {}`",
        count(trace.initializers(), "initializer"),
        count(scenario.threads().len(), "thread"),
        console::shell_word(&args.output)
    ));
    Ok(())
}
