//! The trials of changes to the code. One recorded run screens each, and only those that survive it are timed.

use std::time::Duration;

use clinit_analysis::{
    Saving,
    tuning::{Edit, LazyEdit, Outcome, Screening, Trial, Verdict},
};
use clinit_capture::{Depth, Recorded};
use clinit_runtime::{Options, Run, Scenario, simulate};

use super::{
    NO_ROOM, Tuner,
    shortlist::{Requests, Shortlist},
};
use crate::{
    baseline::Baseline,
    classes::{Changes, Lazy, Patches},
    contest,
    deadlocks::{Code, deadlock},
    runner::{Halt, Setup, Watch},
    screening::screen,
};

/// How many fields are made lazy together, each for being the next to pay.
const LONGEST_CHAIN: usize = 6;
/// How many changes are timed, unless they were asked for.
const MOST_TIMED: usize = 4;
const UNTIMED: &str =
    "it passed its recorded run, but the time went to other trials; name it to have it timed";
/// Watching fields makes a run at least this many times as long.
const LEAST_WATCHED_SLOWDOWN: u32 = 4;

/// A change whose outcome is not final yet.
struct Pending {
    changes: Changes,
    trial: Trial,
    /// If it is to be timed: what it is expected to save.
    promise_ns: Option<u64>,
}

/// One run with some changes, or what ruled them out.
type Screened = Result<Result<(Patches, Scenario, Run), Outcome>, Halt>;

impl Tuner<'_> {
    pub(super) fn try_code(&mut self, requests: Requests) -> Result<(), Halt> {
        let is_asked = !requests.is_empty();
        if !is_asked && self.working_time() < self.runner.usual * 3 * contest::FEWEST_ROUNDS as u32 {
            self.tuning
                .unseen
                .push("Changes to the code: there was no time left for them. Give a larger --budget.".into());
            return Ok(());
        }
        let baseline = self.record_deeply(!is_asked || !requests.lazy.is_empty())?;
        self.jvm.main = baseline.main();
        let jar = self.scratch_file("loaded.jar");
        let code = (!is_asked || !requests.background.is_empty())
            .then(|| Code::read(&baseline, &self.classes, &jar, &self.jvm.home))
            .flatten();
        if code.is_none() && !requests.background.is_empty() {
            self.tuning.unseen.push(
                "Deadlocks that only the program's code would show: its classes could not be read.".into(),
            );
        }
        let list = match is_asked {
            true => requests.predicted(&baseline),
            false => Shortlist::advised(&baseline, code.as_ref(), self.least_gain_ns())
                .map_err(|mistake| Halt::Failed(mistake.message))?,
        };
        if list.passed_over > 0 {
            self.tuning.unseen.push(format!(
                "Changes to the code with a smaller prediction: {} of them. `clinit advise` of a deep series lists them.",
                list.passed_over
            ));
        }

        let mut pending = Vec::new();
        let mut halt = self.screen_all(&baseline, code.as_ref(), &list, is_asked, &mut pending).err();
        // The most promising get the time, if there is not enough for all.
        // Trying one on top of a cache takes about as long as two more here.
        let sides =
            self.working_time().div_duration_f64(self.runner.usual * contest::FEWEST_ROUNDS as u32) as usize;
        let room = sides.saturating_sub(if self.kept.trials.is_empty() { 0 } else { 2 }).max(sides.min(2));
        let mut timed: Vec<_> =
            (0..pending.len()).filter(|&position| pending[position].promise_ns.is_some()).collect();
        timed.sort_by_key(|&position| std::cmp::Reverse(pending[position].promise_ns));
        timed.truncate(room.saturating_sub(1).min(if is_asked { usize::MAX } else { MOST_TIMED }));
        let setups: Vec<_> = timed
            .iter()
            .filter_map(|&position| Some((position, self.patched(&pending[position].changes).ok()?.1)))
            .collect();
        if halt.is_none() && !setups.is_empty() {
            let (base, heads) =
                (self.unchanged.clone(), Vec::from_iter(setups.iter().map(|(_, setup)| setup)));
            let outcomes;
            (outcomes, halt) = self.contest(
                "timing changes to the code",
                if self.kept.trials.is_empty() { [0.8; 2] } else { [0.55; 2] },
                &base,
                &heads,
            );
            setups
                .iter()
                .zip(outcomes)
                .for_each(|(&(position, _), outcome)| pending[position].trial.outcome = outcome);
        }
        let concluded: Vec<_> =
            pending.into_iter().map(|one| (self.add_trial(one.trial), one.changes)).collect();
        self.keep_what_adds_up(concluded, halt)
    }

    fn record_deeply(&mut self, watches_fields: bool) -> Result<Baseline, Halt> {
        let mut watched: Option<Recorded> = None;
        let limit = self
            .working_time()
            .saturating_sub(self.runner.usual * 3 * contest::FEWEST_ROUNDS as u32)
            .min(self.runner.allowance / 3);
        if watches_fields && limit > self.runner.usual * LEAST_WATCHED_SLOWDOWN {
            let ran = self.runner.run_for(
                "watching which fields are read, which is slow",
                &self.unchanged,
                Watch::Copying(Depth::Reads),
                limit,
            )?;
            if let (Ok(()), Ok((log, recorded))) = (self.runner.require_success(&ran), ran.jvm) {
                self.classes.add(log.class_files());
                watched = Some(recorded);
            }
        }
        if watches_fields && watched.is_none() && self.settings.tries_everything() {
            let reason =
                "the run that watches them only interprets, and needs more than its share of the budget";
            self.tuning.unseen.push(format!("Which fields startup reads, so none was tried lazy: {reason}. Give a larger --budget, or name one with --lazy."));
        }
        let mut scenarios = Vec::new();
        for _ in 0..self.affordable_runs(5, 2) {
            let (_, mut recorded) = self.run_unchanged("sampling", Watch::Sampled)?;
            if let Some(watched) = &watched {
                recorded =
                    recorded.with_reads_of(watched).map_err(|error| Halt::Failed(error.to_string()))?;
            }
            scenarios.push(recorded.scenario);
        }
        Baseline::of(&scenarios, &self.settings.own_code).map_err(|mistake| Halt::Failed(mistake.message))
    }

    fn screen_all(
        &mut self,
        baseline: &Baseline,
        code: Option<&Code>,
        list: &Shortlist,
        is_asked: bool,
        pending: &mut Vec<Pending>,
    ) -> Result<(), Halt> {
        let until =
            self.runner.elapsed() + if is_asked { self.working_time() } else { self.working_time() / 3 };
        let asked: Option<Vec<_>> = is_asked.then(|| list.lazy.iter().map(|(lazy, _)| lazy).collect());
        for (lazy, predicted) in &list.lazy {
            // One that was the next to pay has been tried with the field before it.
            if is_asked || !pending.iter().any(|one| one.changes.lazy.contains(lazy)) {
                self.screen_chain(baseline, lazy, *predicted, asked.as_deref(), until, pending)?;
            }
        }
        for (class, predicted) in &list.background {
            pending.push(self.screen_thread(baseline, code, class, *predicted, is_asked)?);
        }
        Ok(())
    }

    /// Tries a field alone. If its work only moves to another unread field, it tries the two together, and so on.
    fn screen_chain(
        &mut self,
        baseline: &Baseline,
        first: &Lazy,
        predicted: Option<Saving>,
        asked: Option<&[&Lazy]>,
        until: Duration,
        pending: &mut Vec<Pending>,
    ) -> Result<(), Halt> {
        let (mut chain, least_ns, mut gone_before_ns) = (vec![first.clone()], self.least_gain_ns(), 0);
        let alone = pending.len();
        loop {
            let changes = Changes { lazy: chain.clone(), background: Vec::new() };
            let by_name = chain.iter().find(|lazy| is_read_by_name(baseline, lazy));
            let screened = match by_name {
                Some(lazy) => Err(Outcome::not_tried(format!(
                    "reflection reads a field of {}, and would not find it in a holder",
                    lazy.class
                ))),
                None if self.runner.elapsed() > until => Err(Outcome::not_tried(NO_ROOM)),
                None => self.run_changed(
                    &format!("trying {} lazy", chain[chain.len() - 1]),
                    &changes,
                    Depth::Samples,
                )?,
            };
            let patches = self.classes.patch(&changes, None).unwrap_or_default();
            let change =
                Edit::Lazy(chain.iter().map(|lazy| self.lazy_edit(baseline, &patches, lazy)).collect());
            let screening = screened
                .as_ref()
                .ok()
                .map(|(patches, scenario, run)| screen(baseline, &chain, patches, scenario, run));
            let Screening { gone_ns, moved_ns, payer } = screening.clone().unwrap_or_default();
            let survives = screened.is_ok()
                && (gone_ns >= gone_before_ns + least_ns || (asked.is_some() && chain.len() == 1));
            let outcome = screened.err().unwrap_or_else(|| match survives {
                true => Outcome::not_tried(UNTIMED),
                false => Outcome::because(Verdict::NoGain, "too little work goes away to be worth timing"),
            });
            // A link in the middle of a chain that gains nothing is only a step to the next.
            if pending.len() > alone + 1 && screening.is_some() {
                pending.pop_if(|last| survives || last.promise_ns.is_none());
            }
            gone_before_ns = if survives { gone_ns } else { gone_before_ns };
            let trial = Trial {
                change,
                predicted: predicted.filter(|_| chain.len() == 1),
                outcome,
                again: None,
                screening,
            };
            pending.push(Pending { changes, trial, promise_ns: survives.then_some(gone_ns) });

            let next =
                payer.and_then(|payer| payer.field).map(|(class, field)| Lazy { class, field: Some(field) });
            let may_join = |next: &Lazy| match asked {
                Some(asked) => asked.contains(&next),
                None => baseline.is_unread(&next.class, next.field.as_deref().unwrap_or_default()),
            };
            match next.filter(|next| {
                moved_ns >= least_ns && chain.len() < LONGEST_CHAIN && !chain.contains(next) && may_join(next)
            }) {
                Some(next) => chain.push(next),
                None => return Ok(()),
            }
        }
    }

    fn screen_thread(
        &mut self,
        baseline: &Baseline,
        code: Option<&Code>,
        class: &str,
        predicted: Option<Saving>,
        is_asked: bool,
    ) -> Result<Pending, Halt> {
        let changes = Changes { lazy: Vec::new(), background: vec![class.into()] };
        let screened = match baseline.claim(class).and_then(|claim| deadlock(baseline, code, claim)) {
            Some(reason) => Err(Outcome::not_tried(reason)),
            None => {
                self.run_changed(&format!("trying {class} in the background"), &changes, Depth::Ordinary)?
            }
        };
        let line = screened.as_ref().ok().and_then(|(patches, ..)| patches.main_line);
        let (outcome, survives) = match screened {
            Err(outcome) => (outcome, false),
            Ok((_, scenario, run))
                if is_asked
                    || run.classes.iter().any(|claimed| {
                        scenario.thread_name(claimed.thread) == class
                            && scenario.class_name(claimed.class) == class
                    }) =>
            {
                (Outcome::not_tried(UNTIMED), true)
            }
            Ok(_) => (
                Outcome::because(
                    Verdict::NoGain,
                    "the thread never had the class: the program got there first, or the main class cannot name it",
                ),
                false,
            ),
        };
        let main = baseline.place(
            &self.classes,
            self.jvm.main.as_ref().map_or("", |main| &main.class),
            line.map(|line| [line; 2]).into_iter().collect(),
        );
        let trial = Trial {
            change: Edit::Background { class: class.into(), main },
            predicted,
            outcome,
            again: None,
            screening: None,
        };
        // A thread's prediction is a best case, where a field's work has been seen to go.
        let promise_ns =
            predicted.map_or(0, |saving| saving.least_ns.midpoint(saving.possible_ns).max(0) as u64);
        Ok(Pending { changes, trial, promise_ns: survives.then_some(promise_ns) })
    }

    pub(super) fn patched(&self, changes: &Changes) -> Result<(Patches, Setup), String> {
        let patches =
            self.classes.patch(changes, self.jvm.main.as_ref()).map_err(|refusal| refusal.to_string())?;
        let substitutes = patches.classes.iter().map(|patch| patch.substitute.clone()).collect();
        let adds_threads = !changes.background.is_empty();
        Ok((patches, Setup { substitutes, adds_threads, ..self.unchanged.clone() }))
    }

    /// A run that differs is made again beside an unchanged one, since that may differ in the same way. It may also
    /// have loaded a class that had not been seen, and so had not been rewritten.
    fn run_changed(&mut self, doing: &str, changes: &Changes, depth: Depth) -> Screened {
        let mut odd_runs = Vec::new();
        loop {
            let (patches, setup) = match self.patched(changes) {
                Ok(patched) => patched,
                Err(reason) => return Ok(Err(Outcome::not_tried(reason))),
            };
            let ran = self.runner.run(doing, &setup, Watch::Copying(depth))?;
            if let Some(hang) = ran.hang() {
                return Ok(Err(Outcome::because(Verdict::ChangedBehaviour, hang)));
            }
            let has_new_classes = ran.jvm.as_ref().is_ok_and(|(log, _)| self.classes.add(log.class_files()));
            if has_new_classes
                && self.patched(changes).is_ok_and(|(now, _)| now.classes.len() > patches.classes.len())
            {
                continue;
            }
            odd_runs.push(ran.transcript);
            let runs = odd_runs.len();
            match contest::changed_behaviour(&self.expected, &odd_runs, runs) {
                Some(_) if runs == 1 => _ = self.run_unchanged("checking a difference", Watch::Timed)?,
                Some(outcome) => return Ok(Err(outcome)),
                None => {
                    let mut options = Options::default();
                    options.timeline = true;
                    let replayed = ran.jvm.and_then(|(_, Recorded { scenario, .. })| {
                        simulate(&scenario, &options)
                            .map(|run| (patches, scenario, run))
                            .map_err(|mistake| mistake.message)
                    });
                    return Ok(replayed.map_err(|reason| Outcome::because(Verdict::ChangedBehaviour, reason)));
                }
            }
        }
    }

    fn lazy_edit(&self, baseline: &Baseline, patches: &Patches, lazy: &Lazy) -> LazyEdit {
        let mut groups = patches.deferred.get(&lazy.class).into_iter().flatten();
        let group = groups.find(|group| {
            lazy.field.as_ref().is_none_or(|name| group.fields.iter().any(|field| field.name == *name))
        });
        let place = baseline.place(
            &self.classes,
            &lazy.class,
            group.map(|group| group.lines.clone()).unwrap_or_default(),
        );
        let moved = group.map(|group| group.fields.clone()).unwrap_or_default();
        let users = moved
            .iter()
            .filter_map(|field| patches.users.get(&[lazy.class.clone(), field.name.clone()]))
            .flatten()
            .cloned()
            .collect::<std::collections::BTreeSet<_>>();
        LazyEdit {
            own_frame: place.is_library.then(|| baseline.own_frame(&lazy.class)).flatten(),
            place,
            field: lazy.field.clone(),
            moved,
            is_block: group.is_some_and(|group| group.is_block),
            users: users.into_iter().collect(),
        }
    }
}

fn is_read_by_name(baseline: &Baseline, lazy: &Lazy) -> bool {
    let all = baseline.claim(&lazy.class).map(|claim| baseline.fields(claim)).unwrap_or_default();
    let mut names = all
        .iter()
        .map(|field| &field.name)
        .filter(|&name| lazy.field.as_ref().is_none_or(|field| field == name));
    names.any(|name| baseline.profile.is_read_by_name(&lazy.class, name))
}
