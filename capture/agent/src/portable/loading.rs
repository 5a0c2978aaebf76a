//! Has each class rewritten on its way into the JVM.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::{mem, slice};

use jni_sys::{JNIEnv, jboolean, jbyteArray, jclass, jint, jobject};

use super::hook_class::{self, Numbered};
use super::{JVMTI, sources};
use crate::class_files;
use crate::jni::Jni;
use crate::jvmti::{Jvmti, decode};
use crate::rewrite::instrument;

/// That of `ClassLoader.defineClass0` since JDK 15, the way in for hidden classes, which JVMTI does not offer.
pub const DEFINE_SIGNATURE: &str = "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;[BII\
    Ljava/security/ProtectionDomain;ZILjava/lang/Object;)Ljava/lang/Class;";
const HIDDEN_CLASS: jint = 2;

pub static DEFINE: OnceLock<usize> = OnceLock::new();

/// JVMTI's `ClassFileLoadHook`. A class that cannot be rewritten loads as it is, and is not seen.
pub unsafe extern "C" fn class_file_load(
    jvmti: Jvmti,
    env: *mut JNIEnv,
    redefined: jclass,
    loader: jobject,
    name: *const c_char,
    domain: jobject,
    length: jint,
    bytes: *const u8,
    new_length: *mut jint,
    new_bytes: *mut *mut u8,
) {
    // SAFETY: these are the arguments of the callback.
    unsafe {
        let Some(jni) = Jni::new(env).filter(|_| hook_class::is_defined() && length > 0) else { return };
        let name = (!name.is_null()).then(|| CStr::from_ptr(name));
        let original = slice::from_raw_parts(bytes, length as usize);
        let is_new = redefined.is_null() && !loader.is_null();
        let substitute = is_new.then(|| class_files::pass(jvmti, jni, loader, original)).flatten();
        let class = substitute.unwrap_or(original);
        if let Some(name) = name.filter(|_| redefined.is_null()) {
            sources::note(jvmti, jni, loader, decode(name), domain);
        }
        let rewritten = match name.filter(|_| loader.is_null() && !jvmti.is_live()) {
            Some(name) => Numbered::reserve(name).and_then(|hook| {
                let rewritten = instrument(class, &hook.name).ok()??;
                hook.define(jni).map(|()| rewritten)
            }),
            None => instrument(class, hook_class::NAME).ok().flatten(),
        };
        let rewritten = rewritten.filter(|_| reaches_the_hook(jni, loader));
        if let Some((copy, length)) =
            rewritten.as_deref().or(substitute).and_then(|class| jvmti.hand_over(class))
        {
            (*new_bytes, *new_length) = (copy, length);
        }
    }
}

/// The rewritten initializer would ask its loader the same, and fail if that lets only some classes through.
///
/// # Safety
/// `loader` is null or a live class loader.
unsafe fn reaches_the_hook(jni: Jni, loader: jobject) -> bool {
    /// The tags of the loaders that have found it. The JVM remembers that, so they always will.
    static REACHING: Mutex<BTreeSet<i64>> = Mutex::new(BTreeSet::new());
    let reaching = || REACHING.lock().unwrap_or_else(PoisonError::into_inner);
    if loader.is_null() {
        return true;
    }
    // SAFETY: by the caller's promise.
    let tag = JVMTI.get().and_then(|jvmti| unsafe { jvmti.tag(loader) });
    if tag.is_some_and(|tag| reaching().contains(&tag)) {
        return true;
    }
    // SAFETY: by the caller's promise.
    let reaches = unsafe { jni.can_load(loader, hook_class::BINARY_NAME) };
    reaching().extend(tag.filter(|_| reaches));
    reaches
}

#[rustfmt::skip]
type Define = unsafe extern "C" fn(
    *mut JNIEnv, jclass, jobject, jclass, jobject, jbyteArray, jint, jint, jobject, jboolean, jint, jobject,
) -> jclass;

pub unsafe extern "C" fn define(
    env: *mut JNIEnv,
    this: jclass,
    loader: jobject,
    lookup: jclass,
    name: jobject,
    array: jbyteArray,
    offset: jint,
    length: jint,
    domain: jobject,
    initialize: jboolean,
    flags: jint,
    data: jobject,
) -> jclass {
    let Some(&original) = DEFINE.get() else { return std::ptr::null_mut() };
    // SAFETY: these are the arguments of the native method, whose function `original` is.
    unsafe {
        let hidden = Jni::new(env).filter(|_| flags & HIDDEN_CLASS != 0 && hook_class::is_defined());
        let rewritten = hidden.and_then(|jni| {
            rewrite_array(jni, array, offset, length).filter(|_| reaches_the_hook(jni, loader))
        });
        let (array, offset, length) =
            rewritten.map_or((array, offset, length), |(new, length)| (new, 0, length));
        let original = mem::transmute::<usize, Define>(original);
        original(env, this, loader, lookup, name, array, offset, length, domain, initialize, flags, data)
    }
}

/// # Safety
/// `array` is null or a live byte array.
unsafe fn rewrite_array(
    jni: Jni,
    array: jbyteArray,
    offset: jint,
    length: jint,
) -> Option<(jbyteArray, jint)> {
    let (functions, env) = (jni.functions(), jni.env());
    // SAFETY: the range is checked, and each buffer has the length that is passed with it.
    unsafe {
        if array.is_null()
            || offset < 0
            || !(1..=(functions.GetArrayLength)(env, array) - offset).contains(&length)
        {
            return None;
        }
        let mut class = vec![0u8; length as usize];
        (functions.GetByteArrayRegion)(env, array, offset, length, class.as_mut_ptr().cast());
        let class = jni.succeeded().then(|| instrument(&class, hook_class::NAME))?.ok()??;
        let length = class.len().try_into().ok()?;
        let new = jni.checked((functions.NewByteArray)(env, length))?;
        (functions.SetByteArrayRegion)(env, new, 0, length, class.as_ptr().cast());
        jni.succeeded().then_some((new, length))
    }
}
