//! The advice that only Android has, in words.

use std::io::{self, Write};

use clinit_analysis::AndroidAdvice;
use clinit_runtime::Origin;

use super::{AdviceReport, json::SuggestionJson};
use crate::{
    grid::{BOLD, DIM},
    text::{count, printable, time},
};

/// Of rules, of App Startup's initializers and of estimated ones.
const SHOWN: usize = 5;

pub(super) const BY_LAZY: &str = "Make its costly properties `by lazy`, or in Java move them into a holder class, if startup does not read them.";
pub(super) const IN_THE_BACKGROUND: &str =
    "Use the class on a background thread early on, from Application.onCreate or an App Startup Initializer.";

impl<'a> AdviceReport<'a> {
    /// Each with its heading. The measured come before the estimated.
    pub(super) fn android_steps(&self) -> Vec<(String, SuggestionJson<'a>)> {
        let (Some(android), scenario) = (&self.advice.android, self.run.scenario) else { return Vec::new() };
        let is_estimate = scenario.info().origin == Origin::Estimated;
        let source = if is_estimate { "estimated" } else { "measured" };
        let deferred = android.app_startup.iter().take(SHOWN).map(|(initializer, ns)| {
            let heading = format!("Run {} later: its classes take {}, {source}", printable(initializer), time(*ns));
            let remedy = "Give its <meta-data> tools:node=\"remove\" in your manifest, and call \
                          AppInitializer.initializeComponent after the first frame.";
            let evidence = "App Startup runs it before Application.onCreate. Whether the first screen needs it was not looked at.";
            (heading, SuggestionJson::up_to("app-startup", Some(initializer), *ns, is_estimate, remedy, evidence))
        });
        let lazy = android.estimated.iter().take(SHOWN).map(|&(class, ns)| {
            let name = scenario.class_name(class);
            let heading = format!("Look at the initializer of {}: {}, estimated", printable(name), time(ns));
            let evidence =
                "The class was loaded. A method trace shows whether its initializer ran, and for how long.";
            (heading, SuggestionJson::up_to("lazy", Some(name), ns, true, BY_LAZY, evidence))
        });
        self.profile_step(android, is_estimate).into_iter().chain(deferred).chain(lazy).collect()
    }

    fn profile_step(
        &self,
        android: &AndroidAdvice,
        is_estimate: bool,
    ) -> Option<(String, SuggestionJson<'a>)> {
        let scenario = self.run.scenario;
        let ns = Some(android.unprofiled.iter().map(|&(_, ns)| ns).sum()).filter(|&ns: &u64| ns > 0)?;
        let classes = count(android.unprofiled.len(), "class");
        let (action, state) = match scenario.info().observed.android.as_ref().and_then(|app| app.has_profile)
        {
            Some(true) => (
                format!("Add {classes} to the baseline profile"),
                "The app's profile has no rule for these classes.",
            ),
            Some(false) => (format!("Add a baseline profile, for {classes}"), "The app has no profile."),
            None => (
                format!("Check that the baseline profile has {classes}"),
                "The app's profile was not read: import with --classpath.",
            ),
        };
        let cost =
            if is_estimate { "loading them takes an estimated" } else { "loading and verifying them took" };
        let nameable = android
            .unprofiled
            .iter()
            .filter(|&&(class, _)| !android.is_minified && !scenario.is_generated(class));
        let rules: Vec<_> = nameable
            .map(|&(class, _)| format!("L{};", scenario.class_name(class).replace('.', "/")))
            .collect();
        let remedy = match rules.is_empty() {
            true => "Generate the profile with Macrobenchmark's BaselineProfileRule.".into(),
            false => format!(
                "Generate the profile with Macrobenchmark's BaselineProfileRule, or add rules such as these to src/main/baseline-prof.txt:\n{}",
                rules
                    .iter()
                    .take(SHOWN)
                    .map(|rule| format!("    {}", printable(rule)))
                    .collect::<Vec<_>>()
                    .join("\n")
            ),
        };
        let evidence = format!(
            "{state} ART prepares a profile's classes when it compiles the app; what that saves was not measured."
        );
        let mut step = SuggestionJson::up_to("baseline-profile", None, ns, is_estimate, &remedy, &evidence);
        step.rules = rules;
        Some((format!("{action}: {cost} {}", time(ns)), step))
    }

    pub(super) fn write_android(&self, out: &mut dyn Write) -> io::Result<()> {
        let steps = self.android_steps();
        for alike in steps.chunk_by(|(_, one), (_, next)| one.action == next.action) {
            writeln!(out)?;
            alike.iter().try_for_each(|(heading, _)| writeln!(out, "{BOLD}{heading}{BOLD:#}"))?;
            let (_, step) = &alike[0];
            writeln!(out, "  {}\n  {DIM}{}{DIM:#}", step.remedy.replace('\n', "\n  "), step.evidence)?;
        }
        Ok(())
    }

    /// Each as a sentence.
    pub(super) fn android_unseen(&self) -> Vec<String> {
        let Some(android) = &self.advice.android else { return Vec::new() };
        let minified = android
            .is_minified
            .then(|| "Classes whose names R8 made up: import again with --mapping.".into());
        let unapplied = (android.loaded_despite_profile > 0).then(|| {
            format!(
                "Why the main thread loaded {} that the profile has: ART may not have compiled the app with it, as under CompilationMode.None.",
                count(android.loaded_despite_profile, "class")
            )
        });
        let device = "A device: confirm each change with Macrobenchmark and `clinit diff`.".into();
        minified.into_iter().chain(unapplied).chain([device]).collect()
    }
}
