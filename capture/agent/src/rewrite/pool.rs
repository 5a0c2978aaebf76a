//! The constant pool (JVMS 4.4): its texts, and the entries that the new code needs.

use std::ops::RangeInclusive;

use super::{
    NO_ARGUMENTS, Unfit,
    bytes::{Reader, Writer},
};

const UTF8: u8 = 1;
const LONG: u8 = 5;
const DOUBLE: u8 = 6;
pub const CLASS: u8 = 7;
pub const FIELD: u8 = 9;
pub const METHOD: u8 = 10;
const INTERFACE_METHOD: u8 = 11;
const NAME_AND_TYPE: u8 = 12;
const CALL_SITE: u8 = 18;

pub const FIRST_VERSION_WITH_FRAMES: u16 = 50;
pub const FRAMES: &[u8] = b"StackMapTable";

/// Calls `visit` with the index, the tag and the bytes of each constant, and returns the pool's count.
fn walk<'a>(reader: &mut Reader<'a>, mut visit: impl FnMut(usize, u8, &'a [u8])) -> Result<u16, Unfit> {
    let count = reader.u16()?;
    let mut index = 1;
    while index < usize::from(count) {
        let tag = reader.u8()?;
        let length = match tag {
            UTF8 => reader.u16()?.into(),
            CLASS | 8 | 16 | 19 | 20 => 2,
            15 => 3,
            3 | 4 | 9..=NAME_AND_TYPE | 17 | 18 => 4,
            LONG | DOUBLE => 8,
            _ => return Err(Unfit::Damaged("a constant is of an unknown kind")),
        };
        visit(index, tag, reader.take(length)?);
        index += if matches!(tag, LONG | DOUBLE) { 2 } else { 1 };
    }
    if index == usize::from(count) {
        Ok(count)
    } else {
        Err(Unfit::Damaged("its count of constants is wrong"))
    }
}

/// Searches the pool at `reader` without allocating.
pub fn has_text(mut reader: Reader, wanted: &[u8]) -> Result<bool, Unfit> {
    let mut found = false;
    walk(&mut reader, |_, tag, text| found |= tag == UTF8 && text == wanted)?;
    Ok(found)
}

pub struct Pool<'a> {
    pub count: u16,
    /// The tag and the bytes of each.
    constants: Vec<(u8, &'a [u8])>,
}

/// A field or a method that an instruction names.
pub struct Member<'a> {
    /// `None` for a dynamic call site.
    pub class: Option<&'a [u8]>,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

impl<'a> Pool<'a> {
    pub fn read(reader: &mut Reader<'a>) -> Result<Self, Unfit> {
        let mut constants = vec![(0, &[][..]); reader.clone().u16()?.into()];
        let count = walk(reader, |index, tag, bytes| constants[index] = (tag, bytes))?;
        Ok(Self { count, constants })
    }

    pub fn text(&self, index: u16) -> Result<&'a [u8], Unfit> {
        self.constant(index, UTF8..=UTF8).ok_or(Unfit::Damaged("a name is not a text constant"))
    }

    pub fn class_name(&self, index: u16) -> Result<&'a [u8], Unfit> {
        self.text(
            Reader::new(self.constant(index, CLASS..=CLASS).ok_or(Unfit::Damaged("a class is not one"))?)
                .u16()?,
        )
    }

    pub fn member(&self, index: u16) -> Result<Member<'a>, Unfit> {
        let reader = |index, tags| {
            self.constant(index, tags).map(Reader::new).ok_or(Unfit::Damaged("a member is not one"))
        };
        let is_dynamic = self.constant(index, CALL_SITE..=CALL_SITE).is_some();
        let mut member =
            reader(index, if is_dynamic { CALL_SITE..=CALL_SITE } else { FIELD..=INTERFACE_METHOD })?;
        let (owner, mut signature) = (member.u16()?, reader(member.u16()?, NAME_AND_TYPE..=NAME_AND_TYPE)?);
        let class = if is_dynamic { None } else { Some(self.class_name(owner)?) };
        Ok(Member { class, name: self.text(signature.u16()?)?, descriptor: self.text(signature.u16()?)? })
    }

    fn constant(&self, index: u16, tags: RangeInclusive<u8>) -> Option<&'a [u8]> {
        self.constants.get(usize::from(index)).filter(|(tag, _)| tags.contains(tag)).map(|&(_, bytes)| bytes)
    }
}

/// The entries that the hooks need, and their indexes.
pub struct Additions {
    pub constants: Appendix,
    pub enter: u16,
    pub exit: u16,
    pub thrown: u16,
    /// `None` if the class is older than stack maps.
    pub frames: Option<FrameConstants>,
}

#[derive(Clone, Copy)]
pub struct FrameConstants {
    pub attribute_name: u16,
    pub throwable: u16,
}

impl Additions {
    pub fn new(pool: &Pool, hook: &str, major_version: u16) -> Result<Self, Unfit> {
        let mut added = Appendix::after(pool.count);
        let hook = added.class(&modified_utf8(hook))?;
        let enter = added.member(METHOD, hook, b"enter", NO_ARGUMENTS)?;
        let exit = added.member(METHOD, hook, b"exit", NO_ARGUMENTS)?;
        let thrown =
            added.member(METHOD, hook, b"thrown", b"(Ljava/lang/Throwable;)Ljava/lang/Throwable;")?;
        let frames = match major_version >= FIRST_VERSION_WITH_FRAMES {
            true => Some(FrameConstants {
                attribute_name: added.text(FRAMES)?,
                throwable: added.class(b"java/lang/Throwable")?,
            }),
            false => None,
        };
        Ok(Self { constants: added, enter, exit, thrown, frames })
    }
}

/// Entries to append to a pool.
pub struct Appendix {
    pub entries: Vec<u8>,
    /// The count of the pool with these entries.
    pub pool_count: u16,
    /// The texts so far, which are few.
    texts: Vec<(Vec<u8>, u16)>,
}

impl Appendix {
    pub fn after(pool_count: u16) -> Self {
        Self { entries: Vec::new(), pool_count, texts: Vec::new() }
    }

    pub fn entry(&mut self, tag: u8, fields: &[u16]) -> Result<u16, Unfit> {
        let index = self.pool_count;
        self.pool_count = index.checked_add(1).ok_or(Unfit::Limit("its constant pool is full"))?;
        self.entries.push(tag);
        fields.iter().for_each(|&field| self.entries.put_u16(field));
        Ok(index)
    }

    pub fn text(&mut self, text: &[u8]) -> Result<u16, Unfit> {
        if let Some(&(_, index)) = self.texts.iter().find(|(earlier, _)| earlier == text) {
            return Ok(index);
        }
        let length = text.len().try_into().or(Err(Unfit::Limit("a name passes 65,535 bytes")))?;
        let index = self.entry(UTF8, &[length])?;
        self.entries.extend_from_slice(text);
        self.texts.push((text.into(), index));
        Ok(index)
    }

    pub fn class(&mut self, name: &[u8]) -> Result<u16, Unfit> {
        let name = self.text(name)?;
        self.entry(CLASS, &[name])
    }

    pub fn member(&mut self, tag: u8, class: u16, name: &[u8], descriptor: &[u8]) -> Result<u16, Unfit> {
        let signature = [self.text(name)?, self.text(descriptor)?];
        let name_and_type = self.entry(NAME_AND_TYPE, &signature)?;
        self.entry(tag, &[class, name_and_type])
    }
}

/// Encodes each UTF-16 unit by itself, and zero in two bytes (JVMS 4.4.7).
pub fn modified_utf8(text: &str) -> Vec<u8> {
    let low_bits = |bits: u16| 0x80 | (bits & 0x3F) as u8;
    let mut bytes = Vec::with_capacity(text.len());
    for unit in text.encode_utf16() {
        match unit {
            1..0x80 => bytes.push(unit as u8),
            0 | 0x80..0x800 => bytes.extend([0xC0 | (unit >> 6) as u8, low_bits(unit)]),
            _ => bytes.extend([0xE0 | (unit >> 12) as u8, low_bits(unit >> 6), low_bits(unit)]),
        }
    }
    bytes
}
