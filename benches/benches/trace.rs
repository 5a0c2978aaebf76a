//! The time and memory of importing a very large ART trace.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    process::Command,
    time::Instant,
};

use clinit_benches::{
    clinit_binary,
    figures::{Table, judged, time},
    footprint, is_smoke_test,
};

const METHODS: u32 = 200_000;
const INITIALIZERS: u32 = 10_000;
const RECORD_BYTES: u32 = 14;

fn main() -> io::Result<()> {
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
    let start = Instant::now();
    io::copy(&mut File::open(folder.path().join("large.trace"))?, &mut io::sink())?;
    let reading = time(start.elapsed().as_secs_f64());
    let mut import = Command::new(clinit_binary());
    let took = footprint(import.args(["import", "large.trace", "-o", "large.json"]).current_dir(&folder));
    let peak = judged(format!("{} MiB", took.mib), took.mib < 100);
    let mut table = Table::new("trace", "Trace | `import` | Only reading it | Peak memory | Target");
    table.row(format!("{} MB | {} | {reading} | {peak} | 100 MiB", bytes / 1_000_000, time(took.seconds)));
    table.publish();
    Ok(())
}
