//! The set of changes to keep. Each is tried on top of those before it, and the whole is measured afresh, since the
//! best of many trials is likely to have been lucky.

use std::path::Path;

use clinit_analysis::{
    CacheKind,
    tuning::{Best, Outcome, Trial, Verdict},
};
use clinit_bytecode::Jar;

use super::{
    NO_ROOM, Tuner,
    caches::{Attempt, Ground},
};
use crate::{
    classes::{Changes, Patch},
    contest, jars,
    runner::{Halt, Setup},
};

pub(super) const LOOKS: [usize; 3] = [12, 24, 48];

#[derive(Default)]
pub(super) struct Kept {
    pub trials: Vec<usize>,
    /// With all of them made.
    pub setup: Option<Setup>,
    pub cache: Option<(CacheKind, Ground)>,
    pub options: Vec<String>,
    changes: Changes,
}

impl Kept {
    pub fn add(&mut self, trial: usize, setup: Setup) {
        self.trials.push(trial);
        self.setup = Some(setup);
    }
}

impl Tuner<'_> {
    /// `tried` has the position and the changes of each trial of the code. After a `halt` nothing more is run.
    pub(super) fn keep_what_adds_up(
        &mut self,
        mut tried: Vec<(usize, Changes)>,
        mut halt: Option<Halt>,
    ) -> Result<(), Halt> {
        let gain = |trials: &[Trial], position: usize| {
            let outcome = &trials[position].outcome;
            outcome.measured.filter(|_| outcome.verdict == Verdict::Faster).map(|measured| measured.saved_ns)
        };
        tried.retain(|&(position, _)| gain(&self.tuning.trials, position).is_some());
        tried.sort_by_key(|&(position, _)| std::cmp::Reverse(gain(&self.tuning.trials, position)));
        for (left, (position, changes)) in (1..=tried.len()).rev().zip(tried) {
            if !changes.lazy.is_empty()
                && changes.lazy.iter().all(|lazy| self.kept.changes.lazy.contains(lazy))
            {
                continue;
            }
            let all = self.kept.changes.with(&changes);
            let Some(base) = self.kept.setup.clone() else {
                if let Ok((_, setup)) = self.patched(&all) {
                    self.kept.add(position, setup);
                    self.kept.changes = all;
                }
                continue;
            };
            if halt.is_some() {
                break;
            }
            let outcome = match self.on_top(&base, &all)? {
                Err(reason) => Outcome::not_tried(reason),
                Ok(setup) => {
                    let mut outcomes;
                    (outcomes, halt) = self.contest(
                        "timing a change on top of the others",
                        [1.0 / left as f64, 0.5 / left as f64],
                        &base,
                        &[&setup],
                    );
                    if outcomes[0].verdict == Verdict::Faster {
                        self.kept.add(position, setup);
                        self.kept.changes = all;
                    }
                    let outcome = outcomes.remove(0);
                    match outcome.difference.iter().any(|line| line.contains("java.lang.SecurityException")) {
                        true => Outcome::not_tried(
                            "a class of a sealed or signed jar cannot be changed under a cache",
                        ),
                        false => outcome,
                    }
                }
            };
            let on_top_of = self.kept.trials.iter().copied().filter(|&other| other != position).collect();
            self.tuning.trials[position].again = Some(Outcome { on_top_of, ..outcome });
        }
        halt.map_or(Ok(()), Err)
    }

    /// A cache hands out classes as they were when it was built, and is not built under an agent. So the changed
    /// classes of the class path go into a jar at its head, and a new cache is built with that.
    fn on_top(&mut self, base: &Setup, changes: &Changes) -> Attempt<Setup> {
        let (patches, Setup { substitutes, adds_threads, .. }) = match self.patched(changes) {
            Ok((patches, setup)) => (patches.classes, setup),
            Err(reason) => return Ok(Err(reason)),
        };
        let changed = |unchanged: Setup| Setup { substitutes, adds_threads, ..unchanged };
        let Some((kind, Ground { mut setup, class_path, repacking })) = self.kept.cache.clone() else {
            return Ok(Ok(changed(base.clone())));
        };
        let (in_the_jar, others): (Vec<_>, Vec<_>) =
            patches.iter().partition(|patch| patch.is_on_class_path || repacking.unpacked.is_some());
        if !others.is_empty() && !self.jvm.is_native {
            return Ok(Err(
                "only the native back end can change a class of the program's own loader and keep the cache"
                    .into(),
            ));
        } else if in_the_jar.is_empty() {
            return Ok(Ok(changed(base.clone())));
        } else if class_path.is_empty() {
            return Ok(Err("a class of the module path cannot be changed under a cache".into()));
        } else if self.working_time() < self.runner.usual * 2 * contest::FEWEST_ROUNDS as u32 {
            return Ok(Err(NO_ROOM.into()));
        }
        let (jar, first) =
            (self.scratch_file("changed.jar"), std::env::split_paths(&class_path).next().unwrap_or_default());
        let class_path = format!("{}:{class_path}", jar.display());
        let written = write_patches(&jar, &first, &in_the_jar)
            .map_err(|error| format!("the changed classes cannot be written: {error}"));
        if let Err(reason) = written.and_then(|()| self.set_class_path(&mut setup, &class_path)) {
            return Ok(Err(reason));
        }
        setup.stand_in(&jar, &first);
        // It may stand in for a stand-in.
        setup.stand_ins.rotate_right(1);
        setup.options.extend(self.kept.options.iter().cloned());
        Ok(self.build_cache(kind, &setup, &class_path)?.map(changed))
    }

    pub(super) fn measure_afresh(&mut self) -> Result<(), Halt> {
        let Some(best) = self.kept.setup.clone() else { return Ok(()) };
        let time = self.runner.left().saturating_sub(self.runner.usual);
        let rules = self.rules("timing the best set afresh", LOOKS, [time; 2], &self.unchanged, &[&best]);
        let (mut outcomes, halt) =
            contest::contest(&mut self.runner, &mut self.expected, rules, &self.unchanged, &[&best]);
        let outcome = Some(outcomes.remove(0)).filter(|outcome| outcome.verdict != Verdict::NotTried);
        self.tuning.best =
            outcome.map(|outcome| Best { trials: self.kept.trials.clone(), outcome, is_fresh: true });
        halt.filter(|halt| self.tuning.best.is_none() || !matches!(halt, Halt::OutOfTime)).map_or(Ok(()), Err)
    }

    /// Without the last measurement, only the first change has been timed against the unchanged program.
    pub(super) fn settle_for_what_is_known(&mut self) {
        if let (None, Some(&first)) = (&self.tuning.best, self.kept.trials.first()) {
            self.tuning.best = Some(Best {
                trials: vec![first],
                outcome: self.tuning.trials[first].outcome.clone(),
                is_fresh: false,
            });
        }
    }
}

/// A package has the version of the jar that its first class comes from, so this one takes that of the program's.
fn write_patches(jar: &Path, program: &Path, patches: &[&Patch]) -> std::io::Result<()> {
    let program = Jar::open(program);
    let attributes = program.iter().flat_map(Jar::attributes).map(|(name, value)| (&**name, &**value));
    let versions = attributes
        .filter(|(name, _)| name.starts_with("Implementation-") || name.starts_with("Specification-"));
    let classes = patches.iter().flat_map(|Patch { name, substitute, .. }| {
        [(name.clone(), &substitute.replacement), (Patch::companion_name(name), &substitute.companion)]
    });
    let classes =
        classes.filter(|(_, bytes)| !bytes.is_empty()).map(|(name, bytes)| (name + ".class", bytes.clone()));
    jars::write(jar, [jars::manifest(versions)].into_iter().chain(classes))
}
