//! Which of a command's JVMs is the program.

use std::{fmt, num::NonZeroU32, str::FromStr};

use anyhow::{Result, anyhow};
use clinit_capture::{Milestone, Recorded};
use clinit_runtime::{Scenario, simulate};

use clinit_report::text::listed;

/// What each command says of `--jvm`.
pub const HELP: &str = "Of a command that starts several JVMs, take this one: its number in order of start, or a part of \
    its main class or jar [default: the one that matched --until-output, or else the longest-running]";

#[derive(Clone)]
pub enum JvmChoice {
    Number(NonZeroU32),
    Name(String),
}

impl FromStr for JvmChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim() {
            number if number.bytes().all(|byte| byte.is_ascii_digit()) => number
                .parse()
                .map(Self::Number)
                .map_err(|_| "write a number from 1 on, or a main class or jar".into()),
            name => Ok(Self::Name(name.into())),
        }
    }
}

impl fmt::Display for JvmChoice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Name(name) => name.fmt(out),
        }
    }
}

/// One JVM of a command.
pub struct Candidate<'a> {
    /// In order of start, from 1.
    pub number: u32,
    pub scenario: &'a Scenario,
}

/// The greatest is taken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    printed_the_match: bool,
    ran_at_the_match: bool,
    /// `java -version` can take as long as a small program.
    runs_a_program: bool,
    lifetime_ns: u64,
}

impl<'a> Candidate<'a> {
    /// A recording says its own number, unless it is the only one or of the first release.
    pub fn new(scenario: &'a Scenario, position: u32) -> Self {
        Self {
            number: scenario.info().jvm_of_several().map_or(position, |(number, _)| number.get()),
            scenario,
        }
    }

    pub fn main(&self) -> &'a str {
        self.scenario.info().name.as_deref().unwrap_or_default()
    }

    pub fn rank(&self) -> Rank {
        let milestone = Milestone::of(self.scenario);
        Rank {
            printed_the_match: milestone == Some(Milestone::OnItsThread),
            ran_at_the_match: milestone.is_some(),
            runs_a_program: self.main() != Recorded::NO_PROGRAM,
            lifetime_ns: simulate(self.scenario, &Default::default()).map_or(0, |run| run.wall_ns),
        }
    }
}

/// The position of the best among those that pass a test.
pub fn best(all: &[Candidate<'_>], test: impl Fn(&Candidate<'_>) -> bool) -> Option<usize> {
    match &(0..all.len()).filter(|&position| test(&all[position])).collect::<Vec<_>>()[..] {
        &[only] => Some(only),
        several => several.iter().copied().max_by_key(|&position| all[position].rank()),
    }
}

/// The position of the one to take.
pub fn choose(all: &[Candidate<'_>], choice: Option<&JvmChoice>) -> Result<usize> {
    let found = match choice {
        None => best(all, |_| true),
        Some(JvmChoice::Number(number)) => best(all, |jvm| jvm.number == number.get()),
        Some(JvmChoice::Name(name)) => best(all, |jvm| jvm.main() == name)
            .or_else(|| best(all, |jvm| jvm.main().rsplit('.').next() == Some(name)))
            .or_else(|| best(all, |jvm| jvm.main().contains(name))),
    };
    found.ok_or_else(|| {
        let mut known: Vec<_> = all.iter().map(|jvm| (jvm.number, jvm.main())).collect();
        known.sort_unstable();
        let known = listed(known.into_iter().map(|(number, main)| format!("{number} ({main})")));
        anyhow!(
            "no JVM fits --jvm {}; the command's JVMs are: {known}",
            choice.map(ToString::to_string).unwrap_or_default()
        )
    })
}
