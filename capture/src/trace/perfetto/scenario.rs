//! A system trace as a scenario, in which a class stands for its loading. One that is only verified stands for that.
//!
//! All of a slice's own time is `load` steps of its class, so its load cost has both.

use clinit_bytecode::{ClassIndex, Mapping, Program, Supertypes};
use clinit_runtime::{
    ClassId, Declaration, Info, Mistake, Origin, Recording, Scenario, ScenarioBuilder, SleepCause, Step,
    observed::{App, Launch, Observed},
};
use foldhash::HashMap;

use super::{FIRST_FRAME, SystemTrace, slices::Slice};
use crate::trace::scenario::numbered;

struct Conversion<'a> {
    trace: &'a SystemTrace,
    builder: ScenarioBuilder,
    code: Option<(&'a Program, Supertypes<'a>)>,
    mapping: Option<&'a Mapping>,
    /// By compiled name, a class's id and the slice that it stands for.
    classes: HashMap<&'a str, (ClassId, usize)>,
    /// The time that the steps of the present thread add up to.
    now_ns: u64,
    /// Those that it has yet to reach, the next one last.
    marks: Vec<(u64, Step)>,
}

/// A slice whose steps are being written.
struct Open {
    slice: usize,
    end_ns: u64,
    /// Up to here its time is in steps, but for `owed_ns`.
    done_ns: u64,
    /// Its time before its superclass, which a run takes first.
    owed_ns: u64,
    /// Where its steps begin among those of the open slices.
    first_step: usize,
    superclass: Option<ClassId>,
}

impl SystemTrace {
    /// Its scenario. The `program` adds the hierarchy, which makes a superclass's loading count as supers, and the
    /// `mapping` restores names.
    ///
    /// # Errors
    /// If the trace is beyond what a scenario can hold.
    pub fn to_scenario(
        &self,
        program: Option<&Program>,
        mapping: Option<&Mapping>,
    ) -> Result<Scenario, Mistake> {
        let (builder, classes, now_ns, marks) = Default::default();
        let code = program.map(|program| (program, Supertypes::new(program)));
        let mut conversion = Conversion { trace: self, builder, code, mapping, classes, now_ns, marks };
        let launch = conversion.name_classes();
        conversion.declare_threads()?;

        let mut recording = Recording::default();
        (recording.backend, recording.jvm, recording.boot_ns) =
            (Some("perfetto".into()), Some("ART".into()), self.boot_ns);
        let always = ["initializers", "waits", "classes that an app image or the zygote had loaded"];
        let hierarchy = program.is_none().then_some("supertypes");
        let unseen =
            always.into_iter().chain(hierarchy).chain(self.warnings.iter().map(|warning| warning.unseen()));
        recording.unseen = unseen.map(Into::into).collect();
        let package = self.process.split(':').next().filter(|name| name.contains('.')).map(Into::into);
        let app = App { package, api_level: self.api_level, launch: Some(launch), ..App::default() };
        let mut info = Info::default();
        (info.name, info.origin, info.recording) =
            (Some(self.process.clone()), Origin::Traced, Some(recording));
        info.until = self.marks.iter().any(|&(_, name)| name == FIRST_FRAME).then(|| FIRST_FRAME.into());
        info.observed = Observed { android: Some(app), ..Observed::default() }.into();
        conversion.builder.build(info)
    }
}

impl<'a> Conversion<'a> {
    fn original<'n>(&self, class: &'n str) -> &'n str
    where
        'a: 'n,
    {
        self.mapping.map_or(class, |mapping| mapping.class(class))
    }

    fn name_classes(&mut self) -> Launch {
        let slices = &self.trace.slices;
        let mut order: Vec<_> = (0..slices.len()).collect();
        order.sort_by_key(|&at| (slices[at].is_verifying, slices[at].start_ns));
        let mut launch = Launch { kind: self.trace.kind.map(Into::into), ..Launch::default() };
        let (mut given, mut names) = (HashMap::default(), Vec::new());
        for at in order {
            let Slice { class, is_verifying, start_ns, end_ns, .. } = &slices[at];
            if !self.classes.contains_key(&**class) {
                let name = clinit_runtime::binary_name(self.original(class));
                names.push(numbered(&mut given, if name.is_empty() { "unnamed" } else { &name }, '@'));
                self.classes.insert(class, (self.builder.class(&names[names.len() - 1]), at));
            }
            let facts = launch.classes.entry(names[self.classes[&**class].0.index()].clone()).or_default();
            if *is_verifying { &mut facts.verify } else { &mut facts.load }
                .get_or_insert([*start_ns, end_ns - start_ns]);
        }
        launch
    }

    fn declare_threads(&mut self) -> Result<(), Mistake> {
        let (trace, mut given, mut first) = (self.trace, HashMap::default(), 0);
        let mut threads = Vec::new();
        for slices in trace.slices.chunk_by(|one, next| one.thread == next.thread) {
            threads.push((
                slices[0].thread != trace.main_thread,
                slices[0].start_ns,
                first..first + slices.len(),
            ));
            first += slices.len();
        }
        threads.extend(threads.iter().all(|thread| thread.0).then_some((false, 0, 0..0)));
        threads.sort_by_key(|(is_other, start_ns, _)| (*is_other, *start_ns));
        for (is_other, _, slices) in threads {
            let name =
                if is_other { &trace.thread_names[&trace.slices[slices.start].thread] } else { "main" };
            let marks = trace.marks.iter().rev().filter(|_| !is_other);
            (self.now_ns, self.marks) =
                (0, marks.map(|&(at_ns, name)| (at_ns, Step::Mark(self.builder.mark(name)))).collect());
            let run = self.steps(slices, is_other)?;
            let thread = self.builder.thread(&numbered(&mut given, name, '#'));
            self.builder.declare_thread(thread, false, &run)?;
        }
        Ok(())
    }

    /// Declares a thread's classes, and gives its own steps. The trace does not say what it does between its slices.
    fn steps(&mut self, slices: std::ops::Range<usize>, is_other: bool) -> Result<Vec<Step>, Mistake> {
        let (trace, mut steps, mut open) = (self.trace, Vec::new(), Vec::<Open>::new());
        let between = if is_other { Step::Sleep } else { Step::Work };
        self.spend(&mut steps, trace.boot_ns.filter(|_| !is_other).unwrap_or(0), |ns| {
            Step::SleepOn(ns, SleepCause::Boot)
        });
        for next in slices.map(Some).chain([None]) {
            let has_ended = |outer: &mut Open| {
                next.map(|at| &trace.slices[at]).is_none_or(|next| {
                    next.start_ns >= outer.end_ns
                        && (next.end_ns > outer.end_ns || next.depth <= trace.slices[outer.slice].depth)
                })
            };
            while let Some(mut ended) = open.pop_if(has_ended) {
                self.catch_up(&mut steps, &mut ended, u64::MAX);
                if let Some(id) = self.stood_for(ended.slice) {
                    let earliest_ns = trace.slices[open.first().unwrap_or(&ended).slice].start_ns;
                    self.declare(id, &ended, earliest_ns, &steps.split_off(ended.first_step))?;
                }
            }
            let Some(at) = next else { break };
            let (slice, id) = (&trace.slices[at], self.stood_for(at));
            let end_ns = slice.end_ns.min(open.last().map_or(u64::MAX, |outer| outer.end_ns));
            let mut is_a_super = false;
            match open.last_mut() {
                Some(outer) => {
                    let is_first = outer.first_step == steps.len() && outer.superclass.is_none();
                    is_a_super = is_first
                        && id.is_some()
                        && self.stood_for(outer.slice).is_some()
                        && self.superclass(outer.slice).map(|it| it.0) == id;
                    match is_a_super {
                        true => (outer.superclass, outer.owed_ns) = (id, slice.start_ns - outer.done_ns),
                        false => self.catch_up(&mut steps, outer, slice.start_ns),
                    }
                    outer.done_ns = end_ns;
                }
                None => self.spend(&mut steps, slice.start_ns.saturating_sub(self.now_ns), between),
            }
            if let Some(id) = id.filter(|_| !is_a_super) {
                let sections: Vec<_> = slice.sections.iter().map(|section| self.section(section)).collect();
                steps.push(Step::Use(id, self.builder.stack(&sections)));
            }
            open.push(Open {
                slice: at,
                end_ns,
                done_ns: slice.start_ns,
                owed_ns: 0,
                first_step: steps.len(),
                superclass: None,
            });
        }
        let last_ns = self.marks.first().map_or(0, |&(at_ns, _)| at_ns);
        self.spend(&mut steps, last_ns.saturating_sub(self.now_ns), between);
        Ok(steps)
    }

    /// Writes a slice's own time up to an instant, or its end.
    fn catch_up(&mut self, steps: &mut Vec<Step>, open: &mut Open, until_ns: u64) {
        let (id, _) = self.classes[&*self.trace.slices[open.slice].class];
        let ns = until_ns.min(open.end_ns).saturating_sub(open.done_ns) + std::mem::take(&mut open.owed_ns);
        self.spend(steps, ns, |ns| Step::Load(ns, Some(id)));
    }

    /// A mark falls wherever the main thread is then.
    fn spend(&mut self, steps: &mut Vec<Step>, ns: u64, step: impl Fn(u64) -> Step) {
        let end_ns = self.now_ns + ns;
        loop {
            let mark = self.marks.pop_if(|&mut (at_ns, _)| at_ns <= end_ns);
            let until_ns = mark.map_or(end_ns, |(at_ns, _)| at_ns);
            steps.extend((until_ns > self.now_ns).then(|| step(until_ns - self.now_ns)));
            self.now_ns = until_ns;
            let Some((_, mark)) = mark else { return };
            steps.push(mark);
        }
    }

    fn section(&self, name: &str) -> String {
        match name.strip_prefix("VerifyClass ") {
            Some(class) => format!("VerifyClass {}", self.original(class)),
            None if name.is_empty() => "unnamed".into(),
            None => name.into(),
        }
    }

    /// The class that stands for a slice.
    fn stood_for(&self, slice: usize) -> Option<ClassId> {
        let (id, own) = self.classes[&*self.trace.slices[slice].class];
        (own == slice).then_some(id)
    }

    fn in_the_trace(&self, class: ClassIndex) -> Option<(ClassId, usize)> {
        self.classes.get(&*self.code.as_ref()?.0.class(class).name().dotted()).copied()
    }

    fn superclass(&mut self, slice: usize) -> Option<(ClassId, usize)> {
        let (program, supertypes) = self.code.as_mut()?;
        let superclass = supertypes.of(program.find_as_compiled(&self.trace.slices[slice].class)?).0?;
        self.in_the_trace(superclass)
    }

    /// A class keeps its superclass if that ran inside it or was done. Any other would move the times, as would an interface
    /// that is said to have default methods. A run may begin the class as early as `earliest_ns`.
    fn declare(
        &mut self,
        id: ClassId,
        ended: &Open,
        earliest_ns: u64,
        steps: &[Step],
    ) -> Result<(), Mistake> {
        let (slices, slice) = (&self.trace.slices, &self.trace.slices[ended.slice]);
        let is_done = |&(_, above): &(ClassId, usize)| match slices[above].thread == slice.thread {
            true => above < ended.slice && slices[above].end_ns <= slice.start_ns,
            false => slices[above].end_ns < earliest_ns,
        };
        let superclass = ended.superclass.or(self.superclass(ended.slice).filter(is_done).map(|(id, _)| id));
        let declaration = Declaration::default()
            .init(steps)
            .generated(clinit_bytecode::is_made_by_r8(self.original(&slice.class)));
        let found = self.code.as_mut().and_then(|(program, supertypes)| {
            let class = program.find_as_compiled(&slice.class)?;
            Some((*program, class, supertypes.of(class).1))
        });
        let Some((program, class, interfaces)) = found else {
            return self.builder.declare_class(id, None, declaration);
        };
        let interfaces: Vec<_> =
            interfaces.into_iter().filter_map(|it| Some(self.in_the_trace(it)?.0)).collect();
        let declaration = declaration.interfaces(&interfaces).source(Some(&program.source(class).name));
        match program.class(class).access().is_interface() {
            true => self.builder.declare_interface(id, false, declaration),
            false => self.builder.declare_class(id, superclass, declaration),
        }
    }
}
