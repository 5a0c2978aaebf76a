//! The state of one trace while it is being made.

use clinit_bytecode::{ClassIndex, FieldIndex, MethodIndex};
use foldhash::HashSet;

use super::{guess::Guesses, recorder::Recorder, visits::Visits};
use crate::{Guard, Hold, List, Runs, TraceId, memory::Value};

#[derive(Default)]
pub(crate) struct Walk<'p> {
    /// None in a startup, whose traces see one another's work.
    pub(super) runs: Option<Runs>,
    /// Whose initializer it is.
    pub(super) initializing: Option<ClassIndex>,
    /// It is of a whole program, so a call on an unknown object goes to all that it could.
    pub(super) is_broad: bool,
    pub(super) purpose: Purpose,
    pub(super) path: Path,
    /// The region of the outermost method.
    pub(super) first_region: u32,
    /// Inside the JDK on a broad walk, the least likelihood that is followed.
    pub(super) floor: Option<f32>,
    pub(super) lambda_depth: usize,
    /// How deep the stack was when the innermost model began.
    pub(super) model_frame: Option<usize>,
    /// Another initializer may have run since this one began.
    pub(super) has_used_a_class: bool,
    /// The static fields that each method has compared with null or zero, and so knows may be unset.
    pub(super) tested: HashSet<(MethodIndex, FieldIndex)>,
    pub(super) recorder: Recorder,
    pub(super) visits: Visits,
    pub(super) guesses: Guesses<'p>,
    pub(super) tasks: Tasks,
}

/// What a walk, with its tasks, is made for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Purpose {
    #[default]
    Initializer,
    Entry,
    SharedCall,
    /// Counting a method's steps. It sees no static field, so that it waits for no other trace.
    Measure,
}

/// What is known of the way to the op that is running.
#[derive(Clone)]
pub(super) struct Path {
    pub likelihood: f32,
    pub guard: Guard,
    pub held: List<Hold>,
    pub is_in_loop: bool,
    /// The stretch of code that is running. Within one, either every op runs or none.
    pub region: u32,
}

impl Default for Path {
    fn default() -> Self {
        Self { likelihood: 1.0, guard: Guard::default(), held: List::default(), is_in_loop: false, region: 0 }
    }
}

/// A walk's dealings with other threads.
#[derive(Default)]
pub(super) struct Tasks {
    /// How many threads were started, one by another, to get here.
    pub generation: u32,
    /// Those that it has started, by their code.
    pub started: Vec<(u64, TraceId)>,
    /// The latches and futures that it opens, each with how many events came before that.
    pub signalled: Vec<(Value, usize)>,
}

impl Walk<'_> {
    pub fn of_program() -> Self {
        Self { is_broad: true, ..Self::default() }
    }

    pub fn alone(runs: Runs, purpose: Purpose) -> Self {
        Self { runs: Some(runs), purpose, ..Self::default() }
    }

    pub(super) fn of_initializer(class: ClassIndex, runs: Option<Runs>) -> Self {
        Self { initializing: Some(class), runs, ..Self::default() }
    }

    /// The walk of a task that this one starts.
    pub(super) fn child(&self) -> Self {
        let tasks = Tasks { generation: self.tasks.generation + 1, ..Tasks::default() };
        Self { runs: self.runs, is_broad: self.is_broad, purpose: self.purpose, tasks, ..Self::default() }
    }

    pub(super) fn is_of_any_run(&self) -> bool {
        self.runs == Some(Runs::Any)
    }
}
