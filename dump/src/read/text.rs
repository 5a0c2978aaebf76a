//! Dumps in text. A line is known by what it holds and never by where that begins, so indentation and prefixes do not matter.

use std::mem;

use foldhash::HashSet;

use super::{
    header::{self, Writer},
    jvm_deadlocks::JvmDeadlocks,
    lock_line::LockLine,
    log,
};
use crate::{
    Dump,
    frame::Frame,
    model::{Object, State, Thread},
};

/// HotSpot cuts a stack here without a word: the default of `MaxJavaStackTraceDepth`.
const DEEPEST_STACK: usize = 1024;
/// A longer line is a log's own.
const LONGEST_LINE: usize = 16 << 10;

pub fn dumps(text: &str) -> Vec<Dump> {
    let (mut dumps, mut draft) = (Vec::new(), Draft::default());
    for (number, line) in (1..).zip(text.lines()) {
        for line in log::unwrapped(line).split(['\n', '\r']).filter(|line| line.len() <= LONGEST_LINE) {
            dumps.extend(draft.read(number, line.trim_end()).and_then(Draft::finish));
        }
    }
    dumps.extend(draft.finish());
    dumps
}

/// Where in a dump a line stands.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Part {
    #[default]
    BetweenThreads,
    Stack,
    Synchronizers,
    AfterThreads,
}

/// A dump that is being read.
#[derive(Default)]
struct Draft {
    dump: Dump,
    writer: Writer,
    part: Part,
    ids: HashSet<u64>,
    has_start: bool,
    has_end: bool,
    /// Whether a log's exception came in the middle of the last stack. The dump may also just have ended there.
    has_broken_stack: bool,
    /// ART says beforehand how many threads there are.
    announced_threads: Option<usize>,
    /// Those that carry a virtual thread whose stack has not been seen.
    carriers: usize,
    jvm_deadlocks: JvmDeadlocks,
}

impl Draft {
    /// Returns the earlier dump, if this line begins another.
    fn read(&mut self, number: usize, line: &str) -> Option<Self> {
        if let Some((thread, writer)) =
            header::parse(line).filter(|_| !line.contains("Mounted virtual thread"))
        {
            self.drop_twin_heading(&thread);
            let is_next =
                self.part == Part::AfterThreads || thread.id.is_some_and(|id| self.ids.contains(&id));
            let earlier = is_next.then(|| mem::take(self));
            self.add_thread(number, thread, writer);
            return earlier;
        }
        if let Some(title) = title_of_start(line) {
            let dump = Dump { line: number, title: Some(title), ..Dump::default() };
            return Some(mem::replace(self, Self { dump, has_start: true, ..Self::default() }));
        }
        if !(self.part == Part::Stack && self.read_stack_line(line)) {
            self.read_other_line(line);
        }
        None
    }

    /// The Play Console has each heading twice.
    fn drop_twin_heading(&mut self, thread: &Thread) {
        let is_twin =
            |last: &mut Thread| last.frames.is_empty() && (last.id, &last.name) == (thread.id, &thread.name);
        if let Some(id) = self.dump.threads.pop_if(is_twin).and_then(|twin| twin.id) {
            self.ids.remove(&id);
        }
    }

    fn add_thread(&mut self, number: usize, thread: Thread, writer: Writer) {
        if self.dump.line == 0 {
            self.dump.line = number;
        }
        // HotSpot lists its own threads last.
        self.has_end |= writer == Writer::HotSpot && thread.name == "VM Thread";
        self.dump.is_partial |= self.has_broken_stack;
        self.ids.extend(thread.id);
        self.dump.threads.push(thread);
        (self.writer, self.part) = (writer, Part::Stack);
    }

    /// Returns whether it was one.
    fn read_stack_line(&mut self, line: &str) -> bool {
        let Some(thread) = self.dump.threads.last_mut() else { return false };
        if let Some(frame) = frame_in(line, self.writer) {
            // Markdown takes `<clinit>` for a tag, and drops it.
            self.dump.is_partial |= frame.method.is_empty();
            thread.frames.push(frame);
        } else if let Some(lock_line) = LockLine::parse(line) {
            apply(lock_line, thread, self.writer);
        } else if let Some((_, rest)) = line.split_once("java.lang.Thread.State:") {
            match (rest.split_whitespace().find_map(State::of_java), self.writer) {
                (Some(State::Runnable), Writer::HotSpot) if thread.state == State::Unknown => {
                    thread.state = State::Running
                }
                (Some(State::Runnable), Writer::HotSpot) | (None, _) => {}
                (Some(state), _) => thread.state = state,
            }
        } else {
            return false;
        }
        true
    }

    fn read_other_line(&mut self, line: &str) {
        let after = |mark: &str| line.split_once(mark).map(|(_, rest)| rest.trim());
        if line.contains("JNI global ref") || line.contains("----- end ") {
            (self.has_end, self.part) = (true, Part::AfterThreads);
        } else if line.contains("Found one Java-level deadlock") {
            self.part = Part::AfterThreads;
        } else if self.part == Part::AfterThreads {
            self.jvm_deadlocks.read(line);
        } else if line.contains("Locked ownable synchronizers")
            || line.contains("Number of locked synchronizers")
        {
            (self.dump.lists_synchronizers, self.part) = (true, Part::Synchronizers);
        } else if let Some(count) = after("DALVIK THREADS (") {
            self.announced_threads = count.split(')').next().and_then(|count| count.parse().ok());
        } else if let (Some(name), Some(title)) = (after("Cmd line: "), &mut self.dump.title) {
            *title = format!("{name}, {title}");
        } else if line.contains("Carrying virtual thread") {
            self.carriers += 1;
        } else if let Some(rest) = after("Mounted virtual thread") {
            self.mount(rest);
        } else if self.part == Part::Synchronizers {
            let lock = line
                .rsplit_once("- ")
                .and_then(|(_, rest)| Object::parse(rest.trim_start_matches("locked ")));
            self.dump
                .threads
                .last_mut()
                .into_iter()
                .zip(lock)
                .for_each(|(thread, lock)| thread.held.push(lock));
        } else if begins_exception(line) {
            // Its frames are the log's. If it has broken into a stack, the rest of that is lost among them.
            let last = self
                .dump
                .threads
                .last()
                .and_then(|thread| thread.frames.last())
                .filter(|_| self.part == Part::Stack);
            self.has_broken_stack |= last.is_some_and(|frame| !matches!(&*frame.method, "run" | "main"));
            self.part = Part::BetweenThreads;
        } else if self.part == Part::Stack && (line.ends_with("\t...") || line.trim_start() == "...") {
            self.dump.is_partial = true;
        }
    }

    /// From JDK 24 on, a virtual thread's stack follows its carrier's, under `"name" #43` or `#43`.
    fn mount(&mut self, heading: &str) {
        let (name, id) = heading.rsplit_once('#').unwrap_or_default();
        self.carriers = self.carriers.saturating_sub(1);
        self.dump.threads.push(Thread {
            name: name.trim().trim_matches('"').into(),
            id: id.parse().ok(),
            ..Thread::default()
        });
    }

    fn finish(mut self) -> Option<Dump> {
        let threads = &mut self.dump.threads;
        let is_whole = match self.writer {
            Writer::HotSpot => {
                self.has_start
                    && self.has_end
                    && threads.iter().all(|thread| thread.frames.len() != DEEPEST_STACK)
            }
            Writer::Art => self.announced_threads.is_some_and(|count| threads.len() >= count),
            // These mark no end. But the thread that writes a file is in it, and mostly among the last.
            Writer::ThreadDumper => threads
                .iter()
                .flat_map(|thread| &thread.frames)
                .any(|frame| frame.class == "jdk.internal.vm.ThreadDumper"),
            Writer::Management => true,
        };
        self.jvm_deadlocks.add_to(threads);
        for thread in threads.iter_mut() {
            if thread.state == State::AwaitsClass(None) && thread.is_in_object_wait() {
                thread.state = State::Unknown;
            }
            if thread.state == State::Unknown {
                thread.state = thread.state_by_frames(self.writer == Writer::HotSpot);
            }
        }
        self.dump.is_partial |= !is_whole;
        self.dump.hides_virtual_threads = self.carriers > 0;
        (!self.dump.threads.is_empty()).then_some(self.dump)
    }
}

fn title_of_start(line: &str) -> Option<String> {
    if let Some((_, jvm)) = line.split_once("Full thread dump") {
        return Some(jvm.trim().trim_end_matches(':').into());
    }
    let (_, process) = line.split_once("----- pid ")?;
    Some(format!("pid {}", process.trim_end_matches(['-', ' '])))
}

fn frame_in(line: &str, writer: Writer) -> Option<Frame> {
    // syslog writes a tab as `#011`, and others as `\t`.
    let begins_word = |before: &str| !before.ends_with(char::is_alphabetic) || before.ends_with("\\t");
    let mut marks = line.rmatch_indices("at ").filter(|&(at, _)| begins_word(&line[..at]));
    let after_at = marks.find_map(|(at, mark)| Frame::parse(&line[at + mark.len()..]));
    // JDK 21's `Thread.dump_to_file` has no `at`.
    after_at.or_else(|| Frame::parse(last_call(line).filter(|_| writer == Writer::ThreadDumper)?))
}

/// The end of a line, if it has the form of a frame.
fn last_call(line: &str) -> Option<&str> {
    let (name, place) = line.strip_suffix(')')?.rsplit_once('(')?;
    let has_line = place.rsplit_once(':').is_some_and(|(_, line)| line.parse::<u32>().is_ok());
    let prefix = name.trim_end_matches(|c: char| !c.is_whitespace());
    (has_line || matches!(place, "Native Method" | "Unknown Source")).then(|| &line[prefix.len()..])
}

fn begins_exception(line: &str) -> bool {
    let is_exception = |word: &str| {
        word.contains('.') && ["Exception", "Error", "Throwable"].iter().any(|end| word.ends_with(end))
    };
    line.split([' ', '\t', ':']).any(is_exception)
}

fn apply(line: LockLine, thread: &mut Thread, writer: Writer) {
    match line {
        LockLine::AwaitsClass(class) => thread.state = State::AwaitsClass(Some(class)),
        // ART waits on the class's own monitor, as `Object.wait` would, but with no frame of that.
        LockLine::Awaits(Some(Object { mirror_of: Some(class), .. }), _)
            if writer == Writer::Art && !thread.is_in_object_wait() =>
        {
            thread.state = State::AwaitsClass(Some(class))
        }
        // VisualVM says the same of `tryLock` with a time limit.
        LockLine::Enters(..) if thread.state == State::TimedWaiting => {}
        LockLine::Enters(object, owner) => {
            (thread.state, thread.awaited, thread.owner) = (State::Blocked, object, owner.or(thread.owner))
        }
        LockLine::Awaits(object, owner) => (thread.awaited, thread.owner) = (object, owner.or(thread.owner)),
        LockLine::Holds(object) => thread.held.push(object),
    }
}
