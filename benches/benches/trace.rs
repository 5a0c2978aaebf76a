//! The time and memory of importing a very large ART trace, and a Perfetto trace of the same size.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
    process::Command,
    time::Instant,
};

use clinit_benches::{
    clinit_binary,
    figures::{Table, judged, time},
    footprint, is_smoke_test,
};
use clinit_testkit::perfetto::{APP, ColdStart, Encoding, LAUNCH_NS, bundle, compressed, print};

const METHODS: u32 = 200_000;
const INITIALIZERS: u32 = 10_000;
const RECORD_BYTES: u32 = 14;

/// Writes a trace of about so many bytes, before any compression.
type Writer = fn(&mut dyn Write, u32) -> io::Result<()>;

fn main() -> io::Result<()> {
    let (folder, bytes) = (tempfile::tempdir()?, if is_smoke_test() { 5_000_000 } else { 500_000_000 });
    let mut table = Table::new("trace", "Trace | `import` | Only reading it | Peak memory | Target");
    let writers: [(_, Writer, _); 3] = [
        ("ART", write_methods, 100),
        ("Perfetto", |out, bytes| write_slices(out, bytes, <[u8]>::to_vec), 150),
        ("Perfetto, compressed", |out, bytes| write_slices(out, bytes, compressed), 150),
    ];
    for (name, write, target_mib) in writers {
        let path = folder.path().join("large.trace");
        let mut out = BufWriter::new(File::create(&path)?);
        write(&mut out, bytes)?;
        out.flush()?;
        table.row(format!(
            "{name}, {} MB | {} | {target_mib} MiB",
            path.metadata()?.len() / 1_000_000,
            measure(&path, target_mib)?
        ));
    }
    table.publish();
    Ok(())
}

fn measure(trace: &Path, target_mib: u64) -> io::Result<String> {
    let start = Instant::now();
    io::copy(&mut File::open(trace)?, &mut io::sink())?;
    let reading = time(start.elapsed().as_secs_f64());
    let took = footprint(
        Command::new(clinit_binary()).arg("import").arg(trace).arg("-o").arg(trace.with_extension("json")),
    );
    Ok(format!(
        "{} | {reading} | {}",
        time(took.seconds),
        judged(format!("{} MiB", took.mib), took.mib < target_mib)
    ))
}

/// Every event is the app's own, which is the hardest case. Its threads change cores with each one.
fn write_slices(out: &mut dyn Write, bytes: u32, pack: fn(&[u8]) -> Vec<u8>) -> io::Result<()> {
    const CORES: usize = 4;
    out.write_all(&ColdStart::new("com.shop", 100_000_000).to_bytes(Encoding::Ftrace))?;
    let (mut written, mut slice) = (0, 0_u64);
    while written < bytes as usize {
        let mut cores = [const { Vec::new() }; CORES];
        for _ in 0..4000 {
            let name = match slice % 100 {
                0 => format!("Lcom/shop/feature/checkout/Screen{slice};"),
                _ => format!("Choreographer#doFrame {slice}"),
            };
            for (end, text) in [(0, format!("B|{APP}|{name}")), (1, format!("E|{APP}"))] {
                let event = print(
                    LAUNCH_NS + 200_000_000 + 1000 * (2 * slice + end),
                    APP + (slice % 15) as u32,
                    &text,
                );
                cores[(slice + end) as usize % CORES].push(event);
            }
            slice += 1;
        }
        let packets: Vec<_> = cores.iter().zip(0..).flat_map(|(events, core)| bundle(core, events)).collect();
        written += packets.len();
        out.write_all(&pack(&packets))?;
    }
    Ok(())
}

fn write_methods(out: &mut dyn Write, bytes: u32) -> io::Result<()> {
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
    Ok(())
}
