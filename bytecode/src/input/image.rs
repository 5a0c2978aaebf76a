//! A JDK's `lib/modules`: a header, a hash table, the locations of all resources, their names, then their bytes.
//! Numbers are in the byte order of the JDK's machine, except those in locations.

use std::{ops::Range, sync::Arc};

use bytes::Bytes;

use super::{
    archive::{Archive, Listing, Store},
    zip,
};
use crate::{Damage, Error, Text, cursor::Cursor, limits::Budget};

const MAGIC: u32 = 0xcafe_dada;
const PACKED_MAGIC: u32 = 0xcafe_fafa;

/// Where a class lies. Its names are offsets of strings.
struct Location {
    module: usize,
    package: usize,
    base: usize,
    offset: usize,
    packed_size: usize,
    size: usize,
}

pub(crate) struct Image {
    data: Bytes,
    is_big_endian: bool,
    locations: Range<usize>,
    strings: Range<usize>,
    /// Each class's offset after the strings, and its packed size or zero.
    classes: Vec<(usize, usize)>,
}

pub(super) fn is_image(data: &[u8]) -> bool {
    data.starts_with(&MAGIC.to_le_bytes()) || data.starts_with(&MAGIC.to_be_bytes())
}

/// Lists the classes, each as `module/a/b/C.class`.
pub(super) fn list(data: Bytes, place: &str, budget: &Budget) -> Result<Arc<Archive>, Error> {
    let damaged = |damage| Error::unusable(place, format!("the JDK image is damaged {damage}"));
    let mut image = Image::open(data).map_err(damaged)?;
    let mut classes = Vec::new();
    let mut cursor = Cursor::new(&image.data[..image.locations.end], image.locations.start);
    let strings = &image.data[image.strings.clone()];
    while !cursor.rest().is_empty() {
        let [_, module, package, base, extension, offset, packed_size, size] =
            location(&mut cursor).map_err(damaged)?;
        if strings.get(extension..).is_some_and(|text| text.starts_with(b"class\0")) {
            if classes.len() % 1024 == 0 {
                budget.take_entries(1024, place)?;
            }
            classes.push(Location { module, package, base, offset, packed_size, size });
        }
    }
    // The file has them in the order of their hashes. In that of their bytes, neighbours share a package.
    classes.sort_unstable_by_key(|class| class.offset);
    let mut listing = Listing::default();
    let mut listed = Vec::with_capacity(classes.len());
    let string = |offset| image.string(offset).map(Text::decode).map_err(damaged);
    for package in classes.chunk_by(|one, other| (one.module, one.package) == (other.module, other.package)) {
        let folder = match [&*string(package[0].module)?, &*string(package[0].package)?] {
            // These are folders that the image keeps for browsing.
            ["" | "modules" | "packages", _] => continue,
            [module, ""] => format!("{module}/"),
            [module, package] => format!("{module}/{package}/"),
        };
        for class in package {
            let base = string(class.base)?;
            budget.take_bytes((folder.len() + base.len()) as u64, place)?;
            listing.add(&[&folder, &base, ".class"], class.size as u64);
            listed.push((class.offset, class.packed_size));
        }
    }
    image.classes = listed;
    Ok(listing.into_archive(place, Store::Image(image)))
}

/// Each attribute is a byte with its kind and length, then its value. Kind zero ends them.
fn location(cursor: &mut Cursor<'_>) -> Result<[usize; 8], Damage> {
    let mut attributes = [0; 8];
    loop {
        let head = usize::from(cursor.u8()?);
        if head >> 3 == 0 {
            return Ok(attributes);
        }
        let value =
            cursor.bytes((head & 7) + 1)?.iter().fold(0, |value, &byte| value << 8 | usize::from(byte));
        if let Some(attribute) = attributes.get_mut(head >> 3) {
            *attribute = value;
        }
    }
}

impl Image {
    fn open(data: Bytes) -> Result<Self, Damage> {
        let is_big_endian = data.starts_with(&MAGIC.to_be_bytes());
        let mut image = Self { data, is_big_endian, locations: 0..0, strings: 0..0, classes: Vec::new() };
        let mut cursor = Cursor::new(&image.data, 4);
        let mut header = [0; 6];
        for field in &mut header {
            *field = image.u32(&mut cursor)? as usize;
        }
        let [version, _flags, _resources, table_length, locations_size, strings_size] = header;
        if version >> 16 != 1 {
            return Err(Damage::new(4, format!("its version is {}, and only 1 is known", version >> 16)));
        }
        let mut section = |size| cursor.bytes(size).map(|_| cursor.offset() - size..cursor.offset());
        section(table_length.saturating_mul(8))?;
        (image.locations, image.strings) = (section(locations_size)?, section(strings_size)?);
        Ok(image)
    }

    fn u32(&self, cursor: &mut Cursor<'_>) -> Result<u32, Damage> {
        if self.is_big_endian { cursor.u32_be() } else { cursor.u32_le() }
    }

    fn u64(&self, cursor: &mut Cursor<'_>) -> Result<u64, Damage> {
        cursor.array().map(if self.is_big_endian { u64::from_be_bytes } else { u64::from_le_bytes })
    }

    pub(super) fn string(&self, offset: usize) -> Result<Text<'_>, Damage> {
        let cursor = Cursor::new(&self.data[..self.strings.end], self.strings.start.saturating_add(offset));
        let longest = &cursor.rest()[..cursor.rest().len().min(1 << 16)];
        let length = memchr::memchr(0, longest).ok_or_else(|| cursor.damage("a name has no end"))?;
        Ok(Text(&longest[..length]))
    }

    pub fn read(&self, entry: usize, size: usize) -> Result<Bytes, Damage> {
        let (offset, packed_size) = self.classes[entry];
        let mut cursor = Cursor::new(&self.data, self.strings.end.saturating_add(offset));
        if packed_size == 0 {
            return Ok(self.data.slice_ref(cursor.bytes(size)?));
        }
        let start = cursor.offset();
        self.unpack(cursor.bytes(packed_size)?, size)
            .map_err(|damage| Damage::new(start + damage.offset, damage.problem))
    }

    /// Undoes `jlink --compress`.
    fn unpack(&self, packed: &[u8], size: usize) -> Result<Bytes, Damage> {
        let cursor = &mut Cursor::new(packed, 0);
        if self.u32(cursor)? != PACKED_MAGIC {
            return Err(Damage::new(0, "the header of a compressed class is damaged"));
        }
        let (_packed_size, _size) = (self.u64(cursor)?, self.u64(cursor)?);
        let (method, _settings, _is_last) = (self.u32(cursor)?, self.u32(cursor)?, cursor.u8()?);
        let unpacked = match self.string(method as usize)?.0 {
            b"zip" => zip::inflate(cursor.rest(), size, true),
            b"compact-cp" => super::shared_strings::expand(self, cursor.rest(), size),
            other => Err(Damage::new(0, format!("the compression `{}` is not known", Text(other)))),
        };
        unpacked.map_err(|damage| Damage::new(cursor.offset() + damage.offset, damage.problem))
    }
}
