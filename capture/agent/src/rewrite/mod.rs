//! Makes a class file's static initializer report its start and its end.
//!
//! ```text
//!     invokestatic enter; nop
//!     ...the original code, each `return` replaced by:
//!         invokestatic exit; nop; return      an exception here goes to B
//!     ...                                     any other that nothing catches goes to A
//! A:  invokestatic thrown; athrow
//! B:  athrow
//! ```
//!
//! With its `nop` each insertion is four bytes long, so a switch's padding stays as it is. No
//! original instruction sees another stack or other locals, so frames are moved, never computed.

mod annotations;
pub mod bytes;
mod code;
mod frames;
mod kin;
pub mod layout;
pub mod operands;
pub mod pool;
mod statements;

use bytes::{Reader, Writer};
use pool::{Additions, Pool};
pub use statements::statements;

/// How far the original code moves, up to its first `return`.
pub const SHIFT: u32 = layout::Layout::START as u32;

pub const MAGIC: u32 = 0xCAFE_BABE;
pub const INITIALIZER: &[u8] = b"<clinit>";
pub const NO_ARGUMENTS: &[u8] = b"()V";

/// Why a class cannot be instrumented.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unfit {
    /// The bytes are not a well-formed class file.
    #[error("the class file is damaged: {0}")]
    Damaged(&'static str),
    /// The result would pass a limit of the class file format.
    #[error("the class has no room for the added calls: {0}")]
    Limit(&'static str),
}

/// Returns `class` with calls to `hook` in its `<clinit>`, or `None` if it has no `<clinit>`.
///
/// `hook` is the internal name (`a/b/C`) of a class with three static methods. The
/// initializer calls `enter()` first. If that returns, it calls one more: `exit()` before it returns,
/// or `Throwable thrown(Throwable)`, whose result it throws. It never catches what a hook throws.
///
/// No member is added. Attributes of the initializer's code that the JVM specification does not
/// define are dropped, as the offsets in them would be wrong.
///
/// # Errors
///
/// If what has to be read is damaged, or if the code, a branch or a table would grow too large.
/// The class is not verified.
pub fn instrument(class: &[u8], hook: &str) -> Result<Option<Vec<u8>>, Unfit> {
    let mut reader = Reader::new(class);
    if reader.u32()? != MAGIC {
        return Err(Unfit::Damaged("it does not start with CAFEBABE"));
    }
    let (_minor, major) = (reader.u16()?, reader.u16()?);
    let pool_start = reader.position();
    if !pool::has_text(reader.clone(), INITIALIZER)? {
        return Ok(None);
    }
    let pool = Pool::read(&mut reader)?;
    let pool_end = reader.position();
    let Some(body) = find_initializer(&mut reader, &pool)? else { return Ok(None) };
    let body_end = reader.position();
    let attribute_length_at = body_end - body.len() - size_of::<u32>();

    let additions = Additions::new(&pool, hook, major)?;
    let body = code::rewrite(body, &pool, &additions)?;

    let mut out = Vec::with_capacity(class.len() + additions.constants.entries.len() + body.len());
    out.extend_from_slice(&class[..pool_start]);
    out.put_u16(additions.constants.pool_count);
    out.extend_from_slice(&class[pool_start + size_of::<u16>()..pool_end]);
    out.extend_from_slice(&additions.constants.entries);
    out.extend_from_slice(&class[pool_end..attribute_length_at]);
    out.put_sized(&body)?;
    out.extend_from_slice(&class[body_end..]);
    Ok(Some(out))
}

/// Reads from the end of the pool to the end of the initializer's `Code`, and returns its body.
fn find_initializer<'a>(reader: &mut Reader<'a>, pool: &Pool) -> Result<Option<&'a [u8]>, Unfit> {
    let _flags_class_and_superclass = reader.take(6)?;
    let interfaces = reader.u16()?;
    reader.take(usize::from(interfaces) * 2)?;
    for _field in 0..reader.u16()? {
        let _flags_name_and_type = reader.take(6)?;
        for _ in 0..reader.u16()? {
            reader.attribute()?;
        }
    }
    for _method in 0..reader.u16()? {
        // Before version 51 an initializer need not be marked static.
        let (_flags, name, descriptor) = (reader.u16()?, reader.u16()?, reader.u16()?);
        let is_initializer = pool.text(name)? == INITIALIZER && pool.text(descriptor)? == NO_ARGUMENTS;
        for _ in 0..reader.u16()? {
            let (name, body) = reader.attribute()?;
            if is_initializer && pool.text(name)? == b"Code" {
                return Ok(Some(body));
            }
        }
        if is_initializer {
            return Err(Unfit::Damaged("its initializer has no code"));
        }
    }
    Ok(None)
}
