//! Where to break a cycle.

use itertools::Itertools;

use crate::{Kind, Remedy, Wait};

/// The first that applies is the one that changes least.
pub fn of(cycle: &[Wait]) -> Remedy {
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
    // The rest run no initializer, so all that they can hold is a subclass of the one that they wait for.
    let is_subclass = in_initializers().exactly_one().is_ok_and(|(own, class)| {
        cycle.iter().all(|wait| wait.thread == own.thread || wait.waits_for.as_ref() == Some(&class))
    });
    match in_initializers().find(|(wait, _)| wait.kind == Kind::Class) {
        Some((wait, class)) => {
            Remedy::MoveUse { class, used: wait.waits_for.clone(), is_subclass, site: wait.site.clone() }
        }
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
