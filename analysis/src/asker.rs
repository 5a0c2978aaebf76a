//! The code that asked for a class.

use clinit_runtime::{ClaimId, Reason, Run, Scenario};

use crate::{Layer, Ownership, budget::boot_end_ns};

/// The JVM calls into these by itself.
const ENTERED_BY_THE_JVM: [&str; 4] =
    ["sun.launcher.", "sun.instrument.", "java.lang.System.initPhase", "java.lang.Shutdown."];

/// On whose behalf a class was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requester {
    /// The JVM itself: to boot, to launch the program or to shut down.
    Jvm,
    /// The user's own code if any is among the frames, else a library's, else the platform's.
    Code(Layer),
}

/// The frames that asked for a class or, if it is a supertype, for the class that needs it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Asker {
    /// Innermost first.
    pub frames: Vec<(String, Layer)>,
    /// Whether that is the recorded stack, and not just the call site.
    pub is_whole: bool,
    pub requester: Option<Requester>,
}

impl Asker {
    pub fn of(scenario: &Scenario, run: &Run, ownership: &Ownership<'_>, claim: ClaimId) -> Self {
        let observed = &scenario.info().observed;
        let needers: Vec<_> = std::iter::successors(Some(claim), |&link| {
            run[link].parent.filter(|_| run[link].reason != Reason::Use)
        })
        .collect();
        let used = needers[needers.len() - 1];
        // The portable back end keeps the callers with whichever of them was slow.
        let later = run.classes[used.index() + 1..]
            .iter()
            .take_while(|later| later.timing.start_ns() < run[used].timing.end_ns());
        let later = later.filter(|later| later.thread == run[used].thread);
        let supers = later.take_while(|later| later.reason != Reason::Use && later.parent >= Some(used));
        let classes = needers.iter().map(|&link| run[link].class).chain(supers.map(|claimed| claimed.class));
        let recorded = classes
            .take_while(|_| !observed.callers.is_empty())
            .find_map(|class| observed.callers.get(scenario.class_name(class)));

        // A launch's sites are trace sections, which say nothing of whose code asked.
        if observed.launch().is_some() {
            let sections = run[used].site.into_iter().flat_map(|site| scenario.site_frames(site));
            let frames = sections.map(|section| (section.into(), Layer::Platform)).collect();
            return Self { frames, is_whole: false, requester: None };
        }
        let site: Vec<_> = run[used].site.into_iter().flat_map(|site| scenario.site_frames(site)).collect();
        let whole = recorded.map(|&stack| {
            observed
                .stack(stack)
                .map(|frame| (frame.to_string(), ownership.layer(&frame.class)))
                .collect::<Vec<_>>()
        });
        // It is another's if a change has moved the claim, and a carrier's if a virtual thread asked.
        let whole = whole.filter(|frames| {
            let has = |site: &&str| is_generated(site) || frames.iter().any(|(frame, _)| frame == site);
            site.iter().all(has)
                && frames.first().is_none_or(|(top, _)| !top.starts_with("jdk.internal.vm.Continuation."))
        });
        let is_whole = whole.is_some();
        let frames = whole.unwrap_or_else(|| {
            site.iter().map(|&frame| (frame.into(), ownership.layer(class_of(frame)))).collect()
        });

        let has = |layer| frames.iter().any(|&(_, other)| other == layer);
        let is_rooted_in_the_jvm = frames
            .last()
            .is_none_or(|(root, _)| ENTERED_BY_THE_JVM.iter().any(|entry| root.starts_with(entry)));
        let requester = match [Layer::Application, Layer::Library].into_iter().find(|&layer| has(layer)) {
            Some(layer) => Some(Requester::Code(layer)),
            None if run[used].timing.start_ns() < boot_end_ns(scenario, run)
                || (is_whole && is_rooted_in_the_jvm) =>
            {
                Some(Requester::Jvm)
            }
            None => is_whole.then_some(Requester::Code(Layer::Platform)),
        };
        Self { frames, is_whole, requester }
    }

    /// The innermost frame of the user's own code.
    pub fn own_frame(&self) -> Option<&str> {
        self.frames.iter().find(|&&(_, layer)| layer == Layer::Application).map(|(frame, _)| frame.as_str())
    }
}

impl Requester {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Jvm => "jvm",
            Self::Code(layer) => layer.as_str(),
        }
    }
}

/// A recorded stack leaves such frames out.
fn is_generated(frame: &str) -> bool {
    frame.starts_with("java.lang.invoke.") || frame.contains("$$Lambda")
}

fn class_of(frame: &str) -> &str {
    let method = frame.split('(').next().unwrap_or(frame);
    method.rsplit_once('.').map_or(method, |(class, _)| class)
}
