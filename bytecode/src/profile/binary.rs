//! ART's binary profile, which names classes and methods by their ids in a dex file.
//!
//! Version 010 (Android 9 to 11, and every APK) is one deflated block: a header for each dex file, then the data of
//! each. Version 015 (Android 12 and later) is a table of sections, each deflated or not. ART's
//! `profile_compilation_info.cc` defines both.

use std::{borrow::Cow, io::Read};

use super::{MethodFlags, ProfileKind, flags::Bitmaps};
use crate::{Damage, cursor::Cursor};

pub(super) const MAGIC: &[u8] = b"pro\0";
/// Of a `baseline.profm`, which lies beside a profile and is none.
pub(super) const METADATA_MAGIC: &[u8] = b"prm\0";

/// ART itself refuses an app's profile of over 15 MB.
const MOST_INFLATED_MIB: usize = 64;
const MOST_DEX_FILES: usize = 1024;
/// Ids are written in 16 bits.
const MOST_IDS: usize = 1 << 16;

/// Counts of an inline cache that stand for missing types and for too many, and are followed by nothing.
const CACHE_WITHOUT_CLASSES: [u8; 2] = [6, 7];

const DEX_FILES_SECTION: u32 = 0;
const EXTRA_DESCRIPTORS_SECTION: u32 = 1;
const CLASSES_SECTION: u32 = 2;
const METHODS_SECTION: u32 = 3;

/// What a profile says of one dex file.
#[derive(Clone, Debug, Default)]
pub(super) struct DexProfile {
    /// Such as `classes2.dex`, `base.apk` or `base.apk!classes2.dex`.
    pub key: String,
    /// The CRC-32 of the dex file.
    pub checksum: u32,
    pub method_ids: usize,
    /// The ids from this one on are those of [`Binary::extra_descriptors`].
    pub type_ids: usize,
    /// Type ids, in rising order.
    pub classes: Vec<u16>,
    /// By method id.
    pub methods: Bitmaps,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Binary {
    pub files: Vec<DexProfile>,
    /// Of classes that the dex file which used them has no id for.
    pub extra_descriptors: Vec<Box<[u8]>>,
}

pub(super) fn parse(bytes: &[u8]) -> Result<(ProfileKind, Binary), String> {
    let mut cursor = Cursor::new(bytes, MAGIC.len());
    let damaged = |damage| format!("the profile is damaged {damage}");
    match &cursor.array().map_err(damaged)? {
        b"010\0" => Ok((ProfileKind::Binary010, read_010(cursor).map_err(damaged)?)),
        b"015\0" => Ok((ProfileKind::Binary015, read_015(bytes, cursor).map_err(damaged)?)),
        [version @ .., _] => {
            let used_by = match version {
                b"001" => " (Android 7)",
                b"005" | b"009" => " (Android 8)",
                b"012" | b"014" | b"016" => " (a boot image's)",
                _ => "",
            };
            Err(format!(
                "the profile has version {}{used_by}, and only 010 and 015 can be read; \
                 `profman --dump-classes-and-methods` turns it into text",
                version.escape_ascii()
            ))
        }
    }
}

/// Inflates `stored` bytes to `size`, and takes that from `budget`.
fn inflate(cursor: &mut Cursor<'_>, stored: u32, size: u32, budget: &mut usize) -> Result<Vec<u8>, Damage> {
    let start = *cursor;
    *budget = budget.checked_sub(size as usize).ok_or_else(|| {
        start.damage(format!("it inflates to more than the limit of {MOST_INFLATED_MIB} MiB"))
    })?;
    let mut data = Vec::new();
    let stream = flate2::bufread::ZlibDecoder::new(cursor.bytes(stored as usize)?);
    match stream.take(u64::from(size) + 1).read_to_end(&mut data) {
        Ok(length) if length == size as usize => Ok(data),
        Ok(_) => Err(start.damage(format!("the data does not inflate to the stated {size} bytes"))),
        Err(error) => Err(start.damage(format!("the data cannot be inflated: {error}"))),
    }
}

/// Places a fault in a block's content at that block, since inflated bytes have no offset in the file.
fn within(block: Cursor<'_>) -> impl Fn(Damage) -> Damage {
    move |inner| block.damage(format!("{}, {} bytes into this block's data", inner.problem, inner.offset))
}

fn read_010(mut cursor: Cursor<'_>) -> Result<Binary, Damage> {
    let (count, size, stored) = (cursor.u8()?, cursor.u32_le()?, cursor.u32_le()?);
    let placed = within(cursor);
    let data = inflate(&mut cursor, stored, size, &mut (MOST_INFLATED_MIB << 20))?;
    let files = read_010_files(Cursor::new(&data, 0), count).map_err(placed)?;
    Ok(Binary { files, ..Binary::default() })
}

fn read_010_files(mut cursor: Cursor<'_>, count: u8) -> Result<Vec<DexProfile>, Damage> {
    let mut headers = Vec::new();
    for _ in 0..count {
        let (key_length, classes, hot_bytes) = (cursor.u16_le()?, cursor.u16_le()?, cursor.u32_le()?);
        let (checksum, method_ids) = (cursor.u32_le()?, cursor.u32_le()? as usize);
        let key = String::from_utf8_lossy(cursor.bytes(key_length.into())?).into();
        let file = DexProfile { key, checksum, method_ids, type_ids: MOST_IDS, ..DexProfile::default() };
        headers.push((file, classes, hot_bytes));
    }
    let files = headers.into_iter().map(|(mut file, classes, hot_bytes)| {
        let end = cursor.offset() + cursor.fitting(hot_bytes as usize, 1, "bytes of methods")?;
        file.read_hot_methods(&mut cursor, end, |cursor, dex_files| {
            (0..dex_files).try_for_each(|_| {
                let [_dex_file, classes] = cursor.array()?;
                cursor.bytes(2 * usize::from(classes)).map(drop)
            })
        })?;
        file.read_classes(&mut cursor, classes, MOST_IDS)?;
        file.read_bitmaps(&mut cursor, &[MethodFlags::STARTUP, MethodFlags::POST_STARTUP])?;
        Ok(file)
    });
    files.collect()
}

fn read_015(bytes: &[u8], mut table: Cursor<'_>) -> Result<Binary, Damage> {
    let count = table.u32_le()?;
    let mut sections: Vec<(u32, u32, u32, u32)> = Vec::new();
    for _ in 0..table.fitting(count as usize, 16, "sections")? {
        let entry = table;
        let (kind, offset, stored, size) =
            (table.u32_le()?, table.u32_le()?, table.u32_le()?, table.u32_le()?);
        // ART skips the kinds of section that are newer than itself.
        if kind <= METHODS_SECTION {
            if sections.iter().any(|&(known, ..)| known == kind) {
                return Err(entry.damage(format!("section {kind} appears twice")));
            }
            sections.push((kind, offset, stored, size));
        }
    }
    // Each kind refers only to those before it.
    sections.sort_unstable();
    if sections.first().is_none_or(|&(kind, ..)| kind != DEX_FILES_SECTION) {
        return Err(table.damage("no section lists the dex files"));
    }

    let (mut profile, mut budget) = (Binary::default(), MOST_INFLATED_MIB << 20);
    for (kind, offset, stored, size) in sections {
        let mut cursor = Cursor::new(bytes, offset as usize);
        let placed = within(cursor);
        let data: Cow<'_, [u8]> = match size {
            0 => cursor.bytes(stored as usize)?.into(),
            _ => inflate(&mut cursor, stored, size, &mut budget)?.into(),
        };
        let read = match kind {
            DEX_FILES_SECTION => Binary::read_dex_files,
            EXTRA_DESCRIPTORS_SECTION => Binary::read_extra_descriptors,
            CLASSES_SECTION => Binary::read_classes,
            _ => Binary::read_methods,
        };
        read(&mut profile, &mut Cursor::new(&data, 0)).map_err(placed)?;
    }
    Ok(profile)
}

fn string<'a>(cursor: &mut Cursor<'a>) -> Result<&'a [u8], Damage> {
    let length = cursor.u16_le()?;
    cursor.bytes(length.into())
}

impl Binary {
    fn read_dex_files(&mut self, cursor: &mut Cursor<'_>) -> Result<(), Damage> {
        let count = usize::from(cursor.u16_le()?);
        if count > MOST_DEX_FILES {
            return Err(cursor.damage(format!("{count} dex files are past the limit of {MOST_DEX_FILES}")));
        }
        for _ in 0..count {
            let checksum = cursor.u32_le()?;
            let (type_ids, method_ids) = (cursor.u32_le()? as usize, cursor.u32_le()? as usize);
            // profileinstaller writes zero when it had no metadata to take the count from.
            let type_ids = if type_ids == 0 { MOST_IDS } else { type_ids };
            let key = String::from_utf8_lossy(string(cursor)?).into();
            self.files.push(DexProfile { key, checksum, method_ids, type_ids, ..DexProfile::default() });
        }
        Ok(())
    }

    fn read_extra_descriptors(&mut self, cursor: &mut Cursor<'_>) -> Result<(), Damage> {
        for _ in 0..cursor.u16_le()? {
            self.extra_descriptors.push(string(cursor)?.into());
        }
        Ok(())
    }

    fn file(&mut self, cursor: &mut Cursor<'_>) -> Result<&mut DexProfile, Damage> {
        let number = cursor.u16_le()?;
        let file = self.files.get_mut(usize::from(number));
        file.ok_or_else(|| cursor.damage(format!("there is no dex file {number}")))
    }

    fn read_classes(&mut self, cursor: &mut Cursor<'_>) -> Result<(), Damage> {
        let extras = self.extra_descriptors.len();
        while !cursor.rest().is_empty() {
            let (file, count) = (self.file(cursor)?, cursor.u16_le()?);
            if !file.classes.is_empty() {
                return Err(cursor.damage("a dex file has two lists of classes"));
            }
            file.read_classes(cursor, count, file.type_ids.saturating_add(extras))?;
        }
        Ok(())
    }

    fn read_methods(&mut self, cursor: &mut Cursor<'_>) -> Result<(), Damage> {
        while !cursor.rest().is_empty() {
            let (file, length) = (self.file(cursor)?, cursor.u32_le()?);
            let end = cursor.offset() + cursor.fitting(length as usize, 1, "bytes of methods")?;
            let used = cursor.u16_le()?;
            if used > 7 {
                return Err(cursor.damage(format!("the method flags {used:#x} are not those of an app")));
            }
            let bitmaps = [(2, MethodFlags::STARTUP), (4, MethodFlags::POST_STARTUP)];
            let bitmaps: Vec<_> = bitmaps.iter().filter(|(bit, _)| used & bit != 0).map(|b| b.1).collect();
            file.read_bitmaps(cursor, &bitmaps)?;
            file.read_hot_methods(cursor, end, |cursor, classes| {
                cursor.bytes(2 * usize::from(classes)).map(drop)
            })?;
        }
        Ok(())
    }
}

/// Reads an id, which is written as its distance from the one before.
fn next_id(cursor: &mut Cursor<'_>, last: Option<u16>, ids: usize, what: &str) -> Result<u16, Damage> {
    let id = last.unwrap_or(0).checked_add(cursor.u16_le()?);
    match id.filter(|&id| usize::from(id) < ids) {
        None => Err(cursor.damage(format!("a {what} id is past the dex file's last"))),
        id if id == last => Err(cursor.damage(format!("a {what} is listed twice"))),
        Some(id) => Ok(id),
    }
}

impl DexProfile {
    fn read_classes(&mut self, cursor: &mut Cursor<'_>, count: u16, ids: usize) -> Result<(), Damage> {
        for _ in 0..count {
            self.classes.push(next_id(cursor, self.classes.last().copied(), ids, "class")?);
        }
        Ok(())
    }

    /// Reads methods up to `end`. `skip_cache` passes over the classes of an inline cache, given its count.
    fn read_hot_methods(
        &mut self,
        cursor: &mut Cursor<'_>,
        end: usize,
        skip_cache: fn(&mut Cursor<'_>, u8) -> Result<(), Damage>,
    ) -> Result<(), Damage> {
        let mut last = None;
        while cursor.offset() < end {
            let id = next_id(cursor, last, self.method_ids, "method")?;
            self.methods.add(id.into(), MethodFlags::HOT);
            last = Some(id);
            for _ in 0..cursor.u16_le()? {
                let (_dex_pc, count) = (cursor.u16_le()?, cursor.u8()?);
                if !CACHE_WITHOUT_CLASSES.contains(&count) {
                    skip_cache(cursor, count)?;
                }
            }
        }
        if cursor.offset() > end {
            Err(cursor.damage("the methods run past their stated size"))
        } else {
            Ok(())
        }
    }

    /// Reads a bit for each method id and each of `flags`. Only the whole is padded to bytes.
    fn read_bitmaps(&mut self, cursor: &mut Cursor<'_>, flags: &[MethodFlags]) -> Result<(), Damage> {
        let bits = cursor.bytes(self.method_ids.saturating_mul(flags.len()).div_ceil(8))?;
        for (row, &flag) in flags.iter().enumerate() {
            for id in 0..self.method_ids.min(MOST_IDS) {
                let bit = row * self.method_ids + id;
                if bits.get(bit / 8).is_some_and(|byte| (byte >> (bit % 8)) & 1 != 0) {
                    self.methods.add(id, flag);
                }
            }
        }
        Ok(())
    }
}
