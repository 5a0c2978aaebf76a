//! What JVMTI tells of classes, methods and frames. Each reference or id that is passed in must be live, and
//! each reference that comes back is local.

use std::ffi::{CStr, c_char};
use std::{mem, ptr, slice};

use jni_sys::{jclass, jint, jlong, jmethodID, jobject};

use super::Jvmti;

const PHASE_LIVE: jint = 4;
const MAJOR_VERSION: jint = 0x0fff_0000;

/// A `jvmtiFrameInfo`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Frame {
    pub method: jmethodID,
    location: jlong,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct LineEntry {
    start: jlong,
    line: jint,
}

/// Calls a function that takes one thing and gives one.
macro_rules! get {
    ($jvmti:expr, $number:literal, $subject:expr, $type:ty) => {{
        let mut value: $type = mem::zeroed();
        call!($jvmti, $number, $subject.cast() => *mut (), &mut value => *mut $type).then_some(value)
    }};
}

/// Calls a function that takes one thing and hands over an array.
macro_rules! list {
    ($jvmti:expr, $number:literal, $subject:expr, $type:ty) => {{
        let (mut count, mut array) = (0, ptr::null_mut());
        let mut items = Vec::new();
        if call!($jvmti, $number, $subject.cast() => *mut (), &mut count => *mut jint, &mut array => *mut *mut $type)
            && !array.is_null()
        {
            items.extend_from_slice(slice::from_raw_parts(array, count as usize));
            $jvmti.deallocate(array.cast());
        }
        items
    }};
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
        let (mut frames, mut count) = (vec![Frame { method: ptr::null_mut(), location: 0 }; most], 0);
        // SAFETY: GetStackTrace, with room for that many frames.
        let found = unsafe {
            call!(self, 104, ptr::null_mut() => jobject, depth => jint, most as jint => jint,
                frames.as_mut_ptr() => *mut Frame, &mut count => *mut jint)
        };
        frames.truncate(if found { count as usize } else { 0 });
        frames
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
        unsafe { list!(self, 52, class, jmethodID) }
    }

    pub unsafe fn interfaces(self, class: jclass) -> Vec<jclass> {
        // SAFETY: GetImplementedInterfaces.
        unsafe { list!(self, 54, class, jclass) }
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

    pub unsafe fn line(self, frame: Frame) -> Option<jint> {
        // SAFETY: GetLineNumberTable.
        let table = unsafe { list!(self, 70, frame.method, LineEntry) };
        let before = table.into_iter().filter(|entry| entry.start <= frame.location);
        before.max_by_key(|entry| entry.start).map(|entry| entry.line)
    }

    unsafe fn take_text(self, text: *mut c_char) -> String {
        // SAFETY: the caller got the C string from this environment.
        unsafe {
            let decoded = decode(CStr::from_ptr(text));
            self.deallocate(text.cast());
            decoded
        }
    }
}
