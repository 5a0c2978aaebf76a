use clinit_bytecode::{Body, MemberRef, Op};

use super::{assemble, class};

/// One line for each op, with its offset, and then one for each handler.
fn listing(body: &Body<'_>) -> Vec<String> {
    let member = |member: &MemberRef<'_>| format!("{}.{}:{}", member.class, member.name, member.descriptor);
    let op = |op: &Op<'_>| match op {
        Op::Invoke { to, dispatch, method, arguments } => {
            format!("{to:?} = {dispatch:?} {} {:?}", member(method), body.operands(*arguments))
        }
        Op::Lambda { to, lambda, captured } => {
            let (target, captured) = (member(&lambda.target), body.operands(*captured));
            format!(
                "{to} = {}.{} by {:?} {target} {captured:?}",
                lambda.interface, lambda.name, lambda.dispatch
            )
        }
        Op::Dynamic { to, bootstrap, arguments, .. } => {
            format!("{to:?} = linked by {} {:?}", bootstrap.name, body.operands(*arguments))
        }
        Op::NewArray { to, elements } => format!("{to} = array {:?}", body.operands(*elements)),
        Op::GetStatic { to, field } => format!("{to} = {}", member(field)),
        Op::PutStatic { from, field } => format!("{} = {from}", member(field)),
        Op::GetField { to, object, field } => format!("{to} = {} of {object}", member(field)),
        Op::PutField { from, object, field } => format!("{} of {object} = {from}", member(field)),
        other => format!("{other:?}"),
    };
    let ops = body.offsets.iter().zip(&body.ops).map(|(offset, it)| format!("{offset}: {}", op(it)));
    let handlers =
        body.handlers.iter().map(|it| format!("{:?} {:?} -> {}", it.covers, it.catches, it.target));
    [format!("parameters {:?}", body.parameters)].into_iter().chain(ops).chain(handlers).collect()
}

#[track_caller]
fn check(method: &str, expected: &str) {
    let smali = format!(".class LA;\n.super Ljava/lang/Object;\n.method {method}\n.end method");
    let Some(program) = assemble(&smali) else { return };
    let body = class(&program, "A").body(0).unwrap();
    assert_eq!(listing(&body).join("\n"), expected.lines().map(str::trim).collect::<Vec<_>>().join("\n"));
}

#[test]
fn constants_and_moves_keep_their_signs_and_registers() {
    check(
        r#"f(JLA;)J
            .registers 400
            const/4 v1, -8
            const/16 v200, -2
            const v2, 0x12345678
            const/high16 v2, -0x80000000
            const-wide v4, 1L
            const-string v3, "a\u0000\ud83d\ude00"
            const-string/jumbo v3, "far"
            const-class v3, La/B;
            const-class v3, [La/B;
            move-object v1, v15
            move/from16 v255, v399
            move-object/16 v300, v301
            move-wide/16 v302, v397
            nop
            add-int/2addr v1, v2
            add-int/lit16 v1, v2, 3
            add-int/lit8 v17, v2, 3
            const-method-type v18, ()V
            return-wide v4"#,
        r#"parameters [396, 397, 399]
            0: Constant { to: 1, value: Int(-8) }
            1: Constant { to: 200, value: Int(-2) }
            3: Constant { to: 2, value: Int(305419896) }
            6: Constant { to: 2, value: Int(-2147483648) }
            8: Opaque { to: 4 }
            13: Constant { to: 3, value: String("a\0😀") }
            15: Constant { to: 3, value: String("far") }
            18: Constant { to: 3, value: Class("a/B") }
            20: Constant { to: 3, value: Class("[La/B;") }
            22: Move { to: 1, from: 15 }
            23: Move { to: 255, from: 399 }
            25: Move { to: 300, from: 301 }
            28: Opaque { to: 302 }
            32: Opaque { to: 1 }
            33: Opaque { to: 1 }
            35: Opaque { to: 17 }
            37: Opaque { to: 18 }
            39: Return { from: Some(4) }"#,
    );
}

#[test]
fn objects_arrays_and_fields() {
    check(
        "static f()V
            .registers 4
            new-instance v0, La/B;
            check-cast v0, [I
            instance-of v1, v0, La/B;
            monitor-enter v2
            monitor-exit v3
            new-array v1, v2, [I
            fill-array-data v1, :data
            aget-object v0, v1, v2
            aget v0, v1, v2
            aput-object v0, v1, v2
            aput v0, v1, v2
            sget-wide v2, La/B;->s:J
            sput-object v1, La/B;->t:[I
            iget-short v0, v1, La/B;->i:S
            iput v2, v3, La/B;->j:I
            throw v0
            :data
            .array-data 1
                1t 2t 3t
            .end array-data",
        r#"parameters []
            0: New { to: 0, class: "a/B" }
            2: Cast { object: 0, class: "[I" }
            4: InstanceOf { to: 1, object: 0, class: "a/B" }
            6: Lock { object: 2 }
            7: Unlock { object: 3 }
            8: 1 = array []
            10: Other
            13: ArrayLoad { to: 0, array: 1 }
            15: Opaque { to: 0 }
            17: ArrayStore { array: 1, from: 0 }
            19: Other
            21: 2 = a/B.s:J
            23: a/B.t:[I = 1
            25: 0 = a/B.i:S of 1
            27: a/B.j:I of 3 = 2
            29: Throw"#,
    );
}

#[test]
fn a_call_takes_its_result_and_one_register_for_each_argument() {
    check(
        "static f()V
            .registers 30
            invoke-virtual {v1, v2, v3, v4, v9}, LB;->v(J[JLB;)I
            move-result v20
            invoke-static/range {v20 .. v25}, LB;->s(DIJZ)J
            move-result-wide v0
            invoke-super {v1}, LB;->u()I
            invoke-direct/range {v29 .. v29}, LB;-><init>()V
            invoke-interface {v1}, LI;->i()V
            invoke-virtual {v1}, [I->clone()Ljava/lang/Object;
            filled-new-array {v3, v2}, [LB;
            move-result-object v4
            filled-new-array/range {v3 .. v5}, [I
            invoke-polymorphic {v1, v2, v3}, Ljava/lang/invoke/MethodHandle;->invoke([Ljava/lang/Object;)Ljava/lang/Object;, (D)I
            move-result v5
            return-void",
        "parameters []
            0: Some(20) = Virtual B.v:(J[JLB;)I [1, 2, 4, 9]
            4: Some(0) = Static B.s:(DIJZ)J [20, 22, 23, 25]
            8: None = Direct B.u:()I [1]
            11: None = Direct B.<init>:()V [29]
            14: None = Virtual I.i:()V [1]
            17: None = Virtual [I.clone:()Ljava/lang/Object; [1]
            20: 4 = array [3, 2]
            24: Other
            27: Some(5) = Virtual java/lang/invoke/MethodHandle.invoke:(D)I [1, 2]
            32: Return { from: None }",
    );
}

#[test]
fn a_call_site_is_a_lambda_or_dynamic() {
    let start = "Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;";
    let end = "[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;";
    let factory = format!("Ljava/lang/invoke/LambdaMetafactory;->altMetafactory({start}{end}");
    check(
        &format!(
            r#"static f()V
            .registers 4
            invoke-custom {{v1, v2, v3}}, a("run", (JLB;)LI;, ()V, invoke-static@LA;->lambda$0(JLB;)V, ()V)@{factory}
            move-result-object v0
            invoke-custom/range {{v1 .. v1}}, b("get", (LB;)LJ;, ()I, invoke-instance@LB;->size()I, ()I)@{factory}
            move-result-object v0
            invoke-custom {{v2}}, c("join", (I)Ljava/lang/String;, "n=")@LC;->concat({start}{end}
            move-result-object v3
            return-void"#
        ),
        "parameters []
            0: 0 = I.run by Static A.lambda$0:(JLB;)V [1, 3]
            4: 0 = J.get by Virtual B.size:()I [1]
            8: Some(3) = linked by concat [2]
            12: Return { from: None }",
    );
}

#[test]
fn jumps_and_handlers_name_ops() {
    check(
        "static f(I)V
            .registers 2
            :top
            nop
            if-le v0, p0, :end
            :try
            invoke-static {}, LB;->g()I
            :tried
            move-result v0
            if-nez v0, :top
            packed-switch p0, :packed
            sparse-switch v0, :sparse
            goto :top
            :caught
            move-exception v0
            goto/16 :try
            :end
            goto/32 :caught
            .catch LE; {:try .. :tried} :caught
            .catchall {:try .. :tried} :end
            :packed
            .packed-switch -1
                :end
                :top
            .end packed-switch
            :sparse
            .sparse-switch
                -70000 -> :try
                9 -> :end
            .end sparse-switch",
        r#"parameters [1]
            1: If { comparison: LessOrEqual, left: 0, right: Some(1), target: 8 }
            3: Some(0) = Static B.g:()I []
            7: If { comparison: NotEqual, left: 0, right: None, target: 0 }
            9: Switch { value: 1, cases: [(-1, 8), (0, 0)], default: 4 }
            12: Switch { value: 0, cases: [(-70000, 1), (9, 8)], default: 5 }
            15: Goto { target: 0 }
            16: Opaque { to: 0 }
            17: Goto { target: 1 }
            19: Goto { target: 6 }
            1..2 Some("E") -> 6
            1..2 None -> 8"#,
    );
}

#[test]
fn code_that_runs_off_its_end_throws() {
    check(
        "static f(I)V
            .registers 1
            if-eqz p0, :end
            return-void
            :end
            nop",
        "parameters [0]
            0: If { comparison: Equal, left: 0, right: None, target: 2 }
            2: Return { from: None }
            4: Throw",
    );
}
