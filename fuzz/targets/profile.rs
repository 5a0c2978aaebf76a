//! Any bytes as a profile, text or binary, which is then bound to a small app.

#![no_main]

use std::{fs, hint::black_box, io::Write, sync::LazyLock};

use clinit_bytecode::{Profile, Program, Usage, summary::Summary};
use flate2::{Compression, write::ZlibEncoder};

/// The very file whose checksum the seeds have.
static APP: LazyLock<Program> = LazyLock::new(|| {
    let dex = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/app.dex")).expect("run fuzz/seed first");
    clinit_fuzz::read("classes.dex", &dex).unwrap()
});

/// Hardly any change survives zlib's checksum. Version 015 allows sections that are not deflated, but 010 does not.
/// So an input of `010`, a count of dex files and the data is deflated here.
fn deflated_010(bytes: &[u8]) -> Option<Vec<u8>> {
    let (count, data) = bytes.strip_prefix(b"010")?.split_at_checked(1)?;
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(data).unwrap();
    let stream = encoder.finish().unwrap();
    let [size, stored] = [data.len(), stream.len()].map(|length| (length as u32).to_le_bytes());
    Some([b"pro\x00010\x00", count, &size, &stored, &stream].concat())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let deflated = deflated_010(bytes);
    if let Ok(profile) = Profile::parse("profile", deflated.as_deref().unwrap_or(bytes)) {
        let usage = Usage::new(&APP, &[profile]);
        black_box(Summary::of(&APP, Some(&usage)));
    }
});
