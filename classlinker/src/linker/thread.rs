//! One thread's side of the linker, a step at a time: the protocol over the shared states, timed.

use std::{
    fmt,
    sync::Arc,
    task::{Context, Poll},
};

use clinit_stats::{Ending, ThreadLabel};
use parking_lot::Mutex;

use super::{
    Classes, Linker, Shared, UseError, Wait,
    state::{Left, Seat},
    stopwatch::{Activity, Reading, Stopwatch},
};
use crate::protocol::{Claim, Failure, Host, InitStack, Next, Reason};

const ONE_AT_A_TIME: &str =
    "a thread's requests must nest: attach one for each task that runs beside another";

/// A Java thread that is attached to a [`Linker`]. A clone is the same thread, and the last one detaches it.
///
/// Most VMs need only [`initialize`](Self::initialize) or [`initialize_async`](Self::initialize_async). An
/// interpreter that keeps its own stack takes their steps itself, from [`request`](Self::request) on. It must
/// end or [`abandon`](Self::abandon) each request before it drops the thread, or those classes stay held.
#[derive(Clone)]
pub struct VmThread<C, E>(Arc<Attached<C, E>>);

struct Attached<C, E> {
    shared: Arc<Shared<C, E>>,
    seat: Seat,
    label: ThreadLabel,
    reports_deadlocks: bool,
    /// Never held while an initializer runs or a thread waits, and so never contended.
    progress: Mutex<(InitStack<C>, Stopwatch<C>)>,
}

/// The classes as the protocol sees them during one step.
struct Turn<'a, T: Classes + ?Sized, E> {
    classes: &'a T,
    thread: &'a Attached<T::Class, E>,
    stopwatch: &'a mut Stopwatch<T::Class>,
    /// What the classes that fail in this step fail with, and how they count.
    cause: Option<E>,
    ending: Ending,
}

impl<T: Classes + ?Sized, E> Turn<'_, T, E> {
    fn let_go(&mut self, class: &T::Class, left: Left, ending: Ending) {
        let (classes, thread) = (self.classes, self.thread);
        self.stopwatch.released(ending, || {
            if classes.state(class).release(left) {
                thread.shared.room.wake(classes.key(class), thread.seat);
            }
        });
    }
}

impl<T: Classes + ?Sized, E: Clone> Host<T::Class> for Turn<'_, T, E> {
    fn is_initialized(&self, class: T::Class) -> bool {
        self.classes.state(&class).is_initialized()
    }

    fn claim(&mut self, class: T::Class, reason: Reason) -> Claim {
        let claim = self.classes.state(&class).claim(self.thread.seat);
        if claim == Claim::Won {
            self.stopwatch.claimed(class, reason);
        } else if claim == Claim::Erroneous {
            let key = self.classes.key(&class);
            self.cause = self.thread.shared.failures.lock().get(&key).map(|(_, error)| error.clone());
        }
        claim
    }

    fn release(&mut self, class: T::Class, succeeded: bool) {
        if succeeded {
            return self.let_go(&class, Left::Initialized, Ending::Completed);
        }
        if let Some(cause) = self.cause.clone() {
            self.thread.shared.failures.lock().insert(self.classes.key(&class), (class.clone(), cause));
        }
        self.let_go(&class, Left::Erroneous, self.ending);
    }

    fn give_back(&mut self, class: T::Class) {
        self.let_go(&class, Left::Untouched, Ending::Unfinished);
    }
}

impl<C: Clone, E: Clone> VmThread<C, E> {
    pub(super) fn new(linker: &Linker<C, E>, name: &str) -> Self {
        let stopwatch = Stopwatch::new(linker.instruments.clone(), name);
        let label = stopwatch.label().clone();
        Self(Arc::new(Attached {
            shared: Arc::clone(&linker.shared),
            seat: linker.shared.room.attach(label.clone()),
            label,
            reports_deadlocks: linker.reports_deadlocks,
            progress: Mutex::new((InitStack::default(), stopwatch)),
        }))
    }

    /// How stats and waits name this thread.
    pub fn label(&self) -> &ThreadLabel {
        &self.0.label
    }

    /// Counts the time until the span is dropped as blocked. Use it around your own locks, joins and futures.
    pub fn blocked(&self) -> Span<C, E> {
        self.span(Activity::Blocked)
    }

    /// Counts the time until the span is dropped as loading or linking, less the classes that are initialized and
    /// the waits in it.
    pub fn loading(&self) -> Span<C, E> {
        self.span(Activity::Loading)
    }

    fn span(&self, activity: Activity) -> Span<C, E> {
        Span { began: self.0.progress.lock().1.read(), activity, thread: Arc::clone(&self.0) }
    }

    /// Begins a use of `class`.
    ///
    /// # Panics
    /// If the thread is waiting for another class.
    pub fn request(&self, classes: &(impl Classes<Class = C> + ?Sized), class: C) -> Next<C, UseError<C, E>> {
        self.step(classes, |stack, turn| {
            assert!(stack.awaited().is_none(), "{ONE_AT_A_TIME}");
            stack.request(classes, turn, class)
        })
    }

    /// Goes on after the initializer of `class`, which [`Next::RunInitializer`] named, returned or threw.
    ///
    /// # Panics
    /// If that is not the innermost thing that the thread is doing.
    pub fn finish(
        &self,
        classes: &(impl Classes<Class = C> + ?Sized),
        class: &C,
        result: Result<(), E>,
    ) -> Next<C, UseError<C, E>> {
        self.step(classes, |stack, turn| {
            let running = stack.innermost().filter(|_| stack.awaited().is_none());
            assert!(
                running.map(|running| classes.key(running)) == Some(classes.key(class)),
                "{ONE_AT_A_TIME}"
            );
            turn.cause = result.err();
            stack.finish(classes, turn, turn.cause.is_none())
        })
    }

    /// After [`Next::Wait`]: ready once the class is let go, and then call [`retry`](Self::retry). Keep a
    /// [`blocked`](Self::blocked) span around the wait.
    ///
    /// # Errors
    /// The cycle that the wait would close, if the linker reports those. Then call [`abandon`](Self::abandon).
    ///
    /// # Panics
    /// If the thread is not waiting.
    pub fn poll_wait(
        &self,
        classes: &(impl Classes<Class = C> + ?Sized),
        context: &mut Context<'_>,
    ) -> Poll<Result<(), Vec<Wait<C>>>> {
        let class = self.0.progress.lock().0.awaited().expect("waiting follows Next::Wait").clone();
        let awaited = (&class, classes.key(&class), classes.state(&class));
        self.0.shared.room.poll(self.0.seat, awaited, context.waker(), self.0.reports_deadlocks)
    }

    /// What it waits for and who holds that, from a pending [`poll_wait`](Self::poll_wait) until it is woken.
    pub fn current_wait(&self) -> Option<Wait<C>> {
        self.0.shared.room.wait_of(self.0.seat)
    }

    /// Goes on after a wait. Calling it too early gives another [`Next::Wait`].
    ///
    /// # Panics
    /// If the thread is not waiting.
    pub fn retry(&self, classes: &(impl Classes<Class = C> + ?Sized)) -> Next<C, UseError<C, E>> {
        self.step(classes, |stack, turn| stack.retry(classes, turn))
    }

    /// Ends the innermost request early, and returns whether there was one. If it is waiting, the subclasses that it
    /// claimed are left for anyone to initialize. If an initializer is running, its class fails, with no cause.
    pub fn abandon(&self, classes: &(impl Classes<Class = C> + ?Sized)) -> bool {
        let (stack, stopwatch) = &mut *self.0.progress.lock();
        let ending = if std::thread::panicking() { Ending::Failed } else { Ending::Unfinished };
        let mut turn = Turn { classes, thread: &self.0, stopwatch, cause: None, ending };
        if stack.awaited().is_some() {
            self.0.shared.room.stop_waiting(self.0.seat);
            stack.give_up(&mut turn);
        } else if stack.innermost().is_some() {
            _ = stack.finish(classes, &mut turn, false);
        } else {
            return false;
        }
        true
    }

    fn step<T: Classes<Class = C> + ?Sized>(
        &self,
        classes: &T,
        step: impl FnOnce(&mut InitStack<C>, &mut Turn<'_, T, E>) -> Next<C>,
    ) -> Next<C, UseError<C, E>> {
        let (stack, stopwatch) = &mut *self.0.progress.lock();
        let mut turn = Turn { classes, thread: &self.0, stopwatch, cause: None, ending: Ending::Failed };
        match step(stack, &mut turn) {
            Next::RunInitializer(class) => {
                turn.stopwatch.body_begins();
                Next::RunInitializer(class)
            }
            Next::Wait(class) => Next::Wait(class),
            Next::Return(result) => Next::Return(result.map_err(|failure| match (failure, turn.cause) {
                (Failure::Threw(class), Some(error)) => UseError::Threw { class, error },
                (Failure::Threw(class) | Failure::Erroneous(class), cause) => {
                    UseError::Erroneous { class, cause }
                }
            })),
        }
    }
}

impl<C, E> Drop for Attached<C, E> {
    fn drop(&mut self) {
        self.shared.room.detach(self.seat, self.progress.get_mut().0.innermost().is_some());
    }
}

impl<C, E> fmt::Debug for VmThread<C, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("VmThread").field(&self.0.label).finish()
    }
}

/// A stretch of a thread's time, which is booked when this is dropped. Drop it in the initializer that made it.
#[must_use = "the span ends when it is dropped"]
pub struct Span<C: Clone, E> {
    thread: Arc<Attached<C, E>>,
    activity: Activity,
    began: Option<Reading>,
}

impl<C: Clone, E> Span<C, E> {
    /// When it began, by the linker's clock. `None` if stats were off.
    pub fn start_ns(&self) -> Option<u64> {
        self.began.map(|began| began.now)
    }

    /// Ends it as dropping does, and says when. `None` if it does not count, because stats were off.
    pub fn end(mut self) -> Option<u64> {
        self.book()
    }

    fn book(&mut self) -> Option<u64> {
        let began = self.began.take()?;
        self.thread.progress.lock().1.ended(self.activity, began)
    }
}

impl<C: Clone, E> Drop for Span<C, E> {
    fn drop(&mut self) {
        self.book();
    }
}

impl<C: Clone, E> fmt::Debug for Span<C, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Span").field(&self.thread.label).finish()
    }
}
