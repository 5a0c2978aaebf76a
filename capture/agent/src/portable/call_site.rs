//! Finds the Java code that asked for a class, from the frames below its initializer.

use crate::jvmti::{Frame, Jvmti};
use crate::{jni::Jni, stacks};

const ACC_NATIVE: i32 = 0x0100;
/// Reflection is never this many frames deep.
const DEEPEST: usize = 24;

/// Code that initializes classes on behalf of its caller.
const GO_BETWEENS: [&str; 6] = [
    "java/lang/invoke/",
    "java/lang/reflect/",
    "jdk/internal/reflect/",
    "jdk/internal/misc/Unsafe",
    "sun/reflect/",
    "sun/misc/Unsafe",
];

/// The site as `a.b.C.method(C.java:12)`, given the frame that caused the initialization and its depth.
///
/// # Safety
/// The frame is on the current thread's stack, which is in a native method.
pub unsafe fn find(jvmti: Jvmti, jni: Jni, top: Frame, depth: i32) -> Option<String> {
    // SAFETY: a frame keeps its method and class alive.
    unsafe {
        let is_native =
            |frame: Frame| jvmti.method_modifiers(frame.method).is_some_and(|flags| flags & ACC_NATIVE != 0);
        let is_go_between = |frame: &Frame| {
            let class = jvmti.declaring_class(frame.method).and_then(|class| jvmti.class_name(class));
            class.is_some_and(|class| {
                class == "java/lang/Class" || GO_BETWEENS.iter().any(|prefix| class.starts_with(prefix))
            })
        };
        let caller = is_native(top)
            .then(|| jvmti.frames(depth, DEEPEST).into_iter().find(|frame| !is_go_between(frame)));
        Some(stacks::describe(jvmti, jni, caller.flatten().unwrap_or(top))?.to_string())
    }
}
