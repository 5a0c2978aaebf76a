//! Every interleaving and permitted reordering of small races. Loom fails a model that deadlocks.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use loom::sync::atomic::AtomicU32;

use crate::{ClassId, ClassLinker, GraphBuilder, InitError};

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
    let mut bounded = loom::model::Builder::new();
    bounded.preemption_bound = Some(2);
    bounded.check(|| assert!(Model::new(false).race(&[LEFT, RIGHT, LEFT]).iter().all(Result::is_ok)));
}

#[test]
fn a_failing_superclass_fails_both_subclasses_and_throws_once() {
    loom::model(|| {
        let model = Model::new(true);
        let results = model.race(&[LEFT, RIGHT]);
        assert_eq!(results.iter().filter(|r| matches!(r, Err(InitError::Threw { .. }))).count(), 1);
        assert_eq!(results.iter().filter(|r| matches!(r, Err(InitError::Erroneous { .. }))).count(), 1);
        assert_eq!(model.runs.each_ref().map(|runs| runs.load(Relaxed)), [1, 0, 0]);
    });
}
