//! The native methods of the hook, and the events that each writes.
//!
//! A request is known only once its initializer begins, so its supers come before it and not inside it.

use std::cell::RefCell;

use jni_sys::{JNIEnv, jclass, jint};

use super::hook_class::Numbered;
use super::jni::Jni;
use super::{AGENT, call_site, classes, threads};
use crate::events::Kind;
use crate::journal::{record, record_late};

thread_local! {
    /// For each running initializer, whether its beginning was recorded.
    static RUNNING: RefCell<Vec<bool>> = const { RefCell::new(Vec::new()) };
}

/// Whether the current thread is running an initializer.
pub fn in_initializer() -> bool {
    RUNNING.try_with(|running| running.borrow().contains(&true)).unwrap_or(false)
}

pub unsafe extern "C" fn enter(env: *mut JNIEnv, _: jclass) {
    // SAFETY: this is a native method, called by the initializer.
    unsafe { begin(env, 1, None) }
}

pub unsafe extern "C" fn enter_numbered(env: *mut JNIEnv, _: jclass, number: jint) {
    // SAFETY: this is a native method, called by a method that the initializer called.
    unsafe { begin(env, 2, Some(number)) }
}

pub extern "C" fn exit(_: *mut JNIEnv, _: jclass) {
    end(false);
}

pub extern "C" fn thrown(_: *mut JNIEnv, _: jclass) {
    end(true);
}

/// # Safety
/// The thread is in a native method, and the initializer is `depth` frames below.
unsafe fn begin(env: *mut JNIEnv, depth: i32, number: Option<jint>) {
    threads::end_join();
    // SAFETY: by the caller's promise.
    let identify = || unsafe {
        let (jvmti, jni) = (AGENT.get()?.jvmti, Jni::new(env)?);
        jni.scoped(|| {
            let frames = jvmti.frames(depth, 2);
            let class = match frames.first() {
                Some(initializer) => jvmti.declaring_class(initializer.method)?,
                // This thread is initializing the class, so the look-up does not.
                None => {
                    jni.checked((jni.functions().FindClass)(env, Numbered::class_of(number?)?.as_ptr()))?
                }
            };
            let site = frames.get(1).and_then(|&caller| call_site::find(jvmti, caller, depth + 1));
            Some((classes::key(jvmti, jni, class)?, site))
        })
    };
    let request = identify();
    // Java code can run from another library's thread destructor, after ours.
    let is_kept = RUNNING.try_with(|running| running.borrow_mut().push(request.is_some())).is_ok();
    if let Some((class, site)) = request.filter(|_| is_kept) {
        record_late(Kind::Request { class, site: site.as_deref() });
        record(Kind::Body);
    }
}

fn end(failed: bool) {
    threads::end_join();
    if RUNNING.try_with(|running| running.borrow_mut().pop()) == Ok(Some(true)) {
        record(Kind::BodyEnd { failed });
        record(Kind::RequestEnd { failed });
    }
}
