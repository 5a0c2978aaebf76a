//! `clinit diff --record`: the runs of two commands, in turns.

use std::time::{Duration, Instant};

use clinit_analysis::diff::Diff;
use clinit_capture::Options;
use clinit_runtime::{Mistake, Run, Scenario, simulate};

use super::{
    Args,
    sides::{Halt, Outcome, Sides},
};
use crate::{
    console,
    record::{Cause, Echo, Runner, Stop, Subject},
    status, stuck,
};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(300);
/// However small the budget, since one run shows no noise.
const FEWEST_ROUNDS: usize = 2;

pub fn in_turns(args: &Args, sides: Sides) -> Outcome {
    let mut options = Options::default();
    options.until_output.clone_from(&args.until_output);
    options.backend = args.backend.into();
    options.time_limit = Some(args.time_limit.unwrap_or(DEFAULT_TIME_LIMIT));
    options.dumps_threads = true;
    let (stop, side) = match Runner::new(options, args.how.jvm.clone(), &args.expect_status, Echo::OnFailure)
    {
        Ok(runner) => {
            let mut contest = Contest { args, names: args.names(), runner, sides, side: 0 };
            match contest.run() {
                Ok(()) => return Outcome::Runs(contest.sides),
                Err(stop) => (stop, contest.side),
            }
        }
        Err(error) => (Stop::unrecorded(error), 0),
    };
    console::error(&stop.reason);
    match stop.cause {
        Cause::Failure => Outcome::Failure(status::BAD_INPUT),
        Cause::Interruption => Outcome::Failure(stop.status),
        Cause::Deadlock(jvm) | Cause::Hang(jvm) => {
            let (scenario, mut options) = (jvm.recorded.scenario, clinit_runtime::Options::default());
            options.timeline = true;
            match simulate(&scenario, &options) {
                Ok(run) => Outcome::Halt(Box::new(Halt { is_head: side == 1, scenario, run })),
                Err(_) => Outcome::Failure(status::BAD_INPUT),
            }
        }
    }
}

struct Contest<'a> {
    args: &'a Args,
    names: [String; 2],
    runner: Runner,
    sides: Sides,
    /// The one that is being run.
    side: usize,
}

impl Contest<'_> {
    fn run(&mut self) -> Result<(), Stop> {
        let (began, budget) = (Instant::now(), self.args.budget());
        let looks = self.args.runs.map_or(Diff::LOOKS.into(), |runs| vec![runs.get() as usize]);
        if let (Some(budget), Some(most)) = (budget, looks.last()) {
            console::note(format_args!(
                "recording in turns until there is a verdict, for at most {most} runs of each or {} s",
                budget.as_secs_f64()
            ));
        }
        self.runner.progress.expect(2 * (looks[0] as u64 + 1));
        let mut subjects = [self.warm_up(0)?, self.warm_up(1)?];
        if self.args.how.jvm.is_none() {
            Subject::align(&mut subjects);
        }
        let mut rounds = 0;
        for look in looks {
            self.runner.progress.expect(2 * (look as u64 + 1));
            while rounds < look {
                if rounds >= FEWEST_ROUNDS && budget.is_some_and(|budget| began.elapsed() >= budget) {
                    return Ok(());
                }
                rounds += 1;
                // Each side goes first in every other round, so that neither drift nor order favours one.
                for side in if rounds % 2 == 0 { [0, 1] } else { [1, 0] } {
                    self.record(side, rounds, &mut subjects[side])?;
                }
            }
            if budget.is_some()
                && self.sides.compare(self.args.gate()).map_err(Stop::unrecorded)?.is_settled()
            {
                break;
            }
        }
        Ok(())
    }

    fn warm_up(&mut self, side: usize) -> Result<Subject, Stop> {
        self.side = side;
        let (command, label) = ([&self.args.base, &self.args.head][side], self.label("the warm-up"));
        let subject = self.runner.warm_up(&label, vec!["sh".into(), "-c".into(), command.into()])?;
        // So that a wrong --until shows at once.
        self.replay(&label, &subject.jvm_of_warm_up().recorded.scenario)?;
        Ok(subject)
    }

    fn record(&mut self, side: usize, round: usize, subject: &mut Subject) -> Result<(), Stop> {
        self.side = side;
        let label = self.label(&format!("run {round}"));
        let jvm = self.runner.run(&label, subject)?.swap_remove(0);
        let run = self.replay(&label, &jvm.recorded.scenario)?;
        if let Some(waits) = stuck::deadlock(&jvm.recorded.scenario, &run) {
            let reason = format!("{label} deadlocked: {waits}");
            return Err(Stop { reason, status: status::FINDING, cause: Cause::Deadlock(Box::new(jvm)) });
        }
        self.sides.add(side, jvm.recorded.scenario, run).map_err(|mistake| unusable(&label, &mistake))
    }

    /// Without their values, the two commands may read the same.
    fn label(&self, run: &str) -> String {
        format!("{run} of the {}, `{}`,", ["base", "head"][self.side], self.names[self.side])
    }

    fn replay(&self, label: &str, scenario: &Scenario) -> Result<Run, Stop> {
        simulate(scenario, &self.args.how.options()).map_err(|mistake| unusable(label, &mistake))
    }
}

fn unusable(label: &str, mistake: &Mistake) -> Stop {
    Stop::unrecorded(format_args!("{label} cannot be compared: {mistake}"))
}
