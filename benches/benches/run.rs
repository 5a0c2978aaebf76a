//! The whole `clinit run` command on a large JSON scenario, beside Python's `json.load` of the same file.

use std::{fs::File, io::BufWriter, process::Command};

use clinit_benches::{clinit_binary, million, side_by_side, workloads};
use clinit_runtime::{Format, Scenario};
use clinit_testkit::{program, stdout_of};
use criterion::Criterion;

/// Leaves without freeing the objects, so that only loading is timed.
const LOAD: &str = "import json, os, sys; scenario = json.load(open(sys.argv[1])); os._exit(0)";
const PEAK_MIB: &str = "import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> (20 if sys.platform == 'darwin' else 10))";

fn main() {
    let Some(python) = program("python3") else { return };
    let (clinit, folder) = (clinit_binary(), tempfile::tempdir().expect("a temporary folder"));
    let file = folder.path().join("large.json");
    let mut criterion = Criterion::default().configure_from_args();
    let shapes =
        [("chain", workloads::chain as fn(usize) -> Scenario), ("recording", workloads::repeated_recording)];
    for (shape, make) in shapes {
        let out = BufWriter::new(File::create(&file).expect("a new file"));
        make(million()).write(Format::Json, out).expect("room for the scenario");
        side_by_side(
            &mut criterion,
            &format!("run {shape} against json.load"),
            || stdout_of(Command::new(&clinit).arg("run").arg(&file)),
            || stdout_of(Command::new(&python).args(["-c", LOAD]).arg(&file)),
        );
        let peak = stdout_of(Command::new(&python).args(["-c", PEAK_MIB]).arg(&clinit).arg("run").arg(&file));
        let size = file.metadata().expect("the file is there").len() >> 20;
        println!("MEMORY run {shape}: {} MiB at the peak, for a file of {size} MiB\n", peak.trim());
    }
}
