//! The starts and joins of threads.

use std::cell::Cell;
use std::mem;
use std::sync::OnceLock;

use jni_sys::{JNIEnv, jboolean, jlong, jobject};

use crate::events::Kind;
use crate::java_thread::JavaThread;
use crate::journal::record;
use crate::jvmti::Jvmti;

/// The function of `Thread.start0`.
pub static START: OnceLock<usize> = OnceLock::new();

thread_local! {
    static JOINING: Cell<bool> = const { Cell::new(false) };
}

pub unsafe extern "C" fn start(env: *mut JNIEnv, object: jobject) {
    // SAFETY: these are the arguments of the native method, whose function `original` is.
    unsafe {
        JavaThread::prepare(env);
        if let Some(thread) = JavaThread::new(env, object) {
            record(Kind::Start { id: thread.id() });
        }
        if let Some(&original) = START.get() {
            mem::transmute::<usize, unsafe extern "C" fn(*mut JNIEnv, jobject)>(original)(env, object);
        }
    }
}

/// `Thread.join` is a wait on the thread's own monitor.
pub unsafe extern "C" fn monitor_wait(
    _: Jvmti,
    env: *mut JNIEnv,
    _: jobject,
    object: jobject,
    millis: jlong,
) {
    end_join();
    // SAFETY: the arguments of a callback are valid until it returns.
    if let Some(thread) = unsafe { JavaThread::new(env, object) } {
        JOINING.set(true);
        record(Kind::Join { id: thread.id(), timed: millis != 0 });
    }
}

pub extern "C" fn monitor_waited(_: Jvmti, _: *mut JNIEnv, _: jobject, _: jobject, _: jboolean) {
    end_join();
}

/// Also for whatever the thread does next, since JVMTI reports no end for a wait that is refused.
pub fn end_join() {
    if JOINING.replace(false) {
        record(Kind::Resume);
    }
}
