//! The whole `clinit run` command on a large JSON scenario, beside Python's `json.load` of the same file.

use std::process::Command;

use clinit_benches::{
    clinit_binary,
    figures::{Table, count, judged},
    footprint, million, side_by_side, workloads,
};
use clinit_testkit::{program, stdout_of};
use criterion::Criterion;

/// Leaves without freeing the objects, so that only loading is timed.
const LOAD: &str = "import json, os, sys; scenario = json.load(open(sys.argv[1])); os._exit(0)";

fn main() {
    let Some(python) = program("python3") else { return };
    let (clinit, folder) = (clinit_binary(), tempfile::tempdir().expect("a temporary folder"));
    let (file, mut criterion) =
        (folder.path().join("large.json"), Criterion::default().configure_from_args());
    let mut table = Table::new("run", "Shape | File | `run` | `json.load` | Ratio | Peak memory");
    table.row("Target | | | | 1 | 1,024 MiB");
    let mut run = Command::new(&clinit);
    run.arg("run").arg(&file);
    for (shape, make) in workloads::SHAPES {
        workloads::save(&make(million()), &file);
        let load = || stdout_of(Command::new(&python).args(["-c", LOAD]).arg(&file));
        let ratio = side_by_side(&mut criterion, &format!("run: {shape}"), || stdout_of(&mut run), load);
        let (size, peak) = (file.metadata().expect("the file is there").len() >> 20, footprint(&run).mib);
        let peak = judged(format!("{} MiB", count(peak)), peak < 1024);
        table.row(format!("{shape} | {size} MiB | {} | {} | {peak}", ratio.times(), ratio.against(1.0)));
    }
    table.publish();
}
