//! Zip files, with anything before their first entry: a launch script, or a jmod's header.

use std::{cell::RefCell, sync::Arc};

use bytes::Bytes;
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipSliceArchive};
use zlib_rs::{Inflate, InflateFlush, Status};

use super::archive::{Archive, Listing, Store};
use crate::{Damage, Error, limits::Budget};

/// Deflate cannot do better than this, so a larger stated size is false.
const BEST_RATIO: usize = 1032;

pub(crate) struct Zip {
    archive: ZipSliceArchive<Bytes>,
    records: Vec<Record>,
}

struct Record {
    wayfinder: ZipArchiveEntryWayfinder,
    header: u64,
    method: CompressionMethod,
    is_encrypted: bool,
    checksum: u32,
}

/// Finds the directory at the end of a zip.
pub(super) fn locate(data: &Bytes) -> Option<ZipSliceArchive<Bytes>> {
    let archive = ZipArchive::from_slice(data.clone()).ok()?;
    // In a Spring Boot jar that was cut short, or in a tar, the last directory is that of a jar within.
    if archive.end_offset() < data.len() as u64 {
        let first = archive.entries().flatten().map(|record| record.local_header_offset()).min();
        let before = data.get(..first.unwrap_or(archive.directory_offset()) as usize).unwrap_or_default();
        if has_entry(before) || super::diagnose::is_tar(data) {
            return None;
        }
    }
    Some(archive)
}

pub(super) fn has_entry(data: &[u8]) -> bool {
    memchr::memmem::find(data, b"PK\x03\x04").is_some()
}

pub(super) fn list(
    archive: ZipSliceArchive<Bytes>,
    place: &str,
    budget: &Budget,
) -> Result<Arc<Archive>, Error> {
    let (mut listing, mut records) = (Listing::default(), Vec::new());
    budget.take_entries(archive.entries_hint(), place)?;
    for (number, record) in archive.entries().enumerate() {
        // Old tools let the stated number wrap round at 65,536, so it may be too low.
        if number as u64 >= archive.entries_hint() {
            budget.take_entries(1, place)?;
        }
        let record = record.map_err(|cause| {
            let (offset, cause) = (archive.directory_offset(), cause.to_string().to_lowercase());
            let problem = format!("the zip directory at offset {offset} is damaged ({cause})");
            Error::unusable(place, problem + "; download or build the file again")
        })?;
        if !record.is_dir() {
            let name = String::from_utf8_lossy(record.file_path().as_bytes());
            listing.add(&[&name], record.uncompressed_size_hint());
            records.push(Record {
                wayfinder: record.wayfinder(),
                header: record.local_header_offset(),
                method: record.compression_method(),
                is_encrypted: record.flags().is_encrypted(),
                checksum: record.crc32(),
            });
        }
    }
    Ok(listing.into_archive(place, Store::Zip(Zip { archive, records })))
}

impl Zip {
    pub fn checksum(&self, entry: usize) -> u32 {
        self.records[entry].checksum
    }

    /// Offsets in a fault count from the start of the zip, as the entry has no bytes of its own yet.
    pub fn read(&self, entry: usize, size: usize) -> Result<Bytes, String> {
        let record = &self.records[entry];
        let fault = |offset: u64, problem: &str| format!("at offset {offset} of the archive: {problem}");
        if record.is_encrypted {
            return Err(fault(record.header, "the entry is encrypted"));
        }
        let packed = (self.archive.get_entry(record.wayfinder))
            .map_err(|_| fault(record.header, "the entry's header is damaged, or its data is cut short"))?;
        let (start, _) = packed.compressed_data_range();
        let data = match record.method {
            CompressionMethod::STORE if packed.data().len() == size => {
                self.archive.get_ref().slice_ref(packed.data())
            }
            CompressionMethod::STORE => return Err(fault(start, "the entry does not have its stated size")),
            CompressionMethod::DEFLATE => inflate(packed.data(), size, false)
                .map_err(|damage| fault(start + damage.offset as u64, &damage.problem))?,
            method => {
                let problem =
                    format!("the entry is packed with {method}, which Java and Android do not read");
                return Err(fault(record.header, &problem));
            }
        };
        let (actual, stated) = (zlib_rs::crc32::crc32(0, &data), record.checksum);
        if actual != stated {
            return Err(fault(start, &format!("the entry's CRC-32 is {actual:08x}, not {stated:08x}")));
        }
        Ok(data)
    }
}

/// Inflates to exactly `size` bytes.
pub(super) fn inflate(packed: &[u8], size: usize, has_zlib_header: bool) -> Result<Bytes, Damage> {
    thread_local! {
        static INFLATER: RefCell<Inflate> = RefCell::new(Inflate::new(false, 15));
    }
    if size / BEST_RATIO > packed.len() {
        return Err(Damage::new(0, format!("{} bytes cannot inflate to the stated {size}", packed.len())));
    }
    let mut data = vec![0; size];
    INFLATER.with_borrow_mut(|inflater| {
        inflater.reset(has_zlib_header);
        let problem = match inflater.decompress(packed, &mut data, InflateFlush::Finish) {
            Ok(Status::StreamEnd) if inflater.total_out() == size as u64 => return Ok(data.into()),
            Ok(_) => format!("the data does not inflate to its stated {size} bytes"),
            Err(_) => "the compressed data is damaged".to_owned(),
        };
        Err(Damage::new(inflater.total_in() as usize, problem))
    })
}
