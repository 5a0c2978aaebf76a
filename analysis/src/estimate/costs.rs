//! The cost model: each time is a sum of counts, each count with a fitted price.

use clinit_bytecode::{ClassIndex, Program};
use clinit_flow::Effort;

use super::fitted::{LOAD_NS, WORK_NS};

/// The counts that a class's costs are made from. A later release may count other things.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CostTerms {
    /// Those of its initializer's own work, each with its name. Empty if it has no initializer.
    pub work: Vec<(&'static str, f64)>,
    /// Those of loading and linking it.
    pub load: Vec<(&'static str, f64)>,
}

impl CostTerms {
    pub(super) fn of(program: &Program, class: ClassIndex, effort: Option<Effort>) -> Self {
        let work = effort.map(|effort| {
            vec![
                ("an initializer", 1.0),
                ("an op outside loops", effort.straight_ops.into()),
                ("an op inside a loop", effort.looped_ops.into()),
                ("a reference to resolve", effort.links.into()),
                ("a lambda or dynamic call to link", effort.bootstraps.into()),
                ("a call that is not followed", effort.opaque_calls.into()),
            ]
        });
        let definition = program.class(class);
        let methods = definition.method_count();
        let code_bytes: f64 =
            (0..methods).map(|number| f64::from(definition.method(number).code_bytes)).sum();
        // A JDK keeps most of what starts from java.base in its shared archive, parsed and verified.
        let shared = f64::from(program.source(class).name == "java.base");
        let load = vec![
            ("a class of java.base", shared),
            ("a method of java.base", shared * methods as f64),
            ("any other class", 1.0 - shared),
            ("a method of one", (1.0 - shared) * methods as f64),
            ("a byte of its code", (1.0 - shared) * code_bytes),
        ];
        Self { work: work.unwrap_or_default(), load }
    }

    pub(super) fn work_ns(&self) -> u64 {
        priced(&self.work, &WORK_NS)
    }

    pub(super) fn load_ns(&self) -> u64 {
        priced(&self.load, &LOAD_NS)
    }
}

/// To two digits or so, since more would claim too much.
fn priced(terms: &[(&str, f64)], prices: &[f64]) -> u64 {
    const MOST_NS: f64 = 1e9;
    let ns =
        terms.iter().zip(prices).map(|((_, count), price)| count * price).sum::<f64>().min(MOST_NS) as u64;
    let unit = 10_u64.pow(ns.max(1).ilog10().saturating_sub(2));
    ns / unit * unit
}
