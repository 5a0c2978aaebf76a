//! What a deep recording asks of JVMTI. Each reference or id that is passed in must be live, and each reference that
//! comes back is local.

use std::ffi::{c_char, c_void};
use std::{mem, ptr, slice};

use jni_sys::{JNIEnv, jclass, jfieldID, jint, jlong, jmethodID, jobject};

use super::Jvmti;

const MAX_PRIORITY: jint = 10;

pub type AgentThread = unsafe extern "C" fn(Jvmti, *mut JNIEnv, *mut c_void);

impl Jvmti {
    /// The program cannot see such a thread, and does not wait for it.
    pub unsafe fn run_agent_thread(self, thread: jobject, run: AgentThread) -> bool {
        // SAFETY: RunAgentThread.
        unsafe {
            call!(self, 12, thread => jobject, run => AgentThread, ptr::null() => *const c_void, MAX_PRIORITY => jint)
        }
    }

    pub unsafe fn cpu_time_ns(self, thread: jobject) -> Option<jlong> {
        // SAFETY: GetThreadCpuTime.
        unsafe { get!(self, 137, thread, jlong) }
    }

    pub fn loaded_classes(self) -> Vec<jclass> {
        // SAFETY: GetLoadedClasses.
        unsafe { list!(self, 78, jclass) }
    }

    pub unsafe fn bytecodes(self, method: jmethodID) -> Vec<u8> {
        // SAFETY: GetBytecodes.
        unsafe { list!(self, 75, u8, method) }
    }

    /// As in a class file, from its count on.
    pub unsafe fn constant_pool(self, class: jclass) -> Option<Vec<u8>> {
        let (mut count, mut length, mut bytes) = (0, 0, ptr::null_mut());
        // SAFETY: GetConstantPool, which on success hands over that many bytes.
        unsafe {
            let found = call!(self, 146, class => jclass, &mut count => *mut jint, &mut length => *mut jint, &mut bytes => *mut *mut u8);
            (found && !bytes.is_null()).then(|| {
                let pool =
                    [&(count as u16).to_be_bytes(), slice::from_raw_parts(bytes, length as usize)].concat();
                self.deallocate(bytes.cast());
                pool
            })
        }
    }

    /// With their names.
    pub unsafe fn static_fields(self, class: jclass) -> Vec<(jfieldID, String)> {
        const ACC_STATIC: jint = 0x0008;
        // SAFETY: GetClassFields, GetFieldModifiers and GetFieldName, which on success hands over a C string.
        unsafe {
            let describe = |field: jfieldID| {
                let (mut flags, mut name, none) = (0, ptr::null_mut(), ptr::null_mut());
                let is_named = call!(self, 62, class => jclass, field => jfieldID, &mut flags => *mut jint)
                    && flags & ACC_STATIC != 0
                    && call!(self, 60, class => jclass, field => jfieldID, &mut name => *mut *mut c_char,
                        none => *mut *mut c_char, none => *mut *mut c_char);
                is_named.then(|| (field, self.take_text(name)))
            };
            list!(self, 53, jfieldID, class).into_iter().filter_map(describe).collect()
        }
    }

    pub unsafe fn watch_reads(self, class: jclass, field: jfieldID) -> bool {
        // SAFETY: SetFieldAccessWatch.
        unsafe { call!(self, 41, class => jclass, field => jfieldID) }
    }

    pub unsafe fn unwatch_reads(self, class: jclass, field: jfieldID) {
        // SAFETY: ClearFieldAccessWatch.
        let _ = unsafe { call!(self, 42, class => jclass, field => jfieldID) };
    }

    pub unsafe fn break_at_entry(self, method: jmethodID) {
        // SAFETY: SetBreakpoint.
        let _ = unsafe { call!(self, 38, method => jmethodID, 0 => jlong) };
    }

    /// A local variable of the current thread's innermost frame.
    pub fn local(self, slot: jint) -> Option<jobject> {
        let mut value = ptr::null_mut();
        // SAFETY: GetLocalObject, which checks the slot.
        let found = unsafe {
            call!(self, 21, ptr::null_mut() => jobject, 0 => jint, slot => jint, &mut value => *mut jobject)
        };
        (found && !value.is_null()).then_some(value)
    }
}
