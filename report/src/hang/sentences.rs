//! The words for each part of an account.

use clinit_dump::{Activity, Dump, Gap, Hang, Inference, Initializer, Kind, Remedy, Verdict, Wait};

use crate::text::{count, listed};

pub fn headline(hang: &Hang) -> String {
    let in_cycles = || hang.deadlock.iter().filter(|wait| wait.cycle.is_some());
    let awaited =
        hang.initializers.iter().filter(|open| !open.waiters.is_empty()).map(|open| open.class.clone());
    match (hang.verdict, listed(awaited)) {
        (Verdict::Deadlock, _) => {
            let inferred =
                if in_cycles().any(|wait| wait.inference.is_some()) { ", partly inferred" } else { "" };
            let threads = listed(in_cycles().map(|wait| wait.thread.clone()));
            match hang.remedies.len() {
                1 => format!("Deadlock{inferred}: {threads} wait for each other"),
                cycles => format!("Deadlock{inferred}: {threads} wait for each other, in {cycles} cycles"),
            }
        }
        (Verdict::Undecided, _) if !hang.possible.is_empty() => {
            "Undecided: a deadlock fits this dump, which does not settle it".into()
        }
        (Verdict::Undecided, _) => "Undecided: this dump lacks what could show a deadlock".into(),
        (Verdict::NoCycle, _) if hang.initializers.is_empty() => {
            "No cycle of waits is shown, and no initializer is running".into()
        }
        (Verdict::NoCycle, awaited) if awaited.is_empty() => {
            format!("No cycle of waits is shown, with {} open", count(hang.initializers.len(), "initializer"))
        }
        (Verdict::NoCycle, awaited) => format!("No cycle of waits is shown, but threads wait for {awaited}"),
    }
}

pub fn source(dump: &Dump) -> String {
    let threads = count(dump.thread_count(), "thread");
    dump.title().map_or(threads.clone(), |title| format!("{threads} of {title}"))
}

pub fn wait(wait: &Wait) -> String {
    let within = wait.within.as_ref().map(|class| format!(" in {class}")).unwrap_or_default();
    format!("{}{within} {}", wait.thread, waiting(wait))
}

/// A wait without its subject.
fn waiting(wait: &Wait) -> String {
    let one_of =
        |names: &[String]| (!names.is_empty()).then(|| format!("one of {}", listed(names.iter().cloned())));
    let holder = wait.held_by.clone().or_else(|| one_of(&wait.possible_holders));
    let held =
        holder.as_ref().map_or(", whose holder is not shown".into(), |holder| format!(", held by {holder}"));
    let verb = if wait.inference == Some(Inference::Runnable) { "may wait" } else { "waits" };
    let object = match (wait.kind, &wait.waits_for) {
        (Kind::Class, Some(class)) => format!("{class}{held}"),
        (Kind::Class, None) => {
            format!(
                "a class{}{held}",
                one_of(&wait.possible_classes).map(|classes| format!(" ({classes})")).unwrap_or_default()
            )
        }
        (Kind::Lock, Some(lock)) => {
            format!(
                "the lock {lock}{}{held}",
                wait.lock_id.as_ref().map(|id| format!(" <{id}>")).unwrap_or_default()
            )
        }
        (Kind::Lock, None) => format!("a monitor{held}"),
        (Kind::Thread, _) => format!("{} to end", holder.as_deref().unwrap_or("a thread")),
        (Kind::Event, class) => {
            let event = class.as_ref().map_or("a signal".into(), |class| format!("a {class}"));
            format!(
                "{event}{}",
                holder.map(|holder| format!(", which depends on {holder}")).unwrap_or_default()
            )
        }
    };
    format!("{verb} for {object}")
}

pub fn inference(inference: Inference) -> &'static str {
    match inference {
        Inference::Bytecode => "the code at this line needs that class",
        Inference::Lambda => "the thread is entering a lambda of that class",
        Inference::Supertype => "the holder claimed that class before it came to the supertype",
        Inference::Elimination => "no other thread in the dump fits",
        Inference::LockInBytecode => {
            "the holder's code has taken a lock from the same field, and not released it"
        }
        Inference::SameClass => "no other thread is in the class that takes this lock",
        Inference::OwnTask => "that thread runs a task which this one made",
        Inference::Runnable => "the thread may also be running, which looks the same in this dump",
    }
}

pub fn initializer(open: &Initializer, with_activity: bool) -> String {
    let activity = match &open.activity {
        Activity::Running => "is running".into(),
        Activity::TimedWait => "sleeps, or waits with a time limit".into(),
        Activity::Waits(wait) if wait.inference.is_some() => format!("{} (inferred)", waiting(wait)),
        Activity::Waits(wait) => waiting(wait),
    };
    let held = match open.site {
        Some(_) => format!("{} is held by {}", open.class, open.thread),
        None => format!("{} has not begun, and by inference is held by {}", open.class, open.thread),
    };
    if with_activity { format!("{held}, which {activity}") } else { held }
}

pub fn remedy(remedy: &Remedy) -> String {
    let at = |site: &Option<String>| site.as_ref().map(|site| format!(" at {site}")).unwrap_or_default();
    match remedy {
        Remedy::MoveUse { class, used, is_subclass, site } => format!(
            "The initializer of {class} uses {}{}{}. Move that use out of it, into a holder class or a method that runs later. \
             Until then, initialize {class} on one thread before the others start.",
            if *is_subclass { "its subclass " } else { "" },
            used.as_deref().unwrap_or("another class"),
            at(site),
        ),
        Remedy::MoveWait { class, site } => format!(
            "The initializer of {class} waits for another thread{}. Do that work on the same thread, or in a method that runs \
             after the initializer.",
            at(site)
        ),
        Remedy::InitializeBeforeLock { class, lock, site } => format!(
            "{} is first used{} while {} is held. Initialize it before the lock is taken, or keep its initializer from needing a lock.",
            class.as_deref().unwrap_or("A class"),
            at(site),
            lock.as_ref().map_or("a lock".into(), |lock| format!("the lock {lock}")),
        ),
        Remedy::OrderLocks => {
            "No thread of this cycle waits for a class. Take these locks in the same order on every thread."
                .into()
        }
    }
}

pub fn gap(gap: &Gap) -> String {
    match gap {
        Gap::Partial => "The dump is not whole. The threads or frames that it lacks may hold more.".into(),
        Gap::VirtualThreads => {
            "The stacks of virtual threads are missing. `jcmd PID Thread.dump_to_file -format=json FILE` has them.".into()
        }
        Gap::NoStates => "This format shows no states and no locks. `jcmd PID Thread.print -l` does.".into(),
        Gap::HiddenClassWaits => {
            "This format shows a wait for a class as running. `jcmd PID Thread.print -l` tells them apart.".into()
        }
        Gap::NoClassPath => "The dump leaves out what some threads wait for, or who holds it. --classpath may settle that.".into(),
        Gap::NotOnClassPath(frame) => format!("The class path has no code for {frame}. Give the one that the program ran with."),
        Gap::ClassHolder(thread) => format!("No thread is seen to hold the class that {thread} waits for."),
        Gap::LockOwner(thread) => format!(
            "No thread is seen to hold the lock that {thread} waits for. `jcmd PID Thread.print -l` lists the most owners."
        ),
        Gap::Signaller(thread) => format!(
            "The dump does not say which thread {thread} depends on. If that one waits for {thread}, they are deadlocked."
        ),
        Gap::TooManyWaits => "So many threads wait that the search for holders was given up.".into(),
    }
}
