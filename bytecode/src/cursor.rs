//! The one way in which the parsers touch bytes: every read can fail, and none can panic.

use crate::Damage;

/// A position in a file. Offsets in its errors count from the start of that file.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    data: &'a [u8],
    at: usize,
}

macro_rules! integers {
    ($($name:ident: $type:ident $from:ident),* $(,)?) => {$(
        #[inline]
        pub fn $name(&mut self) -> Result<$type, Damage> {
            self.array().map($type::$from)
        }
    )*};
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(data: &'a [u8], at: usize) -> Self {
        Self { data, at }
    }

    #[inline]
    pub fn offset(&self) -> usize {
        self.at
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.data.get(self.at..).unwrap_or_default()
    }

    #[cold]
    pub fn damage(&self, problem: impl Into<String>) -> Damage {
        Damage::new(self.at, problem)
    }

    #[inline]
    pub fn bytes(&mut self, length: usize) -> Result<&'a [u8], Damage> {
        let bytes = self.rest().get(..length).ok_or_else(|| self.damage("the data ends too soon"))?;
        self.at += length;
        Ok(bytes)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Damage> {
        let array = self.rest().first_chunk().ok_or_else(|| self.damage("the data ends too soon"))?;
        self.at += N;
        Ok(*array)
    }

    /// Passes `count` on if that many items of at least `item_size` bytes can follow, so it is safe to allocate.
    #[inline]
    pub fn fitting(&self, count: usize, item_size: usize, items: &str) -> Result<usize, Damage> {
        if count.saturating_mul(item_size) > self.rest().len() {
            return Err(self.damage(format!("{count} {items} do not fit in what is left")));
        }
        Ok(count)
    }

    integers! {
        u8: u8 from_le_bytes,
        u16_be: u16 from_be_bytes,
        u32_be: u32 from_be_bytes,
        u16_le: u16 from_le_bytes,
        u32_le: u32 from_le_bytes,
    }
}
