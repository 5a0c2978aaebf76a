//! Notes who reads the static fields that initializers set, outside the JDK's boot loader.
//!
//! A read from within an initializer may serve only another field that nobody reads. So each statement that reads a field
//! is noted, and its watch stays until a read from elsewhere.

use std::sync::atomic::Ordering;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use foldhash::{HashMap, HashSet};
use jni_sys::{JNIEnv, jclass, jfieldID, jlong, jmethodID, jobject};

use super::reflection;
use crate::events::Note;
use crate::jni::Jni;
use crate::journal;
use crate::jvmti::{Frame, Jvmti, Notification, capability};
use crate::stacks::{self, INITIALIZER};

pub const CAPABILITIES: u128 = super::DESCRIBING_CODE
    | capability::FIELD_ACCESS_EVENTS
    | capability::BREAKPOINT_EVENTS
    | capability::ACCESS_LOCAL_VARIABLES;

/// What one field's reads may cost, which is about a second. A read in an initializer's own code costs one, and one
/// that needs the stack costs `WALK`.
const PATIENCE: u32 = 1_000_000;
const WALK: u32 = 100;
const DEEPEST: usize = 256;
/// Enough to get past the JDK's reflection.
const REFLECTIVE_FRAMES: usize = 16;

/// Nothing calls into the JVM while holding it.
static WATCHES: LazyLock<Mutex<Watches>> = LazyLock::new(Mutex::default);

/// Methods and fields are known by the address that is their id.
#[derive(Default)]
struct Watches {
    /// With the offset of each statement in the running code, and whether it is there for a field.
    initializers: HashMap<usize, Vec<(jlong, bool)>>,
    fields: HashMap<usize, Watch>,
    /// Those that no reflection has asked for yet.
    names: HashSet<(String, String)>,
}

struct Watch {
    class: String,
    field: String,
    cost: u32,
    /// The places in initializers that have read it.
    noted: HashSet<(usize, jlong)>,
}

impl Watches {
    /// The innermost frame of a watched initializer, if its statement is there for a field.
    fn serving_a_field(&self, stack: &[Frame]) -> Option<Frame> {
        let (frame, statements) =
            stack.iter().find_map(|frame| Some((frame, self.initializers.get(&(frame.method as usize))?)))?;
        let begun = &statements[..statements.partition_point(|&(offset, _)| offset <= frame.location)];
        begun.last()?.1.then_some(*frame)
    }
}

fn watches() -> MutexGuard<'static, Watches> {
    WATCHES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn notifications() -> [(Notification, usize); 3] {
    [
        (Notification::ClassPrepare, class_prepare as *const () as usize),
        (Notification::FieldAccess, field_access as *const () as usize),
        (Notification::Breakpoint, breakpoint as *const () as usize),
    ]
}

/// For JVMTI's `VMInit`: the classes that were prepared while the JVM booted.
pub fn start(jvmti: Jvmti, jni: Jni) {
    jni.scoped(|| {
        let classes = jvmti.loaded_classes();
        // SAFETY: the references are this frame's. JVMTI gives no members of a class that is not prepared.
        unsafe {
            (jni.functions().EnsureLocalCapacity)(jni.env(), 2 * classes.len() as i32);
            jni.succeeded();
            classes.into_iter().for_each(|class| _ = jni.scoped(|| watch(jvmti, class)));
        }
        Some(())
    });
}

unsafe extern "C" fn class_prepare(jvmti: Jvmti, _: *mut JNIEnv, _: jobject, class: jclass) {
    if jvmti.is_live() {
        // SAFETY: the arguments of a callback are valid until it returns.
        unsafe { watch(jvmti, class) };
    }
}

/// # Safety
/// `class` is a live reference.
unsafe fn watch(jvmti: Jvmti, class: jclass) -> Option<()> {
    // SAFETY: by the caller's promise.
    unsafe {
        let name = jvmti.class_name(class)?;
        if jvmti.class_loader(class).is_none() {
            reflection::set_breakpoints(jvmti, class, &name);
            return None;
        }
        let is_initializer =
            |&method: &_| jvmti.method_name(method).is_some_and(|(name, _)| name == INITIALIZER);
        let initializer = jvmti.methods(class).into_iter().find(is_initializer)?;
        let statements = super::statements(jvmti, class, &name, initializer)?;
        let touched: HashSet<_> =
            statements.iter().flat_map(|statement| statement.sets.iter().chain(&statement.fills)).collect();
        let mut is_watched = true;
        for (id, field) in jvmti.static_fields(class).into_iter().filter(|(_, field)| touched.contains(field))
        {
            watches().names.insert((name.clone(), field.clone()));
            watches().fields.insert(
                id as usize,
                Watch { class: name.clone(), field, cost: 0, noted: HashSet::default() },
            );
            is_watched &= jvmti.watch_reads(class, id);
        }
        let shift = stacks::INITIALIZER_SHIFT.load(Ordering::Relaxed);
        let purposes = statements.iter().map(|statement| {
            ((statement.offset + shift).into(), !statement.sets.is_empty() || statement.fills.is_some())
        });
        watches().initializers.insert(initializer as usize, purposes.collect());
        journal::note(Note::Initializer { class: &name, is_watched, statements });
        Some(())
    }
}

unsafe extern "C" fn field_access(
    jvmti: Jvmti,
    env: *mut JNIEnv,
    _: jobject,
    method: jmethodID,
    location: jlong,
    class: jclass,
    _: jobject,
    id: jfieldID,
) {
    let is_direct = watches().initializers.contains_key(&(method as usize));
    let stack = if is_direct { vec![Frame { method, location }] } else { jvmti.frames(0, DEEPEST) };
    let mut watches = watches();
    let within = watches.serving_a_field(&stack);
    let Some(watch) = watches.fields.get_mut(&(id as usize)) else { return };
    watch.cost += if is_direct { 1 } else { WALK };
    let is_new = within.is_none_or(|frame| watch.noted.insert((frame.method as usize, frame.location)));
    let is_too_costly = within.is_some() && watch.cost > PATIENCE;
    if !is_new && !is_too_costly {
        return;
    }
    let (owner, field) = (watch.class.clone(), watch.field.clone());
    let is_over = within.is_none() || is_too_costly;
    if is_over {
        watches.fields.remove(&(id as usize));
    }
    drop(watches);
    // SAFETY: the arguments of a callback are valid until it returns, and the frames are this thread's.
    unsafe {
        let Some(jni) = Jni::new(env) else { return };
        let keys = |frames: &[Frame]| stacks::keys(frames, |frame| stacks::describe(jvmti, jni, frame));
        let (frames, initializer) = (keys(&[Frame { method, location }]), keys(within.as_slice()).pop());
        journal::note(Note::Read { class: &owner, field: &field, frames, initializer, by_name: false });
        if is_too_costly {
            journal::note(Note::Unwatched { class: &owner, field: &field });
        }
        if is_over {
            jvmti.unwatch_reads(class, id);
        }
    }
}

unsafe extern "C" fn breakpoint(jvmti: Jvmti, env: *mut JNIEnv, _: jobject, method: jmethodID, _: jlong) {
    // SAFETY: the arguments of a callback are valid until it returns, and the frames are this thread's.
    unsafe {
        let Some(jni) = Jni::new(env) else { return };
        let Some(names) = reflection::field_asked_for(jvmti, jni, method) else { return };
        if watches().names.remove(&names) {
            let frames = stacks::keys(&jvmti.frames(0, REFLECTIVE_FRAMES), |frame| {
                stacks::describe(jvmti, jni, frame)
            });
            journal::note(Note::Read {
                class: &names.0,
                field: &names.1,
                frames,
                initializer: None,
                by_name: true,
            });
        }
    }
}
