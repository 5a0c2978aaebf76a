//! The linker as a library, on real threads.

use std::{
    sync::{
        Arc, Barrier, Mutex,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    thread,
};

use clinit_classlinker::{ClassGraph, ClassId, ClassLinker, GraphBuilder, InitError};

fn classes(count: usize, inherit: bool) -> (ClassGraph, Vec<ClassId>) {
    let mut graph = GraphBuilder::default();
    let ids: Vec<_> = (0..count).map(|n| graph.intern(&format!("C{n}"))).collect();
    for (n, &class) in ids.iter().enumerate() {
        graph.declare_class(class, ids.get(n + 1).copied().filter(|_| inherit), &[]).unwrap();
    }
    (graph.build().unwrap(), ids)
}

#[test]
fn a_panic_fails_the_class_and_its_subclass_and_wakes_the_waiter() {
    let (graph, ids) = classes(2, true);
    let gate = Arc::new(Barrier::new(2));
    let body_gate = Arc::clone(&gate);
    let linker = ClassLinker::new(graph, move |_, _| {
        body_gate.wait();
        body_gate.wait();
        panic!("boom")
    });
    thread::scope(|scope| {
        let holder = scope.spawn(|| linker.attach("holder").initialize(ids[0]));
        gate.wait();
        let waiter = scope.spawn(|| linker.attach("waiter").initialize(ids[0]));
        while linker.waits().is_empty() {
            thread::yield_now();
        }
        let wait = &linker.waits()[0];
        assert_eq!(
            (&*wait.thread.name, wait.thread.number, wait.class, &*wait.holder.name),
            ("waiter", 1, ids[0], "holder")
        );
        gate.wait();
        assert_eq!(holder.join().unwrap_err().downcast_ref(), Some(&"boom"));
        assert!(matches!(waiter.join().unwrap(), Err(InitError::Erroneous { class, .. }) if class == ids[0]));
    });
    assert_eq!(linker.stats().snapshot().global.totals.failed, 2);
}

#[test]
fn a_million_superclasses_overflow_no_stack() {
    let (graph, ids) = classes(1_000_000, true);
    let linker = ClassLinker::new(graph, |_, _| Ok(()));
    linker.stats().set_enabled(false);
    linker.attach("main").initialize(ids[0]).unwrap();
    assert!(ids.iter().all(|&class| linker.is_initialized(class)));
}

#[test]
fn a_million_nested_bodies_overflow_no_stack_and_the_first_error_comes_out() {
    let (graph, ids) = classes(1_000_000, false);
    let (first, last) = (ids[0], ids[ids.len() - 1]);
    let linker = ClassLinker::new(graph, move |thread, class| {
        Ok(thread.initialize(*ids.get(class.index() + 1).ok_or("the end")?)?)
    });
    linker.stats().set_enabled(false);
    let error = linker.attach("main").initialize(first).unwrap_err();
    assert!(
        matches!(error, InitError::Threw { class, source, .. } if class == last && source.to_string() == "the end")
    );
}

#[test]
fn stacked_diamonds_are_walked_in_linear_time_and_in_order() {
    let mut graph = GraphBuilder::default();
    let (mut above, mut expected) = (vec![], vec![]);
    for level in 0..200 {
        let pair = ["L", "R"].map(|side| graph.intern(&format!("{side}{level}")));
        pair.iter().for_each(|&interface| graph.declare_interface(interface, &above, true).unwrap());
        above = pair.to_vec();
        expected.extend(pair);
    }
    let class = graph.intern("C");
    graph.declare_class(class, None, &above).unwrap();
    expected.push(class);
    let order = Arc::new(Mutex::new(vec![]));
    let log = Arc::clone(&order);
    let linker = ClassLinker::new(graph.build().unwrap(), move |_, class| {
        log.lock().unwrap().push(class);
        Ok(())
    });
    linker.attach("main").initialize(class).unwrap();
    assert_eq!(*order.lock().unwrap(), expected);
}

#[test]
fn nested_time_is_subtracted() {
    let mut graph = GraphBuilder::default();
    let [base, main, used] = ["Base", "Main", "Used"].map(|name| graph.intern(name));
    for (class, superclass) in [(base, None), (main, Some(base)), (used, None)] {
        graph.declare_class(class, superclass, &[]).unwrap();
    }
    static NOW: AtomicU64 = AtomicU64::new(0);
    static MAIN: Mutex<Option<[u64; 6]>> = Mutex::new(None);
    let linker = ClassLinker::new(graph.build().unwrap(), move |thread, class| {
        NOW.fetch_add(100, SeqCst);
        if class == main {
            thread.loading(|thread| {
                NOW.fetch_add(3, SeqCst);
                thread.blocked(|_| NOW.fetch_add(20, SeqCst));
                thread.initialize(used)
            })?;
        }
        Ok(())
    })
    .with_clock(|| NOW.load(SeqCst))
    .with_observer(move |finished| {
        let (class, t) = (finished.class, finished.timing);
        assert_eq!(finished.parent, (class != main).then_some(main));
        let numbers =
            [t.inclusive_ns(), t.supers_ns(), t.triggered_ns(), t.blocked_ns(), t.self_ns(), t.loading_ns()];
        *MAIN.lock().unwrap() = (class == main).then_some(numbers);
    });
    linker.attach("main").initialize(main).unwrap();
    assert_eq!(*MAIN.lock().unwrap(), Some([323, 100, 100, 20, 103, 3]));
    let totals = linker.stats().snapshot().global.totals;
    assert_eq!((totals.inclusive_ns, totals.exclusive_ns, totals.self_ns), (523, 423, 303));
}

#[test]
fn stats_that_are_off_read_no_clock() {
    let (graph, ids) = classes(3, false);
    static READS: AtomicU64 = AtomicU64::new(0);
    let linker = ClassLinker::new(graph, |thread, _| thread.loading(|_| Ok(())))
        .with_clock(|| READS.fetch_add(1, SeqCst));
    let mut thread = linker.attach("main");
    linker.stats().set_enabled(false);
    thread.initialize(ids[0]).unwrap();
    assert_eq!((READS.load(SeqCst), linker.stats().snapshot().global.totals.initialized), (0, 0));
    linker.stats().set_enabled(true);
    thread.initialize(ids[1]).unwrap();
    assert!(READS.load(SeqCst) > 0);
    assert_eq!(linker.stats().snapshot().global.totals.initialized, 1);
}

#[test]
fn racing_threads_count_each_class_once() {
    let (graph, ids) = classes(20_000, false);
    let linker = ClassLinker::new(graph, |_, _| Ok(()));
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let mut thread = linker.attach("racer");
                ids.iter().for_each(|&class| thread.initialize(class).unwrap());
            });
        }
    });
    let stats = linker.stats().snapshot().global;
    assert_eq!((stats.totals.initialized, stats.histograms.inclusive.count()), (20_000, 20_000));
}

#[test]
fn a_name_that_was_never_declared_is_an_error() {
    let mut graph = GraphBuilder::default();
    let [typo, object] = ["Tpyo", "java.lang.Object"].map(|name| graph.intern(name));
    let linker = ClassLinker::new(graph.build().unwrap(), |_, _| Err("no body runs".into()));
    let mut thread = linker.attach("main");
    assert_eq!(thread.initialize(typo).unwrap_err().to_string(), "Tpyo is not declared");
    thread.initialize(object).unwrap();
}
