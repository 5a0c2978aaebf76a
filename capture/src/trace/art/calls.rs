//! Each thread's stack, as its records push and pop it. Records are in order within a thread, but not across threads.

use foldhash::HashMap;

use super::text::{MOST_THREADS, Text};
use crate::trace::{Initializer, Instant, LONGEST_NS, MOST_INITIALIZERS, Thread, Trace, TraceError};

pub(super) const ACTION: u64 = 0b11;
pub(super) const ENTER: u64 = 0;
const UNWIND: u64 = 2;
/// R8 may have put an outline and a lambda's class between an initializer and the source's caller.
const CALLERS_KEPT: usize = 3;
const MOST_OPEN_CALLS: usize = 10_000_000;
/// An exit is matched this far down, in case some above it were lost.
const DEEPEST_MATCH: usize = 64;
/// A traced call is rarely this far from the record before it, and a sample is never nearer.
const SHORT_GAP_NS: u64 = 50_000;

#[derive(Default)]
struct Stack {
    thread: Thread,
    /// Each open method, and if it is an initializer its place in the thread's.
    calls: Vec<(u64, Option<u32>)>,
    open_initializers: usize,
    /// What the differences in its last block came to.
    sums: [u64; 3],
}

#[derive(Default)]
pub(super) struct Calls {
    /// By thread id.
    stacks: HashMap<u32, Stack>,
    pub records: u64,
    open_calls: usize,
    initializers: usize,
    /// How many records come at no time, a short time, and a long time after their thread's last.
    gaps: [u64; 3],
}

impl Calls {
    /// An exit without a `method` is that of the innermost.
    pub fn add(
        &mut self,
        thread: u32,
        method: Option<u64>,
        action: u64,
        at: Instant,
        text: &Text,
    ) -> Result<(), TraceError> {
        self.records += 1;
        if at.wall_ns > LONGEST_NS {
            return Err(TraceError::TooLarge("six hours between its first time and its last"));
        } else if self.stacks.len() == MOST_THREADS {
            return Err(TraceError::TooLarge("100,000 threads"));
        }
        let fresh =
            || Stack { thread: Thread { first: at, last: at, ..Thread::default() }, ..Stack::default() };
        let stack = self.stacks.entry(thread).or_insert_with(fresh);
        let last = stack.thread.last;
        let at = Instant { wall_ns: at.wall_ns.max(last.wall_ns), cpu_ns: at.cpu_ns.max(last.cpu_ns) };
        let gap = at.wall_ns - last.wall_ns;
        self.gaps[usize::from(gap > 0) + usize::from(gap >= SHORT_GAP_NS)] += 1;
        stack.thread.last = at;

        let before = stack.calls.len();
        if let (Some(method), ENTER) = (method, action) {
            self.initializers += usize::from(stack.enter(method, text));
        } else if let Some(above) = stack
            .calls
            .iter()
            .rev()
            .take(DEEPEST_MATCH)
            .position(|call| method.is_none_or(|method| call.0 == method))
        {
            // A method that was running when the trace began has an exit and no entry.
            stack.leave_to(before - above - 1, action == UNWIND);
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

    pub fn sums(&self, thread: u32) -> Option<[u64; 3]> {
        self.stacks.get(&thread).map(|stack| stack.sums)
    }

    pub fn keep_sums(&mut self, thread: u32, sums: [u64; 3]) {
        self.stacks.get_mut(&thread).into_iter().for_each(|stack| stack.sums = sums);
    }

    pub fn open_initializers(&self) -> usize {
        self.stacks.values().map(|stack| stack.open_initializers).sum()
    }

    pub fn finish(self, text: &Text, trace: &mut Trace) {
        trace.end_ns = self.stacks.values().map(|stack| stack.thread.last.wall_ns).max().unwrap_or(0);
        let (end_ns, mut stacks) = (trace.end_ns, Vec::from_iter(self.stacks));
        stacks.sort_by_key(|&(id, _)| id);
        // Since Android 14 threads may be numbered from 1, and the process's id is then no thread's, or the wrong one's.
        let has_the_id = |id| text.process.is_some_and(|process| id == process || id == process & 0xFFFF);
        let signs = |id| (text.threads.get(&id).is_some_and(|name| name == "main"), has_the_id(id));
        let main = stacks.iter().rev().map(|&(id, _)| id).max_by_key(|&id| signs(id));
        let threads = stacks.into_iter().map(|(id, mut stack)| {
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
            (Some(id) == main, stack.thread)
        });
        trace.keep_threads(threads);
    }
}

impl Stack {
    /// Says whether the method is an initializer.
    fn enter(&mut self, method: u64, text: &Text) -> bool {
        let class = text
            .initializers
            .contains(&method)
            .then(|| text.method(method))
            .flatten()
            .map(|own| own.site.class);
        let (place, at) =
            (class.is_some().then_some(self.thread.initializers.len() as u32), self.thread.last);
        if let Some(class) = class {
            let callers = self
                .calls
                .iter()
                .rev()
                .take(CALLERS_KEPT)
                .map_while(|caller| text.method(caller.0))
                .collect();
            let depth = self.open_initializers;
            self.thread.initializers.push(Initializer {
                class,
                is_hidden: false,
                start: at,
                end: at,
                depth,
                threw: false,
                callers,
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
