//! The details for programs.

use clinit_bytecode::{
    Amount, CodeDetails, DebugDetails, DexDetails, FieldAccesses, FieldDetails, IdDetails, IdUses,
    InvokeDetails,
};
use serde_json::{Value, json};

use super::{access_kinds, invoke_kinds};

pub(in crate::inspect) fn details_json(details: &DexDetails) -> Value {
    let members = [
        ("files", Some(amount(details.files))),
        ("classes", Some(details.classes.into())),
        ("ids", details.ids.as_ref().map(ids)),
        ("fields", details.fields.as_ref().map(fields)),
        ("invokes", details.invokes.as_ref().map(invokes)),
        ("code", details.code.as_ref().map(code)),
        ("debug", details.debug.as_ref().map(debug)),
    ];
    members.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

fn amount(amount: Amount) -> Value {
    json!({"count": amount.count, "bytes": amount.bytes})
}

fn ids(ids: &IdDetails) -> Value {
    let uses = |uses: IdUses| json!({"uses": uses.uses, "unique_in_class": uses.unique_in_class});
    json!({
        "strings": amount(ids.strings),
        "types": amount(ids.types),
        "fields": amount(ids.fields),
        "methods": amount(ids.methods),
        "unique_type_names": amount(ids.unique_type_names),
        "unique_field_names": amount(ids.unique_field_names),
        "unique_method_names": amount(ids.unique_method_names),
        "unique_member_names": amount(ids.unique_member_names),
        "string_uses": uses(ids.string_uses),
        "method_uses": uses(ids.method_uses),
        "type_uses": uses(ids.type_uses),
        "top_type_uses": ids.top_type_uses,
        "code_items": amount(ids.code_items),
        "unique_code_items": amount(ids.unique_code_items),
    })
}

fn fields(fields: &FieldDetails) -> Value {
    let kind = |(name, accesses): (&str, FieldAccesses)| {
        let mut kind = json!({
            "all": amount(accesses.all),
            "by_register": accesses.by_register,
            "own_class": accesses.own_class,
            "other_class": accesses.other_class,
            "by_index": accesses.by_index,
            "short": amount(accesses.short),
        });
        if name.starts_with("instance") {
            let by = accesses.by_receiver;
            kind["by_receiver"] = json!({"this": by.this, "parameter": by.parameter, "local": by.local});
        }
        (name.replace(' ', "_"), kind)
    };
    access_kinds(fields).map(kind).into_iter().collect()
}

fn invokes(invokes: &InvokeDetails) -> Value {
    let kinds = invoke_kinds(invokes).into_iter();
    kinds
        .map(|(name, kind)| (name, json!({"all": amount(kind.all), "same_class": kind.same_class})))
        .collect()
}

fn code(code: &CodeDetails) -> Value {
    json!({
        "by_arguments": code.by_arguments.map(amount),
        "move_results": amount(code.move_results),
        "foldable": amount(code.foldable),
    })
}

fn debug(debug: &DebugDetails) -> Value {
    json!({
        "items": amount(debug.items),
        "header_bytes": debug.header_bytes,
        "by_opcode": DebugDetails::OPCODES.into_iter().zip(debug.by_opcode.map(amount)).collect::<Value>(),
        "entropy_bytes": debug.entropy_bytes,
        "opcode_entropy_bytes": debug.opcode_entropy_bytes,
        "unique_sequences": amount(debug.unique_sequences),
    })
}
