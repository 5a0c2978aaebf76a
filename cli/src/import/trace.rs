//! `clinit import` of an ART trace or a JFR recording.

use std::{fs::File, path::Path};

use anyhow::{Context, Result};
use clinit_bytecode::Mapping;
use clinit_capture::Trace;
use clinit_report::text::count;
use clinit_runtime::Scenario;

use crate::{
    console,
    program::{ProgramFlags, warn},
};

pub fn import(path: &Path, flags: &ProgramFlags) -> Result<(Scenario, String)> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let trace = Trace::read(file).with_context(|| path.display().to_string())?;
    trace.warnings().iter().for_each(console::warning);

    let class_path = flags.classpath();
    let program = (!class_path.is_empty()).then(|| flags.read(&class_path)).transpose()?;
    let own_mapping =
        flags.mapping.as_deref().filter(|_| program.is_none()).map(Mapping::load).transpose()?;
    let mapping = program.as_ref().and_then(|program| program.mapping()).or(own_mapping.as_ref());
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let scenario =
        trace.to_scenario(&name, program.as_ref(), mapping).map_err(|mistake| mistake.in_file(path))?;
    if let Some(program) = &program {
        warn(&program.warnings());
        if scenario.graph().declared().all(|class| scenario.source(class).is_none()) {
            console::warning("--classpath has none of the trace's classes; give the build that was traced");
        }
    }
    let summary = format!(
        "imported {} on {}",
        count(trace.initializers(), "initializer"),
        count(scenario.threads().len(), "thread")
    );
    Ok((scenario, summary))
}
