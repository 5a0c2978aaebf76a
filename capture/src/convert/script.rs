//! Writes the steps under which the engine repeats a timeline.
//!
//! Each thread is written against a clock that follows the engine's rules, and spends time until each
//! moment is due. Two things keep that from being the real time exactly:
//!
//! - The engine spends nothing between a claim and its supers. That gap moves into the class's
//!   initializer, so the supers run that much early and every inclusive time is kept.
//! - The thread that asked first may have lost the race for a class. It is held back until just after
//!   the winner's claim.
//!
//! Threads depend on each other's times, so all are rewritten until those times stand still.

use std::mem::take;

use clinit_agent::events::JavaThreadId;
use clinit_runtime::{LockId, ScenarioBuilder, SleepCause, Step, ThreadId};

use super::{
    MARK,
    hierarchy::Hierarchy,
    names::Ids,
    timeline::{Ask, Moment, Timeline, What},
};

/// Two or three are usual: each further one is a race that decided another race.
const MOST_ROUNDS: usize = 16;
/// The kernel's figures for a running thread lag by up to a tick and a time slice.
const LAG_NS: u64 = 15_000_000;

pub struct Script {
    pub initializers: Vec<Vec<Step>>,
    pub threads: Vec<Vec<Step>>,
}

/// When a class or a thread begins and ends in the replay.
#[derive(Clone, Copy, Default, PartialEq)]
struct Life {
    begin_ns: u64,
    end_ns: Option<u64>,
}

#[derive(Clone, PartialEq)]
struct Schedule {
    classes: Vec<Life>,
    threads: Vec<Life>,
    signals_ns: Vec<u64>,
}

pub fn write(
    timeline: &Timeline<'_>,
    hierarchy: &Hierarchy,
    ids: &Ids,
    builder: &mut ScenarioBuilder,
) -> Script {
    let classes = timeline.classes.iter().map(|class| class.claim);
    let threads = timeline.threads.iter();
    let mut writer = Writer {
        timeline,
        hierarchy,
        ids,
        builder,
        schedule: Schedule {
            classes: classes
                .map(|c| c.map_or_else(Life::default, |c| Life { begin_ns: c.at_ns, end_ns: c.end_ns }))
                .collect(),
            threads: threads
                .map(|t| Life { begin_ns: t.started_ns.unwrap_or(0), end_ns: t.end_ns })
                .collect(),
            signals_ns: timeline.hand_overs.iter().map(|hand_over| hand_over.at_ns).collect(),
        },
        script: Script {
            initializers: vec![Vec::new(); timeline.classes.len()],
            threads: vec![Vec::new(); timeline.threads.len()],
        },
        held_for_good: Vec::new(),
        cursor: Cursor::default(),
    };
    for _ in 0..MOST_ROUNDS {
        let before = writer.schedule.clone();
        writer.held_for_good.clear();
        (0..timeline.threads.len()).for_each(|thread| writer.write_thread(thread));
        if writer.schedule == before {
            break;
        }
    }
    for (owner, lock) in writer.held_for_good {
        writer.script.threads[owner].insert(0, Step::Lock(lock));
    }
    writer.script
}

struct Writer<'a> {
    timeline: &'a Timeline<'a>,
    hierarchy: &'a Hierarchy,
    ids: &'a Ids,
    builder: &'a mut ScenarioBuilder,
    schedule: Schedule,
    script: Script,
    /// The monitors that were never released, with their owners.
    held_for_good: Vec<(usize, LockId)>,
    cursor: Cursor,
}

/// The state of the thread being written.
#[derive(Default)]
struct Cursor {
    thread: usize,
    now_ns: u64,
    /// Sleep that no step holds yet.
    slept_ns: u64,
    cause: Option<SleepCause>,
    /// The part of it that a step which waits has taken already.
    waited_ns: u64,
    frames: Vec<Frame>,
    /// The classes being loaded or linked, innermost last.
    loads: Vec<Option<usize>>,
    slack: Slack,
}

/// A class that the thread has claimed.
struct Frame {
    class: usize,
    claimed_ns: u64,
    as_super: bool,
    in_body: bool,
    /// The loads below this belong to the code that asked for the class.
    outer_loads: usize,
}

/// The last place that can take time, for use while the thread is among supers.
#[derive(Clone, Copy, Default)]
struct Slack {
    /// An initializer, or the thread's own list.
    list: Option<usize>,
    /// Whether it is the end of a finished super. Otherwise it is before the list's last step.
    finished: bool,
    at_ns: u64,
    /// The frames from here on were claimed after it.
    depth: usize,
}

/// The thread never gets past this point.
struct Stops;

impl Writer<'_> {
    fn write_thread(&mut self, thread: usize) {
        let history = &self.timeline.threads[thread];
        self.script.threads[thread].clear();
        let now_ns = self.schedule.threads[thread].begin_ns;
        // Nothing measured the time before a thread's first event, when it was idle or not yet running.
        let unborn_ns = history
            .moments
            .first()
            .filter(|_| thread > 0 && (history.started_ns.is_none() || !history.is_announced));
        let slept_ns = unborn_ns.map_or(0, |first| first.at_ns);
        self.cursor = Cursor { thread, now_ns, slept_ns, ..Cursor::default() };

        if history.moments.iter().try_for_each(|moment| self.write_moment(moment)).is_ok() {
            // Still running when the run ends, which it must outlast.
            self.open_body();
            let rest_ns = self.timeline.end_ns.saturating_sub(self.cursor.now_ns) + 1;
            let idle_ns = rest_ns.saturating_sub(history.last_busy_ns);
            let is_lag = history.runs_at_exit && idle_ns < history.last_busy_ns.min(LAG_NS);
            let idle_ns = if is_lag { 0 } else { idle_ns };
            self.cursor.slept_ns = 0;
            self.spend_until(self.cursor.now_ns + rest_ns - idle_ns);
            if idle_ns > 0 {
                self.push(Step::Sleep(idle_ns));
            }
        }
    }

    fn write_moment(&mut self, moment: &Moment<'_>) -> Result<(), Stops> {
        self.cursor.slept_ns = self.cursor.slept_ns.saturating_add(moment.slept_ns);
        self.cursor.cause = moment.cause.or(self.cursor.cause);
        let among_supers = self.cursor.frames.last().is_some_and(|frame| !frame.in_body);
        match moment.what {
            What::Ask(ask) if among_supers && ask.as_super => {
                self.await_foreign_supers(moment.at_ns);
                return self.ask(ask, moment.at_ns, true);
            }
            What::Tick | What::Recursion(..) | What::Load(_) | What::LoadEnd if among_supers => return Ok(()),
            _ if among_supers => self.await_foreign_supers(moment.at_ns),
            _ => {}
        }
        self.open_body();
        let early_ns =
            self.cursor.frames.last().map_or(0, |frame| {
                frame.claimed_ns.saturating_sub(self.schedule.classes[frame.class].begin_ns)
            });
        self.spend_until(moment.at_ns.saturating_sub(early_ns));

        match moment.what {
            What::Tick | What::Body => {}
            What::Load(class) => self.cursor.loads.push(class),
            What::LoadEnd => _ = self.cursor.loads.pop(),
            What::Ask(ask) => return self.ask(ask, moment.at_ns, false),
            What::Recursion(class, site) => {
                if self.cursor.frames.iter().any(|frame| frame.class == class) {
                    let site = site.map(|site| self.builder.site(site));
                    self.push(Step::Use(self.ids.classes[class], site));
                }
            }
            What::BodyEnd { failed } => {
                if failed {
                    self.push(Step::Throw);
                }
                self.end_class(failed);
            }
            What::Start(id) => self.start(self.timeline.by_java_id.get(&id).copied()),
            What::Join { id, timed, until_ns } => return self.join(id, timed, until_ns),
            What::Stall { owner } => return self.stall(owner),
            What::Signal(hand_over) => {
                self.push(Step::Signal(self.ids.hand_overs[hand_over]));
                self.schedule.signals_ns[hand_over] = self.cursor.now_ns;
            }
            What::Await(hand_over) => {
                self.push(Step::Await(self.ids.hand_overs[hand_over]));
                self.wait_until(self.schedule.signals_ns[hand_over]);
            }
            What::Mark => {
                let mark = self.builder.mark(MARK);
                self.push(Step::Mark(mark));
            }
            What::End => {
                self.start(self.timeline.threads[self.cursor.thread].successor);
                self.schedule.threads[self.cursor.thread].end_ns = Some(self.cursor.now_ns);
                return Err(Stops);
            }
            What::Exit => {
                self.spend_until(moment.at_ns);
                self.push(Step::Exit);
                return Err(Stops);
            }
        }
        Ok(())
    }

    fn ask(&mut self, ask: Ask<'_>, at_ns: u64, as_super: bool) -> Result<(), Stops> {
        // Without a claim by the time it returned, the request failed early or the JVM died in it.
        let claim = self.timeline.classes[ask.class].claim;
        let Some(claim) = claim.filter(|claim| ask.until_ns.is_none_or(|until| claim.at_ns < until)) else {
            return Ok(());
        };
        if !as_super {
            let (class, site) = (self.ids.classes[ask.class], ask.site.map(|site| self.builder.site(site)));
            // The time that a failure takes to travel is recorded, so it is caught here and thrown again.
            self.push(if claim.failed { Step::Try(class, site) } else { Step::Use(class, site) });
            self.note_slack(self.current_list(), false);
        }
        if ask.claims {
            self.script.initializers[ask.class].clear();
            self.schedule.classes[ask.class].begin_ns = self.cursor.now_ns;
            let outer_loads = self.cursor.loads.len();
            self.cursor.frames.push(Frame {
                class: ask.class,
                claimed_ns: at_ns,
                as_super,
                in_body: false,
                outer_loads,
            });
            return Ok(());
        }
        let life = self.schedule.classes[ask.class];
        if claim.thread != self.cursor.thread {
            self.hold_back(life.begin_ns + 1, claim.at_ns);
        }
        self.wait_until(life.end_ns.ok_or(Stops)?);
        if as_super && claim.failed {
            self.end_class(true);
        }
        Ok(())
    }

    /// Ends the innermost class and, if it failed as a super, the classes that needed it.
    fn end_class(&mut self, failed: bool) {
        while let Some(frame) = self.cursor.frames.pop() {
            self.schedule.classes[frame.class].end_ns = Some(self.cursor.now_ns);
            self.note_slack(Some(frame.class), true);
            if !(failed && frame.as_super) {
                break;
            }
        }
    }

    /// A super that another thread had finished by `real_ns` left no event here, and must be finished in
    /// the replay too.
    fn await_foreign_supers(&mut self, real_ns: u64) {
        let Some(frame) = self.cursor.frames.last() else { return };
        for &class in self.hierarchy.foreign_supers(frame.class) {
            let end_ns = self.timeline.classes[class].claim.and_then(|claim| claim.end_ns);
            if let Some(end_ns) = end_ns.filter(|&end_ns| end_ns < real_ns) {
                let life = self.schedule.classes[class];
                self.hold_back(life.end_ns.unwrap_or(0).max(life.begin_ns + 1), end_ns);
            }
        }
    }

    /// Makes the thread reach this point no earlier than `until_ns`, for what another did by `real_ns`.
    ///
    /// Between two supers only the first can take the time. If the winner of the second needs the first
    /// too, it would be held back as well: no scenario can say that, and this thread wins in the replay.
    fn hold_back(&mut self, until_ns: u64, real_ns: u64) {
        let Slack { list, finished, at_ns, depth } = self.cursor.slack;
        let shared = list.filter(|&class| finished && self.hierarchy.is_shared_before(class, real_ns));
        let real_end_ns = shared.and_then(|class| self.timeline.classes[class].claim?.end_ns);
        let until_ns = until_ns.min(real_end_ns.unwrap_or(u64::MAX));
        if until_ns <= self.cursor.now_ns {
            return;
        }
        let steps = self.steps(list);
        steps.insert(steps.len().saturating_sub(usize::from(!finished)), Step::Work(until_ns - at_ns));
        if let Some(class) = list.filter(|_| finished) {
            self.schedule.classes[class].end_ns = Some(until_ns);
        }
        for frame in self.cursor.frames.iter().skip(depth) {
            self.schedule.classes[frame.class].begin_ns = until_ns;
        }
        (self.cursor.now_ns, self.cursor.slack.at_ns) = (until_ns, until_ns);
    }

    fn start(&mut self, thread: Option<usize>) {
        if let Some((thread, id)) = self.declared(thread) {
            self.push(Step::Start(id));
            self.schedule.threads[thread].begin_ns = self.cursor.now_ns;
        }
    }

    /// A wait that ended before the other thread did, by time limit or interrupt, stays sleep.
    fn join(&mut self, id: JavaThreadId, timed: bool, until_ns: Option<u64>) -> Result<(), Stops> {
        // A thread that waits on its own object is idle, or blocks on purpose: that is no deadlock.
        let other = self.timeline.by_java_id.get(&id).copied().filter(|&other| other != self.cursor.thread);
        let Some((thread, id)) = self.declared(other) else {
            return Ok(());
        };
        let saw_its_end =
            self.timeline.threads[thread].end_ns.is_some_and(|end| until_ns.is_none_or(|until| end < until));
        if saw_its_end || (until_ns.is_none() && !timed) {
            let life = self.schedule.threads[thread];
            self.spend_until(life.begin_ns + 1);
            self.push(Step::Join(id));
            self.wait_until(life.end_ns.ok_or(Stops)?);
        }
        Ok(())
    }

    /// When the owner took the monitor is unknown and of no effect, since only stalled threads ask for it.
    fn stall(&mut self, owner: JavaThreadId) -> Result<(), Stops> {
        let owner = self.declared(self.timeline.by_java_id.get(&owner).copied());
        let Some((owner, _)) = owner.filter(|&(owner, _)| self.timeline.threads[owner].end_ns.is_none())
        else {
            return Ok(());
        };
        let name = self.timeline.threads[owner].name.unwrap_or_default();
        let lock = self.builder.lock(&format!("monitor {owner} ({name})"));
        self.held_for_good.push((owner, lock));
        self.spend_until(self.schedule.threads[owner].begin_ns + 1);
        self.push(Step::Lock(lock));
        Err(Stops)
    }

    fn declared(&self, thread: Option<usize>) -> Option<(usize, ThreadId)> {
        thread.and_then(|thread| Some((thread, self.ids.threads[thread]?)))
    }

    fn wait_until(&mut self, until_ns: u64) {
        let span_ns = until_ns.saturating_sub(self.cursor.now_ns);
        self.cursor.waited_ns += span_ns;
        self.cursor.now_ns += span_ns;
    }

    fn spend_until(&mut self, until_ns: u64) {
        let span_ns = until_ns.saturating_sub(self.cursor.now_ns);
        let cause =
            take(&mut self.cursor.cause).or((self.cursor.waited_ns > 0).then_some(SleepCause::Wakeup));
        let sleep_ns =
            take(&mut self.cursor.slept_ns).saturating_sub(take(&mut self.cursor.waited_ns)).min(span_ns);
        let outer_loads = self.cursor.frames.last().map_or(0, |frame| frame.outer_loads);
        let busy = match self.cursor.loads.iter().skip(outer_loads).next_back() {
            Some(class) => Step::Load(span_ns - sleep_ns, class.map(|class| self.ids.classes[class])),
            None => Step::Work(span_ns - sleep_ns),
        };
        let cause = cause.or_else(|| {
            (sleep_ns > 0).then(|| self.timeline.sleep_cause([self.cursor.now_ns, until_ns], sleep_ns))?
        });
        [cause.map_or(Step::Sleep(sleep_ns), |cause| Step::SleepOn(sleep_ns, cause)), busy]
            .into_iter()
            .filter(|step| step.time_ns() > 0)
            .for_each(|step| self.push(step));
        self.cursor.now_ns += span_ns;
    }

    fn push(&mut self, step: Step) {
        let steps = self.steps(self.current_list());
        match (steps.last_mut(), step) {
            (Some(Step::Work(sum)), Step::Work(ns)) | (Some(Step::Sleep(sum)), Step::Sleep(ns)) => *sum += ns,
            (Some(Step::Load(sum, last)), Step::Load(ns, class)) if *last == class => *sum += ns,
            _ => steps.push(step),
        }
    }

    fn open_body(&mut self) {
        if let Some(frame) = self.cursor.frames.last_mut() {
            frame.in_body = true;
        }
    }

    fn note_slack(&mut self, list: Option<usize>, finished: bool) {
        self.cursor.slack =
            Slack { list, finished, at_ns: self.cursor.now_ns, depth: self.cursor.frames.len() };
    }

    fn current_list(&self) -> Option<usize> {
        self.cursor.frames.last().map(|frame| frame.class)
    }

    fn steps(&mut self, list: Option<usize>) -> &mut Vec<Step> {
        match list {
            Some(class) => &mut self.script.initializers[class],
            None => &mut self.script.threads[self.cursor.thread],
        }
    }
}
