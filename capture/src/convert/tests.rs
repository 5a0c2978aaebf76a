//! Races that a real JVM shows once in thousands of runs, from a model that can be preempted anywhere.

use clinit_agent::events::{Class, Event, Kind, Note};
use clinit_runtime::{Ending, Info, Options, Step, simulate};
use fastrand::Rng;

const NAMES: [&str; 8] = ["A", "B", "C", "D", "E", "F", "G", "H"];
const THREADS: [&str; 3] = ["main", "second", "third"];

#[derive(Clone, Copy)]
enum Op {
    Use(usize),
    Acquire(usize),
    Body(usize),
    BodyEnd(usize),
    Publish(usize),
    Return,
    Catch,
    Wake,
    Woken,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Fate {
    thread: usize,
    parent: Option<usize>,
    ending: Ending,
}

#[derive(Default)]
struct Thread {
    ops: Vec<Op>,
    claimed: Vec<usize>,
    throwing: bool,
}

struct Model {
    rng: Rng,
    shapes: Vec<Class<'static>>,
    fates: [Option<Fate>; NAMES.len()],
    /// For each class, a bit for each thread that used it.
    users: [u8; NAMES.len()],
    threads: [Thread; THREADS.len()],
    events: Vec<Event<'static>>,
    /// The times of the wakes that have ended no wait yet.
    wakes: Vec<u64>,
}

impl Model {
    fn run(seed: u64) -> Self {
        let (rng, fates, threads) = (Rng::with_seed(seed), Default::default(), Default::default());
        let mut model = Self {
            rng,
            shapes: Vec::new(),
            fates,
            users: Default::default(),
            threads,
            events: Vec::new(),
            wakes: Vec::new(),
        };
        for (key, name) in NAMES.into_iter().enumerate() {
            let interface = key < 2;
            let superclass = (key > 2 && model.rng.bool()).then(|| model.rng.u32(2..key as u32));
            let interfaces = (0..2).filter(|_| !interface && model.rng.bool()).collect();
            let shape =
                Class { name, hidden: false, interface, default_methods: true, superclass, interfaces };
            model.shapes.push(shape.clone());
            model.emit(0, Kind::Class(shape));
        }
        for (thread, name) in THREADS.into_iter().enumerate() {
            model.emit(0, Kind::Thread { key: thread as u32, id: thread as i64, name, daemon: false });
            model.threads[thread].ops.push(Op::End);
            model.plan_uses(thread, 3);
        }
        while let Some(thread) = model.rng.choice(model.movable()) {
            (0..model.rng.usize(1..6)).for_each(|_| model.step(thread));
        }
        model
    }

    /// Whether a class ran a super that others used too, and lost a later one: see `hold_back`.
    fn may_be_inexpressible(&self) -> bool {
        self.shapes.iter().zip(self.fates).enumerate().any(|(class, (shape, fate))| {
            let ran_and_shared = |key: usize| {
                self.fates[key].is_some_and(|fate| fate.parent == Some(class))
                    && self.users[key].count_ones() > 1
            };
            let supers = shape.superclass.iter().chain(&shape.interfaces).map(|&key| key as usize);
            let mut later = supers.skip_while(|&key| !ran_and_shared(key));
            later.any(|key| self.fates[key].zip(fate).is_some_and(|(other, own)| other.thread != own.thread))
        })
    }

    fn movable(&self) -> Vec<usize> {
        let can_move = |&thread: &usize| match self.threads[thread].ops.last() {
            Some(&Op::Acquire(class)) => {
                self.fates[class].is_none_or(|fate| fate.ending != Ending::Unfinished)
            }
            next => next.is_some(),
        };
        (0..THREADS.len()).filter(can_move).collect()
    }

    fn plan_uses(&mut self, thread: usize, count: usize) {
        for _ in 0..count {
            self.threads[thread].ops.extend([Op::Catch, Op::Use(self.rng.usize(..NAMES.len()))]);
            self.threads[thread].ops.extend([Op::Wake, Op::Woken].get(self.rng.usize(..4)));
        }
    }

    fn emit(&mut self, thread: usize, kind: Kind<'static>) {
        let gap_ns = if self.rng.bool() { 1 } else { self.rng.u64(1..1000) };
        let at_ns = self.events.last().map_or(0, |last| last.at_ns) + gap_ns;
        self.events.push(Event { at_ns, thread: thread as u32, slept_ns: 0, queued_ns: 0, kind });
    }

    fn step(&mut self, thread: usize) {
        if !self.movable().contains(&thread) {
            return;
        }
        let state = &mut self.threads[thread];
        let failed = state.throwing;
        match state.ops.pop().unwrap() {
            Op::Use(class) => {
                self.users[class] |= 1 << thread;
                let done = self.fates[class].is_some_and(|fate| fate.ending == Ending::Completed);
                if !failed && !done && !state.claimed.contains(&class) {
                    state.ops.extend([Op::Return, Op::Acquire(class)]);
                    self.emit(thread, Kind::Request { class: class as u32, site: None });
                }
            }
            Op::Acquire(class) => match self.fates[class] {
                Some(fate) => state.throwing = fate.ending == Ending::Failed,
                None => {
                    let parent = state.claimed.last().copied();
                    self.fates[class] = Some(Fate { thread, parent, ending: Ending::Unfinished });
                    state.claimed.push(class);
                    state.ops.extend([Op::Publish(class), Op::Body(class)]);
                    let supers = self.shapes[class].superclass.iter().chain(&self.shapes[class].interfaces);
                    state.ops.extend(supers.rev().map(|&key| Op::Use(key as usize)));
                }
            },
            Op::Body(_) if failed => {}
            Op::Body(class) => {
                state.ops.push(Op::BodyEnd(class));
                let uses = self.rng.usize(..2);
                self.plan_uses(thread, uses);
                self.emit(thread, Kind::Body);
            }
            Op::BodyEnd(class) => {
                state.throwing = self.rng.usize(..20) <= class / 4;
                let failed = state.throwing;
                self.emit(thread, Kind::BodyEnd { failed });
            }
            Op::Publish(class) => {
                state.claimed.pop();
                self.fates[class].as_mut().unwrap().ending =
                    if failed { Ending::Failed } else { Ending::Completed };
            }
            Op::Return => self.emit(thread, Kind::RequestEnd { failed }),
            Op::Catch => state.throwing = false,
            Op::Wake => {
                self.emit(thread, Kind::Wake);
                self.wakes.extend(self.events.last().map(|wake| wake.at_ns));
            }
            Op::Woken => {
                if let Some(wake_ns) = self.wakes.pop() {
                    let waited_ns = self.rng.u64(..2000);
                    self.emit(thread, Kind::Woken { wake_ns, waited_ns });
                }
            }
            Op::End => self.emit(thread, Kind::ThreadEnd),
        }
    }
}

#[test]
fn every_race_replays_with_its_real_winner() {
    let mut deadlocks = 0;
    for seed in 0..5000 {
        let model = Model::run(seed);
        let scenario =
            super::scenario(&model.events, &[], 1_000_000, None, Info::default()).unwrap().scenario;
        let run = simulate(&scenario, &Options::default()).unwrap();
        let key = |class| NAMES.iter().position(|&name| name == scenario.class_name(class)).unwrap();
        let mut fates = [None; NAMES.len()];
        for class in &run.classes {
            let thread = THREADS.iter().position(|&name| name == scenario.thread_name(class.thread)).unwrap();
            let parent = class.parent.map(|parent| key(run[parent].class));
            fates[key(class.class)] = Some(Fate { thread, parent, ending: class.ending });
        }
        if model.may_be_inexpressible() {
            assert!(run.wall_ns <= 1_000_000, "seed {seed}");
            continue;
        }
        assert_eq!(fates, model.fates, "seed {seed}");
        let stuck = model.threads.iter().filter(|thread| !thread.ops.is_empty()).count();
        assert_eq!(run.deadlock.len(), stuck, "seed {seed}");
        deadlocks += usize::from(stuck > 0);
    }
    assert!(deadlocks > 100, "only {deadlocks} deadlocks were tried");
}

#[test]
fn events_that_are_cut_short_or_scrambled_cause_no_panic() {
    let mut refused = 0;
    for seed in 0..3000 {
        let Model { mut events, mut rng, .. } = Model::run(seed);
        events.truncate(rng.usize(events.len() / 2..events.len()));
        match super::scenario(&events, &[], 0, None, Info::default()) {
            Ok(converted) => drop(simulate(&converted.scenario, &Options::default()).unwrap()),
            Err(error) => assert!(matches!(error, crate::Error::Empty), "seed {seed}: {error}"),
        }
        let (from, to) = (rng.usize(..events.len()), rng.usize(..events.len()));
        events[to].kind = events[from].kind.clone();
        refused += usize::from(super::scenario(&events, &[], 0, None, Info::default()).is_err());
    }
    assert!(refused > 1000);
}

/// Main initializes a class and starts 100,001 threads, one after the other. Each does `each`, and the last starts one more.
fn with_many_threads(each: &[Kind<'static>]) -> super::Converted {
    let mut events = Vec::new();
    let mut emit = |thread: u32, kind| {
        events.push(Event { at_ns: 1000 * events.len() as u64, thread, slept_ns: 0, queued_ns: 0, kind });
    };
    let initialize = |class| {
        [
            Kind::Request { class, site: None },
            Kind::Body,
            Kind::BodyEnd { failed: false },
            Kind::RequestEnd { failed: false },
        ]
    };
    ["A", "B"].into_iter().for_each(|name| emit(0, Kind::Class(Class { name, ..Class::default() })));
    initialize(0).into_iter().for_each(|kind| emit(0, kind));
    for key in 1..=100_002 {
        let is_last = key == 100_002;
        emit(if is_last { key - 1 } else { 0 }, Kind::Start { id: key.into() });
        emit(
            key,
            Kind::Thread {
                key,
                id: key.into(),
                name: if is_last { "last" } else { "worker" },
                daemon: false,
            },
        );
        let steps = if is_last { &initialize(1)[..] } else { each };
        steps.iter().for_each(|kind| emit(key, kind.clone()));
    }
    emit(0, Kind::Exit);
    super::scenario(&events, &[], 0, None, Info::default()).unwrap()
}

#[test]
fn a_thread_keeps_its_time_when_its_starter_is_folded_away() {
    let converted = with_many_threads(&[]);
    let run = simulate(&converted.scenario, &Options::default()).unwrap();
    assert_eq!((converted.scenario.threads().len(), converted.is_cut), (1002, false));
    // Six events, and two for each thread.
    assert_eq!(run.classes[1].timing.start_ns(), 1000 * (6 + 2 * 100_002));
}

#[test]
fn too_many_threads_of_interest_keep_the_start_of_the_recording() {
    let converted = with_many_threads(&[Kind::Load, Kind::LoadEnd { class: Some(0) }]);
    let run = simulate(&converted.scenario, &Options::default()).unwrap();
    assert!(converted.is_cut && converted.scenario.threads().len() > 99_990 && run.classes.len() == 1);
}

#[test]
fn a_thread_of_the_jvm_is_idle_until_its_first_event() {
    let kinds = [
        (0, Kind::Class(Class { name: "A", ..Class::default() })),
        (0, Kind::Start { id: 2 }),
        (0, Kind::Thread { key: 1, id: 2, name: "Reference Handler", daemon: true }),
        (1, Kind::Request { class: 0, site: None }),
        (1, Kind::Body),
    ];
    let events: Vec<_> = (0..)
        .zip(kinds)
        .map(|(at, (thread, kind))| Event { at_ns: 1000 * at, thread, slept_ns: 0, queued_ns: 0, kind })
        .collect();
    let scenario = super::scenario(&events, &[], 0, None, Info::default()).unwrap().scenario;
    assert_eq!(scenario.thread_steps(scenario.threads()[1])[0], Step::Sleep(2000));
}

#[test]
fn a_short_rest_before_the_exit_is_sleep_unless_the_thread_still_runs() {
    let kinds = [
        (0, 0, Kind::Class(Class { name: "A", ..Class::default() })),
        (0, 0, Kind::Request { class: 0, site: None }),
        (0, 0, Kind::Body),
        (0, 0, Kind::Start { id: 2 }),
        (0, 1, Kind::Thread { key: 1, id: 2, name: "worker", daemon: true }),
        (3_000_000, 0, Kind::Exit),
    ];
    let events = kinds.map(|(at_ns, thread, kind)| Event { at_ns, thread, slept_ns: 0, queued_ns: 0, kind });
    let steps = |is_running| {
        let notes = [(3_000_001, Note::Busy { thread: 1, length_ns: 2_000_000, is_running })];
        let scenario = super::scenario(&events, &notes, 0, None, Info::default()).unwrap().scenario;
        scenario.thread_steps(scenario.threads()[1]).to_vec()
    };
    // It outlasts the exit by a nanosecond.
    assert_eq!(steps(false), [Step::Work(2_000_000), Step::Sleep(1_000_001)]);
    assert_eq!(steps(true), [Step::Work(3_000_001)]);
}
