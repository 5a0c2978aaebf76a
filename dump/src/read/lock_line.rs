//! The lines under a frame that say what is locked or waited for.

use crate::model::Object;

const CLASS_WAIT: &str = "waiting on the Class initialization monitor for ";
const ENTERING: [&str; 4] =
    ["waiting to lock ", "waiting to re-lock in wait() ", "blocked on ", "waiting for lock inflation of "];
const WAITING: [&str; 2] = ["waiting on ", "parking to wait for "];
/// Each is followed by the owner's id.
const OWNERS: [&str; 4] = ["held by thread ", "held by tid=", "\" t@", ", owner #"];

pub enum LockLine {
    AwaitsClass(String),
    /// With the id of its owner.
    Enters(Option<Object>, Option<u64>),
    Awaits(Option<Object>, Option<u64>),
    Holds(Object),
}

impl LockLine {
    /// A log's prefix may have dashes of its own.
    pub fn parse(line: &str) -> Option<Self> {
        line.match_indices("- ").find_map(|(at, dash)| Self::after_dash(line[at + dash.len()..].trim_start()))
    }

    fn after_dash(text: &str) -> Option<Self> {
        let after = |phrases: &[&str]| phrases.iter().find_map(|phrase| text.strip_prefix(phrase));
        let owner = || {
            let rest = OWNERS.iter().find_map(|phrase| text.rsplit_once(phrase))?.1;
            rest.split_whitespace().next()?.parse().ok()
        };
        if let Some(rest) = text.strip_prefix(CLASS_WAIT) {
            Some(Self::AwaitsClass(rest.split_whitespace().next()?.into()))
        } else if let Some(rest) = after(&ENTERING) {
            Some(Self::Enters(Object::parse(rest), owner()))
        } else if let Some(rest) = after(&WAITING) {
            Some(Self::Awaits(Object::parse(rest), owner()))
        } else {
            Object::parse(text.strip_prefix("locked ")?).map(Self::Holds)
        }
    }
}

impl Object {
    /// Reads `<0x1f> (a a.B)`, `<a.B@1f>` or `a.B@1f`, whatever follows it.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = text.trim_start();
        if let Some((id, rest)) = text.strip_prefix('<').and_then(|rest| rest.split_once("> (a ")) {
            return Some(Self::new(id, rest.split_once(')')?.0));
        }
        let word = text.trim_start_matches('<').split([' ', '>']).next()?;
        let (class, id) = word.rsplit_once('@')?;
        u64::from_str_radix(id, 16).is_ok().then(|| Self::new(id, class))
    }

    /// HotSpot writes the class of a `Class` as `java.lang.Class for a.B`, and ART as `java.lang.Class<a.B>`.
    pub(super) fn new(id: &str, class: &str) -> Self {
        const CLASS: &str = "java.lang.Class";
        let mirror_of = class.strip_prefix(CLASS).and_then(|rest| {
            rest.strip_prefix(" for ").or_else(|| rest.strip_prefix('<')?.strip_suffix('>')).map(String::from)
        });
        Self { id: id.into(), class: if mirror_of.is_some() { CLASS } else { class }.into(), mirror_of }
    }
}
