//! Ends the command if the recorder is killed, and each JVM however many scripts lie between the two.
//!
//! The recorder holds a lock on the agent's file. It deletes the file before it lets go, unless it is killed.

use std::fs::File;
use std::path::PathBuf;
use std::{ptr, thread};

const STACK_SIZE: usize = 64 << 10;

/// For the recorder: the command is killed if the calling thread ends first.
#[cfg(target_os = "linux")]
pub fn tie_to_this_thread(command: &mut std::process::Command) {
    use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};

    let parent = getpid();
    let die_with_parent = move || {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        if getppid() == Some(parent) { Ok(()) } else { Err(rustix::io::Errno::SRCH.into()) }
    };
    // SAFETY: between fork and exec it makes two system calls, and neither allocates nor locks.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, die_with_parent) };
}

pub(crate) fn watch(agent: PathBuf) {
    let Ok(file) = File::open(&agent) else { return };
    // Without the thread, the recording is as good.
    let _ = thread::Builder::new().name("clinit tether".into()).stack_size(STACK_SIZE).spawn(move || {
        // SAFETY: the set is filled before it is used. The JVM's handlers are for its own threads.
        unsafe {
            let mut signals: libc::sigset_t = std::mem::zeroed();
            libc::sigfillset(&mut signals);
            libc::pthread_sigmask(libc::SIG_BLOCK, &signals, ptr::null_mut());
        }
        if file.lock_shared().is_ok() && agent.exists() {
            // SAFETY: it takes no pointer and does not return.
            unsafe { libc::raise(libc::SIGKILL) };
        }
    });
}
