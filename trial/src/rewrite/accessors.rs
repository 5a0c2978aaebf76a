//! The methods that stand in for a deferred field, and the calls of them.
//!
//! ```text
//! static T get$F() { if (!done) once(); return F$lazy; }          and a setter like it
//! static void once() { synchronized ("a lock") {
//!     if (begun) return;                                          as in an initializer that reads its own field
//!     begun = true;
//!     try { body(); } catch (Throwable e) { begun = false; throw e; }
//!     done = true;
//! } }
//! ```
//!
//! The field itself is renamed, so a use that was missed fails loudly and never reads null. A call has the length and
//! the effect on the stack of the instruction that it replaces, so no offset or frame moves.

use std::collections::{BTreeMap, btree_map::Entry};

use clinit_agent::rewrite::{
    NO_ARGUMENTS, Unfit,
    layout::Layout,
    operands::{GETSTATIC, INVOKESTATIC, PUTSTATIC},
    pool::{self, FIELD, METHOD, Pool},
};

use super::{
    class_file::{CODE, ClassFile, Member, PRIVATE, STATIC, SYNTHETIC, VOLATILE},
    code::{Code, Frame, ICONST_1, LDC_W, RETURN, Type},
};

/// That of every method that is added.
pub const ACCESSOR_PREFIX: &str = "clinit$";
/// That of a method with deferred lines. The name of its first field follows.
pub const BODY_PREFIX: &str = "clinit$lazy$";

const VISIBILITY: u16 = 0x0007;
const HIDDEN: u16 = PRIVATE | STATIC | SYNTHETIC;
const ICONST_0: u8 = 0x03;
const ILOAD_0: u8 = 0x1A;
const IFNE: u8 = 0x9A;
const IRETURN: u8 = 0xAC;
const ATHROW: u8 = 0xBF;
const MONITORENTER: u8 = 0xC2;
const MONITOREXIT: u8 = 0xC3;

fn prefixed(prefix: &str, name: &[u8]) -> Vec<u8> {
    [prefix.as_bytes(), name].concat()
}

/// The name and descriptor of what replaces an instruction.
fn accessor(opcode: u8, name: &[u8], descriptor: &[u8]) -> [Vec<u8>; 2] {
    match opcode {
        GETSTATIC => [prefixed("clinit$get$", name), prefixed("()", descriptor)],
        _ => [prefixed("clinit$set$", name), [b"(", descriptor, b")V"].concat()],
    }
}

/// Replaces `fields` by accessors that run `body` once.
pub fn add(class: &mut ClassFile<'_>, fields: &[Member], mut body: Code) -> Result<(), Unfit> {
    let first = &fields[0].name;
    let begun = add_field(class, HIDDEN, &prefixed("clinit$begun$", first), b"Z")?;
    let done = add_field(class, HIDDEN | VOLATILE, &prefixed("clinit$done$", first), b"Z")?;
    let (once_name, body_name) = (prefixed("clinit$once$", first), prefixed(BODY_PREFIX, first));
    let (once, run) =
        (class.own_method(&once_name, NO_ARGUMENTS)?, class.own_method(&body_name, NO_ARGUMENTS)?);

    let mut renamed = BTreeMap::new();
    for field in fields {
        class.fields.retain(|other| (&other.name, &other.descriptor) != (&field.name, &field.descriptor));
        let value = add_field(
            class,
            HIDDEN | field.access & VOLATILE,
            &[&field.name[..], b"$lazy"].concat(),
            &field.descriptor,
        )?;
        renamed.insert((&field.name[..], &field.descriptor[..]), value);
        // Instructions and types go through int, long, float, double and reference, each in its own order.
        let (kind, parameter) = match field.descriptor[0] {
            b'J' => (1, Type(4, 0)),
            b'F' => (2, Type(2, 0)),
            b'D' => (3, Type(3, 0)),
            b'L' => {
                (4, Type(Type::OBJECT, class.added.class(&field.descriptor[1..field.descriptor.len() - 1])?))
            }
            b'[' => (4, Type(Type::OBJECT, class.added.class(&field.descriptor)?)),
            _ => (0, Type(1, 0)),
        };
        let guard = [GETSTATIC, done[0], done[1], IFNE, 0, 6, INVOKESTATIC, once[0], once[1]];
        for (opcode, rest, locals) in [
            (GETSTATIC, &[GETSTATIC, value[0], value[1], IRETURN + kind][..], vec![]),
            (PUTSTATIC, &[ILOAD_0 + 4 * kind, PUTSTATIC, value[0], value[1], RETURN], vec![parameter]),
        ] {
            let frames = [(guard.len() as u16, Frame { locals, stack: vec![] })].into();
            let code = Code {
                max_stack: 2,
                max_locals: 2,
                bytes: [&guard, rest].concat(),
                frames,
                ..Code::default()
            };
            let [name, descriptor] = accessor(opcode, &field.name, &field.descriptor);
            class.add_method(field.access & VISIBILITY | STATIC | SYNTHETIC, &name, &descriptor, &code)?;
        }
    }

    let own_name = class.name;
    replace_accesses(&mut body.bytes, &class.pool, |opcode, member| {
        Ok(renamed
            .get(&(member.name, member.descriptor))
            .filter(|_| member.class == Some(own_name))
            .map(|&value| (opcode, value)))
    })?;
    class.add_method(HIDDEN, &body_name, NO_ARGUMENTS, &body)?;
    let throwable = Type(Type::OBJECT, class.added.class(b"java/lang/Throwable")?);
    let lock = class.string(&[class.name, &once_name].concat())?;
    class.add_method(HIDDEN, &once_name, NO_ARGUMENTS, &run_once([lock, begun, done, run], throwable))
}

fn add_field(
    class: &mut ClassFile<'_>,
    access: u16,
    name: &[u8],
    descriptor: &[u8],
) -> Result<[u8; 2], Unfit> {
    class.fields.push(Member::new(access, name, descriptor, &mut class.added)?);
    class.added.member(FIELD, class.this, name, descriptor).map(u16::to_be_bytes)
}

/// The `lock` is a string of its own, since a holder's initializer would not take its class's monitor either.
#[rustfmt::skip]
fn run_once([lock, begun, done, body]: [[u8; 2]; 4], throwable: Type) -> Code {
    let bytes = vec![
        /*  0 */ LDC_W, lock[0], lock[1], MONITORENTER,
        /*  4 */ GETSTATIC, begun[0], begun[1], IFNE, 0, 14,
        /* 10 */ ICONST_1, PUTSTATIC, begun[0], begun[1],
        /* 14 */ INVOKESTATIC, body[0], body[1],
        /* 17 */ ICONST_1, PUTSTATIC, done[0], done[1],
        /* 21 */ LDC_W, lock[0], lock[1], MONITOREXIT, RETURN,
        /* 26 */ ICONST_0, PUTSTATIC, begun[0], begun[1],
        /* 30 */ LDC_W, lock[0], lock[1], MONITOREXIT, ATHROW,
    ];
    let frames = [(21, Frame::default()), (26, Frame { locals: vec![], stack: vec![throwable] })].into();
    Code { max_stack: 2, bytes, handlers: vec![[14, 17, 26, 0]], frames, ..Code::default() }
}

/// The class, name and descriptor that an instruction has.
pub type FieldRef<'a> = [&'a [u8]; 3];

/// Has a class call the accessors of each field that `is_deferred`. Returns the names of the methods that use one, each with that field.
pub fn redirect<'a>(
    class: &mut ClassFile<'a>,
    is_deferred: impl Fn(FieldRef<'_>) -> bool,
) -> Result<Vec<(Vec<u8>, FieldRef<'a>)>, Unfit> {
    /// The two limits, and the length.
    const BEFORE_INSTRUCTIONS: usize = 8;
    let (mut calls, mut users) = (BTreeMap::new(), Vec::new());
    for Member { name: method, attributes, .. } in &mut class.methods {
        let Some((head, rest)) =
            attributes.get_mut(CODE).and_then(|body| body.split_at_mut_checked(BEFORE_INSTRUCTIONS))
        else {
            continue;
        };
        let length = u32::from_be_bytes([head[4], head[5], head[6], head[7]]) as usize;
        let instructions = rest.get_mut(..length).ok_or(Unfit::Damaged("a method's code is cut short"))?;
        replace_accesses(instructions, &class.pool, |opcode, member| {
            let field = [member.class.unwrap_or_default(), member.name, member.descriptor];
            if !is_deferred(field) {
                return Ok(None);
            }
            users.push((method.clone(), field));
            if let Entry::Vacant(call) = calls.entry((opcode, field)) {
                let ([name, descriptor], owner) =
                    (accessor(opcode, member.name, member.descriptor), class.added.class(field[0])?);
                call.insert(class.added.member(METHOD, owner, &name, &descriptor)?);
            }
            Ok(Some((INVOKESTATIC, calls[&(opcode, field)].to_be_bytes())))
        })?;
    }
    Ok(users)
}

/// Offers each `getstatic` and `putstatic` of an original constant for another opcode and operand.
fn replace_accesses<'a>(
    code: &mut [u8],
    pool: &Pool<'a>,
    mut replacement: impl FnMut(u8, pool::Member<'a>) -> Result<Option<(u8, [u8; 2])>, Unfit>,
) -> Result<(), Unfit> {
    for start in Layout::of(code)?.starts.into_iter().map(usize::from) {
        if let [opcode @ (GETSTATIC | PUTSTATIC), high, low, ..] = &mut code[start..]
            && u16::from_be_bytes([*high, *low]) < pool.count
            && let Some(new) = replacement(*opcode, pool.member(u16::from_be_bytes([*high, *low]))?)?
        {
            (*opcode, [*high, *low]) = new;
        }
    }
    Ok(())
}
