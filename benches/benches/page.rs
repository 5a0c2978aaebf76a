//! The size of the HTML report and the time that Chromium takes to open it, beside a report of one class.

use std::{fs::File, io::BufWriter, process::Command};

use clinit_benches::{clinit_binary, is_smoke_test, workloads, workspace};
use clinit_runtime::Format;
use clinit_testkit::{program, skip, stdout_of};

fn main() {
    let (Some(node), Some(_)) = (program("node"), program("chromium")) else { return };
    let page = workspace().join("report/page");
    if !page.join("node_modules").exists() {
        return skip("`npm ci` in report/page");
    }
    let (clinit, folder) = (clinit_binary(), tempfile::tempdir().expect("a temporary folder"));
    let (scenario, html) = (folder.path().join("large.json"), folder.path().join("large.html"));
    for classes in [1, 20_000, 200_000].into_iter().take(if is_smoke_test() { 2 } else { 3 }) {
        let workload =
            if classes == 1 { workloads::chain(1) } else { workloads::repeated_recording(classes) };
        workload
            .write(Format::Json, BufWriter::new(File::create(&scenario).expect("a new file")))
            .expect("room for it");
        stdout_of(Command::new(&clinit).arg("run").arg(&scenario).arg("-o").arg(&html));
        let times = stdout_of(Command::new(&node).arg(page.join("test/open-time.js")).arg(&html));
        let size = html.metadata().expect("the report").len() as f64 / 1e6;
        println!("PAGE {classes} classes: {size:.2} MB, {}", times.trim());
    }
}
