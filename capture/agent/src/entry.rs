//! Where the JVM enters the agent: its load, and JVMTI's notifications.

use std::cell::Cell;
use std::ffi::{CStr, OsStr, c_char, c_void};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use jni_sys::{JNI_OK, JNIEnv, JavaVM, jint, jmethodID, jobject};

use crate::deep::{reads, sampler};
use crate::events::{Kind, Note, Process};
use crate::java_thread::JavaThread;
use crate::jni::Jni;
use crate::jvmti::{Jvmti, Notification};
use crate::vm_structs::VmStructs;
use crate::{class_files, failures, journal, option, portable, printing, sleeps, tether, upkeep};
#[cfg(native_backend)]
use crate::{hand_over, hotspot};

const CACHE_OPTIONS: [&str; 2] = ["-XX:SharedArchiveFile=", "-XX:AOTCache="];

/// The options that callbacks need.
static WANTED: OnceLock<Wanted> = OnceLock::new();

#[derive(Clone, Copy, Default)]
struct Wanted {
    prints: bool,
    samples: bool,
    reads: bool,
}

fn wanted() -> Wanted {
    WANTED.get().copied().unwrap_or_default()
}

thread_local! {
    static CONTENDING: Cell<bool> = const { Cell::new(false) };
}

/// Starts recording. It always succeeds, since a failure here would stop the program.
///
/// # Safety
/// Only the JVM calls it, before it has started any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Agent_OnLoad(vm: *mut JavaVM, options: *mut c_char, _reserved: *mut c_void) -> jint {
    // SAFETY: the JVM passes a C string, or null for no options.
    let options = (!options.is_null()).then(|| unsafe { CStr::from_ptr(options) }.to_string_lossy());
    // SAFETY: by the caller's promise.
    if let Err(reason) = unsafe { start(vm, &options.unwrap_or_default()) } {
        let _ = writeln!(std::io::stderr(), "clinit: this JVM is not being recorded: {reason}");
    }
    JNI_OK
}

unsafe fn start(vm: *mut JavaVM, options: &str) -> Result<(), String> {
    // SAFETY: `vm` comes from the JVM.
    let jvmti = unsafe { Jvmti::of(vm) }.ok_or("it has no JVMTI")?;
    let (agent, _) = library_at(start as *const () as usize).ok_or("the agent cannot find its own file")?;
    let has_option = |name| options.split(',').any(|option| option == name);
    if has_option(option::TETHER) {
        tether::watch(agent.clone());
    }
    let folder = options.split(',').find_map(|option| option.strip_prefix(option::FOLDER));
    let folder = agent.with_file_name(folder.unwrap_or_default());
    if has_option(option::SUBSTITUTES) {
        class_files::read_substitutes(&agent)
            .map_err(|error| format!("cannot read the new classes: {error}"))?;
    }
    // SAFETY: `vm` comes from the JVM.
    let in_libjvm = unsafe { (**vm).v1_2.GetEnv } as usize;
    let jvm_options =
        VmStructs::of_library_at(in_libjvm).and_then(|structs| structs.jvm_options()).unwrap_or_default();
    let cannot_write = |error| format!("cannot write events in {}: {error}", folder.display());
    let (events, zero_ns) = journal::open(&folder).map_err(cannot_write)?;
    if has_option(option::COPIES) {
        class_files::keep_copies(&events).map_err(cannot_write)?;
    }

    let [prints, samples, reads] = [option::PRINTS, option::SAMPLES, option::READS].map(has_option);
    WANTED.get_or_init(|| Wanted { prints, samples, reads });
    failures::KEEPS_MESSAGES.store(has_option(option::VALUES), Ordering::Relaxed);
    // SAFETY: by the caller's promise.
    let native = (!has_option(option::PORTABLE)).then(|| unsafe { attach_native(vm, jvmti) });
    let (backend, callbacks, mut capabilities, fallback_reason) = match native {
        Some(native) if native.is_ok() || has_option(option::NATIVE) => {
            (option::NATIVE, native.map(|()| Vec::new()), 0, None)
        }
        unfit => {
            let callbacks = portable::attach(jvmti, &jvm_options);
            (option::PORTABLE, callbacks, portable::CAPABILITIES, unfit.and_then(Result::err))
        }
    };

    let property = |name| jvmti.property(name).unwrap_or_default();
    journal::record(Kind::Process(Process {
        pid: std::process::id(),
        backend,
        jvm: &format!("{} {}", property(c"java.vm.name"), property(c"java.vm.version")),
        fallback_reason: fallback_reason.as_deref(),
        main: main_of(&property(c"sun.java.command"), &property(c"java.class.path")),
        home: &property(c"java.home"),
        class_path: &property(c"java.class.path"),
        names_a_cache: jvm_options
            .iter()
            .any(|given| CACHE_OPTIONS.iter().any(|name| given.starts_with(name))),
        zero_ns,
        launch_ns: process_age_ns(),
    }));

    let outcome = callbacks.and_then(|mut callbacks| {
        callbacks.extend([
            (Notification::VmInit, vm_init as *const () as usize),
            (Notification::NativeMethodBind, native_method_bind as *const () as usize),
            (Notification::GarbageCollectionStart, sleeps::collection_start as *const () as usize),
            (Notification::GarbageCollectionFinish, sleeps::collection_finish as *const () as usize),
            (Notification::VmDeath, vm_death as *const () as usize),
            (Notification::ThreadStart, thread_start as *const () as usize),
            (Notification::ThreadEnd, thread_end as *const () as usize),
            (Notification::MonitorContendedEnter, contended_enter as *const () as usize),
            (Notification::MonitorContendedEntered, contended_entered as *const () as usize),
        ]);
        if samples {
            capabilities |= sampler::CAPABILITIES;
        }
        if reads {
            capabilities |= reads::CAPABILITIES;
            callbacks.extend(reads::notifications());
        }
        // SAFETY: the callbacks have the specification's signatures.
        let subscribed = unsafe { jvmti.subscribe(&callbacks, capabilities) };
        subscribed.then_some(()).ok_or("its JVMTI lacks a notification that the agent needs".into())
    });
    if let Err(reason) = outcome {
        journal::record(Kind::Refused { reason: &reason });
    }
    Ok(())
}

/// The main class or jar, without its module or folder. The JVM joins it to its arguments with spaces, and a jar,
/// whose path may have spaces too, is the whole class path.
fn main_of<'a>(command: &'a str, class_path: &'a str) -> &'a str {
    let is_jar =
        command.strip_prefix(class_path).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    let main = if is_jar { class_path } else { command.split(' ').next().unwrap_or_default() };
    main.rsplit('/').next().unwrap_or_default()
}

#[cfg(native_backend)]
use hotspot::attach as attach_native;

#[cfg(not(native_backend))]
unsafe fn attach_native(_: *mut JavaVM, _: Jvmti) -> Result<(), String> {
    Err("the native back end needs Linux on x86-64".into())
}

fn in_initializer() -> bool {
    #[cfg(native_backend)]
    if hotspot::in_initializer() {
        return true;
    }
    portable::in_initializer()
}

/// The file and the load address of the shared library that holds `address`.
pub fn library_at(address: usize) -> Option<(PathBuf, usize)> {
    // SAFETY: `dladdr` accepts any address, and on success names the file with a C string.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(address as *const c_void, &mut info) != 0 && !info.dli_fname.is_null()).then(|| {
            (OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into(), info.dli_fbase as usize)
        })
    }
}

#[cfg(not(target_os = "linux"))]
fn process_age_ns() -> Option<u64> {
    None
}

#[cfg(target_os = "linux")]
fn process_age_ns() -> Option<u64> {
    let stat = std::fs::read_to_string("/proc/self/stat").ok()?;
    // The start time is the twentieth field after the command, which may itself hold spaces.
    let ticks: u64 = stat.rsplit_once(')')?.1.split_whitespace().nth(19)?.parse().ok()?;
    let started_ns = ticks * (1_000_000_000 / rustix::param::clock_ticks_per_second());
    journal::clock_ns(rustix::time::ClockId::Boottime).checked_sub(started_ns)
}

unsafe extern "C" fn vm_init(jvmti: Jvmti, env: *mut JNIEnv, _: jobject) {
    // SAFETY: the arguments of a callback, and the references made in it, are valid until it returns. Neither the program
    // nor a later agent has run yet, so these are the JVM's own threads, which do not end.
    unsafe {
        let Some(jni) = Jni::new(env) else { return };
        JavaThread::prepare(env);
        // Those that started too early to be announced.
        #[cfg(native_backend)]
        for object in jvmti.threads() {
            if let Some(thread) = JavaThread::new(env, object)
                && let Some(key) = hotspot::thread_key(&thread)
            {
                thread.introduce(key);
            }
        }
        if wanted().samples {
            sampler::start(jvmti, jni);
        }
        if wanted().reads {
            reads::start(jvmti, jni);
        }
    }
    journal::note(Note::Booted);
}

unsafe extern "C" fn vm_death(jvmti: Jvmti, env: *mut JNIEnv) {
    journal::record(Kind::Exit);
    sampler::stop();
    journal::note_busy_threads();
    upkeep::note();
    // SAFETY: the arguments of a callback are valid until it returns.
    unsafe { Jni::new(env) }.into_iter().for_each(|jni| failures::note_all(jvmti, jni));
}

/// Methods have no names while the JVM boots, so a function is known by its symbol.
unsafe extern "C" fn native_method_bind(
    _: Jvmti,
    env: *mut JNIEnv,
    _: jobject,
    method: jmethodID,
    function: *mut c_void,
    replacement: *mut *mut c_void,
) {
    // SAFETY: these are the arguments of the callback. `dladdr` accepts any address, and names a symbol with a C string.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(function, &mut info) != 0 && !info.dli_sname.is_null() && info.dli_saddr == function {
            let symbol = CStr::from_ptr(info.dli_sname).to_string_lossy();
            let inner = wanted().prints.then(|| printing::wrap(&symbol, function)).flatten();
            if let Some(outer) = sleeps::wrap(&symbol, inner.unwrap_or(function)).or(inner) {
                *replacement = outer;
            }
        }
        portable::native_method_bind(env, method, function, replacement);
    }
}

unsafe extern "C" fn thread_start(_: Jvmti, env: *mut JNIEnv, thread: jobject) {
    #[cfg(native_backend)]
    hand_over::set_thread_ended(false);
    // SAFETY: the arguments of a callback are valid until it returns.
    if let Some(thread) = unsafe { JavaThread::new(env, thread) } {
        thread.introduce(journal::current_thread());
    }
}

extern "C" fn thread_end(_: Jvmti, _: *mut JNIEnv, _: jobject) {
    #[cfg(native_backend)]
    hand_over::set_thread_ended(true);
    journal::record(Kind::ThreadEnd);
}

/// Finding the owner costs a safepoint, so it is done only where a class is at stake.
unsafe extern "C" fn contended_enter(jvmti: Jvmti, env: *mut JNIEnv, _: jobject, monitor: jobject) {
    sleeps::begin_contending();
    if !in_initializer() {
        return;
    }
    // SAFETY: the arguments of a callback, and the references made in it, are valid until it returns.
    if let Some(owner) = unsafe { jvmti.monitor_owner(monitor).and_then(|owner| JavaThread::new(env, owner)) }
    {
        CONTENDING.set(true);
        journal::record(Kind::Contend { owner: owner.id() });
    }
}

extern "C" fn contended_entered(_: Jvmti, _: *mut JNIEnv, _: jobject, _: jobject) {
    sleeps::end_contending();
    if CONTENDING.replace(false) {
        journal::record(Kind::Resume);
    }
}
