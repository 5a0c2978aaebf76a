//! Reads `java.lang.Thread` objects through JNI.

use std::ffi::CStr;
use std::ptr;
use std::sync::OnceLock;

use jni_sys::{JNIEnv, jclass, jfieldID, jmethodID, jobject};

use crate::events::{JavaThreadId, Kind, ThreadKey};
use crate::journal;

static MEMBERS: OnceLock<Option<Members>> = OnceLock::new();

struct Members {
    class: jclass,
    id: jfieldID,
    name: jfieldID,
    #[cfg(native_backend)]
    native_thread: Option<jfieldID>,
    is_daemon: jmethodID,
}

// SAFETY: a global reference and member ids are valid on every thread.
unsafe impl Send for Members {}
// SAFETY: as above.
unsafe impl Sync for Members {}

impl Members {
    unsafe fn find(env: *mut JNIEnv) -> Option<Self> {
        // SAFETY: `env` is this thread's, and a failed look-up's exception is cleared before the next call.
        unsafe {
            let jni = &(**env).v1_2;
            let found = || {
                let threw = (jni.ExceptionCheck)(env);
                (jni.ExceptionClear)(env);
                (!threw).then_some(())
            };
            let class = (jni.FindClass)(env, c"java/lang/Thread".as_ptr());
            found()?;
            let field = |name: &CStr, signature: &CStr| {
                let field = (jni.GetFieldID)(env, class, name.as_ptr(), signature.as_ptr());
                found().map(|()| field)
            };
            let is_daemon = (jni.GetMethodID)(env, class, c"isDaemon".as_ptr(), c"()Z".as_ptr());
            found()?;
            Some(Self {
                id: field(c"tid", c"J")?,
                name: field(c"name", c"Ljava/lang/String;")?,
                #[cfg(native_backend)]
                native_thread: field(c"eetop", c"J"),
                class: (jni.NewGlobalRef)(env, class),
                is_daemon,
            })
        }
    }
}

/// A thread object, for the length of one native call.
pub struct JavaThread {
    env: *mut JNIEnv,
    object: jobject,
    members: &'static Members,
}

impl JavaThread {
    /// Looks up the members. Called from `Thread.start`, it asks the boot loader and runs no Java code.
    ///
    /// # Safety
    /// `env` is this thread's, which is in native code with no exception pending.
    pub unsafe fn prepare(env: *mut JNIEnv) {
        // SAFETY: by the caller's promise.
        MEMBERS.get_or_init(|| unsafe { Members::find(env) });
    }

    /// The object, if it is a thread.
    ///
    /// # Safety
    /// As for [`Self::prepare`], and `object` is a live reference. Both hold while the result is used.
    pub unsafe fn new(env: *mut JNIEnv, object: jobject) -> Option<Self> {
        let members = MEMBERS.get()?.as_ref()?;
        // SAFETY: by the caller's promise.
        let is_thread =
            !object.is_null() && unsafe { ((**env).v1_2.IsInstanceOf)(env, object, members.class) };
        is_thread.then_some(Self { env, object, members })
    }

    pub fn id(&self) -> JavaThreadId {
        self.long_field(self.members.id)
    }

    /// The address of the JVM's own structure for the thread, or zero if it is not running.
    #[cfg(native_backend)]
    pub fn native_thread(&self) -> usize {
        self.members.native_thread.map_or(0, |field| self.long_field(field) as usize)
    }

    fn long_field(&self, field: jfieldID) -> i64 {
        // SAFETY: the object is a thread, and the field is one of its longs.
        unsafe { ((**self.env).v1_2.GetLongField)(self.env, self.object, field) }
    }

    /// Records that this is the thread known as `key`.
    pub fn introduce(&self, key: ThreadKey) {
        let (env, object, members) = (self.env, self.object, self.members);
        // SAFETY: the object is a thread, the buffer has the string's length, and `isDaemon` is final.
        let (name, daemon) = unsafe {
            let jni = &(**env).v1_2;
            let string = (jni.GetObjectField)(env, object, members.name);
            let mut name = Vec::new();
            if !string.is_null() {
                let length = (jni.GetStringLength)(env, string);
                name.resize(length as usize, 0);
                (jni.GetStringRegion)(env, string, 0, length, name.as_mut_ptr());
                (jni.ExceptionClear)(env);
            }
            let daemon = (jni.CallBooleanMethodA)(env, object, members.is_daemon, ptr::null());
            (jni.ExceptionClear)(env);
            (String::from_utf16_lossy(&name), daemon)
        };
        journal::record(Kind::Thread { key, id: self.id(), name: &name, daemon });
    }
}
