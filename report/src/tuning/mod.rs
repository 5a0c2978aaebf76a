//! The answer to `tune`.

mod edits;
mod json;

use std::io::{self, Write};

use clinit_analysis::tuning::{Best, Edit, Measured, Outcome, Trial, Tuning, Verdict};

use crate::{
    document::{self, Block, Row},
    text::{count, percent, shortened},
};

const TITLE: &str = "Startup tuning";

/// A tuning, ready to be written.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct TuningReport<'a>(pub &'a Tuning);

/// In milliseconds. Small figures get a decimal.
fn ms(ns: i64) -> String {
    format!("{:.*}", usize::from(ns.abs() < 99_950_000), ns as f64 / 1e6)
}

/// `12.0 ms (8.1 to 15.9)`
fn saving(measured: Measured) -> String {
    format!("{} ms ({} to {})", ms(measured.saved_ns), ms(measured.low_ns), ms(measured.high_ns))
}

fn gain(outcome: &Outcome) -> Option<Measured> {
    outcome.measured.filter(|_| outcome.verdict == Verdict::Faster)
}

fn on_top(outcome: &Outcome) -> String {
    let numbers: Vec<_> = outcome.on_top_of.iter().map(|position| (position + 1).to_string()).collect();
    match numbers.len() {
        0 => String::new(),
        1 => format!(" on top of trial {}", numbers[0]),
        _ => format!(" on top of trials {}", numbers.join(", ")),
    }
}

#[doc(hidden)]
impl TuningReport<'_> {
    /// One line, for when a trial is over.
    pub fn summary(trial: &Trial) -> String {
        let figures = trial
            .outcome
            .measured
            .map(|measured| format!(", saves {}", saving(measured)))
            .unwrap_or_default();
        format!("{}: {}{figures}", edits::name(&trial.change), trial.outcome.verdict.as_str())
    }

    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        document::write_styled(out, &self.blocks())
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        document::write_markdown(out, TITLE, &self.blocks())
    }

    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        document::write_html(out, TITLE, &self.blocks())
    }

    /// The best set, if its gain held.
    fn kept(&self) -> Option<(&Best, Measured)> {
        self.0.best.as_ref().and_then(|best| Some((best, gain(&best.outcome)?)))
    }

    fn blocks(&self) -> Vec<Block> {
        let Tuning { trials, unseen, .. } = self.0;
        let (mut blocks, kept) = (self.headline(), self.kept().map_or(&[][..], |(best, _)| &best.trials));
        for &position in kept {
            blocks.extend(self.gain_blocks(position, ""));
        }
        // Unpacking is part of a cache that needs it.
        let is_in_the_cache = |trial: &Trial| {
            matches!(trial.change, Edit::Unpack(_))
                && kept.iter().any(|&one| matches!(trials[one].change, Edit::Cache { .. }))
        };
        for position in (0..trials.len())
            .filter(|position| !kept.contains(position) && !is_in_the_cache(&trials[*position]))
        {
            let afresh = self
                .0
                .best
                .as_ref()
                .filter(|best| best.trials.contains(&position))
                .map(|best| best.outcome.verdict);
            let standing = match afresh {
                Some(Verdict::ChangedBehaviour) => {
                    "Do not keep it yet: its set changed the program's behaviour. "
                }
                Some(_) => "Do not count on it: its set did not hold when it was measured afresh. ",
                None => "Not in the best set. ",
            };
            blocks.extend(self.gain_blocks(position, standing));
        }
        if !trials.is_empty() {
            blocks.extend([Block::Heading("All trials (ms)".into()), self.table()]);
            blocks.extend(trials.iter().zip(1..).flat_map(|(trial, number)| remarks(trial, number)));
        }
        if !unseen.is_empty() {
            blocks.push(Block::Heading("Not looked at".into()));
            blocks.extend(unseen.iter().cloned().map(Block::Text));
        }
        blocks
    }

    fn headline(&self) -> Vec<Block> {
        let Tuning { command, jvm, trials, best, runs, elapsed_ns, is_interrupted, .. } = self.0;
        let effort = format!(
            "{} in {:.0} s{}",
            count(*runs, "run"),
            *elapsed_ns as f64 / 1e9,
            if *is_interrupted { ", then interrupted" } else { "" }
        );
        let facts: Vec<_> = [Some(shortened(&command.join(" "), 80)), jvm.clone(), Some(effort)]
            .into_iter()
            .flatten()
            .collect();
        let mut blocks = vec![Block::Aside(facts.join("; "))];
        let was_timed = trials.iter().any(|trial| trial.outcome.verdict != Verdict::NotTried);
        match (self.kept(), best) {
            (Some((best, measured)), _) => {
                let (share, verb) = (
                    percent(measured.saved_ns.unsigned_abs().into(), measured.base_ns.into()),
                    if best.trials.len() == 1 { "saves" } else { "save" },
                );
                blocks.push(Block::Lead(format!(
                    "{} {verb} {} of {} ms: {share}",
                    count(best.trials.len(), "change"),
                    saving(measured),
                    ms(measured.base_ns as i64)
                )));
                let what = if measured.is_plain {
                    "the whole command, with no agent"
                } else {
                    "the recorded JVM's startup"
                };
                let untried = trials
                    .iter()
                    .filter(|trial| {
                        trial.again.as_ref().is_some_and(|again| again.verdict == Verdict::NotTried)
                    })
                    .count();
                blocks.extend((untried > 0).then(|| {
                    Block::Text(format!(
                        "{} could not be tried on top, and may add to that.",
                        count(untried, "more gain")
                    ))
                }));
                blocks.push(Block::Aside(match best.is_fresh {
                    true => format!("Measured afresh on {what}: {} of each side, in turns. Intervals are 95%.", count(measured.runs, "run")),
                    false => format!("Measured on {what}, but not afresh. The best of several trials tends to look better than it is."),
                }));
            }
            (None, Some(best)) => {
                blocks.push(Block::Lead("No gain held when it was measured afresh".into()));
                let figures = best
                    .outcome
                    .measured
                    .map(|measured| format!("The best set then saved {}.", saving(measured)));
                blocks.extend(
                    figures
                        .into_iter()
                        .chain(best.outcome.reason.as_ref().map(|reason| format!("In those runs {reason}.")))
                        .map(Block::Text),
                );
                blocks.extend(
                    (!best.outcome.difference.is_empty())
                        .then(|| Block::Code("diff", best.outcome.difference.clone())),
                );
            }
            (None, None) if trials.iter().any(|trial| gain(&trial.outcome).is_some()) => {
                blocks.push(Block::Lead("No gain comes without a price".into()))
            }
            (None, None) if was_timed => blocks.push(Block::Lead("Nothing that was tried helps".into())),
            (None, None) => blocks.push(Block::Lead("No change was tried".into())),
        }
        blocks
    }

    /// None unless the trial is a gain.
    fn gain_blocks(&self, position: usize, standing: &str) -> Vec<Block> {
        let trial = &self.0.trials[position];
        let Some(measured) = gain(&trial.outcome) else { return Vec::new() };
        let heading =
            format!("{}: saves {}{}", edits::order(&trial.change), saving(measured), on_top(&trial.outcome));
        let again = trial.again.as_ref().map(|again| match (again.measured, &again.reason) {
            (Some(measured), _) => format!(" It saves {}{}.", saving(measured), on_top(again)),
            (None, reason) => {
                let what = if again.verdict == Verdict::NotTried {
                    "was not tried"
                } else {
                    "changed the program's behaviour"
                };
                format!(" It {what}{}: {}.", on_top(again), reason.as_deref().unwrap_or_default())
            }
        });
        let standing =
            Block::Aside(format!("{standing}Trial {}.{}", position + 1, again.unwrap_or_default()));
        [Block::Heading(heading)].into_iter().chain(edits::steps(&trial.change)).chain([standing]).collect()
    }

    fn table(&self) -> Block {
        let row = |(trial, number): (&Trial, usize)| {
            let (outcome, dash) = (&trial.outcome, || "-".to_owned());
            let predicted = trial.predicted.map_or_else(dash, |saving| match trial.change {
                Edit::Cache { .. } => ms(saving.possible_ns),
                _ => format!("{} to {}", ms(saving.least_ns), ms(saving.possible_ns)),
            });
            let saved = outcome.measured.map_or_else(dash, |measured| ms(measured.saved_ns));
            let interval = outcome
                .measured
                .map_or_else(dash, |measured| format!("{} to {}", ms(measured.low_ns), ms(measured.high_ns)));
            Row {
                cells: vec![
                    number.to_string(),
                    outcome.verdict.as_str().into(),
                    predicted,
                    saved,
                    interval,
                    edits::name(&trial.change) + &on_top(outcome),
                ],
                interval: outcome.measured.map(|measured| {
                    [measured.low_ns, measured.saved_ns, measured.high_ns].map(|ns| ns as f64)
                }),
            }
        };
        Block::Table(
            vec!["trial", "<verdict", "predicted", "saved", "95% interval", "<change"],
            self.0.trials.iter().zip(1..).map(row).collect(),
        )
    }
}

/// Why a trial came out as it did.
fn remarks(trial: &Trial, number: usize) -> Vec<Block> {
    let moved = trial.screening.as_ref().filter(|screening| screening.moved_ns > screening.gone_ns / 10).map(
        |screening| {
            let payer = screening.payer.as_ref().map(|payer| match &payer.field {
                Some((class, field)) => format!(
                    ", to {class}.{field} at {}",
                    payer.frame.rsplit_once('(').map_or("", |(_, place)| place.trim_end_matches(')'))
                ),
                None => format!(", to {}", payer.frame),
            });
            format!(
                "{} ms of work went away and {} ms only moved{}",
                ms(screening.gone_ns as i64),
                ms(screening.moved_ns as i64),
                payer.unwrap_or_default()
            )
        },
    );
    // What moved says why too little went.
    let reason = trial.outcome.reason.clone().filter(|_| {
        moved.is_none() || trial.outcome.verdict != Verdict::NoGain || trial.outcome.measured.is_some()
    });
    let again = trial
        .again
        .as_ref()
        .filter(|again| !again.difference.is_empty())
        .and_then(|again| again.reason.as_ref());
    let again = again.map(|reason| format!("on top of the others, {reason}"));
    let phrases: Vec<_> = moved.into_iter().chain(reason).chain(again).collect();
    let differences = [Some(&trial.outcome), trial.again.as_ref()]
        .into_iter()
        .flatten()
        .filter(|outcome| !outcome.difference.is_empty());
    let sentence =
        (!phrases.is_empty()).then(|| Block::Text(format!("Trial {number}: {}.", phrases.join("; "))));
    sentence
        .into_iter()
        .chain(differences.map(|outcome| Block::Code("diff", outcome.difference.clone())))
        .collect()
}
