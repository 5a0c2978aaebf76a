//! Android's dex format, versions 035 to 041, read where it lies.
//!
//! Opening a file checks only that its tables and strings fit. All else is checked when it is read, so damage costs the class
//! or the method that it is in. The layouts are those of "Dalvik executable format" and "Dalvik bytecode format" at
//! source.android.com.

mod annotations;
mod call_site;
mod class;
mod code;
mod debug_info;
mod descriptors;
mod details;
mod header;
mod ids;
mod instruction;
mod leb128;
mod lower;
mod marker;
mod value;

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicU32, AtomicUsize, Ordering},
};

use bytes::Bytes;
pub(crate) use class::DexClass;
use descriptors::Descriptors;
pub use details::*;
use header::Header;
use rayon::prelude::*;

use crate::{Damage, cursor::Cursor};

/// Stands where an optional id is absent.
const NO_INDEX: u32 = u32::MAX;
/// Bytes of instructions and handlers, counted for each method that has them. R8 shares only short items.
const MAX_CODE_PER_FILE_BYTE: usize = 8;

/// One dex file, alone or in a container of version 041.
pub(crate) struct DexFile {
    /// The whole container, from whose start all offsets count.
    data: Bytes,
    number: AtomicU32,
    header: Header,
    /// For each type id, the first class definition of it, or [`NO_INDEX`].
    definitions: Vec<u32>,
    descriptors: OnceLock<Descriptors>,
}

impl DexFile {
    /// Opens a dex file, or each one of a container.
    pub fn parse(data: Bytes) -> Result<Vec<Arc<Self>>, Damage> {
        Header::read_all(&data)?
            .into_iter()
            .map(|header| Self::open(data.clone(), header).map(Arc::new))
            .collect()
    }

    fn open(data: Bytes, header: Header) -> Result<Self, Damage> {
        let mut definitions = vec![NO_INDEX; header.types.count as usize];
        for definition in (0..header.classes.count).rev() {
            let type_id = header.classes.item(&data, definition, 0)?.u32_le()?;
            if let Some(first) = definitions.get_mut(type_id as usize) {
                *first = definition;
            }
        }
        let dex = Self { data, number: AtomicU32::new(0), header, definitions, descriptors: OnceLock::new() };
        dex.check_string_lengths()?;
        Ok(dex)
    }

    /// Its number in the program, as in [`crate::DexPlace::file`].
    pub fn number(&self) -> u32 {
        self.number.load(Ordering::Relaxed)
    }

    /// Files that are opened in parallel learn their numbers afterwards.
    pub fn set_number(&self, number: u32) {
        self.number.store(number, Ordering::Relaxed);
    }

    /// Its length in bytes; in a container, that of its own part.
    pub fn size(&self) -> u32 {
        self.header.size
    }

    pub fn class_count(&self) -> usize {
        self.header.classes.count as usize
    }

    /// Reads each class definition and the list of its members, in parallel.
    ///
    /// Methods can be made to share one long code item, so that a small file has terabytes of code to decode.
    pub fn classes(self: &Arc<Self>) -> Result<Vec<Result<DexClass, Damage>>, Damage> {
        let (limit, total) = (self.data.len().saturating_mul(MAX_CODE_PER_FILE_BYTE), AtomicUsize::new(0));
        let read = |definition| {
            let (room, mut code) = (limit.checked_sub(total.load(Ordering::Relaxed))?, 0);
            let class = DexClass::read(self, definition, &mut |amount| {
                code += amount;
                code <= room
            });
            (total.fetch_add(code, Ordering::Relaxed) + code <= limit).then_some(class)
        };
        let classes: Option<_> =
            (0..self.header.classes.count).into_par_iter().with_min_len(256).map(read).collect();
        classes.ok_or_else(|| {
            Damage::new(
                0,
                format!("its methods share code of over {MAX_CODE_PER_FILE_BYTE} times the file's size"),
            )
        })
    }

    /// A cursor at an offset that was read at `from`.
    #[inline]
    fn at(&self, offset: u32, from: usize) -> Result<Cursor<'_>, Damage> {
        if offset as usize >= self.data.len() {
            return Err(Damage::new(from, format!("the offset {offset} is past the end of the file")));
        }
        Ok(Cursor::new(&self.data, offset as usize))
    }

    /// Reads an offset, and gives a cursor there. Zero stands for none.
    #[inline]
    fn follow(&self, cursor: &mut Cursor<'_>) -> Result<Option<Cursor<'_>>, Damage> {
        let from = cursor.offset();
        match cursor.u32_le()? {
            0 => Ok(None),
            offset => self.at(offset, from).map(Some),
        }
    }
}
