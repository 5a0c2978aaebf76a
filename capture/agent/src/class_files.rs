//! What a trial needs of the classes on their way into the JVM: a copy of each, and other bytes in place of some.
//!
//! The new bytes are made before the JVM starts, so that no run pays for rewriting.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use jni_sys::jobject;

use crate::events::Definer;
use crate::events::parts::{self, CLASSES_EXTENSION, ON_CLASS_PATH, SUBSTITUTES};
use crate::jni::Jni;
use crate::jvmti::Jvmti;
use crate::rewrite::pool::FIRST_VERSION_WITH_FRAMES;

const BUILT_IN_LOADERS: [&str; 2] = ["jdk/internal/loader/ClassLoaders$", "sun/misc/Launcher$"];

static REPLACEMENTS: OnceLock<Vec<[&[u8]; 3]>> = OnceLock::new();
static COPIES: OnceLock<Mutex<File>> = OnceLock::new();

pub fn read_substitutes(agent: &Path) -> io::Result<()> {
    let bytes = fs::read(agent.with_file_name(SUBSTITUTES))?.leak();
    REPLACEMENTS.get_or_init(|| parts::groups(bytes).collect());
    Ok(())
}

pub fn keep_copies(beside: &Path) -> io::Result<()> {
    let file = File::create_new(beside.with_extension(CLASSES_EXTENSION))?;
    // As for the events: the recorder may be another user.
    _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644));
    COPIES.get_or_init(|| Mutex::new(file));
    Ok(())
}

/// The bytes to define in place of a class's own, if there are any.
///
/// # Safety
/// `loader` is the live class loader that is defining it.
pub unsafe fn pass(jvmti: Jvmti, jni: Jni, loader: jobject, class: &[u8]) -> Option<&'static [u8]> {
    if let Some(copies) = COPIES.get() {
        // SAFETY: by the caller's promise.
        let mark = if unsafe { is_custom(jvmti, jni, loader) } { &[] } else { ON_CLASS_PATH };
        _ = copies.lock().unwrap_or_else(PoisonError::into_inner).write_all(&parts::join(&[mark, class]));
    }
    let &[_, replacement, companion] =
        REPLACEMENTS.get()?.iter().find(|[original, ..]| *original == class)?;
    if !companion.is_empty() {
        // SAFETY: by the caller's promise.
        jni.scoped(|| unsafe { jni.define(loader, companion) }.map(drop));
    }
    Some(replacement)
}

/// Who defines a class from this location. The JVM is asked once for each jar.
///
/// # Safety
/// `loader` and `domain` are null or those of the class.
#[cfg_attr(not(native_backend), allow(dead_code))]
pub unsafe fn definer(
    jvmti: Jvmti,
    jni: Jni,
    [loader, domain]: [jobject; 2],
    location: Option<&CStr>,
    class: &[u8],
) -> Definer {
    static BY_LOCATION: Mutex<BTreeMap<Vec<u8>, Definer>> = Mutex::new(BTreeMap::new());
    let known = || BY_LOCATION.lock().unwrap_or_else(PoisonError::into_inner);
    let location = location.map_or(&[][..], CStr::to_bytes);
    let earlier = known().get(location).copied();
    // SAFETY: by the caller's promise.
    let definer = earlier.unwrap_or_else(|| unsafe {
        let signers = || {
            let source = jni.field(
                (!domain.is_null()).then_some(domain)?,
                c"codesource",
                c"Ljava/security/CodeSource;",
            )?;
            jni.field(source, c"signers", c"[Ljava/security/CodeSigner;").map(drop)
        };
        // The JDK's loaders always give a location.
        let is_custom = location.is_empty() || is_custom(jvmti, jni, loader);
        let definer = Definer { is_custom, is_signed: jni.scoped(signers).is_some(), is_old: false };
        known().insert(location.into(), definer);
        definer
    });
    let version = class.get(6..8).map_or(u16::MAX, |bytes| u16::from_be_bytes([bytes[0], bytes[1]]));
    Definer { is_old: version < FIRST_VERSION_WITH_FRAMES, ..definer }
}

/// # Safety
/// `loader` is null or a live class loader.
unsafe fn is_custom(jvmti: Jvmti, jni: Jni, loader: jobject) -> bool {
    // SAFETY: by the caller's promise.
    let name = || unsafe { jvmti.class_name((jni.functions().GetObjectClass)(jni.env(), loader)) };
    !loader.is_null()
        && !jni.scoped(name).is_some_and(|name| BUILT_IN_LOADERS.iter().any(|start| name.starts_with(start)))
}
