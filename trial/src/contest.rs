//! Times some changed programs against one unchanged, in turns, until each has a verdict.

use std::time::Duration;

use clinit_analysis::{
    diff::{Diff, Gate, RunCosts, Threshold},
    tuning::{Measured, Outcome, Verdict},
};
use clinit_runtime::{Options, simulate};
use clinit_stats::Experiment;

use crate::{
    behaviour::{Expected, Transcript},
    runner::{Halt, Ran, Runner, Setup, Watch},
};

/// With fewer runs of each side, a trimmed mean has next to no interval.
pub const FEWEST_ROUNDS: usize = 5;
/// A gain is measured on while its interval reaches further than this share of it.
const SHARP_ENOUGH: f64 = 0.25;

#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub title: &'a str,
    /// The numbers of rounds after which it may stop. A stop between two uses up the later.
    pub looks: [usize; 3],
    /// Whether to time the whole command with no agent, in place of recording it.
    pub is_plain: bool,
    /// How long it may take once it has its fewest rounds: until some change is faster, and from then on.
    pub time: [Duration; 2],
    /// A smaller gain is not worth more runs.
    pub least_gain_ns: u64,
}

/// The runs of one side.
#[derive(Default)]
struct Times {
    walls: Vec<f64>,
    costs: Vec<RunCosts>,
}

/// A changed program.
#[derive(Default)]
struct Entrant {
    adds_threads: bool,
    times: Times,
    /// Those that differ from all unchanged runs so far.
    odd_runs: Vec<Transcript>,
    outcome: Option<Outcome>,
}

/// An outcome for each of `heads`. If the runs were halted, each has what was known by then.
pub fn contest(
    runner: &mut Runner<'_>,
    expected: &mut Expected,
    rules: Rules<'_>,
    base: &Setup,
    heads: &[&Setup],
) -> (Vec<Outcome>, Option<Halt>) {
    let (mut times, mut entrants) = (
        Times::default(),
        Vec::from_iter(
            heads.iter().map(|head| Entrant { adds_threads: head.adds_threads, ..Entrant::default() }),
        ),
    );
    let (began, watch) = (runner.elapsed(), if rules.is_plain { Watch::Plain } else { Watch::Timed });
    let mut play = || -> Result<(), Halt> {
        let mut has_a_gain = false;
        for round in 1..=rules.looks[2] {
            let open = (0..heads.len()).filter(|&head| entrants[head].outcome.is_none());
            let mut sides: Vec<_> = [None].into_iter().chain(open.map(Some)).collect();
            let spent = runner.elapsed() - began;
            let time = rules.time[usize::from(has_a_gain)];
            if sides.len() == 1 || (round > FEWEST_ROUNDS && spent + spent / (round as u32 - 1) > time) {
                break;
            }
            // Each goes first in its turn, so that neither drift nor order favours one.
            let first = round % sides.len();
            sides.rotate_left(first);
            for side in sides {
                let ran = runner.run(
                    &format!("{}, round {round}", rules.title),
                    side.map_or(base, |head| heads[head]),
                    watch,
                )?;
                match side {
                    Some(head) => entrants[head].add(ran, expected, rules),
                    None => {
                        runner.require_success(&ran)?;
                        expected.learn(&ran.transcript);
                        times.add(ran, rules).map_err(|reason| {
                            Halt::Failed(format!("an unchanged run was not recorded: {reason}"))
                        })?;
                    }
                }
            }
            for entrant in entrants.iter_mut().filter(|entrant| entrant.outcome.is_none()) {
                entrant.odd_runs.retain(|run| !expected.difference(run).is_empty());
                if entrant.odd_runs.len() > 1 || rules.looks.contains(&round) {
                    let outcome = entrant.judge(&times, expected, rules);
                    has_a_gain |= outcome.verdict == Verdict::Faster;
                    entrant.outcome = Some(outcome).filter(|outcome| is_settled(outcome, rules));
                }
            }
        }
        Ok(())
    };
    let halt = play().err();
    let conclude =
        |entrant: &Entrant| entrant.outcome.clone().unwrap_or_else(|| entrant.judge(&times, expected, rules));
    (entrants.iter().map(conclude).collect(), halt)
}

fn is_settled(outcome: &Outcome, rules: Rules<'_>) -> bool {
    match (outcome.verdict, outcome.measured) {
        (Verdict::Faster, Some(Measured { saved_ns, low_ns, .. })) => {
            low_ns as f64 >= (1.0 - SHARP_ENOUGH) * saved_ns as f64
        }
        (Verdict::NoGain, Some(measured)) => {
            measured.saved_ns <= 0 || measured.high_ns < rules.least_gain_ns as i64
        }
        _ => true,
    }
}

/// The outcome if any of `runs`, which are some of `all`, differs from the unchanged ones.
pub fn changed_behaviour(expected: &Expected, runs: &[Transcript], all: usize) -> Option<Outcome> {
    let mut differences = runs.iter().map(|run| expected.difference(run)).filter(|lines| !lines.is_empty());
    let (difference, odd) = (differences.next()?, 1 + differences.count());
    let reason = format!("its exit status or its output differs in {odd} of {all} runs");
    Some(Outcome { difference, ..Outcome::because(Verdict::ChangedBehaviour, reason) })
}

impl Times {
    fn add(&mut self, ran: Ran, rules: Rules<'_>) -> Result<(), String> {
        if !rules.is_plain {
            let (scenario, mut options) = (ran.jvm?.1.scenario, Options::default());
            options.timeline = true;
            let costs = simulate(&scenario, &options).and_then(|run| RunCosts::of(&scenario, &run));
            self.costs.push(costs.map_err(|mistake| mistake.message)?);
        }
        self.walls.push(ran.wall.as_nanos() as f64);
        Ok(())
    }
}

impl Entrant {
    fn add(&mut self, ran: Ran, expected: &Expected, rules: Rules<'_>) {
        let (difference, transcript) = (expected.difference(&ran.transcript), ran.transcript.clone());
        if let Err(reason) = ran.hang().map_or_else(|| self.times.add(ran, rules), Err) {
            self.outcome =
                Some(Outcome { difference, ..Outcome::because(Verdict::ChangedBehaviour, reason) });
        } else if !difference.is_empty() {
            self.odd_runs.push(transcript);
        }
    }

    fn judge(&self, base: &Times, expected: &Expected, rules: Rules<'_>) -> Outcome {
        if let Some(outcome) = changed_behaviour(expected, &self.odd_runs, self.times.walls.len()) {
            return outcome;
        }
        let runs = self.times.walls.len().min(base.walls.len());
        if runs < FEWEST_ROUNDS {
            return Outcome::not_tried(format!(
                "its runs ended after {runs} of the {FEWEST_ROUNDS} rounds that a verdict needs"
            ));
        }
        let (difference, is_contradicted) = if rules.is_plain {
            let mut experiment = Experiment::default();
            (experiment.in_turns, experiment.looks) = (true, rules.looks.len());
            (experiment.plain(&[base, &self.times].map(|side| side.walls[..runs].into())), false)
        } else {
            let mut gate = Gate::default();
            gate.fail_over = Some(Threshold::Time(0));
            match Diff::with_looks(&base.costs[..runs], &self.times.costs[..runs], gate, rules.looks.len()) {
                // A new thread slows the classes beside it, which the adjustment would put down to the machine.
                Ok(diff) if self.adds_threads => {
                    (diff.startup.unadjusted.unwrap_or(diff.startup.difference), false)
                }
                Ok(diff) => (diff.startup.difference, diff.startup.is_contradicted()),
                Err(mistake) => return Outcome::because(Verdict::ChangedBehaviour, mistake.message),
            }
        };
        let (low, high) = difference.interval().expect("there are several runs");
        let [saved_ns, low_ns, high_ns] = [difference.delta(), high, low].map(|ns| -ns as i64);
        let (verdict, reason) = match (low_ns > 0, high_ns < 0) {
            (true, _) if is_contradicted => {
                (Verdict::NoGain, Some("the runs as they were timed contradict the adjusted gain"))
            }
            (true, _) => (Verdict::Faster, None),
            (_, true) => (Verdict::Slower, None),
            _ => (
                Verdict::NoGain,
                (saved_ns > rules.least_gain_ns as i64)
                    .then_some("the noise leaves it open; a larger --budget may settle it"),
            ),
        };
        let measured = Measured {
            saved_ns,
            low_ns,
            high_ns,
            base_ns: difference.base() as u64,
            runs,
            is_plain: rules.is_plain,
        };
        Outcome {
            verdict,
            on_top_of: Vec::new(),
            measured: Some(measured),
            reason: reason.map(Into::into),
            difference: Vec::new(),
        }
    }
}
