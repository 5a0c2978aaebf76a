//! Any bytes as a dex file.

#![no_main]

use std::hint::black_box;

use clinit_bytecode::{Detail, DexDetails, summary::Summary};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(program) = clinit_fuzz::read("classes.dex", bytes) {
        clinit_fuzz::exercise(&program);
        black_box((Summary::of(&program, None), DexDetails::of(&program, Detail::ALL)));
    }
});
