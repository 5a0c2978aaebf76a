//! The variable-length integers of dex files, which hold at most 32 bits.

use crate::{Damage, cursor::Cursor};

impl Cursor<'_> {
    #[inline]
    pub(super) fn uleb128(&mut self) -> Result<u32, Damage> {
        self.leb128().map(|(value, _)| value)
    }

    #[inline]
    pub(super) fn sleb128(&mut self) -> Result<i32, Damage> {
        let (value, bits) = self.leb128()?;
        let unused = 32u32.saturating_sub(bits);
        Ok((value << unused) as i32 >> unused)
    }

    /// The value, and the number of bits that it was written with.
    #[inline]
    fn leb128(&mut self) -> Result<(u32, u32), Damage> {
        let mut value = 0;
        for shift in [0, 7, 14, 21, 28] {
            let byte = self.u8()?;
            value |= u32::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok((value, shift + 7));
            }
        }
        Err(Damage::new(self.offset() - 5, "a number runs over five bytes"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_both_signs_to_their_limits() {
        let both = |bytes| (Cursor::new(bytes, 0).uleb128().ok(), Cursor::new(bytes, 0).sleb128().ok());
        assert_eq!(both(&[0x01]), (Some(1), Some(1)));
        assert_eq!(both(&[0x7f]), (Some(127), Some(-1)));
        assert_eq!(both(&[0x80, 0x7f]), (Some(16256), Some(-128)));
        assert_eq!(both(&[0x80, 0x80, 0x80, 0x80, 0x78]), (Some(1 << 31), Some(i32::MIN)));
        assert_eq!(both(&[0x80]), (None, None));
        assert_eq!(both(&[0x80; 6]), (None, None));
    }
}
