//! Estimates of small programs, against the order in which a real JVM initializes their classes.

use std::{path::Path, process::Command};

use clinit_analysis::Estimate;
use clinit_bytecode::{Paths, Profile, Program, Usage};
use clinit_runtime::{Options, Origin, Step, simulate};
use clinit_testkit::{Jdk, jdks, smali, stdout_of};

/// No branch here depends on anything unknown, so the estimate has to be exact. What is called `No…` never runs.
const PROGRAM: &str = r#"
// t/Main.java
package t;
import java.util.*;
import java.util.function.*;
import java.security.*;
public class Main {
    public static void main(String[] args) {
        Statics.touch(); Calls.touch(); Lambdas.touch(); Branches.touch(); Reflective.touch(); Containers.touch(); Later.touch();
    }
}
class Statics {
    static Object a = Heir.inherited;
    static int b = NoConstant.VALUE;
    static Object c = NoLiteral.class, d = new NoElement[1], e = new Implementer();
    static void touch() {}
}
class Declarer { static Object inherited; }
class Heir extends Declarer {}
class NoConstant { static final int VALUE = 1; }
class NoLiteral {}
class NoElement {}
interface NoPlain { Object X = new Object(); }
interface WithDefault { Object X = new Object(); default void m() {} }
class Parent {}
class Implementer extends Parent implements NoPlain, WithDefault {}

abstract class Shape { abstract void draw(); }
class Circle extends Shape { void draw() { new Round(); } }
class Square extends Shape { void draw() { new NoCorner(); } }
class Round {}
class NoCorner {}
class Box { final Shape shape; Box(Shape shape) { this.shape = shape; } Shape open() { return shape; } }
class Calls {
    static final Box ROUND = new Box(new Circle()), SQUARE = new Box(new Square());
    static { ROUND.open().draw(); }
    static void touch() {}
}

class Lambdas {
    static final Supplier<Object> LATER = () -> new NoLater();
    static final ThreadLocal<Object> LOCAL = ThreadLocal.withInitial(NoLocal::new);
    static final Object NOW = get(ByReference::new), CAPTURED = run(new Circle2());
    @SuppressWarnings("removal")
    static final Object PRIVILEGED = AccessController.doPrivileged((PrivilegedAction<Object>) Privileged::new);
    static Object get(Supplier<Object> supplier) { return supplier.get(); }
    static Object run(Shape shape) { Runnable draw = () -> shape.draw(); draw.run(); return draw; }
    static void touch() {}
}
class Circle2 extends Shape { void draw() { new ByCapture(); } }
class NoLater {}
class NoLocal {}
class ByReference {}
class ByCapture {}
class Privileged {}

class Branches {
    static final boolean DEBUG = Boolean.getBoolean("t.debug");
    static { pick(false, 2); assert new NoAssertion() != null; if (DEBUG) new NoDebug(); check(System.nanoTime()); }
    static void pick(boolean flag, int kind) {
        if (flag) new NoFlag();
        switch (kind) { case 1: new NoCase(); break; case 2: new Case(); break; default: new NoDefault(); }
        for (int i = 0; i < 3; i++) new InLoop();
        new AfterLoop();
    }
    static void check(long time) {
        try { if (time == 42) throw new IllegalStateException("" + new NoMessage()); } catch (Error e) { new NoHandler(); }
    }
    static void touch() {}
}
class NoAssertion {}
class NoDebug {}
class NoFlag {}
class NoCase {}
class Case {}
class NoDefault {}
class InLoop {}
class AfterLoop {}
class NoMessage {}
class NoHandler {}

class Reflective {
    static Class<?> load(String name) throws Exception { return Class.forName(name); }
    static void script(String path) throws Exception {
        long n = path.length(); n = n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n;
        load(path.replace('/', '.') + "Script");
    }
    static {
        try {
            load("t.ByName");
            script("t/First"); script("t/Second");
            script("t/".concat("Third")); script("t/".concat("Fourth")); script("t/".concat("Fifth"));
            load(Reflective.class.getName().concat("Impl"));
            load(new StringBuilder("t").append('.').append("Built").toString());
            StringBuilder perhaps = new StringBuilder("t.Built");
            if (System.nanoTime() == 42) perhaps.append("NoMore");
            load(perhaps.toString());
            load(new StringBuilder("t.NoEdit").replace(0, 8, "java.lang.Object").toString());
            Class.forName("t.NoOnlyLoaded", false, Reflective.class.getClassLoader());
            Reflective.class.getClassLoader().loadClass("t.Constructed").getDeclaredConstructor().newInstance();
            ByField.class.getDeclaredField("value").get(null);
            EnumSet.noneOf(Colour.class);
            ServiceLoader.load(NoService.class);
            for (Service service : ServiceLoader.load(Service.class)) service.serve();
        } catch (Exception e) { throw new Error(e); }
    }
    static void touch() {}
}
class ByName {}
class FirstScript {}
class SecondScript {}
class ThirdScript {}
class FourthScript {}
class FifthScript {}
class ReflectiveImpl {}
class Built {}
class BuiltNoMore {}
class NoEdit {}
class NoOnlyLoaded {}
class Constructed { Constructed() { new InConstructor(); } }
class InConstructor {}
class ByField { static Object value; }
enum Colour { RED }
class Served {}

class Containers {
    static {
        List<Shape> shapes = new ArrayList<>();
        shapes.add(new Circle3());
        for (Shape shape : Collections.unmodifiableList(shapes)) shape.draw();
        new HashMap<String, Object>().computeIfAbsent("key", key -> new Computed());
        Arrays.asList(1).stream().map(n -> new Mapped()).forEach(Mapped::next);
    }
    static void touch() {}
}
class Later {
    static boolean again;
    static {
        merged(7); merged(8); named("a"); named("b");
        for (int i = 0; i < 2; i++) { if (again) new SecondPass(); again = true; }
        System.setProperty("t.set", "yes");
        if (System.getProperty("t.set") != null) new AfterSetting();
        java.util.concurrent.CompletableFuture.completedFuture(1).thenApply(n -> new Then());
        try {
            Overloads.class.getConstructor(String.class).newInstance("");
            Overloads.class.getMethod("inherited", String.class).invoke(null, "");
        } catch (Exception e) { throw new Error(e); }
    }
    static void named(String name) {
        switch (name) { case "a": new NamedA(); break; case "b": new NamedB(); break; default: new NoName(); }
        if ("c".equals(name)) new NoName();
    }
    static void merged(int id) {
        long n = id; n = n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n+n*n;
        switch (id) { case 7: new Seven(); break; case 8: new Eight(); break; default: new NoNine(); }
    }
    static void touch() {}
}
class NamedA {}
class NamedB {}
class NoName {}
class Seven {}
class Eight {}
class NoNine {}
class SecondPass {}
class AfterSetting {}
class Then {}
class Above { public static void inherited() { new NoShort(); } public static void inherited(String s) { new Inherited(); } }
class Overloads extends Above { public Overloads() { new NoShort(); } public Overloads(String s) { new Overloaded(); } }
class NoShort {}
class Inherited {}
class Overloaded {}
class Circle3 extends Shape { void draw() { new FromList(); } }
class FromList {}
class Computed {}
class Mapped { void next() { new AfterMap(); } }
class AfterMap {}
// t/Service.java
package t;
public interface Service { void serve(); }
// t/NoService.java
package t;
public class NoService {}
// t/Provider.java
package t;
public class Provider implements Service { public void serve() { new Served(); } }
// META-INF/services/t.Service
t.Provider
// META-INF/services/t.NoService
t.NoService
"#;

/// The classes of `t` in the order in which their initializers begin, or would if they had one.
fn on_the_jvm(jdk: &Jdk, classes: &Path) -> Vec<String> {
    let log = stdout_of(
        Command::new(jdk.tool("java")).args(["-Xlog:class+init", "-cp"]).arg(classes).arg("t.Main"),
    );
    let names = log.lines().filter_map(|line| line.split_once("Initializing 't/")?.1.split_once('\''));
    names.map(|(name, _)| format!("t.{name}")).filter(|name| !name.contains("$$")).collect()
}

fn in_order_of_initializer(estimate: &Estimate) -> Vec<String> {
    let run = simulate(&estimate.scenario, &Options::default()).unwrap();
    let mut names: Vec<String> = Vec::new();
    for (claim, claimed) in run.claims() {
        // A supertype is claimed after its subclass, and runs before it.
        let subclass = claimed.parent.filter(|_| claimed.reason != clinit_runtime::Reason::Use);
        let name = |claim: clinit_runtime::ClaimId| estimate.scenario.class_name(run[claim].class);
        let place = subclass.and_then(|subclass| names.iter().position(|other| other == name(subclass)));
        names.insert(place.unwrap_or(names.len()), name(claim).into());
    }
    names.retain(|name| name.starts_with("t."));
    names
}

#[test]
fn a_program_without_doubtful_branches_is_estimated_exactly() {
    for jdk in jdks() {
        let classes = jdk.compile(PROGRAM);
        let real = on_the_jvm(&jdk, classes.path());
        assert!(real.len() == 54 && !real.iter().any(|name| name.starts_with("t.No")), "{real:?}");
        for home in [Some(jdk.home.clone()), None] {
            let program = Program::read(&Paths::new([classes.path()]).with_jdk(home.clone())).unwrap();
            let estimate = Estimate::of(&program, &["Main".into()], None).unwrap();
            assert_eq!(in_order_of_initializer(&estimate), real, "with {home:?}");
            assert_eq!(estimate.scenario.info().origin, Origin::Estimated);
            assert_eq!(estimate.missing_classes.is_empty(), home.is_some());
        }
    }
}

const APP: &str = "
    .class La/Screen;
    .super Landroid/app/Activity;
    .implements La/Listed;
    .source \"Screen.kt\"
    .method static constructor <clinit>()V
        .registers 0
        .line 3
        invoke-static {}, La/Screen;->ran()V
        invoke-static {}, La/Screen;->never()V
        invoke-static {}, La/Boot;->m()V
        return-void
    .end method
    .method static ran()V
        .registers 1
        .line 7
        new-instance v0, La/Cache;
        return-void
    .end method
    .method static never()V
        .registers 1
        new-instance v0, La/Rare;
        return-void
    .end method
    .class La/Cache;
    .super La/Boot;
    .class La/Rare;
    .super Ljava/lang/Object;
    .class La/Boot;
    .super Ljava/lang/Object;
    .method static constructor <clinit>()V
        .registers 1
        new-instance v0, La/Rare;
        return-void
    .end method
    .method static m()V
        .registers 0
        return-void
    .end method
    .class interface abstract La/Listed;
    .super Ljava/lang/Object;
";

fn read(dex: &[u8]) -> Program {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("classes.dex"), dex).unwrap();
    Program::read(&Paths::new([folder.path().join("classes.dex")])).unwrap()
}

#[test]
fn a_profile_gives_the_classes_and_prunes_calls_and_preloaded_classes_are_free() {
    let Some(dex) = smali(APP) else { return };
    let program = read(&dex);
    let profiles = ["La/Cache;\nLa/Listed;\nLa/Screen;\nHSPLa/Screen;->ran()V\n", "a.Boot\n"];
    let usage =
        Usage::new(&program, &profiles.map(|text| Profile::parse("profile", text.as_bytes()).unwrap()));
    let scenario = Estimate::of(&program, &[], Some(&usage)).unwrap().scenario;
    let run = simulate(&scenario, &Options::default()).unwrap();
    let claims = run.classes.iter().map(|claimed| {
        let parent = claimed.parent.map(|parent| scenario.class_name(run[parent].class));
        (scenario.class_name(claimed.class), parent, claimed.site.map(|site| scenario.site_name(site)))
    });
    assert_eq!(
        claims.collect::<Vec<_>>(),
        [
            ("a.Screen", None, None),
            (
                "a.Cache",
                Some("a.Screen"),
                Some("a.Screen.ran(Screen.kt:7) from a.Screen.<clinit>(Screen.kt:3)")
            ),
            ("a.Boot", Some("a.Cache"), None)
        ]
    );
    let loaded = scenario
        .all_steps()
        .iter()
        .filter_map(|step| if let Step::Load(_, class) = step { *class } else { None });
    assert_eq!(
        loaded.map(|class| scenario.class_name(class)).collect::<Vec<_>>(),
        ["a.Listed", "a.Screen", "a.Cache"]
    );
    assert_eq!(run.classes[2].timing.inclusive_ns(), 0);
}

#[test]
fn a_profile_that_lacks_the_entry_adds_classes_and_prunes_nothing() {
    let Some(dex) = smali(APP) else { return };
    let program = read(&dex);
    let from_screen = |rules: &str| {
        let usage = Usage::new(&program, &[Profile::parse("profile", rules.as_bytes()).unwrap()]);
        let estimate = Estimate::of(&program, &["Screen".into()], Some(&usage)).unwrap();
        let scenario = &estimate.scenario;
        let steps = scenario.initializer(scenario.graph().find("a.Screen").unwrap()).iter();
        let used = steps.filter_map(|step| if let Step::Use(class, _) = step { Some(*class) } else { None });
        (
            estimate.profile_lacks_entries,
            used.map(|class| scenario.class_name(class)).collect::<Vec<_>>().join(" "),
        )
    };
    assert_eq!(from_screen("HSPLa/Boot;->m()V\n"), (true, "a.Cache a.Rare a.Boot".into()));
    assert_eq!(from_screen("HSPLa/Boot;->m()V\nLa/Screen;\n"), (false, "a.Boot".into()));
}

#[test]
fn a_method_of_object_goes_to_no_guessed_class_although_the_app_lacks_object() {
    let app = r".class La/Main;
        .super Ljava/lang/Object;
        .method static main(Ljava/lang/Object;Ljava/lang/Runnable;)V
            .registers 3
            new-instance v0, La/Task;
            invoke-virtual {p0}, Ljava/lang/Object;->toString()Ljava/lang/String;
            invoke-interface {p1}, Ljava/lang/Runnable;->run()V
            return-void
        .end method
        .class La/Task;
        .super Ljava/lang/Object;
        .implements Ljava/lang/Runnable;
        .method public toString()Ljava/lang/String;
            .registers 2
            new-instance v0, La/Described;
            return-object v0
        .end method
        .method public run()V
            .registers 2
            new-instance v0, La/Ran;
            return-void
        .end method
        .class La/Described;
        .super Ljava/lang/Object;
        .class La/Ran;
        .super Ljava/lang/Object;";
    let Some(dex) = smali(app) else { return };
    let scenario = Estimate::of(&read(&dex), &["Main".into()], None).unwrap().scenario;
    assert_eq!(["a.Described", "a.Ran"].map(|name| scenario.graph().find(name).is_some()), [false, true]);
}

#[test]
fn an_enum_keeps_its_superclass_without_a_jdk() {
    let Some(dex) = smali(&APP.replace("Landroid/app/Activity;", "Ljava/lang/Enum;")) else { return };
    let scenario = Estimate::of(&read(&dex), &["Screen".into()], None).unwrap().scenario;
    let graph = scenario.graph();
    assert_eq!(
        graph.superclass(graph.find("a.Screen").unwrap()).map(|above| graph.name(above)),
        Some("java.lang.Enum")
    );
}

#[test]
fn a_hierarchy_that_a_jvm_would_refuse_still_gives_a_scenario() {
    let classes = [
        ".class La/A;\n.super La/B;\n.implements La/C;\n.class La/C;\n.super La/I;\n.class interface abstract La/I;\n.super Ljava/lang/Object;",
        ".class La/B;\n.super La/A;",
    ];
    let folder = tempfile::tempdir().unwrap();
    for (number, text) in classes.iter().enumerate() {
        let Some(dex) = smali(text) else { return };
        std::fs::write(folder.path().join(format!("{number}.dex")), dex).unwrap();
    }
    let program = Program::read(&Paths::new([folder.path()])).unwrap();
    let scenario = Estimate::of(&program, &["a.A".into(), "a.C".into()], None).unwrap().scenario;
    let names: Vec<_> = scenario.graph().declared().map(|class| scenario.class_name(class)).collect();
    assert_eq!(names, ["a.A", "a.C", "a.B"]);
}
