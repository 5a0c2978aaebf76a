//! Ends the JVM if the recorder is killed, however many scripts lie between the two.
//!
//! The recorder holds a lock on the agent's file. It deletes the file before it lets go, unless it is killed.

use std::fs::File;
use std::path::PathBuf;
use std::{ptr, thread};

const STACK_SIZE: usize = 64 << 10;

pub fn watch(agent: PathBuf) {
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
