//! The classes that rewritten initializers call. They are in `java.lang`, which every module reaches, and
//! every loader but a sandbox's.
//!
//! JVMTI shows no stack while the JVM boots. So a class that loads then gets a subclass of the hook for itself,
//! whose `enter` passes on a number that stands for the class.

use std::ffi::{CStr, CString, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use jni_sys::JNINativeMethod;

use super::initializers;
use crate::jni::Jni;

pub const NAME: &str = "java/lang/ClinitHook";
pub const BINARY_NAME: &CStr = c"java.lang.ClinitHook";

const PUBLIC_SUPER_SYNTHETIC: u16 = 0x1021;
const PUBLIC_STATIC: u16 = 0x0009;
const NATIVE: u16 = 0x0100;
const ENTER_NUMBERED: (&CStr, &CStr) = (c"enterNumbered", c"(I)V");

static TRIED: AtomicBool = AtomicBool::new(false);
static DEFINED: AtomicBool = AtomicBool::new(false);
static NUMBERED: Mutex<Vec<CString>> = Mutex::new(Vec::new());

pub fn is_defined() -> bool {
    DEFINED.load(Ordering::Acquire)
}

/// For the binding of the JDK's first native method. With none of its code on the stack, as at the VM's start,
/// HotSpot would print a warning about natives registered in `java.base`.
pub fn define_once(jni: Jni) {
    if TRIED.swap(true, Ordering::AcqRel) {
        return;
    }
    let natives = [
        ((c"enter", c"()V"), initializers::enter as *mut c_void),
        (ENTER_NUMBERED, initializers::enter_numbered as *mut c_void),
        ((c"exit", c"()V"), initializers::exit as *mut c_void),
        ((c"thrown", c"(Ljava/lang/Throwable;)Ljava/lang/Throwable;"), initializers::thrown as *mut c_void),
    ];
    let mut file = ClassFile::new(NAME, "java/lang/Object");
    natives.iter().for_each(|&(method, _)| file.method(method, None));
    let Some(class) = jni.define_in_boot_loader(&file.finish()) else { return };
    let natives = natives.map(|((name, signature), function)| JNINativeMethod {
        name: name.as_ptr().cast_mut(),
        signature: signature.as_ptr().cast_mut(),
        fnPtr: function,
    });
    // SAFETY: each function has the signature of its method.
    unsafe { (jni.functions().RegisterNatives)(jni.env(), class, natives.as_ptr(), natives.len() as i32) };
    DEFINED.store(jni.succeeded(), Ordering::Release);
}

/// A hook for one class of the boot loader, which is yet to be defined.
pub struct Numbered {
    pub name: String,
    number: i16,
}

impl Numbered {
    pub fn reserve(class: &CStr) -> Option<Self> {
        let mut classes = NUMBERED.lock().unwrap_or_else(PoisonError::into_inner);
        let number = classes.len().try_into().ok()?;
        classes.push(class.into());
        Some(Self { name: format!("{NAME}${number}"), number })
    }

    pub fn class_of(number: i32) -> Option<CString> {
        NUMBERED.lock().unwrap_or_else(PoisonError::into_inner).get(usize::try_from(number).ok()?).cloned()
    }

    pub fn define(&self, jni: Jni) -> Option<()> {
        const SIPUSH: u8 = 0x11;
        const INVOKESTATIC: u8 = 0xb8;
        const RETURN: u8 = 0xb1;
        let mut file = ClassFile::new(&self.name, NAME);
        let ([n1, n2], [m1, m2]) = (self.number.to_be_bytes(), file.inherited(ENTER_NUMBERED).to_be_bytes());
        file.method((c"enter", c"()V"), Some(&[SIPUSH, n1, n2, INVOKESTATIC, m1, m2, RETURN]));
        jni.define_in_boot_loader(&file.finish()).map(drop)
    }
}

/// Just enough of JVMS 4.1 for a class of static methods with no branches.
#[derive(Default)]
struct ClassFile {
    pool: Vec<u8>,
    constants: u16,
    this: u16,
    superclass: u16,
    methods: Vec<u8>,
    method_count: u16,
}

impl ClassFile {
    const UTF8: u8 = 1;
    const CLASS: u8 = 7;
    const METHOD: u8 = 10;
    const NAME_AND_TYPE: u8 = 12;

    fn new(name: &str, superclass: &str) -> Self {
        let mut file = Self::default();
        [file.this, file.superclass] = [name, superclass].map(|name| {
            let name = file.text(name.as_bytes());
            file.constant(Self::CLASS, &[name])
        });
        file
    }

    fn constant(&mut self, tag: u8, fields: &[u16]) -> u16 {
        self.pool.push(tag);
        put(&mut self.pool, fields);
        self.constants += 1;
        self.constants
    }

    fn text(&mut self, text: &[u8]) -> u16 {
        let index = self.constant(Self::UTF8, &[text.len() as u16]);
        self.pool.extend(text);
        index
    }

    fn inherited(&mut self, (name, signature): (&CStr, &CStr)) -> u16 {
        let parts = [name, signature].map(|part| self.text(part.to_bytes()));
        let name_and_type = self.constant(Self::NAME_AND_TYPE, &parts);
        self.constant(Self::METHOD, &[self.superclass, name_and_type])
    }

    /// One with no code is native. Code has one slot of stack and no locals.
    fn method(&mut self, (name, signature): (&CStr, &CStr), code: Option<&[u8]>) {
        let [name, signature] = [name, signature].map(|part| self.text(part.to_bytes()));
        self.method_count += 1;
        let Some(code) = code else {
            return put(&mut self.methods, &[PUBLIC_STATIC | NATIVE, name, signature, 0]);
        };
        let (attribute, length) = (self.text(b"Code"), code.len() as u16);
        put(&mut self.methods, &[PUBLIC_STATIC, name, signature, 1]);
        put(&mut self.methods, &[attribute, 0, length + 12, 1, 0, 0, length]);
        self.methods.extend(code);
        put(&mut self.methods, &[0, 0]);
    }

    fn finish(self) -> Vec<u8> {
        const JAVA_8: u16 = 52;
        let mut bytes = Vec::new();
        put(&mut bytes, &[0xcafe, 0xbabe, 0, JAVA_8, self.constants + 1]);
        bytes.extend(self.pool);
        put(&mut bytes, &[PUBLIC_SUPER_SYNTHETIC, self.this, self.superclass, 0, 0, self.method_count]);
        bytes.extend(self.methods);
        put(&mut bytes, &[0]);
        bytes
    }
}

fn put(bytes: &mut Vec<u8>, words: &[u16]) {
    bytes.extend(words.iter().flat_map(|word| word.to_be_bytes()));
}
