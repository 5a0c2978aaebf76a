//! Records which thread wrote what to standard output and error, so that a milestone can be put on it.

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;

use jni_sys::{JNIEnv, jboolean, jbyteArray, jfieldID, jint, jobject};

use crate::events::Kind;
use crate::journal;

const WRITE_BYTES: &str = "Java_java_io_FileOutputStream_writeBytes";
/// With its length, this much of a write tells it from its neighbours.
const TAIL: usize = 16;

type WriteBytes = unsafe extern "C" fn(*mut JNIEnv, jobject, jbyteArray, jint, jint, jboolean);

static ORIGINAL: OnceLock<WriteBytes> = OnceLock::new();
/// The ids of `FileOutputStream.fd` and `FileDescriptor.fd`, which are valid on every thread.
static FIELDS: OnceLock<Option<[usize; 2]>> = OnceLock::new();

/// What to bind in place of `function`, if this is its symbol.
///
/// # Safety
/// `function` has that symbol, and so the signature that it has had in every release.
pub unsafe fn wrap(symbol: &str, function: *mut c_void) -> Option<*mut c_void> {
    // SAFETY: by the caller's promise.
    let original = (symbol == WRITE_BYTES)
        .then(|| unsafe { std::mem::transmute::<*mut c_void, WriteBytes>(function) })?;
    ORIGINAL.set(original).ok().map(|()| write_bytes as *mut c_void)
}

unsafe extern "C" fn write_bytes(
    env: *mut JNIEnv,
    stream: jobject,
    bytes: jbyteArray,
    offset: jint,
    length: jint,
    append: jboolean,
) {
    // SAFETY: these are the arguments of the native method, and the range is checked before it is read.
    unsafe {
        let jni = &(**env).v1_2;
        if matches!(descriptor_of(env, stream), Some(1 | 2))
            && !bytes.is_null()
            && offset >= 0
            && (1..=(jni.GetArrayLength)(env, bytes) - offset).contains(&length)
        {
            let (mut tail, kept) = ([0; TAIL], length.min(TAIL as jint));
            (jni.GetByteArrayRegion)(env, bytes, offset + length - kept, kept, tail.as_mut_ptr().cast());
            (jni.ExceptionClear)(env);
            journal::record(Kind::Print { length: length as u32, tail: &tail[..kept as usize] });
        }
        if let Some(original) = ORIGINAL.get() {
            original(env, stream, bytes, offset, length, append);
        }
    }
}

/// # Safety
/// The thread is in a native method of `stream`, a `FileOutputStream`.
unsafe fn descriptor_of(env: *mut JNIEnv, stream: jobject) -> Option<jint> {
    // SAFETY: by the caller's promise. A failed look-up's exception is cleared before the next call.
    unsafe {
        let jni = &(**env).v1_2;
        let field = |class: &CStr, signature: &CStr| {
            let class = (jni.FindClass)(env, class.as_ptr());
            (jni.ExceptionClear)(env);
            let id =
                (!class.is_null()).then(|| (jni.GetFieldID)(env, class, c"fd".as_ptr(), signature.as_ptr()));
            (jni.ExceptionClear)(env);
            id.map(|id| id as usize).filter(|&id| id != 0)
        };
        let find = || {
            let descriptor = field(c"java/io/FileOutputStream", c"Ljava/io/FileDescriptor;")?;
            Some([descriptor, field(c"java/io/FileDescriptor", c"I")?])
        };
        let [descriptor, number] = (*FIELDS.get_or_init(find))?;
        let descriptor = (jni.GetObjectField)(env, stream, descriptor as jfieldID);
        (!descriptor.is_null()).then(|| (jni.GetIntField)(env, descriptor, number as jfieldID))
    }
}
