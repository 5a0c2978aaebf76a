//! Possible hazards, which become findings once their conditions are set.

use clinit_analysis::hazards::{Finding, Proof, Reach};
use clinit_testkit::jdks;

use crate::{hazards, prover};

/// A cycle that is closed only if `test` is true.
fn behind(package: &str, test: &str) -> String {
    format!(
        "// {package}/A.java
        package {package};
        public class A {{ public static int a; static {{ if ({test}) B.b++; }} }}
        // {package}/B.java
        package {package};
        public class B {{ public static int b; static {{ A.a = 1; }} }}\n"
    )
}

const OTHERS: &str = "
    // changed/Switch.java
    package changed;
    public class Switch { static boolean isOn; public static void set(boolean on) { isOn = on; } }
    // loader/Noisy.java
    package loader;
    public class Noisy extends ClassLoader {
        public Noisy(ClassLoader parent) { super(parent); }
        @Override public synchronized java.net.URL getResource(String name) { Plugins.count++; return null; }
        @Override protected synchronized Class<?> findClass(String name) throws ClassNotFoundException {
            Plugins.count++;
            throw new ClassNotFoundException(name);
        }
    }
    // loader/Plugins.java
    package loader;
    public class Plugins {
        public static int count;
        static { for (Runnable plugin : java.util.ServiceLoader.load(Runnable.class)) count++; }
        static { try { Thread.currentThread().getContextClassLoader().loadClass(\"a.B\"); } catch (Exception e) { } }
    }";

#[test]
fn each_condition_is_set_and_a_proved_hazard_becomes_a_finding() {
    let Some(jdk) = jdks().pop() else { return };
    let sources = [
        behind("property", r#"Boolean.getBoolean("a.\"verbose")"#),
        behind("value", r#""a b".equals(System.getProperty("mode"))"#),
        behind("environment", r#"System.getenv("A_VERBOSE") != null"#),
        behind("asserts", "true").replace("if (true) B.b++;", "assert B.b++ >= 0;"),
        behind("changed", "Switch.isOn"),
        behind("caught", "true")
            .replace("if (true) B.b++;", "try { Integer.parseInt(\"1\"); } catch (Exception e) { B.b++; }"),
    ];
    let library = jdk.compile(&(sources.concat() + OTHERS));
    let mut found = hazards(&jdk, &[library.path().into()], Reach::Public);
    for list in [&mut found.findings, &mut found.possible] {
        list.retain(|finding| finding.hazard.kind() == "deadlock");
    }
    assert!(found.findings.is_empty(), "{:#?}", found.findings);

    let prover = prover(&jdk, library.path());
    prover.prove_hazards(&mut found, |_| {});
    let outcome = |hazard: &Finding| (hazard.id.clone(), hazard.proof.clone());
    let finished = Proof::Unproved("thread 1 finished, and thread 2 finished".into());
    assert_eq!(Vec::from_iter(found.possible.iter().map(outcome)), [("cycle:caught.A".into(), finished)]);
    let expected = [
        ("cycle:asserts.A", "It runs the library with -ea."),
        ("cycle:changed.A", "changed.Switch.set(true);"),
        ("cycle:environment.A", "with A_VERBOSE=true in the environment"),
        ("cycle:property.A", r#"{"-Da.\042verbose=true"}"#),
        ("cycle:value.A", "It runs the library with -Dmode=a b."),
        ("monitor:loader.Plugins", "LOADER = new loader.Noisy(ClassLoader.getSystemClassLoader())"),
    ];
    assert_eq!(Vec::from_iter(found.findings.iter().map(|it| &*it.id)), expected.map(|(id, _)| id));
    for (finding, (_, text)) in found.findings.iter().zip(expected) {
        let source = prover.test(finding).unwrap().source;
        assert!(source.contains(text), "no {text} in {}", source.split("// The rest").next().unwrap());
    }
}
