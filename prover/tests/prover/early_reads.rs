use std::fs;

use clinit_testkit::jdks;

use crate::{assert_proved, assert_proved_in};

pub const COPIED_INSTANCE: &str = "
    // a/Codec.java
    package a;
    public interface Codec { Codec PLAIN = Plain.INSTANCE; default void close() {} }
    // a/Plain.java
    package a;
    public class Plain implements Codec { public static final Plain INSTANCE = new Plain(); }";

#[test]
fn reads_of_null_and_zero_are_proved() {
    let others = "
        // wide/A.java
        package wide;
        public class A { public static long size = B.limit(2); static long step = System.nanoTime() | 1; }
        // wide/B.java
        package wide;
        public class B {
            static final long STEP = twice(3);
            static long limit(int n) { return STEP * n; }
            private static long twice(int n) {
                switch (n) { case 1: n = 178; break; case 2: n += 1000; break; case 3: n = 0xB200; }
                switch (n) { case 1: n = 178; break; case 2000: n = 4; }
                return A.step * 2 + n;
            }
        }
        // fails/A.java
        package fails;
        public class A { static { B.touch(); } public static final Object NAME = new Object(); }
        // fails/B.java
        package fails;
        public class B { static final int HASH = A.NAME.hashCode(); public static void touch() {} }";
    assert_proved(
        &format!("{COPIED_INSTANCE}{others}"),
        &[
            ("early-read:a.Codec", r#"OWNER = "a.Plain", FIELD = "INSTANCE""#),
            ("early-read:wide.A", r#"READING_METHOD = "twice""#),
            ("early-read:fails.A", r#"INITIALIZE_FIRST = "fails.B""#),
        ],
    );
}

#[test]
fn a_read_that_fails_in_every_order_is_proved() {
    let sources = "
        // a/Config.java
        package a;
        public class Config {
            static { Log.write(); }
            static final Object PREFIX = new Object();
            public static void load() {}
        }
        class Log { static void write() { Config.PREFIX.hashCode(); } }";
    assert_proved(sources, &[("early-read:a.Config", "INITIALIZE_FIRST = null")]);
}

#[test]
fn an_interface_from_before_java_8_is_hooked() {
    let sources = "
        // a/Names.java
        package a;
        public interface Names { Object NONE = new Object(); Object FIRST = Table.ROW; }
        // a/Table.java
        package a;
        public class Table { static Object none = Names.NONE; public static final Object ROW = new Object(); }";
    for jdk in jdks() {
        let library = jdk.compile(sources);
        for class in ["a/Names.class", "a/Table.class"].map(|class| library.path().join(class)) {
            let mut bytes = fs::read(&class).unwrap();
            bytes[7] = 46; // Java 1.2
            fs::write(class, bytes).unwrap();
        }
        let expected =
            [("cycle:a.Names", "to be initialized"), ("early-read:a.Names", r#"READER = "a.Names""#)];
        assert_proved_in(&jdk, &[library.path().into()], &expected);
    }
}
