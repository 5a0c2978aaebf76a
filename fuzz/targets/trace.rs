//! Any bytes as an ART trace. What reads must give a scenario that runs.

#![no_main]

use std::io::Cursor;

use clinit_capture::Trace;
use clinit_runtime::{Options, simulate};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // JFR has another crate's parser.
    if let Some(Ok(trace)) = (!bytes.starts_with(b"FLR")).then(|| Trace::read(Cursor::new(bytes))) {
        let scenario = trace.to_scenario("trace", None, None).expect("a trace is a valid scenario");
        let run = simulate(&scenario, &Options::default()).expect("it has no milestone to miss");
        assert_eq!((run.classes.len(), run.deadlock.len()), (trace.initializers(), 0));
    }
});
