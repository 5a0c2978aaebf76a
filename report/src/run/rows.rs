//! Choosing, grouping and ordering the rows that every format shows.

use std::cmp::Reverse;

use clinit_runtime::{ClaimId, ClassId, ClassRun, ThreadId, Totals};
use foldhash::HashMap;
use itertools::Itertools;

use super::RunReport;

/// What rows can be sorted by. Times go from largest to smallest; `Start` and `Name` go up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the column of that name")]
pub enum Column {
    SelfTime,
    Exclusive,
    Inclusive,
    Supers,
    Triggered,
    Blocked,
    Loading,
    LoadCost,
    Start,
    Name,
}

impl Column {
    /// Every column.
    pub const ALL: &[Self] = &[
        Self::SelfTime,
        Self::Exclusive,
        Self::Inclusive,
        Self::Supers,
        Self::Triggered,
        Self::Blocked,
        Self::Loading,
        Self::LoadCost,
        Self::Start,
        Self::Name,
    ];

    /// Its heading.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::SelfTime => "self",
            Self::Exclusive => "exclusive",
            Self::Inclusive => "inclusive",
            Self::Supers => "supers",
            Self::Triggered => "triggered",
            Self::Blocked => "blocked",
            Self::Loading => "loading",
            Self::LoadCost => "load-cost",
            Self::Start => "start",
            Self::Name => "name",
        }
    }
}

/// What classes can be summed by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GroupBy {
    /// The name up to its last dot.
    Package,
    /// The jar or module.
    Source,
    /// The thread that claimed it.
    Thread,
    /// Nothing: there is one group.
    All,
}

impl GroupBy {
    /// Every grouping.
    pub const ALL: &[Self] = &[Self::Package, Self::Source, Self::Thread, Self::All];

    /// Its heading.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Package => "package",
            Self::Source => "source",
            Self::Thread => "thread",
            Self::All => "all",
        }
    }
}

/// One class, or the sum of a group.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub name: &'a str,
    /// The first class in it.
    pub claim: ClaimId,
    pub start_ns: u64,
    pub totals: Totals,
    pub load_cost_ns: u128,
    /// Self time before the milestone.
    pub startup_self_ns: u128,
}

impl Row<'_> {
    #[inline(always)]
    pub fn time_ns(&self, column: Column) -> u128 {
        match column {
            Column::SelfTime => self.totals.self_ns,
            Column::Exclusive => self.totals.exclusive_ns,
            Column::Inclusive => self.totals.inclusive_ns,
            Column::Supers => self.totals.supers_ns(),
            Column::Triggered => self.totals.triggered_ns,
            Column::Blocked => self.totals.blocked_ns,
            Column::Loading => self.totals.loading_ns,
            Column::LoadCost => self.load_cost_ns,
            Column::Start | Column::Name => self.start_ns.into(),
        }
    }
}

/// The positions of the first `top` of `count` rows by `column`. Ties stay in order of claim.
fn ranking<'a>(
    count: usize,
    (column, top): (Column, usize),
    name: impl Fn(usize) -> &'a str,
    time_ns: impl Fn(usize) -> u128,
) -> Vec<usize> {
    fn first_by<K: Ord>(count: usize, top: usize, key: impl Fn(usize) -> K) -> Vec<usize> {
        let keyed = (0..count).map(|position| (key(position), position));
        keyed.k_smallest_relaxed(top.min(count)).map(|(_, position)| position).collect()
    }
    match column {
        Column::Start => (0..count.min(top)).collect(),
        Column::Name => first_by(count, top, name),
        _ => first_by(count, top, |position| Reverse(time_ns(position))),
    }
}

impl<'a> RunReport<'a> {
    pub(super) fn class_row(&self, claim: ClaimId) -> Row<'a> {
        Row {
            name: self.scenario.class_name(self.run[claim].class),
            startup_self_ns: self.run.startup_timing(claim).map_or(0, |timing| timing.self_ns().into()),
            ..self.sortable_times(claim)
        }
    }

    /// Inlined, so that ranking a million classes works out only the column that it needs.
    #[inline(always)]
    fn sortable_times(&self, claim: ClaimId) -> Row<'a> {
        let ClassRun { class, ref timing, ending, .. } = self.run[claim];
        let mut totals = Totals::default();
        totals.add(timing, ending);
        totals.add_blocked(timing.blocked_ns());
        let load_cost_ns = self.run.load_cost_ns(class).into();
        Row { name: "", claim, start_ns: timing.start_ns(), totals, load_cost_ns, startup_self_ns: 0 }
    }

    /// The sort column and the number of rows for a format that shows everything unless told otherwise.
    pub(super) fn order(&self) -> (Column, usize) {
        let ranked = self.view.top.is_some() || self.view.group_by.is_some();
        let default = if ranked { Column::SelfTime } else { Column::Start };
        (self.view.sort.unwrap_or(default), self.view.top.unwrap_or(usize::MAX))
    }

    pub(super) fn top_classes(&self, (column, top): (Column, usize)) -> Vec<ClaimId> {
        self.ranked(&self.run.claims().map(|(claim, _)| claim).collect::<Vec<_>>(), column, top)
    }

    /// The same, but a ranking by time lists the classes of startup before any later one.
    pub(super) fn top_classes_of_startup(&self, (column, top): (Column, usize)) -> Vec<ClaimId> {
        let claims: Vec<_> = self.run.claims().map(|(claim, _)| claim).collect();
        let in_startup =
            |&claim: &ClaimId| column == Column::Name || self.run.startup_timing(claim).is_some();
        let (early, late) = claims.split_at(claims.partition_point(in_startup));
        [self.ranked(early, column, top), self.ranked(late, column, top.saturating_sub(early.len()))].concat()
    }

    fn ranked(&self, claims: &[ClaimId], column: Column, top: usize) -> Vec<ClaimId> {
        let name = |at: usize| self.scenario.class_name(self.run[claims[at]].class);
        let time_ns = |at: usize| self.sortable_times(claims[at]).time_ns(column);
        ranking(claims.len(), (column, top), name, time_ns).into_iter().map(|at| claims[at]).collect()
    }

    pub(super) fn group_name(&self, by: GroupBy, class: ClassId, thread: ThreadId) -> &'a str {
        let scenario = self.scenario;
        match by {
            GroupBy::Package => scenario
                .class_name(class)
                .rsplit_once('.')
                .map_or("(default package)", |(package, _)| package),
            GroupBy::Source => scenario.source(class).unwrap_or("(unknown source)"),
            GroupBy::Thread => scenario.thread_name(thread),
            GroupBy::All => by.as_str(),
        }
    }

    /// The top groups, and how many groups there are.
    pub(super) fn top_groups(&self, by: GroupBy, (column, top): (Column, usize)) -> (Vec<Row<'a>>, usize) {
        let (mut groups, mut positions) = (Vec::<Row<'a>>::new(), HashMap::default());
        for (claim, class) in self.run.claims() {
            let row = self.class_row(claim);
            let name = self.group_name(by, class.class, class.thread);
            let position = *positions.entry(name).or_insert(groups.len());
            match groups.get_mut(position) {
                None => groups.push(Row { name, ..row }),
                Some(group) => {
                    group.totals += row.totals;
                    group.load_cost_ns += row.load_cost_ns;
                    group.startup_self_ns += row.startup_self_ns;
                }
            }
        }
        let order =
            ranking(groups.len(), (column, top), |at| groups[at].name, |at| groups[at].time_ns(column));
        (order.into_iter().map(|at| groups[at]).collect(), groups.len())
    }
}
