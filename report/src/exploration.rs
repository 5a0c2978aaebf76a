//! The answer to `check` of a scenario.

use std::io::{self, Write};

use clinit_analysis::hazards::ScenarioFinding;
use clinit_runtime::{
    ClassId, Ending, Exploration, Mistake, Operation, Options, Origin, Run, Scenario, Schedule, TurnTaken,
    Verdict, replay,
};
use foldhash::HashSet;
use serde::Serialize;

use crate::{
    RunReport,
    grid::{ALARM, BOLD, DIM, write_grid},
    json::{VERSION, write_json},
    run::StuckThread,
    text::{count, printable, shortened, thousands},
};

/// Of a turn with more operations, the table shows this many at each end.
const TURN_END: usize = 4;

/// A search of one scenario's schedules, ready to be written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExplorationReport<'a> {
    /// The commands that replay the deadlock, for the table.
    #[doc(hidden)]
    pub commands: Vec<String>,
    /// If the scenario stands for a folder: its file's name, and how many of the folder's were searched.
    #[doc(hidden)]
    pub of_folder: Option<(&'a str, usize)>,
    scenario: &'a Scenario,
    exploration: &'a Exploration,
    deadlock: Option<Deadlock<'a>>,
}

#[derive(Clone, Debug)]
struct Deadlock<'a> {
    schedule: &'a Schedule,
    turns: Vec<TurnTaken>,
    run: Run,
}

#[derive(Serialize)]
struct ExplorationJson<'a> {
    version: u32,
    name: Option<&'a str>,
    origin: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    recordings: Option<FolderJson<'a>>,
    verdict: &'static str,
    coverage: Coverage,
    switches: Option<usize>,
    schedule: Option<&'a Schedule>,
    deadlock: Vec<StuckThread<'a>>,
    findings: Vec<Finding<'a>>,
}

#[derive(Serialize)]
struct FolderJson<'a> {
    count: usize,
    replayed: &'a str,
}

#[derive(Serialize)]
struct Coverage {
    states: u64,
    complete: bool,
    safe_switches: Option<usize>,
}

#[derive(Serialize)]
struct Finding<'a> {
    id: String,
    kind: &'static str,
    hazard: &'static str,
    classes: Vec<&'a str>,
    entries: Vec<&'a str>,
    reach: &'static str,
    proved: bool,
}

impl<'a> ExplorationReport<'a> {
    /// The report of a search. It replays the deadlock, if there is one.
    ///
    /// # Errors
    /// If the search was of another scenario.
    pub fn new(scenario: &'a Scenario, exploration: &'a Exploration) -> Result<Self, Mistake> {
        let deadlock = match &exploration.verdict {
            Verdict::Deadlock(schedule) => {
                let run = replay(scenario, schedule, &Options::default())?;
                Some(Deadlock { schedule, turns: schedule.turns(scenario)?, run })
            }
            _ => None,
        };
        Ok(Self { commands: Vec::new(), of_folder: None, scenario, exploration, deadlock })
    }

    /// Writes the report as JSON.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let &Exploration { ref verdict, states, complete, safe_switches, .. } = self.exploration;
        let (scenario, deadlock) = (self.scenario, self.deadlock.as_ref());
        let report = ExplorationJson {
            version: VERSION,
            name: scenario.info().name.as_deref(),
            origin: scenario.info().origin.as_str(),
            recordings: self.of_folder.map(|(replayed, count)| FolderJson { count, replayed }),
            verdict: match verdict {
                Verdict::Deadlock(_) => "deadlock",
                Verdict::NonePossible => "none-possible",
                Verdict::NoneFound => "none-found",
                _ => "budget-spent",
            },
            coverage: Coverage { states, complete, safe_switches },
            switches: deadlock.map(|deadlock| deadlock.schedule.switches()),
            schedule: deadlock.map(|deadlock| deadlock.schedule),
            deadlock: (deadlock.into_iter())
                .flat_map(|found| RunReport::new(scenario, &found.run).stuck_threads(&found.run.deadlock))
                .collect(),
            findings: Vec::from_iter(
                deadlock.and_then(|found| ScenarioFinding::of(scenario, &found.run)).map(finding),
            ),
        };
        write_json(out, &report)
    }

    /// Writes the report as styled text.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        let (scenario, info) = (self.scenario, self.scenario.info());
        let &Exploration { ref verdict, states, complete, safe_switches, .. } = self.exploration;
        let facts = [
            info.name.as_deref().map(|name| shortened(name, 60)),
            Some(info.origin.as_str().into()),
            Some(count(scenario.graph().declared().count(), "class")),
            Some(count(scenario.threads().len(), "thread")),
            self.of_folder.map(|(file, searched)| {
                format!("{} of {} searched", printable(file), count(searched, "file"))
            }),
        ];
        writeln!(out, "{DIM}{}{DIM:#}", facts.into_iter().flatten().collect::<Vec<_>>().join(", "))?;
        let states = count(states as usize, "state");
        let safe = safe_switches.map(|most| format!("No schedule with up to {} deadlocks. ", switches(most)));
        let safe = safe.unwrap_or_default();
        if let Some(deadlock) = &self.deadlock {
            let switches = switches(deadlock.schedule.switches());
            write!(out, "{ALARM}Deadlock{ALARM:#} after {switches} between threads")?;
            match complete {
                true => writeln!(out, ", the fewest possible ({states})")?,
                false => writeln!(
                    out,
                    ", the fewest found in {states}\n{safe}A larger --budget may find a shorter one."
                )?,
            }
            return self.write_deadlock(out, deadlock);
        }
        match verdict {
            Verdict::NonePossible => {
                writeln!(out, "{BOLD}No deadlock is possible{BOLD:#}: every schedule is covered ({states})")?
            }
            Verdict::NoneFound => {
                writeln!(out, "{BOLD}No deadlock found{BOLD:#} in any schedule of this scenario ({states})")?
            }
            _ => writeln!(
                out,
                "{BOLD}Undecided{BOLD:#}: the budget of {states} is spent\n{safe}Raise --budget to go further."
            )?,
        }
        let gap = match info.origin {
            Origin::Written => return Ok(()),
            Origin::Estimated => "an estimate lacks the uses that were not followed or seemed unlikely",
            Origin::Traced => "a trace lacks each use of a class that did not come first",
            _ => "a recording lacks each use of a class that did not come first",
        };
        writeln!(
            out,
            "The program may still deadlock: {gap}.\nTo check its code, give `clinit check` the jars or the APK."
        )
    }

    fn write_deadlock(
        &self,
        out: &mut dyn Write,
        Deadlock { turns, run, .. }: &Deadlock<'_>,
    ) -> io::Result<()> {
        let scenario = self.scenario;
        let unfinished = run.classes.iter().filter(|class| class.ending == Ending::Unfinished);
        let held: HashSet<ClassId> = unfinished.map(|class| class.class).collect();
        let mut rows = Vec::new();
        for (number, turn) in (1..).zip(turns) {
            let mut head = [number.to_string(), shortened(scenario.thread_name(turn.thread), 40)];
            for line in self.lines(turn, &held) {
                rows.push(std::mem::take(&mut head).into_iter().chain([line]).collect());
            }
        }
        writeln!(out)?;
        write_grid(out, &["turn", "<thread", "<does"], rows)?;
        writeln!(out, "\n{BOLD}Then, for good{BOLD:#}")?;
        RunReport::new(scenario, run).write_stuck(out, &run.deadlock)?;
        if scenario.info().origin != Origin::Written {
            writeln!(
                out,
                "\nThe scenario is {}, and may lack something that rules this order out.",
                scenario.info().origin.as_str()
            )?;
        }
        if !self.commands.is_empty() {
            writeln!(out, "\n{BOLD}To replay it{BOLD:#}")?;
        }
        self.commands.iter().try_for_each(|command| writeln!(out, "  {}", printable(command)))
    }

    /// A turn in words. Classes that are not `held` in the end are only counted.
    fn lines(&self, turn: &TurnTaken, held: &HashSet<ClassId>) -> Vec<String> {
        let words = |operation: Operation, ending: &str| {
            let (verb, name) = operation.words(self.scenario);
            format!("{verb}{ending} {}", printable(name)).trim_end().to_owned()
        };
        let is_passing =
            |operation: &Operation| matches!(operation, Operation::Claim(class) if !held.contains(class));
        let line = |run: &[Operation]| match *run {
            [only] if is_passing(&only) => format!("initializes {}", printable(only.words(self.scenario).1)),
            [only] => words(only, "s"),
            _ => format!("initializes {}", count(run.len(), "class")),
        };
        let mut lines: Vec<_> = turn.did.chunk_by(|a, b| is_passing(a) && is_passing(b)).map(line).collect();
        if lines.len() > 2 * TURN_END + 1 {
            let hidden = TURN_END..lines.len() - TURN_END;
            lines.splice(hidden.clone(), [format!("… {} more", thousands(hidden.len()))]);
        }
        lines.extend(turn.next.map(|next| match (turn.waits, next) {
            (true, Operation::Await(_)) => words(next, "s"),
            (true, _) => format!("waits to {}", words(next, "")),
            (false, _) => format!("is held back before it can {}", words(next, "")),
        }));
        lines
    }
}

fn switches(number: usize) -> String {
    format!("{} switch{}", thousands(number), if number == 1 { "" } else { "es" })
}

fn finding(ScenarioFinding { id, hazard, classes, entries, .. }: ScenarioFinding<'_>) -> Finding<'_> {
    Finding {
        id,
        kind: hazard.kind(),
        hazard: hazard.as_str(),
        classes,
        entries,
        reach: "public",
        proved: false,
    }
}
