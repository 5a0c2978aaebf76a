//! Each thread's stack, as its records push and pop it. Records are in order within a thread, but not across threads.

use super::text::Text;
use crate::trace::{Initializer, Instant, MOST_INITIALIZERS, Thread, Trace, TraceError};

const ACTION: u32 = 0b11;
const ENTER: u32 = 0;
const UNWIND: u32 = 2;
const MOST_OPEN_CALLS: usize = 10_000_000;
/// An exit is matched this far down, in case some above it were lost.
const DEEPEST_MATCH: usize = 64;
/// A traced call is rarely this far from the record before it, and a sample is never nearer.
const SHORT_GAP_NS: u64 = 50_000;

#[derive(Default)]
struct Stack {
    thread: Thread,
    /// Each open method, and if it is an initializer its place in the thread's.
    calls: Vec<(u32, Option<u32>)>,
    open_initializers: usize,
}

#[derive(Default)]
pub(super) struct Calls {
    /// By thread id.
    stacks: Vec<Option<Box<Stack>>>,
    pub records: u64,
    open_calls: usize,
    initializers: usize,
    /// How many records come at no time, a short time, and a long time after their thread's last.
    gaps: [u64; 3],
}

impl Calls {
    pub fn add(&mut self, thread: u16, word: u32, at: Instant, text: &Text) -> Result<(), TraceError> {
        self.records += 1;
        self.stacks.resize_with(self.stacks.len().max(usize::from(thread) + 1), || None);
        let fresh = || {
            Box::new(Stack {
                thread: Thread { first: at, last: at, ..Thread::default() },
                ..Stack::default()
            })
        };
        let stack = self.stacks[usize::from(thread)].get_or_insert_with(fresh);
        let last = stack.thread.last;
        let at = Instant { wall_ns: at.wall_ns.max(last.wall_ns), cpu_ns: at.cpu_ns.max(last.cpu_ns) };
        let gap = at.wall_ns - last.wall_ns;
        self.gaps[usize::from(gap > 0) + usize::from(gap >= SHORT_GAP_NS)] += 1;
        stack.thread.last = at;

        let (method, before) = (word & !ACTION, stack.calls.len());
        if word & ACTION == ENTER {
            self.initializers += usize::from(stack.enter(method, text));
        } else if let Some(above) =
            stack.calls.iter().rev().take(DEEPEST_MATCH).position(|call| call.0 == method)
        {
            // A method that was running when the trace began has an exit and no entry.
            stack.leave_to(before - above - 1, word & ACTION == UNWIND);
        }
        self.open_calls = self.open_calls + stack.calls.len() - before;
        match (self.initializers > MOST_INITIALIZERS, self.open_calls > MOST_OPEN_CALLS) {
            (true, _) => Err(TraceError::TooLarge("a million initializers")),
            (_, true) => Err(TraceError::TooLarge("ten million calls open at once")),
            _ => Ok(()),
        }
    }

    /// The file does not say. A sampler writes each change of the stack at one time, and nothing until the next sample.
    pub fn look_sampled(&self) -> bool {
        let [none, short, long] = self.gaps;
        long >= 10 && long > 9 * short && none > long
    }

    pub fn open_initializers(&self) -> usize {
        self.stacks.iter().flatten().map(|stack| stack.open_initializers).sum()
    }

    pub fn finish(self, text: &Text, trace: &mut Trace) {
        trace.end_ns = self.stacks.iter().flatten().map(|stack| stack.thread.last.wall_ns).max().unwrap_or(0);
        let end_ns = trace.end_ns;
        let threads = (0..=u16::MAX).zip(self.stacks).filter_map(|(id, stack)| {
            let mut stack = stack?;
            if stack.open_initializers > 0 && !text.is_processor_time {
                stack.thread.last.wall_ns = end_ns;
            }
            stack.leave_to(0, false);
            stack.thread.name = text
                .threads
                .get(&id)
                .filter(|name| !name.is_empty())
                .cloned()
                .unwrap_or(format!("thread {id}"));
            let is_main = text.process.map_or(stack.thread.name == "main", |process| process as u16 == id);
            Some((is_main, stack.thread))
        });
        trace.keep_threads(threads);
    }
}

impl Stack {
    /// Says whether the method is an initializer.
    fn enter(&mut self, method: u32, text: &Text) -> bool {
        let class =
            text.initializers.contains(&method).then(|| text.method(method)).flatten().map(|own| own.class);
        let (place, at) =
            (class.is_some().then_some(self.thread.initializers.len() as u32), self.thread.last);
        if let Some(class) = class {
            let caller = self.calls.last().and_then(|caller| text.method(caller.0));
            let depth = self.open_initializers;
            self.thread.initializers.push(Initializer {
                class,
                is_hidden: false,
                start: at,
                end: at,
                depth,
                threw: false,
                caller,
            });
            self.open_initializers += 1;
        }
        self.calls.push((method, place));
        place.is_some()
    }

    fn leave_to(&mut self, depth: usize, threw: bool) {
        for place in self.calls.drain(depth..).filter_map(|call| call.1) {
            let initializer = &mut self.thread.initializers[place as usize];
            (initializer.end, initializer.threw) = (self.thread.last, threw);
            self.open_initializers -= 1;
        }
    }
}
