//! The scenario that a command works on: a file, standard input, or the median run of a folder.

use std::{
    borrow::Cow,
    fs, io,
    num::NonZeroU32,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use clinit_analysis::{CriticalPath, Crowding, Ownership, Saving, TypicalTimes, profile::Profile};
use clinit_capture::{Recorded, SystemTrace, Trace};
use clinit_report::{Recordings, RunReport};
use clinit_runtime::{Engine, Format, Mistake, Options, Run, Scenario, Series};

use crate::{
    console,
    import::{system_traces, trace::TracedCode},
    jvm_choice::{self, Candidate, JvmChoice},
    side_files,
};

/// The flags that say how any command runs a scenario.
#[derive(clap::Args)]
pub struct RunFlags {
    /// Share this many cores between the working threads [default: the scenario's]
    #[arg(long, value_name = "N", value_parser = crate::args::count)]
    cores: Option<NonZeroU32>,
    /// The mark at which startup is over [default: the scenario's, or the main thread's end]
    #[arg(long, value_name = "MARK")]
    until: Option<String>,
    #[arg(long, value_name = "N|NAME", help = jvm_choice::HELP)]
    pub jvm: Option<JvmChoice>,
    #[arg(long, value_name = "PACKAGE|JAR", help = OWN_HELP)]
    pub own: Vec<String>,
}

impl RunFlags {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        (options.cores, options.until, options.timeline) = (self.cores, self.until.clone(), true);
        options
    }

    /// A warning for each `--own` that is likely mistyped.
    pub fn unmatched_own_code(&self, scenario: &Scenario) -> impl Iterator<Item = String> {
        let unmatched = self.own.iter().filter(|pattern| !Ownership::fits_any(scenario, pattern));
        unmatched.map(|pattern| format!("--own `{pattern}` fits no class or jar of this run"))
    }

    /// The file or folder of the JVM to take. That is `path`, unless a side file of its recording fits `--jvm`, or it
    /// is a series or a probe whose recorder made no choice.
    pub fn locate(&self, path: &Path) -> Result<PathBuf> {
        let others = side_files::existing(path);
        if is_stdin(path) || (self.jvm.is_none() && others.is_empty()) {
            return Ok(path.into());
        }
        let first_run = |place: &Path| Input::from_file(&files(place)?[0]).map(|input| input.scenario);
        let own = first_run(path)?;
        let is_probe = own.info().name.as_deref() == Some(Recorded::NO_PROGRAM);
        if self.jvm.is_none() && (own.info().jvm_of_several().is_some() || !(path.is_dir() || is_probe)) {
            return Ok(path.into());
        }
        let started = |scenario: &Scenario| {
            scenario
                .info()
                .recording
                .as_ref()
                .map(|recording| (recording.started_ms, recording.command.clone()))
        };
        let others =
            others.into_iter().filter_map(|(number, place)| Some((number, first_run(&place).ok()?, place)));
        let mut places: Vec<_> = others.filter(|(_, other, _)| started(other) == started(&own)).collect();
        places.insert(0, (1, own, path.into()));
        let all: Vec<_> =
            places.iter().map(|(number, scenario, _)| Candidate::new(scenario, *number as u32)).collect();
        let chosen =
            jvm_choice::choose(&all, self.jvm.as_ref()).with_context(|| path.display().to_string())?;
        if self.jvm.is_none() && chosen > 0 {
            console::note(format_args!(
                "taking {}, the longest-running JVM, from {}",
                all[chosen].main(),
                places[chosen].2.display()
            ));
        }
        Ok(places.swap_remove(chosen).2)
    }
}

pub struct Input {
    pub scenario: Scenario,
    file: PathBuf,
    /// If it is one of a folder.
    pub recordings: Option<Recordings>,
    times: TypicalTimes,
    /// The samples of all its runs.
    pub profile: Profile,
}

/// What each command says of its SCENARIO.
pub const HELP: &str =
    "A .toml or .json scenario, a Perfetto trace, a folder of either, or - for standard input";

pub const OWN_HELP: &str = "Your own code: a package, or a glob of classes or jars; may be repeated [default: found from the main class]";

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether it is named like compiled code.
pub fn is_code(path: &Path) -> bool {
    const CODE: [&str; 8] = ["aab", "aar", "apk", "class", "dex", "jar", "jmod", "war"];
    CODE.iter().any(|&code| path.extension() == Some(code.as_ref()))
}

/// Whether it is no scenario, but `clinit import` makes one of it.
pub fn is_importable(path: &Path) -> bool {
    path.is_file()
        && Format::of(path).is_err()
        && !SystemTrace::is_one(path)
        && (is_code(path) || Trace::is_one(path))
}

/// The file at `path`, or the scenarios directly in that folder, by name, without their side files. A folder
/// with Perfetto traces and no series gives those, since Macrobenchmark leaves its own JSON beside them.
pub fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let of_one_benchmark =
        |traces| system_traces::of_one_benchmark(traces, None).with_context(|| path.display().to_string());
    let traces = system_traces::in_folder(path);
    let has_scenarios = || {
        fs::read_dir(path).into_iter().flatten().flatten().any(|entry| Scenario::load(&entry.path()).is_ok())
    };
    if !traces.is_empty() && !has_scenarios() {
        return of_one_benchmark(traces);
    }
    let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.with_context(|| format!("cannot read {}", path.display()))?;
    files.retain(|file| file.is_file() && Format::of(file).is_ok() && !name_of(file).starts_with('.'));
    files.sort();
    let further_jvms: Vec<_> =
        files.iter().filter(|file| side_files::is_beside_one_of(file, &files)).cloned().collect();
    files.retain(|file| further_jvms.binary_search(file).is_err());
    let traces = if files.is_empty() { system_traces::below(path)? } else { Vec::new() };
    if !traces.is_empty() {
        return of_one_benchmark(traces);
    }
    let help = "`clinit record --runs 10 -o FOLDER -- COMMAND` fills a folder";
    ensure!(
        !files.is_empty(),
        Mistake::new("the folder is empty of .json and .toml scenarios").with_help(help).in_file(path)
    );
    Ok(files)
}

fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into()
}

impl Input {
    pub fn from_file(file: &Path) -> Result<Self> {
        if is_importable(file) {
            let quoted = console::shell_word(file);
            let kind = if is_code(file) { "compiled code" } else { "a trace" };
            let help = format!("make one of it with `clinit import {quoted} -o app.json`");
            bail!(Mistake::new(format!("it is {kind}, not a scenario")).with_help(help).in_file(file));
        }
        let (scenario, file) = match is_stdin(file) {
            true => (Scenario::read(io::stdin().lock()), Path::new("standard input")),
            false if SystemTrace::is_one(file) => {
                (Ok(system_traces::read(file, None, &TracedCode::default())?), file)
            }
            false => (Scenario::load(file), file),
        };
        let scenario = scenario.map_err(|mistake| mistake.in_file(file))?;
        Ok(Self {
            scenario,
            file: file.into(),
            recordings: None,
            times: TypicalTimes::default(),
            profile: Profile::default(),
        })
    }

    pub fn load(path: &Path, options: &Options) -> Result<Self> {
        Self::load_with_savings(path, options, |_, _| None)
    }

    /// Also asks what a change saves in each run of a folder, while that run is at hand.
    pub fn load_with_savings(
        path: &Path,
        options: &Options,
        saving: impl Fn(&Scenario, &Run) -> Option<Saving>,
    ) -> Result<Self> {
        let mut profile = Profile::default();
        if !path.is_dir() {
            let input = Self::from_file(path)?;
            profile.add(&input.scenario, options);
            return Ok(Self { profile, ..input });
        }
        let (mut recordings, mut series, mut times) =
            (Recordings::default(), Series::default(), TypicalTimes::default());
        for file in files(path)? {
            let input = Self::from_file(&file)?;
            let run = input.run(Engine::Virtual, options)?;
            recordings.savings.extend(saving(&input.scenario, &run));
            times.add(&input.scenario);
            profile.add(&input.scenario, options);
            recordings.crowding.extend(Crowding::of(&input.scenario, &run, &CriticalPath::of(&run)));
            recordings.deadlocked.extend((!run.deadlock.is_empty()).then(|| name_of(&file)));
            series.push(run.startup_ns(), file);
        }
        if let Some(first) = recordings.deadlocked.first() {
            let (some, all) = (recordings.deadlocked.len(), series.runs().len());
            console::warning(format_args!(
                "a deadlock ends {some} of the {all} runs; see `clinit run {}`",
                console::shell_word(&path.join(first))
            ));
        }
        let median = series.median().expect("`files` refuses an empty folder");
        (recordings.replayed, recordings.startup_ns) = (name_of(median), series.startups_ns().into());
        Ok(Self { recordings: Some(recordings), times, profile, ..Self::from_file(median)? })
    }

    /// What to give advice on. For a folder, its median run with each class's median times.
    pub fn typical(&self) -> Result<Cow<'_, Scenario>> {
        match self.recordings {
            Some(_) => self.blame(self.times.apply_to(&self.scenario)).map(Cow::Owned),
            None => Ok(Cow::Borrowed(&self.scenario)),
        }
    }

    pub fn run(&self, engine: Engine, options: &Options) -> Result<Run> {
        self.blame(engine.run(&self.scenario, options))
    }

    /// The report of a run of this scenario, with its folder's spread, that `why` and `advise` build on.
    pub fn report<'a>(&'a self, run: &'a Run, path: &'a CriticalPath, top: Option<usize>) -> RunReport<'a> {
        let mut report = RunReport::new(&self.scenario, run);
        (report.critical_path, report.recordings, report.view.top) =
            (Some(path), self.recordings.as_ref(), top);
        report.profile = Some(&self.profile);
        report
    }

    /// Puts this file's name on a mistake.
    pub fn blame<T>(&self, result: Result<T, Mistake>) -> Result<T> {
        Ok(result.map_err(|mistake| mistake.in_file(&self.file))?)
    }

    /// Whether some run of its folder deadlocks.
    pub fn folder_deadlocks(&self) -> bool {
        self.recordings.as_ref().is_some_and(|recordings| !recordings.deadlocked.is_empty())
    }
}
