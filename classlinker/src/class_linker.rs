//! The simple case: a [`Linker`], a [`ClassTable`] and one function for all initializers.

use std::{error::Error, fmt, sync::Arc};

use clinit_stats::{Stats, ThreadLabel};

use crate::{ClassGraph, ClassId, ClassState, ClassTable, Finished, Kind, Linker, UseError, VmThread, Wait};

/// What an initializer throws.
pub type BodyError = Box<dyn Error + Send + Sync>;

/// The same once it is thrown, shared between all who ask for its class.
pub type SharedError = Arc<dyn Error + Send + Sync>;

/// Why a class of a [`ClassLinker`] cannot be used.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum InitError {
    /// An initializer threw during this request, as with Java's `ExceptionInInitializerError`.
    Threw {
        /// The class whose initializer threw first. It may be a supertype or a dependency of the one asked for.
        class: ClassId,
        /// Its name.
        name: String,
        /// What it threw.
        source: SharedError,
    },
    /// A class had failed before, as with Java's `NoClassDefFoundError`.
    Erroneous {
        /// The class that had failed.
        class: ClassId,
        /// Its name.
        name: String,
        /// What was thrown then. `None` after a panic.
        cause: Option<SharedError>,
    },
    /// The name was interned but never declared.
    Undeclared {
        /// The name.
        name: String,
    },
    /// Waiting would have closed a cycle. Only a linker that [reports them](ClassLinker::reporting_deadlocks) says so.
    Deadlock {
        /// The waits, beginning with that of the thread that asked.
        cycle: Vec<Wait>,
        /// The name of each one's class.
        names: Vec<String>,
    },
}

impl fmt::Display for InitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Threw { name, .. } => write!(f, "the initializer of {name} failed"),
            Self::Erroneous { name, .. } => write!(f, "could not initialize {name}: it failed earlier"),
            Self::Undeclared { name } => write!(f, "{name} is not declared"),
            Self::Deadlock { cycle, names } => {
                let describe = |(Wait { thread, holder, .. }, name): (&Wait, _)| {
                    format!("{} waits for {name}, held by {}", thread.name, holder.name)
                };
                write!(f, "deadlock: {}", Vec::from_iter(cycle.iter().zip(names).map(describe)).join("; "))
            }
        }
    }
}

// By hand, so that the source is the thrown error itself, and can be downcast.
impl Error for InitError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::Threw { source, .. } | Self::Erroneous { cause: Some(source), .. } => Some(&**source),
            _ => None,
        }
    }
}

impl InitError {
    fn of(graph: &ClassGraph, error: UseError<ClassId, Self>) -> Self {
        let name = |class| graph.name(class).to_owned();
        match error {
            UseError::Threw { error, .. } => error,
            UseError::Erroneous { class, .. } if graph.kind(class) == Kind::Undeclared => {
                Self::Undeclared { name: name(class) }
            }
            UseError::Erroneous { class, cause } => {
                Self::Erroneous { class, name: name(class), cause: cause.and_then(Self::into_cause) }
            }
            UseError::Deadlock(cycle) => {
                Self::Deadlock { names: cycle.iter().map(|wait| name(wait.class)).collect(), cycle }
            }
        }
    }

    /// The first error only, so that a long line of failures makes no long chain of causes.
    fn into_cause(self) -> Option<SharedError> {
        match self {
            Self::Threw { source, .. } => Some(source),
            Self::Erroneous { cause, .. } => cause,
            other => Some(Arc::new(other)),
        }
    }
}

/// A class's id that remembers when the class is initialized, as a resolved constant pool entry does. Asking
/// through it is one load, with no table to look in. It is for one linker.
#[derive(Debug)]
pub struct ClassHandle {
    seen: ClassState,
    id: ClassId,
}

impl ClassHandle {
    /// The class.
    pub fn id(&self) -> ClassId {
        self.id
    }
}

impl From<ClassId> for ClassHandle {
    fn from(id: ClassId) -> Self {
        Self { seen: ClassState::default(), id }
    }
}

impl Clone for ClassHandle {
    fn clone(&self) -> Self {
        self.id.into()
    }
}

type Bodies = dyn Fn(&mut LinkerThread<'_>, ClassId) -> Result<(), BodyError> + Send + Sync;

/// Initializes the classes of a [`ClassTable`], each once, from any number of threads.
///
/// Like a JVM, it lets initializers deadlock, unless it is [told not to](Self::reporting_deadlocks).
pub struct ClassLinker {
    table: ClassTable,
    linker: Linker<ClassId, InitError>,
    bodies: Box<Bodies>,
}

impl ClassLinker {
    /// A linker that begins with the classes of `graph`, and calls `bodies` to run an initializer, with stats on.
    ///
    /// A body uses other classes through the thread that it is given. If it returns an error or panics, its
    /// class fails and the waiters wake; a panic then carries on.
    pub fn new(
        graph: ClassGraph,
        bodies: impl Fn(&mut LinkerThread<'_>, ClassId) -> Result<(), BodyError> + Send + Sync + 'static,
    ) -> Self {
        Self { table: ClassTable::new(graph), linker: Linker::default(), bodies: Box::new(bodies) }
    }

    /// See [`Linker::with_clock`].
    #[must_use]
    pub fn with_clock(self, now_ns: impl Fn() -> u64 + Send + Sync + 'static) -> Self {
        Self { linker: self.linker.with_clock(now_ns), ..self }
    }

    /// See [`Linker::with_observer`].
    #[must_use]
    pub fn with_observer(self, observer: impl Fn(&Finished<'_>) + Send + Sync + 'static) -> Self {
        Self { linker: self.linker.with_observer(observer), ..self }
    }

    /// Has a wait that would close a cycle of classes return [`InitError::Deadlock`].
    #[must_use]
    pub fn reporting_deadlocks(self) -> Self {
        Self { linker: self.linker.reporting_deadlocks(), ..self }
    }

    /// Adds a thread. Attach each thread once: two handles count as two threads, and would wait for each other.
    pub fn attach(&self, name: &str) -> LinkerThread<'_> {
        LinkerThread { linker: self, thread: self.linker.attach(name) }
    }

    /// The table, to define more classes in.
    pub fn table(&self) -> &ClassTable {
        &self.table
    }

    /// The classes so far.
    pub fn graph(&self) -> &ClassGraph {
        self.table.graph()
    }

    /// Whether a class is fully initialized. If so, all that its initializer wrote is visible to the caller.
    #[inline]
    pub fn is_initialized(&self, class: ClassId) -> bool {
        self.table.is_initialized(class)
    }

    /// See [`Linker::stats`].
    pub fn stats(&self) -> &Stats {
        self.linker.stats()
    }

    /// Who waits for whom at this moment.
    pub fn waits(&self) -> Vec<Wait> {
        self.linker.waits()
    }
}

impl fmt::Debug for ClassLinker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClassLinker").field("table", &self.table).finish_non_exhaustive()
    }
}

/// A thread that is attached to a [`ClassLinker`].
#[derive(Debug)]
pub struct LinkerThread<'a> {
    linker: &'a ClassLinker,
    thread: VmThread<ClassId, InitError>,
}

impl<'a> LinkerThread<'a> {
    /// The linker's table, to define more classes in.
    pub fn table(&self) -> &'a ClassTable {
        &self.linker.table
    }

    /// The linker's classes so far.
    pub fn graph(&self) -> &'a ClassGraph {
        self.linker.graph()
    }

    /// Makes `class` ready for use: initializes it and its supertypes, or waits for the thread that is doing so.
    /// A class that this thread is already initializing counts as ready.
    ///
    /// # Errors
    /// If the class fails now, has failed before or is not declared, or on a deadlock that the linker reports.
    #[inline]
    pub fn initialize(&mut self, class: ClassId) -> Result<(), InitError> {
        if self.linker.is_initialized(class) { Ok(()) } else { self.initialize_slowly(class) }
    }

    /// The same, as fast as a completed [`std::sync::Once`] when the class is initialized.
    ///
    /// # Errors
    /// As [`initialize`](Self::initialize).
    #[inline]
    pub fn initialize_handle(&mut self, handle: &ClassHandle) -> Result<(), InitError> {
        if handle.seen.is_initialized() { Ok(()) } else { self.resolve(handle) }
    }

    /// How stats and waits name this thread.
    pub fn label(&self) -> &ThreadLabel {
        self.thread.label()
    }

    /// Runs `wait` and counts it as blocked time. Use it around your own locks, joins and futures.
    pub fn blocked<R>(&mut self, wait: impl FnOnce(&mut Self) -> R) -> R {
        let _span = self.thread.blocked();
        wait(self)
    }

    /// Runs `load` and counts it as time spent loading or linking, less the classes that it initializes and
    /// its waits.
    pub fn loading<R>(&mut self, load: impl FnOnce(&mut Self) -> R) -> R {
        let _span = self.thread.loading();
        load(self)
    }

    #[cold]
    fn resolve(&mut self, handle: &ClassHandle) -> Result<(), InitError> {
        self.initialize(handle.id)?;
        // A class that this thread is still initializing is not ready for others.
        if self.linker.is_initialized(handle.id) {
            handle.seen.set_initialized();
        }
        Ok(())
    }

    #[cold]
    fn initialize_slowly(&mut self, class: ClassId) -> Result<(), InitError> {
        let (linker, thread) = (self.linker, self.thread.clone());
        let run = |_: &mut _, &class: &ClassId| {
            // JVMS 5.5, step 11: an error from a nested initialization goes up as it is.
            (linker.bodies)(self, class).map_err(|thrown| match thrown.downcast() {
                Ok(nested) => *nested,
                Err(own) => {
                    InitError::Threw { class, name: linker.graph().name(class).into(), source: own.into() }
                }
            })
        };
        thread.initialize(&linker.table, &class, run).map_err(|error| InitError::of(linker.graph(), error))
    }
}
