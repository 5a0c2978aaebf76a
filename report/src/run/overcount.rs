//! What the inclusive and exclusive sums count over, in words and as JSON.

use std::io::{self, Write};

use clinit_analysis::{Overcount, Recounted};
use itertools::Itertools;
use serde::Serialize;

use super::RunReport;
use crate::text::{printable, thousands, time};

pub(super) const NAMED_IN_A_TABLE: usize = 3;
const NAMED_IN_JSON: usize = 10;

#[derive(Serialize)]
pub(super) struct OvercountJson<'a> {
    supers_ns: u128,
    triggers_ns: u128,
    waits_ns: u128,
    classes: Vec<RecountedJson<'a>>,
    most_often: Option<RecountedJson<'a>>,
}

#[derive(Serialize)]
struct RecountedJson<'a> {
    name: &'a str,
    self_ns: u64,
    inclusive_count: u32,
    exclusive_count: u32,
    extra_ns: u128,
}

/// What to say beside the inclusive and the exclusive sum.
pub(super) fn overcount_notes(overcount: &Overcount, self_ns: u128) -> [String; 2] {
    let parts =
        [("supers", overcount.supers_ns), ("triggers", overcount.triggers_ns), ("waits", overcount.waits_ns)];
    [&parts[..], &parts[1..]].map(|parts| {
        let extra_ns: u128 = parts.iter().map(|(_, ns)| ns).sum();
        let amounts =
            parts.iter().filter(|(_, ns)| *ns > 0).map(|(name, ns)| format!("{name} {}", time(*ns)));
        let over = format!("overcounts by {}: {}", time(extra_ns), amounts.format(", "));
        match (extra_ns, self_ns) {
            (0, _) => "no overcount".into(),
            (_, 0) => over,
            _ => format!("{:.2}× self, {over}", (self_ns + extra_ns) as f64 / self_ns as f64),
        }
    })
}

impl<'a> RunReport<'a> {
    pub(super) fn write_recounted(&self, out: &mut dyn Write, overcount: &Overcount) -> io::Result<()> {
        let Some(most_often) = overcount.most_often else { return Ok(()) };
        let describe = |one: &Recounted| {
            let name = printable(self.scenario.class_name(self.run[one.claim].class));
            format!("{name} {} × {}", thousands(one.inclusive_count as usize), time(one.self_ns))
        };
        writeln!(
            out,
            "  Counted over most in inclusive: {}",
            overcount.costliest.iter().map(describe).format(", ")
        )?;
        if overcount.costliest.iter().all(|one| one.inclusive_count < most_often.inclusive_count) {
            writeln!(out, "  Counted most often: {}", describe(&most_often))?;
        }
        Ok(())
    }

    pub(super) fn overcount_json(&self) -> OvercountJson<'a> {
        let Overcount { supers_ns, triggers_ns, waits_ns, costliest, most_often, .. } =
            Overcount::of(self.run, NAMED_IN_JSON);
        let json = |one: Recounted| RecountedJson {
            name: self.scenario.class_name(self.run[one.claim].class),
            self_ns: one.self_ns,
            inclusive_count: one.inclusive_count,
            exclusive_count: one.exclusive_count,
            extra_ns: one.extra_ns(),
        };
        let classes = costliest.into_iter().map(json).collect();
        OvercountJson { supers_ns, triggers_ns, waits_ns, classes, most_often: most_often.map(json) }
    }
}
