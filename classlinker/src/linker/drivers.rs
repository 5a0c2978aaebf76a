//! A whole request, for a thread that can block and for a task that cannot.

use std::{future::poll_fn, ops::Deref};

use super::{Classes, UseError, VmThread};
use crate::{
    protocol::Next,
    sync::{block_on, maybe_grow},
};

/// An initializer is promised this much stack. With less left, it runs on a new segment.
const BODY_STACK: usize = 128 << 10;
const STACK_SEGMENT: usize = 4 << 20;

/// Abandons a request that ends early: by a deadlock, a panic, or the dropping of its future.
struct OpenRequest<'t, C: Clone, E: Clone, V: Deref<Target: Classes<Class = C>>> {
    thread: &'t VmThread<C, E>,
    vm: V,
    has_returned: bool,
}

impl<C: Clone, E: Clone, V: Deref<Target: Classes<Class = C>>> Drop for OpenRequest<'_, C, E, V> {
    fn drop(&mut self) {
        if !self.has_returned {
            self.thread.abandon(&*self.vm);
        }
    }
}

impl<C: Clone, E: Clone> VmThread<C, E> {
    /// Makes `class` ready for use: calls `run` for it and for each supertype that needs it, or waits for the thread
    /// that is doing so. A class that this thread is already initializing counts as ready.
    ///
    /// `vm` is any pointer to the VM's [`Classes`], such as `&mut Vm`, and is lent to `run`. That may call this again,
    /// to any depth: the stack is extended on the heap. If `run` panics, its class fails and the panic carries on.
    ///
    /// # Errors
    /// If the class fails now or has failed before, or on a deadlock that the linker reports.
    #[inline]
    pub fn initialize<V: Deref<Target: Classes<Class = C>>>(
        &self,
        vm: V,
        class: &C,
        run: impl FnMut(&mut V, &C) -> Result<(), E>,
    ) -> Result<(), UseError<C, E>> {
        if vm.state(class).is_initialized() { Ok(()) } else { self.initialize_slowly(vm, class.clone(), run) }
    }

    #[cold]
    fn initialize_slowly<V: Deref<Target: Classes<Class = C>>>(
        &self,
        vm: V,
        class: C,
        mut run: impl FnMut(&mut V, &C) -> Result<(), E>,
    ) -> Result<(), UseError<C, E>> {
        let mut next = self.request(&*vm, class);
        let mut request = OpenRequest { thread: self, vm, has_returned: false };
        loop {
            next = match next {
                Next::RunInitializer(class) => {
                    let result = maybe_grow(BODY_STACK, STACK_SEGMENT, || run(&mut request.vm, &class));
                    self.finish(&*request.vm, &class, result)
                }
                Next::Wait(_) => block_on(self.wait(&*request.vm))?,
                Next::Return(result) => {
                    request.has_returned = true;
                    return result;
                }
            };
        }
    }

    /// [`initialize`](Self::initialize) for a VM that cannot block. It needs no particular executor. `run` is given
    /// the class, and takes what else it needs from around it.
    ///
    /// Dropping the future [abandons](Self::abandon) the request. The time that an initializer is suspended counts as
    /// its own, unless it keeps a [`blocked`](Self::blocked) span.
    ///
    /// # Errors
    /// As [`initialize`](Self::initialize).
    pub async fn initialize_async<T: Classes<Class = C> + ?Sized, F: Future<Output = Result<(), E>>>(
        &self,
        classes: &T,
        class: &C,
        mut run: impl FnMut(C) -> F,
    ) -> Result<(), UseError<C, E>> {
        if classes.state(class).is_initialized() {
            return Ok(());
        }
        let mut next = self.request(classes, class.clone());
        let mut request = OpenRequest { thread: self, vm: classes, has_returned: false };
        loop {
            next = match next {
                Next::RunInitializer(class) => self.finish(classes, &class, run(class.clone()).await),
                Next::Wait(_) => self.wait(classes).await?,
                Next::Return(result) => {
                    request.has_returned = true;
                    return result;
                }
            };
        }
    }

    async fn wait(
        &self,
        classes: &(impl Classes<Class = C> + ?Sized),
    ) -> Result<Next<C, UseError<C, E>>, UseError<C, E>> {
        let blocked = self.blocked();
        poll_fn(|context| self.poll_wait(classes, context)).await.map_err(UseError::Deadlock)?;
        drop(blocked);
        Ok(self.retry(classes))
    }
}
