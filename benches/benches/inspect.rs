//! The whole `clinit inspect` command on a real APK, beside `dexdump -d` and beside only inflating its dex files.

use std::{fs, path::Path, process::Command};

use clinit_benches::{clinit_binary, figures::Table, run_quietly, side_by_side};
use clinit_testkit::{espresso_apk, program, stdout_of};
use criterion::Criterion;
use rawzip::ZipArchive;
use zlib_rs::{Inflate, InflateFlush};

/// With the libraries that clinit uses, in this process, on one thread and with no check of the result.
fn inflate_dex_files(apk: &Path) -> Vec<Vec<u8>> {
    let archive = ZipArchive::from_slice(fs::read(apk).expect("the APK")).expect("a zip");
    let records = archive.entries().map(|record| record.expect("a sound directory"));
    let inflated = records.filter(|record| record.file_path().as_bytes().ends_with(b".dex")).map(|record| {
        let packed = archive.get_entry(record.wayfinder()).expect("a sound entry");
        let mut dex = vec![0; record.uncompressed_size_hint() as usize];
        Inflate::new(false, 15)
            .decompress(packed.data(), &mut dex, InflateFlush::Finish)
            .expect("deflated data");
        dex
    });
    inflated.collect()
}

fn main() {
    let (Some(apk), Some(dexdump)) = (espresso_apk(), program("dexdump")) else { return };
    let (clinit, mut criterion) = (clinit_binary(), Criterion::default().configure_from_args());
    let inspect = || stdout_of(Command::new(&clinit).arg("inspect").arg(&apk));
    let mut table = Table::new("inspect", "Peer | `inspect` | The peer | Ratio | Target");
    let dump = || run_quietly(Command::new(&dexdump).arg("-d").arg(&apk));
    let ratio = side_by_side(&mut criterion, "inspect against dexdump", inspect, dump);
    table.row(format!("`dexdump -d` | {} | {} | 0.1", ratio.times(), ratio.against(0.1)));
    let ratio =
        side_by_side(&mut criterion, "inspect against inflating", inspect, || inflate_dex_files(&apk));
    table.row(format!("Only inflating | {} | {} | 3", ratio.times(), ratio.against(3.0)));
    table.publish();
}
