//! A trace as a scenario whose run has each initializer at its true time.

use clinit_bytecode::{ClassIndex, CompiledFrame, Mapping, Program, Supertypes, is_made_by_r8};
use clinit_runtime::{
    ClassId, Declaration, Info, Mistake, Origin, Recording, Scenario, ScenarioBuilder, Step,
};
use foldhash::HashMap;

use super::{Initializer, Instant, Thread, Trace};

/// A supertype that ends longer than this before its subclass begins was used for its own sake.
const LONGEST_GAP_AFTER_SUPER_NS: u64 = 1_000_000;

/// An initializer, with its thread's place in the trace.
#[derive(Clone, Copy)]
struct Traced<'t> {
    thread: usize,
    initializer: &'t Initializer,
    id: ClassId,
}

struct Conversion<'a> {
    builder: ScenarioBuilder,
    code: Option<(&'a Program, Supertypes<'a>)>,
    mapping: Option<&'a Mapping>,
    names: HashMap<String, usize>,
    /// The first initializer of each of the program's classes.
    traced: HashMap<ClassIndex, Traced<'a>>,
    /// Supertypes whose initializers are not in the trace, in order of need.
    untraced: Vec<(ClassIndex, ClassId)>,
    ids: HashMap<ClassIndex, ClassId>,
}

impl Trace {
    /// Its scenario. The `program` adds the hierarchy, which puts supertypes under their subclasses, and the `mapping`
    /// restores names.
    ///
    /// # Errors
    /// If the trace is beyond what a scenario can hold.
    pub fn to_scenario(
        &self,
        name: &str,
        program: Option<&Program>,
        mapping: Option<&Mapping>,
    ) -> Result<Scenario, Mistake> {
        let (builder, names, traced, untraced, ids) = Default::default();
        let code = program.map(|program| (program, Supertypes::new(program)));
        let mut conversion = Conversion { builder, code, mapping, names, traced, untraced, ids };
        let threads: Vec<Vec<_>> = (self.threads.iter().enumerate())
            .map(|(number, thread)| {
                thread.initializers.iter().map(|initializer| conversion.name(number, initializer)).collect()
            })
            .collect();
        let mut thread_names = HashMap::default();
        for (number, (thread, traced)) in self.threads.iter().zip(&threads).enumerate() {
            // The main thread lasts as long as the trace, which is therefore the startup.
            let run = conversion.steps(thread, traced, (number == 0).then_some(self.end_ns))?;
            let id = conversion.builder.thread(&numbered(&mut thread_names, &thread.name, '#'));
            conversion.builder.declare_thread(id, false, &run)?;
        }
        let mut declared = 0;
        while let Some(&(class, id)) = conversion.untraced.get(declared) {
            conversion.declare(id, Some(class), true, Declaration::default())?;
            declared += 1;
        }

        let mut recording = Recording::default();
        (recording.backend, recording.jvm) = (Some(self.backend.into()), self.jvm.clone());
        let always = ["classes without an initializer", "loading and linking", "waits"].map(String::from);
        let hierarchy = program.is_none().then(|| "supertypes".into());
        recording.unseen = always
            .into_iter()
            .chain(hierarchy)
            .chain(self.warnings.iter().map(|warning| warning.unseen().into()))
            .collect();
        let mut info = Info::default();
        (info.name, info.origin, info.recording) = (Some(name.into()), Origin::Traced, Some(recording));
        conversion.builder.build(info)
    }
}

/// A name that no earlier call has given.
pub(super) fn numbered(given: &mut HashMap<String, usize>, name: &str, sign: char) -> String {
    let mut name = name.to_owned();
    loop {
        let count = given.entry(name.clone()).or_default();
        *count += 1;
        if *count == 1 {
            return name;
        }
        name = format!("{name}{sign}{count}");
    }
}

/// The time between two instants: work as far as the thread's processor time goes, and sleep for the rest.
fn pass(steps: &mut Vec<Step>, from: Instant, to: Instant) {
    let wall_ns = to.wall_ns.saturating_sub(from.wall_ns);
    let work_ns =
        from.cpu_ns.zip(to.cpu_ns).map_or(wall_ns, |(from, to)| to.saturating_sub(from).min(wall_ns));
    steps.extend(
        [Step::Work(work_ns), Step::Sleep(wall_ns - work_ns)].into_iter().filter(|step| step.time_ns() > 0),
    );
}

/// An initializer or a thread whose steps are being written.
struct Open<'t> {
    own: Option<Traced<'t>>,
    steps: Vec<Step>,
    now: Instant,
    /// The initializers that it has set off, each with the place of its use among the steps.
    children: Vec<(Traced<'t>, usize)>,
}

impl<'a> Conversion<'a> {
    fn original(&self, initializer: &'a Initializer) -> &'a str {
        self.mapping.map_or(&initializer.class, |mapping| mapping.class(&initializer.class))
    }

    fn name(&mut self, thread: usize, initializer: &'a Initializer) -> Traced<'a> {
        let traced = Traced { thread, initializer, id: self.id(self.original(initializer)) };
        if let Some(class) =
            self.code.as_ref().and_then(|(program, _)| program.find_as_compiled(&initializer.class))
        {
            self.traced.entry(class).or_insert(traced);
            self.ids.entry(class).or_insert(traced.id);
        }
        traced
    }

    fn id(&mut self, name: &str) -> ClassId {
        let name = clinit_runtime::binary_name(if name.is_empty() { "unnamed" } else { name });
        self.builder.class(&numbered(&mut self.names, &name, '@'))
    }

    /// Declares a thread's classes, and gives its own steps.
    fn steps(
        &mut self,
        thread: &Thread,
        traced: &[Traced<'a>],
        end_ns: Option<u64>,
    ) -> Result<Vec<Step>, Mistake> {
        let start = Vec::from_iter((thread.first.wall_ns > 0).then_some(Step::Sleep(thread.first.wall_ns)));
        let mut open = vec![Open { own: None, steps: start, now: thread.first, children: Vec::new() }];
        for next in traced.iter().map(Some).chain([None]) {
            while open.len() > next.map_or(0, |next| next.initializer.depth) + 1 {
                let Some(Open { own: Some(own), mut steps, now, .. }) = open.pop() else { break };
                pass(&mut steps, now, own.initializer.end);
                steps.extend(own.initializer.threw.then_some(Step::Throw));
                let (class, has_supertypes) = (self.class_of(own), self.supertypes_before(own).is_some());
                self.declare(
                    own.id,
                    class,
                    has_supertypes,
                    Declaration::default().init(&steps).generated(
                        own.initializer.is_hidden || is_made_by_r8(self.original(own.initializer)),
                    ),
                )?;
            }
            let (Some(&next), Some(parent)) = (next, open.last_mut()) else { break };
            self.add_use(parent, next);
            open.push(Open {
                own: Some(next),
                steps: Vec::new(),
                now: next.initializer.start,
                children: Vec::new(),
            });
        }
        let Open { mut steps, now, .. } = open.swap_remove(0);
        if let Some(end_ns) = end_ns {
            pass(&mut steps, now, thread.last);
            steps.extend(
                Some(Step::Sleep(end_ns.saturating_sub(thread.last.wall_ns)))
                    .filter(|rest| rest.time_ns() > 0),
            );
        }
        Ok(steps)
    }

    /// A trace shows supertypes as earlier siblings. Without a use of their own, the protocol runs them under the class.
    /// The short gaps between them then come before the first.
    fn add_use(&mut self, parent: &mut Open<'a>, next: Traced<'a>) {
        let Initializer { start, end, threw, callers, .. } = next.initializer;
        let (supertypes, mut start_ns) = (self.supertypes_before(next).unwrap_or_default(), start.wall_ns);
        while let Some((sibling, place)) = parent.children.pop_if(|(sibling, _)| {
            let is_close =
                start_ns.saturating_sub(sibling.initializer.end.wall_ns) <= LONGEST_GAP_AFTER_SUPER_NS;
            is_close && sibling.initializer.callers == *callers && supertypes.contains(&sibling.id)
        }) {
            parent.steps.remove(place);
            start_ns = sibling.initializer.start.wall_ns;
        }
        pass(&mut parent.steps, parent.now, *start);
        let site = self.site(callers).map(|site| self.builder.site(&site));
        parent.children.push((next, parent.steps.len()));
        parent.steps.push(if *threw { Step::Try(next.id, site) } else { Step::Use(next.id, site) });
        parent.now = *end;
    }

    fn class_of(&self, traced: Traced<'_>) -> Option<ClassIndex> {
        let class = self.code.as_ref()?.0.find_as_compiled(&traced.initializer.class)?;
        (self.ids.get(&class) == Some(&traced.id)).then_some(class)
    }

    /// The traced supertypes that a class takes with it. None if one of them was neither done nor open on its thread when
    /// it began: the program is then not the one that ran, and its hierarchy would move the times.
    fn supertypes_before(&mut self, traced: Traced<'_>) -> Option<Vec<ClassId>> {
        let class = self.class_of(traced)?;
        let supertypes = self.code.as_mut()?.1.initialized_before(class);
        let found: Vec<_> = supertypes.iter().filter_map(|above| self.traced.get(above).copied()).collect();
        let Initializer { start, end, depth, .. } = traced.initializer;
        let fits = |above: &Traced<'_>| {
            let other = above.initializer;
            let is_around =
                above.thread == traced.thread && other.depth < *depth && other.start.wall_ns <= start.wall_ns;
            (is_around && end.wall_ns <= other.end.wall_ns)
                || (other.end.wall_ns <= start.wall_ns && !other.threw)
        };
        found.iter().all(fits).then(|| found.iter().map(|above| above.id).collect())
    }

    fn declare(
        &mut self,
        id: ClassId,
        class: Option<ClassIndex>,
        has_supertypes: bool,
        declaration: Declaration<'_>,
    ) -> Result<(), Mistake> {
        let (Some(class), Some((program, supertypes))) = (class, &mut self.code) else {
            return self.builder.declare_class(id, None, declaration);
        };
        let (program, (superclass, interfaces)) =
            (*program, if has_supertypes { supertypes.of(class) } else { Default::default() });
        let mut id_of = |above: ClassIndex| {
            self.ids.get(&above).copied().unwrap_or_else(|| {
                let id = self.id(&program.name(above));
                self.ids.insert(above, id);
                self.untraced.push((above, id));
                id
            })
        };
        let (superclass, interfaces): (_, Vec<_>) =
            (superclass.map(&mut id_of), interfaces.into_iter().map(id_of).collect());
        let declaration = declaration.interfaces(&interfaces).source(Some(&program.source(class).name));
        match program.class(class).access().is_interface() {
            true => self.builder.declare_interface(id, program.has_default_methods(class), declaration),
            false => self.builder.declare_class(id, superclass, declaration),
        }
    }

    fn site(&self, callers: &[CompiledFrame]) -> Option<String> {
        let mut site = match self.mapping {
            Some(mapping) => mapping.retrace(callers).into_iter().next()?,
            None => callers.first()?.site.clone(),
        };
        if let (None, Some((program, _))) = (&site.file, &self.code) {
            let declared =
                program.find_as_compiled(&site.class).and_then(|class| program.class(class).source_file());
            site.file = declared.map(|file| file.to_string());
        }
        Some(site.to_string())
    }
}
