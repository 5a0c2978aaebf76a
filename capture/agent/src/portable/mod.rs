//! The back end that needs only JVMTI and JNI. Each initializer is rewritten, as its class loads, to call a hook.
//!
//! It starts at the early VM start and not at the early class hook, which would turn class data sharing off.

mod call_site;
mod classes;
mod hook_class;
mod initializers;
mod loading;
mod sources;
mod threads;

use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use jni_sys::{JNIEnv, jmethodID};

pub use self::initializers::in_initializer;
use crate::jni::Jni;
use crate::jvmti::{Jvmti, Notification, capability};
use crate::rewrite::SHIFT;
use crate::stacks::INITIALIZER_SHIFT;

pub const CAPABILITIES: u128 = capability::TAG_OBJECTS
    | capability::GET_SOURCE_FILE_NAME
    | capability::GET_LINE_NUMBERS
    | capability::ALL_CLASS_HOOK_EVENTS
    | capability::EARLY_VM_START;

static JVMTI: OnceLock<Jvmti> = OnceLock::new();

/// The notifications that it needs, beside those that every back end does.
pub fn attach(jvmti: Jvmti, jvm_options: &[String]) -> Result<Vec<(Notification, usize)>, String> {
    refuse_aot_cache(jvm_options)?;
    JVMTI.set(jvmti).map_err(|_| "the agent was loaded twice")?;
    INITIALIZER_SHIFT.store(SHIFT, Ordering::Relaxed);
    Ok(vec![
        (Notification::ClassFileLoadHook, loading::class_file_load as *const () as usize),
        (Notification::MonitorWait, threads::monitor_wait as *const () as usize),
        (Notification::MonitorWaited, threads::monitor_waited as *const () as usize),
    ])
}

/// An AOT cache holds classes as they were, so HotSpot neither reads one nor puts a class into one while an agent
/// rewrites classes.
fn refuse_aot_cache(options: &[String]) -> Result<(), String> {
    let last = |name: &str| options.iter().rev().find_map(|option| option.strip_prefix(name));
    let (harm, option) = match last("-XX:AOTMode=") {
        Some("on") => ("would stop it from starting with -XX:AOTMode=on", "that option and -XX:AOTCache"),
        Some("off") => return Ok(()),
        Some("record") => ("would spoil the AOT cache that it is making", "-XX:AOTMode=record"),
        _ if last("-XX:AOTCacheOutput=").is_some() => {
            ("would spoil the AOT cache that it is making", "-XX:AOTCacheOutput")
        }
        _ => return Ok(()),
    };
    Err(format!(
        "the portable back end rewrites classes, which {harm}\n\
         record with --backend native, which keeps the cache, or leave out {option}"
    ))
}

/// Its part of JVMTI's `NativeMethodBind`, if it is attached.
///
/// # Safety
/// The arguments are those of that callback.
pub unsafe fn native_method_bind(
    env: *mut JNIEnv,
    method: jmethodID,
    function: *mut c_void,
    replacement: *mut *mut c_void,
) {
    let Some(&jvmti) = JVMTI.get() else { return };
    // SAFETY: by the caller's promise. Each wrapper has the signature that was compared.
    unsafe {
        // There is no JNI before the VM starts.
        let Some(jni) = Jni::new(env) else { return };
        hook_class::define_once(jni);
        let Some((name, signature)) = jvmti.method_name(method) else { return };
        let (class, original, wrapper) = match (&*name, &*signature) {
            ("start0", "()V") => ("java/lang/Thread", &threads::START, threads::start as *mut c_void),
            ("defineClass0", loading::DEFINE_SIGNATURE) => {
                ("java/lang/ClassLoader", &loading::DEFINE, loading::define as *mut c_void)
            }
            _ => return,
        };
        let declaring = jvmti.declaring_class(method).and_then(|class| jvmti.class_name(class));
        if declaring.as_deref() == Some(class) && original.set(function as usize).is_ok() {
            *replacement = wrapper;
        }
    }
}
