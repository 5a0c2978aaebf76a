//! Events into a scenario. Nothing here depends on the back end that wrote them.
//!
//! [`timeline`] works out what each event meant, [`hierarchy`] and [`names`] what to declare, and
//! [`script`] the steps that make the engine repeat it.

mod hierarchy;
mod names;
mod script;
#[cfg(test)]
mod tests;
mod timeline;

use clinit_agent::events::Event;
use clinit_runtime::{Declaration, Info, Mistake, Scenario, ScenarioBuilder, Step};

use self::{hierarchy::Hierarchy, names::Ids, timeline::Timeline};
use crate::Error;

/// Stands in for whatever stopped a JVM that did not exit.
const KILLER: &str = "(end of recording)";

/// Unless the last event is an exit, the run ends at that event or at `killed_at_ns`, whichever is later.
pub fn scenario(events: &[Event<'_>], killed_at_ns: u64, info: Info) -> Result<Scenario, Error> {
    let timeline = Timeline::of(events, killed_at_ns)?;
    if timeline.classes.iter().all(|class| class.claim.is_none()) {
        return Err(Error::Empty);
    }
    assemble(&timeline, info).map_err(Error::Scenario)
}

fn assemble(timeline: &Timeline<'_>, info: Info) -> Result<Scenario, Mistake> {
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
    if !timeline.exited {
        let killer = builder.thread(KILLER);
        builder.declare_thread(killer, true, &[Step::Sleep(timeline.end_ns), Step::Exit])?;
    }
    builder.build(info)
}
