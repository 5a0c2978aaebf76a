//! Asking for an initialized class, beside a completed `Once`.

use std::{hint::black_box, sync::Once, thread};

use clinit_benches::{million, side_by_side};
use clinit_classlinker::{ClassLinker, GraphBuilder};
use criterion::Criterion;

fn on_threads(threads: usize, action: impl Fn() + Sync) {
    thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(&action)));
}

fn main() {
    let mut graph = GraphBuilder::default();
    let class = graph.intern("Ready");
    graph.declare_class(class, None, &[]).expect("a new class");
    let linker = ClassLinker::new(graph.build().expect("a valid graph"), |_, _| Ok(()));
    linker.attach("first").initialize(class).expect("an empty initializer");
    let once = Once::new();
    once.call_once(|| ());

    // Each side hides from the optimizer which class, or which `Once`, is asked for.
    let requests = 20 * million();
    let ask_linker = || {
        let mut thread = linker.attach("asker");
        (0..requests).for_each(|_| thread.initialize(black_box(class)).expect("it is initialized"));
    };
    let ask_once = || (0..requests).for_each(|_| black_box(&once).call_once(|| ()));

    let mut criterion = Criterion::default().configure_from_args();
    for threads in [1, 2] {
        let name = format!("initialized class against Once, threads: {threads}");
        side_by_side(
            &mut criterion,
            &name,
            || on_threads(threads, ask_linker),
            || on_threads(threads, ask_once),
        );
    }
}
