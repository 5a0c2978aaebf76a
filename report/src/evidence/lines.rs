//! The lines of an initializer.

use std::{
    cmp::Reverse,
    io::{self, Write},
};

use clinit_analysis::profile::{FEW_SAMPLES, Lines, Reading};
use serde::Serialize;

use crate::{
    grid::{BOLD, DIM, write_grid},
    sampled::{SampledJson, legend},
    text::{Unit, count, printable, time},
};

#[derive(Default, Serialize)]
pub(crate) struct LinesJson {
    pub lines: Vec<LineJson>,
    pub sampled_runs: usize,
    #[serde(skip)]
    pub is_watched: bool,
}

#[derive(Serialize)]
pub(crate) struct LineJson {
    line: Option<u32>,
    offset: u32,
    field: Option<String>,
    fills: Option<String>,
    inclusive_ns: u64,
    read: Option<bool>,
    reader: Option<String>,
    used_for: Option<String>,
    calls: Vec<CallJson>,
    #[serde(flatten)]
    sampled: SampledJson,
}

#[derive(Serialize)]
struct CallJson {
    method: String,
    inclusive_ns: u64,
}

impl From<Lines> for LinesJson {
    fn from(Lines { lines, runs, is_watched }: Lines) -> Self {
        let lines = lines.into_iter().map(|line| LineJson {
            line: line.line,
            offset: line.offset,
            field: line.field,
            fills: line.fills,
            inclusive_ns: line.time.ns,
            read: line.reading.as_ref().map(|reading| matches!(reading, Reading::Read(_))),
            used_for: if let Some(Reading::Unread(field)) = &line.reading { field.clone() } else { None },
            reader: if let Some(Reading::Read(reader)) = line.reading { Some(reader) } else { None },
            // With few samples, they would be chance.
            calls: (line.calls.into_iter().filter(|_| line.time.samples >= 2 * FEW_SAMPLES))
                .map(|(method, inclusive_ns)| CallJson { method, inclusive_ns })
                .collect(),
            sampled: SampledJson::of(&line.time),
        });
        Self { lines: lines.collect(), sampled_runs: runs, is_watched }
    }
}

impl LinesJson {
    /// The `most` longest, in order.
    pub fn write(&self, out: &mut dyn Write, most: usize) -> io::Result<()> {
        let mut shown: Vec<_> = self.lines.iter().enumerate().collect();
        shown.sort_by_key(|(_, line)| Reverse(line.inclusive_ns));
        let rest = shown.split_off(most.min(shown.len()));
        shown.sort_by_key(|&(position, _)| position);
        if shown.is_empty() {
            return Ok(());
        }
        let unit = Unit::for_table([1_000_000]);
        writeln!(
            out,
            "\n{BOLD}Its lines{BOLD:#} ({})",
            legend(unit, self.sampled_runs, shown.iter().map(|(_, line)| &line.sampled))
        )?;
        let has_numbers = shown.iter().any(|(_, line)| line.line.is_some());
        let has_reads = shown.iter().any(|(_, line)| line.read.is_some());
        let row = |&(_, line): &(usize, &LineJson)| {
            let field =
                line.field.clone().or_else(|| line.fills.as_ref().map(|field| format!("(fills {field})")));
            let reader = line.reader.as_ref().map(|reader| format!("\nfirst read at {}", printable(reader)));
            let reader = reader.or(line
                .used_for
                .as_ref()
                .map(|field| format!("\nused only by unread fields, such as {}", printable(field))));
            let read = has_reads
                .then(|| line.read.map_or("", |is_read| if is_read { "read" } else { "unread" }).to_owned());
            let place = if has_numbers { line.line } else { Some(line.offset) };
            let cells = [
                place.map(|place| place.to_string()).unwrap_or_default(),
                line.sampled.figure(unit, line.inclusive_ns),
            ];
            let call = |call: &CallJson| {
                format!("\n{} in {}", unit.number(call.inclusive_ns), printable(&call.method))
            };
            let causes = line.sampled.causes.join(", ")
                + &line.calls.iter().map(call).chain(reader).collect::<String>();
            cells
                .into_iter()
                .chain([printable(&field.unwrap_or_default()).into()])
                .chain(read)
                .chain([causes.trim_start().into()])
                .collect()
        };
        let headings = [if has_numbers { "line" } else { "offset" }, "inclusive", "<field"]
            .into_iter()
            .chain(has_reads.then_some("<in startup"));
        write_grid(out, &headings.chain(["<causes"]).collect::<Vec<_>>(), shown.iter().map(row))?;
        if !rest.is_empty() {
            let ns: u64 = rest.iter().map(|(_, line)| line.inclusive_ns).sum();
            let sum = if ns > 0 { format!("{} in all", time(ns)) } else { "no sample".into() };
            writeln!(
                out,
                "  {DIM}and {} with {sum}; --top lists more{DIM:#}",
                count(rest.len(), "more line")
            )?;
        }
        if shown.iter().any(|(_, line)| line.read == Some(false)) {
            writeln!(
                out,
                "  {DIM}The line of an unread field may still do what the program needs, such as registering something.{DIM:#}"
            )?;
        }
        Ok(())
    }
}
