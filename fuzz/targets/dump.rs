//! Any bytes as a thread dump. A deadlock must be a cycle of threads that are all stuck.

#![no_main]

use clinit_dump::{Dump, Hang, Verdict};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for dump in Dump::parse(bytes).into_iter().flatten() {
        let hang = Hang::of(&dump, None, None);
        assert_eq!(hang.verdict == Verdict::Deadlock, !hang.deadlock.is_empty());
        for holder in hang.deadlock.iter().filter_map(|wait| wait.held_by.as_ref()) {
            assert!(hang.deadlock.iter().any(|wait| wait.thread == *holder));
        }
    }
});
