//! What the estimate of an app leaves out.

use clinit_bytecode::{AndroidStart, ClassIndex, Program};
use clinit_flow::{Gap, Startup};

const NAMED: usize = 3;

/// Each as a phrase.
pub(super) fn not_followed(
    program: &Program,
    start: &AndroidStart,
    followed: &[ClassIndex],
    startup: &Startup<'_>,
) -> Vec<String> {
    let left = start.components.iter().filter(|component| !followed.contains(component));
    let intents = startup.gaps().filter_map(|gap| match gap {
        Gap::Intent(frame) => Some(program.site(frame.method, frame.offset).to_string()),
        _ => None,
    });
    let unknown = startup.gaps().filter_map(|gap| match gap {
        Gap::UnknownReceiver(frame) => Some(program.site(frame.method, frame.offset).to_string()),
        _ => None,
    });
    let lists = [
        (
            "components that no likely intent starts",
            left.map(|&class| program.name(class)).collect::<Vec<_>>(),
        ),
        ("intents whose target is no class of the app, or is not known", intents.collect()),
        ("calls on an object that could be of many classes", unknown.collect()),
    ];
    let phrase = |(what, all): (&str, Vec<String>)| match all.len().saturating_sub(NAMED) {
        0 => format!("{what}: {}", all.join(", ")),
        more => format!("{what}: {} and {more} more", all[..NAMED].join(", ")),
    };
    let always = "what Android calls back, such as fragments, listeners and the views of layouts, unless the profile has it";
    lists.into_iter().filter(|(_, all)| !all.is_empty()).map(phrase).chain([always.into()]).collect()
}
