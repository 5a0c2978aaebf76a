//! Asking for an initialized class, beside a completed `Once`.

use std::{hint::black_box, sync::Once, thread};

use clinit_benches::{figures::Table, million, side_by_side};
use clinit_classlinker::{ClassLinker, GraphBuilder};
use criterion::Criterion;

/// Each side goes through a list of handles. A loop on a single one takes a cycle or two, as its alignment decides.
const CLASSES: usize = 1000;

fn on_threads(threads: usize, action: impl Fn() + Sync) {
    thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(&action)));
}

fn main() {
    let mut graph = GraphBuilder::default();
    let classes: Vec<_> = (0..CLASSES).map(|number| graph.intern(&format!("C{number}"))).collect();
    classes.iter().for_each(|&class| graph.declare_class(class, None, &[]).expect("a new class"));
    let linker = ClassLinker::new(graph.build().expect("a valid graph"), |_, _| Ok(()));
    let storage: Vec<_> = classes.iter().map(|_| Once::new()).collect();
    let onces: Vec<_> = storage.iter().collect();

    let rounds = 20 * million() / CLASSES;
    let ask_linker = || {
        let mut thread = linker.attach("asker");
        for _ in 0..rounds {
            black_box(&classes)
                .iter()
                .for_each(|&class| thread.initialize(class).expect("an empty initializer"));
        }
    };
    let ask_once =
        || (0..rounds).for_each(|_| black_box(&onces).iter().for_each(|once| once.call_once(|| ())));
    ask_linker();
    ask_once();

    let mut criterion = Criterion::default().configure_from_args();
    let mut table = Table::new("linker", "Threads | Ratio | Target");
    for threads in [1, 2] {
        let name = format!("initialized class against Once, threads: {threads}");
        let (linker, once) = (|| on_threads(threads, ask_linker), || on_threads(threads, ask_once));
        table.row(format!(
            "{threads} | {} | 1.5",
            side_by_side(&mut criterion, &name, linker, once).against(1.5)
        ));
    }
    table.publish();
}
