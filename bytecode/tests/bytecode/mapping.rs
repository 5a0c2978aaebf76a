//! R8 mappings, alone and applied to a program. The expected frames are worked out by hand.

use clinit_bytecode::{FieldIndex, Mapping, Paths, Profile, Program, Usage};

use crate::profile::{App, flags_of, method};

const MAPPING: &str = r#"# compiler: R8
# {"id":"com.android.tools.r8.mapping","version":"2.2"}
shop.Cart -> a.a:
# {"id":"sourceFile","fileName":"Cart.kt"}
    int count -> a
    shop.Item shop.Basket.last -> a
    1:3:void <clinit>():10:12 -> <clinit>
    4:4:int shop.Prices.round(int):7:7 -> <clinit>
    4:4:int shop.Item$Tax.rate():30 -> <clinit>
    4:4:void <clinit>():13 -> <clinit>
    5:9:void <clinit>():0:0 -> <clinit>
    1:2:void add(shop.Item[],long):20:20 -> a
    3:4:void clear():40:41 -> a
    5:5:void remove(shop.Item,boolean):50:50 -> a
      # {"id":"com.android.tools.r8.residualsignature","signature":"(I)V"}
    6:7:void remove(shop.Item,boolean):52:53 -> a
    0:0:void shop.Prices.reset():60:60 -> b
    1:1:void shop.Prices.reset():66:66 -> b
shop.Item -> a.b:
    java.lang.String name() -> a
shop.Gone -> a.c:
shop.Prices -> R8$$REMOVED$$CLASS$$0:
# {"id":"sourceFile","fileName":"Money.kt"}
"#;

const MINIFIED: &str = r#"
    .class La/a;
    .super La/b;
    .source "SourceFile"
    .field static a:I
    .field static a:La/b;
    .method static constructor <clinit>()V
        .registers 1
        .line 2
        const/4 v0, 0
        .line 4
        return-void
    .end method
    .method static a([La/b;J)V
        .registers 3
        return-void
    .end method
    .method static a(I)V
        .registers 1
        return-void
    .end method
    .method static b()V
        .registers 1
        const/4 v0, 0
        return-void
    .end method
    .class La/b;
    .super La/c;
    .class Lshop/Main;
    .super Ljava/lang/Object;
    .source "Main.java"
    .method static start(La/a;)V
        .registers 1
        .line 8
        return-void
    .end method
"#;

const RULES: &str = "Lshop/Cart;\nLa/b;\nHLshop/Cart;->add([Lshop/Item;J)V\nSLshop/Cart;->remove(Lshop/Item;Z)V\n\
                     PLshop/Prices;->res*()V\nHLshop/Prices;->round(I)I\nSPLshop/Main;->start(Lshop/Cart;)V";

fn parse(text: &str) -> Mapping {
    Mapping::parse("mapping.txt", text.as_bytes()).unwrap()
}

fn minified(mapping: Option<&str>) -> Option<Program> {
    let app = App::new(MINIFIED)?;
    let mut paths = Paths::new([app.write("classes.dex", &app.dex)]);
    paths.mapping = mapping.map(|text| app.write("mapping.txt", text.as_bytes()));
    Some(Program::read(&paths).unwrap())
}

#[test]
fn descriptors_tell_apart_the_members_that_share_a_name() {
    let mapping = parse(MAPPING);
    assert_eq!([mapping.class("a.a"), mapping.class("kept.Name")], ["shop.Cart", "kept.Name"]);
    assert_eq!(["I", "La/b;"].map(|descriptor| mapping.field("a.a", "a", descriptor)), ["count", "last"]);
    let names = ["([La/b;J)V", "()V", "(I)V", "(D)V"].map(|types| mapping.method("a.a", "a", Some(types)));
    assert_eq!(names, ["add", "clear", "remove", "a"]);
    assert_eq!([mapping.method("a.b", "a", None), mapping.method("a.b", "kept", None)], ["name", "kept"]);
}

#[test]
fn a_line_leads_to_the_innermost_frame() {
    let mapping = parse(MAPPING);
    let site = |class, name, types, line| mapping.site(class, name, types, line).unwrap().to_string();
    assert_eq!(site("a.a", "<clinit>", None, Some(3)), "shop.Cart.<clinit>(Cart.kt:12)");
    assert_eq!(site("a.a", "<clinit>", None, Some(4)), "shop.Prices.round(Money.kt:7)");
    for unknown in [Some(6), Some(99), None] {
        assert_eq!(site("a.a", "<clinit>", None, unknown), "shop.Cart.<clinit>(Cart.kt)");
    }
    assert_eq!(site("a.a", "a", None, Some(2)), "shop.Cart.add(Cart.kt:20)");
    assert_eq!(site("a.a", "a", Some("(I)V"), Some(7)), "shop.Cart.remove(Cart.kt:53)");
    assert_eq!(site("a.b", "a", None, Some(77)), "shop.Item.name(Item.java:77)");
    let kotlin = parse("a.ListsKt__SortKt$by$1 -> b:").site("b", "run", None, None).unwrap();
    assert_eq!(kotlin.file.as_deref(), Some("Sort.kt"));
    assert_eq!(mapping.site("kept.Name", "run", None, Some(1)), None);
}

#[test]
fn a_mapping_reads_the_same_however_it_was_saved() {
    let site = |text: &str| parse(text).site("a.a", "<clinit>", None, Some(4));
    for saved in
        [format!("\u{feff}{MAPPING}"), MAPPING.replace('\n', " \r\n\r\n"), MAPPING.replace("    ", "\t")]
    {
        assert_eq!(site(&saved), site(MAPPING));
    }
}

#[test]
fn a_bad_line_of_a_mapping_is_named() {
    for (text, start) in [
        ("a.B -> a:\r\n    int x -> a\r\n    void broken(\r\n", "mapping.txt:3: `void broken(` is not"),
        ("# R8\nHSPLa/B;->c()V\n", "mapping.txt:2: `HSPLa/B;->c()V` is not"),
        ("    int x -> a\n", "mapping.txt:1: `int x -> a` is not"),
    ] {
        let message = Mapping::parse("mapping.txt", text.as_bytes()).unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn a_program_shows_and_finds_original_names() {
    let Some(program) = minified(Some(MAPPING)) else { return };
    let cart = program.find_named("shop.Cart").unwrap();
    assert_eq!(["Lshop/Cart;", "a/a"].map(|name| program.find_named(name)), [Some(cart); 2]);
    assert_eq!(program.name(cart), "shop.Cart");
    let lacking = program.class(program.find_named("shop.Item").unwrap()).superclass().unwrap();
    assert_eq!(program.original_name(lacking), "shop.Gone");
    assert_eq!(
        [0, 1].map(|number| program.field_name(FieldIndex { class: cart, number })),
        ["count", "last"]
    );
    assert_eq!(program.method_name(method(&program, "a.a", "a(I)V")), "remove");

    let site = |class, name, offset| program.site(method(&program, class, name), offset).to_string();
    assert_eq!(site("a.a", "<clinit>()V", 0), "shop.Cart.<clinit>(Cart.kt:11)");
    assert_eq!(site("a.a", "<clinit>()V", 1), "shop.Prices.round(Money.kt:7)");
    assert_eq!(site("a.a", "b()V", 1), "shop.Prices.reset(Money.kt:66)", "without lines, offsets count");
    assert_eq!(site("shop.Main", "start(La/a;)V", 0), "shop.Main.start(Main.java:8)");
    assert_eq!(program.warnings(), []);
}

#[test]
fn rules_with_original_names_match_through_the_mapping() {
    let Some(program) = minified(Some(MAPPING)) else { return };
    let usage = Usage::new(&program, &[Profile::parse("rules", RULES.as_bytes()).unwrap()]);
    let expected = ["Cart.add H", "Cart.remove S", "Cart.reset P", "Main.start SP"];
    assert_eq!(flags_of(&program, &usage), expected);
    assert_eq!(usage.startup_classes(), [program.find_named("shop.Cart").unwrap()]);
    assert_eq!((usage.fits()[0].matched, usage.fits()[0].unmatched), (5, 2));

    let from_device = Usage::new(&program, &[Profile::parse("rules", b"La/b;\nHLa/a;->a(I)V").unwrap()]);
    assert_eq!(flags_of(&program, &from_device), ["Cart.remove H"]);
}

#[test]
fn a_missing_or_foreign_mapping_is_pointed_out() {
    let Some(program) = minified(None) else { return };
    let rules = Profile::parse("rules", RULES.replace("La/b;", "").as_bytes()).unwrap();
    assert_eq!(
        Usage::new(&program, &[rules]).warnings()[0].to_string(),
        "rules: the program matches none of the profile's 6 rules; if the program is minified, give its \
         mapping.txt with --mapping"
    );
    let warnings = minified(Some("other.One -> x.a:\nother.Two -> x.b:\n")).unwrap().warnings();
    assert!(warnings[0].problem.contains("has 0 of the 2 classes that it renames"), "{warnings:?}");
}

#[test]
fn a_bundle_brings_its_own_mapping() {
    let Some(app) = App::new(MINIFIED) else { return };
    let bundle = |mapping: &str| {
        let own = "BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map";
        let entries =
            [("BundleConfig.pb", &[][..]), ("base/dex/classes.dex", &app.dex), (own, mapping.as_bytes())];
        Program::read(&Paths::new([app.zip("app.aab", &entries)])).unwrap()
    };
    assert!(bundle(MAPPING).find_named("shop.Cart").is_some());
    assert!(bundle("damaged").warnings()[0].place.ends_with("proguard.map:1"));
}

#[test]
fn a_stack_regains_inlined_frames_and_loses_those_that_r8_made() {
    let text = r#"
shop.Cart$$ExternalSyntheticOutline0 -> o:
# {"id":"com.android.tools.r8.synthesized"}
    1:2:int m():0:1 -> a
      # {"id":"com.android.tools.r8.outline"}
shop.Cart -> c:
    4:4:void total():98:98 -> b
    5:5:void tax():31:31 -> b
    5:5:void total():100 -> b
    27:27:void total():0:0 -> b
      # {"id":"com.android.tools.r8.outlineCallsite","positions":{"1":4,"2":5},"outline":"Lo;a()I"}
shop.Home$$ExternalSyntheticLambda3 -> l:
    1:3:void shop.Home.show():12:12 -> run
    1:3:void run():0 -> run
      # {"id":"com.android.tools.r8.synthesized"}
    4:4:void run():0 -> run
"#;
    let mapping = Mapping::parse("mapping.txt", text.as_bytes()).unwrap();
    let retrace = |stack: &[(&str, &str, u32)]| {
        let frame = |&(class, method, line): &(&str, &str, u32)| {
            clinit_bytecode::CompiledFrame::new(class.into(), method.into(), None, None, Some(line))
        };
        Vec::from_iter(
            mapping.retrace(&Vec::from_iter(stack.iter().map(frame))).iter().map(ToString::to_string),
        )
    };
    assert_eq!(retrace(&[("o", "a", 1), ("c", "b", 27)]), ["shop.Cart.total(Cart.java:98)"]);
    assert_eq!(
        retrace(&[("o", "a", 2), ("c", "b", 27), ("l", "run", 4), ("l", "run", 2)]),
        ["shop.Cart.tax(Cart.java:31)", "shop.Cart.total(Cart.java:100)", "shop.Home.show(Home.java:12)"]
    );
    assert_eq!(retrace(&[("l", "run", 4)]), ["shop.Home$$ExternalSyntheticLambda3.run(Home.java)"]);
}
