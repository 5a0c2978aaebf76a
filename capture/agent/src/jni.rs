//! The JNI calls that the agent shares. None leaves an exception pending.

use std::ffi::CStr;
use std::ptr;

use jni_sys::{JNIEnv, JNINativeInterface__1_2, jclass, jint, jobject, jvalue};

/// More local references than any one step makes.
const LOCAL_REFERENCES: jint = 256;

/// The current thread's environment, for the length of one native call or callback.
#[derive(Clone, Copy)]
pub struct Jni(*mut JNIEnv);

impl Jni {
    /// # Safety
    /// `env` is null or this thread's, which is in native code with no exception pending.
    pub unsafe fn new(env: *mut JNIEnv) -> Option<Self> {
        (!env.is_null()).then_some(Self(env))
    }

    pub fn env(self) -> *mut JNIEnv {
        self.0
    }

    pub fn functions(self) -> &'static JNINativeInterface__1_2 {
        // SAFETY: the table outlives every thread.
        unsafe { &(**self.0).v1_2 }
    }

    /// Clears the exception of the last call, if it threw.
    pub fn succeeded(self) -> bool {
        // SAFETY: both calls are allowed at any time.
        unsafe {
            let threw = (self.functions().ExceptionCheck)(self.0);
            if threw {
                (self.functions().ExceptionClear)(self.0);
            }
            !threw
        }
    }

    pub fn checked<T>(self, result: *mut T) -> Option<*mut T> {
        (self.succeeded() && !result.is_null()).then_some(result)
    }

    /// Frees the local references that `step` makes, so it must return none.
    pub fn scoped<T>(self, step: impl FnOnce() -> Option<T>) -> Option<T> {
        // SAFETY: the frame is popped only if it was pushed.
        unsafe {
            if (self.functions().PushLocalFrame)(self.0, LOCAL_REFERENCES) != 0 {
                self.succeeded();
                return None;
            }
            let result = step();
            (self.functions().PopLocalFrame)(self.0, ptr::null_mut());
            result
        }
    }

    pub fn define_in_boot_loader(self, class: &[u8]) -> Option<jclass> {
        // SAFETY: null stands for the boot loader.
        unsafe { self.define(ptr::null_mut(), class) }
    }

    /// # Safety
    /// `loader` is null or a live class loader.
    pub unsafe fn define(self, loader: jobject, class: &[u8]) -> Option<jclass> {
        let (bytes, length) = (class.as_ptr().cast(), class.len().try_into().ok()?);
        // SAFETY: the bytes have that length, and the name may be left to the class file.
        self.checked(unsafe { (self.functions().DefineClass)(self.0, ptr::null(), loader, bytes, length) })
    }

    /// Whether a loader finds the class of this binary name. It alone of these calls runs the program's code.
    ///
    /// # Safety
    /// `loader` is a live class loader.
    pub unsafe fn can_load(self, loader: jobject, name: &CStr) -> bool {
        let (jni, signature) =
            (self.functions(), c"(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");
        // SAFETY: the class of a class is `Class`, and the arguments are those of its `forName`.
        let find = || unsafe {
            let class = (jni.GetObjectClass)(self.0, (jni.GetObjectClass)(self.0, loader));
            let for_name = self.checked((jni.GetStaticMethodID)(
                self.0,
                class,
                c"forName".as_ptr(),
                signature.as_ptr(),
            ))?;
            let name = self.checked((jni.NewStringUTF)(self.0, name.as_ptr()))?;
            let arguments = [jvalue { l: name }, jvalue { z: false }, jvalue { l: loader }];
            self.checked((jni.CallStaticObjectMethodA)(self.0, class, for_name, arguments.as_ptr())).map(drop)
        };
        self.scoped(find).is_some()
    }

    /// # Safety
    /// `object` is a live reference, and `signature` is that of a reference type.
    pub unsafe fn field(self, object: jobject, name: &CStr, signature: &CStr) -> Option<jobject> {
        let jni = self.functions();
        // SAFETY: by the caller's promise.
        unsafe {
            let class = (jni.GetObjectClass)(self.0, object);
            let field = self.checked((jni.GetFieldID)(self.0, class, name.as_ptr(), signature.as_ptr()))?;
            self.checked((jni.GetObjectField)(self.0, object, field))
        }
    }

    /// # Safety
    /// `object` is a live reference.
    pub unsafe fn text_field(self, object: jobject, name: &CStr) -> Option<String> {
        // SAFETY: the field is a string.
        unsafe { self.text(self.field(object, name, c"Ljava/lang/String;")?) }
    }

    /// # Safety
    /// `string` is a live string.
    pub unsafe fn text(self, string: jobject) -> Option<String> {
        let jni = self.functions();
        // SAFETY: the buffer has the string's length.
        unsafe {
            let length = (jni.GetStringLength)(self.0, string);
            let mut units = vec![0; length as usize];
            (jni.GetStringRegion)(self.0, string, 0, length, units.as_mut_ptr());
            self.succeeded().then(|| String::from_utf16_lossy(&units))
        }
    }

    /// One of the JDK's classes, which is initialized by this.
    pub fn class(self, name: &CStr) -> Option<jclass> {
        // SAFETY: the name is a C string.
        self.checked(unsafe { (self.functions().FindClass)(self.0, name.as_ptr()) })
    }

    /// Calls a method without parameters as `class` has it, whatever a subclass makes of it.
    ///
    /// # Safety
    /// `object` is a live instance of `class`, and the method returns a reference.
    pub unsafe fn call(
        self,
        object: jobject,
        class: jclass,
        name: &CStr,
        signature: &CStr,
    ) -> Option<jobject> {
        let jni = self.functions();
        // SAFETY: by the caller's promise.
        unsafe {
            let method = self.checked((jni.GetMethodID)(self.0, class, name.as_ptr(), signature.as_ptr()))?;
            self.checked((jni.CallNonvirtualObjectMethodA)(self.0, object, class, method, ptr::null()))
        }
    }
}
