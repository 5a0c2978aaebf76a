//! Advice for a terminal.

use std::io::{self, Write};

use clinit_analysis::{Action, Advice, Evidence, Ownership, Suggestion};

use super::{AdviceReport, WHERE_PREINIT, json::FieldReadJson, need_phrase};
use crate::{
    cache_steps::THROUGH_A_SCRIPT,
    grid::{BOLD, DIM, write_grid},
    text::{Unit, count, printable, saving, thousands, time},
};

const DEFAULT_TOP: usize = 10;
/// Of each of the lesser lists.
const SHOWN: usize = 3;
const ACTIONS: [Action; 3] = [Action::Lazy, Action::Background, Action::Preinit];

fn write_reads(out: &mut dyn Write, reads: &[FieldReadJson<'_>]) -> io::Result<()> {
    if reads.is_empty() {
        return writeln!(out, "     No class of startup reads its static fields.");
    }
    writeln!(out, "     A field saves nothing if startup runs a method that reads it:")?;
    let by_field: Vec<_> = reads.chunk_by(|one, other| one.field == other.field).collect();
    for reads in by_field.iter().take(SHOWN) {
        let more = (reads.len() > 1).then(|| format!(" and {} more", thousands(reads.len() - 1)));
        writeln!(
            out,
            "       {} in {}{}",
            printable(reads[0].field),
            printable(reads[0].method),
            more.unwrap_or_default()
        )?;
    }
    match by_field.len().saturating_sub(SHOWN) {
        0 => Ok(()),
        more => {
            writeln!(out, "       {DIM}and {}; the JSON has every read{DIM:#}", count(more, "more field"))
        }
    }
}

impl AdviceReport<'_> {
    /// Writes the report as styled text.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        let (advice, ownership) = (self.advice, self.run.ownership());
        self.shown.write_headline(out)?;
        if !self.run.run.deadlock.is_empty() {
            self.run.write_stuck(out, &self.run.run.deadlock)?;
            return writeln!(out, "\nThe run deadlocks, so there is no startup to speed up.");
        }
        self.shown.write_budget_line(out)?;
        if advice.before_cache == 0 {
            self.write_cache(out, &ownership)?;
        }
        self.write_android(out)?;
        // A launch has no initializer to simulate a change to.
        if self.run.launch().is_none() {
            self.write_plan(out, &ownership)?;
        }
        if advice.before_cache > 0 {
            self.write_cache(out, &ownership)?;
        }
        self.write_libraries(out, &ownership)?;
        self.write_each_alone(out)?;
        self.write_warm_ups(out)?;
        self.write_left_out(out)?;
        let unseen = self.unseen(&ownership);
        if !unseen.is_empty() {
            writeln!(out, "\n{BOLD}Not looked at{BOLD:#}\n  {}", unseen.join("\n  "))?;
        }
        Ok(())
    }

    fn write_cache(&self, out: &mut dyn Write, ownership: &Ownership<'_>) -> io::Result<()> {
        let Some(cache) = &self.advice.cache else { return Ok(()) };
        let first = if cache.needs_unpacking { "Unpack this jar and use" } else { "Use" };
        let [least, likely] =
            [cache.saving.least_ns, cache.saving.possible_ns].map(|ns| time(ns.unsigned_abs()));
        let figures = if cache.classes > 0 {
            format!("about {likely}, and at least {least}")
        } else {
            format!("up to {likely}")
        };
        writeln!(out, "\n{BOLD}{first} {}: saves {figures}{BOLD:#}", cache.kind.phrase())?;
        self.cache_steps(cache, ownership).iter().try_for_each(|line| writeln!(out, "      {line}"))?;
        writeln!(out, "  {DIM}{THROUGH_A_SCRIPT}\n  {}{DIM:#}", Self::cache_evidence(cache))
    }

    fn write_plan(&self, out: &mut dyn Write, ownership: &Ownership<'_>) -> io::Result<()> {
        let Advice { plan, candidates, tried, .. } = self.advice;
        if plan.steps.is_empty() {
            let reason = match candidates {
                0 if self.advice.android.is_some() => {
                    "none that is known by name is on the critical path".into()
                }
                0 => "no class outside the platform is on the critical path".into(),
                _ => {
                    format!("none that was tried, on {}, brings the milestone sooner", count(*tried, "class"))
                }
            };
            return writeln!(out, "\n{BOLD}No change to your classes saves time:{BOLD:#} {reason}.");
        }
        writeln!(
            out,
            "\n{BOLD}Best set: {} saving {}{BOLD:#}, in your own code",
            count(plan.steps.len(), "change"),
            saving(plan.saving)
        )?;
        let together = |number| if number > 1 { " with those above" } else { "" };
        (1..)
            .zip(&plan.steps)
            .try_for_each(|(number, step)| self.write_step(out, number, step, together(number), ownership))
    }

    fn write_libraries(&self, out: &mut dyn Write, ownership: &Ownership<'_>) -> io::Result<()> {
        let mut theirs =
            self.advice.suggestions.iter().filter(|one| one.needs_maintainers).take(SHOWN).peekable();
        if theirs.peek().is_some() {
            writeln!(out, "\n{BOLD}For a library's maintainers{BOLD:#}, each alone")?;
            (1..)
                .zip(theirs)
                .try_for_each(|(number, step)| self.write_step(out, number, step, "", ownership))?;
        }
        let lines = &self.advice.pulled_in[..self.advice.pulled_in.len().min(SHOWN)];
        if !lines.is_empty() {
            let unit = Unit::for_table(lines.iter().map(|line| line.ns.into()));
            writeln!(out, "\n{BOLD}Your lines that pull in libraries' initializers{BOLD:#}")?;
            let rows = lines.iter().map(|line| {
                vec![
                    unit.number(line.ns),
                    printable(&line.frame).into(),
                    printable(self.name(line.claim)).into(),
                ]
            });
            write_grid(out, &[unit.name, "<line", "<longest"], rows)?;
        }
        Ok(())
    }

    fn write_step(
        &self,
        out: &mut dyn Write,
        number: usize,
        step: &Suggestion,
        with: &str,
        ownership: &Ownership<'_>,
    ) -> io::Result<()> {
        let facts = self.describe(step, ownership);
        let line = facts.line.map(|line| format!(", line {line},")).unwrap_or_default();
        let source = facts
            .source
            .map(|source| format!("{line} in {}", printable(source)))
            .unwrap_or(line.trim_end_matches(',').into());
        writeln!(
            out,
            "  {number}. {BOLD}{} {}{BOLD:#}{source} {DIM}({}{with}){DIM:#}",
            facts.action,
            self.target(step),
            saving(step.saving)
        )?;
        let user = match (facts.frame, facts.parent) {
            (Some(frame), _) => format!("at {}", printable(frame)),
            (None, Some(parent)) => format!("by {}", printable(parent)),
            (None, None) => format!("by the thread {}", printable(facts.thread.unwrap_or_default())),
        };
        writeln!(out, "     First needed {user}")?;
        if let Some(own) = facts.own_site.filter(|own| Some(&**own) != facts.frame) {
            writeln!(out, "     Your code pulls it in at {}", printable(&own))?;
        }
        writeln!(out, "     {}", facts.remedy)?;
        if step.evidence != Evidence::Written {
            writeln!(out, "     {DIM}{}{DIM:#}", facts.evidence)?;
        }
        facts
            .field_reads
            .iter()
            .filter(|_| step.evidence != Evidence::Unread)
            .try_for_each(|reads| write_reads(out, reads))
    }

    /// The class, with the field if there is one.
    fn target(&self, one: &Suggestion) -> String {
        let field = one.field.map(|field| format!(".{}", self.advice.fields[field].name)).unwrap_or_default();
        printable(&format!("{}{field}", self.name(one.claim))).into()
    }

    fn write_each_alone(&self, out: &mut dyn Write) -> io::Result<()> {
        let Advice { suggestions, tried, candidates, .. } = self.advice;
        // Ranked by what can be done on any runtime, then by the rest.
        let (source, ahead): (Vec<_>, Vec<_>) = suggestions.iter().partition(|s| s.action != Action::Preinit);
        let mut seen = foldhash::HashSet::default();
        let targets =
            source.into_iter().chain(ahead).filter(|one: &&Suggestion| seen.insert((one.claim, one.field)));
        let targets: Vec<_> = targets.take(self.run.view.top.unwrap_or(DEFAULT_TOP)).collect();
        if targets.is_empty() {
            return Ok(());
        }
        let unit = Unit::for_table(suggestions.iter().map(|s| s.saving.possible_ns.unsigned_abs().into()));
        // Nothing of an Android app is initialized ahead.
        let actions = &ACTIONS[..if self.advice.android.is_some() { 2 } else { 3 }];
        let row = |target: &&Suggestion| {
            let cell = |action| {
                let found = suggestions
                    .iter()
                    .find(|s| (s.claim, s.field, s.action) == (target.claim, target.field, action));
                found.map_or("-".into(), |s| unit.range(s.saving))
            };
            actions.iter().copied().map(cell).chain([self.target(target)]).collect()
        };
        let coverage = (tried < candidates).then(|| {
            format!("; the likeliest {} of {} were tried", thousands(*tried), count(*candidates, "class"))
        });
        writeln!(
            out,
            "\n{BOLD}What each change saves alone{BOLD:#} ({}{})",
            unit.name,
            coverage.unwrap_or_default()
        )?;
        let headings: Vec<_> = actions.iter().map(|action| action.as_str()).chain(["<class"]).collect();
        write_grid(out, &headings, targets.iter().map(row))?;
        if suggestions.iter().any(|s| s.saving.least_ns != s.saving.possible_ns) {
            writeln!(
                out,
                "  {DIM}A range starts at zero where nothing shows that the work goes away: later code may need it.{DIM:#}"
            )?;
        }
        if !actions.contains(&Action::Preinit) {
            return Ok(());
        }
        writeln!(out, "  {DIM}preinit: {}{DIM:#}", WHERE_PREINIT.replacen(" read nor ", "\n  read nor ", 1))
    }

    fn write_warm_ups(&self, out: &mut dyn Write) -> io::Result<()> {
        let Some(first) = self.advice.warm_ups.first() else { return Ok(()) };
        writeln!(
            out,
            "\n{BOLD}Platform classes{BOLD:#} cannot be edited, but a thread of yours can call Class.forName on them early"
        )?;
        let unit = Unit::for_table([first.saving.possible_ns.unsigned_abs().into()]);
        let rows =
            self.advice.warm_ups.iter().take(SHOWN).map(|s| vec![unit.range(s.saving), self.target(s)]);
        write_grid(out, &[&format!("saves ({})", unit.name), "<class"], rows)
    }

    fn write_left_out(&self, out: &mut dyn Write) -> io::Result<()> {
        let Advice { needed, deadlocking, .. } = self.advice;
        if !needed.is_empty() {
            writeln!(out, "\n{BOLD}Not offered as lazy{BOLD:#}")?;
        }
        for (claim, need) in needed.iter().take(SHOWN) {
            writeln!(out, "  {}: {}", printable(self.name(*claim)), printable(&need_phrase(need)))?;
        }
        if !deadlocking.is_empty() {
            let moves: Vec<_> = deadlocking
                .iter()
                .take(SHOWN)
                .map(|&(claim, action)| format!("{} {}", action.as_str(), printable(self.name(claim))))
                .collect();
            let more = if deadlocking.len() > moves.len() { ", and more" } else { "" };
            writeln!(out, "\n{BOLD}Left out, since they would deadlock:{BOLD:#} {}{more}", moves.join(", "))?;
        }
        Ok(())
    }
}
