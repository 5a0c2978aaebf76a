//! The whole job: record, try the cache, try changes to the code, and measure the best set afresh.
//!
//! Each stage has a share of the time, and the last one's is set aside from the start.

mod best;
mod caches;
mod code;
mod shortlist;

use std::{path::PathBuf, time::Duration};

use clinit_analysis::{
    Saving,
    tuning::{Edit, Outcome, Trial, Tuning},
};
use clinit_capture::{Depth, EventLog, Obstacle, Recorded, Recorder};
use clinit_runtime::{Scenario, masked_words};
use tempfile::TempDir;

use self::{best::Kept, shortlist::Requests};
use crate::{
    Observer, Settings,
    baseline::median,
    behaviour::Expected,
    classes::{Classes, Main},
    contest::{self, FEWEST_ROUNDS, Rules},
    runner::{Halt, Runner, Setup, Watch},
};

/// With no budget given, it plans for this long, or for this many runs if that is more.
const USUAL_PLAN: (Duration, u32) = (Duration::from_secs(165), 100);
/// A change that saves less than one part in this many is not timed.
const LEAST_GAIN: u64 = 100;
const NO_ROOM: &str = "there was no time left for it; give a larger --budget";
const LOOKS: [usize; 3] = [6, 12, 24];

struct Tuner<'a> {
    settings: &'a Settings,
    observer: &'a dyn Observer,
    runner: Runner<'a>,
    scratch: TempDir,
    /// How many files it has been asked for.
    scratch_files: usize,
    expected: Expected,
    classes: Classes,
    unchanged: Setup,
    jvm: Jvm,
    kept: Kept,
    tuning: Tuning,
}

/// What the first recording says of the program's JVM.
#[derive(Default)]
struct Jvm {
    home: PathBuf,
    class_path: String,
    /// Whether recording it leaves a cache in force.
    is_native: bool,
    main: Option<Main>,
}

/// Returns what was found, also if it was cut short, and the signal that did so.
///
/// # Errors
/// If the unchanged command cannot be recorded, or a requested class or field is not in it.
pub fn tune(
    recorder: Recorder,
    settings: &Settings,
    observer: &dyn Observer,
) -> Result<(Tuning, Option<i32>), String> {
    let scratch = tempfile::Builder::new().prefix("clinit-tune-").tempdir();
    let words: Vec<_> = settings.command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let mut tuner = Tuner {
        settings,
        observer,
        runner: Runner::new(recorder, settings, observer),
        scratch: scratch.map_err(|error| format!("cannot make a temporary folder: {error}"))?,
        scratch_files: 0,
        expected: Expected::default(),
        classes: Classes::default(),
        unchanged: Setup { words: settings.command.clone(), ..Setup::default() },
        jvm: Jvm::default(),
        kept: Kept::default(),
        tuning: Tuning { command: masked_words(&words), ..Tuning::default() },
    };
    match tuner.run() {
        Err(Halt::Failed(reason)) if tuner.tuning.trials.is_empty() => return Err(reason),
        Err(Halt::OutOfTime) if tuner.tuning.startup_ns.is_none() => {
            return Err("the budget ran out before the command had been recorded\ngive a larger --budget or, if the command does not end by itself, --until-output".into());
        }
        Err(Halt::Failed(reason)) => tuner
            .tuning
            .unseen
            .push(format!("The remaining trials, because {}.", reason.lines().next().unwrap_or_default())),
        Err(Halt::OutOfTime) => tuner.tuning.unseen.push("The remaining trials: the budget ran out.".into()),
        Err(Halt::Interrupted) | Ok(()) => {}
    }
    Ok(tuner.finish())
}

impl Tuner<'_> {
    fn run(&mut self) -> Result<(), Halt> {
        let (recording, requests) = self.record()?;
        let (is_named, tries_everything) = (!requests.is_empty(), self.settings.tries_everything());
        if self.settings.cache || tries_everything {
            self.try_caches(&recording, is_named || tries_everything)?;
        }
        // A change that was named goes before the quick compiler, which usually beats those that were not.
        if tries_everything {
            self.try_quick_compiler([0.15, 0.0])?;
        }
        if is_named || tries_everything {
            self.try_code(requests)?;
        }
        if self.settings.cache {
            self.try_quick_compiler([1.0, 0.5])?;
        }
        self.measure_afresh()
    }

    /// Returns the median of a few ordinary recordings.
    fn record(&mut self) -> Result<(Scenario, Requests), Halt> {
        let unchanged = self.unchanged.clone();
        // It fills the system's file cache, and whatever the program keeps between runs.
        let watch =
            if Obstacle::archive_in(&unchanged.words).is_some() { Watch::Training } else { Watch::Plain };
        let warm_up = self.runner.run("the warm-up", &unchanged, watch)?;
        self.runner.require_success(&warm_up)?;
        let began = self.runner.elapsed();
        let (log, first) = self.run_unchanged("recording", Watch::Copying(Depth::Ordinary))?;
        let requests =
            Requests::resolve(self.settings, &first.scenario, &self.classes).map_err(Halt::Failed)?;
        let ([home, class_path], recording) =
            (log.home_and_class_path().unwrap_or_default(), first.scenario.info().recording.as_ref());
        let is_native = recording
            .is_some_and(|recording| recording.backend.as_deref() == Some(clinit_agent::option::NATIVE));
        self.jvm = Jvm { home: home.into(), class_path: class_path.into(), is_native, main: None };
        self.tuning.jvm = recording.and_then(|recording| recording.jvm.clone());
        self.runner.usual = self.runner.elapsed() - began;

        let (began, mut scenarios) = (self.runner.elapsed(), vec![first.scenario]);
        self.tuning.startup_ns = median(&scenarios).ok().map(|(_, startup_ns)| startup_ns);
        let more = self.affordable_runs(4, 2);
        for _ in 0..more {
            scenarios.push(self.run_unchanged("recording", Watch::Timed)?.1.scenario);
        }
        self.runner.usual = (self.runner.elapsed() - began) / more;
        if self.settings.budget.is_none() {
            self.runner.allowance =
                self.runner.allowance.min(USUAL_PLAN.0.max(self.runner.usual * USUAL_PLAN.1));
        }
        let (scenario, startup_ns) = median(&scenarios).map_err(|mistake| Halt::Failed(mistake.message))?;
        self.tuning.startup_ns = Some(startup_ns);
        Ok((scenario.clone(), requests))
    }

    /// As many runs as a twentieth of the time has room for.
    fn affordable_runs(&self, most: u32, fewest: u32) -> u32 {
        (self.runner.allowance.div_duration_f64(self.runner.usual * 20) as u32).clamp(fewest, most)
    }

    fn run_unchanged(&mut self, doing: &str, watch: Watch) -> Result<(EventLog, Recorded), Halt> {
        let ran = self.runner.run(doing, &self.unchanged, watch)?;
        if let Err(reason) = &ran.jvm {
            return Err(Halt::Failed(reason.clone()));
        }
        self.runner.require_success(&ran)?;
        self.expected.learn(&ran.transcript);
        let jvm = ran.jvm.map_err(Halt::Failed)?;
        self.classes.add(jvm.0.class_files());
        Ok(jvm)
    }

    fn scratch_file(&mut self, name: &str) -> PathBuf {
        self.scratch_files += 1;
        self.scratch.path().join(format!("{}-{name}", self.scratch_files))
    }

    fn least_gain_ns(&self) -> u64 {
        self.tuning.startup_ns.unwrap_or(0) / LEAST_GAIN
    }

    /// What is left before the time for the last measurement begins.
    fn working_time(&self) -> Duration {
        let set_aside = (self.runner.usual * 2 * best::LOOKS[0] as u32).min(self.runner.allowance / 4);
        self.runner.left().saturating_sub(set_aside)
    }

    /// The outcomes of `heads` against `base`, in at most these shares of the working time: see [`Rules::time`].
    fn contest(
        &mut self,
        title: &str,
        shares: [f64; 2],
        base: &Setup,
        heads: &[&Setup],
    ) -> (Vec<Outcome>, Option<Halt>) {
        // A cache makes a run shorter, by up to about half.
        let runs =
            [base].iter().chain(heads).map(|setup| if setup.has_cache { 0.6 } else { 1.0 }).sum::<f64>()
                * FEWEST_ROUNDS as f64;
        let time = if self.tuning.trials.is_empty() { self.runner.left() } else { self.working_time() };
        if self.runner.usual.mul_f64(runs) > time {
            return (vec![Outcome::not_tried(NO_ROOM); heads.len()], None);
        }
        let rules =
            self.rules(title, LOOKS, shares.map(|share| self.working_time().mul_f64(share)), base, heads);
        contest::contest(&mut self.runner, &mut self.expected, rules, base, heads)
    }

    /// Recordings give the gate its unchanged classes to see through noise with. A change of flags leaves none unchanged,
    /// and the portable back end would take classes out of a cache.
    fn rules<'t>(
        &self,
        title: &'t str,
        looks: [usize; 3],
        time: [Duration; 2],
        base: &Setup,
        heads: &[&Setup],
    ) -> Rules<'t> {
        let any = |test: fn(&Setup) -> bool| test(base) || heads.iter().any(|head| test(head));
        let is_plain = !any(|setup| !setup.substitutes.is_empty())
            || (any(|setup| setup.has_cache) && !self.jvm.is_native);
        Rules { title, looks, is_plain, time, least_gain_ns: self.least_gain_ns() }
    }

    /// Returns its position.
    fn conclude(&mut self, change: Edit, predicted: Option<Saving>, outcome: Outcome) -> usize {
        self.add_trial(Trial { change, predicted, outcome, again: None, screening: None })
    }

    fn add_trial(&mut self, trial: Trial) -> usize {
        self.observer.concluded(&trial);
        self.tuning.trials.push(trial);
        self.tuning.trials.len() - 1
    }

    fn finish(mut self) -> (Tuning, Option<i32>) {
        self.settle_for_what_is_known();
        let signal = self.runner.interruption();
        let compared = match (self.settings.until_output.is_some(), self.runner.has_cut_output) {
            (_, true) => "in the first MiB of its output",
            (true, _) => "in its output up to the match",
            _ => "in its exit status and its output",
        };
        if !self.tuning.trials.is_empty() {
            self.tuning.unseen.push(format!(
                "Other inputs, and files that the program writes: only this command was compared, {compared}. Read the lines of a change before you keep it."
            ));
        }
        (self.tuning.runs, self.tuning.elapsed_ns) =
            (self.runner.runs, self.runner.elapsed().as_nanos() as u64);
        (Tuning { is_interrupted: signal.is_some(), ..self.tuning }, signal)
    }
}
