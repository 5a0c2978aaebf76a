//! The tables of strings, types, fields and methods.
//!
//! Each lookup takes `from`, the offset at which the id was read, to say where a wrong one stands.

use super::DexFile;
use crate::{Damage, MemberRef, Text, cursor::Cursor};

/// Sound strings take less than the file. The rest is room for some damaged lengths.
const MAX_STRING_BYTES_PER_FILE_BYTE: usize = 8;

/// A field id or a method id, which have one layout.
#[derive(Clone, Copy)]
pub(super) struct MemberId {
    pub class: u32,
    /// A field's type id, or a method's prototype id.
    pub signature: u32,
    pub name: u32,
    at: usize,
}

impl MemberId {
    #[inline]
    fn read(mut cursor: Cursor<'_>) -> Result<Self, Damage> {
        let at = cursor.offset();
        let (class, signature) = (cursor.u16_le()?.into(), cursor.u16_le()?.into());
        Ok(Self { class, signature, name: cursor.u32_le()?, at })
    }
}

impl DexFile {
    pub fn string_count(&self) -> u32 {
        self.header.strings.count
    }

    pub fn type_count(&self) -> u32 {
        self.header.types.count
    }

    pub fn field_count(&self) -> u32 {
        self.header.fields.count
    }

    pub fn method_count(&self) -> u32 {
        self.header.methods.count
    }

    /// The descriptor of a type id, such as `La/b/C;`. None if there is no such id, or it is damaged.
    pub fn type_descriptor(&self, id: u32) -> Option<Text<'_>> {
        self.descriptor(id, 0).ok()
    }

    /// Strings can be made to overlap, so that a small file has gigabytes of names for a program to copy.
    pub(super) fn check_string_lengths(&self) -> Result<(), Damage> {
        let mut left = self.data.len().saturating_mul(MAX_STRING_BYTES_PER_FILE_BYTE);
        for id in 0..self.string_count() {
            let mut item = self.header.strings.item(&self.data, id, 0)?;
            let from = item.offset();
            let mut string = Cursor::new(&self.data, item.u32_le()? as usize);
            let length = string.uleb128().map_or(0, |units| string.rest().len().min(units as usize));
            left = left.checked_sub(length).ok_or_else(|| {
                let problem =
                    format!("strings take over {MAX_STRING_BYTES_PER_FILE_BYTE} times the file's size");
                Damage::new(from, problem)
            })?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn string(&self, id: u32, from: usize) -> Result<Text<'_>, Damage> {
        let mut item = self.header.strings.item(&self.data, id, from)?;
        let from = item.offset();
        let mut cursor = self.at(item.u32_le()?, from)?;
        // The length is in UTF-16 units, of one to three bytes each. So the end of ASCII is found at once.
        let units = cursor.uleb128()? as usize;
        let rest = cursor.rest();
        let tail = rest.get(units..).unwrap_or_default();
        match tail.iter().take(units.saturating_mul(2).saturating_add(1)).position(|&byte| byte == 0) {
            Some(extra) => Ok(Text(&rest[..units + extra])),
            None => Err(cursor.damage("a string does not end where its length says")),
        }
    }

    #[inline]
    pub(super) fn descriptor(&self, type_id: u32, from: usize) -> Result<Text<'_>, Damage> {
        let mut item = self.header.types.item(&self.data, type_id, from)?;
        let from = item.offset();
        self.string(item.u32_le()?, from)
    }

    /// The internal name of a type that has to be a class.
    pub(super) fn class_name(&self, type_id: u32, from: usize) -> Result<Text<'_>, Damage> {
        let name = self.descriptor(type_id, from)?.class_of_descriptor();
        name.filter(|name| !name.0.is_empty())
            .ok_or_else(|| Damage::new(from, format!("type {type_id} is not a class")))
    }

    /// The internal name of a class, or the descriptor of any other type.
    #[inline]
    pub(super) fn type_name(&self, type_id: u32, from: usize) -> Result<Text<'_>, Damage> {
        let descriptor = self.descriptor(type_id, from)?;
        Ok(descriptor.class_of_descriptor().unwrap_or(descriptor))
    }

    #[inline]
    pub(super) fn field_id(&self, id: u32, from: usize) -> Result<MemberId, Damage> {
        MemberId::read(self.header.fields.item(&self.data, id, from)?)
    }

    #[inline]
    pub(super) fn method_id(&self, id: u32, from: usize) -> Result<MemberId, Damage> {
        MemberId::read(self.header.methods.item(&self.data, id, from)?)
    }

    /// A field's name and descriptor.
    #[inline]
    pub(super) fn field_texts(&self, id: MemberId) -> Result<(Text<'_>, Text<'_>), Damage> {
        Ok((self.string(id.name, id.at + 4)?, self.descriptor(id.signature, id.at + 2)?))
    }

    /// A method's name and descriptor.
    #[inline]
    pub(super) fn method_texts(&self, id: MemberId) -> Result<(Text<'_>, Text<'_>), Damage> {
        Ok((self.string(id.name, id.at + 4)?, self.prototype(id.signature, id.at + 2)?))
    }

    pub(super) fn field_ref(&self, id: u32, from: usize) -> Result<MemberRef<'_>, Damage> {
        let id = self.field_id(id, from)?;
        let (name, descriptor) = self.field_texts(id)?;
        Ok(MemberRef { class: self.type_name(id.class, id.at)?, name, descriptor })
    }

    pub(super) fn method_ref(&self, id: u32, from: usize) -> Result<MemberRef<'_>, Damage> {
        let id = self.method_id(id, from)?;
        let (name, descriptor) = self.method_texts(id)?;
        Ok(MemberRef { class: self.type_name(id.class, id.at)?, name, descriptor })
    }

    /// Reads the offset of a list of at most `limit` types. Gives each type's id, and where it stands.
    pub(super) fn type_list<'a>(
        &'a self,
        cursor: &mut Cursor<'_>,
        limit: u32,
    ) -> Result<impl Iterator<Item = (u32, usize)> + use<'a>, Damage> {
        let (mut ids, mut start): (&[u8], _) = (&[], 0);
        if let Some(mut list) = self.follow(cursor)? {
            let (from, count) = (list.offset(), list.u32_le()?);
            if count > limit {
                return Err(Damage::new(
                    from,
                    format!("a list of {count} types is over the limit of {limit}"),
                ));
            }
            start = list.offset();
            ids = list.bytes(count as usize * 2)?;
        }
        Ok(ids.as_chunks().0.iter().map(|&id| u16::from_le_bytes(id).into()).zip((start..).step_by(2)))
    }
}
