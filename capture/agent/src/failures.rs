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
/// The JVM makes their messages from the names of classes and methods.
const NAME_CODE: [&str; 3] =
    ["java/lang/NoClassDefFoundError", "java/lang/ClassNotFoundException", "java/lang/NoSuchMethodError"];
/// Their own `getMessage` or `getCause` is needed, and calls nothing of the program's.
const TRUSTED: [&str; 6] = [
    "java/lang/NullPointerException",
    "java/lang/ExceptionInInitializerError",
    "java/lang/ClassNotFoundException",
    "java/lang/reflect/InvocationTargetException",
    "java/lang/reflect/UndeclaredThrowableException",
    "java/security/PrivilegedActionException",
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
                let name = jvmti.class_name(own_class)?;
                let trusted = if TRUSTED.contains(&&*name) { own_class } else { throwable };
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
    match (NAME_CODE.contains(&exception) && names_code(message)) || KEEPS_MESSAGES.load(Ordering::Relaxed) {
        true => message.chars().take(LONGEST_MESSAGE).collect(),
        false => MASK.into(),
    }
}

/// Whether it has a shape that the JVM gives it. A program can throw these errors with any text.
fn names_code(message: &str) -> bool {
    let is_made_of = |text: &str, marks: &str| {
        text.chars().all(|c| c.is_alphanumeric() || "_$./".contains(c) || marks.contains(c))
    };
    let method = message.strip_prefix('\'').and_then(|rest| rest.strip_suffix(")'"));
    match (message.strip_prefix("Could not initialize class "), method) {
        (Some(class), _) => is_made_of(class, ""),
        (_, Some(method)) => is_made_of(method, " ,([]<>"),
        _ => message.contains(['.', '/']) && is_made_of(message, ""),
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

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_jvms_own_messages_name_code() {
        let own = [
            "Could not initialize class Pool",
            "org/acme/Driver$1",
            "'void a.B.run(int, java.lang.String[])'",
        ];
        let free = [
            "licence key AKIA1234 rejected",
            "hunter2",
            "jdbc:h2:mem.x",
            "Could not initialize class A: key=1",
        ];
        assert_eq!((own.map(super::names_code), free.map(super::names_code)), ([true; 3], [false; 4]));
    }
}
