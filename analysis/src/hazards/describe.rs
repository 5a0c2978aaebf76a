//! Turns a witness into a finding.

use clinit_bytecode::ClassIndex;
use clinit_flow::LockKind;

use super::{
    End, Entry, Finding, Hazard, Hop, Member, Proof, Reach, Strand,
    conditions::conditions,
    fix::fix,
    graph::Graph,
    id::id,
    names::Names,
    search::Search,
    witness::{Move, Track, Wait, Witness},
};

impl Search<'_, '_, '_> {
    /// `classes` begins with the one that names the finding. A task's thread has no entry.
    pub fn describe(
        &mut self,
        hazard: Hazard,
        classes: &[ClassIndex],
        witness: &Witness,
        entries: &[&Entry],
    ) -> Finding {
        let names = Names(self.graph.program);
        let strand = |(number, track): (usize, _)| {
            strand(self.graph, track, entries.get(number).map(|&entry: &&Entry| entry.clone()))
        };
        let threads = witness.threads.iter().enumerate().map(strand).collect();
        let mut shown = classes.to_vec();
        shown.sort_by_key(|&class| {
            !witness.threads.iter().flat_map(|track| &track.claims).any(|claim| claim.0 == class)
        });
        let by_reflection = entries.iter().any(|entry| entry.member == Member::ForName);
        Finding {
            id: id(hazard, &self.graph.program.name(classes[0])),
            hazard,
            classes: shown.into_iter().map(|class| names.class(class)).collect(),
            reach: if by_reflection { Reach::Reflection } else { Reach::Public },
            threads,
            conditions: conditions(self.graph, &self.entry_points, witness),
            initialize_first: None,
            hold_at: witness.hold_at.map(|class| names.class(class)),
            proof: Proof::NotTried,
            remedy_proof: Proof::NotTried,
            fix: fix(self.graph, classes, witness),
        }
    }
}

fn strand(graph: &Graph<'_, '_>, track: &Track, entry: Option<Entry>) -> Strand {
    let (program, names) = (graph.program, Names(graph.program));
    let calls = |made: &Option<Move>| {
        let chain = made.iter().flat_map(|(_, event)| event.chain()).rev();
        program.stack(chain.map(|frame| (frame.method, frame.offset))).into_iter().rev().collect()
    };
    let hop = |(class, made): &(ClassIndex, Option<Move>)| Hop {
        class: names.class(*class),
        is_supertype: made.is_none(),
        calls: calls(made),
    };
    let end = match track.end {
        Wait::Class(class) => End::Class { class: names.class(class), is_supertype: track.last.is_none() },
        Wait::Lock(hold) => {
            let name = names.monitor(graph.summaries, hold.monitor);
            match hold.kind {
                LockKind::Monitor | LockKind::Bin => End::Monitor(name),
                LockKind::Exclusive | LockKind::Shared => End::Lock(name),
                LockKind::Latch => End::Latch(name),
            }
        }
        Wait::Task => End::Task,
        Wait::Read(field) => End::Read {
            class: names.class(field.class),
            field: program.field_name(field),
            compiled_field: program.field(field).name.to_string(),
        },
    };
    let mut locks = Vec::new();
    for hold in track.holds().filter(|hold| hold.kind != LockKind::Latch) {
        locks.extend(Some(names.monitor(graph.summaries, hold.monitor)).filter(|name| !locks.contains(name)));
    }
    Strand { entry, holds: track.claims.iter().map(hop).collect(), locks, end, calls: calls(&track.last) }
}
