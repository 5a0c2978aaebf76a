//! Ctrl-C, SIGTERM and SIGHUP end the process at once, unless it has a draft to delete or a child to stop.

use std::{
    io::{self, Write},
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

use clinit_capture::Recorder;
use signal_hook::{flag, low_level::emulate_default_handler};

struct Flags {
    is_fatal: Arc<AtomicBool>,
    has_come: Arc<AtomicBool>,
    signal: Arc<AtomicUsize>,
}

static FLAGS: LazyLock<Flags> = LazyLock::new(|| {
    let flags = Flags { is_fatal: Arc::new(true.into()), has_come: Arc::default(), signal: Arc::default() };
    for signal in clinit_capture::stop_signals() {
        // Without a handler, the signal still ends the process.
        _ = flag::register_conditional_default(signal, flags.is_fatal.clone())
            .and_then(|_| flag::register_usize(signal, flags.signal.clone(), signal as usize))
            .and_then(|_| flag::register(signal, flags.has_come.clone()));
    }
    flags
});

/// Puts the signals off until it is dropped. The process then dies of one that came.
pub struct Delay {
    was_fatal: bool,
}

impl Delay {
    pub fn begin() -> Self {
        Self { was_fatal: FLAGS.is_fatal.swap(false, SeqCst) }
    }

    /// Set once a signal has come.
    pub fn flag(&self) -> Arc<AtomicBool> {
        FLAGS.has_come.clone()
    }

    /// A writer that fails once the process is to end.
    pub fn cut_short<W: Write>(&self, inner: W) -> impl Write {
        CutShort { delay: self, inner }
    }

    fn is_due(&self) -> bool {
        self.was_fatal && FLAGS.has_come.load(SeqCst)
    }
}

impl Drop for Delay {
    fn drop(&mut self) {
        FLAGS.is_fatal.store(self.was_fatal, SeqCst);
        if self.is_due() {
            _ = emulate_default_handler(FLAGS.signal.load(SeqCst) as i32);
        }
    }
}

/// From here on the signals go to the recorded command, and what it left is saved whole.
pub fn recorder() -> Result<Recorder, clinit_capture::Error> {
    let recorder = Recorder::new()?;
    FLAGS.is_fatal.store(false, SeqCst);
    Ok(recorder)
}

struct CutShort<'a, W> {
    delay: &'a Delay,
    inner: W,
}

impl<W: Write> Write for CutShort<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.delay.is_due() { Err(io::Error::other("interrupted")) } else { self.inner.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
