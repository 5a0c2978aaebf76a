//! `clinit check` of a scenario: a search of its schedules.

use std::{
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Result, bail};
use clinit_report::ExplorationReport;
use clinit_runtime::{Budget, Exploration, Format, Scenario, Verdict, explore};

use crate::{args::TableOrJson, console, input, output::Output, status};

const DEFAULT_BUDGET: u64 = 1_000_000;

#[derive(clap::Args)]
#[command(next_help_heading = "For a scenario")]
pub struct ScenarioFlags {
    /// Give up after this many states, of up to 150 bytes each [default: 1000000]
    #[arg(long, value_name = "STATES", value_parser = clap::value_parser!(u64).range(1..))]
    budget: Option<u64>,
    /// Save the schedule that deadlocks, for `clinit run --schedule`
    #[arg(long, value_name = "FILE")]
    write_schedule: Option<PathBuf>,
}

impl ScenarioFlags {
    pub fn is_empty(&self) -> bool {
        self.budget.is_none() && self.write_schedule.is_none()
    }
}

/// Whether it is a scenario's file, or a folder of them. A folder of classes may hold .json resources as well.
pub fn is_scenario(path: &Path) -> bool {
    let Ok(entries) = fs::read_dir(path) else { return Format::of(path).is_ok() || input::is_stdin(path) };
    let may_be_code = |path: PathBuf| path.is_dir() || input::is_code(&path);
    let mut visible = entries.flatten().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    input::files(path).is_ok() && !visible.any(|entry| may_be_code(entry.path()))
}

struct Searched<'a> {
    file: &'a Path,
    scenario: Scenario,
    exploration: Exploration,
}

impl Searched<'_> {
    /// Of a folder, the first file with the gravest answer is shown.
    fn gravity(&self) -> u8 {
        match self.exploration.verdict {
            Verdict::NonePossible => 0,
            Verdict::NoneFound => 1,
            Verdict::Deadlock(_) => 3,
            _ => 2,
        }
    }
}

pub fn run(path: &Path, flags: &ScenarioFlags, output: &Output, format: TableOrJson) -> Result<ExitCode> {
    let files = input::files(path)?;
    let destination =
        flags.write_schedule.as_deref().map(|to| destination(to, path, &files, output)).transpose()?;
    let search = |file| {
        let scenario = input::Input::from_file(file)?.scenario;
        let exploration = explore(&scenario, Budget::states(flags.budget.unwrap_or(DEFAULT_BUDGET)));
        anyhow::Ok(Searched { file, scenario, exploration })
    };
    let mut gravest = search(&files[0])?;
    for file in &files[1..] {
        let searched = search(file)?;
        if searched.gravity() > gravest.gravity() {
            gravest = searched;
        }
    }
    let Searched { file, scenario, exploration } = &gravest;

    match (&exploration.verdict, destination) {
        (Verdict::Deadlock(schedule), Some(destination)) => destination.write(|out| schedule.write(out))?,
        (_, Some(_)) => console::note("no deadlock was found, so no schedule is written"),
        (_, None) => {}
    }
    let mut report = ExplorationReport::new(scenario, exploration)?;
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    report.of_folder = path.is_dir().then_some((&name, files.len()));
    report.commands = replay_commands(file, flags);
    match format {
        TableOrJson::Table => output.write_styled(|out| report.write_table(out))?,
        TableOrJson::Json => output.write(|out| report.write_json(out))?,
    }
    Ok(match exploration.verdict {
        Verdict::BudgetSpent => status::undecided(output, "the search ran out of budget; raise --budget"),
        Verdict::Deadlock(_) => status::finding(output, format_args!("a schedule of {name} deadlocks")),
        _ => ExitCode::SUCCESS,
    })
}

/// Checks where the schedule goes, before the search.
fn destination(to: &Path, input: &Path, files: &[PathBuf], report: &Output) -> Result<Output> {
    let destination = Output::new(Some(to), &files.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
    match (&destination, report) {
        (Output::Stdout, Output::Stdout) => {
            bail!("the report goes to standard output; give the schedule a file")
        }
        _ if destination.is_same_file(report) => {
            bail!("cannot write {}: it is also the report's file", to.display())
        }
        (Output::File(file), _)
            if Format::of(file).is_ok() && input.canonicalize().ok().as_deref() == file.parent() =>
        {
            bail!("cannot write {}: it would be taken for one of that folder's runs", to.display())
        }
        _ => Ok(destination),
    }
}

fn replay_commands(scenario: &Path, flags: &ScenarioFlags) -> Vec<String> {
    let scenario = crate::console::shell_word(scenario);
    let replay = |schedule: &str| format!("clinit run {scenario} --schedule {schedule}");
    match &flags.write_schedule {
        Some(schedule) => vec![replay(&crate::console::shell_word(schedule))],
        None => {
            let budget = flags.budget.map(|states| format!(" --budget {states}")).unwrap_or_default();
            vec![
                format!("clinit check {scenario}{budget} --write-schedule schedule.json"),
                replay("schedule.json"),
            ]
        }
    }
}
