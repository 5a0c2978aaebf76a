//! How many slots of the operand stack each instruction takes and leaves, and which local variables it uses (JVMS 6.5).

use super::{Unfit, bytes::Reader, pool::Pool};

pub const AALOAD: u8 = 0x32;
pub const POP: u8 = 0x57;
pub const POP2: u8 = 0x58;
pub const GETSTATIC: u8 = 0xB2;
pub const PUTSTATIC: u8 = 0xB3;
const GETFIELD: u8 = 0xB4;
const PUTFIELD: u8 = 0xB5;
pub const INVOKESTATIC: u8 = 0xB8;
const INVOKEDYNAMIC: u8 = 0xBA;

/// Of the instruction that `code` starts with.
pub fn taken_and_left(code: &[u8], pool: &Pool) -> Result<(usize, usize), Unfit> {
    // Families of instructions go through int, long, float, double and reference.
    let size = |position: u8| if matches!(position, 1 | 3) { 2 } else { 1 };
    let mut reader = Reader::new(code);
    let opcode = reader.u8()?;
    let width = 1 + usize::from(opcode & 1);
    Ok(match opcode {
        0x09 | 0x0A | 0x0E | 0x0F | 0x14 => (0, 2),
        0x01..=0x13 | 0xBB => (0, 1),
        0x15..=0x19 => (0, size(opcode - 0x15)),
        0x1A..=0x2D => (0, size((opcode - 0x1A) / 4)),
        0x2E..=0x35 => (2, size(opcode - 0x2E)),
        0x36..=0x3A => (size(opcode - 0x36), 0),
        0x3B..=0x4E => (size((opcode - 0x3B) / 4), 0),
        0x4F..=0x56 => (2 + size(opcode - 0x4F), 0),
        // pop to swap
        0x57..=0x5F => [(1, 0), (2, 0), (1, 2), (2, 3), (3, 4), (2, 4), (3, 5), (4, 6), (2, 2)]
            [usize::from(opcode - 0x57)],
        0x60..=0x73 | 0x7E..=0x83 => (2 * width, width),
        0x74..=0x77 => (width, width),
        0x78..=0x7D => (width + 1, width),
        // i2l to d2f
        0x85..=0x90 => {
            let (from, nth) = ((opcode - 0x85) / 3, (opcode - 0x85) % 3);
            (size(from), size(nth + u8::from(nth >= from)))
        }
        0x91..=0x93 | 0xBC..=0xBE | 0xC0 | 0xC1 => (1, 1),
        0x94 | 0x97 | 0x98 => (4, 1),
        0x95 | 0x96 => (2, 1),
        0x99..=0x9E | 0xAA | 0xAB | 0xBF | 0xC2 | 0xC3 | 0xC6 | 0xC7 => (1, 0),
        0x9F..=0xA6 => (2, 0),
        GETSTATIC..=PUTFIELD => {
            let (object, value) =
                (usize::from(opcode >= GETFIELD), slots(pool.member(reader.u16()?)?.descriptor));
            if matches!(opcode, GETSTATIC | GETFIELD) { (object, value) } else { (object + value, 0) }
        }
        0xB6..=INVOKEDYNAMIC => {
            let mut parts = pool.member(reader.u16()?)?.descriptor.rsplitn(2, |&byte| byte == b')');
            let (result, parameters) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
            (slots(parameters) + usize::from(!matches!(opcode, INVOKESTATIC | INVOKEDYNAMIC)), slots(result))
        }
        // wide
        0xC4 if code.get(1) != Some(&0xC4) => taken_and_left(&code[1..], pool)?,
        // multianewarray
        0xC5 => (reader.take(3)?[2].into(), 1),
        _ => (0, 0),
    })
}

/// Whether it stores into an array, an object or one of the JDK's collections. Any other call may do anything.
pub fn stores_into_its_first_operand(code: &[u8], pool: &Pool) -> Result<bool, Unfit> {
    const STORING: [&str; 6] = ["put", "putAll", "putIfAbsent", "add", "addAll", "set"];
    let mut reader = Reader::new(code);
    Ok(match reader.u8()? {
        0x4F..=0x56 | PUTFIELD => true,
        // invokevirtual, invokeinterface
        0xB6 | 0xB9 => {
            let method = pool.member(reader.u16()?)?;
            let class = method.class.and_then(|class| class.strip_prefix(b"java/util/")).unwrap_or_default();
            let is_collection = ["Map", "List", "Set", "Collection", "Vector", "Hashtable"]
                .iter()
                .any(|end| class.ends_with(end.as_bytes()));
            is_collection && STORING.iter().any(|name| name.as_bytes() == method.name)
        }
        _ => false,
    })
}

/// A set of the first 128 slots of local variables.
pub type Slots = u128;

const IINC: u8 = 0x84;
const WIDE: u8 = 0xC4;

/// The slots that the instruction at the start of `code` reads, and those that it writes (JVMS 6.5).
pub fn local_accesses(code: &[u8]) -> [Slots; 2] {
    let (opcode, operand) = match *code {
        [WIDE, opcode, high, low, ..] => (opcode, u16::from_be_bytes([high, low])),
        [opcode, operand, ..] => (opcode, operand.into()),
        _ => (code[0], 0),
    };
    // Each family goes through int, long, float, double and reference.
    let slots = |kind: u8, first: u16| {
        Slots::checked_shl(if matches!(kind, 1 | 3) { 0b11 } else { 1 }, first.into()).unwrap_or(0)
    };
    match opcode {
        0x15..=0x19 => [slots(opcode - 0x15, operand), 0],
        0x1A..=0x2D => [slots((opcode - 0x1A) / 4, ((opcode - 0x1A) % 4).into()), 0],
        0x36..=0x3A => [0, slots(opcode - 0x36, operand)],
        0x3B..=0x4E => [0, slots((opcode - 0x3B) / 4, ((opcode - 0x3B) % 4).into())],
        IINC => [slots(0, operand); 2],
        _ => [0, 0],
    }
}

/// `goto`, `ret`, the switches, the returns and `athrow`.
pub fn never_falls_through(opcode: u8) -> bool {
    matches!(opcode, 0xA7 | 0xA9..=0xB1 | 0xBF | 0xC8)
}

/// Of the types in a part of a descriptor.
fn slots(types: &[u8]) -> usize {
    let (mut slots, mut is_array, mut bytes) = (0, false, types.iter());
    while let Some(&byte) = bytes.next() {
        if byte == b'L' {
            bytes.find(|&&byte| byte == b';');
        }
        slots += match byte {
            b'(' | b'[' | b'V' => 0,
            b'J' | b'D' if !is_array => 2,
            _ => 1,
        };
        is_array = byte == b'[';
    }
    slots
}
