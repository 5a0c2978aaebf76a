//! Real apps, method by method, against what `dexdump` lists.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
};

use clinit_bytecode::{Body, Class, Detail, DexDetails, MemberRef, Op, Program};

use super::{class, read_path};

/// What the listing says of one method's code.
#[derive(Default)]
struct Listed {
    /// With their offsets.
    instructions: Vec<(u32, String)>,
    lines: Vec<(u32, u32)>,
    handlers: usize,
}

#[derive(Default)]
struct Listing {
    /// Header sizes and instructions, by name.
    counts: HashMap<String, u64>,
    /// The values since the last `name`, and the class's.
    values: HashMap<String, String>,
    code: Listed,
}

impl Listing {
    fn read_line(&mut self, line: &str, program: &Program) {
        let hex = |digits: &str| u32::from_str_radix(digits, 16).ok();
        let instruction = line.get(47..).and_then(|rest| rest.strip_prefix('|')?.split_once(": "));
        if let Some((offset, text)) = instruction.and_then(|(offset, text)| Some((hex(offset)?, text))) {
            self.count(text.split([' ', '/']).next().unwrap(), 1);
            self.code.instructions.push((offset, text.into()));
        } else if let Some((offset, number)) =
            line.strip_prefix("        0x").and_then(|it| it.split_once(" line="))
        {
            self.code.lines.push((hex(offset).unwrap(), number.parse::<i64>().unwrap() as u32));
        } else if line.starts_with("          ") && line.contains(" -> 0x") {
            self.code.handlers += 1;
        } else if let Some((key, value)) = line.split_once(':').or(line.trim_end().split_once(" -")) {
            let (key, value) = (key.trim(), value.trim().trim_matches('\''));
            match key {
                "Class descriptor" | "name" | "type" | "access" | "insns size" => {
                    self.values.insert(key.into(), value.into());
                }
                "locals" => self.check_code(program),
                "code" if value == "(none)" => {
                    self.count(
                        if self.values["access"].contains("NATIVE") { "native" } else { "abstract" },
                        1,
                    );
                }
                _ if key.ends_with("_size") && line.starts_with(key) => {
                    self.count(key, value.parse().unwrap())
                }
                _ => {}
            }
        }
    }

    fn count(&mut self, name: &str, count: u64) {
        *self.counts.entry(name.into()).or_default() += count;
    }

    fn check_code(&mut self, program: &Program) {
        self.count("regular", 1);
        let listed = std::mem::take(&mut self.code);
        let [class_name, name, descriptor, units] =
            ["Class descriptor", "name", "type", "insns size"].map(|key| self.values[key].as_str());
        let place = format!("{class_name}{name}{descriptor}");
        let class = class(program, class_name);
        let is_it =
            |method: clinit_bytecode::Method<'_>| method.name == name && method.descriptor == descriptor;
        let number = (0..class.method_count()).find(|&number| is_it(class.method(number))).expect(&place);
        let size = class.code_size(number).expect(&place);
        assert_eq!(size.instructions as usize, listed.instructions.len(), "{place}");
        assert_eq!(format!("{} 16-bit code units", size.bytes / 2), units, "{place}");
        check_body(class, number, &listed, &place);
    }
}

fn check_body(class: &dyn Class, number: usize, listed: &Listed, place: &str) {
    let body = class.body(number).expect(place);
    let gives_op = |text: &str| {
        !["nop", "move-result"].iter().any(|it| text.starts_with(it)) && !text.ends_with(" units)")
    };
    let expected: Vec<_> = listed.instructions.iter().filter(|(_, text)| gives_op(text)).collect();
    assert_eq!((body.ops.len(), body.handlers.len()), (expected.len(), listed.handlers), "{place}");
    for ((op, offset), (listed_offset, text)) in body.ops.iter().zip(&body.offsets).zip(expected) {
        assert!(offset == listed_offset && agrees(&body, op, text), "{place} at {offset}: {op:?} for {text}");
    }
    // Each lookup runs through the lines before it, so a long method is only sampled.
    for same_offset in listed.lines.chunk_by(|one, next| one.0 == next.0).step_by(1 + listed.lines.len() / 8)
    {
        let (offset, line) = same_offset[0];
        assert_eq!(class.line(number, offset), Some(line), "{place} at {offset}");
    }
}

fn agrees(body: &Body<'_>, op: &Op<'_>, text: &str) -> bool {
    let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
    let is = |prefix: &str, operand: String| mnemonic.starts_with(prefix) && operands.starts_with(&operand);
    let member = |it: &MemberRef<'_>| match it.class.starts_with("[") {
        true => format!("{}.{}:{} ", it.class, it.name, it.descriptor),
        false => format!("L{};.{}:{} ", it.class, it.name, it.descriptor),
    };
    // A jump to a `nop` lands on the op after it.
    let lands = |target: u32, listed: &str| {
        let listed = u32::from_str_radix(listed.split(' ').next().unwrap(), 16).unwrap();
        body.offsets.partition_point(|&offset| offset < listed) == target as usize
    };
    match op {
        Op::Invoke { method, arguments, .. } => {
            let first = body.operands(*arguments).first().map_or("{}".into(), |first| format!("{{v{first}"));
            is("invoke", first) && operands.contains(&member(method))
        }
        Op::GetStatic { to, field } => is("sget", format!("v{to}, {}", member(field))),
        Op::PutStatic { from, field } => is("sput", format!("v{from}, {}", member(field))),
        Op::GetField { to, object, field } => is("iget", format!("v{to}, v{object}, {}", member(field))),
        Op::PutField { from, object, field } => is("iput", format!("v{from}, v{object}, {}", member(field))),
        Op::New { to, class } => is("new-instance", format!("v{to}, L{class};")),
        Op::Move { to, from } => is("move", format!("v{to}, v{from}")),
        Op::Constant { to, .. } => is("const", format!("v{to},")),
        Op::Opaque { to } => operands.split(',').next() == Some(&format!("v{to}")),
        Op::Goto { target } if mnemonic != "goto/32" => is("goto", "".into()) && lands(*target, operands),
        Op::If { left, target, .. } => {
            is("if-", format!("v{left},")) && lands(*target, operands.rsplit(", ").next().unwrap())
        }
        _ => true,
    }
}

fn compare(apk: &Path, classes: u64) {
    let Some(dexdump) = clinit_testkit::program("dexdump") else { return };
    let program = read_path(apk).unwrap();
    let mut dump = Command::new(dexdump).args(["-d", "-f"]).arg(apk).stdout(Stdio::piped()).spawn().unwrap();
    let mut listing = Listing::default();
    for line in BufReader::new(dump.stdout.take().unwrap()).split(b'\n') {
        listing.read_line(&String::from_utf8_lossy(&line.unwrap()), &program);
    }
    assert!(dump.wait().unwrap().success());
    assert_eq!(program.warnings(), []);

    let details = DexDetails::of(&program, Detail::ALL).unwrap();
    let (ids, calls, fields) = (details.ids.unwrap(), details.invokes.unwrap(), details.fields.unwrap());
    let read = program.input_classes().map(|class| program.class(class));
    let methods: Vec<_> =
        read.flat_map(|class| (0..class.method_count()).map(|it| class.method(it).access)).collect();
    let native = methods.iter().filter(|access| access.is_native()).count() as u64;
    let without_code = methods.iter().filter(|access| access.is_abstract()).count() as u64;
    assert_eq!((details.classes, program.input_classes().count() as u64), (classes, classes));
    for (prefix, count) in [
        ("file_size", details.files.bytes),
        ("class_defs_size", classes),
        ("string_ids_size", ids.strings.count),
        ("type_ids_size", ids.types.count),
        ("field_ids_size", ids.fields.count),
        ("method_ids_size", ids.methods.count),
        ("native", native),
        ("abstract", without_code),
        ("regular", methods.len() as u64 - native - without_code),
        ("regular", ids.code_items.count),
        ("const-string", ids.string_uses.uses),
        ("invoke-", calls.total.all.count),
        ("invoke-virtual", calls.virtual_calls.all.count),
        ("invoke-super", calls.super_calls.all.count),
        ("invoke-direct", calls.direct_calls.all.count),
        ("invoke-static", calls.static_calls.all.count),
        ("invoke-interface", calls.interface_calls.all.count),
        ("sget", fields.static_reads.all.count),
        ("sput", fields.static_writes.all.count),
        ("iget", fields.instance_reads.all.count),
        ("iput", fields.instance_writes.all.count),
    ] {
        let listed =
            listing.counts.iter().filter(|(name, _)| name.starts_with(prefix)).map(|(_, count)| count);
        assert_eq!(count, listed.sum::<u64>(), "{prefix}");
    }
}

#[test]
fn api_demos_reads_as_dexdump_lists_it() {
    let Some(apk) = clinit_testkit::api_demos_apk() else { return };
    compare(&apk, 5_068);
}

#[test]
fn espresso_reads_as_dexdump_lists_it() {
    let Some(apk) = clinit_testkit::espresso_apk() else { return };
    compare(&apk, 14_974);
}
