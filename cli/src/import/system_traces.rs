//! Perfetto traces: one, or the iterations of a benchmark as a series.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use clinit_capture::SystemTrace;
use clinit_report::text::{count, printable, time};
use clinit_runtime::{Format, Options, Scenario, simulate};
use walkdir::WalkDir;

use super::{Args, trace::TracedCode};
use crate::{console, output::Output, record::SeriesFolder};

/// Those directly in a folder, by name.
pub fn in_folder(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_visible =
        |file: &PathBuf| !file.file_name().unwrap_or_default().to_string_lossy().starts_with('.');
    // A folder of classes or scenarios can be large, and each look inside a file is a read.
    let is_named = |file: &PathBuf| {
        is_visible(file)
            && file.extension().is_some_and(|end| {
                SystemTrace::EXTENSIONS.iter().chain(&["trace", "gz"]).any(|it| end.eq_ignore_ascii_case(it))
            })
    };
    let mut files: Vec<_> = entries
        .map(|entry| entry.path())
        .filter(|file| is_named(file) && SystemTrace::is_one(file))
        .collect();
    files.sort();
    files
}

/// Those of the one folder below that has any. Gradle puts them under the names of the variant and the device.
pub fn below(folder: &Path) -> Result<Vec<PathBuf>> {
    const DEEPEST: usize = 8;
    let entries = WalkDir::new(folder).max_depth(DEEPEST).sort_by_file_name().into_iter().flatten();
    let folders =
        entries.filter(|entry| entry.file_type().is_dir()).map(|entry| (in_folder(entry.path()), entry));
    let mut found: Vec<_> = folders.filter(|(files, _)| !files.is_empty()).collect();
    let list: String = found.iter().map(|(_, entry)| format!("\n  {}", entry.path().display())).collect();
    ensure!(
        found.len() < 2,
        "several folders under {} have traces; give one of them:{list}",
        folder.display()
    );
    Ok(found.pop().map(|(files, _)| files).unwrap_or_default())
}

/// The iterations of one benchmark. Macrobenchmark names each `CLASS_TEST_iter007_DATE.perfetto-trace`.
pub fn of_one_benchmark(files: Vec<PathBuf>, wanted: Option<&str>) -> Result<Vec<PathBuf>> {
    let mut benchmarks = BTreeMap::<String, Vec<_>>::new();
    for file in files {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let numbered =
            name.rsplit_once("_iter").filter(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()));
        benchmarks.entry(numbered.map_or("", |(benchmark, _)| benchmark).into()).or_default().push(file);
    }
    let list: String = benchmarks
        .iter()
        .map(|(name, files)| format!("\n  {} ({})", printable(name), count(files.len(), "trace")))
        .collect();
    if let Some(wanted) = wanted {
        let is_whole = benchmarks.contains_key(wanted);
        benchmarks.retain(|name, _| if is_whole { name == wanted } else { name.contains(wanted) });
    }
    match (benchmarks.pop_first(), benchmarks.is_empty()) {
        (Some((_, files)), true) => Ok(files),
        (Some(_), false) => bail!(
            "the traces are of several benchmarks; pick one with `clinit import --benchmark NAME`:{list}"
        ),
        (None, _) => bail!("--benchmark fits none of these:{list}"),
    }
}

pub fn read(path: &Path, process: Option<&str>, code: &TracedCode) -> Result<Scenario> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let package = code.program.as_ref().and_then(|program| program.android_start().package);
    let trace =
        SystemTrace::read(file, process, package.as_deref()).with_context(|| path.display().to_string())?;
    trace.warnings().iter().for_each(console::warning_once);
    let scenario =
        trace.to_scenario(code.program.as_ref(), code.mapping()).map_err(|mistake| mistake.in_file(path))?;
    let traced = scenario.info().observed.android.as_ref().and_then(|app| app.package.as_ref());
    if let Some((traced, given)) =
        traced.zip(package).filter(|(traced, given)| *traced != given && scenario.info().until.is_some())
    {
        bail!(
            "{} is a launch of {traced}, but --classpath has {given}; give the app that was traced",
            path.display()
        );
    }
    code.describe(scenario, path)
}

pub fn import(files: Vec<PathBuf>, is_series: bool, args: &Args) -> Result<()> {
    let files = of_one_benchmark(files, args.benchmark.as_deref())?;
    let see = format!("see `clinit run {}`", console::shell_word(&args.output));
    if !is_series {
        let (output, format) = args.open_output()?;
        let scenario = read(&files[0], args.process.as_deref(), &TracedCode::read(args)?)?;
        output.write(|out| scenario.write(format, out))?;
        console::note(format_args!("imported {}; {see}", summary(&scenario)?));
        return Ok(());
    }
    ensure!(
        Format::of(&args.output).is_err(),
        "{} make a series, so the output is a folder: leave the extension out of {}",
        count(files.len(), "trace"),
        args.output.display()
    );
    let code = TracedCode::read(args)?;
    let mut folder = SeriesFolder::open(&args.output, files.len() as u32)?;
    let mut process = None;
    let added = files.iter().zip(1..).try_for_each(|(file, number)| {
        let scenario = read(file, args.process.as_deref(), &code)?;
        let name = scenario.info().name.clone().unwrap_or_default();
        let first = process.get_or_insert_with(|| name.clone());
        ensure!(
            *first == name,
            "{} is of {}, and an earlier trace of {}; pick one with --process",
            file.display(),
            printable(&name),
            printable(first)
        );
        folder.add_one(number, |path| {
            Output::new(Some(path), &[])?.write(|out| scenario.write(Format::Json, out))
        })
    });
    if added.is_err() {
        folder.discard();
        return added;
    }
    folder.close(true)?;
    console::note(format_args!(
        "imported {} of {}; {see}",
        count(files.len(), "trace"),
        printable(&process.unwrap_or_default())
    ));
    Ok(())
}

fn summary(scenario: &Scenario) -> Result<String> {
    let (info, run) = (scenario.info(), simulate(scenario, &Options::default())?);
    let launch = info.observed.launch();
    let classes = || launch.iter().flat_map(|launch| launch.classes.values());
    let start = launch.and_then(|launch| launch.kind.as_ref()).zip(run.startup_ns());
    Ok(format!(
        "{}{}, with {} loaded and {} verified",
        start.map(|(kind, ns)| format!("a {kind} start of {} by ", time(ns))).unwrap_or_default(),
        printable(info.name.as_deref().unwrap_or_default()),
        count(classes().filter(|class| class.load.is_some()).count(), "class"),
        classes().filter(|class| class.verify.is_some()).count()
    ))
}
