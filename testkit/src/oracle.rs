//! Random hierarchies with initializers, each as a scenario and as compiled Java, and what a JVM makes of them.
//!
//! A case's line has the marks of its scenario in the order that they are reached, then `!` and the name of each class
//! that failed. Each word is followed by a space.

use std::{fs, process::Command};

use fastrand::Rng;
use tempfile::TempDir;

use crate::{generate, jdks, stdout_of};

const CASES: usize = 400;

/// The cases, compiled.
pub struct Oracle {
    /// Each as lines for [`crate::sketch()`].
    pub scenarios: Vec<String>,
    /// The class files. `Main` prints a line for each case.
    pub folder: TempDir,
}

impl Oracle {
    /// `None` without a JDK.
    pub fn compile() -> Option<Self> {
        let oldest = jdks().into_iter().next()?;
        let (scenarios, classes): (Vec<_>, String) = (0..CASES).map(case).unzip();
        let calls: String = (0..CASES).map(|number| format!("Case{number}.run();")).collect();
        let main = format!(
            "public class Main {{
               static int sink;
               static void log(String word) {{ System.out.print(word); System.out.print(\" \"); }}
               static void fail() {{ throw new IllegalStateException(); }}
               public static void main(String[] arguments) {{ {calls} }}
             }}\n{classes}"
        );
        let folder = tempfile::tempdir().expect("a temporary folder");
        fs::write(folder.path().join("Main.java"), main).expect("a writable folder");
        stdout_of(Command::new(oldest.tool("javac")).arg("Main.java").current_dir(&folder));
        Some(Self { scenarios, folder })
    }

    /// Panics unless each JDK prints these lines.
    pub fn check(&self, lines: &[impl AsRef<str>]) {
        let with_failures = lines.iter().filter(|line| line.as_ref().contains('!')).count();
        assert!((CASES / 4..CASES * 3 / 4).contains(&with_failures), "the cases should be mixed");
        for jdk in jdks() {
            let real = stdout_of(
                Command::new(jdk.tool("java")).args(["-cp", ".", "Main"]).current_dir(&self.folder),
            );
            assert_eq!([real.lines().count(), lines.len()], [CASES; 2]);
            for ((real, line), scenario) in real.lines().zip(lines).zip(&self.scenarios) {
                assert_eq!(line.as_ref(), real, "JDK {}:\n{scenario}", jdk.version);
            }
        }
    }
}

/// One hierarchy as a scenario and as the Java class `Case{number}`, whose `run` prints a line.
fn case(number: usize) -> (String, String) {
    let mut random = Rng::with_seed(number as u64);
    let types = generate::hierarchy(&mut random);
    let (mut lines, mut java) = (String::new(), format!("class Case{number} {{\n"));
    let touch = |class: usize| format!("Main.sink = T{class}.F{class};");
    for (at, kind) in types.iter().enumerate() {
        let (mut steps, mut body) = (vec![format!("mark +T{at}")], format!("Main.log(\"+T{at}\");"));
        for _ in 0..random.usize(..4) {
            let class = random.usize(..types.len());
            let (step, statement) = match random.u8(..12) {
                0 => ("throw".into(), "Main.fail();".into()),
                1..5 => (
                    format!("try T{class}"),
                    format!("try {{ {} }} catch (LinkageError e) {{}}", touch(class)),
                ),
                _ => (format!("use T{class}"), touch(class)),
            };
            steps.push(step);
            body += &statement;
        }
        steps.push(format!("mark -T{at}"));
        lines += &kind.line(at, &steps);

        let mut head = format!("{} T{at}", if kind.is_interface { "interface" } else { "static class" });
        head.extend(kind.superclass.map(|superclass| format!(" extends T{superclass}")));
        for (position, interface) in kind.interfaces.iter().enumerate() {
            let keyword = if kind.is_interface { " extends" } else { " implements" };
            head += &format!("{} T{interface}", if position == 0 { keyword } else { "," });
        }
        let method = if kind.default_methods { format!("default void m{at}() {{}}") } else { String::new() };
        // A switch expression is the only way to put statements into an interface's initializer.
        let field = format!(
            "static int F{at} = switch (Main.sink) {{ default -> {{ {body} Main.log(\"-T{at}\"); yield 0; }} }};"
        );
        java += &format!("  {head} {{ {field} {method} }}\n");
    }

    let mut order: Vec<_> = (0..types.len()).collect();
    random.shuffle(&mut order);
    let uses: Vec<_> = order.iter().map(|class| format!("try T{class}; mark /{class}")).collect();
    lines += &format!("thread main: {}", uses.join("; "));
    java += "  static void run() {\n";
    for class in order {
        java +=
            &format!("    try {{ {} }} catch (LinkageError e) {{}} Main.log(\"/{class}\");\n", touch(class));
    }
    for class in 0..types.len() {
        java += &format!(
            "    try {{ {} }} catch (LinkageError e) {{ Main.log(\"!T{class}\"); }}\n",
            touch(class)
        );
    }
    (lines, java + "    System.out.println();\n  }\n}\n")
}
