//! The ids of findings. Baselines store them, so these rules hold for good, in bytecode and in a scenario alike.

use super::Hazard;

/// Such as `cycle:a.B`.
pub(super) fn id(hazard: Hazard, cause: &str) -> String {
    format!("{}:{cause}", hazard.as_str())
}

/// A class of a cycle. The least one names the finding, so the fields are in the order in which they count.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Suspect {
    /// It is not the user's to edit.
    pub is_foreign: bool,
    /// Its number shifts with other edits.
    pub is_anonymous: bool,
    /// Its initializer uses no class of the cycle.
    pub is_passive: bool,
    /// It extends a class of the cycle.
    pub is_subtype: bool,
    pub is_nested: bool,
    pub name: String,
}
