use clinit_bytecode::{Amount, Detail, DexDetails, FieldAccesses};

use super::assemble;

fn details(smali: &str, detail: Detail) -> Option<DexDetails> {
    Some(DexDetails::of(&assemble(smali)?, &[detail]).unwrap())
}

fn pair(amount: Amount) -> (u64, u64) {
    (amount.count, amount.bytes)
}

fn class_with(method: &str) -> String {
    format!(".class LA;\n.super LB;\n.method {method}\n.end method\n")
}

#[test]
fn ids_count_tables_names_and_uses() {
    // With B, which A uses three times, that is 18 types. The top 16 leave out two that are used once.
    let casts: String = (10..27).map(|number| format!("check-cast v0, LT{number};\n")).collect();
    let a = class_with(&format!(
        r#"static run()V
        .registers 1
        const-string v0, "x"
        const-string/jumbo v0, "x"
        const-string v0, "y"
        invoke-static {{}}, LB;->run()V
        invoke-static {{}}, LB;->run()V
        sget v0, LB;->run:I
        {casts}
        return-void"#
    ));
    let b = r#".class LB;
        .super Ljava/lang/Object;
        .field size:I
        .method static go()V
            .registers 1
            const-string v0, "x"
            return-void
        .end method"#;
    let Some(details) = details(&(a + b), Detail::Ids) else { return };
    assert_eq!((details.files.count, details.classes, details.fields, details.debug), (1, 2, None, None));
    let ids = details.ids.unwrap();
    // The types are A, B, Object, I, V and 17 more. The strings are those, run, size, go, x and y.
    assert_eq!(
        [ids.strings, ids.types, ids.fields, ids.methods].map(pair),
        [(27, 108), (22, 88), (2, 16), (3, 24)]
    );
    assert_eq!(pair(ids.unique_type_names), (22, 3 + 3 + 18 + 1 + 1 + 17 * 5));
    let names = [ids.unique_field_names, ids.unique_method_names, ids.unique_member_names];
    assert_eq!(names.map(pair), [(2, 7), (2, 5), (3, 9)]);
    let uses = [ids.string_uses, ids.method_uses, ids.type_uses].map(|it| (it.uses, it.unique_in_class));
    assert_eq!((uses, ids.top_type_uses), ([(4, 3), (2, 1), (20, 18)], 18));
    assert_eq!([ids.code_items, ids.unique_code_items].map(pair), [(2, 2 * (50 + 3)); 2]);
}

#[test]
fn fields_count_registers_receivers_and_indices() {
    let declared: String = (10..28).map(|number| format!(".field f{number}:I\n")).collect();
    let smali = class_with(
        "run(LA;)V
        .registers 6
        iget v0, p0, LA;->f10:I
        iget v1, p0, LA;->f25:I
        iget v1, p0, LA;->f26:I
        iget v1, p1, LA;->f10:I
        iget v2, v3, LB;->f10:I
        iput v3, p0, LA;->inherited:I
        return-void",
    ) + &declared
        + ".field static s:I
        .field static t:J
        .method static set(LA;)V
            .registers 20
            sget v15, LA;->s:I
            sget-wide v16, LA;->t:J
            sput v0, LB;->s:I
            return-void
        .end method
        .method static put(LA;)V
            .registers 2
            iput v0, p0, LA;->f11:I
            return-void
        .end method";
    let Some(details) = details(&smali, Detail::Fields) else { return };
    let describe = |kind: FieldAccesses| {
        let bins = |bins: [u64; 17]| (0..).zip(bins).filter(|&(_, count)| count > 0).collect::<Vec<_>>();
        let receivers = [kind.by_receiver.this, kind.by_receiver.parameter, kind.by_receiver.local];
        let (all, short) = (pair(kind.all), pair(kind.short));
        let (registers, indices) = (bins(kind.by_register), bins(kind.by_index));
        format!(
            "{all:?} v{registers:?} {receivers:?} {}/{} #{indices:?} {short:?}",
            kind.own_class, kind.other_class
        )
    };
    let fields = details.fields.unwrap();
    assert_eq!(
        [fields.instance_reads, fields.instance_writes, fields.static_reads, fields.static_writes]
            .map(describe),
        [
            "(5, 20) v[(0, 1), (1, 3), (2, 1)] [3, 1, 1] 4/1 #[(0, 2), (15, 1), (16, 1)] (2, 4)",
            "(2, 8) v[(0, 1), (3, 1)] [1, 1, 0] 1/1 #[(1, 1)] (0, 0)",
            "(2, 8) v[(15, 1), (16, 1)] [0, 0, 0] 2/0 #[(0, 1), (1, 1)] (1, 2)",
            "(1, 4) v[(0, 1)] [0, 0, 0] 0/1 #[] (0, 0)",
        ]
    );
}

const CALLS: &str = r#"run()V
    .registers 20
    invoke-static {}, LA;->s()I
    move-result v15
    invoke-static {}, LB;->s()I
    move-result v16
    invoke-virtual {v0, v1, v2, v3}, LA;->v(IJ)J
    move-result-wide v0
    invoke-virtual {v0, v1, v2, v3, v4}, LA;->v(JJ)I
    move-result v0
    invoke-virtual/range {v0 .. v6}, LB;->v(JJJ)V
    invoke-super/range {p0 .. p0}, LB;->u()LB;
    move-result-object v0
    invoke-direct {v0}, LA;-><init>()V
    invoke-interface {v0}, LI;->i()V
    filled-new-array {v0}, [I
    move-result-object v0
    invoke-polymorphic {v0, v1}, Ljava/lang/invoke/MethodHandle;->invoke([Ljava/lang/Object;)Ljava/lang/Object;, (I)V
    invoke-custom {}, site("name", ()V)@LA;->link()V
    return-void"#;

#[test]
fn invokes_count_kinds_and_calls_in_the_same_class() {
    let Some(details) = details(&class_with(CALLS), Detail::Invokes) else { return };
    let it = details.invokes.unwrap();
    let plain = [it.virtual_calls, it.super_calls, it.direct_calls, it.static_calls, it.interface_calls];
    let rest = [it.polymorphic_calls, it.custom_calls, it.total];
    let counts: Vec<_> = plain.iter().chain(&rest).map(|kind| (kind.all.count, kind.same_class)).collect();
    assert_eq!(counts, [(3, 2), (1, 0), (1, 1), (2, 1), (1, 0), (1, 0), (1, 0), (10, 4)]);
    assert_eq!(it.total.all.bytes, 9 * 6 + 8);
}

#[test]
fn code_folds_a_result_only_where_it_fits() {
    let Some(details) = details(&class_with(CALLS), Detail::Code) else { return };
    let code = details.code.unwrap();
    assert_eq!(code.by_arguments.map(pair), [(3, 18), (3, 18), (1, 8), (0, 0), (1, 6), (1, 6), (1, 6)]);
    assert_eq!([code.move_results, code.foldable].map(pair), [(5, 10), (2, 4)]);
}

#[test]
fn debug_counts_opcodes_entropy_and_duplicates() {
    let method = |name, line| {
        format!(".method static {name}()V\n.registers 1\n.line {line}\nreturn-void\n.end method\n")
    };
    let smali = class_with(
        r#"static a(I)V
        .registers 2
        .prologue
        .line 1
        .local v0, "x":I
        nop
        .end local v0
        .line 201
        return-void"#,
    ) + &method("b", 2)
        + &method("c", 3);
    let Some(details) = details(&smali, Detail::Debug) else { return };
    let debug = details.debug.unwrap();
    // a: 01 01 00 | 07 0e 03 00 09 01 01 01 05 00 02 c8 01 0e 00     b: 02 00 | 0e 00     c: 03 00 | 0e 00
    assert_eq!((pair(debug.items), debug.header_bytes, pair(debug.unique_sequences)), ((3, 26), 7, (2, 17)));
    let by_opcode = [(3, 3), (1, 2), (1, 3), (1, 4), (0, 0), (1, 2), (0, 0), (1, 1), (0, 0), (0, 0), (4, 4)];
    assert_eq!(debug.by_opcode.map(pair), by_opcode);
    // The bytes occur 8, 6, 4, 2, 2, 1, 1, 1 and 1 times: 70.7 bits. The opcodes 4, 3, 1, 1, 1, 1 and 1 times: 30.3.
    assert_eq!((debug.entropy_bytes, debug.opcode_entropy_bytes), (9, 4));
}
