//! The header, which says where the tables of ids lie.

use crate::{Damage, cursor::Cursor};

/// The most dex files in one container.
const MAX_CONTAINED: usize = 1024;
/// Types and prototypes are named in 16 bits.
const MAX_SHORT_IDS: u32 = 1 << 16;
const LITTLE_ENDIAN: u32 = 0x1234_5678;
const FIRST_CONTAINER_VERSION: u32 = 41;
const HEADER_BYTES: usize = 0x70;

/// What ART makes from dex files, by the bytes that it begins with.
const RELATIVES: [(&[u8], &str); 4] = [
    (b"cdex", "a compact dex (cdex) file"),
    (b"vdex", "a vdex file"),
    (b"dey\n", "an odex file"),
    (b"\x7fELF", "native code, as in an odex or oat file"),
];

/// Items of one size, which are known to lie inside the file.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub count: u32,
    start: u32,
    item_bytes: u32,
    items: &'static str,
}

impl Table {
    /// Reads a count and an offset.
    pub fn read(
        cursor: &mut Cursor<'_>,
        file_bytes: usize,
        item_bytes: u32,
        items: &'static str,
    ) -> Result<Self, Damage> {
        let from = cursor.offset();
        let table = Self { count: cursor.u32_le()?, start: cursor.u32_le()?, item_bytes, items };
        if table.count > 0 && u64::from(table.start) + table.bytes() > file_bytes as u64 {
            let problem = format!("{} {items} at offset {} do not fit in the file", table.count, table.start);
            return Err(Damage::new(from, problem));
        }
        Ok(table)
    }

    pub fn bytes(&self) -> u64 {
        u64::from(self.count) * u64::from(self.item_bytes)
    }

    /// A cursor at an item whose index was read at `from`.
    #[inline]
    pub fn item<'a>(&self, data: &'a [u8], index: u32, from: usize) -> Result<Cursor<'a>, Damage> {
        if index >= self.count {
            return Err(self.lacks(index, from));
        }
        Ok(Cursor::new(data, self.start as usize + index as usize * self.item_bytes as usize))
    }

    #[cold]
    fn lacks(&self, index: u32, from: usize) -> Damage {
        Damage::new(from, format!("there is no number {index} among the {} {}", self.count, self.items))
    }
}

pub(super) struct Header {
    pub size: u32,
    /// Where the offset of the map of sections lies.
    pub map_offset_at: usize,
    pub strings: Table,
    pub types: Table,
    pub prototypes: Table,
    pub fields: Table,
    pub methods: Table,
    pub classes: Table,
}

impl Header {
    /// The header of a plain file, or all those of a container.
    pub fn read_all(data: &[u8]) -> Result<Vec<Self>, Damage> {
        let mut headers = Vec::new();
        let mut start = 0;
        loop {
            let (header, container_bytes) = Self::read(data, start)?;
            start += header.size as usize;
            headers.push(header);
            if start >= container_bytes {
                return Ok(headers);
            }
            if headers.len() == MAX_CONTAINED {
                let problem = format!("the container holds more than the limit of {MAX_CONTAINED} dex files");
                return Err(Damage::new(start, problem));
            }
        }
    }

    /// Also gives the length of the container, which is zero before version 041.
    fn read(data: &[u8], start: usize) -> Result<(Self, usize), Damage> {
        let mut cursor = Cursor::new(data, start);
        let version = version(&mut cursor)?;
        if data.len() < start + HEADER_BYTES {
            return Err(Damage::new(data.len(), "the dex file is cut short inside its header"));
        }
        // Neither is verified, or one damaged class would cost them all.
        let _checksum_and_signature = cursor.bytes(24)?;
        let (size_at, size, _header_size) = (cursor.offset(), cursor.u32_le()?, cursor.u32_le()?);
        let (order_at, order) = (cursor.offset(), cursor.u32_le()?);
        if order != LITTLE_ENDIAN {
            return Err(Damage::new(order_at, "the dex file is not little-endian, as Android requires"));
        }
        if (size as usize) < HEADER_BYTES {
            return Err(Damage::new(size_at, format!("a length of {size} bytes is less than the header's")));
        }
        let check_length = |stated: u64| match data.len() {
            length if stated <= length as u64 => Ok(()),
            length => Err(Damage::new(
                length,
                format!("the dex file is cut short: it has {length} bytes of {stated}"),
            )),
        };
        check_length(start as u64 + u64::from(size))?;
        let mut container_bytes = 0;
        if version >= FIRST_CONTAINER_VERSION {
            let mut extension = Cursor::new(data, start + HEADER_BYTES);
            container_bytes = extension.u32_le()?;
            check_length(container_bytes.into())?;
            let (from, stated_start) = (extension.offset(), extension.u32_le()?);
            if stated_start as usize != start {
                let problem = format!("the header at offset {start} says that it lies at {stated_start}");
                return Err(Damage::new(from, problem));
            }
        }
        let _link = cursor.bytes(8)?;
        let (map_offset_at, _) = (cursor.offset(), cursor.u32_le()?);

        let mut table = |item_bytes, items, limit| {
            let from = cursor.offset();
            let table = Table::read(&mut cursor, data.len(), item_bytes, items)?;
            if table.count > limit {
                let problem = format!("{} {items} are more than the format's limit of {limit}", table.count);
                return Err(Damage::new(from, problem));
            }
            Ok(table)
        };
        let header = Self {
            size,
            map_offset_at,
            strings: table(4, "string ids", u32::MAX)?,
            types: table(4, "type ids", MAX_SHORT_IDS)?,
            prototypes: table(12, "prototype ids", MAX_SHORT_IDS)?,
            fields: table(8, "field ids", u32::MAX)?,
            methods: table(8, "method ids", u32::MAX)?,
            classes: table(32, "class definitions", MAX_SHORT_IDS)?,
        };
        Ok((header, container_bytes as usize))
    }
}

fn version(cursor: &mut Cursor<'_>) -> Result<u32, Damage> {
    let start = *cursor;
    if let Some((_, kind)) = RELATIVES.iter().find(|(magic, _)| start.rest().starts_with(magic)) {
        return Err(start.damage(format!(
            "this is {kind}, which a device makes for its own use; give the APK that it was made from"
        )));
    }
    match cursor.array::<8>() {
        Ok([b'd', b'e', b'x', b'\n', digits @ .., 0]) => {
            let version = str::from_utf8(&digits).ok().and_then(|digits| digits.parse().ok());
            version.filter(|version| (35..=41).contains(version)).ok_or_else(|| {
                let problem = format!("dex version {} is not one of 035 to 041", digits.escape_ascii());
                Damage::new(start.offset() + 4, problem)
            })
        }
        _ => Err(start.damage("this is not a dex file: it does not begin with `dex` and a version")),
    }
}
