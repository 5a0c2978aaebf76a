//! The methods that a deep recording found outside initializers.

use std::io::{self, Write};

use serde::Serialize;

use super::RunReport;
use crate::{
    grid::{BOLD, DIM, write_grid},
    sampled::{SampledJson, legend},
    text::{Unit, percent, printable, time},
};

const DEFAULT_TOP: usize = 10;

#[derive(Serialize)]
pub(crate) struct OutsideJson {
    runs: usize,
    unexplained_ns: u64,
    methods: Vec<MethodJson>,
}

#[derive(Serialize)]
struct MethodJson {
    method: String,
    time_ns: u64,
    #[serde(flatten)]
    sampled: SampledJson,
}

impl RunReport<'_> {
    pub(crate) fn outside_json(&self, most: usize) -> Option<OutsideJson> {
        let profile = self.samples()?;
        let methods = profile.methods().into_iter().take(most);
        let methods = methods.map(|method| MethodJson {
            time_ns: method.time.ns,
            sampled: SampledJson::of(&method.time),
            method: method.name,
        });
        Some(OutsideJson {
            runs: profile.runs(),
            unexplained_ns: profile.unexplained_ns(),
            methods: methods.collect(),
        })
    }

    pub(super) fn write_methods(&self, out: &mut dyn Write) -> io::Result<()> {
        let Some(outside) = self.outside_json(self.view.top.unwrap_or(DEFAULT_TOP)) else { return Ok(()) };
        let unit = Unit::for_table([self.run.wall_ns.into()]);
        if !outside.methods.is_empty() {
            let how = legend(unit, outside.runs, outside.methods.iter().map(|method| &method.sampled));
            writeln!(out, "\n{BOLD}Top methods outside initializers{BOLD:#} ({how})")?;
            let row = |method: &MethodJson| {
                vec![
                    method.sampled.figure(unit, method.time_ns),
                    printable(&method.method).into(),
                    method.sampled.causes.join(", "),
                ]
            };
            write_grid(out, &["time", "<method", "<causes"], outside.methods.iter().map(row))?;
        }
        let share = percent(outside.unexplained_ns.into(), self.run.startup_ns().unwrap_or(0).into());
        writeln!(
            out,
            "  {DIM}No sample shows a method for {} ({share} of startup).{DIM:#}",
            time(outside.unexplained_ns)
        )
    }
}
