//! One thread that reads a static field before the initializer, which it has open, has set it.

use clinit_bytecode::{
    ClassIndex, FieldIndex,
    flow::{Effect, Event},
};
use clinit_runtime::Run;
use foldhash::HashSet;

use super::{
    End, Finding, Hazard, Reach, Search, Strand,
    graph::use_of,
    model::{Model, Order},
};

const MOST_WAYS: usize = 32;

struct EarlyRead {
    run: Run,
    at_ns: u64,
    reader: ClassIndex,
    /// Its place among the reader's events.
    event: usize,
    field: FieldIndex,
}

impl Search<'_> {
    pub(super) fn early_read_in(
        &mut self,
        cycle: &[ClassIndex],
        least: f32,
        reach: Reach,
    ) -> Option<Finding> {
        let reads_inside = |event: &Event| matches!(event.effect, Effect::Read(field) if event.likelihood >= least && cycle.binary_search(&field.class).is_ok());
        if !cycle.iter().any(|&class| self.graph.node(class).events.iter().any(reads_inside)) {
            return None;
        }
        let cycle = self.culprits_first(cycle, least);
        let ways = self.ways_into(&cycle, least, reach, MOST_WAYS);
        let (way, model, read) = ways.iter().find_map(|way| {
            let model = Model::new([&cycle[..], &way.path].concat(), least, vec![way.door.events.clone()]);
            self.first_early_read(&model).map(|read| (way, model, read))
        })?;

        let is_open = |claimed: &&clinit_runtime::ClassRun| {
            (claimed.timing.start_ns()..claimed.timing.end_ns()).contains(&read.at_ns)
        };
        let holds = self.hops(&model, &read.run, &way.door.events, read.run.classes.iter().filter(is_open));
        let end = End::Read {
            class: self.named(read.field.class),
            field: self.program.field_name(read.field),
            compiled_field: self.program.field(read.field).name.to_string(),
        };
        let calls = self.sites(&self.graph.node(read.reader).events[read.event].chain);
        let strand = Strand { entry: Some(way.door.entry.clone()), holds, locks: Vec::new(), end, calls };
        let mut finding = self.finding(Hazard::EarlyRead, &cycle, vec![strand]);
        let cure =
            ways.iter().map(|way| way.first()).find(|&class| !self.reads_early_from(&cycle, least, class));
        finding.initialize_first = cure.map(|class| self.named(class));
        finding.hold_at = Some(self.named(read.reader));
        Some(finding)
    }

    pub(super) fn reads_early_from(&self, cycle: &[ClassIndex], least: f32, first: ClassIndex) -> bool {
        let entry = [use_of(first)];
        self.first_early_read(&Model::new(cycle.to_vec(), least, vec![entry.into()])).is_some()
    }

    fn first_early_read(&self, model: &Model) -> Option<EarlyRead> {
        let (_, run, accesses) = self.play(&Model { has_fields: true, ..model.clone() }, Order::Free);
        let marks = || run.marks.iter().map(|mark| (mark.at_ns, accesses[&mark.mark]));
        let is_write =
            |owner, event: usize| matches!(self.graph.node(owner).events[event].effect, Effect::Write(_));
        let mut unset: HashSet<_> = marks()
            .filter(|&(_, (owner, event, _))| is_write(owner, event))
            .map(|(_, access)| access.2)
            .collect();
        let (at_ns, (reader, event, field)) = marks().find(|&(_, (owner, event, field))| {
            if is_write(owner, event) {
                unset.remove(&field);
            }
            unset.contains(&field)
        })?;
        Some(EarlyRead { run, at_ns, reader, event, field })
    }
}
