//! JSON laid out for `grep` and `diff`: a line for each top-level key, and for each entry of a top-level list.

use std::io::{self, Write};

use clinit_stats::{Histogram, Spread};
use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

/// The version of every JSON output.
pub(crate) const VERSION: u32 = 1;

pub(crate) fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    // Buffered here, where the many small writes can be inlined.
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut out, Lines::default()))?;
    writeln!(out)?;
    out.flush()
}

#[derive(Serialize)]
pub(crate) struct Percentiles {
    min: u64,
    p50: u64,
    p90: u64,
    p99: u64,
    max: u64,
}

impl Percentiles {
    pub fn of(histogram: &Histogram) -> Option<Self> {
        let [min, p50, p90, p99, max] =
            [0.0, 50.0, 90.0, 99.0, 100.0].map(|percent| histogram.percentile_ns(percent));
        Some(Self { min: min?, p50: p50?, p90: p90?, p99: p99?, max: max? })
    }
}

impl From<Spread> for Percentiles {
    fn from(Spread { min, p50, p90, p99, max, .. }: Spread) -> Self {
        Self { min, p50, p90, p99, max }
    }
}

/// A list that is made as it is written.
pub(crate) struct Lazy<F>(pub F);

impl<F: Fn() -> I, I: IntoIterator<Item: Serialize>> Serialize for Lazy<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

#[derive(Default)]
struct Lines {
    depth: usize,
    list_has_entries: bool,
}

fn separate<W: ?Sized + Write>(out: &mut W, first: bool, line_start: Option<&[u8]>) -> io::Result<()> {
    match (first, line_start) {
        (true, None) => Ok(()),
        (false, None) => out.write_all(b", "),
        (true, Some(start)) => out.write_all(start),
        (false, Some(start)) => out.write_all(b",").and_then(|()| out.write_all(start)),
    }
}

impl Formatter for Lines {
    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        out.write_all(b"{")
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        out.write_all(if self.depth == 0 { b"\n}" } else { b"}" })
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        separate(out, first, (self.depth == 1).then_some(b"\n  "))
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }

    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        self.list_has_entries &= self.depth != 2;
        out.write_all(b"[")
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        out.write_all(if self.depth == 1 && self.list_has_entries { b"\n  ]" } else { b"]" })
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.list_has_entries |= self.depth == 2;
        separate(out, first, (self.depth == 2).then_some(b"\n    "))
    }
}
