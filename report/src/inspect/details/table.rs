//! The details for a terminal.

use std::io::{self, Write};

use clinit_bytecode::{
    Amount, CodeDetails, DebugDetails, DexDetails, FieldAccesses, FieldDetails, IdDetails, InvokeDetails,
};

use super::{access_kinds, invoke_kinds};
use crate::{
    grid::{BOLD, write_grid},
    inspect::table::{counted, number, share, size},
};

pub(in crate::inspect) fn write_details(out: &mut dyn Write, details: &DexDetails) -> io::Result<()> {
    let (files, bytes) = (counted(details.files.count, "dex file"), size(details.files.bytes));
    writeln!(out, "\n{BOLD}Details{BOLD:#} of {files}, {bytes}")?;
    let tables = Tables { details };
    details.ids.iter().try_for_each(|ids| tables.write_ids(out, ids))?;
    details.fields.iter().try_for_each(|fields| tables.write_fields(out, fields))?;
    details.invokes.iter().try_for_each(|invokes| tables.write_invokes(out, invokes))?;
    details.code.iter().try_for_each(|code| tables.write_code(out, code))?;
    details.debug.iter().try_for_each(|debug| tables.write_debug(out, debug))
}

struct Tables<'a> {
    details: &'a DexDetails,
}

impl Tables<'_> {
    /// The cells under "count", "bytes" and "of file", after a label and before any others.
    fn row(&self, label: &str, amount: Amount, others: impl IntoIterator<Item = String>) -> Vec<String> {
        let mut row = self.bytes_row(label, amount.bytes);
        row[1] = number(amount.count);
        row.extend(others);
        row
    }

    fn bytes_row(&self, label: &str, bytes: u64) -> Vec<String> {
        vec![label.into(), String::new(), number(bytes), share(bytes, self.details.files.bytes)]
    }

    fn write_ids(&self, out: &mut dyn Write, ids: &IdDetails) -> io::Result<()> {
        let unique = |label, part: Amount, whole| self.row(label, part, [share(part.count, whole)]);
        let rows = [
            self.row("string ids", ids.strings, []),
            self.row("type ids", ids.types, []),
            unique("  unique names", ids.unique_type_names, ids.types.count),
            self.row("field ids", ids.fields, []),
            unique("  unique names", ids.unique_field_names, ids.fields.count),
            self.row("method ids", ids.methods, []),
            unique("  unique names", ids.unique_method_names, ids.methods.count),
            unique("  with those of fields", ids.unique_member_names, ids.fields.count + ids.methods.count),
            self.row("code items", ids.code_items, []),
            unique("  unique", ids.unique_code_items, ids.code_items.count),
        ];
        write_section(out, "Ids", &["<", "count", "bytes", "of file", "unique"], rows)?;

        let uses = [("strings", ids.string_uses), ("methods", ids.method_uses), ("types", ids.type_uses)];
        let rows = uses.map(|(label, uses)| {
            let mean = uses.unique_in_class as f64 / self.details.classes.max(1) as f64;
            vec![label.into(), number(uses.uses), format!("{mean:.1}")]
        });
        writeln!(out)?;
        write_grid(out, &["<named by code", "uses", "unique in a class"], rows)?;
        let top = share(ids.top_type_uses, ids.type_uses.uses);
        writeln!(out, "  Type uses that go to their class's top 16: {}, {top}", number(ids.top_type_uses))
    }

    fn write_fields(&self, out: &mut dyn Write, fields: &FieldDetails) -> io::Result<()> {
        let kinds = access_kinds(fields);
        let mut rows = Vec::new();
        let mut add = |label: &str, cell: &dyn Fn(&FieldAccesses) -> String| {
            rows.push([label.into()].into_iter().chain(kinds.iter().map(|(_, kind)| cell(kind))).collect());
        };
        let of_file = |amount: Amount| share(amount.bytes, self.details.files.bytes);
        let of_all = |part, kind: &FieldAccesses| share(part, kind.all.count);
        let of_receivers = |part, kind: &FieldAccesses| {
            share(part, kind.by_receiver.this + kind.by_receiver.parameter + kind.by_receiver.local)
        };
        add("count", &|kind| number(kind.all.count));
        add("  of file", &|kind| of_file(kind.all));
        add("would be short", &|kind| of_all(kind.short.count, kind));
        add("  bytes saved", &|kind| number(kind.short.bytes));
        add("  of file", &|kind| of_file(kind.short));
        add("receiver is this", &|kind| of_receivers(kind.by_receiver.this, kind));
        add("  a parameter", &|kind| of_receivers(kind.by_receiver.parameter, kind));
        add("  a local", &|kind| of_receivers(kind.by_receiver.local, kind));
        for (label, bins) in BINS {
            add(&format!("register {label}"), &|kind| {
                of_all(kind.by_register[bins.clone()].iter().sum(), kind)
            });
        }
        add("other class", &|kind| of_all(kind.other_class, kind));
        add("own class", &|kind| of_all(kind.own_class, kind));
        for (label, bins) in BINS {
            add(&format!("  index {label}"), &|kind| of_all(kind.by_index[bins.clone()].iter().sum(), kind));
        }
        let headings: Vec<_> = ["<"].into_iter().chain(kinds.map(|(name, _)| name)).collect();
        write_section(out, "Fields", &headings, rows)
    }

    fn write_invokes(&self, out: &mut dyn Write, invokes: &InvokeDetails) -> io::Result<()> {
        let rows = invoke_kinds(invokes).map(|(name, kind)| {
            let shares =
                [share(kind.all.count, invokes.total.all.count), share(kind.same_class, kind.all.count)];
            self.row(name, kind.all, shares)
        });
        write_section(out, "Invokes", &["<", "count", "bytes", "of file", "of calls", "same class"], rows)
    }

    fn write_code(&self, out: &mut dyn Write, code: &CodeDetails) -> io::Result<()> {
        let calls = code.by_arguments.iter().map(|calls| calls.count).sum();
        let row = |label: &str, amount: Amount| self.row(label, amount, [share(amount.count, calls)]);
        let by_arguments = code.by_arguments.iter().enumerate().map(|(arguments, &amount)| {
            let more = if arguments + 1 == code.by_arguments.len() { " or more" } else { "" };
            row(&format!("calls with {}{more}", counted(arguments as u64, "argument")), amount)
        });
        let results = [row("move-result", code.move_results), row("  saved by folding", code.foldable)];
        write_section(
            out,
            "Code",
            &["<", "count", "bytes", "of file", "of calls"],
            by_arguments.chain(results),
        )
    }

    fn write_debug(&self, out: &mut dyn Write, debug: &DebugDetails) -> io::Result<()> {
        let mut rows =
            vec![self.row("items", debug.items, []), self.bytes_row("  headers", debug.header_bytes)];
        let opcodes = DebugDetails::OPCODES.iter().zip(debug.by_opcode);
        rows.extend(opcodes.map(|(name, amount)| self.row(&format!("  {name}"), amount, [])));
        rows.extend([
            self.bytes_row("  entropy coded", debug.entropy_bytes),
            self.bytes_row("opcodes without operands", debug.by_opcode.iter().map(|kind| kind.count).sum()),
            self.bytes_row("  entropy coded", debug.opcode_entropy_bytes),
            self.bytes_row("items without headers", debug.items.bytes - debug.header_bytes),
            self.row("  deduplicated", debug.unique_sequences, []),
        ]);
        write_section(out, "Debug info", &["<", "count", "bytes", "of file"], rows)
    }
}

/// Registers and indices by the bits that they need. The JSON has each apart.
const BINS: [(&str, std::ops::Range<usize>); 6] =
    [("0", 0..1), ("1", 1..2), ("2 to 3", 2..4), ("4 to 7", 4..8), ("8 to 15", 8..16), ("16 and up", 16..17)];

fn write_section(
    out: &mut dyn Write,
    title: &str,
    headings: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> io::Result<()> {
    writeln!(out, "\n{BOLD}{title}{BOLD:#}")?;
    write_grid(out, headings, rows)
}
