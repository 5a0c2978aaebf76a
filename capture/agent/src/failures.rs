//! The exceptions that fail initializers. They are kept until the JVM exits and read then, so that reading them
//! initializes nothing that the program would not.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use jni_sys::{jclass, jobject};

use crate::events::{ClassKey, FrameKey, Note};
use crate::jni::Jni;
use crate::journal;
use crate::jvmti::Jvmti;
use crate::stacks::{self, Place};

/// Each one keeps its class loader alive.
const MOST_KEPT: usize = 256;
const MOST_CAUSES: usize = 8;
const MOST_FRAMES: i32 = 64;
const LONGEST_MESSAGE: usize = 2000;
const MASK: &str = "***";
/// The JVM makes their messages from the names of classes and members.
const NAME_CODE: [&str; 4] = [
    "java/lang/NoClassDefFoundError",
    "java/lang/ClassNotFoundException",
    "java/lang/NoSuchMethodError",
    "java/lang/NoSuchFieldError",
];

pub static KEEPS_MESSAGES: AtomicBool = AtomicBool::new(false);
/// With the address of a global reference.
static KEPT: Mutex<Vec<(ClassKey, usize)>> = Mutex::new(Vec::new());

/// `global` makes a global reference to the exception, or gives null.
pub fn keep(class: ClassKey, global: impl FnOnce() -> jobject) {
    let kept = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if kept().len() < MOST_KEPT {
        let exception = global();
        kept().extend((!exception.is_null()).then_some((class, exception as usize)));
    }
}

pub fn note_all(jvmti: Jvmti, jni: Jni) {
    let kept = std::mem::take(&mut *KEPT.lock().unwrap_or_else(PoisonError::into_inner));
    for (class, exception) in kept {
        // SAFETY: it is a global reference to a `Throwable`, and so is each cause.
        jni.scoped(|| unsafe {
            let (throwable, mut exception) = (jni.class(c"java/lang/Throwable")?, exception as jobject);
            for _ in 0..=MOST_CAUSES {
                let own_class = (jni.functions().GetObjectClass)(jni.env(), exception);
                // The program's own code must not run this late: it could wait for a thread that is stuck.
                let trusted = if jvmti.class_loader(own_class).is_none() { own_class } else { throwable };
                let name = jvmti.class_name(own_class)?;
                let message = jni.call(exception, trusted, c"getMessage", c"()Ljava/lang/String;");
                let message =
                    message.and_then(|message| jni.text(message)).map(|message| shown(&name, &message));
                let frames = frames_of(jni, exception, throwable).unwrap_or_default();
                journal::note(Note::Thrown { class, exception: &name, message: message.as_deref(), frames });
                exception = jni.call(exception, trusted, c"getCause", c"()Ljava/lang/Throwable;")?;
            }
            Some(())
        });
    }
}

fn shown(exception: &str, message: &str) -> String {
    let names_code = NAME_CODE.contains(&exception) && !message.contains([':', '=', '@']);
    match names_code || KEEPS_MESSAGES.load(Ordering::Relaxed) {
        true => message.chars().take(LONGEST_MESSAGE).collect(),
        false => MASK.into(),
    }
}

/// # Safety
/// `exception` is a live instance of `throwable`.
unsafe fn frames_of(jni: Jni, exception: jobject, throwable: jclass) -> Option<Vec<FrameKey>> {
    const NATIVE_LINE: i32 = -2;
    let (functions, env) = (jni.functions(), jni.env());
    // SAFETY: the method returns an array of `StackTraceElement`s, which have had these fields in every release.
    unsafe {
        let trace = jni.call(exception, throwable, c"getStackTrace", c"()[Ljava/lang/StackTraceElement;")?;
        let key = |index| {
            let element = jni.checked((functions.GetObjectArrayElement)(env, trace, index))?;
            let class = (functions.GetObjectClass)(env, element);
            let line =
                jni.checked((functions.GetFieldID)(env, class, c"lineNumber".as_ptr(), c"I".as_ptr()))?;
            let line = (functions.GetIntField)(env, element, line);
            Some(stacks::new_key(&Place {
                class: jni.text_field(element, c"declaringClass")?,
                method: jni.text_field(element, c"methodName")?,
                file: jni.text_field(element, c"fileName"),
                line: line.try_into().ok(),
                native: line == NATIVE_LINE,
            }))
        };
        let length = (functions.GetArrayLength)(env, trace).min(MOST_FRAMES);
        Some((0..length).filter_map(|index| jni.scoped(|| key(index))).collect())
    }
}
