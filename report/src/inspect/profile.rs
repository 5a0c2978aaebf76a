//! The part of `inspect`'s table that needs a profile.

use std::io::{self, Write};

use clinit_bytecode::{
    MethodFlags,
    summary::{ProfileSummary, StringUse},
};

use super::{
    InspectReport, kind_words,
    table::{LONGEST_NAME, counted, number, share, size, write_figure},
};
use crate::{
    grid::{BOLD, write_grid},
    text::{printable, shortened},
};

/// The flags in words: `hot, startup`.
pub(super) fn meaning(flags: MethodFlags) -> String {
    let words =
        [(flags.is_hot(), "hot"), (flags.is_startup(), "startup"), (flags.is_post_startup(), "post-startup")];
    let words: Vec<_> = words.iter().filter(|(is_set, _)| *is_set).map(|(_, word)| *word).collect();
    if words.is_empty() { "not in the profile".into() } else { words.join(", ") }
}

impl InspectReport<'_> {
    pub(super) fn write_profile(&self, out: &mut dyn Write, profile: &ProfileSummary) -> io::Result<()> {
        writeln!(out)?;
        for fit in &profile.fits {
            let (place, (_, kind)) = (printable(&fit.place), kind_words(fit.kind));
            let (matched, rules) = (number(fit.matched), counted(fit.matched + fit.unmatched, "rule"));
            writeln!(out, "{BOLD}{place}{BOLD:#}: {kind}, {matched} of {rules} matched")?;
        }
        let initializers: Vec<_> = self.summary.initializers.iter().filter(|i| i.in_startup).collect();
        let total = self.summary.total;
        let of_all = |part, whole| format!("{} of all", share(part, whole));
        write_figure(
            out,
            "startup classes",
            profile.startup_classes,
            &of_all(profile.startup_classes, total.classes),
        )?;
        let code = counted(initializers.iter().map(|i| i.instructions).sum(), "instruction");
        write_figure(out, "initializers", initializers.len() as u64, &format!("in startup, with {code}"))?;
        if profile.preloaded_classes > 0 {
            write_figure(
                out,
                "preloaded",
                profile.preloaded_classes,
                "classes, which the zygote initializes",
            )?;
        }
        let has_methods = profile.methods.sum(MethodFlags::ran) > 0;
        if has_methods {
            let (bytes, part) =
                (size(profile.compiled_bytes), share(profile.compiled_bytes, total.code_bytes));
            let remark = format!("of the methods, in a profile-guided compile: {bytes}, {part} of the code");
            write_figure(out, "compiled", profile.compiled_methods, &remark)?;
        }
        let strings = &profile.strings.all;
        let in_initializers = number(strings.iter().filter(|s| s.in_initializers > 0).count() as u64);
        let remark = format!(
            "constants in startup code, {}; {in_initializers} in initializers",
            size(profile.strings.bytes)
        );
        write_figure(out, "strings", strings.len() as u64, &remark)?;

        if has_methods {
            write_bins(out, profile)?;
        }
        self.write_initializers(out, "startup initializer", initializers)?;
        self.write_strings(out, strings)
    }

    fn write_strings(&self, out: &mut dyn Write, strings: &[StringUse]) -> io::Result<()> {
        if !self.write_heading(out, strings.len(), "startup string", "uses")? {
            return Ok(());
        }
        let row = |string: &StringUse| {
            let text = format!("\"{}\"", shortened(&string.text, LONGEST_NAME - 20));
            vec![number(string.in_methods), number(string.in_initializers), text]
        };
        write_grid(
            out,
            &["in methods", "in initializers", "<string"],
            strings.iter().take(self.top()).map(row),
        )
    }
}

fn write_bins(out: &mut dyn Write, profile: &ProfileSummary) -> io::Result<()> {
    let (all_methods, all_bytes) = (profile.methods.sum(|_| true), profile.code_bytes.sum(|_| true));
    writeln!(out, "\n{BOLD}{} with code{BOLD:#} by flags", counted(all_methods, "method"))?;
    let bins = profile.methods.iter().zip(profile.code_bytes.iter()).filter(|((_, methods), _)| *methods > 0);
    let rows = bins.map(|((flags, methods), (_, bytes))| {
        let [of_methods, of_bytes] = [share(methods, all_methods), share(bytes, all_bytes)];
        vec![number(methods), of_methods, size(bytes), of_bytes, flags.to_string(), meaning(flags)]
    });
    write_grid(out, &["methods", "share", "code", "share", "<flags", "<"], rows)
}
