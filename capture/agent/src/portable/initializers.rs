//! The native methods of the hook, and the events that each writes.
//!
//! A request is known only once its initializer begins, so its supers come before it and not inside it.

use std::cell::RefCell;

use jni_sys::{JNIEnv, jclass, jint, jobject};
use rustix::time::ClockId;

use super::hook_class::Numbered;
use super::{JVMTI, call_site, classes, threads};
use crate::events::{ClassKey, Kind, Note};
use crate::jni::Jni;
use crate::journal::{self, clock_ns, record, record_late};
use crate::{failures, stacks};

thread_local! {
    /// For each running initializer, its class and when it began, if that was recorded.
    static RUNNING: RefCell<Vec<Option<(ClassKey, u64)>>> = const { RefCell::new(Vec::new()) };
}

/// Whether the current thread is running an initializer.
pub fn in_initializer() -> bool {
    RUNNING.try_with(|running| running.borrow().iter().any(Option::is_some)).unwrap_or(false)
}

pub unsafe extern "C" fn enter(env: *mut JNIEnv, _: jclass) {
    // SAFETY: this is a native method, called by the initializer.
    unsafe { begin(env, 1, None) }
}

pub unsafe extern "C" fn enter_numbered(env: *mut JNIEnv, _: jclass, number: jint) {
    // SAFETY: this is a native method, called by a method that the initializer called.
    unsafe { begin(env, 2, Some(number)) }
}

pub unsafe extern "C" fn exit(env: *mut JNIEnv, _: jclass) {
    // SAFETY: this is a native method, called by the initializer.
    unsafe { end(env, None) }
}

pub unsafe extern "C" fn thrown(env: *mut JNIEnv, _: jclass, exception: jobject) -> jobject {
    // SAFETY: this is a native method, called by the initializer.
    unsafe { end(env, Some(exception)) };
    exception
}

/// # Safety
/// The thread is in a native method, and the initializer is `depth` frames below.
unsafe fn begin(env: *mut JNIEnv, depth: i32, number: Option<jint>) {
    threads::end_join();
    // SAFETY: by the caller's promise.
    let identify = || unsafe {
        let (jvmti, jni) = (*JVMTI.get()?, Jni::new(env)?);
        jni.scoped(|| {
            let frames = jvmti.frames(depth, 2);
            let class = match frames.first() {
                Some(initializer) => jvmti.declaring_class(initializer.method)?,
                // This thread is initializing the class, so the look-up does not.
                None => {
                    jni.checked((jni.functions().FindClass)(env, Numbered::class_of(number?)?.as_ptr()))?
                }
            };
            let site = frames.get(1).and_then(|&caller| call_site::find(jvmti, jni, caller, depth + 1));
            Some((classes::key(jvmti, jni, class)?, site))
        })
    };
    let request = identify();
    let entry = request.as_ref().map(|&(class, _)| (class, clock_ns(ClockId::Monotonic)));
    // Java code can run from another library's thread destructor, after ours.
    let is_kept = RUNNING.try_with(|running| running.borrow_mut().push(entry)).is_ok();
    if let Some((class, site)) = request.filter(|_| is_kept) {
        record_late(Kind::Request { class, site: site.as_deref() });
        record(Kind::Body);
    }
}

/// # Safety
/// The thread is in a native method that the initializer called, and `exception` is its argument.
unsafe fn end(env: *mut JNIEnv, exception: Option<jobject>) {
    const BELOW_THE_INITIALIZER: jint = 2;
    threads::end_join();
    let Ok(Some(Some((class, began_ns)))) = RUNNING.try_with(|running| running.borrow_mut().pop()) else {
        return;
    };
    let failed = exception.is_some();
    record(Kind::BodyEnd { failed });
    record(Kind::RequestEnd { failed });
    // SAFETY: by the caller's promise.
    unsafe {
        let (Some(&jvmti), Some(jni)) = (JVMTI.get(), Jni::new(env)) else { return };
        if let Some(exception) = exception {
            failures::keep(class, || (jni.functions().NewGlobalRef)(env, exception));
        }
        if (failed || clock_ns(ClockId::Monotonic) - began_ns >= stacks::SLOW_NS) && jvmti.is_live() {
            let callers = jvmti.frames(BELOW_THE_INITIALIZER, stacks::MOST_CALLERS);
            let frames = stacks::keys(&callers, |frame| stacks::describe(jvmti, jni, frame));
            journal::note(Note::Callers { class, frames, reads_a_field: false });
        }
    }
}
