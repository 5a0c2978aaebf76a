//! The lengths and operands of Dalvik instructions.

/// A code unit, whose first byte is the opcode if it begins an instruction.
pub(super) type Unit = [u8; 2];

/// The second byte of a `nop` that begins a table of data.
pub(super) const PACKED_SWITCH_TABLE: u8 = 1;
pub(super) const SPARSE_SWITCH_TABLE: u8 = 2;
const ARRAY_TABLE: u8 = 3;

/// Each opcode's length in code units. It is zero for those that are unused, and for `nop`, whose length varies.
static WIDTHS: [u8; 256] = {
    let mut widths = [0; 256];
    let mut opcode = 0;
    while opcode < widths.len() {
        widths[opcode] = match opcode as u8 {
            0x00 | 0x3e..=0x43 | 0x73 | 0x79 | 0x7a | 0xe3..=0xf9 => 0,
            0x01 | 0x04 | 0x07 | 0x0a..=0x12 | 0x1d | 0x1e | 0x21 | 0x27 | 0x28 => 1,
            0x7b..=0x8f | 0xb0..=0xcf => 1,
            0x02 | 0x05 | 0x08 | 0x13 | 0x15 | 0x16 | 0x19 | 0x1a | 0x1c | 0x1f | 0x20 | 0x22 | 0x23 => 2,
            0x29 | 0x2d..=0x3d | 0x44..=0x6d | 0x90..=0xaf | 0xd0..=0xe2 | 0xfe | 0xff => 2,
            0x03 | 0x06 | 0x09 | 0x14 | 0x17 | 0x1b | 0x24..=0x26 | 0x2a..=0x2c => 3,
            0x6e..=0x72 | 0x74..=0x78 | 0xfc | 0xfd => 3,
            0xfa | 0xfb => 4,
            0x18 => 5,
        };
        opcode += 1;
    }
    widths
};

/// The length of the instruction that `units` begins with. None if it is no instruction, or does not fit.
#[inline]
pub(super) fn width(units: &[Unit]) -> Option<usize> {
    let width = match WIDTHS[usize::from(units.first()?[0])] {
        0 => nop_width(units)?,
        width => width.into(),
    };
    (width <= units.len()).then_some(width)
}

#[cold]
fn nop_width(units: &[Unit]) -> Option<usize> {
    let unit = |at: usize| units.get(at).map(|&unit| u64::from(u16::from_le_bytes(unit)));
    let width = match *units.first()? {
        [0, PACKED_SWITCH_TABLE] => 4 + unit(1)? * 2,
        [0, SPARSE_SWITCH_TABLE] => 2 + unit(1)? * 4,
        [0, ARRAY_TABLE] => 4 + (unit(1)? * (unit(2)? | unit(3)? << 16)).div_ceil(2),
        [0, _] => 1,
        _ => return None,
    };
    width.try_into().ok()
}

/// An instruction or a table of data. It has all the units that its opcode calls for.
#[derive(Clone, Copy)]
pub(super) struct Instruction<'a> {
    /// Code units from the start of its method.
    pub at: u32,
    pub units: &'a [Unit],
}

impl Instruction<'_> {
    pub fn is_unused(opcode: u8) -> bool {
        opcode != 0 && WIDTHS[usize::from(opcode)] == 0
    }

    pub fn opcode(self) -> u8 {
        self.units[0][0]
    }

    /// The byte beside the opcode: `AA` in the format's notation.
    pub fn aa(self) -> u32 {
        self.units[0][1].into()
    }

    /// The low half of that byte.
    pub fn a(self) -> u32 {
        self.aa() & 0xf
    }

    /// The high half of that byte.
    pub fn b(self) -> u32 {
        self.aa() >> 4
    }

    pub fn unit(self, at: usize) -> u32 {
        u16::from_le_bytes(self.units[at]).into()
    }

    pub fn short(self, at: usize) -> i32 {
        i16::from_le_bytes(self.units[at]).into()
    }

    /// Two units, the low one first.
    pub fn int(self, at: usize) -> i32 {
        (self.unit(at) | self.unit(at + 1) << 16) as i32
    }

    pub fn bytes(self) -> usize {
        self.units.len() * 2
    }

    pub fn is_call(self) -> bool {
        matches!(self.opcode(), 0x6e..=0x72 | 0x74..=0x78 | 0xfa..=0xfd)
    }

    pub fn is_table(self) -> bool {
        matches!(self.units[0], [0, PACKED_SWITCH_TABLE..=ARRAY_TABLE])
    }

    pub fn is_move_result(self) -> bool {
        matches!(self.opcode(), 0x0a..=0x0c)
    }

    /// Whether a call or `filled-new-array` takes a range of registers, and not a list of up to five.
    pub fn is_range(self) -> bool {
        matches!(self.opcode(), 0x25 | 0x74..=0x78 | 0xfb | 0xfd)
    }

    /// How many registers a call or `filled-new-array` passes.
    pub fn argument_count(self) -> u32 {
        if self.is_range() { self.aa() } else { self.b() }
    }

    /// One of those registers. None past the last.
    pub fn argument(self, position: u32) -> Option<u32> {
        match position {
            _ if position >= self.argument_count() => None,
            _ if self.is_range() => Some(self.unit(2) + position),
            0..4 => Some(self.unit(2) >> (4 * position) & 0xf),
            4 => Some(self.a()),
            _ => None,
        }
    }
}
