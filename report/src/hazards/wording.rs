//! A finding in words, which the table, the JSON and SARIF share.
//!
//! The enums of the analysis are open, so each match ends in an arm that is true of any case.

use clinit_analysis::hazards::{
    ClassName, Condition, ConditionKind, End, Finding, Fix, Hazard, Hop, Proof, Strand,
};
use clinit_bytecode::Site;
use itertools::Itertools;

use crate::text::listed;

pub(super) fn title(hazard: Hazard) -> &'static str {
    match hazard {
        Hazard::Cycle | Hazard::Task | Hazard::Monitor => "Deadlock",
        Hazard::EarlyRead => "Early read",
        _ => "Hazard",
    }
}

/// What goes wrong in any finding of this kind.
pub(super) fn definition(hazard: Hazard) -> &'static str {
    match hazard {
        Hazard::Cycle => {
            "Two threads that enter this cycle of initializers from different ends wait for each other for good."
        }
        Hazard::Task => {
            "An initializer waits for another thread, which needs a class that is not initialized yet."
        }
        Hazard::Monitor => {
            "One thread needs a monitor inside an initializer, while another holds it and needs that class."
        }
        Hazard::EarlyRead => {
            "A static field is read before its initializer has set it, so it is still null or zero."
        }
        _ => "Initialization can go wrong here.",
    }
}

pub(super) fn explanation(finding: &Finding) -> &'static str {
    let waits_for_a_lock = finding.threads.iter().any(|strand| matches!(strand.end, End::Lock(_)));
    if finding.threads.len() > 2 {
        "Each of these threads waits for another of them, with an initializer open, so none ever goes on."
    } else if finding.hazard == Hazard::Monitor && waits_for_a_lock {
        "One thread needs a lock inside an initializer, while another holds it and needs that class."
    } else {
        definition(finding.hazard)
    }
}

pub(super) fn class(named: &ClassName) -> String {
    named.in_kotlin.as_ref().map_or(named.name.clone(), |kotlin| format!("{} ({kotlin})", named.name))
}

pub(super) fn entry(strand: &Strand) -> &str {
    strand.entry.as_ref().map_or("the task", |entry| &entry.text)
}

pub(super) fn hop(hop: &Hop) -> String {
    format!("initializes {}{}", if hop.is_supertype { "its supertype " } else { "" }, class(&hop.class))
}

pub(super) fn end(strand: &Strand) -> String {
    let end = match &strand.end {
        End::Class { class: named, is_supertype: true, .. } => {
            format!("waits for its supertype {}", class(named))
        }
        End::Class { class: named, .. } => format!("waits for {}", class(named)),
        End::Monitor(monitor) => format!("waits for the monitor of {monitor}"),
        End::Lock(lock) => format!("waits for the lock {lock}"),
        End::Latch(latch) => format!("waits for a signal from {latch}"),
        End::Task => "waits for the task".into(),
        End::Read { class, field, .. } => format!("reads {}.{field}, which is not set yet", class.name),
        _ => "goes wrong".into(),
    };
    if strand.locks.is_empty() { end } else { format!("holds {}, and {end}", strand.locks.join(" and ")) }
}

/// A clause that can follow "only if".
/// Each with where it is tested. Plain branches come last and as one, since a long way has dozens.
pub(super) fn conditions(finding: &Finding) -> Vec<(String, Vec<&Site>)> {
    const BRANCHES_SHOWN: usize = 3;
    let (branches, named): (Vec<_>, Vec<_>) =
        finding.conditions.iter().partition(|it| it.kind == ConditionKind::Branch);
    let together = match branches[..] {
        [] => None,
        [only] => Some(condition(only)),
        _ => Some(format!("{} branches that could not be decided go this way", branches.len())),
    };
    let sites = branches.iter().filter_map(|it| it.site.as_ref()).dedup().take(BRANCHES_SHOWN).collect();
    let named = named.into_iter().map(|it| (condition(it), Vec::from_iter(&it.site)));
    named.chain(together.map(|text| (text, sites))).collect()
}

pub(super) fn condition(condition: &Condition) -> String {
    let set = |value: &Option<String>| value.as_ref().map_or("set".into(), |value| format!("{value:?}"));
    let text = match &condition.kind {
        ConditionKind::Property { key, value } => format!("the system property {key} is {}", set(value)),
        ConditionKind::Environment { name, value } => {
            format!("the environment variable {name} is {}", set(value))
        }
        ConditionKind::Assertions => "assertions are enabled".into(),
        ConditionKind::Changed { field } => format!("other code has changed {field}"),
        ConditionKind::Caught { exception: Some(exception) } => format!("{exception} is thrown and caught"),
        ConditionKind::Caught { exception: None } => "an exception is thrown and caught".into(),
        ConditionKind::Receiver { class } => format!("a call goes to an object or a lambda of {class}"),
        ConditionKind::ContextLoader { class } => {
            format!("the threads share a {} as their context class loader", class.name)
        }
        ConditionKind::SameBin { map } => format!("the threads use keys in one bin of {map}"),
        ConditionKind::NoOtherSignal { latch } => format!("no other thread signals {latch}"),
        ConditionKind::Branch => "a branch that could not be decided goes this way".into(),
    };
    match &condition.setup {
        Some(setup) => format!("{text}, as after {}", setup.text),
        None => text,
    }
}

/// Why the remedy is no longer offered, if it was run and failed.
pub(super) fn withdrawal(finding: &Finding) -> Option<&str> {
    if let Proof::Unproved(reason) = &finding.remedy_proof { Some(reason) } else { None }
}

pub(super) fn remedy(finding: &Finding) -> String {
    let Some(first) = &finding.initialize_first else {
        return match finding.hazard {
            Hazard::EarlyRead => "No safe order was found. Set the field before this read, or read it later.",
            Hazard::Task => {
                "No order avoids it. Wait outside the initializer, or move the task's code to another class."
            }
            _ => "No one class, initialized first, was shown to prevent it.",
        }
        .into();
    };
    if let Some(reason) = withdrawal(finding) {
        return format!(
            "Withdrawn, since it failed on a JVM. With {} initialized first, {reason}.",
            first.name
        );
    }
    let others = if finding.hazard == Hazard::EarlyRead { "anything else uses" } else { "other threads use" };
    format!("Call Class.forName({:?}) before {others} these classes.", first.name)
}

pub(super) fn fix(fix: &Fix) -> String {
    let edited = class(&fix.class);
    if fix.constants.is_empty() {
        return format!("Move the code at {} out of the initializer of {edited}.", line(&fix.site));
    }
    let constants = listed(fix.constants.iter().map(|(name, site)| format!("{name} ({})", line(site))));
    format!("Move {constants} out of {edited}, into a holder class.")
}

/// Such as `B.java:12`, or the whole frame where the compiler left that out.
fn line(site: &Site) -> String {
    match (&site.file, site.line) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        _ => site.to_string(),
    }
}
