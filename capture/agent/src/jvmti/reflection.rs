//! What JVMTI tells of classes, methods and frames. Each reference or id that is passed in must be live, and
//! each reference that comes back is local.

use std::ffi::{CStr, c_char};
use std::{mem, ptr};

use jni_sys::{jclass, jint, jlong, jmethodID, jobject};

use super::Jvmti;

const PHASE_LIVE: jint = 4;
const MAJOR_VERSION: jint = 0x0fff_0000;

/// A `jvmtiFrameInfo`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Frame {
    pub method: jmethodID,
    /// The offset in its bytecode, or -1 if it is native.
    pub location: jlong,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct LineEntry {
    start: jlong,
    line: jint,
}

/// Reads the JVM's modified UTF-8.
pub fn decode(text: &CStr) -> String {
    cesu8::from_java_cesu8(text.to_bytes()).unwrap_or_else(|_| text.to_string_lossy()).into_owned()
}

impl Jvmti {
    /// Whether the JVM has booted.
    pub fn is_live(self) -> bool {
        let mut phase = 0;
        // SAFETY: GetPhase.
        unsafe { call!(self, 133, &mut phase => *mut jint) && phase == PHASE_LIVE }
    }

    pub fn has_modules(self) -> bool {
        let mut version = 0;
        // SAFETY: GetVersionNumber.
        unsafe { call!(self, 88, &mut version => *mut jint) && (version & MAJOR_VERSION) >> 16 >= 9 }
    }

    /// A copy in memory that the JVM will free, and its length.
    pub fn hand_over(self, bytes: &[u8]) -> Option<(*mut u8, jint)> {
        let (length, mut copy) = (jint::try_from(bytes.len()).ok()?, ptr::null_mut());
        // SAFETY: Allocate, which on success gives that many bytes.
        unsafe {
            (call!(self, 46, length.into() => jlong, &mut copy => *mut *mut u8) && !copy.is_null()).then(
                || {
                    copy.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                    (copy, length)
                },
            )
        }
    }

    /// Frames of the current thread, from `depth` outwards. There are none while the JVM boots.
    pub fn frames(self, depth: jint, most: usize) -> Vec<Frame> {
        let mut frames = Vec::with_capacity(most);
        // SAFETY: null stands for the current thread.
        unsafe { self.stack_of(ptr::null_mut(), depth, &mut frames) };
        frames
    }

    /// Fills `frames` up to its capacity, and says whether the JVM gave the stack.
    pub unsafe fn stack_of(self, thread: jobject, depth: jint, frames: &mut Vec<Frame>) -> bool {
        let mut count = 0;
        // SAFETY: GetStackTrace, which writes `count` frames and no more than there is room for.
        unsafe {
            let found = call!(self, 104, thread => jobject, depth => jint, frames.capacity() as jint => jint,
                frames.as_mut_ptr() => *mut Frame, &mut count => *mut jint);
            frames.set_len(if found { count as usize } else { 0 });
            found
        }
    }

    pub unsafe fn tag(self, object: jobject) -> Option<jlong> {
        // SAFETY: GetTag.
        unsafe { get!(self, 106, object, jlong) }.filter(|&tag| tag != 0)
    }

    pub unsafe fn set_tag(self, object: jobject, tag: jlong) {
        // SAFETY: SetTag.
        let _ = unsafe { call!(self, 107, object => jobject, tag => jlong) };
    }

    /// With slashes.
    pub unsafe fn class_name(self, class: jclass) -> Option<String> {
        let mut signature = ptr::null_mut();
        // SAFETY: GetClassSignature, which on success hands over a C string.
        let signature = unsafe {
            call!(self, 48, class => jclass, &mut signature => *mut *mut c_char, ptr::null_mut() => *mut *mut c_char)
                .then(|| self.take_text(signature))?
        };
        Some(signature.strip_prefix('L')?.strip_suffix(';')?.into())
    }

    pub unsafe fn source_file(self, class: jclass) -> Option<String> {
        // SAFETY: GetSourceFileName, which on success hands over a C string.
        unsafe { get!(self, 50, class, *mut c_char).map(|name| self.take_text(name)) }
    }

    pub unsafe fn class_modifiers(self, class: jclass) -> Option<jint> {
        // SAFETY: GetClassModifiers.
        unsafe { get!(self, 51, class, jint) }
    }

    pub unsafe fn methods(self, class: jclass) -> Vec<jmethodID> {
        // SAFETY: GetClassMethods.
        unsafe { list!(self, 52, jmethodID, class) }
    }

    pub unsafe fn interfaces(self, class: jclass) -> Vec<jclass> {
        // SAFETY: GetImplementedInterfaces.
        unsafe { list!(self, 54, jclass, class) }
    }

    /// None for the boot loader.
    pub unsafe fn class_loader(self, class: jclass) -> Option<jobject> {
        // SAFETY: GetClassLoader.
        unsafe { get!(self, 57, class, jobject) }.filter(|loader| !loader.is_null())
    }

    /// With its signature.
    pub unsafe fn method_name(self, method: jmethodID) -> Option<(String, String)> {
        let (mut name, mut signature) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: GetMethodName, which on success hands over two C strings.
        unsafe {
            call!(self, 64, method => jmethodID, &mut name => *mut *mut c_char,
                &mut signature => *mut *mut c_char, ptr::null_mut() => *mut *mut c_char)
            .then(|| (self.take_text(name), self.take_text(signature)))
        }
    }

    pub unsafe fn declaring_class(self, method: jmethodID) -> Option<jclass> {
        // SAFETY: GetMethodDeclaringClass.
        unsafe { get!(self, 65, method, jclass) }
    }

    pub unsafe fn method_modifiers(self, method: jmethodID) -> Option<jint> {
        // SAFETY: GetMethodModifiers.
        unsafe { get!(self, 66, method, jint) }
    }

    /// Each offset at which a line begins, with that line.
    pub unsafe fn lines(self, method: jmethodID) -> Vec<(u32, u32)> {
        // SAFETY: GetLineNumberTable.
        let table = unsafe { list!(self, 70, LineEntry, method) };
        table.into_iter().map(|entry| (entry.start as u32, entry.line as u32)).collect()
    }

    pub unsafe fn line(self, frame: Frame) -> Option<u32> {
        // SAFETY: the method is live.
        let before = unsafe { self.lines(frame.method) }
            .into_iter()
            .filter(|&(start, _)| jlong::from(start) <= frame.location);
        before.max_by_key(|&(start, _)| start).map(|(_, line)| line)
    }

    pub(super) unsafe fn take_text(self, text: *mut c_char) -> String {
        // SAFETY: the caller got the C string from this environment.
        unsafe {
            let decoded = decode(CStr::from_ptr(text));
            self.deallocate(text.cast());
            decoded
        }
    }
}
