//! Profiles without their program.

use std::io::{self, Write};

use clinit_bytecode::Profile;
use serde::Serialize;

use super::{
    json::ByFlagsJson,
    kind_words,
    profile::meaning,
    table::{counted, number},
};
use crate::{
    grid::{BOLD, write_grid},
    json::{VERSION, write_json},
    text::printable,
};

/// The rules of some profiles, counted by kind and ready to be written.
#[derive(Clone, Copy, Debug)]
pub struct ProfileReport<'a> {
    profiles: &'a [Profile],
}

#[derive(Serialize)]
struct RulesJson<'a> {
    version: u32,
    profiles: Vec<ProfileJson<'a>>,
}

#[derive(Serialize)]
struct ProfileJson<'a> {
    file: &'a str,
    kind: &'static str,
    classes: u64,
    methods: ByFlagsJson,
    wildcards: u64,
}

impl<'a> ProfileReport<'a> {
    /// The report of `profiles`.
    pub fn new(profiles: &'a [Profile]) -> Self {
        Self { profiles }
    }

    /// Writes the report as JSON.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let profiles = self.profiles.iter().map(|profile| {
            let (counts, (kind, _)) = (profile.rule_counts(), kind_words(profile.kind()));
            let methods = ByFlagsJson { bins: counts.methods, with_unflagged: false };
            ProfileJson {
                file: profile.place(),
                kind,
                classes: counts.classes,
                methods,
                wildcards: counts.wildcards,
            }
        });
        write_json(out, &RulesJson { version: VERSION, profiles: profiles.collect() })
    }

    /// Writes the report as styled text.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        for (position, profile) in self.profiles.iter().enumerate() {
            let (counts, (_, kind)) = (profile.rule_counts(), kind_words(profile.kind()));
            let gap = if position > 0 { "\n" } else { "" };
            let all = counted(counts.classes + counts.methods.sum(|_| true), "rule");
            let wild =
                (counts.wildcards > 0).then(|| format!(", {} with wildcards", number(counts.wildcards)));
            let place = printable(profile.place());
            writeln!(out, "{gap}{BOLD}{place}{BOLD:#}: {kind}, {all}{}", wild.unwrap_or_default())?;
            let methods = counts.methods.iter().filter(|&(_, rules)| rules > 0).map(|(flags, rules)| {
                vec![number(rules), flags.to_string(), format!("methods: {}", meaning(flags))]
            });
            let classes = vec![number(counts.classes), String::new(), "classes".into()];
            write_grid(out, &["rules", "<flags", "<for"], [classes].into_iter().chain(methods))?;
        }
        Ok(())
    }
}
