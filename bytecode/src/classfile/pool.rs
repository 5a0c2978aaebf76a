//! The constant pool (JVMS 4.4). Only where each constant begins is kept; it is decoded when it is used.

use crate::{Damage, MemberRef, Text, cursor::Cursor};

pub(super) mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD: u8 = 9;
    pub const METHOD: u8 = 10;
    pub const INTERFACE_METHOD: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    pub const MODULE: u8 = 19;
    pub const PACKAGE: u8 = 20;
}

/// The bytes that follow a tag, unless it is that of a text or has no meaning.
#[inline]
pub(crate) fn constant_length(tag: u8) -> Option<usize> {
    use tag::*;
    match tag {
        CLASS | STRING | METHOD_TYPE | MODULE | PACKAGE => Some(2),
        METHOD_HANDLE => Some(3),
        INTEGER | FLOAT | FIELD | METHOD | INTERFACE_METHOD | NAME_AND_TYPE => Some(4),
        DYNAMIC | INVOKE_DYNAMIC => Some(4),
        LONG | DOUBLE => Some(8),
        _ => None,
    }
}

/// Reads past the pool, and returns the offset of each constant. A number that names none has offset zero.
pub(super) fn scan(cursor: &mut Cursor<'_>) -> Result<Box<[u32]>, Damage> {
    let count = usize::from(cursor.u16_be()?);
    cursor.fitting(count.saturating_sub(1), 3, "constants")?;
    let mut offsets = vec![0; count];
    let mut number = 1;
    while let Some(offset) = offsets.get_mut(number) {
        let start = cursor.offset();
        *offset = start as u32;
        let tag = cursor.u8()?;
        number += if tag == tag::LONG || tag == tag::DOUBLE { 2 } else { 1 };
        let length = match constant_length(tag) {
            Some(length) => length,
            None if tag == tag::UTF8 => cursor.u16_be()?.into(),
            None => return Err(Damage::new(start, format!("{tag} is no kind of constant"))),
        };
        cursor.bytes(length)?;
    }
    Ok(offsets.into())
}

/// Each method reads a constant's number from a cursor, so that a wrong number is reported where it stands.
#[derive(Clone, Copy)]
pub(super) struct Pool<'a> {
    pub data: &'a [u8],
    pub offsets: &'a [u32],
}

impl<'a> Pool<'a> {
    /// The tag of a constant, and a cursor after it.
    #[inline]
    pub fn get(self, number: u16) -> Option<(u8, Cursor<'a>)> {
        let offset = *self.offsets.get(usize::from(number)).filter(|&&offset| offset != 0)? as usize;
        Some((*self.data.get(offset)?, Cursor::new(self.data, offset + 1)))
    }

    #[inline]
    pub fn follow(self, cursor: &mut Cursor<'_>, tags: &[u8], kind: &str) -> Result<Cursor<'a>, Damage> {
        let number = cursor.u16_be()?;
        match self.get(number) {
            Some((tag, constant)) if tags.contains(&tag) => Ok(constant),
            _ => Err(wrong_kind(cursor.offset() - 2, number, kind)),
        }
    }

    #[inline]
    pub fn text(self, cursor: &mut Cursor<'_>) -> Result<Text<'a>, Damage> {
        let mut constant = self.follow(cursor, &[tag::UTF8], "a text")?;
        let length = constant.u16_be()?;
        constant.bytes(length.into()).map(Text)
    }

    #[inline]
    pub fn class(self, cursor: &mut Cursor<'_>) -> Result<Text<'a>, Damage> {
        self.text(&mut self.follow(cursor, &[tag::CLASS], "a class")?)
    }

    /// Reads a number that may be zero for "none".
    pub fn optional(
        self,
        cursor: &mut Cursor<'_>,
        read: impl FnOnce(Self, &mut Cursor<'_>) -> Result<Text<'a>, Damage>,
    ) -> Result<Option<Text<'a>>, Damage> {
        if cursor.rest().starts_with(&[0, 0]) {
            return cursor.u16_be().map(|_| None);
        }
        read(self, cursor).map(Some)
    }

    #[inline]
    pub fn name_and_type(self, cursor: &mut Cursor<'_>) -> Result<(Text<'a>, Text<'a>), Damage> {
        let mut constant = self.follow(cursor, &[tag::NAME_AND_TYPE], "a name and type")?;
        Ok((self.text(&mut constant)?, self.text(&mut constant)?))
    }

    pub fn field(self, cursor: &mut Cursor<'_>) -> Result<MemberRef<'a>, Damage> {
        self.member(self.follow(cursor, &[tag::FIELD], "a field")?)
    }

    pub fn method(self, cursor: &mut Cursor<'_>) -> Result<MemberRef<'a>, Damage> {
        self.member(self.follow(cursor, &[tag::METHOD, tag::INTERFACE_METHOD], "a method")?)
    }

    /// The kind of a handle (JVMS 5.4.3.5), and its method.
    pub fn method_handle(self, cursor: &mut Cursor<'_>) -> Result<(u8, MemberRef<'a>), Damage> {
        let mut constant = self.follow(cursor, &[tag::METHOD_HANDLE], "a method handle")?;
        Ok((constant.u8()?, self.method(&mut constant)?))
    }

    #[inline]
    fn member(self, mut constant: Cursor<'a>) -> Result<MemberRef<'a>, Damage> {
        let class = self.class(&mut constant)?;
        let (name, descriptor) = self.name_and_type(&mut constant)?;
        Ok(MemberRef { class, name, descriptor })
    }

    /// Reads a counted list of attributes, and gives each one's name with a cursor that ends where it does.
    pub fn attributes(
        self,
        cursor: &mut Cursor<'_>,
        mut visit: impl FnMut(&[u8], Cursor<'a>) -> Result<(), Damage>,
    ) -> Result<(), Damage> {
        for _ in 0..cursor.u16_be()? {
            let name = self.text(cursor)?;
            let length = cursor.u32_be()?;
            let start = cursor.offset();
            cursor.bytes(length as usize)?;
            visit(name.0, Cursor::new(&self.data[..cursor.offset()], start))?;
        }
        Ok(())
    }
}

#[cold]
pub(super) fn wrong_kind(offset: usize, number: u16, kind: &str) -> Damage {
    Damage::new(offset, format!("constant {number} is not {kind}"))
}
