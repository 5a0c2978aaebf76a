//! The size of the HTML report and the time that Chromium takes to open it, beside a report of one class.

use std::process::Command;

use clinit_benches::{
    clinit_binary,
    figures::{Table, count, judged, time},
    is_smoke_test, workloads, workspace,
};
use clinit_testkit::{program, skip, stdout_of};

fn main() {
    let (Some(node), Some(_)) = (program("node"), program("chromium")) else { return };
    let page = workspace().join("report/page");
    if !page.join("node_modules").exists() {
        return skip("`npm ci` in report/page");
    }
    let (clinit, folder) = (clinit_binary(), tempfile::tempdir().expect("a temporary folder"));
    let (scenario, html) = (folder.path().join("large.json"), folder.path().join("large.html"));
    let mut table = Table::new("page", "Classes | Size | Usable after | A zoom takes | Target");
    let cases = [(1, ""), (20_000, "Under 3 MB and 1 s"), (200_000, "Opens and zooms")];
    for (classes, target) in cases.into_iter().take(if is_smoke_test() { 2 } else { 3 }) {
        let make = if classes == 1 { workloads::chain } else { workloads::repeated_recording };
        workloads::save(&make(classes), &scenario);
        stdout_of(Command::new(&clinit).arg("run").arg(&scenario).arg("-o").arg(&html));
        let times = stdout_of(Command::new(&node).arg(page.join("test/open-time.js")).arg(&html));
        let [open_ms, zoom_ms]: [f64; 2] = serde_json::from_str(&times).expect("two times");
        let (megabytes, is_bound) =
            (html.metadata().expect("the report").len() as f64 / 1e6, classes == 20_000);
        let size = judged(format!("{megabytes:.2} MB"), !is_bound || megabytes < 3.0);
        let opens = judged(time(open_ms / 1e3), !is_bound || open_ms < 1e3);
        table.row(format!("{} | {size} | {opens} | {} | {target}", count(classes), time(zoom_ms / 1e3)));
    }
    table.publish();
}
