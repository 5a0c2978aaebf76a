//! What a dump says, whatever its format.

use crate::frame::Frame;

/// The threads of one process at one moment.
#[derive(Clone, Debug, Default)]
pub struct Dump {
    pub(crate) line: usize,
    pub(crate) title: Option<String>,
    pub(crate) threads: Vec<Thread>,
    /// Whether threads or frames are known to be missing.
    pub(crate) is_partial: bool,
    /// Whether it lists the owners of `java.util.concurrent` locks.
    pub(crate) lists_synchronizers: bool,
    /// Whether a virtual thread is running whose stack it does not show.
    pub(crate) hides_virtual_threads: bool,
}

impl Dump {
    /// The line of its file at which it begins.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Its JVM or process, if it names one.
    pub fn title(&self) -> Option<&str> {
        self.title.as_deref()
    }

    /// How many threads it lists.
    pub fn thread_count(&self) -> usize {
        self.threads.len()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Thread {
    pub name: String,
    pub id: Option<u64>,
    pub state: State,
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// What it is blocked, waiting or parked on.
    pub awaited: Option<Object>,
    /// The id of the thread that holds that.
    pub owner: Option<u64>,
    /// Monitors, innermost first, and then other locks. One that it has let go of in `wait` is still among them.
    pub held: Vec<Object>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum State {
    /// The format has no states, or this one was left out.
    #[default]
    Unknown,
    /// It does not wait for a class, since this format would show that.
    Running,
    /// It runs or waits for a class, which look the same in this format.
    Runnable,
    /// With the class, if the dump names it.
    AwaitsClass(Option<String>),
    /// On entering a monitor.
    Blocked,
    Waiting,
    TimedWaiting,
}

impl State {
    /// From the name of a `java.lang.Thread.State`.
    pub fn of_java(name: &str) -> Option<Self> {
        Some(match name {
            "RUNNABLE" => Self::Runnable,
            "BLOCKED" => Self::Blocked,
            "WAITING" => Self::Waiting,
            "TIMED_WAITING" => Self::TimedWaiting,
            "NEW" | "TERMINATED" => Self::Running,
            _ => return None,
        })
    }
}

/// An object that is locked or waited on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Object {
    /// Its address or identity hash.
    pub id: String,
    pub class: String,
    /// The class that it stands for, if it is a `Class` and the dump says.
    pub mirror_of: Option<String>,
}

impl Thread {
    /// The classes whose initializers it runs, innermost first, each with the depth of its frame.
    pub fn initializers(&self) -> impl DoubleEndedIterator<Item = (usize, &str)> {
        let frames = self.frames.iter().enumerate();
        frames.filter(|(_, frame)| frame.method == "<clinit>").map(|(depth, frame)| (depth, &*frame.class))
    }

    pub fn is_in_initializer(&self) -> bool {
        self.initializers().next().is_some()
    }

    pub fn is_in_object_wait(&self) -> bool {
        self.frames.first().is_some_and(|top| top.is("java.lang.Object", "wait"))
    }

    /// For a thread whose state is not given. Its locks and class waits are still there if the JVM `shows_waits`.
    pub fn state_by_frames(&self, shows_waits: bool) -> State {
        let is_in = |names: &[&str]| {
            self.platform_frames().any(|frame| names.iter().any(|name| frame.method.starts_with(name)))
        };
        if is_in(&["sleep", "parkNanos", "parkUntil"]) {
            State::TimedWaiting
        } else if is_in(&["park"]) || self.is_in_object_wait() {
            State::Waiting
        } else if shows_waits {
            State::Running
        } else {
            State::Unknown
        }
    }

    /// The frames of the JDK that it is in, up to the program's call.
    pub fn platform_frames(&self) -> impl Iterator<Item = &Frame> {
        self.frames.iter().take_while(|frame| frame.is_platform() && frame.method != "<clinit>")
    }

    /// The innermost frame that is the program's own, or an initializer.
    pub fn caller(&self) -> Option<&Frame> {
        self.frames.get(self.platform_frames().count())
    }

    /// The locks that it holds now.
    pub fn owned(&self) -> impl Iterator<Item = &Object> {
        // HotSpot loses the object of a `wait` in compiled code. It is then the innermost monitor.
        let released = self.awaited.as_ref().or(self.held.first().filter(|_| self.is_in_object_wait()));
        self.held.iter().filter(move |&lock| Some(lock) != released)
    }
}
