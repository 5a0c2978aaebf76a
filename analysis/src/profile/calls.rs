//! Where a line's time goes on to: the methods at which it first splits up.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

/// A method with this many tenths of the time only passes it on.
const NEARLY_ALL: u64 = 8;
const MOST_CALLS: usize = 3;
/// Nobody follows a line further than this.
const DEEPEST: usize = 40;

/// The methods that some code called, each with its inclusive time and its own calls.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Calls(BTreeMap<Arc<str>, (u64, Calls)>);

impl Calls {
    /// The `path` is outermost first.
    pub fn add<'a>(&mut self, path: impl Iterator<Item = &'a Arc<str>>, ns: u64) {
        path.take(DEEPEST).fold(self, |calls, method| {
            let (sum_ns, inner) = calls.0.entry(method.clone()).or_default();
            *sum_ns = sum_ns.saturating_add(ns);
            inner
        });
    }

    pub fn merge(&mut self, other: &Self) {
        for (method, (ns, inner)) in &other.0 {
            let (sum_ns, own) = self.0.entry(method.clone()).or_default();
            *sum_ns = sum_ns.saturating_add(*ns);
            own.merge(inner);
        }
    }

    /// The longest few with a tenth or more of `whole_ns`, below those that hold nearly all of it.
    pub fn heaviest(&self, whole_ns: u64) -> Vec<(&str, u64)> {
        let mut calls: Vec<_> =
            self.0.iter().filter(|(_, (ns, _))| *ns > 0 && *ns >= whole_ns / 10).collect();
        calls.sort_by_key(|(_, (ns, _))| Reverse(*ns));
        let passed_on = calls.first().filter(|(_, (ns, _))| *ns >= whole_ns / 10 * NEARLY_ALL);
        let deeper = passed_on.map(|(_, (_, inner))| inner.heaviest(whole_ns));
        // They must say where most of it went, or the method itself is the answer.
        let deeper = deeper.filter(|deeper| {
            deeper.iter().map(|&(_, ns)| ns / 2).sum::<u64>() >= whole_ns / 4 && !deeper.is_empty()
        });
        deeper.unwrap_or_else(|| {
            calls.into_iter().take(MOST_CALLS).map(|(method, (ns, _))| (&**method, *ns)).collect()
        })
    }
}
