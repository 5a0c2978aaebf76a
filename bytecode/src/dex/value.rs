//! Encoded values: the constants of static fields, the elements of annotations and the arguments of call sites.

use crate::{Damage, cursor::Cursor};

const MAX_NESTING: u32 = 64;

/// As much of a value as is ever asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Value {
    /// The bytes written of a number or a boolean, with no sign extended.
    Bits(u64),
    Prototype(u32),
    MethodHandle(u32),
    String(u32),
    Type(u32),
    Null,
    Other,
}

impl Value {
    pub fn read(cursor: &mut Cursor<'_>) -> Result<Self, Damage> {
        Self::read_nested(cursor, 0)
    }

    /// Whether a field holds this before anything sets it.
    pub fn is_default(self) -> bool {
        matches!(self, Self::Bits(0) | Self::Null)
    }

    fn read_nested(cursor: &mut Cursor<'_>, depth: u32) -> Result<Self, Damage> {
        let start = *cursor;
        if depth > MAX_NESTING {
            return Err(start.damage(format!("values are nested deeper than the limit of {MAX_NESTING}")));
        }
        let tag = cursor.u8()?;
        let (kind, argument) = (tag & 0x1f, tag >> 5);
        let mut bits = || -> Result<u64, Damage> {
            let bytes = cursor.bytes(usize::from(argument) + 1)?;
            Ok(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
        };
        Ok(match (kind, argument) {
            (0x00 | 0x02..=0x04 | 0x06 | 0x10 | 0x11, _) => Self::Bits(bits()?),
            (0x15, ..4) => Self::Prototype(bits()? as u32),
            (0x16, ..4) => Self::MethodHandle(bits()? as u32),
            (0x17, ..4) => Self::String(bits()? as u32),
            (0x18, ..4) => Self::Type(bits()? as u32),
            // A field, a method or an enum constant.
            (0x19..=0x1b, ..4) => bits().map(|_| Self::Other)?,
            // An array, or an annotation, which also has a type and names its elements.
            (0x1c | 0x1d, 0) => {
                let is_annotation = kind == 0x1d;
                if is_annotation {
                    cursor.uleb128()?;
                }
                for _ in 0..cursor.uleb128()? {
                    if is_annotation {
                        cursor.uleb128()?;
                    }
                    Self::read_nested(cursor, depth + 1)?;
                }
                Self::Other
            }
            (0x1e, 0) => Self::Null,
            (0x1f, ..2) => Self::Bits(argument.into()),
            _ => return Err(start.damage(format!("no value begins with the byte {tag:#04x}"))),
        })
    }
}
