//! What was run and how it ended, which the other reports of a run begin with too.

use std::io::{self, Write};

use clinit_runtime::{Blocker, Ending, Engine, Stuck, ThreadRun};

use super::RunReport;
use crate::{
    grid::{ALARM, BOLD, DIM},
    provenance::jvm_of_several,
    text::{count, printable, shortened, time},
};

impl RunReport<'_> {
    pub(crate) fn write_headline(&self, out: &mut dyn Write) -> io::Result<()> {
        let (run, milestone) = (self.run, self.milestone());
        writeln!(out, "{DIM}{}{DIM:#}", self.facts().join(", "))?;
        match &run.startup {
            Some(startup) => {
                write!(out, "{BOLD}Startup: {}{BOLD:#} to {milestone}", time(startup.at_ns))?;
                if time(run.wall_ns) != time(startup.at_ns) {
                    write!(out, "; the run ends at {}", time(run.wall_ns))?;
                }
                writeln!(out)?;
            }
            None => writeln!(out, "{BOLD}Startup never reaches {milestone}{BOLD:#}")?,
        }
        for mark in run.marks.iter().filter(|mark| self.launch().is_some() && Some(mark.mark) != run.until) {
            writeln!(
                out,
                "The mark {} is at {}",
                printable(self.scenario.mark_name(mark.mark)),
                time(mark.at_ns)
            )?;
        }
        self.recordings.iter().try_for_each(|recordings| recordings.write_line(out))?;
        match run.deadlock.iter().map(|stuck| stuck.since_ns).max() {
            Some(since_ns) => writeln!(out, "\n{ALARM}Deadlock{ALARM:#} at {}", time(since_ns)),
            None => Ok(()),
        }
    }

    /// What was run, and how.
    pub(crate) fn facts(&self) -> Vec<String> {
        let Self { scenario, run, .. } = *self;
        let info = scenario.info();
        let facts = [
            info.name.as_deref().map(|name| shortened(name, 60)),
            info.jvm_of_several().map(jvm_of_several),
            Some(match info.origin {
                clinit_runtime::Origin::Estimated => "estimated from bytecode, not measured".into(),
                origin => origin.as_str().into(),
            }),
            info.recording
                .as_ref()
                .and_then(|recording| recording.jvm.as_deref())
                .map(|jvm| shortened(jvm, 60)),
            info.observed
                .android
                .as_ref()
                .and_then(|app| app.api_level)
                .map(|level| format!("API level {level}")),
            self.launch()
                .and_then(|launch| launch.kind.as_deref())
                .map(|kind| format!("{} start", shortened(kind, 10))),
            self.launch().map(|_| "classes are timed by their loading, not their initializers".into()),
            info.recording
                .as_ref()
                .filter(|it| it.is_sampled())
                .map(|_| "sampled, so most initializers are missing".into()),
            (self.engine == Engine::Threads).then(|| "on real threads".into()),
            self.scheduled.then(|| "by a schedule, one thread at a time".into()),
            run.cores.map(|cores| count(cores.get() as usize, "core")),
        ];
        facts.into_iter().flatten().collect()
    }

    pub(crate) fn milestone(&self) -> String {
        let Self { scenario, run, .. } = *self;
        let main_ended =
            |main: &ThreadRun| main.thread == scenario.threads()[0] && main.ending != Ending::Unfinished;
        match run.until {
            Some(mark) => format!("the mark {}", printable(scenario.mark_name(mark))),
            None if run.startup.is_some() && !run.threads.iter().any(main_ended) => {
                "the end of the run".into()
            }
            None => "the end of the main thread".into(),
        }
    }

    pub(crate) fn write_stuck(&self, out: &mut dyn Write, deadlock: &[Stuck]) -> io::Result<()> {
        let show = |text: &str| printable(text).into_owned();
        deadlock.iter().try_for_each(|stuck| writeln!(out, "  {}", self.stuck_line(stuck, &show)))
    }

    /// What a thread waits for, with the user's text passed through `show`.
    pub(crate) fn stuck_line(&self, stuck: &Stuck, show: &dyn Fn(&str) -> String) -> String {
        let scenario = self.scenario;
        let within =
            stuck.within.map(|class| format!(", initializing {},", show(scenario.class_name(class))));
        let holder = match (stuck.waits_for, stuck.held_by) {
            (Blocker::Thread(_), _) => " to end".into(),
            (_, Some(holder)) => format!(", held by {}", show(scenario.thread_name(holder))),
            (_, None) => ", which nobody can signal".into(),
        };
        let (thread, name) =
            (show(scenario.thread_name(stuck.thread)), show(scenario.blocker_name(stuck.waits_for)));
        format!(
            "{thread}{} waits for the {} {name}{holder}",
            within.unwrap_or_default(),
            stuck.waits_for.kind()
        )
    }
}
