//! Perfetto traces are made up here, so each expected time is one that the test wrote.

use std::{fs, path::Path};

use clinit_testkit::{
    perfetto::{APP, ColdStart, Encoding, LAUNCH_NS, RENDERER, Slice, bundle, compressed, packet, print},
    proto::{bytes, message, number},
    shop, smali,
};
use serde_json::{Value, json};

use super::{Finished, Scratch, clinit, column};

const MS: u64 = 1_000_000;

/// The import, and the report of its scenario's run.
fn import(trace: &[u8], flags: &[&str]) -> (Finished, Value) {
    let scratch = Scratch::new();
    let (path, scenario) = (scratch.path("start.perfetto-trace"), scratch.path("start.toml"));
    fs::write(&path, trace).unwrap();
    let imported = clinit(&[&["import", &path, "-o", &scenario], flags].concat());
    let report = (imported.status == 0).then(|| clinit(&["run", &scenario, "--format", "json"]).json());
    (imported, report.unwrap_or_default())
}

fn class<'a>(report: &'a Value, name: &str) -> &'a Value {
    let found = report["classes"].as_array().unwrap().iter().find(|class| class["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {}", column(&report["classes"], "name")))
}

fn with_one_class() -> ColdStart {
    let mut start = ColdStart::new("com.shop", 100 * MS);
    start.add(APP, 20 * MS, 2 * MS, "Lcom/shop/Cart;");
    start
}

/// The time in a slice that no class slice inside it has.
fn own_ns(start: &ColdStart, slice: &Slice) -> u64 {
    let is_in = |inner: &Slice, outer: &Slice| {
        inner.thread == outer.thread && outer.start_ns < inner.start_ns && inner.end_ns < outer.end_ns
    };
    let inside: Vec<_> = start.slices.iter().filter(|other| is_in(other, slice)).collect();
    let direct = inside.iter().filter(|inner| inside.iter().all(|outer| !is_in(inner, outer)));
    slice.end_ns - slice.start_ns - direct.map(|inner| inner.end_ns - inner.start_ns).sum::<u64>()
}

#[test]
fn every_slice_of_a_random_cold_start_keeps_its_times_in_each_encoding() {
    for seed in 0..4 {
        let start = ColdStart::random(seed);
        let ftrace = start.to_bytes(Encoding::Ftrace);
        for trace in [compressed(&ftrace), start.to_bytes(Encoding::TrackEvents), ftrace] {
            let (imported, report) = import(&trace, &[]);
            assert!(!imported.stderr.contains("warning"), "{}", imported.stderr);
            assert_eq!(
                (&report["startup_ns"], &report["android"]["start"]),
                (&json!(1000 * MS), &json!("cold"))
            );
            let loads: Vec<_> = start.slices.iter().filter(|slice| slice.name.starts_with('L')).collect();
            assert_eq!(report["classes"].as_array().unwrap().len(), loads.len());
            for load in loads {
                let name = load.name[1..load.name.len() - 1].replace('/', ".");
                let verifying = start.slices.iter().find(|slice| slice.name == format!("VerifyClass {name}"));
                let found = ["start_ns", "inclusive_ns", "self_ns", "verify_ns", "load_cost_ns"]
                    .map(|key| class(&report, &name)[key].as_u64());
                let cost_ns = own_ns(&start, load) + verifying.map_or(0, |slice| own_ns(&start, slice));
                let [start_ns, length_ns, self_ns, cost_ns] =
                    [load.start_ns, load.end_ns - load.start_ns, own_ns(&start, load), cost_ns].map(Some);
                assert_eq!(
                    found,
                    [start_ns, length_ns, self_ns, verifying.map(|it| it.end_ns - it.start_ns), cost_ns],
                    "{name}, seed {seed}"
                );
                assert_eq!(class(&report, &name)["thread"] == "main", load.thread == APP);
            }
        }
    }
}

#[test]
fn events_that_lie_megabytes_from_their_neighbours_are_put_in_order() {
    let filler = bundle(0, &[print(LAUNCH_NS, 7, &"x".repeat(1 << 20))]).repeat(5);
    let at = |ms: u64, text: &str| bundle(ms as u32 % 2, &[print(LAUNCH_NS + ms * MS, APP, text)]);
    let late_first = [
        at(33, "E"),
        at(30, "B|4200|Lcom/shop/Outer;"),
        filler.clone(),
        at(32, "E|4200"),
        filler,
        at(31, "B|4200|Lcom/shop/Inner;"),
    ];
    let (_, report) =
        import(&[with_one_class().to_bytes(Encoding::Ftrace), late_first.concat()].concat(), &[]);
    let times =
        |name| ["inclusive_ns", "self_ns"].map(|key| class(&report, name)[key].as_u64().unwrap() / MS);
    assert_eq!([times("com.shop.Outer"), times("com.shop.Inner")], [[3, 2], [1, 1]]);
}

#[test]
fn the_marks_fall_inside_a_load_and_at_the_frame_after_the_report() {
    let mut start = with_one_class();
    start.add(APP, 99 * MS, 3 * MS, "Lcom/shop/Late;");
    start.add(APP, 140 * MS, MS, "Choreographer#doFrame 8");
    start.add(RENDERER, 142 * MS, 9 * MS, "DrawFrames 8");
    start.add(APP, 150 * MS, MS, "reportFullyDrawn() for ComponentActivity");
    start.add(APP, 160 * MS, 2 * MS, "Choreographer#doFrame 9");
    start.add(RENDERER, 161 * MS, 4 * MS, "DrawFrames 9");
    let (_, report) = import(&start.to_bytes(Encoding::Ftrace), &[]);
    assert_eq!(column(&report["marks"], "name"), json!(["first-frame", "fully-drawn"]));
    assert_eq!(column(&report["marks"], "at_ns"), json!([100 * MS, 165 * MS]));
    assert_eq!(class(&report, "com.shop.Cart")["site"], "bindApplication");
    let budget = json!({"boot_ns": 10 * MS, "loading_ns": 3 * MS, "initializers_ns": 0, "other_ns": 87 * MS, "waiting_ns": 0});
    assert_eq!(report["budget"], budget);
}

#[test]
fn before_android_13_the_last_intent_begins_the_launch() {
    let at = |ms: u64, thread, text: &str| print(LAUNCH_NS + ms * MS, thread, text);
    let intent = |ms| {
        [at(ms, 901, "B|900|MetricsLogger:launchObserverNotifyIntentStarted"), at(ms + 1, 901, "E|900")]
            .concat()
    };
    let events = [
        intent(0),
        intent(10),
        at(14, 901, "S|900|launching: com.shop.checkout.app|0"),
        // The kernel's short name is all that this trace has of the process.
        message(2, &[number(2, APP), message(236, &[number(1, APP), bytes(3, "op.checkout.app")])]),
        at(30, APP, "B|4200|activityStart"),
        at(31, APP, "B|4200|VerifyClass com.shop.Cart"),
        at(35, APP, "E|4200"),
        at(36, APP, "E|4200"),
        at(60, 902, "F|900|launching: com.shop.checkout.app|0"),
    ];
    let (imported, report) = import(&bundle(0, &events), &[]);
    assert!(
        imported.stderr.contains("a warm start of 50.00 ms by com.shop.checkout.app"),
        "{}",
        imported.stderr
    );
    assert!(imported.stderr.contains("verifying and no loading"));
    assert_eq!(
        (&class(&report, "com.shop.Cart")["inclusive_ns"], &report["android"]["verified"]),
        (&json!(4 * MS), &json!(["com.shop.Cart"]))
    );
}

#[test]
fn the_launched_app_is_taken_over_a_busier_process_unless_that_is_asked_for() {
    let load = |ms: u64| {
        [
            print(LAUNCH_NS + ms * MS, 77, &format!("B|77|Ltest/Runner{ms};")),
            print(LAUNCH_NS + ms * MS + 500, 77, "E|77"),
        ]
        .concat()
    };
    let name = packet(&[message(2, &[message(1, &[number(1, 77_u32), bytes(3, "com.shop.test")])])]);
    let other = [name, bundle(1, &[load(1), load(2), load(3)])].concat();
    let trace = [with_one_class().to_bytes(Encoding::Ftrace), other.clone()].concat();
    assert_eq!(column(&import(&trace, &[]).1["classes"], "name"), json!(["com.shop.Cart"]));
    for process in ["com.shop.test", "77"] {
        let (imported, report) = import(&trace, &["--process", process]);
        assert!(imported.stderr.contains("no launch of this process"));
        assert_eq!(
            (&report["total"]["initialized"], &report["startup_ns"]),
            (&json!(3), &json!(2 * MS + 500))
        );
    }
    import(&trace, &["--process", "com.shpo"]).0.assert_refused("com.shop.test (id 77, slices: 3)");
    let second = bundle(2, &[print(LAUNCH_NS, 78, "B|78|La;")]);
    import(&[other, second].concat(), &[])
        .0
        .assert_refused("no launch of an app, which the atrace category `am` shows");
}

#[test]
fn a_process_that_was_never_named_is_known_by_its_part_in_the_launch() {
    let mut trace = with_one_class().to_bytes(Encoding::Ftrace);
    let name = trace.windows(8).position(|bytes| bytes == b"com.shop").unwrap();
    trace[name..name + 8].copy_from_slice(b"zygote64");
    trace.extend(packet(&[message(2, &[message(1, &[number(1, 77_u32), bytes(3, "com.shop:sync")])])]));
    trace.extend(bundle(
        1,
        &[print(LAUNCH_NS + MS, 77, "B|77|Lcom/shop/Sync;"), print(LAUNCH_NS + 2 * MS, 77, "E|77")],
    ));
    for (flags, expected) in
        [(&[][..], "Cart"), (&["--process", "com.shop"], "Cart"), (&["--process", "com.shop:sync"], "Sync")]
    {
        assert_eq!(
            column(&import(&trace, flags).1["classes"], "name"),
            json!([format!("com.shop.{expected}")])
        );
    }
}

#[test]
fn the_app_adds_supers_names_and_estimates_and_moves_no_time() {
    let code = ".class La/a;\n.super La/b;\n.implements La/c;\n.method static constructor <clinit>()V\n.registers 0\nreturn-void\n.end method
        .class La/b;\n.super La/d;\n.class La/d;\n.super Ljava/lang/Object;\n.class interface abstract La/c;\n.super Ljava/lang/Object;";
    let Some(dex) = smali(code) else { return };
    let scratch = Scratch::new();
    fs::write(scratch.path("classes.dex"), dex).unwrap();
    let mapping = scratch.file(
        "mapping.txt",
        "com.shop.Cart -> a.a:\ncom.shop.Base -> a.b:\ncom.shop.Paid -> a.c:\ncom.shop.Root -> a.d:\n",
    );
    let profile = scratch.file("baseline-prof.txt", "Lcom/shop/Base;\nLcom/shop/Root;\n");
    let mut start = ColdStart::new("com.shop", 100 * MS);
    // `a.d` loads on another thread, and ends only later: a run that waited for it would be late.
    for (thread, at, length, name) in
        [(APP, 20, 10, "La/a;"), (APP, 21, 4, "La/b;"), (APP, 26, 1, "La/c;"), (APP + 1, 19, 9, "La/d;")]
    {
        start.add(thread, at * MS, length * MS, name);
    }
    let dex = scratch.path("classes.dex");
    let flags = ["--classpath", &dex, "--mapping", &mapping, "--profile", &profile];
    let (_, report) = import(&start.to_bytes(Encoding::Ftrace), &flags);
    let times = |name| {
        ["inclusive_ns", "exclusive_ns", "self_ns"]
            .map(|key| class(&report, name)[key].as_u64().unwrap() / MS)
    };
    assert_eq!(
        [times("com.shop.Cart"), times("com.shop.Base"), times("com.shop.Paid")],
        [[10, 6, 5], [4; 3], [1; 3]]
    );
    assert_eq!((&report["startup_ns"], &report["total"]["self_ns"]), (&json!(100 * MS), &json!(19 * MS)));
    assert_eq!(report["android"]["not_in_profile"], json!(["com.shop.Cart", "com.shop.Paid"]));
    assert!(class(&report, "com.shop.Cart")["estimated_init_ns"].as_u64() > Some(0));
    assert_eq!(class(&report, "com.shop.Base")["estimated_init_ns"], Value::Null);
    assert_eq!(report["android"]["estimated_init_ns"], class(&report, "com.shop.Cart")["estimated_init_ns"]);
}

#[test]
fn two_macrobenchmark_folders_are_gated_as_they_are_or_as_series() {
    let scratch = Scratch::new();
    let Some(()) = shop::write_benchmarks(Path::new(&scratch.path(""))) else { return };
    let [traces_before, traces_after, before, after, apk] =
        ["traces-before", "traces-after", "before", "after", "shop.apk"].map(|name| scratch.path(name));
    for (traces, series) in [(&traces_before, &before), (&traces_after, &after)] {
        assert_eq!(clinit(&["import", traces, "--classpath", &apk, "-o", series]).status, 0);
    }
    for [base, head] in [[&traces_before, &traces_after], [&before, &after]] {
        let diff = clinit(&["diff", base, head, "--format", "json"]);
        let top = diff.json()["classes"][0].clone();
        assert_eq!(
            (diff.status, &top["name"], &top["change"]),
            (1, &json!("com.shop.Prices"), &json!("added"))
        );
        assert_eq!(clinit(&["diff", base, base]).status, 0);
    }
    let advice = clinit(&["advise", &after, "--format", "json"]).json()["advice"].clone();
    assert_eq!(advice[0]["rules"][0], "Lcom/shop/Prices;");
    assert_eq!(
        (&advice[1]["action"], &advice[1]["class"]),
        (&json!("app-startup"), &json!("androidx.work.WorkManagerInitializer"))
    );

    let folded = clinit(&["run", &after, "--format", "folded"]).stdout;
    let weights = folded.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap());
    assert_eq!(
        weights.sum::<u64>(),
        clinit(&["run", &after, "--format", "json"]).json()["total"]["all_loading_ns"]
    );
    clinit(&["run", &after, "--cache"]).assert_refused("which Android does not have");
    let mut foreign = with_one_class();
    foreign.package = "com.bank".into();
    import(&foreign.to_bytes(Encoding::Ftrace), &["--classpath", &apk])
        .0
        .assert_refused("a launch of com.bank, but --classpath has com.shop");

    fs::create_dir_all(scratch.path("output/connected")).unwrap();
    fs::rename(&traces_before, scratch.path("output/connected/Pixel 9")).unwrap();
    let traces_before = scratch.path("output");
    assert_eq!(clinit(&["import", &traces_before, "-o", &before]).status, 0);

    let other = format!("{traces_after}/StartupBenchmark_warm_iter000_2026.perfetto-trace");
    fs::write(&other, b"\x0a\x02\xff\xff").unwrap();
    clinit(&["diff", &traces_before, &traces_after]).assert_refused("StartupBenchmark_warm (1 trace)");
    clinit(&["import", &traces_after, "--benchmark", "warm", "-o", &after])
        .assert_refused("a packet is not valid");
    assert_eq!(clinit(&["run", &after, "--format", "json"]).json()["recordings"]["count"], 10);
    assert_eq!(clinit(&["import", &traces_after, "--benchmark", "cold", "-o", &after]).status, 0);
    clinit(&["import", &traces_before, "-o", &scratch.path("one.json")])
        .assert_refused("the output is a folder");
}

#[test]
fn a_useless_or_damaged_trace_gets_its_cause() {
    let refused = |trace: &[u8], message: &str| import(trace, &[]).0.assert_refused(message);
    let whole = with_one_class().to_bytes(Encoding::Ftrace);
    refused(
        &ColdStart::new("com.shop", 100 * MS).to_bytes(Encoding::Ftrace),
        "turn on the atrace category `dalvik`",
    );
    refused(&whole[..40], "cut short");
    refused(b"", "the file is empty");
    refused(b"PK\x03\x04", "it is a zip");
    refused(b"# tracer: nop", "it is no Perfetto trace");
    refused(&[&whole[..], b"\r\n"].concat(), &format!("damaged at offset {}", whole.len()));
    refused(b"\x0a\xff\xff\xff\xff\x0f", "longer than the limit");
    refused(&packet(&[bytes(50, "junk")]), "do not inflate");
    refused(&packet(&[bytes(133, "junk")]), "do not inflate");
    refused(&compressed(&compressed(&whole)), "compressed again");

    let warns = |more: &[u8], warning| {
        let (imported, report) = import(&[&whole, more].concat(), &[]);
        assert!(imported.stderr.contains(warning), "{}", imported.stderr);
        assert_eq!(class(&report, "com.shop.Cart")["inclusive_ns"], 2 * MS);
    };
    warns(b"\x0a\x7f\x0a", "cut short");
    warns(&bundle(0, &[number(3, true), print(LAUNCH_NS + MS, 7, "x")]), "the kernel dropped events");
    warns(
        &bundle(0, &[print(LAUNCH_NS + MS, APP + 1, "B|4200|Lcom/shop/Open;")]),
        "ends inside 1 of the class slices",
    );
}

#[test]
fn a_zstd_frame_is_read() {
    // One frame with a window of 2 MiB, and one last block that is stored as it is.
    let packets = with_one_class().to_bytes(Encoding::Ftrace);
    let block_header = ((packets.len() as u32) << 3 | 1).to_le_bytes();
    let frame = [b"\x28\xb5\x2f\xfd\x00\x58", &block_header[..3], &packets].concat();
    assert_eq!(class(&import(&packet(&[bytes(133, frame)]), &[]).1, "com.shop.Cart")["self_ns"], 2 * MS);
}
