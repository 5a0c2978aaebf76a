//! The new instructions, and where each original one ends up among them.

use super::{
    Unfit,
    bytes::{Reader, Writer},
    pool::Additions,
};

const NOP: u8 = 0x00;
const IINC: u8 = 0x84;
const TABLESWITCH: u8 = 0xAA;
const LOOKUPSWITCH: u8 = 0xAB;
const RETURN: u8 = 0xB1;
const INVOKESTATIC: u8 = 0xB8;
const ATHROW: u8 = 0xBF;
const WIDE: u8 = 0xC4;

/// The length of a hook's call with the one-byte instruction that follows it.
const CALL: u16 = 4;
const TOO_LONG: Unfit = Unfit::Limit("its initializer would pass 65,535 bytes");
const OUTSIDE: Unfit = Unfit::Damaged("an offset lies outside its initializer");

/// A branch's operand.
struct Jump {
    instruction: u16,
    operand: u16,
    distance: i32,
    is_wide: bool,
}

pub struct Layout<'a> {
    code: &'a [u8],
    /// The original offsets of the `return` instructions, ascending.
    returns: Vec<u16>,
    jumps: Vec<Jump>,
    /// The original offset of each instruction.
    pub starts: Vec<u16>,
    /// The new offset of the handler that calls `thrown`, which is where the original code ends.
    pub reporting_handler: u16,
}

impl<'a> Layout<'a> {
    /// The new offset of the first original instruction.
    pub const START: u16 = CALL;

    pub fn of(code: &'a [u8]) -> Result<Self, Unfit> {
        if code.is_empty() || code.len() > u16::MAX.into() {
            return Err(Unfit::Damaged("its initializer is empty or longer than 65,535 bytes"));
        }
        let mut layout =
            Self { code, returns: Vec::new(), jumps: Vec::new(), starts: Vec::new(), reporting_handler: 0 };
        let mut reader = Reader::new(code);
        while !reader.is_empty() {
            layout.read_instruction(&mut reader)?;
        }
        let end = code.len() + usize::from(CALL) * (1 + layout.returns.len());
        let length = u16::try_from(end + usize::from(CALL) + 1).or(Err(TOO_LONG))?;
        layout.reporting_handler = length - CALL - 1;
        Ok(layout)
    }

    fn read_instruction(&mut self, reader: &mut Reader) -> Result<(), Unfit> {
        let instruction = reader.position() as u16;
        self.starts.push(instruction);
        let mut jump = |reader: &mut Reader, is_wide| {
            let operand = reader.position() as u16;
            let distance =
                if is_wide { reader.u32()?.cast_signed() } else { reader.u16()?.cast_signed().into() };
            self.jumps.push(Jump { instruction, operand, distance, is_wide });
            Ok(())
        };
        match reader.u8()? {
            // The conditional branches, `goto` and `jsr`; then `goto_w` and `jsr_w`.
            0x99..=0xA8 | 0xC6 | 0xC7 => jump(reader, false)?,
            0xC8 | 0xC9 => jump(reader, true)?,
            opcode @ (TABLESWITCH | LOOKUPSWITCH) => {
                let _padding = reader.take(usize::from(3 - instruction % 4))?;
                jump(reader, true)?;
                if opcode == TABLESWITCH {
                    let (low, high) = (reader.u32()?.cast_signed(), reader.u32()?.cast_signed());
                    (low..=high).try_for_each(|_| jump(reader, true))?;
                } else {
                    for _ in 0..reader.u32()? {
                        let _key = reader.u32()?;
                        jump(reader, true)?;
                    }
                }
            }
            RETURN => self.returns.push(instruction),
            WIDE => {
                let length = if reader.u8()? == IINC { 4 } else { 2 };
                reader.take(length)?;
            }
            opcode => _ = reader.take(operand_length(opcode)?)?,
        }
        Ok(())
    }

    /// The original offsets that the instruction at one can branch to.
    pub fn targets(&self, instruction: u16) -> impl Iterator<Item = i64> {
        let jumps = &self.jumps[self.jumps.partition_point(|jump| jump.instruction < instruction)..];
        let own = jumps.iter().take_while(move |jump| jump.instruction == instruction);
        own.map(|jump| i64::from(jump.instruction) + i64::from(jump.distance))
    }

    /// The new offset for an original one. That of a `return` becomes that of its call of `exit`.
    pub fn moved(&self, offset: u16) -> Result<u16, Unfit> {
        if usize::from(offset) > self.code.len() {
            return Err(OUTSIDE);
        }
        let returns_before = self.returns.partition_point(|&at| at < offset) as u16;
        Ok(Self::START + offset + CALL * returns_before)
    }

    /// Copies a range of code that is given as a start and a length.
    pub fn move_range(&self, reader: &mut Reader, out: &mut Vec<u8>) -> Result<(), Unfit> {
        let (start, length) = (reader.u16()?, reader.u16()?);
        let (start, end) = (self.moved(start)?, self.moved(start.checked_add(length).ok_or(OUTSIDE)?)?);
        out.put_u16(start);
        out.put_u16(end - start);
        Ok(())
    }

    /// The new start and end of each call of `exit` with its `return`.
    pub fn exits(&self) -> impl ExactSizeIterator<Item = (u16, u16)> {
        self.returns.iter().enumerate().map(|(returns_before, at)| {
            let start = Self::START + at + CALL * returns_before as u16;
            (start, start + CALL + 1)
        })
    }

    /// The new offset of the handler that only throws again.
    pub fn silent_handler(&self) -> u16 {
        self.reporting_handler + CALL
    }

    pub fn instructions(&self, hooks: &Additions) -> Result<Vec<u8>, Unfit> {
        let call = |method: u16, next| {
            let [high, low] = method.to_be_bytes();
            [INVOKESTATIC, high, low, next]
        };
        let mut out = Vec::with_capacity(usize::from(self.silent_handler()) + 1);
        out.extend(call(hooks.enter, NOP));
        let mut copied = 0;
        for at in self.returns.iter().copied().map(usize::from) {
            out.extend_from_slice(&self.code[copied..at]);
            out.extend(call(hooks.exit, NOP));
            copied = at;
        }
        out.extend_from_slice(&self.code[copied..]);
        out.extend(call(hooks.thrown, ATHROW));
        out.push(ATHROW);
        self.jumps.iter().try_for_each(|jump| self.retarget(jump, &mut out))?;
        Ok(out)
    }

    fn retarget(&self, jump: &Jump, out: &mut [u8]) -> Result<(), Unfit> {
        let target =
            u16::try_from(i64::from(jump.instruction) + i64::from(jump.distance)).or(Err(OUTSIDE))?;
        let distance = i32::from(self.moved(target)?) - i32::from(self.moved(jump.instruction)?);
        let operand = &mut out[usize::from(self.moved(jump.operand)?)..];
        if jump.is_wide {
            operand[..4].copy_from_slice(&distance.to_be_bytes());
        } else {
            // Widening a conditional branch takes a new frame, and so the types of all locals.
            let distance = i16::try_from(distance).or(Err(Unfit::Limit("a branch would not fit 16 bits")))?;
            operand[..2].copy_from_slice(&distance.to_be_bytes());
        }
        Ok(())
    }
}

/// For the instructions that are of one length and do not branch (JVMS 7).
fn operand_length(opcode: u8) -> Result<usize, Unfit> {
    Ok(match opcode {
        // bipush, ldc, loads, stores, ret, newarray
        0x10 | 0x12 | 0x15..=0x19 | 0x36..=0x3A | 0xA9 | 0xBC => 1,
        // sipush, wide constants, fields, calls, new, anewarray, checkcast, instanceof
        0x11 | 0x13 | 0x14 | IINC | 0xB2..=INVOKESTATIC | 0xBB | 0xBD | 0xC0 | 0xC1 => 2,
        // multianewarray
        0xC5 => 3,
        // invokeinterface, invokedynamic
        0xB9 | 0xBA => 4,
        0xCA.. => return Err(Unfit::Damaged("its initializer has an unknown instruction")),
        _ => 0,
    })
}
