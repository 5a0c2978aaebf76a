//! Rewrites a scenario's steps as the changes say.

use std::collections::BTreeMap;

use clinit_runtime::{ClassId, ClassRun, Editor, Kind, Mistake, Run, Scenario, Step};

use super::{
    Action, Change, Part, background::Launch, cached::use_cache, reach::reach, unseen::latest_start_ns,
};
use crate::{CacheKind, Dependencies, classes::boot_classes};

/// Where a class's initializer has gone, and so the `load` steps that name it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fate {
    Unmoved,
    /// Past startup.
    Lazy,
    /// Before time zero.
    Image,
    /// To whichever thread gets there first. Its loads go to the head of its initializer, so that thread pays.
    Raced,
}

struct Rewrite<'a> {
    original: &'a Scenario,
    /// No change to a program moves these, although they are among the supers of its classes.
    boot: &'a [ClassRun],
    program: Editor,
    fates: Vec<Fate>,
    /// Load time that has been taken out, to be paid by whoever claims the class.
    owed: BTreeMap<ClassId, Vec<Step>>,
}

/// What to assume of the uses that a recording lacks.
#[derive(Clone, Copy)]
pub(super) enum Unseen<'a> {
    None,
    /// A lazy class's work is needed just where it was, a background thread begins as late as the program's `code`
    /// lets it, and a cache holds only the classes of the class path.
    Worst {
        code: Option<&'a Dependencies>,
    },
}

/// The changed scenario, and each class's fate.
pub(super) fn apply(
    scenario: &Scenario,
    before: &Run,
    changes: &[Change],
    unseen: Unseen<'_>,
) -> Result<(Scenario, Vec<Fate>), Mistake> {
    let fates = vec![Fate::Unmoved; scenario.graph().ids().len()];
    let mut rewrite = Rewrite {
        original: scenario,
        boot: boot_classes(scenario, before),
        program: scenario.edit(),
        fates,
        owed: BTreeMap::new(),
    };
    let of =
        |action| changes.iter().filter(move |change| change.action == action).map(|change| &change.classes);
    for change in changes {
        if let Action::Scale(factor) = change.action {
            change.classes.iter().try_for_each(|&class| rewrite.scale(class, factor))?;
        }
    }
    if of(Action::Cache).next().is_some() {
        check_cacheable(scenario)?;
        use_cache(scenario, before, &mut rewrite.program, matches!(unseen, Unseen::Worst { .. }));
    }
    for change in
        changes.iter().filter(|change| change.action == Action::Lazy && matches!(unseen, Unseen::None))
    {
        change.classes.iter().try_for_each(|&class| match &change.part {
            Some(part) => rewrite.defer_part(class, part),
            None => rewrite.defer(class),
        })?;
    }
    rewrite.preinitialize(&of(Action::Preinit).flatten().copied().collect::<Vec<_>>())?;
    for classes in of(Action::Background) {
        let classes = in_order_of_claim(classes, before);
        let launch = Launch::of(scenario, before);
        let latest_ns = match (classes.last(), unseen) {
            (Some(&last), Unseen::Worst { code }) => {
                Some(latest_start_ns(scenario, before, last, launch.at_ns, code))
            }
            _ => None,
        };
        rewrite.race_for(&classes);
        launch.start(scenario, before, &mut rewrite.program, &classes, latest_ns)?;
    }
    rewrite.finish()
}

fn check_cacheable(scenario: &Scenario) -> Result<(), Mistake> {
    let release = scenario.info().recording.as_ref().and_then(|recording| recording.jdk_release());
    if let Some(release) = release.filter(|_| CacheKind::of(scenario).is_none()) {
        return Err(Mistake::new(format!("JDK {release} cannot cache an application's classes"))
            .with_help("that takes JDK 10 or newer"));
    }
    match scenario.all_steps().iter().any(|step| matches!(step, Step::Load(..))) {
        true => Ok(()),
        false => Err(Mistake::new("a cache shortens `load` steps, and the scenario has none")
            .with_help("only the native back end records them; `clinit tune --cache -- COMMAND` measures a cache with either")),
    }
}

/// Of a glob's classes, those that the run needs.
fn in_order_of_claim(classes: &[ClassId], run: &Run) -> Vec<ClassId> {
    if classes.len() == 1 {
        return classes.into();
    }
    let wanted: foldhash::HashSet<_> = classes.iter().collect();
    run.classes.iter().map(|claimed| claimed.class).filter(|class| wanted.contains(class)).collect()
}

impl Rewrite<'_> {
    fn scale(&mut self, class: ClassId, factor: f64) -> Result<(), Mistake> {
        let steps: Vec<_> = self.program.initializer(class).iter().map(|step| step.scaled(factor)).collect();
        self.program.set_initializer(class, &steps)
    }

    fn defer(&mut self, class: ClassId) -> Result<(), Mistake> {
        self.check_movable(class, Action::Lazy)?;
        for step in self.program.initializer(class) {
            if let Step::Load(_, Some(other)) = *step {
                self.owed.entry(other).or_default().push(*step);
            }
        }
        self.fates[class.index()] = Fate::Lazy;
        self.program.set_initializer(class, &[])
    }

    fn defer_part(&mut self, class: ClassId, part: &Part) -> Result<(), Mistake> {
        let goes = |step: &&Step| matches!(step, Step::Use(used, _) | Step::Try(used, _) if part.uses.contains(used));
        let kept = self.program.initializer(class).iter().filter(|step| !goes(step));
        let steps: Vec<_> = kept.map(|step| step.scaled((1.0 - part.share).max(0.0))).collect();
        self.program.set_initializer(class, &steps)
    }

    fn preinitialize(&mut self, classes: &[ClassId]) -> Result<(), Mistake> {
        for (class, succeeded) in reach(self.original.graph(), &self.program, classes, self.boot) {
            self.check_movable(class, Action::Preinit)?;
            self.fates[class.index()] = Fate::Image;
            self.program.settle(class, succeeded)?;
        }
        Ok(())
    }

    fn race_for(&mut self, classes: &[ClassId]) {
        for (class, _) in reach(self.original.graph(), &self.program, classes, self.boot) {
            if self.fates[class.index()] == Fate::Unmoved {
                self.fates[class.index()] = Fate::Raced;
            }
        }
    }

    fn finish(self) -> Result<(Scenario, Vec<Fate>), Mistake> {
        let Self { original, mut program, fates, mut owed, .. } = self;
        program.take_loads(|class, ns| {
            if fates[class.index()] == Fate::Raced {
                owed.entry(class).or_default().push(Step::Load(ns, Some(class)));
            }
            fates[class.index()] != Fate::Unmoved
        });
        for (class, loads) in owed {
            if matches!(fates[class.index()], Fate::Unmoved | Fate::Raced)
                && original.graph().kind(class) != Kind::Undeclared
            {
                let steps = [&loads, program.initializer(class)].concat();
                program.set_initializer(class, &steps)?;
            }
        }
        Ok((program.finish()?, fates))
    }

    /// Steps that other threads or the milestone depend on cannot simply vanish.
    fn check_movable(&self, class: ClassId, action: Action) -> Result<(), Mistake> {
        let names = self.original;
        let effect = self.program.initializer(class).iter().find_map(|step| match *step {
            Step::Start(thread) => Some(format!("start {}", names.thread_name(thread))),
            Step::Join(thread) => Some(format!("join {}", names.thread_name(thread))),
            Step::Signal(event) => Some(format!("signal {}", names.event_name(event))),
            Step::Await(event) => Some(format!("await {}", names.event_name(event))),
            Step::Mark(mark) => Some(format!("mark {}", names.mark_name(mark))),
            Step::Exit => Some("exit".into()),
            _ => None,
        });
        let Some(step) = effect else { return Ok(()) };
        let (action, class) = (action.as_str(), names.class_name(class));
        Err(Mistake::new(format!("{action} is refused: it would take the initializer of `{class}` out of the run, with its step `{step}`"))
            .with_help("other threads or the milestone depend on that step; background and scale keep it"))
    }
}
