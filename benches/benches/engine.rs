//! The virtual engine beside a bare depth-first walk, and beside itself on a tenth of the classes.
//! Filling a list as long as the results with one value shows what their memory alone costs.

use clinit_benches::{million, side_by_side, workloads};
use clinit_runtime::{Options, Scenario, simulate};
use criterion::Criterion;
use petgraph::visit::{Dfs, Walker};

/// As in the `clinit` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn compare(criterion: &mut Criterion, shape: &str, make: fn(usize) -> Scenario) {
    let run = |scenario| simulate(scenario, &Options::default()).expect("a run");
    let (large, small) = (make(million()), make(million() / 10));
    let (graph, root) = workloads::bare_graph(&large);
    let walk = || Dfs::new(&graph, root).iter(&graph).count();
    assert!(walk() > run(&large).classes.len(), "the walk covers every class that is initialized");
    side_by_side(criterion, &format!("{shape} against a walk"), || run(&large), walk);
    let results = run(&large).classes;
    side_by_side(
        criterion,
        &format!("{shape}, filling its results against a walk"),
        || vec![results[0]; results.len()],
        walk,
    );
    side_by_side(criterion, &format!("{shape} against a tenth"), || run(&large), || run(&small));
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    compare(&mut criterion, "chain", workloads::chain);
    compare(&mut criterion, "wide tree", workloads::wide_tree);
    compare(&mut criterion, "recording", workloads::repeated_recording);
}
