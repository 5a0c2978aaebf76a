//! An account for people.

use clinit_dump::{Initializer, Verdict, Wait};

use super::{HangReport, sentences};
use crate::{
    document::Block,
    text::{count, listed, thousands},
};

/// In each part. A server can have hundreds of threads behind one class, and the JSON has them all.
const MOST_SHOWN: usize = 12;

impl HangReport<'_> {
    pub(super) fn blocks(&self) -> Vec<Block> {
        let hang = self.hang();
        let mut blocks = vec![Block::Lead(self.headline()), Block::Aside(self.source())];
        let mut part = |heading: &str, entries: Vec<Vec<Block>>, closing: Option<String>| {
            let more = entries.len().checked_sub(MOST_SHOWN).filter(|&more| more > 0);
            blocks.extend((!entries.is_empty()).then(|| Block::Heading(heading.into())));
            blocks.extend(entries.into_iter().take(MOST_SHOWN).flatten());
            blocks.extend(more.map(|more| {
                Block::Aside(format!("and {} more, which --format json lists", thousands(more)))
            }));
            blocks.extend(closing.map(Block::Text));
        };
        for waits in hang.deadlock.chunk_by(|one, other| one.cycle == other.cycle) {
            let remedy =
                waits[0].cycle.map(|cycle| format!("Remedy: {}", sentences::remedy(&hang.remedies[cycle])));
            part(
                if remedy.is_some() { "Cycle" } else { "Stuck behind a cycle" },
                waits.iter().map(wait).collect(),
                remedy,
            );
        }
        for waits in hang.possible.chunk_by(|one, other| one.cycle == other.cycle) {
            part("Possible cycle", waits.iter().map(wait).collect(), None);
        }
        let is_told = |open: &Initializer| {
            hang.deadlock.iter().chain(&hang.possible).any(|wait| wait.thread == open.thread)
        };
        let shown = hang
            .initializers
            .iter()
            .enumerate()
            .map(|(place, open)| initializer(open, place >= MOST_SHOWN || is_told(open)));
        part("Open initializers", shown.collect(), None);
        part(
            "Not worked out",
            hang.gaps.iter().map(|gap| vec![Block::Text(sentences::gap(gap))]).collect(),
            None,
        );
        blocks
    }

    fn source(&self) -> String {
        let dump = &self.dumps[self.chosen].0;
        if self.dumps.len() == 1 {
            return sentences::source(dump);
        }
        let with = |verdict| self.dumps.iter().filter(|(_, hang)| hang.verdict == verdict).count();
        format!(
            "{}, at line {}: number {} of the file's {} ({} deadlocked, {} undecided)",
            sentences::source(dump),
            dump.line(),
            self.chosen + 1,
            count(self.dumps.len(), "dump"),
            with(Verdict::Deadlock),
            with(Verdict::Undecided),
        )
    }
}

fn wait(wait: &Wait) -> Vec<Block> {
    let site = wait.site.iter().map(|site| format!("at {site}"));
    let inference = wait.inference.map(|inference| format!("inferred: {}", sentences::inference(inference)));
    vec![Block::Text(sentences::wait(wait)), Block::Code("text", site.chain(inference).collect())]
}

/// What its thread is doing is left out if a cycle has told that.
fn initializer(open: &Initializer, is_told: bool) -> Vec<Block> {
    let stated = open.waiters.iter().filter(|waiter| open.inferred_waiters.binary_search(waiter).is_err());
    let waiters = [
        ("awaited by", listed(stated.cloned())),
        ("awaited, by inference, by", listed(open.inferred_waiters.iter().cloned())),
        ("perhaps awaited by", listed(open.possible_waiters.iter().cloned())),
    ];
    let waiters = waiters
        .into_iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(how, names)| format!("{how} {names}"));
    let mut sites: Vec<_> = open.thread_site.iter().filter(|_| !is_told).chain(&open.site).collect();
    sites.dedup();
    let lines = sites.into_iter().map(|site| format!("at {site}")).chain(waiters);
    vec![Block::Text(sentences::initializer(open, !is_told)), Block::Code("text", lines.collect())]
}
