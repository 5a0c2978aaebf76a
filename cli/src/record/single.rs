//! `clinit record` without `--runs`.

use std::{path::Path, process::ExitCode};

use anyhow::{Context, Result};
use clinit_analysis::{CriticalPath, Crowding};
use clinit_capture::{Conclusion, Milestone};
use clinit_report::{
    provenance::busy_machine,
    text::{count, time},
};
use clinit_runtime::simulate;

use super::{
    Args, NOTHING_RECORDED, OUT_OF_TIME,
    files::RecordingFiles,
    hang::Account,
    jvms::{self, Jvm, Missing},
};
use crate::{console, interrupt, jvm_choice, output::Output, side_files::numbered, status, stuck};

pub fn run(args: &Args, path: &Path) -> Result<ExitCode> {
    let inputs: Vec<_> = args.command.iter().map(Path::new).collect();
    let files = RecordingFiles::check(path, &inputs, args.keep_events)?;
    let give_up = || {
        Output::new(Some(path), &[])
            .iter()
            .filter(|_| path.exists())
            .for_each(|output| output.note_unwritten("recording"));
        Ok(NOTHING_RECORDED.into())
    };
    let recorded = interrupt::recorder().and_then(|mut recorder| {
        Ok((recorder.record(&args.command, &args.options(), console::note)?, recorder.interruption()))
    });
    let Ok((capture, signal)) = recorded.inspect_err(|error| console::error(error)) else { return give_up() };
    if signal.is_some() && capture.logs.is_empty() {
        console::error("the command was interrupted before it started a JVM");
        return give_up();
    }
    let (status, matched) = (capture.status, capture.matched);
    let expired = args.time_limit.filter(|_| capture.timed_out);
    expired.inspect(|&limit| console::error(jvms::out_of_time(limit)));
    let (mut jvms, missing) = jvms::of(capture);
    missing.iter().for_each(|missing| console::error(&missing.reason));
    // A launcher's probe must not stand in for the program that could not be recorded.
    if !missing.is_empty() {
        jvms.retain(|jvm| jvm.recorded.main != clinit_capture::Recorded::NO_PROGRAM);
    }

    let is_choice_known = put_chosen_first(args, &mut jvms);
    let (files, conflict) = files.recheck(args.keep_events)?;
    conflict.iter().for_each(|error| {
        let reason = format!("{error:#}");
        console::warning(format_args!(
            "the recording gets another name: {}",
            reason.lines().next().unwrap_or_default()
        ))
    });
    if save(args, &files, &jvms, &missing)? == 0 {
        return give_up();
    }
    let status = match (&args.until_output, jvms[0].recorded.milestone) {
        _ if !is_choice_known => status::BAD_INPUT,
        _ if expired.is_some() => OUT_OF_TIME,
        (None, _) if args.jvm.is_none() && missing.iter().any(|missing| missing.is_refused) => {
            NOTHING_RECORDED
        }
        (None, _) => status,
        (Some(pattern), _) if !matched => {
            let (reason, status) = jvms::unmatched(pattern, status);
            console::error(reason);
            status
        }
        (Some(_), None) if args.jvm.is_none() => {
            console::error(jvms::NO_MILESTONE);
            NOTHING_RECORDED
        }
        (Some(_), milestone) => {
            if milestone == Some(Milestone::TimeOnly) {
                console::warning(jvms::TIME_ONLY);
            }
            0
        }
    };
    Ok(status.into())
}

/// Returns false if `--jvm` fits none. The run is not lost over that.
fn put_chosen_first(args: &Args, jvms: &mut [Jvm]) -> bool {
    if jvms.is_empty() {
        return true;
    }
    let all = jvms::candidates(jvms);
    let asked = jvm_choice::choose(&all, args.jvm.as_ref()).inspect_err(|error| console::error(error)).ok();
    let chosen = asked.or_else(|| jvm_choice::best(&all, |_| true)).unwrap_or_default();
    jvms[..=chosen].rotate_right(1);
    if jvms.len() > 1 {
        console::note(format_args!(
            "the command started {} JVMs, and each gets its own file; the first is of {}, and --jvm picks another",
            jvms.len(),
            jvms[0].title()
        ));
    }
    asked.is_some()
}

/// Returns how many scenarios were saved.
fn save(args: &Args, files: &RecordingFiles, jvms: &[Jvm], missing: &[Missing]) -> Result<usize> {
    let report =
        |result: Result<()>| result.inspect_err(|error| console::error(format_args!("{error:#}"))).is_ok();
    let paths = (1..).map(|number| numbered(&files.first, number));
    let mut saved = 0;
    for (jvm, path) in jvms.iter().zip(paths.clone()) {
        let is_saved = report(jvm.save(&path));
        if saved == 0 {
            if !is_saved {
                // The earlier recording stays whole.
                return Ok(0);
            }
            files.remove_earlier()?;
        }
        saved += usize::from(is_saved && report(summarize(jvm, &path, saved == 0)));
    }
    if args.keep_events {
        let logs =
            jvms.iter().map(|jvm| &jvm.log).chain(missing.iter().filter_map(|missing| missing.log.as_ref()));
        logs.zip(paths).for_each(|(log, path)| _ = report(jvms::save_events(log, &path)));
    }
    Ok(saved)
}

fn summarize(jvm: &Jvm, path: &Path, is_first: bool) -> Result<()> {
    let recorded = &jvm.recorded;
    let run = simulate(&recorded.scenario, &Default::default()).context("the recording does not replay")?;
    let recording = recorded.scenario.info().recording.as_ref();
    let ready = recorded.milestone.and(run.startup_ns()).map(|ns| format!(", ready at {}", time(ns)));
    console::note(format_args!(
        "recorded {} in {}: {} initialized, with {} of self time in a run of {}{} ({} back end)",
        jvm.title(),
        path.display(),
        count(run.classes.len(), "class"),
        time(run.total.self_ns),
        time(run.wall_ns),
        ready.unwrap_or_default(),
        recording.and_then(|recording| recording.backend.as_deref()).unwrap_or("unknown"),
    ));
    if is_first {
        let crowding =
            Crowding::of(&recorded.scenario, &run, &CriticalPath::of(&run)).filter(Crowding::is_busy);
        jvm.fallback()
            .into_iter()
            .chain(crowding.map(|busy| busy_machine(busy, 1, 1)))
            .for_each(console::warning);
    }
    jvm.loss().iter().for_each(console::warning);
    match recorded.conclusion {
        Conclusion::Killed if recorded.milestone.is_none() => {
            console::warning("the JVM was killed or crashed, and the recording ends there")
        }
        Conclusion::OutOfSpace => {
            console::warning("the events ran out of space, and the recording ends early")
        }
        _ => {}
    }
    let account = Account::of(&jvm.log);
    match (&account, stuck::deadlock(&recorded.scenario, &run)) {
        (Some(Account { is_deadlock: true, .. }), _) => console::warning("the program was deadlocked"),
        (_, Some(waits)) => {
            console::warning(format_args!("the program was deadlocked: {waits}; `clinit run` shows more"))
        }
        _ if recorded.milestone.is_none() => {
            stuck::unfinished(&recorded.scenario, &run).into_iter().for_each(console::warning)
        }
        _ => {}
    }
    if let Some(account) = account {
        console::note(format_args!("its threads at the time limit:\n{}", account.text));
    }
    Ok(())
}
