//! What the searches for each kind of hazard share.

use std::collections::{BTreeMap, BTreeSet};

use clinit_bytecode::ClassIndex;
use foldhash::HashSet;

use super::{
    ClassName, Finding,
    early_reads::{self, KnownReads},
    entry_points::EntryPoints,
    graph::{Graph, uses},
    id::Suspect,
    level::Level,
    model::Model,
    names::Names,
    visibility::Visibility,
};

/// One search, of one graph for one kind of caller.
pub(super) struct Search<'a, 's, 'p> {
    pub graph: &'a mut Graph<'s, 'p>,
    pub entry_points: EntryPoints<'a>,
    pub notes: &'a mut Notes,
}

/// What earlier searches have settled, and what they could not.
#[derive(Default)]
pub(super) struct Notes {
    pub in_cycles: HashSet<ClassIndex>,
    pub lock_takers: HashSet<ClassIndex>,
    pub task_waiters: HashSet<ClassIndex>,
    pub early_reads: KnownReads,
    /// A class of each cycle that was neither shown to deadlock nor to be safe.
    pub undecided: BTreeSet<ClassIndex>,
    /// For each limit, where it was reached.
    pub limits: BTreeMap<String, BTreeSet<String>>,
}

impl Notes {
    pub fn limit(&mut self, what: String, place: String) {
        self.limits.entry(what).or_default().insert(place);
    }
}

impl Search<'_, '_, '_> {
    pub fn run(&mut self, levels: &[Level]) -> Vec<Finding> {
        let mut findings = Vec::new();
        for &level in levels {
            findings.extend(super::cycles::find(self, level));
            findings.extend(early_reads::find(self, level));
        }
        // These have no cycles that a doubtful use could merge.
        for &level in levels.iter().filter(|&&level| !matches!(level, Level::Sure | Level::OneBranch)) {
            findings.extend(super::tasks::find(self, level));
            findings.extend(super::locks::find(self, level));
        }
        findings
    }

    /// The first of these classes that, initialized first, prevents a deadlock and causes no early read.
    pub fn remedy(&self, model: &Model, classes: impl IntoIterator<Item = ClassIndex>) -> Option<ClassName> {
        const MOST_TRIED: usize = 24;
        let cures = |&class: &ClassIndex| {
            model.is_cured_by(self.graph, class) && early_reads::is_safe_first(self.graph, class)
        };
        classes.into_iter().take(MOST_TRIED).find(cures).map(|class| Names(self.graph.program).class(class))
    }
}

/// First come the classes of a sorted cycle that are the ones to edit. A finding is named after the very first.
pub(super) fn culprits_first(graph: &Graph<'_, '_>, cycle: &[ClassIndex], level: Level) -> Vec<ClassIndex> {
    let is_inside = |class: &ClassIndex| cycle.binary_search(class).is_ok();
    let mut ordered = cycle.to_vec();
    ordered.sort_by_cached_key(|&class| {
        let (node, name) = (graph.node(class), graph.program.name(class));
        Suspect {
            is_foreign: !graph.is_input(class),
            is_anonymous: Visibility(graph.program).is_nameless(class),
            is_passive: !uses(&node.events, level).any(|used| is_inside(&used)),
            is_subtype: node.supertypes().any(|above| is_inside(&above)),
            is_nested: name.contains('$'),
            name,
        }
    });
    ordered
}
