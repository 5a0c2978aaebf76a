//! The virtual engine beside a bare depth-first walk, and beside itself on a tenth of the classes.
//! Its floor only reads each step once, and fills a list as long as the results with one value.

use clinit_benches::{
    figures::{Table, time},
    million, side_by_side, workloads,
};
use clinit_runtime::{Options, Scenario, simulate};
use criterion::Criterion;
use petgraph::visit::{Dfs, Walker};

/// As in the `clinit` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn compare(criterion: &mut Criterion, shape: &str, make: fn(usize) -> Scenario) -> String {
    let run = |scenario| simulate(scenario, &Options::default()).expect("a run");
    let (large, small) = (make(million()), make(million() / 10));
    let (graph, root) = workloads::bare_graph(&large);
    let walk = || Dfs::new(&graph, root).iter(&graph).count();
    let results = run(&large).classes;
    assert!(walk() > results.len(), "the walk covers every class that is initialized");
    let ratio = side_by_side(criterion, &format!("{shape} against a walk"), || run(&large), walk);
    let fill = || {
        (large.all_steps().iter().map(|step| step.time_ns()).sum::<u64>(), vec![results[0]; results.len()])
    };
    let floor = side_by_side(criterion, &format!("{shape}, its floor"), fill, walk);
    let growth = side_by_side(criterion, &format!("{shape} against a tenth"), || run(&large), || run(&small));
    format!(
        "{shape} | {} | {} | {:.1} | {}",
        time(ratio.seconds),
        ratio.against(3.0),
        floor.median,
        growth.against(12.0)
    )
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut table = Table::new("engine", "Shape | Time | Against the walk | The floor | Against a tenth");
    table.row("Target | | 3 | | 12");
    for (shape, make) in workloads::SHAPES.into_iter().chain([("A wide tree", workloads::wide_tree as _)]) {
        table.row(compare(&mut criterion, shape, make));
    }
    table.publish();
}
