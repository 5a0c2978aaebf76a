//! The whole `clinit advise` command on 20,000 classes, beside `clinit run` of the same file.

use std::{fs::File, io::BufWriter, process::Command};

use clinit_benches::{clinit_binary, side_by_side, workloads};
use clinit_runtime::{Format, Scenario};
use clinit_testkit::stdout_of;
use criterion::Criterion;

fn main() {
    let (clinit, folder) = (clinit_binary(), tempfile::tempdir().expect("a temporary folder"));
    let file = folder.path().join("large.json");
    let mut criterion = Criterion::default().configure_from_args();
    let shapes =
        [("chain", workloads::chain as fn(usize) -> Scenario), ("recording", workloads::repeated_recording)];
    for (shape, make) in shapes {
        let out = BufWriter::new(File::create(&file).expect("a new file"));
        make(20_000).write(Format::Json, out).expect("room for the scenario");
        let command = |verb| stdout_of(Command::new(&clinit).arg(verb).arg(&file));
        side_by_side(
            &mut criterion,
            &format!("advise {shape} against run"),
            || command("advise"),
            || command("run"),
        );
    }
}
