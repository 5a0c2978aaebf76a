//! Big-endian reading and writing.

use super::Unfit;

const CUT_SHORT: Unfit = Unfit::Damaged("it ends in the middle of a structure");

#[derive(Clone)]
pub struct Reader<'a> {
    rest: &'a [u8],
    length: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, length: bytes.len() }
    }

    pub fn position(&self) -> usize {
        self.length - self.rest.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn finish(self) -> Result<(), Unfit> {
        if self.is_empty() { Ok(()) } else { Err(Unfit::Damaged("an attribute is longer than its content")) }
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [u8], Unfit> {
        self.rest.split_off(..count).ok_or(CUT_SHORT)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Unfit> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or(CUT_SHORT)?;
        self.rest = rest;
        Ok(*bytes)
    }

    pub fn u8(&mut self) -> Result<u8, Unfit> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn u16(&mut self) -> Result<u16, Unfit> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Unfit> {
        self.array().map(u32::from_be_bytes)
    }

    /// Reads a four-byte length and that many bytes.
    pub fn sized(&mut self) -> Result<&'a [u8], Unfit> {
        let length = self.u32()?;
        self.take(length as usize)
    }

    /// Reads the index of an attribute's name, and its body.
    pub fn attribute(&mut self) -> Result<(u16, &'a [u8]), Unfit> {
        Ok((self.u16()?, self.sized()?))
    }

    pub fn copy(&mut self, count: usize, out: &mut Vec<u8>) -> Result<(), Unfit> {
        self.take(count).map(|bytes| out.extend_from_slice(bytes))
    }

    pub fn copy_u8(&mut self, out: &mut Vec<u8>) -> Result<u8, Unfit> {
        self.u8().inspect(|&value| out.push(value))
    }

    pub fn copy_u16(&mut self, out: &mut Vec<u8>) -> Result<u16, Unfit> {
        self.u16().inspect(|&value| out.put_u16(value))
    }
}

pub trait Writer {
    fn put_u16(&mut self, value: u16);
    /// Writes the number of a table's entries.
    fn put_count(&mut self, count: usize) -> Result<(), Unfit>;
    /// Writes a four-byte length and the bytes.
    fn put_sized(&mut self, bytes: &[u8]) -> Result<(), Unfit>;
}

impl Writer for Vec<u8> {
    fn put_u16(&mut self, value: u16) {
        self.extend(value.to_be_bytes());
    }

    fn put_count(&mut self, count: usize) -> Result<(), Unfit> {
        self.put_u16(count.try_into().or(Err(Unfit::Limit("a table would pass 65,535 entries")))?);
        Ok(())
    }

    fn put_sized(&mut self, bytes: &[u8]) -> Result<(), Unfit> {
        let length = u32::try_from(bytes.len()).or(Err(Unfit::Limit("an attribute would pass 4 GiB")))?;
        self.extend(length.to_be_bytes());
        self.extend_from_slice(bytes);
        Ok(())
    }
}
