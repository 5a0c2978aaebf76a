//! The locks and flags of `java.util.concurrent`, and Kotlin's `by lazy` where its library is not on the path.

use clinit_bytecode::{MemberRef, Text};

use super::Site;
use crate::{
    LockKind, Need, Root,
    code::OBJECT,
    follow::Interpreter,
    memory::{Nature, Value},
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Lock,
    /// Has the lock, if at all, without waiting for it for good.
    TryLock,
    Unlock,
    /// Gives the read or the write lock.
    View,
    /// Any method of a `Semaphore`.
    Semaphore,
    /// Any method of an atomic boolean or integer.
    Flag,
    MakeLazy,
    GetLazy,
}

pub(super) fn kind(class: &str, name: &str) -> Option<Kind> {
    let class = class.strip_prefix("java/util/concurrent/").unwrap_or(class);
    Some(match (class, name) {
        ("Semaphore", _) => Kind::Semaphore,
        ("atomic/AtomicBoolean" | "atomic/AtomicInteger", _) => Kind::Flag,
        ("kotlin/LazyKt", "lazy") => Kind::MakeLazy,
        ("kotlin/Lazy", "getValue") => Kind::GetLazy,
        _ if !class.starts_with("locks/") => return None,
        (_, "lock" | "lockInterruptibly") => Kind::Lock,
        (
            "locks/StampedLock",
            "readLock" | "writeLock" | "readLockInterruptibly" | "writeLockInterruptibly",
        ) => Kind::Lock,
        (_, "tryLock" | "tryReadLock" | "tryWriteLock") => Kind::TryLock,
        (_, "unlock" | "unlockRead" | "unlockWrite") => Kind::Unlock,
        (_, "readLock" | "writeLock" | "asReadLock" | "asWriteLock") => Kind::View,
        _ => return None,
    })
}

impl<'p> Interpreter<'p> {
    pub(super) fn on_lock(&mut self, kind: Kind, site: &Site<'_, 'p>) -> Option<Value> {
        self.walk.runs?;
        let (receiver, name) = (site.argument(0), site.name().decode());
        let object = self.heap.only(self.heap.usual(receiver));
        let is_read_view =
            object.is_some_and(|it| matches!(self.heap[it].nature, Nature::LockView { is_shared: true }));
        let is_shared = is_read_view || name.to_ascii_lowercase().contains("read");
        let lock_kind = if is_shared { LockKind::Shared } else { LockKind::Exclusive };
        match kind {
            Kind::Lock => self.hold_on(receiver, lock_kind).into_iter().for_each(|hold| self.acquire(hold)),
            Kind::TryLock => {
                let hold = self.hold_on(receiver, lock_kind)?;
                self.walk.path.held = self.walk.path.held.with(hold);
            }
            Kind::Unlock => self.hold_on(receiver, lock_kind).into_iter().for_each(|hold| self.release(hold)),
            Kind::View => {
                let view = self.allocate(OBJECT, Nature::LockView { is_shared }, false);
                self.heap[view].contents = receiver;
                return Some(Value::One(view));
            }
            Kind::Semaphore | Kind::Flag if name == "<init>" => {
                self.heap[object?].contents = site.arguments.get(1).copied().unwrap_or(Value::Int(0));
            }
            // One permit makes it a lock, and none a latch.
            Kind::Semaphore => match (self.heap.usual(self.heap[object?].contents), &*name) {
                (Value::Int(1), "acquire" | "acquireUninterruptibly") => {
                    return self.on_lock(Kind::Lock, site);
                }
                (Value::Int(1), "tryAcquire") => return self.on_lock(Kind::TryLock, site),
                (Value::Int(1), "release") => return self.on_lock(Kind::Unlock, site),
                (Value::Int(0), "acquire" | "acquireUninterruptibly") => self.wait_for(receiver),
                (Value::Int(0), "release") => self.signal(receiver),
                _ => {}
            },
            Kind::Flag => return Some(self.on_flag(&name, site).unwrap_or(Value::Unknown)),
            Kind::MakeLazy => {
                let (lazy, mode) = (self.container(site.declared.last()?.1), self.text_of(site.argument(0)));
                let lazy_object = self.heap.only(lazy)?;
                self.heap[lazy_object].is_synchronized = mode.is_none_or(|mode| *mode == *b"SYNCHRONIZED");
                return Some(lazy);
            }
            Kind::GetLazy => {
                let function = self.heap.element(receiver);
                let is_synchronized = self.heap[object?].is_synchronized;
                let hold = self.hold_on(receiver, LockKind::Monitor).filter(|_| is_synchronized);
                let interface = Text::new(b"Lkotlin/jvm/functions/Function0;");
                return self.holding(hold, |it| it.call_function(interface, function, Value::Unknown));
            }
        }
        Some(Value::Unknown)
    }

    fn on_flag(&mut self, name: &str, site: &Site<'_, 'p>) -> Option<Value> {
        let receiver = site.receiver?;
        let object = self.heap.only(self.heap.usual(receiver))?;
        let is_boolean = site.call.named.class.as_bytes().ends_with(b"Boolean");
        if name == "get" && is_boolean && !self.walk.path.is_in_loop {
            let value = self.heap[object].contents;
            return match (self.heap.usual(value), self.monitor(receiver).map(|flag| flag.root)) {
                (Value::Int(_), Some(Root::Field(field))) if self.walk.is_of_any_run() => {
                    Some(self.heap.unless(Need::Changed(field), value))
                }
                (Value::Int(_), _) => Some(value),
                _ => None,
            };
        }
        if name != "get" {
            self.heap[object].contents = Value::Unknown;
        }
        let flag = self.monitor(receiver)?;
        match (name, &site.arguments[1..]) {
            ("compareAndSet", &[Value::Int(old), Value::Int(new)]) if old != new => {
                Some(self.claim(flag, Value::Int(0)))
            }
            ("getAndSet", &[new @ Value::Int(_)]) if is_boolean => Some(self.claim(flag, new)),
            _ => None,
        }
    }

    /// A static field of a class that the program lacks. The mode of a lazy value is known by its name.
    pub(in crate::follow) fn missing_static(&mut self, field: MemberRef<'p>) -> Value {
        if field.class == "kotlin/LazyThreadSafetyMode" { self.string(field.name) } else { Value::Unknown }
    }
}
