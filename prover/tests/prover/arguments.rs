//! Entries that need real arguments to get as far as the cycle.

use crate::assert_proved;

/// A cycle whose second end is entered only by `Door.open`, after `checks`.
fn behind_a_door(package: &str, parameters: &str, checks: &str, others: &str) -> String {
    format!(
        "// {package}/A.java
        package {package};
        public class A {{ public static Object a = B.b; }}
        class B {{ static Object b = A.a; }}
        // {package}/Door.java
        package {package};
        public class Door {{
            public static Object open({parameters}) {{ {checks} return B.b; }}
            {others}
        }}\n"
    )
}

#[test]
fn arguments_are_built_and_else_plain_or_filled() {
    let sources = [
        behind_a_door(
            "jdk",
            "Class<? extends Number> a, java.util.Locale b, java.nio.charset.Charset c, java.io.File d, \
             java.net.URL e, Long f, java.util.concurrent.TimeUnit g, Runnable h",
            "a.getName(); b.getCountry(); c.name(); d.getName(); e.getPath(); f.intValue(); g.name(); h.run();",
            "",
        ),
        behind_a_door(
            "own",
            "Options options, Shape shape",
            "options.size.colour.name(); shape.hashCode();",
            "public enum Colour { RED }
             public static class Size { Colour colour; private Size() {}
                 public static Size of(Colour colour) { Size size = new Size(); size.colour = Colour.RED; return size; } }
             public static class Options { Size size; public Options(Size size) { this.size = size; } }
             public static class Shape { public Shape() { A.a = null; } public Shape(int sides) {} }",
        ),
        behind_a_door(
            "plain",
            "Fussy fussy",
            "",
            "public static class Fussy { public Fussy() { throw new IllegalStateException(); } }",
        ),
        behind_a_door("filled", "String name, int parts", "name.charAt(0); name.charAt(parts - 1);", ""),
    ];
    assert_proved(
        &sources.concat(),
        &[
            ("cycle:jdk.A", "TimeUnit.NANOSECONDS, Arguments.doingNothing(java.lang.Runnable.class)"),
            // The shorter constructor of `Shape` would initialize the cycle.
            ("cycle:own.A", "Options(own.Door.Size.of(null)), new own.Door.Shape(0)"),
            ("cycle:plain.A", "plain.Door.open(null)"),
            ("cycle:filled.A", r#"filled.Door.open("clinit.invalid", 1)"#),
        ],
    );
}
