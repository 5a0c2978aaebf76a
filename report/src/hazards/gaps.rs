//! What a search left out, in words.

use std::fmt::Display;

use clinit_analysis::has_platform_name;
use itertools::Itertools;

use super::HazardReport;
use crate::text::count;

const NAMES_SHOWN: usize = 2;
/// A site is as long as several names.
const SITES_SHOWN: usize = 1;

impl HazardReport<'_> {
    /// A line for each kind of thing that was not followed, and for each limit that was reached.
    pub(super) fn gaps(&self) -> Vec<String> {
        let coverage = &self.hazards.coverage;
        let (platform, missing): (Vec<_>, Vec<_>) =
            coverage.missing_classes.iter().partition(|name| has_platform_name(name));
        let kinds = [
            line(self.damaged, SITES_SHOWN, "damaged part", "of the input"),
            line(&missing, NAMES_SHOWN, "class", "missing from --classpath"),
            line(&platform, NAMES_SHOWN, "class", "missing from the platform"),
            line(&coverage.reflection, SITES_SHOWN, "reflective call", "on a computed name"),
            line(&coverage.unknown_receivers, SITES_SHOWN, "call", "on an object of unknown class"),
            line(&coverage.over_budget, NAMES_SHOWN, "initializer", "too long to follow in full"),
            line(&coverage.undecided, NAMES_SHOWN, "cycle", "too large to decide"),
            line(&coverage.doubtful_cycles, NAMES_SHOWN, "cycle", "behind too many branches to report"),
        ];
        let limits = coverage.limits.iter().map(|limit| {
            line(&limit.places, NAMES_SHOWN, "place", &format!("with {}", limit.what))
                .unwrap_or_else(|| limit.what.clone())
        });
        kinds.into_iter().flatten().chain(limits).collect()
    }
}

fn line(all: &[impl Display], shown: usize, singular: &str, rest: &str) -> Option<String> {
    let (examples, more) = (all.iter().take(shown).join(", "), if all.len() > shown { ", …" } else { "" });
    (!all.is_empty()).then(|| format!("{} {rest}: {examples}{more}", count(all.len(), singular)))
}
