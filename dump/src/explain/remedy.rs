//! Where to break a cycle.

use crate::{Initializer, Kind, Remedy, Wait};

/// The first that applies is the one that changes least.
pub fn of(cycle: &[Wait], open: &[Initializer]) -> Remedy {
    let in_initializers = || cycle.iter().filter_map(|wait| Some((wait, wait.within.clone()?)));
    if let Some((wait, class)) =
        in_initializers().find(|(wait, _)| matches!(wait.kind, Kind::Thread | Kind::Event))
    {
        return Remedy::MoveWait { class, site: wait.site.clone() };
    }
    let class_waits = || cycle.iter().filter(|wait| wait.kind == Kind::Class);
    let under_lock = cycle.iter().filter(|wait| wait.kind == Kind::Lock).find_map(|lock| {
        Some((lock, class_waits().find(|wait| lock.held_by.as_ref() == Some(&wait.thread))?))
    });
    if let Some((lock, wait)) = under_lock {
        let (class, lock, site) = (wait.waits_for.clone(), lock.waits_for.clone(), wait.site.clone());
        return Remedy::InitializeBeforeLock { class, lock, site };
    }
    // Its holder has no frame of it, and waits in this cycle for a supertype.
    let awaits_subclass = |wait: &Wait| {
        let mut running = open.iter().filter(|it| it.site.is_some());
        cycle.len() == 2 && wait.waits_for.as_ref().is_some_and(|class| running.all(|it| it.class != *class))
    };
    let uses = in_initializers().filter(|(wait, _)| wait.kind == Kind::Class);
    match uses.min_by_key(|(wait, _)| !awaits_subclass(wait)) {
        Some((wait, class)) => Remedy::MoveUse {
            class,
            used: wait.waits_for.clone(),
            is_subclass: awaits_subclass(wait),
            site: wait.site.clone(),
        },
        None => match class_waits().next() {
            Some(wait) => Remedy::InitializeBeforeLock {
                class: wait.waits_for.clone(),
                lock: None,
                site: wait.site.clone(),
            },
            None => Remedy::OrderLocks,
        },
    }
}
