//! Events into a scenario. Nothing here depends on the back end that wrote them.
//!
//! [`reader`] works out the [`timeline`], [`hierarchy`] and [`names`] what to declare, and
//! [`script`] the steps that make the engine repeat it.

mod class_path;
mod fold;
mod hierarchy;
mod loading;
mod names;
mod observed;
mod reader;
mod reads;
mod script;
#[cfg(test)]
mod tests;
mod timeline;

use clinit_agent::events::{Event, Note};
use clinit_runtime::{Declaration, Info, Mistake, Scenario, ScenarioBuilder, Step};

use self::{fold::Folding, hierarchy::Hierarchy, names::Ids, timeline::Timeline};
use crate::{Error, Milestone};

/// Stands in for whatever stopped a JVM that did not exit.
const KILLER: &str = "(end of recording)";
/// Reaches the milestone if no thread of the JVM is known to have printed it.
pub const READER: &str = "(output)";
const MARK: &str = "ready";
/// Of each thread. A long run on a busy machine would otherwise hold more of these than of steps.
const MOST_CORE_WAITS: usize = 20_000;

/// With the time at which it was written.
pub type TimedNote<'a> = (u64, Note<'a>);

/// When the program printed what the user was waiting for.
#[derive(Clone, Copy)]
pub struct Printed {
    /// When the launcher read it.
    pub read_ns: u64,
    /// The time of its event, if this JVM has one.
    pub event_ns: Option<u64>,
}

pub struct Converted {
    pub scenario: Scenario,
    pub milestone: Option<Milestone>,
    /// What there was no room for, as a phrase.
    pub left_out: Option<String>,
    /// Whether that is the end of the run.
    pub is_cut: bool,
}

/// Unless the last event is an exit, the run ends at that event or at `killed_at_ns`, whichever is later.
pub fn scenario(
    events: &[Event<'_>],
    notes: &[TimedNote<'_>],
    killed_at_ns: u64,
    printed: Option<Printed>,
    mut info: Info,
) -> Result<Converted, Error> {
    let mut timeline =
        Timeline::of(events, notes, killed_at_ns, printed.and_then(|printed| printed.event_ns))?;
    let folding = fold::fold(&mut timeline);
    let left_out = match folding {
        Folding::Needless => None,
        Folding::Done => Some("threads that used no class, since they were too many".to_owned()),
        Folding::FullAt(at_ns) => {
            Some(format!("all after {} ms, when the threads became too many", at_ns / 1_000_000))
        }
    };
    info.recording.iter_mut().for_each(|recording| recording.unseen.extend(left_out.clone()));
    if let Folding::FullAt(at_ns) = folding {
        let start = scenario(
            &events[..events.partition_point(|event| event.at_ns < at_ns)],
            notes,
            0,
            printed,
            info,
        )?;
        return Ok(Converted { left_out, is_cut: true, ..start });
    }
    if timeline.classes.iter().all(|class| class.claim.is_none()) {
        return Err(Error::Empty);
    }
    let read_ns =
        printed.map(|printed| printed.read_ns).filter(|&ns| !timeline.has_mark && ns < timeline.end_ns);
    let milestone =
        if timeline.has_mark { Some(Milestone::OnItsThread) } else { read_ns.map(|_| Milestone::TimeOnly) };
    info.until = milestone.map(|_| MARK.into());
    let startup_ns =
        printed.map(|printed| printed.read_ns).or(timeline.threads[0].end_ns).unwrap_or(u64::MAX);
    if let Some(recording) = &mut info.recording {
        recording.boot_ns = timeline.boot_ns;
        if let Some(&(_, Note::Upkeep { compilers_ns, collector_ns })) =
            notes.iter().rfind(|(_, note)| matches!(note, Note::Upkeep { .. }))
        {
            (recording.compilers_ns, recording.collector_ns) = (Some(compilers_ns), Some(collector_ns));
        }
    }
    let (scenario, ids) = assemble(&timeline, read_ns, startup_ns, info).map_err(Error::Scenario)?;
    let mark_ns = printed.and_then(|printed| printed.event_ns).filter(|_| timeline.has_mark);
    let startup_ns = mark_ns.unwrap_or(startup_ns).min(timeline.end_ns);
    let mut observed = observed::of(notes, &timeline, &ids, &scenario, startup_ns);
    observed.loading = loading::by_package(events, &timeline, startup_ns);
    let scenario = scenario.with_observed(observed).map_err(Error::Scenario)?;
    Ok(Converted { scenario, milestone, left_out, is_cut: false })
}

fn assemble(
    timeline: &Timeline<'_>,
    read_ns: Option<u64>,
    startup_ns: u64,
    mut info: Info,
) -> Result<(Scenario, Ids), Mistake> {
    let mut builder = ScenarioBuilder::default();
    let hierarchy = Hierarchy::of(timeline);
    let ids = Ids::assign(timeline, &hierarchy, &mut builder);
    let script = script::write(timeline, &hierarchy, &ids, &mut builder);

    for (key, class) in timeline.classes.iter().enumerate().filter(|&(key, _)| hierarchy.is_declared(key)) {
        let interfaces: Vec<_> =
            class.shape.interfaces.iter().map(|&key| ids.classes[key as usize]).collect();
        let source = class.location.map(names::source);
        let declaration = Declaration::default()
            .interfaces(&interfaces)
            .init(&script.initializers[key])
            .source(source.as_deref())
            .generated(names::is_generated(class.shape));
        if class.shape.interface {
            builder.declare_interface(ids.classes[key], hierarchy.has_default_methods(key), declaration)?;
        } else {
            let superclass = hierarchy.superclass(key).filter(|&key| !timeline.classes[key].is_root());
            builder.declare_class(ids.classes[key], superclass.map(|key| ids.classes[key]), declaration)?;
        }
    }
    for ((thread, id), steps) in timeline.threads.iter().zip(&ids.threads).zip(&script.threads) {
        if let Some(id) = *id {
            builder.declare_thread(id, thread.daemon, steps)?;
        }
    }
    if let Some(read_ns) = read_ns {
        let (reader, mark) = (builder.thread(READER), builder.mark(MARK));
        builder.declare_thread(reader, true, &[Step::Sleep(read_ns), Step::Mark(mark)])?;
    }
    if !timeline.exited {
        let killer = builder.thread(KILLER);
        builder.declare_thread(killer, true, &[Step::Sleep(timeline.end_ns), Step::Exit])?;
    }
    for (thread, name) in timeline.threads.iter().zip(&ids.thread_names) {
        let waits = thread.core_waits.iter().take_while(|[start_ns, _]| *start_ns < startup_ns);
        let waits: Vec<_> = waits.take(MOST_CORE_WAITS).copied().collect();
        if let (Some(recording), Some(name), false) = (&mut info.recording, name, waits.is_empty()) {
            recording.core_waits.insert(name.clone(), waits);
        }
    }
    Ok((builder.build(info)?, ids))
}
