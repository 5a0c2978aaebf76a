//! The answer to `advise`.

mod android;
mod json;
mod table;

use clinit_analysis::{
    Action, Advice, CacheAdvice, Dependencies, Layer, Need, Ownership,
    cache::{has_working_cache, path_in_the_way},
    tuning::NestedJar,
};
use clinit_runtime::{ClaimId, Origin, observed::Way};
pub(crate) use json::AdviceJson;

use crate::{
    RunReport, cache_steps,
    text::{count, printable},
};

/// Advice, ready to be written.
#[derive(Clone, Copy, Debug)]
pub struct AdviceReport<'a> {
    run: RunReport<'a>,
    /// The run whose startup is shown.
    shown: RunReport<'a>,
    advice: &'a Advice,
    code: Option<&'a Dependencies>,
}

const WHERE_PREINIT: &str = "Only GraalVM native images can do this for your classes, and only if the initializers neither read nor \
    change outside state. HotSpot's AOT cache runs them again, and Android preloads boot classes only.";

/// The edit that an action stands for.
fn remedy(action: Action, class: &str, field: Option<&str>, is_android: bool) -> String {
    let class = printable(class.split_once('@').map_or(class, |(name, _)| name));
    match (action, field) {
        (Action::Lazy, _) if is_android => android::BY_LAZY.into(),
        (Action::Background, _) if is_android => android::IN_THE_BACKGROUND.into(),
        (Action::Lazy, Some(field)) => {
            format!("Move {} and its lines into a holder class (Kotlin: by lazy).", printable(field))
        }
        (Action::Lazy, None) => {
            "Move its static state into a holder class (Kotlin: by lazy), if startup does not read it.".into()
        }
        (Action::Background, _) => format!("Start a thread first thing that calls Class.forName({class:?})."),
        (Action::Preinit, _) => format!("Build with --initialize-at-build-time={class}. {WHERE_PREINIT}"),
        (other, _) => unreachable!("no class is advised to {}", other.as_str()),
    }
}

fn need_phrase(need: &Need) -> String {
    match need {
        Need::Read { field, reader } => format!("{field} is read by {reader}"),
        Need::ReadAtOnce => "it is initialized because a field is read".into(),
        Need::ByName => "Class.forName initializes it for its effects".into(),
        Need::Unknown => "it is a library's, and reads were not watched".into(),
    }
}

impl<'a> AdviceReport<'a> {
    /// The report of `advice` on the run that `run` reports. Its view's `top` limits the table's classes.
    pub fn new(run: RunReport<'a>, advice: &'a Advice) -> Self {
        Self { run, shown: run, advice, code: None }
    }

    /// Also names who reads the fields that a `lazy` change would move.
    #[must_use]
    pub fn with_code(self, code: Option<&'a Dependencies>) -> Self {
        Self { code, ..self }
    }

    /// Shows the startup of a run that really happened, in place of the evened-out one that was advised on.
    #[must_use]
    pub fn with_recorded(self, shown: RunReport<'a>) -> Self {
        Self { shown, ..self }
    }

    fn name(&self, claim: ClaimId) -> &'a str {
        self.run.scenario.class_name(self.run.run[claim].class)
    }

    fn cache_steps(&self, cache: &CacheAdvice, ownership: &Ownership<'_>) -> Vec<String> {
        let (scenario, mut lines) = (self.run.scenario, Vec::new());
        if cache.needs_unpacking {
            let path = scenario.info().name.clone().unwrap_or("app.jar".into());
            let folder = if path.ends_with(".war") { "WEB-INF" } else { "BOOT-INF" }.into();
            lines.extend(cache_steps::unpack(&NestedJar {
                path,
                start_class: ownership.main_class().unwrap_or("START_CLASS").into(),
                folder,
            }));
        }
        if cache.needs_packing {
            lines.extend(cache_steps::pack(&["FOLDER".into()]));
        }
        lines.extend(cache_steps::cache(cache.kind));
        lines
    }

    fn cache_evidence(cache: &CacheAdvice) -> String {
        if cache.classes == 0 {
            return "The recording has load steps, but does not say how the classes came. Record again for a narrower range.".into();
        }
        let outside = cache.left_out.iter().filter_map(|&(way, classes)| {
            let reason = match way {
                Way::Unlisted => "from jars that only an absolute Class-Path names",
                Way::Escaped => "from jars whose path has a space or the like",
                Way::Signed => "from signed jars",
                Way::Old => "compiled for Java 5 or earlier",
                Way::Custom | Way::Unlinked => "of the program's own loaders",
                Way::Lambda | Way::Generated => "made at run time",
                Way::Archive | Way::Jdk | Way::Jar | Way::Folder | Way::Nested => return None,
            };
            // A few make no difference.
            (classes * 50 > cache.classes)
                .then(|| format!(" It leaves out {} {reason}.", count(classes, "class")))
        });
        format!(
            "Simulated from the recorded loading of {} that it would hold.{}",
            count(cache.classes, "class"),
            outside.collect::<String>()
        )
    }

    /// Each as a sentence. A written scenario hides nothing.
    fn unseen(&self, ownership: &Ownership<'_>) -> Vec<String> {
        let (scenario, mut unseen) = (self.run.scenario, Vec::new());
        let Some(recording) =
            scenario.info().recording.as_ref().filter(|_| scenario.info().origin == Origin::Recorded)
        else {
            let traced = scenario.info().recording.iter().filter(|recording| !recording.unseen.is_empty());
            unseen.extend(traced.map(|recording| {
                format!("What the trace lacks: {}.", printable(&recording.unseen.join("; ")))
            }));
            let left_out = scenario.info().observed.not_followed.iter();
            unseen.extend(left_out.map(|phrase| format!("Not followed: {}.", printable(phrase))));
            unseen.extend(self.android_unseen());
            return unseen;
        };
        let has_loads = self.run.run.startup_total().loading_ns > 0;
        match (has_working_cache(scenario), recording.uses_cache, recording.jdk_release()) {
            (true, ..) => unseen.push("A cache: the recording already uses one, so this advice is on what remains.".into()),
            (_, true, _) => unseen.push("Why the JVM took none of the program's classes from the cache that it was given: -Xlog:cds or -Xlog:aot says.".into()),
            (.., Some(release @ ..10)) => unseen.push(format!("A cache: JDK {release} cannot cache an application's classes, and JDK 10 and newer can.")),
            _ if !has_loads => unseen.push("A cache: this back end does not time loading. `clinit tune --cache` measures one.".into()),
            _ => {}
        }
        unseen.extend(path_in_the_way(scenario));
        let is_editable = |&(claim, _): &(ClaimId, _)| ownership.layer(self.name(claim)) != Layer::Platform;
        if !self.run.profile.is_some_and(|profile| profile.is_watched())
            && self.run.run.claims().any(|one| is_editable(&one))
        {
            unseen.push("Which fields startup reads: `clinit record --deep --runs 5` watches them.".into());
        }
        unseen.push("The real program: each figure is a simulation. `clinit tune -- COMMAND` makes the changes and measures them.".into());
        unseen
    }
}
