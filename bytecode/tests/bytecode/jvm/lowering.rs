//! Ops worked out by hand from what javac, or the test itself, wrote.

use clinit_bytecode::{Body, Constant, MethodIndex, Op, Program};

use super::support::{Folder, RETURN, assert_sound, class_with_code, methods, read};

/// The ops of a body, with `; ` between them.
fn listing(body: &Body<'_>) -> String {
    assert_sound(body);
    let result = |to: &Option<u32>| to.map_or(String::new(), |to| format!("r{to} = "));
    let describe = |op: &Op<'_>| match op {
        Op::Constant { to, value: Constant::Int(value) } => format!("r{to} = {value}"),
        Op::Constant { to, value } => format!("r{to} = {value:?}"),
        Op::Move { to, from } => format!("r{to} = r{from}"),
        Op::Opaque { to } => format!("r{to} = ?"),
        Op::New { to, class } => format!("r{to} = new {class}"),
        Op::NewArray { to, .. } => format!("r{to} = array"),
        Op::ArrayLoad { to, array } => format!("r{to} = r{array}[]"),
        Op::ArrayStore { array, from } => format!("r{array}[] = r{from}"),
        Op::GetStatic { to, field } => format!("r{to} = {}.{}", field.class, field.name),
        Op::PutStatic { from, field } => format!("{}.{} = r{from}", field.class, field.name),
        Op::GetField { to, object, field } => format!("r{to} = r{object}.{}", field.name),
        Op::PutField { from, object, field } => format!("r{object}.{} = r{from}", field.name),
        Op::Invoke { to, dispatch, method, arguments } => {
            format!("{}{dispatch:?} {}{:?}", result(to), method.name, body.operands(*arguments))
        }
        Op::Lambda { to, lambda, captured } => {
            let (target, captured) = (lambda.target.name, body.operands(*captured));
            format!(
                "r{to} = {}.{} -> {:?} {target}{captured:?}",
                lambda.interface, lambda.name, lambda.dispatch
            )
        }
        Op::Dynamic { to, bootstrap, arguments, .. } => {
            format!("{}{}{:?}", result(to), bootstrap.name, body.operands(*arguments))
        }
        Op::Cast { object, class } => format!("r{object} as {class}"),
        Op::InstanceOf { to, object, class } => format!("r{to} = r{object} is {class}"),
        Op::Lock { object } => format!("lock r{object}"),
        Op::Unlock { object } => format!("unlock r{object}"),
        Op::If { comparison, left, right, target } => {
            let right = right.map_or("0".to_owned(), |right| format!("r{right}"));
            format!("if r{left} {comparison:?} {right} to {target}")
        }
        Op::Goto { target } => format!("to {target}"),
        Op::Switch { value, cases, default } => format!("switch r{value} {cases:?} else {default}"),
        Op::Return { from: Some(from) } => format!("return r{from}"),
        Op::Return { from: None } => "return".to_owned(),
        other => format!("{other:?}"),
    };
    body.ops.iter().map(describe).collect::<Vec<_>>().join("; ")
}

fn method(program: &Program, name: &str) -> MethodIndex {
    methods(program).find(|&method| program.method(method).name == name).unwrap()
}

const CODE: &str = r#"import java.util.function.*;
class A {
    static Object shared = new A();
    Object own; long count;
    native long wide(long a, int[][] b, double c, String d);
    long call(long a, String b) { return wide(a, null, 1, b); }
    Object chain(Object o) { return own = o; }
    long count() { return count++; }
    static void arrays(Object[] a, long[] b) { a[0] = a[1]; b[0] = b[1]; a = new String[2][300]; }
    static Object constants(int i) { return i < 100000 ? "é\0" : int[].class; }
    static Object cast(Object o) { return o instanceof A ? (A) o : null; }
    static int dense(int i) { switch (i) { case -1: return 5; case 0: case 1: i++; default: return i; } }
    static int sparse(int i) { switch (i) { case -9: return 1; case 900: return 2; } return 0; }
    static void locked(Object o) { synchronized (o) { shared = o; } }
    static Object caught() {
        try { return shared; }
        catch (LinkageError e) { return e; }
    }
    static Object lambdas(String s, long l) {
        Supplier<A> make = A::new;
        ToIntFunction<String> length = String::length;
        return (Supplier<String> & java.io.Serializable) () -> s + l;
    }
}"#;

#[test]
fn what_javac_writes() {
    let folder = Folder::new();
    let Some(program) = folder.compile(&[("A.java", CODE)]).map(|out| read(&out)) else { return };
    let body = |name| program.body(method(&program, name));
    let check = |name, expected: &str| assert_eq!(listing(&body(name)), expected);
    check("<clinit>", "r0 = new A; r1 = r0; Direct <init>[1]; A.shared = r0; return");
    check("wide", "");
    check("call", "r4 = r0; r5 = ?; r7 = 0; r8 = ?; r10 = r3; r4 = Virtual wide[4, 5, 7, 8, 10]; return r4");
    assert_eq!(body("call").parameters, [0, 1, 3]);
    check("chain", "r2 = r0; r3 = r1; r4 = r3; r3 = r2; r2 = r4; r3.own = r4; return r2");
    check(
        "count",
        "r1 = r0; r2 = r1; r2 = r2.count; r5 = r3; r4 = r2; r3 = r1; r1 = r4; r2 = r5; \
         r6 = ?; r4 = ?; r3.count = r4; return r1",
    );
    check(
        "arrays",
        "r2 = r0; r3 = 0; r4 = r0; r5 = 1; r4 = r4[]; r2[] = r4; \
         r2 = r1; r3 = 0; r4 = r1; r5 = 1; r4 = ?; Other; r2 = 2; r3 = 300; r2 = array; r0 = r2; return",
    );
    check(
        "constants",
        r#"r1 = r0; r2 = 100000; if r1 GreaterOrEqual r2 to 5; r1 = String("é\0"); to 6; r1 = Class("[I"); return r1"#,
    );
    check("cast", "r1 = r0; r1 = r1 is A; if r1 Equal 0 to 6; r1 = r0; r1 as A; to 7; r1 = 0; return r1");
    check(
        "dense",
        "r1 = r0; switch r1 [(-1, 2), (0, 4), (1, 4)] else 5; r1 = 5; return r1; r0 = ?; r1 = r0; return r1",
    );
    check(
        "sparse",
        "r1 = r0; switch r1 [(-9, 2), (900, 4)] else 6; r1 = 1; return r1; r1 = 2; return r1; r1 = 0; return r1",
    );
    check(
        "locked",
        "r3 = r0; r4 = r3; r1 = r4; lock r3; r3 = r0; A.shared = r3; r3 = r1; unlock r3; to 15; \
         r3 = ?; r2 = r3; r3 = r1; unlock r3; r3 = r2; Throw; return",
    );
    let handlers = |name| {
        let handlers = body(name).handlers.into_iter();
        handlers.map(|it| (it.covers, it.target, it.catches.map(|class| class.dotted()))).collect::<Vec<_>>()
    };
    assert_eq!(handlers("locked"), [(4..8, 9, None), (9..13, 9, None)]);
    check("caught", "r1 = A.shared; return r1; r1 = ?; r0 = r1; r1 = r0; return r1");
    assert_eq!(handlers("caught"), [(0..1, 2, Some("java.lang.LinkageError".to_owned()))]);

    let caught = method(&program, "caught");
    let line = |&offset| program.class(caught.class).line(caught.number as usize, offset).unwrap();
    assert_eq!(body("caught").offsets, [0, 3, 4, 4, 5, 6]);
    assert_eq!(body("caught").offsets.iter().map(line).collect::<Vec<_>>(), [16, 16, 17, 17, 17, 17]);

    let lambda = methods(&program).find(|&it| program.method(it).name.starts_with("lambda$")).unwrap();
    assert_eq!(
        listing(&program.body(lambda)),
        "r3 = r0; r4 = ?; r3 = makeConcatWithConstants[3, 4]; return r3"
    );
    let expected = format!(
        "r5 = java/util/function/Supplier.get -> Direct <init>[]; r3 = r5; \
         r5 = java/util/function/ToIntFunction.applyAsInt -> Virtual length[]; r4 = r5; \
         r5 = r0; r6 = ?; r5 = java/util/function/Supplier.get -> Static {}[5, 6]; ",
        program.method(lambda).name
    );
    assert_eq!(listing(&body("lambdas"))[..expected.len()], expected);
}

const DECLARATIONS: &str = r#"package p;
@interface Inner { Thread.State value(); }
@interface First { Inner[] all(); String text(); Class<?> type(); }
@interface Second {}
@Deprecated @First(all = {@Inner(Thread.State.NEW)}, text = "", type = B.class) @Second
public abstract class B extends Thread implements Cloneable, Runnable {
    static final int CONSTANT = 1;
    final int instance = 2;
    static final Object COMPUTED = new Object() {};
    private static class Member {}
}"#;

#[test]
fn declarations() {
    let folder = Folder::new();
    let Some(program) = folder.compile(&[("B.java", DECLARATIONS)]).map(|out| read(&out)) else { return };
    let class = |name| program.class(program.find_named(name).unwrap());
    let outer = class("p.B");
    assert_eq!(outer.superclass().unwrap(), "java/lang/Thread");
    assert_eq!(outer.interfaces(), ["java/lang/Cloneable", "java/lang/Runnable"]);
    assert_eq!(outer.source_file().unwrap(), "B.java");
    assert!(outer.access().is_abstract() && !outer.access().is_synchronized() && outer.nesting().is_none());
    let annotations = ["Ljava/lang/Deprecated;", "Lp/First;", "Lp/Second;", "Lp/Inner;"];
    assert_eq!(annotations.map(|it| outer.has_annotation(it)), [true, true, true, false]);
    assert_eq!([0, 1, 2].map(|field| outer.field(field).has_constant), [true, false, false]);
    assert_eq!(outer.method(outer.initializer().unwrap()).name, "<clinit>");

    let member = class("p.B$Member").nesting().unwrap();
    assert!(member.outer.unwrap() == "p/B" && member.simple_name.unwrap() == "Member");
    assert!(member.access.is_private() && member.access.is_static());
    let anonymous = class("p.B$1").nesting().unwrap();
    assert_eq!((anonymous.outer, anonymous.simple_name, class("p.B$1").initializer()), (None, None, None));
}

/// The listing of hand-written code, or else its warning. The stack begins at `r4`.
fn lower(code: &[u8], handlers: &[[u16; 3]]) -> String {
    let folder = Folder::new();
    let program = folder.read("A.class", class_with_code("A", code, handlers));
    listing(&program.body(method(&program, "m"))) + &folder.warnings(&program).concat()
}

#[test]
fn swap_and_the_deepest_dup() {
    assert_eq!(
        lower(&[0x04, 0x05, 0x5f, RETURN], &[]),
        "r4 = 1; r5 = 2; r10 = r4; r4 = r5; r5 = r10; return"
    );
    assert_eq!(
        lower(&[0x09, 0x09, 0x5e, RETURN], &[]),
        "r4 = 0; r6 = 0; r9 = r7; r8 = r6; r7 = r5; r6 = r4; r4 = r8; r5 = r9; return"
    );
}

#[test]
fn wide_forms() {
    // wide aload 0, wide astore 3, wide iinc 1 256, goto_w +5
    let code = [0xc4, 0x19, 0, 0, 0xc4, 0x3a, 0, 3, 0xc4, 0x84, 0, 1, 1, 0, 0xc8, 0, 0, 0, 5, RETURN];
    assert_eq!(lower(&code, &[]), "r4 = r0; r3 = r4; r1 = ?; to 4; return");
}

#[test]
fn subroutines() {
    // jsr 7, jsr 7, return, 7: astore_1, ret 1
    assert_eq!(
        lower(&[0xa8, 0, 7, 0xa8, 0, 4, RETURN, 0x4c, 0xa9, 1], &[]),
        "r4 = 3; to 5; r4 = 6; to 5; return; r1 = r4; switch r1 [(3, 2), (6, 4)] else 4"
    );
    // goto 5, 3: pop, return, 5: jsr 3
    assert_eq!(lower(&[0xa7, 0, 5, 0x57, RETURN, 0xa8, 0xff, 0xfe], &[]), "to 2; return; r4 = 8; to 1");
}

#[test]
fn a_loop_entered_at_its_test_keeps_the_stack() {
    // aload_0, goto 6, 4: iconst_1, istore_1, 6: iload_1, ifeq 4, athrow
    assert_eq!(
        lower(&[0x2a, 0xa7, 0, 5, 0x04, 0x3c, 0x1b, 0x99, 0xff, 0xfd, 0xbf], &[]),
        "r4 = r0; to 4; r5 = 1; r1 = r5; r5 = r1; if r5 Equal 0 to 2; Throw"
    );
}

#[test]
fn dead_code_gives_no_ops() {
    // goto 6, then an iadd, a pop and an athrow that have nothing to take, and an iconst_0 that runs off the end
    assert_eq!(lower(&[0xa7, 0, 6, 0x60, 0x57, 0xbf, RETURN, 0x03], &[]), "to 1; return");
}

#[test]
fn damaged_code_costs_its_method() {
    let start = class_with_code("A", &[RETURN], &[]).len() - 7;
    let check = |code: &[u8], handlers: &[[u16; 3]], at: usize, problem: &str| {
        let expected = format!("A.class: at offset {}: {problem}, in the code of A.m", start + at);
        assert_eq!(lower(code, handlers), expected);
    };
    check(&[0, 0xfe], &[], 1, "0xfe is no instruction");
    check(&[0, 0x11, 0], &[], 1, "an instruction runs past the end of its method");
    check(&[0, 0x57, RETURN], &[], 1, "the stack underflows");
    check(&[0x09, 0x09, 0x09, 0x03, RETURN], &[], 3, "the stack grows past its stated size");
    check(&[0x19, 4, RETURN], &[], 0, "a local variable is past their stated number");
    check(&[0, 0], &[], 1, "control leaves the method's code");
    check(&[0xa7, 0xff, 0xff], &[], 0, "control leaves the method's code");
    check(&[0xa7, 0, 4, 0x10, 0, RETURN], &[], 4, "a jump or handler points into an instruction");
    check(&[0x03, 0xa7, 0xff, 0xff], &[], 1, "two paths meet with stacks of different depths");
    check(&[0xb8, 0, 6, RETURN], &[], 1, "constant 6 is not a method");
    check(&[RETURN], &[[0, 1, 1]], 3, "an exception handler lies outside its method");
    let switch = [0x03, 0xab, 0, 0, 0, 0, 0, 0, 0x7f, 0xff, 0xff, 0xff];
    check(&switch, &[], 12, "2147483647 cases do not fit in what is left");
}

#[test]
fn a_changed_byte_never_gives_an_unsound_body() {
    let folder = Folder::new();
    let Some(out) = folder.compile(&[("A.java", CODE)]) else { return };
    let original = std::fs::read(out.join("A.class")).unwrap();
    let mut random = fastrand::Rng::with_seed(5);
    let mut mutants = Vec::new();
    for at in 0..original.len() {
        for byte in [original[at].wrapping_add(1), random.u8(..)] {
            mutants.push(original.clone());
            mutants.last_mut().unwrap()[at] = byte;
        }
    }
    let mut readable = 0;
    for mutant in mutants {
        let paths = clinit_bytecode::Paths::new([folder.write(&format!("{readable}.class"), mutant)]);
        if let Ok(program) = Program::read(&paths) {
            methods(&program).for_each(|method| assert_sound(&program.body(method)));
            readable += 1;
        }
    }
    assert!(readable > original.len());
}

#[test]
fn the_limit_on_subroutines() {
    // jsr 6, goto 9, 6: astore_1, ret 1
    let mut code = [0xa8, 0, 6, 0xa7, 0, 6, 0x4c, 0xa9, 1].repeat(1001);
    code.push(RETURN);
    assert!(lower(&code, &[]).contains("more than 1000000 pairs of a jsr and a ret"));
}
