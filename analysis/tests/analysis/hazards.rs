//! Small libraries with and without each hazard. `prover/` shows on a JVM that findings like these happen.

use std::{path::Path, sync::LazyLock};

use clinit_analysis::hazards::{End, Finding, Hazards, Reach};
use clinit_bytecode::{Paths, Program};
use clinit_testkit::{jdks, skip, smali};

/// Each nested class of `L` is one case. Those called `Safe…` have no public hazard.
pub const LIBRARY: &str = r#"
// p/L.java
package p;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;
import java.util.stream.*;
public class L {
    public static class Sub { public static final Sub ONE = make(); static Sub make() { return new Heir(); } public static class Heir extends Sub {} }
    public static class Mutual { public static int a = Other.touch(); static int touch() { return 1; }
        public static class Other { public static int b = Mutual.touch(); static int touch() { return 1; } } }
    public interface Default { Default ONE = new Impl(); default void m() {} class Impl implements Default {} }
    public static class Between { public static final Object ONE = new Open() {}; public static class Open extends Between {} }
    public static class Indirect { public static final Object ONE = new Hidden(); static class Hidden extends Indirect {} }
    public static class Factory { public static Object make() { return helper(); } static Object helper() { return new Indirect.Hidden(); } }
    public static class Called { public static final Object ONE = get(Heir::new);
        static Object get(Supplier<Object> s) { return s.get(); } public static class Heir extends Called {} }
    public static class Named { public static Object one; public static class Heir extends Named {}
        static { try { Class.forName("p.L$Named$Heir"); } catch (Exception e) { throw new Error(e); } } }
    public static class Served { public static final List<Served> ALL = new ArrayList<>();
        static { ServiceLoader.load(Served.class).forEach(ALL::add); } public static class Provider extends Served {} }

    public static class Thrown { public static Object one; public static class Heir extends Thrown {}
        static { try { throw new Exception(); } catch (Exception e) { one = new Heir(); } } }

    public static class W1 { public static final Object ONE = new H(); static class H extends W1 {} }
    public static class ByLambda { public static void run() { Runnable make = () -> new W1.H(); make.run(); } }
    public static class W2 { public static final Object ONE = new H(); static class H extends W2 {} }
    static class Maker implements Supplier<Object> { public Object get() { return new W2.H(); } }
    public static class ByInterface { public static Object run() { Supplier<Object> maker = new Maker(); return maker.get(); } }
    public static class W3 { public static final Object ONE = new H(); static class H extends W3 {} }
    static class Unseen { public static Object run() { return new W3.H(); } } public static class ByInheritance extends Unseen {}
    public static class W4 { public static final Object ONE = new H(); static class H extends W4 {} }
    public static class ByProtected { protected static Object run() { return new W4.H(); } }
    public static class W5 { public static final Object ONE = new H(); static class H extends W5 {} }
    public static class BySingleton { public static final BySingleton IT = new BySingleton(); private BySingleton() {} public Object run() { return new W5.H(); } }
    public static class W6 { public static final Object ONE = new H(); static class H extends W6 {} }
    public static class ByBuilder { public static B builder() { return new B(); } public static class B { B() {} public Object build() { return new W6.H(); } } }
    public static class W7 { public static final Object ONE = new H(); static class H extends W7 {} }
    public abstract static class ByAbstract { public Object run() { return new W7.H(); } }
    public static class W8 { public static final Object ONE = new Around.H(); }
    public static class Around { protected static class H extends W8 { protected H() {} } }
    public static class Service { public static final Service IT = new Service(); private Service() {}
        synchronized void add() {} public synchronized Object get() { return Client.ONE; } }
    public static class Client { public static final Object ONE = new Object(); static { Service.IT.add(); } }
    public static class Unlikely { public static Object one; public static class Heir extends Unlikely {}
        static { long t = System.nanoTime(); if (t > 1 && t > 2 && t > 3 && t > 4) one = new Heir(); } }

    public static class SafeSealed { public static final Object ONE = new Leaf();
        public abstract static sealed class Middle extends SafeSealed permits Leaf {} static final class Leaf extends Middle {} }
    public static class SafeSignalsFirst { public static int value;
        static { try { CountDownLatch ready = new CountDownLatch(1);
            new Thread(new Runnable() { public void run() { ready.countDown(); value++; } }).start(); ready.await();
        } catch (Exception e) { throw new Error(e); } } }
    public static class SafeHidden { public static final Object ONE = new Heir(); private static class Heir extends SafeHidden {} }
    public static class SafeAnonymous { public static final Object ONE = new SafeAnonymous() {}; }
    public enum SafeEnum { A { void m() {} }; abstract void m(); }
    public interface SafeNoDefault { SafeNoDefault ONE = new Impl(); class Impl implements SafeNoDefault {} }
    public static class SafeUncalled { public static final Supplier<Object> ONE = Heir::new; public static class Heir extends SafeUncalled {} }
    public static class SafeHolder { static class Holder { static final Object ONE = new Heir(); }
        public static Object one() { return Holder.ONE; } public static class Heir extends SafeHolder {} }
    public static class SafeAfter { public static final Object ONE = new Hidden(); static class Hidden extends SafeAfter {} }
    public static class SafeFactory { public static Object make() { Object first = SafeAfter.ONE; return new SafeAfter.Hidden(); } }

    public static class Joins { public static int value;
        static { try { Thread t = new Thread(() -> value++); t.start(); t.join(); } catch (Exception e) { throw new Error(e); } } }
    public static class JoinsZero { public static int value;
        static { try { Thread t = new Thread(() -> value++); t.start(); t.join(0); } catch (Exception e) { throw new Error(e); } } }
    public static class SafeNanos { public static int value;
        static { try { Thread t = new Thread(() -> value++); t.start(); t.join(0, 1); } catch (Exception e) { throw new Error(e); } } }
    public static class SafePolls { public static int value;
        static { try { CompletableFuture.runAsync(() -> value++).get(0, TimeUnit.SECONDS); } catch (Exception e) { } } }
    public static class Parallel { public static final int SUM = IntStream.range(0, 1000).parallel().map(n -> n * n).sum(); }
    public static class Pooled { public static int value;
        static { try { Executors.newSingleThreadExecutor().submit(() -> value).get(); } catch (Exception e) { throw new Error(e); } } }
    public static class Async { public static final Object ONE = CompletableFuture.supplyAsync(Async::new).join(); }
    public static class Latched { public static int value;
        static { try { CountDownLatch done = new CountDownLatch(1);
            new Thread(new Runnable() { public void run() { value++; done.countDown(); } }).start(); done.await();
        } catch (Exception e) { throw new Error(e); } } }
    public static class SafeStarts { public static int value; static { new Thread(() -> value++).start(); } }
    public static class SafeTimed { public static int value;
        static { try { Thread t = new Thread(() -> value++); t.start(); t.join(10); } catch (Exception e) { throw new Error(e); } } }
    public static class SafeElsewhere { public static final Object ONE = CompletableFuture.supplyAsync(SafeStarts::new).join(); }
    public static class SafeSequential { public static final int SUM = IntStream.range(0, 1000).map(n -> n * n).sum(); }

    public static class Registry { static synchronized void add() {} public static synchronized Object get() { return List.of(Plugin.ONE, Plugin2.ONE); } }
    public static class Plugin2 { public static final Object ONE = new Object(); static { Registry.add(); } }
    public static class Plugin { public static final Object ONE = new Object(); static { Registry.add(); } }
    public static class Guarded { static final Object LOCK = new Object();
        public static Object get() { synchronized (LOCK) { return Lazy.ONE; } }
        public static class Lazy { public static final Object ONE; static { synchronized (LOCK) { ONE = new Object(); } } } }
    public static class SafeOutside { static synchronized void add() {}
        public static Object get() { synchronized (SafeOutside.class) {} return Lazy.ONE; }
        public static class Lazy { public static final Object ONE = new Object(); static { add(); } } }
    public static class SafeOwn { static { get(); } public static synchronized Object get() { return new SafeOwn(); } }

    public interface Copies { Copies EMPTY = Impl.INSTANCE; default void m() {}
        class Impl implements Copies { public static final Impl INSTANCE = new Impl(); } }
    public static class Puzzler { public static final Puzzler ONE = new Puzzler(); static final long YEAR = System.nanoTime(); final long age = YEAR - 1; }
    public static class SafeSentinel { public static final SafeSentinel END = new SafeSentinel(); SafeSentinel next = END; }
}
// META-INF/services/p.L$Served
p.L$Served$Provider
"#;

pub fn check(input: &Path, reach: Reach) -> Hazards {
    let jdk = jdks().pop().map(|jdk| jdk.home);
    Hazards::find(&Program::read(&Paths::new([input]).with_jdk(jdk)).unwrap(), reach)
}

fn library(reach: Reach) -> Option<Hazards> {
    static CLASSES: LazyLock<Option<tempfile::TempDir>> =
        LazyLock::new(|| Some(jdks().first()?.compile(LIBRARY)));
    Some(check(CLASSES.as_ref()?.path(), reach))
}

/// The id, the entries, and the class to initialize first.
fn outline(finding: &Finding) -> String {
    let entries: Vec<_> =
        finding.threads.iter().flat_map(|strand| &strand.entry).map(|entry| &*entry.text).collect();
    let first = finding.initialize_first.as_ref().map_or("-", |class| &class.name);
    format!("{} | {} | {first}", finding.id, entries.join(", ")).replace("p.L$", "").replace("L.", "")
}

#[test]
fn each_hazard_is_found_once_and_no_safe_case_is() {
    let Some(hazards) = library(Reach::Public) else { return };
    assert_eq!(
        hazards.findings.iter().map(outline).collect::<Vec<_>>(),
        [
            "cycle:Between | Between.ONE, new Between.Open() | Between",
            "cycle:Called | Called.ONE, new Called.Heir() | Called",
            "cycle:Copies | Copies.EMPTY, Copies.Impl.INSTANCE | Copies",
            "cycle:Default | Default.ONE, new Default.Impl() | Default",
            "cycle:Indirect | Indirect.ONE, Factory.make() | Indirect",
            "cycle:Mutual | Mutual.a, Mutual.Other.b | Mutual",
            "cycle:Named | Named.one, new Named.Heir() | Named",
            "cycle:Served | Served.ALL, new Served.Provider() | Served",
            "cycle:Sub | Sub.ONE, new Sub.Heir() | Sub",
            "cycle:Thrown | Thrown.one, new Thrown.Heir() | Thrown",
            "cycle:W1 | W1.ONE, ByLambda.run() | W1",
            "cycle:W2 | W2.ONE, ByInterface.run() | W2",
            "cycle:W3 | W3.ONE, ByInheritance.run() | W3",
            "cycle:W4 | W4.ONE, ByProtected.run() from a subclass | W4",
            "cycle:W5 | W5.ONE, BySingleton.IT.run() | W5",
            "cycle:W6 | W6.ONE, ByBuilder.builder().build() | W6",
            "cycle:W7 | W7.ONE, code that makes or extends ByAbstract, for its run | W7",
            "cycle:W8 | W8.ONE, code that makes or extends Around.H | W8",
            "task:Async | Async.ONE | -",
            "task:Joins | Joins.value | -",
            "task:JoinsZero | JoinsZero.value | -",
            "task:Latched | Latched.value | -",
            "task:Parallel | Parallel.SUM | -",
            "task:Pooled | Pooled.value | -",
            "monitor:Client | Client.ONE, Service.IT.get() | Client",
            "monitor:Guarded$Lazy | Guarded.Lazy.ONE, Guarded.get() | Guarded$Lazy",
            "monitor:Plugin | Plugin.ONE, Registry.get() | Plugin",
            "monitor:Plugin2 | Plugin2.ONE, Registry.get() | Plugin2",
            "early-read:Copies | Copies.Impl.INSTANCE | Copies",
            "early-read:Puzzler | Puzzler.ONE | -",
        ]
    );
    assert!(hazards.findings.iter().all(|finding| finding.reach == Reach::Public));
    assert_eq!(hazards.coverage.closed_cycles.len(), 5);
    assert_eq!(hazards.coverage.doubtful_cycles, ["p.L$Unlikely"]);
}

#[test]
fn any_reach_adds_the_cycles_that_only_reflection_can_enter_twice() {
    let Some(hazards) = library(Reach::Reflection) else { return };
    let by_reflection = |findings: &[Finding]| {
        let those = findings.iter().filter(|finding| finding.reach == Reach::Reflection);
        those.map(|finding| finding.id.replace("p.L$", "")).collect::<Vec<_>>()
    };
    assert_eq!(by_reflection(&hazards.findings), ["cycle:SafeAfter", "cycle:SafeHidden", "cycle:SafeSealed"]);
    assert_eq!(hazards.findings.len(), 30 + 3);
    // No source can name these subclasses.
    assert_eq!(by_reflection(&hazards.unreached), ["cycle:SafeAnonymous", "cycle:SafeEnum"]);
}

#[test]
fn a_finding_has_the_calls_of_both_threads() {
    let Some(hazards) = library(Reach::Public) else { return };
    let finding = hazards.findings.iter().find(|finding| finding.id == "cycle:p.L$Indirect").unwrap();
    let texts = |sites: &[clinit_bytecode::Site]| sites.iter().map(ToString::to_string).collect::<Vec<_>>();
    let [first, second] = &finding.threads[..] else { panic!("{finding:?}") };
    assert_eq!(texts(&first.calls), ["p.L$Indirect.<clinit>(L.java:12)"]);
    assert_eq!(
        texts(&second.holds[0].calls),
        ["p.L$Factory.make(L.java:13)", "p.L$Factory.helper(L.java:13)"]
    );
    assert!(
        matches!(&second.end, End::Class { class, is_supertype: true, .. } if class.name == "p.L$Indirect")
    );
}

#[test]
fn a_library_is_followed_but_not_reported_on() {
    let Some(jdk) = jdks().pop() else { return };
    let classes = jdk.compile(
        "// app/A.java\npackage app; public class A { public static Object one = lib.B.make(); }
         // lib/B.java\npackage lib; public class B { public static Object one = new Heir(), two = new app.A();
             public static Object make() { return null; } public static class Heir extends B {} }
         // lib/C.java\npackage lib; public class C { public static Object one = new Heir(); public static class Heir extends C {} }",
    );
    let ids = |paths: Paths| {
        let hazards = Hazards::find(&Program::read(&paths).unwrap(), Reach::Public);
        let missing = hazards.coverage.missing_classes.into_iter().filter(|name| !name.starts_with("java."));
        (
            hazards.findings.into_iter().map(|finding| finding.id).collect::<Vec<_>>(),
            missing.collect::<Vec<_>>(),
        )
    };
    let app = Paths::new([classes.path().join("app")]);
    assert_eq!(ids(app.clone()), (vec![], vec!["lib.B".to_owned()]));
    assert_eq!(ids(app.with_libraries([classes.path()])), (vec!["cycle:app.A".to_owned()], vec![]));
}

#[test]
fn kotlin_objects_and_companions_get_their_own_names() {
    // What kotlinc makes of `sealed class Shape { object Dot : Shape(); companion object { val first = Dot } }`.
    let Some(dex) = smali(
        r#".class public abstract La/Shape;
        .super Ljava/lang/Object;
        .source "Shape.kt"
        .field public static final Companion:La/Shape$Companion;
        .field private static final first:La/Shape;
        .method static constructor <clinit>()V
            .registers 1
            sget-object v0, La/Shape$Dot;->INSTANCE:La/Shape$Dot;
            sput-object v0, La/Shape;->first:La/Shape;
            return-void
        .end method
        .class public final La/Shape$Companion;
        .super Ljava/lang/Object;
        .class public final La/Shape$Dot;
        .super La/Shape;
        .source "Shape.kt"
        .field public static final INSTANCE:La/Shape$Dot;
        .method static constructor <clinit>()V
            .registers 1
            new-instance v0, La/Shape$Dot;
            sput-object v0, La/Shape$Dot;->INSTANCE:La/Shape$Dot;
            return-void
        .end method"#,
    ) else {
        return;
    };
    let file = tempfile::NamedTempFile::with_suffix(".dex").unwrap();
    std::fs::write(&file, dex).unwrap();
    let findings = check(file.path(), Reach::Public).findings;
    assert_eq!(
        findings.iter().map(outline).collect::<Vec<_>>(),
        ["cycle:a.Shape | Shape.Companion, Shape.Dot | a.Shape", "early-read:a.Shape | Shape.Dot | a.Shape"]
    );
    let names: Vec<_> = findings[0].classes.iter().flat_map(|class| class.in_kotlin.as_deref()).collect();
    assert_eq!(names, ["Shape with its companion object", "object Shape.Dot"]);
}

fn ids_in_smali(text: &str) -> Option<Vec<String>> {
    let file = tempfile::NamedTempFile::with_suffix(".dex").unwrap();
    std::fs::write(&file, smali(text)?).unwrap();
    Some(check(file.path(), Reach::Reflection).findings.into_iter().map(|finding| finding.id).collect())
}

#[test]
fn a_cycle_that_the_jvm_goes_through_at_boot_is_no_finding() {
    let cycle = r".class public Ljava/lang/ref/Reference;
        .super Ljava/lang/Object;
        .method static constructor <clinit>()V
            .registers 1
            new-instance v0, Ljava/lang/ref/Heir;
            return-void
        .end method
        .class public Ljava/lang/ref/Heir;
        .super Ljava/lang/ref/Reference;
        .class Ljava/lang/ref/Finalizer;
        .super Ljava/lang/ref/Reference;";
    let Some(ids) = ids_in_smali(cycle) else { return };
    assert_eq!(ids, [""; 0]);
    assert_eq!(ids_in_smali(&cycle.replace("java/lang/ref/", "a/")).unwrap(), ["cycle:a.Reference"]);
}

#[test]
fn a_field_whose_first_value_is_in_the_file_is_never_read_early() {
    let masks = r".class public La/Masks;
        .super Ljava/lang/Object;
        .field public static final next:I = 0x1
        .field public static final first:I
        .method static constructor <clinit>()V
            .registers 1
            sget v0, La/Masks;->next:I
            sput v0, La/Masks;->first:I
            const/4 v0, 2
            sput v0, La/Masks;->next:I
            return-void
        .end method";
    let Some(ids) = ids_in_smali(masks) else { return };
    assert_eq!(ids, [""; 0]);
    assert_eq!(ids_in_smali(&masks.replace(" = 0x1", "")).unwrap(), ["early-read:a.Masks"]);
}

#[test]
fn in_dex_too_a_join_of_zero_has_no_time_limit() {
    let joins = r".class public La/Joins;
        .super Ljava/lang/Object;
        .implements Ljava/lang/Runnable;
        .method static constructor <clinit>()V
            .registers 3
            new-instance v0, Ljava/lang/Thread;
            new-instance v1, La/Joins;
            invoke-direct {v0, v1}, Ljava/lang/Thread;-><init>(Ljava/lang/Runnable;)V
            invoke-virtual {v0}, Ljava/lang/Thread;->start()V
            const-wide/16 v1, 0
            invoke-virtual {v0, v1, v2}, Ljava/lang/Thread;->join(J)V
            return-void
        .end method
        .method public run()V
            .registers 1
            new-instance v0, La/Joins;
            return-void
        .end method";
    let Some(ids) = ids_in_smali(joins) else { return };
    assert_eq!(ids, ["task:a.Joins"]);
    assert_eq!(ids_in_smali(&joins.replace("v1, 0", "v1, 9")).unwrap(), [""; 0]);
}

#[test]
fn the_known_deadlocks_of_real_libraries_are_found_and_the_known_false_alarms_are_not() {
    let lucene = ["CharFilter", "TokenFilter", "Tokenizer"]
        .map(|kind| format!("org.apache.lucene.analysis.util.{kind}Factory"));
    let cases: [(&[&str], &[&str]); 6] = [
        (&["javapoet"], &["com.squareup.javapoet.TypeName"]),
        (&["log4j-1.2"], &["org.apache.log4j.Priority"]),
        (&["netty-codec-http"], &["io.netty.handler.codec.http.HttpHeaders"]),
        (&["lucene-core-8.7.0", "lucene-analyzers-common-8.7.0"], &lucene.each_ref().map(String::as_str)),
        (&["guava"], &[]),
        (&["joda-time"], &[]),
    ];
    for (jars, culprits) in cases {
        let jars: Vec<_> = jars.iter().map(|jar| format!("/usr/share/java/{jar}.jar")).collect();
        if let Some(missing) = jars.iter().find(|jar| !Path::new(jar).exists()) {
            skip(missing);
            continue;
        }
        let program = Program::read(&Paths::new(&jars).with_jdk(jdks().pop().map(|jdk| jdk.home))).unwrap();
        let ids: Vec<_> =
            Hazards::find(&program, Reach::Public).findings.into_iter().map(|finding| finding.id).collect();
        assert_eq!(ids, culprits.iter().map(|class| format!("cycle:{class}")).collect::<Vec<_>>());
    }
}

fn hazards_of(sources: &str) -> Option<Hazards> {
    Some(check(jdks().first()?.compile(sources).path(), Reach::Public))
}

#[test]
fn each_early_read_of_a_cycle_is_a_finding_and_the_first_has_the_cycles_id() {
    let Some(hazards) = hazards_of(
        r#"// p/A.java
        package p; public class A { public static final A ONE = new A(); static final String NAME = "" + 1L * System.nanoTime();
            static final int[] SIZES = {1}; final String name = NAME; final int[] sizes = SIZES; }"#,
    ) else {
        return;
    };
    let ids: Vec<_> = hazards.findings.iter().map(|finding| &*finding.id).collect();
    assert_eq!(ids, ["early-read:p.A", "early-read:p.A#p.A.SIZES"]);
}

#[test]
fn the_fix_moves_the_constants_that_lead_into_the_cycle_and_those_made_from_them() {
    let Some(hazards) = hazards_of(
        "// p/A.java
        package p; public class A {
            public static final Object PLAIN = new Object();
            public static final A FIRST = new Heir();
            public static final A SAME = FIRST;
            public static class Heir extends A {} }
        // p/B.java
        package p; public class B { public static B current = new Heir(); public static class Heir extends B {} }",
    ) else {
        return;
    };
    let fix = |finding: &Finding| {
        let fix = finding.fix.as_ref().unwrap();
        let constants = fix.constants.iter().map(|(name, site)| format!("{name} at {site}"));
        (fix.site.to_string(), constants.collect::<Vec<_>>().join(", "))
    };
    let in_a = "FIRST at p.A.<clinit>(A.java:3), SAME at p.A.<clinit>(A.java:4)";
    assert_eq!(
        hazards.findings.iter().map(fix).collect::<Vec<_>>(),
        // A field that can be set again is no constant.
        [("p.A.<clinit>(A.java:3)".into(), in_a.into()), ("p.B.<clinit>(B.java:1)".into(), String::new())]
    );
}
