//! The verdict of a comparison, in words.

use clinit_analysis::diff::{ChangeKind, Diff, Judge, Metric, Threshold, Verdict};

use super::DiffReport;
use crate::text::{count, printable, time};

impl DiffReport<'_> {
    /// The verdict with a capital, and its reason.
    pub(crate) fn headline(&self) -> (String, String) {
        let diff = self.diff;
        let reason = match diff.verdict {
            Verdict::Regressed => self.regression(),
            Verdict::Improved => format!("{} better{}", self.judged().unwrap_or_default(), self.limit()),
            Verdict::Inconclusive => format!("{}. Only --strict fails on this", self.doubt()),
            _ => self.no_change(),
        };
        let reason =
            if diff.is_estimated { reason + " (estimated from bytecode, not measured)" } else { reason };
        let word = diff.verdict.as_str();
        (word[..1].to_uppercase() + &word[1..], reason)
    }

    /// The headline and the class that grew most, on one line.
    #[doc(hidden)]
    pub fn summary(&self) -> String {
        let ((verdict, reason), unit) = (self.headline(), self.unit());
        let grown = (self.diff.classes.iter())
            .find(|class| matches!(class.kind, ChangeKind::Added | ChangeKind::Slower))
            .map(|class| {
                let (name, change) = (printable(&class.name), unit.signed(class.cost.delta()));
                format!("; top class: {name} ({}, {change} {})", class.kind.as_str(), unit.name)
            });
        format!("{verdict}: {reason}{}", grown.unwrap_or_default())
    }

    /// ` by more than 5% and 2.00 ms`, or nothing if nothing is allowed.
    fn limit(&self) -> String {
        let (share, ns) = match self.diff.fail_over {
            Threshold::Share(share) => (share, 0),
            Threshold::Time(ns) => (0.0, ns),
            Threshold::ShareWithFloor(share, ns) => (share, ns),
            _ => (0.0, 0),
        };
        let share = (share > 0.0).then(|| format!("{}%", (share * 100.0) as f32));
        let parts: Vec<_> = share.into_iter().chain((ns > 0).then(|| time(ns))).collect();
        if parts.is_empty() { String::new() } else { format!(" by more than {}", parts.join(" and ")) }
    }

    /// The judged times that pass a test, with their verb: `startup is`.
    fn subject(&self, test: impl Fn(&Metric) -> bool) -> Option<String> {
        match self.metrics().map(|(name, metric)| (metric.is_judged && test(metric)).then_some(name)) {
            [Some(one), Some(other)] => Some(format!("{one} and {other} are")),
            [one, other] => one.or(other).map(|name| format!("{name} is")),
        }
    }

    /// The times that gave the verdict.
    fn judged(&self) -> Option<String> {
        self.subject(|metric| metric.verdict == self.diff.verdict)
    }

    fn regression(&self) -> String {
        let diff = self.diff;
        let failure = diff.newly_failed_thread.is_some().then(|| "a failure now ends a thread".into());
        let worse = self.judged().map(|subject| format!("{subject} worse{}", self.limit()));
        let added = diff.classes.iter().filter(|class| class.kind == ChangeKind::Added).count();
        let new = diff.failed_on_new.then(|| {
            format!(
                "startup {} {}",
                if diff.is_of_launches { "loads" } else { "initializes" },
                count(added, "new class")
            )
        });
        failure.into_iter().chain(worse).chain(new).collect::<Vec<_>>().join("; ")
    }

    fn doubt(&self) -> String {
        let runs = self.diff.runs_needed.unwrap_or(Diff::MOST_RUNS);
        if self.diff.startup.difference.interval().is_none() {
            return match self.diff.is_of_launches {
                true => format!("one trace does not show the noise; give folders of {runs} iterations each"),
                false => format!("one run does not show the noise; record {runs} of each with --runs"),
            };
        }
        if self.diff.machine.handicapped.is_some() {
            return "the machine was busy for one side only; record both in turns, with --record".into();
        }
        let (subject, limit) = (self.judged().unwrap_or_default(), self.limit());
        if let Some(subject) = self.subject(Metric::is_contradicted) {
            return format!(
                "{subject} worse only as timed, by the machine or by a change that slows everything; try more runs"
            );
        }
        let may_be_no_worse = |metric: &Metric| {
            metric.verdict == Verdict::Inconclusive
                && metric.difference.interval().is_none_or(|(low, _)| low <= 0.0)
        };
        let enough = || format!("about {} of each would tell", count(runs, "run"));
        match (self.subject(may_be_no_worse).is_some(), runs < Diff::MOST_RUNS) {
            (true, true) => format!("too noisy to rule out that {subject} worse{limit}; {}", enough()),
            (true, false) => {
                format!(
                    "too noisy to rule out that {subject} worse{limit}; try more runs, or a quieter machine"
                )
            }
            (false, true) => format!("{subject} worse, but perhaps not{limit}; {}", enough()),
            (false, false) => format!("{subject} worse, but too close to the limit to tell whether{limit}"),
        }
    }

    fn no_change(&self) -> String {
        let is_worse_as_timed =
            |metric: &Metric| metric.unadjusted.is_some_and(|plain| plain.delta() > metric.allowed_ns);
        let caveat = self
            .subject(is_worse_as_timed)
            .map(|subject| format!(" at one speed of the machine; as timed {subject}, but within the noise"));
        let quicker = self
            .subject(|metric| metric.difference.interval().is_some_and(|(_, high)| high < 0.0))
            .map(|subject| match self.diff.is_exact {
                true => format!("; {subject} quicker, by no more than that"),
                false => format!("; {subject} surely quicker, probably by less than that"),
            });
        let subject = match self.diff.judge {
            Judge::Startup => "startup is not",
            Judge::SelfTime => "self time is not",
            _ => "neither startup nor self time is",
        };
        format!("{subject} worse{}{}", self.limit(), caveat.or(quicker).unwrap_or_default())
    }
}
