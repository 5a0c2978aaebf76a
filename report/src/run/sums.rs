//! Sums over classes, as the JSON and CSV reports have them. Keys may be added, and none may change.

use clinit_runtime::Totals;
use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::rows::Row;

/// Those of a run or a thread.
pub(crate) struct Sums(Totals);

/// Those of a package, a source or a thread's classes.
#[derive(Default)]
pub(super) struct Group<Text> {
    name: Text,
    start_ns: u64,
    totals: Totals,
    load_cost_ns: u128,
}

#[derive(Serialize)]
struct Art {
    class_init_count: u64,
    class_init_time_ns: u128,
}

impl From<&Totals> for Sums {
    fn from(totals: &Totals) -> Self {
        Self(*totals)
    }
}

impl<Text> Group<Text> {
    pub fn new<'a>(row: &Row<'a>, text: impl Fn(&'a str) -> Text) -> Self {
        Self {
            name: text(row.name),
            start_ns: row.start_ns,
            totals: row.totals,
            load_cost_ns: row.load_cost_ns,
        }
    }
}

impl<Text: Default> Group<Text> {
    /// For one that has no class in this run.
    pub fn absent(name: Text) -> Self {
        Self { name, ..Self::default() }
    }
}

/// CSV cannot flatten a struct, so the fields that both share are written one by one.
fn times(totals: &Totals) -> [(&'static str, u128); 7] {
    [
        ("inclusive_ns", totals.inclusive_ns),
        ("supers_ns", totals.supers_ns()),
        ("exclusive_ns", totals.exclusive_ns),
        ("triggered_ns", totals.triggered_ns),
        ("blocked_ns", totals.blocked_ns),
        ("self_ns", totals.self_ns),
        ("loading_ns", totals.loading_ns),
    ]
}

impl Serialize for Sums {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (totals, times) = (&self.0, times(&self.0));
        let mut out = serializer.serialize_struct("Sums", times.len() + 5)?;
        out.serialize_field("initialized", &totals.initialized)?;
        out.serialize_field("failed", &totals.failed)?;
        out.serialize_field("unfinished", &totals.unfinished)?;
        times.iter().try_for_each(|(key, ns)| out.serialize_field(key, ns))?;
        out.serialize_field("all_loading_ns", &totals.all_loading_ns)?;
        let art = Art { class_init_count: totals.initialized, class_init_time_ns: totals.art_init_time_ns };
        out.serialize_field("art", &art)?;
        out.end()
    }
}

impl<Text: Serialize> Serialize for Group<Text> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let times = times(&self.totals);
        let mut out = serializer.serialize_struct("Group", times.len() + 4)?;
        out.serialize_field("name", &self.name)?;
        out.serialize_field("classes", &self.totals.claimed())?;
        out.serialize_field("start_ns", &self.start_ns)?;
        times.iter().try_for_each(|(key, ns)| out.serialize_field(key, ns))?;
        out.serialize_field("load_cost_ns", &self.load_cost_ns)?;
        out.end()
    }
}
