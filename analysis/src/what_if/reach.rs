//! What initializing some classes takes with it.

use clinit_classlinker::protocol::{Claim, Host, InitStack, Next, Reason};
use clinit_runtime::{ClassGraph, ClassId, ClassRun, Editor, Kind, Step};
use foldhash::HashMap;

struct Alone<'a> {
    graph: &'a ClassGraph,
    /// `None` while it is in progress.
    succeeded: HashMap<ClassId, Option<bool>>,
    finished: Vec<(ClassId, bool)>,
}

impl Host for Alone<'_> {
    fn is_initialized(&self, class: ClassId) -> bool {
        self.succeeded.get(&class) == Some(&Some(true))
    }

    fn claim(&mut self, class: ClassId, _: Reason) -> Claim {
        match self.succeeded.get(&class) {
            None if self.graph.kind(class) == Kind::Undeclared => Claim::Initialized,
            None => {
                self.succeeded.insert(class, None);
                Claim::Won
            }
            Some(None) => Claim::HeldByThisThread,
            Some(Some(true)) => Claim::Initialized,
            Some(Some(false)) => Claim::Erroneous,
        }
    }

    fn release(&mut self, class: ClassId, succeeded: bool) {
        self.succeeded.insert(class, Some(succeeded));
        self.finished.push((class, succeeded));
    }
}

/// Every class that one thread would claim in using `roots`, and whether it succeeds, if the other `given`
/// classes are there already. Unlike a run, this takes no notice of other threads or of unrelated classes.
pub(super) fn reach(
    graph: &ClassGraph,
    program: &Editor,
    roots: &[ClassId],
    given: &[ClassRun],
) -> Vec<(ClassId, bool)> {
    let mut succeeded: HashMap<_, _> = given.iter().map(|claimed| (claimed.class, Some(true))).collect();
    roots.iter().for_each(|root| _ = succeeded.remove(root));
    let mut host = Alone { graph, succeeded, finished: Vec::new() };
    let (mut stack, tries): (_, Vec<_>) =
        (InitStack::default(), roots.iter().map(|&root| Step::Try(root, None)).collect());
    // The rest of each open list, and whether its current step catches a failure.
    let mut lists = vec![(tries.iter(), true)];
    let mut failing = false;
    loop {
        let (steps, catches) = lists.last_mut().expect("the outermost list ends the loop");
        let next = match if failing { Some(&Step::Throw) } else { steps.next() } {
            Some(step @ (Step::Use(class, _) | Step::Try(class, _))) => {
                *catches = matches!(step, Step::Try(..));
                stack.request(graph, &mut host, *class)
            }
            None if lists.len() == 1 => return host.finished,
            end @ (None | Some(Step::Throw)) => {
                lists.pop();
                stack.finish(graph, &mut host, end.is_none())
            }
            Some(_) => continue,
        };
        failing = matches!(next, Next::Return(Err(_))) && lists.last().is_some_and(|(_, catches)| !catches);
        if let Next::RunInitializer(class) = next {
            lists.push((program.initializer(class).iter(), false));
        }
    }
}
