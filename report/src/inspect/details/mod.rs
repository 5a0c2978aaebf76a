//! `inspect --detail`. `docs/dex-details.md` defines each figure.

mod json;
mod table;

use clinit_bytecode::{FieldAccesses, FieldDetails, InvokeDetails, Invokes};

pub(super) use self::{json::details_json, table::write_details};

/// Each kind by its name in a table. In JSON that has underscores for its spaces.
fn access_kinds(fields: &FieldDetails) -> [(&'static str, FieldAccesses); 4] {
    [
        ("static reads", fields.static_reads),
        ("static writes", fields.static_writes),
        ("instance reads", fields.instance_reads),
        ("instance writes", fields.instance_writes),
    ]
}

fn invoke_kinds(invokes: &InvokeDetails) -> [(&'static str, Invokes); 8] {
    [
        ("virtual", invokes.virtual_calls),
        ("super", invokes.super_calls),
        ("direct", invokes.direct_calls),
        ("static", invokes.static_calls),
        ("interface", invokes.interface_calls),
        ("polymorphic", invokes.polymorphic_calls),
        ("custom", invokes.custom_calls),
        ("total", invokes.total),
    ]
}
