//! A small random library. `C0` to `C2` have initializers and `C3` has none. Each is entered by its `enter()`.

use fastrand::Rng;

const INITIALIZERS: usize = 3;
const HELPERS: usize = 2;
const DEEPEST: usize = 2;

/// The racer wakes a thread that it finds here. To the analysis it is a mere sleep.
pub const PAUSE: &str = "// probe/Pause.java
package probe;
public class Pause {
    public static void here() { java.util.concurrent.locks.LockSupport.parkNanos(\"pause\", 3_600_000_000_000L); }
}
";

/// The files of the package `p{number}`.
pub fn source(number: usize, random: &mut Rng) -> String {
    let mut files = Vec::new();
    for class in 0..=INITIALIZERS {
        let mut code = Code { random, first_helper: 0, may_dispatch: true };
        let members = if class < INITIALIZERS {
            let (initializer, method) = (code.block(0), code.maybe_block());
            format!(
                "static {{ probe.Pause.here(); {initializer} }}\n    public static void enter() {{ {method} }}"
            )
        } else {
            format!("public static void enter() {{ {} }}", code.locked(0))
        };
        files.push((
            format!("C{class}"),
            format!("static int value;\n    static void touch() {{}}\n    {members}"),
        ));
    }
    // A helper calls only later ones, and no method that could call it back.
    let helper = |helper| {
        let body = Code { random, first_helper: helper + 1, may_dispatch: false }.block(1);
        format!("static void help{helper}() {{ {body} }}")
    };
    files.push(("Helpers".into(), Vec::from_iter((0..HELPERS).map(helper)).join("\n    ")));

    let [usual, other] =
        [(); 2].map(|()| Code { random, first_helper: 0, may_dispatch: false }.maybe_block());
    let shared = format!(
        "static final Object MONITOR = new Object();
    static final java.util.concurrent.locks.ReentrantLock LOCK = new java.util.concurrent.locks.ReentrantLock();
    static boolean flag;
    static Step step = new Usual();
    interface Step {{ void take(); }}
    static class Usual implements Step {{ public void take() {{ {usual} }} }}
    static class Other implements Step {{ public void take() {{ {other} }} }}"
    );
    files.push(("Shared".into(), shared));
    let changes = "Shared.flag = true; Shared.step = new Shared.Other();";
    let setup = match random.bool() {
        true => format!("public static void enter() {{ {changes} }}"),
        false => format!("static {{ {changes} }}\n    public static void enter() {{}}"),
    };
    files.push(("Setup".into(), setup));

    let file = |(class, members): &(String, String)| {
        format!("// p{number}/{class}.java\npackage p{number};\npublic class {class} {{\n    {members}\n}}\n")
    };
    files.iter().map(file).collect()
}

struct Code<'r> {
    random: &'r mut Rng,
    first_helper: usize,
    may_dispatch: bool,
}

impl Code<'_> {
    fn maybe_block(&mut self) -> String {
        if self.random.u8(..3) == 0 { self.block(1) } else { String::new() }
    }

    fn block(&mut self, depth: usize) -> String {
        let length = if self.random.u8(..5) == 0 { 2 } else { 1 };
        Vec::from_iter((0..length).map(|_| self.statement(depth))).join(" ")
    }

    fn statement(&mut self, depth: usize) -> String {
        let class = self.random.usize(..INITIALIZERS);
        let not = if self.random.u8(..4) == 0 { "!" } else { "" };
        match self.random.u8(..if depth < DEEPEST { 12 } else { 7 }) {
            0 | 5 => format!("C{class}.touch();"),
            1 => format!("C{class}.value = 1;"),
            2 => format!("new C{class}();"),
            3 if self.first_helper < HELPERS => {
                format!("Helpers.help{}();", self.random.usize(self.first_helper..HELPERS))
            }
            4 if self.may_dispatch => "Shared.step.take();".into(),
            7 => format!("if ({not}Boolean.getBoolean(\"probe.on\")) {{ {} }}", self.block(depth + 1)),
            8 => format!("if ({not}Shared.flag) {{ {} }}", self.block(depth + 1)),
            9 => format!(
                "try {{ Integer.parseInt(System.getProperty(\"probe.on\", \"0\")); }} \
                 catch (NumberFormatException e{depth}) {{ {} }}",
                self.block(depth + 1)
            ),
            10 | 11 => self.locked(depth),
            _ => "Thread.yield();".into(),
        }
    }

    fn locked(&mut self, depth: usize) -> String {
        let body = format!("probe.Pause.here(); {}", self.block(depth + 1));
        match self.random.u8(..3) {
            0 => format!("synchronized (Shared.MONITOR) {{ {body} }}"),
            1 => format!("synchronized (Shared.class) {{ {body} }}"),
            _ => format!("Shared.LOCK.lock(); try {{ {body} }} finally {{ Shared.LOCK.unlock(); }}"),
        }
    }
}
