//! The functions of HotSpot that are wrapped, and the events each one writes.
//!
//! The C++ functions run in the VM, where JNI is forbidden; the `JVM_` ones are native methods.
//! A wrapper holds no lock or borrow while the original runs, since that may run any Java code.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char};
use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering};

use jni_sys::{JNIEnv, jlong, jobject};
use rustix::time::ClockId;

use super::layout::decode;
use super::{VM, Vm, call_site, callers, classes, field};
use crate::events::{Definer, Kind};
use crate::java_thread::JavaThread;
use crate::jni::Jni;
use crate::journal::{clock_ns, record, record_timed};
use crate::{class_files, hand_over, stacks};

pub struct Hook {
    pub name: &'static str,
    /// Its mangled names in the known releases.
    pub symbols: &'static [&'static str],
    pub wrapper: usize,
    pub original: &'static AtomicUsize,
}

/// Declares a wrapper's entry point, which passes on the JVM and the original with its own signature. A wrapper
/// that is `changing` gives the original its arguments.
macro_rules! hook {
    (@call changing $original:ident($($argument:ident),*)) => { |($($argument),*)| $original($($argument),*) };
    (@call $original:ident($($argument:ident),*)) => { || $original($($argument),*) };
    ($name:literal, $symbols:expr, $wrapper:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $(, $may_change:ident)?) => {{
        static ORIGINAL: AtomicUsize = AtomicUsize::new(0);
        unsafe extern "C" fn entry($($argument: $type),*) $(-> $result)? {
            type Original = unsafe extern "C" fn($($type),*) $(-> $result)?;
            // SAFETY: `detour::install` stored the original before it redirected the function, and
            // the arguments are those that the JVM passed.
            unsafe {
                let original = std::mem::transmute::<usize, Original>(ORIGINAL.load(Ordering::Acquire));
                match VM.get() {
                    Some(vm) => $wrapper(vm, ($($argument),*), hook!(@call $($may_change)? original($($argument),*))),
                    None => original($($argument),*),
                }
            }
        }
        Hook { name: $name, symbols: &$symbols, wrapper: entry as *const () as usize, original: &ORIGINAL }
    }};
}

/// The request comes first and the body second.
pub fn hooks() -> [Hook; 8] {
    [
        hook!(
            "InstanceKlass::initialize_impl",
            ["_ZN13InstanceKlass15initialize_implEP10JavaThread"],
            request(klass: usize, thread: usize)
        ),
        hook!(
            "InstanceKlass::call_class_initializer",
            ["_ZN13InstanceKlass22call_class_initializerEP10JavaThread"],
            body(klass: usize, thread: usize)
        ),
        hook!(
            "InstanceKlass::link_class_impl",
            ["_ZN13InstanceKlass15link_class_implEP10JavaThread"],
            link(klass: usize, thread: usize) -> bool
        ),
        // Older releases pass a hash first. All arguments are in registers, and only the result is used.
        hook!(
            "SystemDictionary::load_instance_class",
            [
                "_ZN16SystemDictionary19load_instance_classEP6Symbol6HandleP10JavaThread",
                "_ZN16SystemDictionary19load_instance_classEjP6Symbol6HandleP10JavaThread",
            ],
            load(first: usize, second: usize, third: usize, fourth: usize) -> usize
        ),
        hook!(
            "KlassFactory::create_from_stream",
            ["_ZN12KlassFactory18create_from_streamEP15ClassFileStreamP6SymbolP15ClassLoaderDataRK13ClassLoadInfoP10JavaThread"],
            parse(stream: usize, name: usize, loader: usize, info: usize, thread: usize) -> usize
        ),
        hook!(
            "JVM_DefineClassWithSource",
            ["JVM_DefineClassWithSource"],
            define(env: *mut JNIEnv, name: usize, loader: jobject, bytes: *const u8, length: i32, domain: jobject, source: *const c_char) -> usize,
            changing
        ),
        hook!("JVM_StartThread", ["JVM_StartThread"], start(env: *mut JNIEnv, thread: jobject)),
        hook!("JVM_MonitorWait", ["JVM_MonitorWait"], wait(env: *mut JNIEnv, object: jobject, millis: jlong)),
    ]
}

/// Those that a JVM may lack. Its waits are then sleep.
pub fn hand_over_hooks() -> [Hook; 4] {
    [
        hook!("Parker::park", ["_ZN6Parker4parkEbl"], park(parker: usize, absolute: bool, time: jlong)),
        hook!("Parker::unpark", ["_ZN6Parker6unparkEv"], unpark(parker: usize)),
        hook!(
            "ObjectMonitor::wait",
            ["_ZN13ObjectMonitor4waitElbP10JavaThread"],
            monitor_wait(monitor: usize, millis: jlong, interruptible: bool, thread: usize)
        ),
        // Called once for each waiter, by compiled code too, which bypasses `JVM_MonitorNotify`.
        // Only the newer one has a result.
        hook!(
            "ObjectMonitor::notify_internal",
            ["_ZN13ObjectMonitor15notify_internalEP10JavaThread", "_ZN13ObjectMonitor7INotifyEP10JavaThread"],
            notify(monitor: usize, thread: usize) -> usize
        ),
    ]
}

thread_local! {
    /// The class of each running initializer, followed by the classes it has asked for recursively.
    static ASKED: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
    /// Where the innermost initializer's part of `ASKED` begins.
    static INNERMOST: Cell<Option<usize>> = const { Cell::new(None) };
    /// The classes whose initializers ended last, and failed last.
    static JUST_RAN: Cell<usize> = const { Cell::new(0) };
    static JUST_FAILED: Cell<usize> = const { Cell::new(0) };
    /// The URL of the class that a loader is defining, and that loader.
    static DEFINING: Cell<Option<(*const c_char, Definer)>> = const { Cell::new(None) };
}

/// Whether the current thread is running an initializer.
pub fn in_initializer() -> bool {
    INNERMOST.get().is_some()
}

/// Whether the innermost initializer has not asked for this class before, and is not its own.
fn is_new_recursion(klass: usize) -> bool {
    let note = |asked: &RefCell<Vec<usize>>| {
        let mut asked = asked.borrow_mut();
        let is_new = !asked.get(INNERMOST.get()?..)?.contains(&klass);
        is_new.then(|| asked.push(klass))
    };
    // Java code can run from another library's thread destructor, after ours.
    matches!(ASKED.try_with(note), Ok(Some(())))
}

unsafe fn request(vm: &Vm, (klass, thread): (usize, usize), original: impl FnOnce()) {
    // SAFETY: these are the class being initialized and the current thread.
    unsafe {
        // Until a class is initialized, each use of its statics comes here: this is the hot path.
        if field::<usize>(klass, vm.layout.klass_init_thread) == thread {
            if is_new_recursion(klass) {
                let site = call_site::find(vm, thread);
                record(Kind::Recursion { class: classes::key(vm, klass), site: site.as_deref() });
            }
            return original();
        }
        let class = classes::key_of_requested(vm, klass);
        let began_ns = record_timed(Kind::Request { class, site: call_site::find(vm, thread).as_deref() });
        original();
        let failed = vm.layout.is_throwing(thread);
        let took_ns =
            record_timed(Kind::RequestEnd { failed }).zip(began_ns).map_or(0, |(end, begin)| end - begin);
        // The error that wraps a failure may have had an initializer of its own since.
        if (JUST_RAN.replace(0) == klass && took_ns >= stacks::SLOW_NS)
            || (failed && JUST_FAILED.replace(0) == klass)
        {
            callers::note(vm, class, thread);
        }
    }
}

unsafe fn body(vm: &Vm, (klass, thread): (usize, usize), original: impl FnOnce()) {
    let start = ASKED.try_with(|asked| {
        let mut asked = asked.borrow_mut();
        asked.push(klass);
        asked.len() - 1
    });
    let outer = INNERMOST.replace(start.ok());
    record(Kind::Body);
    original();
    // SAFETY: these are the class being initialized and the current thread.
    unsafe {
        let failed = vm.layout.is_throwing(thread);
        record(Kind::BodyEnd { failed });
        if failed {
            JUST_FAILED.set(klass);
            callers::keep_exception(vm, classes::key(vm, klass), thread);
        }
    }
    INNERMOST.set(outer);
    JUST_RAN.set(klass);
    if let Ok(start) = start {
        let _ = ASKED.try_with(|asked| asked.borrow_mut().truncate(start));
    }
}

unsafe fn link(vm: &Vm, (klass, thread): (usize, usize), original: impl FnOnce() -> bool) -> bool {
    // SAFETY: these are the class being linked and the current thread.
    unsafe {
        if field::<u8>(klass, vm.layout.klass_init_state) >= vm.layout.linked_state {
            return original();
        }
        record(Kind::Link { class: classes::key(vm, klass) });
        let linked = original();
        record(Kind::LinkEnd { failed: vm.layout.is_throwing(thread) });
        linked
    }
}

unsafe fn load(vm: &Vm, _: (usize, usize, usize, usize), original: impl FnOnce() -> usize) -> usize {
    record(Kind::Load);
    let klass = original();
    // SAFETY: the result is a loaded class, or null.
    record(Kind::LoadEnd { class: (klass != 0).then(|| unsafe { classes::key(vm, klass) }) });
    klass
}

unsafe fn parse(vm: &Vm, _: (usize, usize, usize, usize, usize), original: impl FnOnce() -> usize) -> usize {
    // Taken first, because parsing loads the supers.
    let (url, definer) = DEFINING.take().unwrap_or_default();
    record(Kind::Parse(definer));
    let klass = original();
    // SAFETY: the result is a new class that no other thread can see yet, or null.
    let class = (klass != 0).then(|| unsafe { classes::key_of_new(vm, klass) });
    if let Some(class) = class.filter(|_| !url.is_null()) {
        // SAFETY: the string belongs to the call of `define` further up this stack.
        record(Kind::Source { class, location: &decode(unsafe { CStr::from_ptr(url) }.to_bytes()) });
    }
    record(Kind::LoadEnd { class });
    klass
}

type Definition = (*mut JNIEnv, usize, jobject, *const u8, i32, jobject, *const c_char);

unsafe fn define(vm: &Vm, arguments: Definition, original: impl FnOnce(Definition) -> usize) -> usize {
    let (env, name, loader, bytes, length, domain, url) = arguments;
    // SAFETY: these are the arguments of a native method, whose bytes have that length.
    let (class, definer) = unsafe {
        let Some(jni) = Jni::new(env).filter(|_| length > 0) else { return original(arguments) };
        let (class, location) =
            (slice::from_raw_parts(bytes, length as usize), (!url.is_null()).then(|| CStr::from_ptr(url)));
        let is_the_jdks = location.is_some_and(|location| location.to_bytes().starts_with(b"jrt:"));
        let substitute = (!is_the_jdks).then(|| class_files::pass(vm.jvmti, jni, loader, class)).flatten();
        (substitute.unwrap_or(class), class_files::definer(vm.jvmti, jni, [loader, domain], location, class))
    };
    DEFINING.set(Some((url, definer)));
    let defined = original((env, name, loader, class.as_ptr(), class.len() as i32, domain, url));
    DEFINING.set(None);
    defined
}

unsafe fn start(_: &Vm, (env, object): (*mut JNIEnv, jobject), original: impl FnOnce()) {
    // SAFETY: these are the arguments of a native method.
    unsafe {
        JavaThread::prepare(env);
        if let Some(thread) = JavaThread::new(env, object) {
            record(Kind::Start { id: thread.id() });
        }
    }
    original();
}

/// `Thread.join` is a wait on the thread's own monitor.
unsafe fn wait(_: &Vm, (env, object, millis): (*mut JNIEnv, jobject, jlong), original: impl FnOnce()) {
    // SAFETY: these are the arguments of a native method.
    let Some(thread) = (unsafe { JavaThread::new(env, object) }) else { return original() };
    record(Kind::Join { id: thread.id(), timed: millis != 0 });
    original();
    record(Kind::Resume);
}

/// An absolute time is in milliseconds since 1970. A relative one is in nanoseconds, with zero for no limit.
fn park(_: &Vm, (parker, absolute, time): (usize, bool, jlong), original: impl FnOnce()) {
    let amount = time.max(0) as u64;
    let limit_ns = match absolute {
        true => Some(amount.saturating_mul(1_000_000).saturating_sub(clock_ns(ClockId::Realtime))),
        false => (time != 0).then_some(amount),
    };
    hand_over::wait(parker, limit_ns, || {
        original();
        true
    });
}

fn unpark(_: &Vm, parker: usize, original: impl FnOnce()) {
    hand_over::unpark(parker);
    original();
}

unsafe fn monitor_wait(
    vm: &Vm,
    (monitor, millis, interruptible, thread): (usize, jlong, bool, usize),
    original: impl FnOnce(),
) {
    // Only the JVM's own waits cannot be interrupted. That for a class has its own events.
    if !interruptible {
        return original();
    }
    hand_over::wait(monitor, (millis > 0).then(|| (millis as u64).saturating_mul(1_000_000)), || {
        original();
        // SAFETY: this is the current thread.
        !unsafe { vm.layout.is_throwing(thread) }
    });
}

fn notify(_: &Vm, (monitor, _): (usize, usize), original: impl FnOnce() -> usize) -> usize {
    hand_over::notify(monitor);
    original()
}
