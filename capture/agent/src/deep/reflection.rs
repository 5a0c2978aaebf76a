//! Reflection and handles read a field through `Unsafe`, which is no JVMTI event. So making an accessor counts as a read.

use jni_sys::{jclass, jint, jmethodID};

use crate::jni::Jni;
use crate::jvmti::Jvmti;

const LOOKUP: &str = "java/lang/invoke/MethodHandles$Lookup";

/// The methods that make one in JDK 8 to 25: class, name, the start of the signature, and the slot of the `Field` or
/// `MemberName`.
const MAKERS: [(&str, &str, &str, jint); 5] = [
    ("java/lang/reflect/Field", "acquireFieldAccessor", "(", 0),
    ("java/lang/reflect/Field", "acquireOverrideFieldAccessor", "(", 0),
    ("sun/misc/Unsafe", "staticFieldOffset", "(Ljava/lang/reflect/Field;", 1),
    (LOOKUP, "getDirectFieldCommon", "(BLjava/lang/Class;Ljava/lang/invoke/MemberName;", 3),
    (LOOKUP, "getFieldVarHandleCommon", "(BBLjava/lang/Class;Ljava/lang/invoke/MemberName;", 4),
];

/// # Safety
/// `method` is live.
unsafe fn slot_in(jvmti: Jvmti, method: jmethodID) -> Option<jint> {
    // SAFETY: by the caller's promise.
    let (name, signature) = unsafe { jvmti.method_name(method) }?;
    MAKERS.iter().find(|maker| maker.1 == name && signature.starts_with(maker.2)).map(|maker| maker.3)
}

/// # Safety
/// `class` is a live reference to the boot loader's class of that name.
pub unsafe fn set_breakpoints(jvmti: Jvmti, class: jclass, name: &str) {
    if MAKERS.iter().any(|maker| maker.0 == name) {
        // SAFETY: by the caller's promise.
        unsafe {
            let makers = jvmti.methods(class).into_iter().filter(|&method| slot_in(jvmti, method).is_some());
            makers.for_each(|method| jvmti.break_at_entry(method));
        }
    }
}

/// The names of the class and the field.
///
/// # Safety
/// The thread is at a breakpoint in `method`.
pub unsafe fn field_asked_for(jvmti: Jvmti, jni: Jni, method: jmethodID) -> Option<(String, String)> {
    // SAFETY: by the caller's promise. Both kinds of object have these fields.
    jni.scoped(|| unsafe {
        let member = jvmti.local(slot_in(jvmti, method)?)?;
        Some((
            jvmti.class_name(jni.field(member, c"clazz", c"Ljava/lang/Class;")?)?,
            jni.text_field(member, c"name")?,
        ))
    })
}
