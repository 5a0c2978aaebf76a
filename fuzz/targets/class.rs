//! Any bytes as a class file.

#![no_main]

use std::hint::black_box;

use clinit_bytecode::summary::Summary;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.windows(11).any(|name| name == b"module-info") {
        clinit_fuzz::exercise(&clinit_fuzz::read_module(bytes));
    }
    if let Some(program) = clinit_fuzz::read("Input.class", bytes) {
        clinit_fuzz::exercise(&program);
        black_box(Summary::of(&program, None));
    }
});
