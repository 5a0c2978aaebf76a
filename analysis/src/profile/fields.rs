//! What each static field costs: its lines, taken together.

use clinit_runtime::{ClaimId, ClassId, Run, Scenario};

use super::{Profile, Reading};

/// The lines of an initializer that set, fill or prepare one field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldCost {
    /// Its class, in the run that was asked about.
    pub claim: ClaimId,
    pub name: String,
    /// The first of them.
    pub line: Option<u32>,
    pub reading: Option<Reading>,
    pub inclusive_ns: u64,
    pub samples: u64,
    /// The part that is in no other initializer.
    pub self_ns: u64,
    /// The part of that which is not loading.
    pub own_ns: u64,
    /// Those that the lines load or initialize themselves.
    pub classes: Vec<ClassId>,
}

impl Profile {
    /// In the order of their lines. `None` if the class has no [lines](Self::lines).
    pub fn fields(&self, scenario: &Scenario, run: &Run, claim: ClaimId) -> Option<Vec<FieldCost>> {
        let mut fields: Vec<FieldCost> = Vec::new();
        for line in self.lines(scenario, run[claim].class)?.lines {
            let Some(name) = line.field.or(line.fills).or(line.prepares) else { continue };
            let position = fields.iter().position(|field| field.name == name).unwrap_or_else(|| {
                let (line, reading, classes) = (line.line, None, Vec::new());
                fields.push(FieldCost {
                    claim,
                    name,
                    line,
                    reading,
                    inclusive_ns: 0,
                    samples: 0,
                    self_ns: 0,
                    own_ns: 0,
                    classes,
                });
                fields.len() - 1
            });
            let field = &mut fields[position];
            field.reading = field.reading.take().or(line.reading);
            field.inclusive_ns += line.time.ns;
            field.samples += line.time.samples;
            field.classes.extend(line.classes.iter().filter_map(|name| scenario.graph().find(name)));
        }
        let timing = run[claim].timing;
        let later = run.classes[claim.index() + 1..]
            .iter()
            .take_while(|later| later.timing.start_ns() <= timing.end_ns());
        let children: Vec<_> = later.filter(|later| later.parent == Some(claim)).collect();
        for field in &mut fields {
            let nested = children.iter().filter(|child| field.classes.contains(&child.class));
            let nested_ns = nested.map(|child| child.timing.inclusive_ns()).sum();
            field.self_ns = field.inclusive_ns.saturating_sub(nested_ns).min(timing.self_ns());
            let loading_ns = field.classes.iter().map(|&class| run.load_cost_ns(class)).sum();
            field.own_ns =
                field.self_ns.saturating_sub(loading_ns).min(timing.self_ns() - timing.loading_ns());
        }
        Some(fields)
    }
}
