use clinit_bytecode::Text;

use super::{assemble, class, method_number};

fn text(text: Option<Text<'_>>) -> String {
    text.map_or("-".into(), |text| text.to_string())
}

#[test]
fn a_class_has_its_supertypes_members_and_lines() {
    let smali = r#"
        .class public final La/Caf\u00e9;
        .super La/Base;
        .source "Café.kt"
        .implements La/Z;
        .implements La/Y;
        .annotation runtime Lkotlin/Metadata;
            d1 = { "x", "y" }
            k = .subannotation La/Inner; value = La/Y; .end subannotation
        .end annotation
        .field static a:Ljava/lang/Object;
        .field static b:I = 0
        .field static c:Z = true
        .field static d:J
        .field static final e:Ljava/lang/String; = ""
        .field static f:I
        .field private g:[[D
        .method static constructor <clinit>()V
            .registers 1
            const/4 v0, 0
            .line 1000
            .local v0, "x":I
            const/16 v0, 1
            const/16 v0, 2
            .line 7
            return-void
        .end method
        .method public declared-synchronized locked([Ljava/lang/String;JLa/Y;)[I
            .registers 5
            return-object p1
        .end method
        .method public native synchronized outside()V
        .end method"#;
    let Some(program) = assemble(&smali.replace(r"\u00e9", "é")) else { return };
    let class = class(&program, "a.Café");
    assert_eq!(
        [Some(class.name()), class.superclass(), class.source_file()].map(text),
        ["a/Café", "a/Base", "Café.kt"]
    );
    assert_eq!(class.interfaces(), ["a/Z", "a/Y"]);
    assert!(class.access().is_public() && class.access().is_final() && class.nesting().is_none());
    assert!(class.has_annotation("Lkotlin/Metadata;") && !class.has_annotation("La/Inner;"));

    let fields = (0..class.field_count()).map(|number| class.field(number));
    let fields: Vec<_> =
        fields.map(|it| format!("{}:{} {}", it.name, it.descriptor, it.has_constant)).collect();
    let expected = [
        "a:Ljava/lang/Object; false",
        "b:I false",
        "c:Z true",
        "d:J false",
        "e:Ljava/lang/String; true",
        "f:I false",
        "g:[[D false",
    ];
    assert_eq!(fields, expected);

    let [locked, outside] = ["locked", "outside"].map(|name| class.method(method_number(class, name)));
    assert_eq!(locked.descriptor, "([Ljava/lang/String;JLa/Y;)[I");
    assert_eq!((locked.access.is_synchronized(), locked.code_bytes), (false, 2));
    assert_eq!((outside.access.is_synchronized(), outside.code_bytes), (true, 0));
    assert!(class.body(method_number(class, "outside")).unwrap().ops.is_empty());

    let initializer = class.initializer().unwrap();
    let size = class.code_size(initializer).unwrap();
    assert_eq!((size.instructions, size.bytes), (4, 12));
    assert_eq!(
        [0, 1, 3, 5].map(|offset| class.line(initializer, offset)),
        [None, Some(1000), Some(1000), Some(7)]
    );
    assert_eq!(class.line(method_number(class, "locked"), 0), None);
}

#[test]
fn nesting_tells_members_from_local_and_anonymous_classes() {
    let nested = |class: &str, name: &str, enclosing: &str| {
        format!(
            ".class La/Outer${class};
            .super Ljava/lang/Object;
            .annotation system Ldalvik/annotation/Enclosing{enclosing}
            .end annotation
            .annotation system Ldalvik/annotation/InnerClass;
                accessFlags = 0x40a
                name = {name}
            .end annotation\n"
        )
    };
    let (in_class, in_method) = ("Class; value = La/Outer;", "Method; value = La/Outer;->run()V");
    let cases = [
        ("Member", "\"Member\"", in_class, ["a/Outer", "Member"]),
        ("1", "null", in_class, ["-", "-"]),
        ("1InInitializer", "\"InInitializer\"", in_class, ["-", "InInitializer"]),
        ("1InMethod", "\"InMethod\"", in_method, ["-", "InMethod"]),
    ];
    let smali = cases.map(|(class, name, enclosing, _)| nested(class, name, enclosing)).concat();
    let Some(program) = assemble(&smali) else { return };
    for (name, _, _, expected) in cases {
        let nesting = class(&program, &format!("a.Outer${name}")).nesting().unwrap();
        assert_eq!([nesting.outer, nesting.simple_name].map(text), expected);
        assert!(nesting.access.is_private() && nesting.access.is_static() && nesting.access.is_abstract());
    }
}
