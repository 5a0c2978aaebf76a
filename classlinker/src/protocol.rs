//! The initialization procedure of JVMS 5.5, as plain data: no clock, lock, I/O or recursion.
//!
//! Each thread has an [`InitStack`]. Its driver keeps the state of the classes behind a [`Host`], and does
//! whatever [`Next`] says. Where runtimes differ, this follows HotSpot.

use std::ops::ControlFlow::{self, Break, Continue};

use crate::{ClassGraph, ClassId, Kind, interface_walk::InterfaceWalk};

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
pub trait Host {
    /// Whether the class is fully initialized.
    fn is_initialized(&self, class: ClassId) -> bool;

    /// Claims the class for this thread if nobody has begun it.
    fn claim(&mut self, class: ClassId, reason: Reason) -> Claim;

    /// Marks this thread's innermost class as initialized or erroneous, and wakes whoever waits for it.
    fn release(&mut self, class: ClassId, succeeded: bool);
}

/// Why a request failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The initializer of this class just threw.
    Threw(ClassId),
    /// This class had failed before. Java throws `NoClassDefFoundError`.
    Erroneous(ClassId),
}

/// What the driver has to do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Next {
    /// Run this class's initializer, which may make requests of its own, then call [`InitStack::finish`].
    RunInitializer(ClassId),
    /// Wait until another thread releases this class, then call [`InitStack::retry`].
    Wait(ClassId),
    /// The innermost request is over. Go back to the code that made it.
    Return(Result<(), Failure>),
}

/// The initializations that one thread has open, outermost first.
#[derive(Clone, Debug, Default)]
pub struct InitStack {
    open: Vec<Request>,
    /// Superinterfaces still to ask for, last first, each with the depth of the class that needs it.
    interfaces: Vec<(usize, ClassId)>,
    waiting: Option<Request>,
    walk: InterfaceWalk,
}

#[derive(Clone, Copy, Debug)]
struct Request {
    class: ClassId,
    reason: Reason,
}

/// How a request ended, and why it was made.
type Answer = (Reason, Result<(), Failure>);

impl InitStack {
    /// Begins a use of `class`.
    #[inline(always)]
    pub fn request(&mut self, graph: &ClassGraph, host: &mut impl Host, class: ClassId) -> Next {
        self.ask(graph, host, Request { class, reason: Reason::Use })
    }

    /// Goes on after [`Next::Wait`]. Calling it too early gives another `Wait`.
    ///
    /// # Panics
    /// If the thread is not waiting.
    pub fn retry(&mut self, graph: &ClassGraph, host: &mut impl Host) -> Next {
        let request = self.waiting.take().expect("retry follows Next::Wait");
        self.ask(graph, host, request)
    }

    /// Goes on after the initializer of [`Next::RunInitializer`] returned or threw.
    ///
    /// # Panics
    /// If no initializer is running.
    #[inline(always)]
    pub fn finish(&mut self, graph: &ClassGraph, host: &mut impl Host, succeeded: bool) -> Next {
        // Steps 10 to 12.
        let Request { class, reason } = self.open.pop().expect("finish follows Next::RunInitializer");
        host.release(class, succeeded);
        let result = if succeeded { Ok(()) } else { Err(Failure::Threw(class)) };
        self.answer(graph, host, (reason, result))
    }

    #[inline(always)]
    fn ask(&mut self, graph: &ClassGraph, host: &mut impl Host, request: Request) -> Next {
        match self.claim_with_superclasses(graph, host, request) {
            Break(wait) => wait,
            Continue(answer) => self.answer(graph, host, answer),
        }
    }

    /// Claims a class and then each superclass, up to the first that needs no claim.
    #[inline(always)]
    fn claim_with_superclasses(
        &mut self,
        graph: &ClassGraph,
        host: &mut impl Host,
        mut request: Request,
    ) -> ControlFlow<Next, Answer> {
        loop {
            let Request { class, reason } = request;
            match host.claim(class, reason) {
                // Step 2.
                Claim::HeldByAnother => {
                    self.waiting = Some(request);
                    return Break(Next::Wait(class));
                }
                // Steps 3 and 4.
                Claim::HeldByThisThread | Claim::Initialized => return Continue((reason, Ok(()))),
                // Step 5.
                Claim::Erroneous => return Continue((reason, Err(Failure::Erroneous(class)))),
                // Step 6: the claim comes before the superclass.
                Claim::Won => self.open.push(request),
            }
            let Some(class) = graph.superclass(class) else { return Continue((Reason::Superclass, Ok(()))) };
            request = Request { class, reason: Reason::Superclass };
        }
    }

    /// Goes on with whoever made a request that has ended.
    #[inline(always)]
    fn answer(&mut self, graph: &ClassGraph, host: &mut impl Host, answer: Answer) -> Next {
        self.without_supertypes(graph, answer)
            .unwrap_or_else(|| self.go_through_supertypes(graph, host, answer))
    }

    /// What comes next, unless a supertype failed or there may be interfaces to initialize.
    #[inline(always)]
    fn without_supertypes(&self, graph: &ClassGraph, (reason, result): Answer) -> Option<Next> {
        if reason == Reason::Use {
            return Some(Next::Return(result));
        }
        // Step 9.
        let class = self.innermost();
        let node = graph.nodes[class.index()];
        (result.is_ok() && !(node.reaches_defaults && node.kind == Kind::Class))
            .then_some(Next::RunInitializer(class))
    }

    /// Step 7.
    #[inline(never)]
    fn go_through_supertypes(
        &mut self,
        graph: &ClassGraph,
        host: &mut impl Host,
        mut answer: Answer,
    ) -> Next {
        loop {
            let (class, (reason, result)) = (self.innermost(), answer);
            if result.is_err() {
                // The class fails with its supertype, and its initializer never runs.
                while self.next_interface().is_some() {}
                answer.0 = self.open.pop().expect("a supertype has its subtype").reason;
                host.release(class, false);
            } else {
                if reason == Reason::Superclass {
                    self.queue_interfaces(graph, host, class);
                }
                let Some(interface) = self.next_interface() else { return Next::RunInitializer(class) };
                let request = Request { class: interface, reason: Reason::Interface };
                match self.claim_with_superclasses(graph, host, request) {
                    Break(wait) => return wait,
                    Continue(next) => answer = next,
                }
            }
            if let Some(next) = self.without_supertypes(graph, answer) {
                return next;
            }
        }
    }

    #[inline]
    fn innermost(&self) -> ClassId {
        self.open.last().expect("a supertype has its subtype").class
    }

    fn queue_interfaces(&mut self, graph: &ClassGraph, host: &impl Host, class: ClassId) {
        let (depth, queued_before) = (self.open.len(), self.interfaces.len());
        self.walk.run(graph, class, |id| host.is_initialized(id), |id| self.interfaces.push((depth, id)));
        self.interfaces[queued_before..].reverse();
    }

    fn next_interface(&mut self) -> Option<ClassId> {
        self.interfaces.pop_if(|(depth, _)| *depth == self.open.len()).map(|(_, interface)| interface)
    }
}
