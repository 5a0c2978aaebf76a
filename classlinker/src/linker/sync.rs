//! The primitives that the linker is built on. Unit tests swap in loom's, to explore every interleaving.

#[cfg(not(test))]
pub(super) use {
    parking_lot::{Condvar, Mutex},
    stacker::maybe_grow,
    std::sync::atomic::AtomicU32,
};

#[cfg(test)]
pub(super) use modelled::*;

#[cfg(test)]
mod modelled {
    use std::ops::{Deref, DerefMut};

    pub use loom::sync::atomic::AtomicU32;

    #[derive(Default)]
    pub struct Mutex<T>(loom::sync::Mutex<T>);

    pub struct Guard<'a, T>(Option<loom::sync::MutexGuard<'a, T>>);

    impl<T> Mutex<T> {
        pub fn lock(&self) -> Guard<'_, T> {
            Guard(self.0.lock().ok())
        }
    }

    impl<T> Deref for Guard<'_, T> {
        type Target = T;

        fn deref(&self) -> &T {
            self.0.as_ref().unwrap()
        }
    }

    impl<T> DerefMut for Guard<'_, T> {
        fn deref_mut(&mut self) -> &mut T {
            self.0.as_mut().unwrap()
        }
    }

    #[derive(Default)]
    pub struct Condvar(loom::sync::Condvar);

    impl Condvar {
        pub fn wait<T>(&self, guard: &mut Guard<'_, T>) {
            guard.0 = self.0.wait(guard.0.take().unwrap()).ok();
        }

        pub fn notify_all(&self) {
            self.0.notify_all();
        }
    }

    /// Loom's threads are coroutines, whose stacks cannot be grown.
    pub fn maybe_grow<R>(_red_zone: usize, _segment: usize, body: impl FnOnce() -> R) -> R {
        body()
    }
}
