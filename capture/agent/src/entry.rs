//! Where the JVM enters the agent: its load, and JVMTI's notifications.

use std::cell::Cell;
use std::ffi::{CStr, OsStr, c_char, c_void};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use jni_sys::{JNI_OK, JNIEnv, JavaVM, jint, jobject};

use crate::events::{Kind, Process};
use crate::java_thread::JavaThread;
use crate::jvmti::{Jvmti, Notification};
#[cfg(native_backend)]
use crate::{hand_over, hotspot, printing};
use crate::{journal, option, portable, tether};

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
    let zero_ns = journal::open(&folder)
        .map_err(|error| format!("cannot write events in {}: {error}", folder.display()))?;

    let prints = has_option(option::PRINTS);
    // SAFETY: by the caller's promise.
    let native = (!has_option(option::PORTABLE)).then(|| unsafe { attach_native(vm, jvmti, prints) });
    // SAFETY: `vm` comes from the JVM.
    let in_libjvm = unsafe { (**vm).v1_2.GetEnv } as usize;
    let (backend, callbacks, capabilities, fallback_reason) = match native {
        Some(native) if native.is_ok() || has_option(option::NATIVE) => (option::NATIVE, native, 0, None),
        unfit => {
            let callbacks = portable::attach(jvmti, in_libjvm, prints);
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
        zero_ns,
        launch_ns: process_age_ns(),
    }));

    let outcome = callbacks.and_then(|mut callbacks| {
        callbacks.extend([
            (Notification::VmDeath, vm_death as *const () as usize),
            (Notification::ThreadStart, thread_start as *const () as usize),
            (Notification::ThreadEnd, thread_end as *const () as usize),
            (Notification::MonitorContendedEnter, contended_enter as *const () as usize),
            (Notification::MonitorContendedEntered, contended_entered as *const () as usize),
        ]);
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

/// The notifications that the native back end needs for itself, or why it does not fit.
#[cfg(native_backend)]
unsafe fn attach_native(
    vm: *mut JavaVM,
    jvmti: Jvmti,
    prints: bool,
) -> Result<Vec<(Notification, usize)>, String> {
    // SAFETY: no Java thread runs yet.
    unsafe { hotspot::attach(vm, jvmti) }?;
    let mut callbacks = vec![(Notification::VmInit, vm_init as *const () as usize)];
    if prints {
        callbacks.push((Notification::NativeMethodBind, printing::native_method_bind as *const () as usize));
    }
    Ok(callbacks)
}

#[cfg(not(native_backend))]
unsafe fn attach_native(_: *mut JavaVM, _: Jvmti, _: bool) -> Result<Vec<(Notification, usize)>, String> {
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

/// Introduces the threads that started too early to be announced.
#[cfg(native_backend)]
unsafe extern "C" fn vm_init(jvmti: Jvmti, env: *mut JNIEnv, _: jobject) {
    for object in jvmti.threads() {
        // SAFETY: the references last until the callback returns. Neither the program nor a later
        // agent has run yet, so these are the JVM's own threads, which do not end.
        unsafe {
            if let Some(thread) = JavaThread::new(env, object)
                && let Some(key) = hotspot::thread_key(&thread)
            {
                thread.introduce(key);
            }
        }
    }
}

extern "C" fn vm_death(_: Jvmti, _: *mut JNIEnv) {
    journal::record(Kind::Exit);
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
    if CONTENDING.replace(false) {
        journal::record(Kind::Resume);
    }
}
