//! Every interleaving and permitted reordering of small races. Loom fails a model that deadlocks.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use loom::sync::atomic::AtomicU32;

use crate::{
    ClassGraph, ClassId, ClassLinker, ClassTable, Definition, GraphBuilder, GraphError, InitError, Linker,
    LoaderId, UseError, sync::block_on,
};

/// `Base`, and `Left` and `Right` that extend it. Each body counts its runs with no ordering of its own, so a
/// count is only seen where the linker publishes it.
struct Model {
    linker: ClassLinker,
    runs: Arc<[AtomicU32; 3]>,
    classes: [ClassId; 3],
}

const BASE: usize = 0;
const LEFT: usize = 1;
const RIGHT: usize = 2;

impl Model {
    fn new(base_throws: bool) -> Arc<Self> {
        let mut graph = GraphBuilder::default();
        let classes = ["Base", "Left", "Right"].map(|name| graph.intern(name));
        for class in classes {
            graph.declare_class(class, Some(classes[BASE]).filter(|&base| base != class), &[]).unwrap();
        }
        let runs = Arc::new([0; 3].map(AtomicU32::new));
        let counts = Arc::clone(&runs);
        let linker = ClassLinker::new(graph.build().unwrap(), move |thread, class| {
            thread.initialize(class)?;
            let count = &counts[class.index()];
            count.store(count.load(Relaxed) + 1, Relaxed);
            assert_eq!(counts[BASE].load(Relaxed), 1, "the superclass runs first, and once");
            if base_throws { Err("thrown".into()) } else { Ok(()) }
        });
        Arc::new(Self { linker: linker.with_clock(|| 0), runs, classes })
    }

    fn race(self: &Arc<Self>, classes: &[usize]) -> Vec<Result<(), InitError>> {
        let spawn = |&class: &usize| {
            let model = Arc::clone(self);
            loom::thread::spawn(move || {
                model.linker.attach("racer").initialize(model.classes[class])?;
                assert_eq!([BASE, class].map(|class| model.runs[class].load(Relaxed)), [1, 1]);
                Ok(())
            })
        };
        let threads: Vec<_> = classes.iter().map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    }
}

/// For a model with too many schedules to try them all.
fn with_preemptions(most: usize) -> loom::model::Builder {
    let mut bounded = loom::model::Builder::new();
    bounded.preemption_bound = Some(most);
    bounded
}

#[test]
fn racers_for_one_class_run_it_once_and_see_its_writes() {
    loom::model(|| {
        let model = Model::new(false);
        assert!(model.race(&[LEFT, LEFT]).iter().all(Result::is_ok));
        assert_eq!(model.linker.stats().snapshot().global.totals.initialized, 2);
    });
}

#[test]
fn three_threads_share_a_superclass() {
    with_preemptions(2)
        .check(|| assert!(Model::new(false).race(&[LEFT, RIGHT, LEFT]).iter().all(Result::is_ok)));
}

#[test]
fn a_failing_superclass_fails_both_subclasses_and_throws_once() {
    loom::model(|| {
        let model = Model::new(true);
        let results = model.race(&[LEFT, RIGHT]);
        assert_eq!(results.iter().filter(|r| matches!(r, Err(InitError::Threw { .. }))).count(), 1);
        assert_eq!(
            results.iter().filter(|r| matches!(r, Err(InitError::Erroneous { cause: Some(_), .. }))).count(),
            1
        );
        assert_eq!(model.runs.each_ref().map(|runs| runs.load(Relaxed)), [1, 0, 0]);
    });
}

/// Runs `racer` with 0 on a new thread, and with 1 on this one.
fn two_threads<S: 'static, R: 'static>(shared: &Arc<S>, racer: fn(&S, usize) -> R) -> [R; 2] {
    let other = Arc::clone(shared);
    let other = loom::thread::spawn(move || racer(&other, 0));
    let own = racer(shared, 1);
    [other.join().unwrap(), own]
}

#[test]
fn racers_define_a_class_once_while_its_superclass_is_initialized() {
    with_preemptions(3).check(|| {
        let runs = Arc::new([0; 2].map(AtomicU32::new));
        let counts = Arc::clone(&runs);
        let linker = ClassLinker::new(ClassGraph::default(), move |_, class| {
            counts[class.index()].store(counts[class.index()].load(Relaxed) + 1, Relaxed);
            Ok(())
        });
        let base = linker.table().define(Definition::class("Base")).unwrap();
        let classes =
            two_threads(&Arc::new((linker.with_clock(|| 0), runs, base)), |(linker, runs, base), racer| {
                let mut thread = linker.attach("racer");
                if racer == 0 {
                    thread.initialize(*base).unwrap();
                }
                let read = |_, name: &str| Ok::<_, GraphError>(Definition::class(name).superclass("Base"));
                let class = linker.table().load(LoaderId::BOOT, "Late", read).unwrap();
                thread.initialize(class).unwrap();
                assert_eq!(runs.each_ref().map(|runs| runs.load(Relaxed)), [1, 1]);
                class
            });
        assert_eq!(classes[0], classes[1]);
    });
}

/// `Sub` extends `Base`, and `Other` stands alone.
fn host<E: Clone>() -> (ClassTable, Linker<ClassId, E>, [ClassId; 3]) {
    let (table, class) = (ClassTable::default(), Definition::class);
    let classes =
        [class("Base"), class("Sub").superclass("Base"), class("Other")].map(|it| table.define(it).unwrap());
    (table, Linker::default().with_clock(|| 0).reporting_deadlocks(), classes)
}

#[test]
fn a_task_that_awaits_a_class_is_woken_and_sees_its_writes() {
    loom::model(|| {
        two_threads(
            &Arc::new((host::<()>(), AtomicU32::new(0))),
            |((table, linker, classes), runs), racer| {
                let run = |class| async move {
                    if class == classes[0] {
                        runs.store(runs.load(Relaxed) + 1, Relaxed);
                    }
                    Ok(())
                };
                block_on(linker.attach("task").initialize_async(table, &classes[racer], run)).unwrap();
                assert_eq!(runs.load(Relaxed), 1);
            },
        );
    });
}

/// How many schedules had no deadlock, and how many had one. Loom would fail a hang.
fn deadlocks(race: fn() -> usize) -> [usize; 2] {
    let counts = Arc::new(std::sync::Mutex::new([0; 2]));
    let seen = Arc::clone(&counts);
    loom::model(move || {
        let reported = race();
        seen.lock().unwrap()[reported] += 1;
    });
    *counts.lock().unwrap()
}

#[test]
fn a_cycle_of_initializers_is_reported_to_exactly_one_thread() {
    let schedules = deadlocks(|| {
        let cycles = two_threads(&Arc::new(host::<()>()), |(table, linker, [base, _, other]), racer| {
            let (thread, mut cycle) = (linker.attach("racer"), None);
            let [own, used] = if racer == 0 { [base, other] } else { [other, base] };
            let run = |_: &mut _, _: &_| {
                cycle = thread.initialize(table, used, |_, _| Ok(())).err();
                Ok(())
            };
            thread.initialize(table, own, run).unwrap();
            let UseError::Deadlock(cycle) = cycle? else { panic!("no initializer throws") };
            assert_eq!(Vec::from_iter(cycle.iter().map(|wait| &wait.class)), [used, own]);
            assert_eq!([&cycle[0].thread, &cycle[1].holder], [thread.label(); 2]);
            Some(())
        });
        cycles.iter().flatten().count()
    });
    assert!(schedules.iter().all(|&count| count > 0), "{schedules:?}");
}

#[test]
fn a_subclass_that_would_deadlock_is_given_back_and_initialized_by_the_other_thread() {
    let schedules = deadlocks(|| {
        let shared = Arc::new(host::<()>());
        let results = two_threads(&shared, |(table, linker, classes), racer| {
            let thread = linker.attach("racer");
            let run = |_: &mut _, _: &_| {
                _ = thread.initialize(table, &classes[1], |_, _| Ok(()));
                Ok(())
            };
            thread.initialize(table, &classes[racer], run)
        });
        assert!(shared.2[..2].iter().all(|&class| shared.0.is_initialized(class)));
        results.iter().filter(|result| matches!(result, Err(UseError::Deadlock(_)))).count()
    });
    assert!(schedules.iter().all(|&count| count > 0), "{schedules:?}");
}
