//! The primitives that the linker is built on. Unit tests swap in loom's, to explore every interleaving.

use std::{
    pin::pin,
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
};

#[cfg(test)]
pub(crate) use modelled::*;
#[cfg(not(test))]
pub(crate) use {
    crossbeam::sync::{Parker, Unparker},
    foldhash::fast::RandomState,
    parking_lot::Mutex,
    stacker::maybe_grow,
    std::sync::atomic::{AtomicU32, AtomicU64},
};

struct Unpark(Unparker);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// It has a parker of its own, because a VM may keep the thread's for `LockSupport.park`.
pub(crate) fn block_on<F: Future>(future: F) -> F::Output {
    let (mut future, parker) = (pin!(future), Parker::new());
    let waker = Waker::from(Arc::new(Unpark(parker.unparker().clone())));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => parker.park(),
        }
    }
}

#[cfg(test)]
mod modelled {
    /// Loom plays a model many times, and each play must take the same steps.
    pub use foldhash::fast::FixedState as RandomState;
    pub use loom::{
        sync::atomic::{AtomicU32, AtomicU64},
        thread::Thread as Unparker,
    };

    pub struct Parker(Unparker);

    impl Parker {
        pub fn new() -> Self {
            Self(loom::thread::current())
        }

        pub fn unparker(&self) -> &Unparker {
            &self.0
        }

        pub fn park(&self) {
            loom::thread::park();
        }
    }

    #[derive(Default)]
    pub struct Mutex<T>(loom::sync::Mutex<T>);

    impl<T> Mutex<T> {
        pub fn lock(&self) -> loom::sync::MutexGuard<'_, T> {
            self.0.lock().unwrap()
        }
    }

    /// Loom's threads are coroutines, whose stacks cannot be grown.
    pub fn maybe_grow<R>(_red_zone: usize, _segment: usize, body: impl FnOnce() -> R) -> R {
        body()
    }
}
