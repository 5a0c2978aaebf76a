//! `clinit record --runs`.

use std::{path::Path, process::ExitCode};

use anyhow::Result;
use clinit_analysis::{CriticalPath, Crowding};
use clinit_report::{
    provenance::busy_machine,
    text::{count, time},
};
use clinit_runtime::{Series, simulate};

use super::{
    Args,
    folder::SeriesFolder,
    progress::Echo,
    runner::{Cause, Runner, Stop},
};
use crate::console;

pub fn run(args: &Args, runs: u32, path: &Path) -> Result<ExitCode> {
    // First, since it takes over the signals: none may end the process while the folder holds a draft.
    let runner = Runner::new(args.options(), args.jvm.clone(), &args.expect_status, Echo::Always)
        .map_err(Stop::unrecorded);
    let (mut folder, mut series) = (SeriesFolder::open(path, runs)?, Series::default());
    let outcome = runner.and_then(|runner| fill(runner, args, runs, &mut folder, &mut series));
    let whole_runs = series.runs().len();
    let mut has_deadlock = false;
    if let Err(stop) = &outcome {
        console::error(&stop.reason);
        if let Cause::Deadlock(jvm) = &stop.cause {
            let saved = folder.add(whole_runs as u32 + 1, std::slice::from_ref(jvm), args.keep_events);
            has_deadlock = saved.inspect_err(|error| console::error(format_args!("{error:#}"))).is_ok();
        }
    }
    let keeps_earlier = outcome.is_err() && folder.has_earlier_series();
    let place = folder.close(outcome.is_ok())?;
    if let Some(spread) = series.spread() {
        let [min, median, p90, max] = [spread.min, spread.p50, spread.p90, spread.max].map(time);
        console::note(format_args!(
            "recorded {}{} in {}: median startup {median}, min {min}, p90 {p90}, max {max}",
            if outcome.is_ok() { String::new() } else { format!("{whole_runs} of ") },
            count(runs as usize, "run"),
            place.display(),
        ));
    }
    if let Some((typical, busy)) = Crowding::busy_among(series.runs().iter().flatten().copied()) {
        console::warning(busy_machine(typical, busy, whole_runs));
    }
    if has_deadlock {
        console::note(format_args!("the run that deadlocked is the last in {}", place.display()));
    }
    if keeps_earlier {
        console::note(format_args!("the earlier series in {} is unchanged", path.display()));
    }
    Ok(outcome.map_or_else(|stop| stop.status.into(), |()| ExitCode::SUCCESS))
}

fn fill(
    mut runner: Runner,
    args: &Args,
    runs: u32,
    folder: &mut SeriesFolder,
    series: &mut Series<Option<Crowding>>,
) -> Result<(), Stop> {
    runner.progress.expect(u64::from(runs) + 1);
    let mut subject = runner.warm_up("the warm-up", args.command.clone())?;
    for number in 1..=runs {
        let label = format!("run {number} of {runs}");
        let mut jvms = runner.run(&label, &mut subject)?;
        if jvms.len() > 1 {
            runner.warn_once(format_args!(
                "the command started {} JVMs: the folder gets {}, and the others go into jvm-2 and so on; --jvm picks another",
                jvms.len(),
                jvms[0].title()
            ));
        }
        let scenario = &jvms[0].recorded.scenario;
        let run = simulate(scenario, &Default::default()).map_err(Stop::unrecorded)?;
        if run.startup.is_none() {
            let cause = Cause::Deadlock(Box::new(jvms.swap_remove(0)));
            return Err(Stop { reason: format!("{label} deadlocked"), status: 1, cause });
        }
        folder.add(number, &jvms, args.keep_events).map_err(Stop::unrecorded)?;
        series.push(run.startup_ns(), Crowding::of(scenario, &run, &CriticalPath::of(&run)));
    }
    Ok(())
}
