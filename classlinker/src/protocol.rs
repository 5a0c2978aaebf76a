//! The initialization procedure of JVMS 5.5, as plain data: no clock, lock, I/O or recursion.
//!
//! Each thread has an [`InitStack`]. Its driver keeps the state of the classes behind a [`Host`], and does
//! whatever [`Next`] says. `C` is the handle of a [`Hierarchy`].
//! Where runtimes differ, this follows HotSpot.

use std::ops::ControlFlow::{self, Break, Continue};

use crate::{
    ClassId, Hierarchy,
    hierarchy::{may_initialize_interfaces, superclass_of},
    interface_walk::InterfaceWalk,
};

/// Why a class is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Code uses it.
    Use,
    /// It is the superclass of a class being initialized.
    Superclass,
    /// It is a default-method superinterface of a class being initialized.
    Interface,
}

/// What a thread finds when it tries to claim a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// Nobody had begun. This thread now holds the class.
    Won,
    /// This thread already holds it.
    HeldByThisThread,
    /// Another thread holds it.
    HeldByAnother,
    /// It is initialized.
    Initialized,
    /// Its initialization failed earlier.
    Erroneous,
}

/// The state of the classes, as one thread sees it. Each method must be atomic.
pub trait Host<C = ClassId> {
    /// Whether the class is fully initialized.
    fn is_initialized(&self, class: C) -> bool;

    /// Claims the class for this thread if nobody has begun it.
    fn claim(&mut self, class: C, reason: Reason) -> Claim;

    /// Marks this thread's innermost class as initialized or erroneous, and wakes whoever waits for it.
    fn release(&mut self, class: C, succeeded: bool);

    /// Undoes the claim of this thread's innermost class, whose initializer has not begun. Only
    /// [`InitStack::give_up`] calls it. By default the class fails.
    fn give_back(&mut self, class: C) {
        self.release(class, false);
    }
}

/// Why a request failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure<C = ClassId> {
    /// The initializer of this class just threw.
    Threw(C),
    /// This class had failed before. Java throws `NoClassDefFoundError`.
    Erroneous(C),
}

/// What the driver has to do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Next<C = ClassId, F = Failure<C>> {
    /// Run this class's initializer, which may make requests of its own, then call [`InitStack::finish`].
    RunInitializer(C),
    /// Wait until another thread releases this class, then call [`InitStack::retry`].
    Wait(C),
    /// The innermost request is over. Go back to the code that made it.
    Return(Result<(), F>),
}

/// The initializations that one thread has open, outermost first.
#[derive(Clone, Debug)]
pub struct InitStack<C = ClassId> {
    open: Vec<Request<C>>,
    waiting: Option<Request<C>>,
    walk: InterfaceWalk<C>,
}

#[derive(Clone, Copy, Debug)]
struct Request<C> {
    class: C,
    reason: Reason,
}

/// How a request ended, and why it was made.
type Answer<C> = (Reason, Result<(), Failure<C>>);

impl<C> Default for InitStack<C> {
    fn default() -> Self {
        Self { open: Vec::new(), waiting: None, walk: InterfaceWalk::default() }
    }
}

impl<C> InitStack<C> {
    /// The class that was claimed last, of those that are open.
    #[inline]
    pub fn innermost(&self) -> Option<&C> {
        self.open.last().map(|request| &request.class)
    }

    /// The class of the last [`Next::Wait`], until the thread goes on.
    pub fn awaited(&self) -> Option<&C> {
        self.waiting.as_ref().map(|request| &request.class)
    }
}

impl<C: Clone> InitStack<C> {
    /// Begins a use of `class`.
    #[inline(always)]
    pub fn request(
        &mut self,
        classes: &(impl Hierarchy<Class = C> + ?Sized),
        host: &mut impl Host<C>,
        class: C,
    ) -> Next<C> {
        self.ask(classes, host, Request { class, reason: Reason::Use })
    }

    /// Goes on after [`Next::Wait`]. Calling it too early gives another `Wait`.
    ///
    /// # Panics
    /// If the thread is not waiting.
    pub fn retry(
        &mut self,
        classes: &(impl Hierarchy<Class = C> + ?Sized),
        host: &mut impl Host<C>,
    ) -> Next<C> {
        let request = self.waiting.take().expect("retry follows Next::Wait");
        self.ask(classes, host, request)
    }

    /// Ends the innermost request after [`Next::Wait`], in place of waiting. The subclasses that it had claimed are
    /// given back.
    ///
    /// # Panics
    /// If the thread is not waiting.
    pub fn give_up(&mut self, host: &mut impl Host<C>) {
        let mut reason = self.waiting.take().expect("giving up follows Next::Wait").reason;
        while reason != Reason::Use {
            let subtype = self.open.pop().expect("a supertype has its subtype");
            host.give_back(subtype.class);
            reason = subtype.reason;
        }
        self.walk.leave(self.open.len());
    }

    /// Goes on after the initializer of [`Next::RunInitializer`] returned or threw.
    ///
    /// # Panics
    /// If no initializer is running.
    #[inline(always)]
    pub fn finish(
        &mut self,
        classes: &(impl Hierarchy<Class = C> + ?Sized),
        host: &mut impl Host<C>,
        succeeded: bool,
    ) -> Next<C> {
        // Steps 10 to 12.
        let Request { class, reason } = self.open.pop().expect("finish follows Next::RunInitializer");
        host.release(class.clone(), succeeded);
        if !succeeded {
            self.walk.distrust(classes.key(&class));
        }
        let result = if succeeded { Ok(()) } else { Err(Failure::Threw(class)) };
        self.answer(classes, host, (reason, result))
    }

    #[inline(always)]
    fn ask(
        &mut self,
        classes: &(impl Hierarchy<Class = C> + ?Sized),
        host: &mut impl Host<C>,
        request: Request<C>,
    ) -> Next<C> {
        match self.claim_with_superclasses(classes, host, request) {
            Break(wait) => wait,
            Continue(answer) => self.answer(classes, host, answer),
        }
    }

    /// Claims a class and then each superclass, up to the first that needs no claim.
    #[inline(always)]
    fn claim_with_superclasses(
        &mut self,
        classes: &(impl Hierarchy<Class = C> + ?Sized),
        host: &mut impl Host<C>,
        mut request: Request<C>,
    ) -> ControlFlow<Next<C>, Answer<C>> {
        loop {
            let Request { class, reason } = request.clone();
            match host.claim(class.clone(), reason) {
                // Step 2.
                Claim::HeldByAnother => {
                    self.waiting = Some(request);
                    return Break(Next::Wait(class));
                }
                // Steps 3 and 4.
                Claim::HeldByThisThread if reason == Reason::Interface => {
                    self.walk.trust(classes.key(&class));
                    return Continue((reason, Ok(())));
                }
                Claim::HeldByThisThread | Claim::Initialized => return Continue((reason, Ok(()))),
                // Step 5.
                Claim::Erroneous => return Continue((reason, Err(Failure::Erroneous(class)))),
                // Step 6: the claim comes before the superclass.
                Claim::Won => self.open.push(request),
            }
            let Some(class) = superclass_of(classes, &class) else {
                return Continue((Reason::Superclass, Ok(())));
            };
            request = Request { class, reason: Reason::Superclass };
        }
    }

    /// Goes on with whoever made a request that has ended.
    #[inline(always)]
    fn answer(
        &mut self,
        classes: &(impl Hierarchy<Class = C> + ?Sized),
        host: &mut impl Host<C>,
        answer: Answer<C>,
    ) -> Next<C> {
        match self.without_supertypes(classes, answer) {
            Break(next) => next,
            Continue(answer) => self.go_through_supertypes(classes, host, answer),
        }
    }

    /// What comes next, unless a supertype failed or there may be interfaces to initialize.
    #[inline(always)]
    fn without_supertypes(
        &self,
        classes: &(impl Hierarchy<Class = C> + ?Sized),
        (reason, result): Answer<C>,
    ) -> ControlFlow<Next<C>, Answer<C>> {
        if reason == Reason::Use {
            return Break(Next::Return(result));
        }
        // Step 9.
        let class = self.subtype();
        if result.is_ok() && !may_initialize_interfaces(classes, class) {
            return Break(Next::RunInitializer(class.clone()));
        }
        Continue((reason, result))
    }

    /// Step 7.
    #[inline(never)]
    fn go_through_supertypes(
        &mut self,
        classes: &(impl Hierarchy<Class = C> + ?Sized),
        host: &mut impl Host<C>,
        mut answer: Answer<C>,
    ) -> Next<C> {
        loop {
            if let (reason, Err(Failure::Threw(culprit) | Failure::Erroneous(culprit))) = &answer {
                if *reason == Reason::Interface {
                    self.walk.fail(classes, culprit);
                }
                // The class fails with its supertype, and its initializer never runs.
                let subtype = self.open.pop().expect("a supertype has its subtype");
                host.release(subtype.class, false);
                answer.0 = subtype.reason;
            } else {
                if answer.0 == Reason::Superclass {
                    self.walk.begin(self.subtype().clone(), self.open.len());
                }
                let mut interfaces = std::iter::from_fn(|| self.walk.next(classes));
                let Some(class) = interfaces.find(|interface| !host.is_initialized(interface.clone())) else {
                    return Next::RunInitializer(self.subtype().clone());
                };
                match self.claim_with_superclasses(
                    classes,
                    host,
                    Request { class, reason: Reason::Interface },
                ) {
                    Break(wait) => return wait,
                    Continue(next) => answer = next,
                }
            }
            match self.without_supertypes(classes, answer) {
                Break(next) => return next,
                Continue(unanswered) => answer = unanswered,
            }
        }
    }

    #[inline]
    fn subtype(&self) -> &C {
        self.innermost().expect("a supertype has its subtype")
    }
}
