//! Where startup went, and which sleep is warned of. The expected values are worked by hand.

use serde_json::{Value, json};

use crate::{Scratch, clinit, version_1};

const MS: u64 = 1_000_000;

fn sum(budget: &Value) -> u64 {
    budget.as_object().unwrap().values().map(|ns| ns.as_u64().unwrap()).sum()
}

#[test]
fn the_budget_follows_the_critical_path_and_leaves_the_boot_whole() {
    let scratch = Scratch::new();
    let file = scratch.file(
        "r.json",
        json!({"version": 1, "origin": "recorded", "recording": {"boot_ns": 3 * MS},
            "class": [
                {"name": "Early", "init": ["load 1ms", "sleep 1ms boot", "work 2ms"]},
                {"name": "Index", "init": ["load 4ms", "use Inner", "sleep 6ms io"]},
                {"name": "Inner", "init": ["work 5ms"]},
                {"name": "Aside", "init": ["work 7ms"]},
            ],
            "thread": [
                {"name": "main", "run": ["use Early", "start worker", "use Aside", "join worker", "sleep 2ms gc", "work 8ms"]},
                {"name": "worker", "run": ["load 9ms Index", "use Index"]},
            ]}),
    );
    let report = clinit(&["run", &file, "--format=json"]).json();
    assert_eq!(
        report["budget"],
        json!({"boot_ns": 3 * MS, "loading_ns": 13 * MS, "initializers_ns": 6 * MS, "other_ns": 8 * MS, "waiting_ns": 8 * MS})
    );
    assert_eq!(
        report["budget_details"],
        json!({"loading_inside_ns": 4 * MS, "loading_outside_ns": 9 * MS, "waiting_ns": {"io": 6 * MS, "gc": 2 * MS}})
    );
    assert!(
        clinit(&["run", &file]).stdout.contains("file or process I/O 6.00 ms, garbage collection 2.00 ms")
    );
    for flags in [&["--cores=1"][..], &["--lazy=Index"], &["--background=Inner"], &["--engine=threads"]] {
        let report = clinit(&[&["run", &file, "--format=json"], flags].concat()).json();
        assert_eq!(sum(&report["budget"]), report["startup_ns"], "{flags:?}");
    }
}

#[test]
fn a_file_of_version_1_has_a_budget_and_a_recording_has_its_boot() {
    for file in version_1::SCENARIOS.map(version_1::path) {
        let report = clinit(&["run", &file, "--format=json"]).json();
        assert!(report["startup_ns"].is_null() || sum(&report["budget"]) == report["startup_ns"], "{file}");
    }
    let report = clinit(&["run", &version_1::path("native.json"), "--format=json"]).json();
    let launcher = report["classes"]
        .as_array()
        .unwrap()
        .iter()
        .find(|class| class["name"] == "sun.launcher.LauncherHelper");
    assert_eq!(report["budget"]["boot_ns"], launcher.unwrap()["start_ns"]);
}

#[test]
fn only_sleep_that_may_be_a_wait_for_a_thread_is_warned_of() {
    let scratch = Scratch::new();
    let warning = |main: &[&str], other: &[&str]| {
        let threads = json!([{"name": "main", "run": main}, {"name": "other", "daemon": true, "run": other}]);
        let scenario =
            json!({"version": 1, "origin": "recorded", "recording": {"boot_ns": 2 * MS}, "thread": threads});
        clinit(&["run", &scratch.file("r.json", scenario)]).stderr
    };
    let busy = ["work 1s"];
    assert!(
        warning(&["work 6ms", "sleep 2ms"], &busy)
            .contains("2.00 ms of the critical path (25.0%) is sleep of unknown cause")
    );
    assert!(warning(&["work 6ms", "sleep 2ms"], &["sleep 7ms", "sleep 1s"]).contains("unknown cause"));
    assert!(warning(&["work 6ms", "sleep 2ms monitor"], &busy).contains("contended monitors"));
    assert!(
        warning(&["work 6ms", "sleep 1ms timer", "sleep 1ms timer", "sleep 1ms timer"], &busy)
            .contains("Thread.sleep in a loop")
    );
    assert_eq!(warning(&["work 6ms", "sleep 2ms"], &["work 2ms", "sleep 1s"]), "");
    assert_eq!(warning(&["sleep 2ms", "work 6ms"], &busy), "");
    assert_eq!(warning(&["work 6ms", "sleep 2ms gc", "sleep 2ms io", "sleep 2ms timer"], &busy), "");
}

#[test]
fn idle_threads_share_a_row_and_a_loss_is_called_a_cost() {
    let scratch = Scratch::new();
    let idle = |name| json!({"name": name, "daemon": true, "run": ["sleep 1s"]});
    let scenario = json!({"version": 1, "origin": "recorded", "class": [{"name": "A", "init": ["work 6ms"]}],
        "thread": [{"name": "main", "run": ["use A"]}, idle("Finalizer"), idle("Common-Cleaner")]});
    let table = clinit(&["run", &scratch.file("r.json", scenario), "--scale=A=2"]).stdout;
    assert!(
        table.contains("(2 idle)") && !table.contains("Finalizer") && table.contains("Costs 6.00 ms"),
        "{table}"
    );
}
