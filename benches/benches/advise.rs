//! The whole `clinit advise` command on 20,000 classes, beside `clinit run` of the same file.

use std::process::Command;

use clinit_benches::{
    clinit_binary,
    figures::{Table, judged, time},
    side_by_side, workloads,
};
use clinit_testkit::stdout_of;
use criterion::Criterion;

fn main() {
    let (clinit, folder) = (clinit_binary(), tempfile::tempdir().expect("a temporary folder"));
    let (file, mut criterion) =
        (folder.path().join("large.json"), Criterion::default().configure_from_args());
    let mut table = Table::new("advise", "Shape | `advise` | Against `run`");
    table.row("Target | 2 s");
    for (shape, make) in workloads::SHAPES {
        workloads::save(&make(20_000), &file);
        let command = |verb| stdout_of(Command::new(&clinit).arg(verb).arg(&file));
        let ratio = side_by_side(
            &mut criterion,
            &format!("advise: {shape}"),
            || command("advise"),
            || command("run"),
        );
        table.row(format!(
            "{shape} | {} | {:.0}",
            judged(time(ratio.seconds), ratio.seconds < 2.0),
            ratio.median
        ));
    }
    table.publish();
}
