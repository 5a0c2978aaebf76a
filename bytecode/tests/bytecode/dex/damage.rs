use std::sync::LazyLock;

use clinit_bytecode::{Detail, DexDetails, Program, summary::Summary};

use super::{class, read};

/// Where the header keeps things.
const FILE_SIZE: usize = 0x20;
const STRING_COUNT: usize = 0x38;
const STRINGS: usize = 0x3c;
const CLASS_COUNT: usize = 0x60;
const CLASSES: usize = 0x64;

static DEX: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| {
    clinit_testkit::smali(
        r#".class LA;
        .super Ljava/lang/Object;
        .field static name:Ljava/lang/String; = "a"
        .method static constructor <clinit>()V
            .registers 2
            .line 3
            const/16 v1, 0x7abc
            goto :call
            :call
            invoke-static {v1}, LB;->run(I)V
            :end
            return-void
            .catch LB; {:call .. :end} :end
        .end method
        .class LB;
        .super LA;
        .implements LI;
        .method static run(I)V
            .registers 1
            packed-switch p0, :table
            :end
            return-void
            :table
            .packed-switch 0
                :end
            .end packed-switch
        .end method"#,
    )
});

fn get(dex: &[u8], at: usize) -> usize {
    u32::from_le_bytes(dex[at..at + 4].try_into().unwrap()) as usize
}

fn set(dex: &mut [u8], at: usize, value: usize) {
    dex[at..at + 4].copy_from_slice(&(value as u32).to_le_bytes());
}

fn patched(dex: &[u8], at: usize, bytes: &[u8]) -> Vec<u8> {
    [&dex[..at], bytes, &dex[at + bytes.len()..]].concat()
}

fn names(program: &Program) -> Vec<String> {
    program.input_classes().map(|class| program.name(class)).collect()
}

#[track_caller]
fn assert_refused(dex: &[u8], expected: &str) {
    let message = read(dex).err().expect("it was read").to_string();
    assert!(message.contains("classes.dex") && message.contains(expected), "{message}");
}

/// Two dex files of one class each. They share their ids, which lie in the second.
fn container(dex: &[u8]) -> Vec<u8> {
    let second = dex.len();
    let string_ids = &dex[get(dex, STRINGS)..][..4 * get(dex, STRING_COUNT)];
    let mut container = patched(&[dex, &dex[..0x78], string_ids].concat(), 4, b"041");
    container[second + 4..second + 7].copy_from_slice(b"041");
    let length = container.len();
    for (class, start, size) in [(0, 0, second), (1, second, length - second)] {
        let classes = get(dex, CLASSES) + 32 * class;
        let header =
            [(FILE_SIZE, size), (0x24, 0x78), (STRINGS, second + 0x78), (CLASS_COUNT, 1), (CLASSES, classes)];
        for (at, value) in header.into_iter().chain([(0x70, length), (0x74, start)]) {
            set(&mut container, start + at, value);
        }
    }
    container
}

#[test]
fn every_version_is_read() {
    let Some(dex) = &*DEX else { return };
    for version in 35..=40 {
        assert_eq!(names(&read(&patched(dex, 4, format!("0{version}").as_bytes())).unwrap()), ["A", "B"]);
    }
    assert_refused(&patched(dex, 4, b"034"), "dex version 034 is not one of 035 to 041");
    assert_refused(&patched(dex, 4, b"042"), "dex version 042");
}

#[test]
fn a_container_holds_several_files() {
    let Some(dex) = &*DEX else { return };
    let mut container = container(dex);
    let program = read(&container).unwrap();
    assert_eq!(["A", "B"].map(|name| class(&program, name).dex_place().unwrap().file), [0, 1]);
    assert_eq!(class(&program, "B").body(0).unwrap().ops.len(), 2);
    let details = DexDetails::of(&program, &[Detail::Ids]).unwrap();
    assert_eq!((details.files.count, details.files.bytes), (2, container.len() as u64));
    let ids = details.ids.unwrap();
    assert_eq!((ids.methods.count, ids.unique_method_names.count), (4, 2));

    // A profile of version 010 with one empty line for a dex file of this checksum.
    let fits = |position: u32| {
        let (mut crc, methods) = (flate2::Crc::new(), get(dex, 0x58) as u32);
        crc.update(&container);
        let fields = [1, 0, crc.sum() + position, methods].map(u32::to_le_bytes).concat();
        let body = [fields, b"k".into(), vec![0; (2 * methods as usize).div_ceil(8)]].concat();
        let mut packed = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        std::io::Write::write_all(&mut packed, &body).unwrap();
        let packed = packed.finish().unwrap();
        let sizes = [body.len(), packed.len()].map(|size| (size as u32).to_le_bytes()).concat();
        let profile =
            clinit_bytecode::Profile::parse("a.prof", &[b"pro\x00010\0\x01", &sizes[..], &packed].concat());
        let usage = clinit_bytecode::Usage::new(&program, &[profile.unwrap()]);
        usage.warnings().iter().all(|warning| !warning.problem.contains("checksum"))
    };
    assert_eq!([0, 1, 2].map(fits), [true, true, false]);

    assert_refused(&container[..container.len() - 1], "cut short");
    set(&mut container, dex.len() + 0x74, 0);
    assert_refused(&container, "says that it lies at 0");
}

#[test]
fn what_a_device_makes_is_named() {
    for (magic, name) in [("cdex001\0", "cdex"), ("vdex027\0", "vdex"), ("dey\n036\0", "odex")] {
        assert_refused(&patched(&[0; 200], 0, magic.as_bytes()), name);
    }
}

#[test]
fn a_damaged_header_costs_the_file() {
    let Some(dex) = &*DEX else { return };
    (8..dex.len()).for_each(|length| assert_refused(&dex[..length], "cut short"));
    assert_refused(&patched(dex, STRING_COUNT, &[0xff; 4]), "at offset 56: 4294967295 string ids");
    assert_refused(&patched(dex, 0x28, &[0x12, 0x34, 0x56, 0x78]), "not little-endian");
}

#[test]
fn strings_that_overlap_are_refused() {
    let Some(dex) = &*DEX else { return };
    let mut dex = [dex, &[0x80, 0x40][..], &[b'x'; 0x2000], &[0]].concat();
    let (long_string, ids) = (dex.len() - 0x2003, get(&dex, STRINGS));
    (0..get(&dex, STRING_COUNT)).for_each(|id| set(&mut dex, ids + 4 * id, long_string));
    assert_refused(&dex, "strings take over 8 times the file's size");
}

/// A class of a long method and of `others` that are made to share its code.
fn sharing(body: &str, others: usize) -> Option<Vec<u8>> {
    let method = |name: String, body| {
        format!(".method static {name}()V\n.registers 0\n{body}\nreturn-void\n.end method\n")
    };
    let rest: String = (0..others).map(|number| method(format!("b{number}"), "")).collect();
    let mut dex = clinit_testkit::smali(&format!(
        ".class LA;\n.super Ljava/lang/Object;\n{}{rest}",
        method("a".into(), body)
    ))?;
    let (old, new) = (get(&dex, get(&dex, CLASSES) + 24), dex.len());
    // With under 128 methods, each count takes a byte. So do a method's id and its flags, which its code follows.
    let code = &dex[old + 6..];
    let code = &code[..=code.iter().position(|&byte| byte < 0x80).unwrap()];
    let members = [&dex[old..old + 6], code, &[&[1, 8], code].concat().repeat(others)].concat();
    dex.extend(members);
    let definition = get(&dex, CLASSES);
    set(&mut dex, definition + 24, new);
    Some(dex)
}

#[test]
fn methods_share_only_so_much_code() {
    let handlers: String =
        (0..60).map(|number| format!(".catch LE{number}; {{:start .. :end}} :end\n")).collect();
    let tries: String = (0..60)
        .map(|number| {
            format!(":a{number}\nnop\n:b{number}\nnop\n")
                + &handlers.replace(":start .. :end", &format!(":a{number} .. :b{number}"))
        })
        .collect();
    for body in ["nop\n".repeat(2000), tries + ":end"] {
        let Some(few) = sharing(&body, 3) else { return };
        let program = read(&few).unwrap();
        assert_eq!(class(&program, "A").code_size(3), class(&program, "A").code_size(0));
        assert_refused(
            &sharing(&body, 120).unwrap(),
            "its methods share code of over 8 times the file's size",
        );
    }
}

#[test]
fn a_class_that_is_its_own_supertype_is_a_warning() {
    let Some(dex) = clinit_testkit::smali(
        ".class LA;\n.super LB;\n.class LB;\n.super LA;\n.class LBelow;\n.super LA;
         .class interface LI;\n.super Ljava/lang/Object;\n.implements LI;
         .class interface LTop;\n.super Ljava/lang/Object;
         .class interface LSide;\n.super Ljava/lang/Object;\n.implements LTop;
         .class LDiamond;\n.super Ljava/lang/Object;\n.implements LSide;\n.implements LTop;",
    ) else {
        return;
    };
    let program = read(&dex).unwrap();
    assert_eq!(Summary::of(&program, None).total.classes, 7);
    let problems: Vec<_> = program.warnings().into_iter().map(|warning| warning.problem).collect();
    let [class, interface] = &problems[..] else { panic!("{problems:?}") };
    assert!(class.starts_with("A is its own") || class.starts_with("B is its own"), "{class}");
    assert_eq!(interface, "I is its own supertype, so no runtime can load it");
}

#[test]
fn values_nest_only_so_deep() {
    let class = |name, depth| {
        let (open, close) = ("{".repeat(depth), "}".repeat(depth));
        format!(".class L{name};\n.super Ljava/lang/Object;\n.field static f:[I = {open} 1 {close}\n")
    };
    let Some(dex) = clinit_testkit::smali(&(class("A", 64) + &class("B", 65))) else { return };
    let program = read(&dex).unwrap();
    assert_eq!(names(&program), ["A"]);
    assert!(program.warnings()[0].problem.ends_with("B: values are nested deeper than the limit of 64"));
}

#[test]
fn a_damaged_class_costs_only_itself() {
    let Some(dex) = &*DEX else { return };
    let (a, b) = (get(dex, CLASSES), get(dex, CLASSES) + 32);
    let members_of_a = get(dex, a + 24);
    for (at, value, offset, problem) in [
        (b + 8, 9999, b + 8, "B: there is no number 9999 among the 7 type ids"),
        (b + 8, u32::MAX as usize, b + 8, "B: it has no superclass"),
        (b + 24, 1 << 30, b + 24, "B: the offset 1073741824 is past the end of the file"),
        (b + 24, members_of_a, members_of_a + 4, "B: it declares a member of another class"),
        (b, get(dex, a), b, "A: the file defines it twice"),
    ] {
        let mut dex = dex.clone();
        set(&mut dex, at, value);
        let program = read(&dex).unwrap();
        assert_eq!(names(&program), ["A"]);
        let [warning] = &program.warnings()[..] else { panic!("{:?}", program.warnings()) };
        assert!(
            warning.place.ends_with("classes.dex")
                && warning.problem.ends_with(&format!("at offset {offset}: {problem}")),
            "{warning}"
        );
    }
}

#[test]
fn damaged_code_is_placed() {
    let Some(dex) = &*DEX else { return };
    let code = dex.windows(4).position(|bytes| bytes == [0x13, 1, 0xbc, 0x7a]).unwrap();
    for (at, byte, offset, problem) in [
        (code, 0x3e, code, "0x3e is not an opcode"),
        (code + 1, 2, code, "v2 is not among the method's 2 registers"),
        (code + 5, 2, code + 4, "a jump does not land on an instruction"),
        (code + 5, 0x80, code + 4, "a jump does not land on an instruction"),
        (code + 7, 0x20, code + 6, "a call's registers do not match the parameters of what it calls"),
        (code + 10, 2, code + 6, "v2 is not among the method's 2 registers"),
        (code + 12, 0x18, code + 12, "an instruction runs past the end of its method"),
        (code - 14, 1, code - 16, "the method's registers do not match its parameters"),
    ] {
        let program = read(&patched(dex, at, &[byte])).unwrap();
        let damage = class(&program, "A").body(0).unwrap_err();
        assert_eq!((damage.offset, &*damage.problem), (offset, problem));
    }
}

#[test]
fn no_changed_byte_panics() {
    let Some(dex) = &*DEX else { return };
    let (mut whole, mut damaged) = (0, 0);
    for (at, flip) in (0..dex.len()).flat_map(|at| [(at, 0x01), (at, 0xff)]) {
        let Ok(program) = read(&patched(dex, at, &[dex[at] ^ flip])) else { continue };
        DexDetails::of(&program, Detail::ALL);
        for class in program.input_classes().map(|class| program.class(class)) {
            _ = (class.nesting(), class.interfaces(), class.superclass());
            for method in 0..class.method_count() {
                _ = (class.code_size(method), class.line(method, 2));
                *if class.body(method).is_ok() { &mut whole } else { &mut damaged } += 1;
            }
        }
    }
    assert!(whole > 500 && damaged > 50, "{whole} {damaged}");
}
