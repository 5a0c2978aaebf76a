//! The time and memory of importing a very large ART trace.

use std::{
    fs::File,
    io::{BufWriter, Write},
    process::Command,
};

use clinit_benches::{clinit_binary, is_smoke_test};

const METHODS: u32 = 200_000;
const INITIALIZERS: u32 = 10_000;
const RECORD_BYTES: u32 = 14;

fn main() -> std::io::Result<()> {
    let (folder, bytes) = (tempfile::tempdir()?, if is_smoke_test() { 5_000_000 } else { 500_000_000 });
    let mut out = BufWriter::new(File::create(folder.path().join("large.trace"))?);
    writeln!(out, "*version\n3\nclock=dual\npid=1\n*threads\n1\tmain\n*methods")?;
    for method in 0..METHODS {
        let name = if method < INITIALIZERS { "<clinit>" } else { "onSomethingChanged" };
        writeln!(
            out,
            "{:#x}\tcom.shop.feature.checkout.Screen{method}\t{name}\t(Ljava/lang/String;I)V\tScreen.kt",
            method << 2
        )?;
    }
    out.write_all(&[&b"*end\nSLOW\x03\0\x20\0"[..], &[0; 8], &[RECORD_BYTES as u8], &[0; 15]].concat())?;
    let calls = bytes / RECORD_BYTES / 2;
    for call in 0..calls {
        let (nth, is_initializer) = (call / (calls / INITIALIZERS), call % (calls / INITIALIZERS) == 0);
        let method = if is_initializer && nth < INITIALIZERS {
            nth
        } else {
            INITIALIZERS + call % (METHODS - INITIALIZERS)
        };
        for action in [0, 1] {
            out.write_all(&(1 + call as u16 % 16).to_le_bytes())?;
            [method << 2 | action, call + action, 2 * call + action]
                .iter()
                .try_for_each(|word| out.write_all(&word.to_le_bytes()))?;
        }
    }
    out.flush()?;
    let mut timed = Command::new("/usr/bin/time");
    timed
        .args(["--format", &format!("import of {} MB: %e s, %M KiB at its peak", bytes / 1_000_000)])
        .arg(clinit_binary());
    assert!(
        timed.args(["import", "large.trace", "-o", "large.json"]).current_dir(&folder).status()?.success()
    );
    Ok(())
}
