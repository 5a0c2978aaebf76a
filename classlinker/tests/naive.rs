//! The protocol remembers its walks. JVMS 5.5 as it is written remembers nothing, and must give the same.

use clinit_classlinker::{ClassId, ClassTable, Definition, Kind, Linker, VmThread};
use fastrand::Rng;

struct Case {
    table: ClassTable,
    /// The classes that each initializer tries, and whether it then throws.
    bodies: Vec<(Vec<ClassId>, bool)>,
}

/// Mostly interfaces, whose initializers use their own implementers and often fail.
fn case(random: &mut Rng) -> Case {
    let (table, mut interfaces, mut classes) = (ClassTable::default(), Vec::new(), Vec::new());
    for number in 0..12 {
        let (name, count) = (format!("T{number}"), random.usize(..3));
        let above = random.choose_multiple(interfaces.iter().copied(), count);
        if number < 6 {
            interfaces.push(
                table.define(Definition::interface(&name, random.u8(..4) > 0).interfaces(above)).unwrap(),
            );
        } else {
            let (class, superclass) =
                (Definition::class(&name).interfaces(above), random.choice(classes.clone()));
            let class =
                superclass.filter(|_| random.u8(..4) == 0).into_iter().fold(class, Definition::superclass);
            classes.push(table.define(class).unwrap());
        }
    }
    let all = [interfaces, classes].concat();
    let body = |class: usize| {
        let count = if class < 6 { random.usize(..4) } else { random.usize(..2) };
        (Vec::from_iter((0..count).map(|_| all[random.usize(..all.len())])), class < 6 && random.u8(..3) == 0)
    };
    Case { table, bodies: (0..all.len()).map(body).collect() }
}

/// Each use that ended, with whether it succeeded, and each initializer that began, with `None`.
type Story = Vec<(ClassId, Option<bool>)>;

fn linked(case: &Case, thread: &VmThread<ClassId, ()>, class: ClassId, story: &mut Story) {
    let result = thread.initialize(&case.table, &class, |_, &class| {
        story.push((class, None));
        let (tries, throws) = &case.bodies[class.index()];
        tries.iter().for_each(|&used| linked(case, thread, used, story));
        if *throws { Err(()) } else { Ok(()) }
    });
    story.push((class, Some(result.is_ok())));
}

struct Naive<'a> {
    case: &'a Case,
    /// Once it is begun: whether it can be used.
    usable: Vec<Option<bool>>,
    story: Story,
}

impl Naive<'_> {
    fn try_class(&mut self, class: ClassId) {
        let succeeded = self.initialize(class);
        self.story.push((class, Some(succeeded)));
    }

    fn initialize(&mut self, class: ClassId) -> bool {
        if let Some(usable) = self.usable[class.index()] {
            return usable;
        }
        self.usable[class.index()] = Some(true);
        let (graph, (tries, throws)) = (self.case.table.graph(), &self.case.bodies[class.index()]);
        let has_supertypes = graph.kind(class).is_interface()
            || (graph.superclass(class).is_none_or(|above| self.initialize(above))
                && self.interfaces_of(class));
        if has_supertypes {
            self.story.push((class, None));
            tries.iter().for_each(|&used| self.try_class(used));
        }
        *self.usable[class.index()].insert(has_supertypes && !throws)
    }

    fn interfaces_of(&mut self, class: ClassId) -> bool {
        let graph = self.case.table.graph();
        graph.interfaces(class).iter().all(|&above| {
            self.interfaces_of(above) && (graph.kind(above) == Kind::Interface || self.initialize(above))
        })
    }
}

#[test]
fn remembering_walks_changes_no_order_and_no_outcome() {
    let linker = || {
        let linker = Linker::default();
        linker.stats().set_enabled(false);
        linker
    };
    for seed in 0..30_000 {
        let case = case(&mut Rng::with_seed(seed));
        let (thread, mut story) = (linker().attach("main"), Story::new());
        let mut naive = Naive { case: &case, usable: vec![None; case.bodies.len()], story: Story::new() };
        for class in case.table.graph().ids() {
            linked(&case, &thread, class, &mut story);
            naive.try_class(class);
        }
        assert_eq!(story, naive.story, "seed {seed}");
    }
}
