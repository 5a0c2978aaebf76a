//! Gives each class a key, which is kept in its JVMTI tag, and describes it in the journal the first time.

use std::sync::{Mutex, PoisonError};

use jni_sys::jclass;

use super::sources;
use crate::events::{Class, ClassKey, Kind};
use crate::jni::Jni;
use crate::journal;
use crate::jvmti::Jvmti;
use crate::stacks::without_suffix;

const ACC_STATIC: i32 = 0x0008;
const ACC_INTERFACE: i32 = 0x0200;
const ACC_ABSTRACT: i32 = 0x0400;

/// Held from the last look at a tag until it is set, so that keys follow the order of the events.
static COUNT: Mutex<ClassKey> = Mutex::new(0);

/// # Safety
/// `class` is a live reference to a linked class or interface.
pub unsafe fn key(jvmti: Jvmti, jni: Jni, class: jclass) -> Option<ClassKey> {
    // SAFETY: by the caller's promise, which then holds for its supers.
    unsafe {
        let known = || jvmti.tag(class).map(|tag| (tag - 1) as ClassKey);
        if let Some(key) = known() {
            return Some(key);
        }
        jni.scoped(|| {
            let full_name = jvmti.class_name(class)?;
            let name = without_suffix(&full_name);
            let interface = jvmti.class_modifiers(class)? & ACC_INTERFACE != 0;
            let is_default = |&method: &_| {
                jvmti.method_modifiers(method).is_some_and(|flags| flags & (ACC_STATIC | ACC_ABSTRACT) == 0)
            };
            let superclass = jni.checked((jni.functions().GetSuperclass)(jni.env(), class));
            let interfaces = jvmti.interfaces(class).into_iter();
            let shape = Class {
                name,
                hidden: name.len() < full_name.len(),
                interface,
                default_methods: interface && jvmti.methods(class).iter().any(is_default),
                superclass: superclass.and_then(|superclass| key(jvmti, jni, superclass)),
                interfaces: interfaces.filter_map(|interface| key(jvmti, jni, interface)).collect(),
            };
            let location = sources::take(jvmti, jni, class, name.into());

            let mut count = COUNT.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(key) = known() {
                return Some(key);
            }
            let key = *count;
            *count += 1;
            journal::describe(Kind::Class(shape));
            if let Some(location) = &location {
                journal::describe(Kind::Source { class: key, location });
            }
            jvmti.set_tag(class, i64::from(key) + 1);
            Some(key)
        })
    }
}
