//! Any bytes as a Perfetto trace. What reads must give a scenario whose run has each slice at its length.

#![no_main]

use std::io::Cursor;

use clinit_capture::SystemTrace;
use clinit_runtime::{Options, simulate};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(trace) = SystemTrace::read(Cursor::new(bytes), None, None) {
        let scenario = trace.to_scenario(None, None).expect("a trace is a valid scenario");
        let run = simulate(&scenario, &Options::default()).expect("it reaches its first frame");
        let launch = scenario.info().observed.launch().expect("it has the slices");
        assert_eq!((run.classes.len(), run.deadlock.len()), (launch.classes.len(), 0));
        for claimed in &run.classes {
            let class = launch.classes[scenario.class_name(claimed.class)];
            let [_, length_ns] = class.load.or(class.verify).expect("it stands for a slice");
            // Slices of one thread's two tracks may overlap, and the later is then cut.
            assert!(claimed.timing.inclusive_ns() <= length_ns);
        }
    }
});
