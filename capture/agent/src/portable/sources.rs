//! Where classes came from. It reads fields, since a method could initialize classes that the program would not.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use jni_sys::{jclass, jobject};

use crate::jni::Jni;
use crate::jvmti::Jvmti;

static SOURCES: Mutex<Sources> =
    Mutex::new(Sources { tags: 0, paths: BTreeMap::new(), classes: BTreeMap::new() });

/// Loaders and protection domains are known by their JVMTI tags.
struct Sources {
    tags: i64,
    paths: BTreeMap<i64, Option<String>>,
    /// The domain of each class that has not been introduced, by its loader and name.
    classes: BTreeMap<(i64, String), i64>,
}

fn with<T>(step: impl FnOnce(&mut Sources) -> T) -> T {
    step(&mut SOURCES.lock().unwrap_or_else(PoisonError::into_inner))
}

/// # Safety
/// The references are those of a class that is being loaded.
pub unsafe fn note(jvmti: Jvmti, jni: Jni, loader: jobject, name: String, domain: jobject) {
    if loader.is_null() || domain.is_null() {
        return;
    }
    // SAFETY: by the caller's promise.
    unsafe {
        let [loader_tag, domain_tag] = with(|sources| {
            [loader, domain].map(|object| {
                jvmti.tag(object).unwrap_or_else(|| {
                    sources.tags += 1;
                    jvmti.set_tag(object, sources.tags);
                    sources.tags
                })
            })
        });
        if !with(|sources| sources.paths.contains_key(&domain_tag)) {
            let path = jni.scoped(|| {
                let source = jni.field(domain, c"codesource", c"Ljava/security/CodeSource;")?;
                jni.text_field(jni.field(source, c"location", c"Ljava/net/URL;")?, c"file")
            });
            with(|sources| sources.paths.insert(domain_tag, path));
        }
        with(|sources| sources.classes.insert((loader_tag, name), domain_tag));
    }
}

/// The path of its jar or folder, or the name of its module.
///
/// # Safety
/// `class` is a live reference.
pub unsafe fn take(jvmti: Jvmti, jni: Jni, class: jclass, name: String) -> Option<String> {
    // SAFETY: by the caller's promise.
    unsafe {
        let loader = jvmti.class_loader(class);
        let path = loader.and_then(|loader| jvmti.tag(loader)).and_then(|loader| {
            with(|sources| {
                let domain = sources.classes.remove(&(loader, name))?;
                sources.paths.get(&domain)?.clone()
            })
        });
        if path.is_some() || !jvmti.has_modules() {
            return path;
        }
        if !jvmti.is_live() {
            return loader.is_none().then(|| "java.base".into());
        }
        jni.text_field(jni.field(class, c"module", c"Ljava/lang/Module;")?, c"name")
    }
}
