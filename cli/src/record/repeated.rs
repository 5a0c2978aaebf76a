//! `clinit record --runs`.

use std::{path::Path, process::ExitCode};

use anyhow::Result;
use clinit_report::text::{count, time};
use clinit_runtime::simulate;
use clinit_stats::Spread;

use super::{
    Args,
    folder::SeriesFolder,
    progress::Echo,
    series::{Series, Stop},
};
use crate::console;

pub fn run(args: &Args, runs: u32, path: &Path) -> Result<ExitCode> {
    // First, since it takes over the signals: none may end the process while the folder holds a draft.
    let series = Series::new(args.options(), &args.expect_status, u64::from(runs) + 1, Echo::Always)
        .map_err(Stop::unrecorded);
    let mut folder = SeriesFolder::open(path, runs)?;
    let mut startups_ns = Vec::new();
    let outcome = series.and_then(|series| fill(series, args, runs, &mut folder, &mut startups_ns));
    if let Err(stop) = &outcome {
        console::error(&stop.reason);
    }
    let keeps_earlier = outcome.is_err() && folder.has_earlier_series();
    let place = folder.close(outcome.is_ok())?;
    if let Some(spread) = Spread::of(startups_ns.iter().copied()) {
        let [min, median, p90, max] = [spread.min, spread.p50, spread.p90, spread.max].map(time);
        console::note(format_args!(
            "recorded {}{} in {}: median startup {median}, min {min}, p90 {p90}, max {max}",
            if outcome.is_ok() { String::new() } else { format!("{} of ", startups_ns.len()) },
            count(runs as usize, "run"),
            place.display(),
        ));
    }
    if keeps_earlier {
        console::note(format_args!("the earlier series in {} is unchanged", path.display()));
    }
    Ok(outcome.map_or_else(|stop| stop.status.into(), |()| ExitCode::SUCCESS))
}

fn fill(
    mut series: Series,
    args: &Args,
    runs: u32,
    folder: &mut SeriesFolder,
    startups_ns: &mut Vec<u64>,
) -> Result<(), Stop> {
    series.run("the warm-up", &args.command)?;
    for number in 1..=runs {
        let label = format!("run {number} of {runs}");
        let jvms = series.run(&label, &args.command)?;
        let main = &jvms[0].recorded;
        if jvms.len() > 1 {
            series.warn_once(format_args!(
                "the command started {} JVMs: the folder gets {}, and the others go into jvm-2 and so on",
                jvms.len(),
                main.main
            ));
        }
        let run = simulate(&main.scenario, &Default::default()).map_err(Stop::unrecorded)?;
        let startup_ns =
            run.startup_ns().ok_or_else(|| Stop::failure(format_args!("{label} deadlocked"), 1))?;
        folder.add(number, &jvms, args.keep_events).map_err(Stop::unrecorded)?;
        startups_ns.push(startup_ns);
    }
    Ok(())
}
