//! The linker: asking for an initialized class, a first initialization, and defining classes.

use std::{hint::black_box, sync::Once, thread};

use clinit_benches::{figures::Table, million, side_by_side};
use clinit_classlinker::{
    ClassGraph, ClassHandle, ClassId, ClassLinker, ClassTable, Definition, GraphBuilder,
};
use criterion::Criterion;

const CLASSES: usize = 1000;
/// A loop around a single request takes one cycle or two, as its alignment decides.
const PER_TURN: usize = 20;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut table = Table::new("linker", "What | Against | Ratio | Target");
    initialized(&mut criterion, &mut table);
    first_initialization(&mut criterion, &mut table);
    definitions(&mut criterion, &mut table);
    table.publish();
}

fn on_threads(threads: usize, action: impl Fn() + Sync) {
    thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(&action)));
}

fn graph(classes: usize) -> ClassGraph {
    let mut graph = GraphBuilder::default();
    for number in 0..classes {
        let class = graph.intern(&format!("C{number}"));
        graph.declare_class(class, None, &[]).expect("a new class");
    }
    graph.build().expect("a valid graph")
}

fn ask_each<T: Copy>(all: &[T], mut ask: impl FnMut(T)) {
    for _ in 0..20 * million() / CLASSES {
        black_box(all)
            .as_chunks::<PER_TURN>()
            .0
            .iter()
            .for_each(|turn| turn.iter().for_each(|&one| ask(one)));
    }
}

fn initialized(criterion: &mut Criterion, table: &mut Table) {
    let linker = ClassLinker::new(graph(CLASSES), |_, _| Ok(()));
    let ids: Vec<ClassId> = linker.graph().ids().collect();
    let storage: (Vec<_>, Vec<_>) = ids.iter().map(|&id| (ClassHandle::from(id), Once::new())).unzip();
    let (handles, onces) = (Vec::from_iter(&storage.0), Vec::from_iter(&storage.1));

    let by_handle = || {
        let mut thread = linker.attach("asker");
        ask_each(&handles, |handle| thread.initialize_handle(handle).expect("an empty initializer"));
    };
    let by_id = || {
        let mut thread = linker.attach("asker");
        ask_each(&ids, |class| thread.initialize(class).expect("an empty initializer"));
    };
    let once = || ask_each(&onces, |once| once.call_once(|| ()));
    by_handle();
    once();

    for (threads, words) in [(1, "one thread"), (2, "two threads")] {
        let name = format!("An initialized class by its handle, on {words}");
        let ratio =
            side_by_side(criterion, &name, || on_threads(threads, by_handle), || on_threads(threads, once));
        table.row(format!("{name} | A completed `Once` | {} | 1.1", ratio.against(1.1)));
    }
    let name = "An initialized class by its id, on one thread";
    let ratio = side_by_side(criterion, name, || on_threads(1, by_id), || on_threads(1, once));
    table.row(format!("{name} | A completed `Once` | {}", ratio.against(f64::INFINITY)));
}

fn first_initialization(criterion: &mut Criterion, table: &mut Table) {
    let graph = graph(million() / 10);
    let initialize_all = |with_stats| {
        let linker = ClassLinker::new(graph.clone(), |_, _| Ok(()));
        linker.stats().set_enabled(with_stats);
        let mut thread = linker.attach("main");
        graph.ids().for_each(|class| thread.initialize(class).expect("an empty initializer"));
    };
    let name = "A first initialization, with stats on";
    let ratio = side_by_side(criterion, name, || initialize_all(true), || initialize_all(false));
    table.row(format!("{name} | Stats off | {}", ratio.against(f64::INFINITY)));
}

fn definitions(criterion: &mut Criterion, table: &mut Table) {
    let names: Vec<_> =
        (0..million()).map(|number| format!("app.package{}.Class{number}", number / 100)).collect();
    let define = |names: &[String]| {
        let table = ClassTable::default();
        let base = table.define(Definition::class("app.Base")).expect("a new class");
        names.iter().for_each(|name| {
            _ = table.define(Definition::class(name).superclass(base)).expect("a new class")
        });
    };
    let name = "A million definitions";
    let ratio = side_by_side(criterion, name, || define(&names), || define(&names[..names.len() / 10]));
    table.row(format!("{name} | 100,000 | {} | 12", ratio.against(12.0)));
}
