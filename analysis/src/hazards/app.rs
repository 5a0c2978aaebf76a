//! An APK is a closed program: only its own code, as Android calls it, can enter a cycle.

use clinit_bytecode::{ClassIndex, MethodIndex, Program};
use clinit_flow::{Reachable, Summaries, split_descriptor};
use foldhash::HashSet;

use super::graph::Graph;

pub(super) struct App {
    /// The classes that its manifest names.
    pub components: Vec<ClassIndex>,
    /// Found when first needed, since most of the code is decoded for it.
    reachable: std::cell::OnceCell<Reachable>,
}

impl App {
    pub fn of(program: &Program) -> Option<Self> {
        Some(Self { components: program.android_components()?, reachable: Default::default() })
    }

    fn reachable(&self, summaries: &mut Summaries<'_>) -> &Reachable {
        self.reachable.get_or_init(|| summaries.reachable_from(&self.components))
    }

    pub fn can_run(&self, graph: &mut Graph<'_, '_>, method: MethodIndex) -> bool {
        self.reachable(graph.summaries).contains(method)
    }

    /// Whether the app can get to a method before it has run any code, or made any object, of these classes.
    pub fn gets_to(
        &self,
        graph: &mut Graph<'_, '_>,
        method: MethodIndex,
        before: &HashSet<ClassIndex>,
    ) -> bool {
        let (program, reachable) = (graph.program, self.reachable(graph.summaries));
        let is_one = |class| {
            before.contains(&class) || graph.node(class).supertypes().any(|above| before.contains(&above))
        };
        let can_come_first = |method: MethodIndex| {
            let parameters = split_descriptor(program.method(method).descriptor).0;
            let mut given = parameters
                .into_iter()
                .filter_map(|it| program.find_outside_the_jdk(it.class_of_descriptor()?));
            reachable.contains(method) && !is_one(method.class) && !given.any(is_one)
        };
        let (mut waiting, mut seen) = (vec![method], HashSet::default());
        while let Some(method) = waiting.pop() {
            if !seen.insert(method) || !can_come_first(method) {
                continue;
            }
            if reachable.is_called_from_outside(method) {
                return true;
            }
            waiting.extend(match program.initializer(method.class) == Some(method) {
                true => graph.summaries.index().initializing(program, method.class),
                false => graph.summaries.index().calling(program, method),
            });
        }
        false
    }
}
