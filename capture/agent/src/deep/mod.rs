//! What `record --deep` adds, on either back end: samples of the stacks or, in a warm-up, the reads of static fields.

pub mod reads;
mod reflection;
pub mod sampler;

use std::sync::atomic::Ordering;

use jni_sys::{jclass, jmethodID};

use crate::events::Statement;
use crate::jvmti::{Jvmti, capability};
use crate::rewrite;
use crate::stacks::INITIALIZER_SHIFT;

const DESCRIBING_CODE: u128 = capability::GET_SOURCE_FILE_NAME
    | capability::GET_LINE_NUMBERS
    | capability::GET_BYTECODES
    | capability::GET_CONSTANT_POOL;

/// With the offsets of the original code.
///
/// # Safety
/// `initializer` is that of the live `class`, which has this name.
unsafe fn statements(
    jvmti: Jvmti,
    class: jclass,
    name: &str,
    initializer: jmethodID,
) -> Option<Vec<Statement>> {
    // SAFETY: by the caller's promise.
    let (code, pool, lines) =
        unsafe { (jvmti.bytecodes(initializer), jvmti.constant_pool(class)?, jvmti.lines(initializer)) };
    let mut statements = rewrite::statements(&cesu8::to_java_cesu8(name), &code, &pool, &lines).ok()?;
    let shift = INITIALIZER_SHIFT.load(Ordering::Relaxed);
    statements.retain_mut(|statement| {
        statement.offset.checked_sub(shift).map(|offset| statement.offset = offset).is_some()
    });
    Some(statements)
}
