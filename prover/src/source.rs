//! The Java test of a finding: its own head and predictions, then the fixed parts in `java/`.

use clinit_analysis::hazards::{ClassName, End, Finding, Hazard, Member, Reach, Strand};
use clinit_bytecode::{ClassIndex, Program, Role, Site};

use crate::{
    JavaTest, entry,
    spelling::{self, comment, literal, literal_or_null},
};

const IMPORTS: &str =
    "io lang.instrument lang.management lang.reflect net nio nio.file security util util.concurrent util.jar";

pub(crate) fn test(program: &Program, finding: &Finding) -> Result<JavaTest, String> {
    let writer = Writer { program, finding, class: spelling::test_class(&finding.id) };
    let (entries, class) = (writer.entries()?, &writer.class);
    let (predictions, body) = match (finding.hazard, &finding.threads[..]) {
        (Hazard::EarlyRead, [strand]) => (writer.early_read(strand)?, include_str!("java/early_read.java")),
        (Hazard::Cycle | Hazard::Monitor | Hazard::Task, [first, second]) => {
            (writer.deadlock(first, second)?, include_str!("java/deadlock.java"))
        }
        _ => return Err("the test cannot run that many threads".into()),
    };
    let imports: String = IMPORTS.split(' ').map(|package| format!("import java.{package}.*;\n")).collect();
    let enter = match finding.threads.iter().flat_map(|strand| &strand.entry).count() {
        1 => "Entries.thread1();",
        _ => "if (thread == 1) Entries.thread1();\n        else Entries.thread2();",
    };
    let source = format!(
        "{head}\n{imports}\n\
         public class {class} {{\n    \
         /** All that the test does with the library. */\n    \
         static class Entries {{\n{entries}    }}\n\n    \
         static final String NAME = \"{class}\";\n{predictions}\n    \
         static void enter(int thread) throws Throwable {{\n        {enter}\n    }}\n\n    \
         // The rest is the same for every finding of this kind.\n{launch}{body}{class_bytes}}}\n",
        head = writer.head(),
        launch = include_str!("java/launch.java"),
        class_bytes = include_str!("java/class_bytes.java"),
    );
    Ok(JavaTest { file_name: format!("{class}.java"), source })
}

struct Writer<'a> {
    program: &'a Program,
    finding: &'a Finding,
    class: String,
}

impl Writer<'_> {
    fn head(&self) -> String {
        let Self { finding, class, .. } = self;
        let mut lines = vec![format!("A test of {}, written by clinit.", finding.id), String::new()];
        for (strand, number) in finding.threads.iter().zip(1..) {
            lines.push(match &strand.entry {
                Some(entry) => format!("Thread {number} enters by {}.", entry.text),
                None => format!("Thread {number} runs the task."),
            });
            lines.extend(
                strand.holds.iter().map(|hop| format!("  It begins to initialize {}.", hop.class.name)),
            );
            lines.push(match &strand.end {
                End::Class { class, .. } => format!("  It waits for {} to be initialized.", class.name),
                End::Monitor(monitor) => format!("  It waits for the monitor of {monitor}."),
                End::Read { class, field, .. } => {
                    format!("  It reads {}.{field}, which is not set yet.", class.name)
                }
                _ => "  It waits for its task.".into(),
            });
            lines.extend(strand.calls.iter().rev().map(|site| format!("    at {site}")));
        }
        lines.push(String::new());
        match (finding.hazard, &finding.hold_at) {
            (Hazard::EarlyRead, _) => {
                lines.push("A hook notes the value that this read gives, and changes nothing else.".into())
            }
            (Hazard::Task, _) | (_, None) => lines.push("The library runs unchanged.".into()),
            (_, Some(held)) => lines.extend([
                format!("A hook holds thread 1 on a latch where the initializer of {} begins,", held.name),
                "until thread 2 waits. The scheduler could do the same, and nothing else is changed.".into(),
            ]),
        }
        lines.extend([
            "Run it with Java 8 or newer (on Windows, with ; for the colon):".into(),
            String::new(),
            format!("  javac -cp LIBRARY.jar {class}.java"),
            format!("  java -cp .:LIBRARY.jar {class}"),
            String::new(),
            "While the fault is there, it prints the stacks and PROVED, and exits with 1.".into(),
            "Otherwise it prints UNPROVED and what happened instead, and exits with 0.".into(),
        ]);
        lines.iter().map(|line| format!("// {}", comment(line)).trim_end().to_owned() + "\n").collect()
    }

    fn entries(&self) -> Result<String, String> {
        let mut methods = Vec::new();
        for (entry, number) in self.finding.threads.iter().flat_map(|strand| &strand.entry).zip(1..) {
            if entry.member == Member::ForName && self.finding.reach != Reach::Reflection {
                return Err("only reflection can enter it".into());
            }
            methods.push(entry::method(self.program, self.loadable(&entry.class)?, entry, number)?);
        }
        if methods.is_empty() {
            Err("it has no entry".into())
        } else {
            Ok(methods
                .join("\n")
                .lines()
                .map(|line| format!("        {line}").trim_end().to_owned() + "\n")
                .collect())
        }
    }

    fn loadable(&self, class: &ClassName) -> Result<ClassIndex, String> {
        let name = &class.name;
        let found = self.program.find_as_compiled(&class.compiled);
        let found = found.ok_or_else(|| {
            format!("{name} is not on the class path; give the folder that holds its top package")
        })?;
        let source = self.program.source(found);
        if self.program.class(found).dex_place().is_some() {
            Err("a JVM cannot run dex code; check the jars that it was built from".into())
        } else if source.role != Role::Platform && source.place.contains("!/") {
            Err(format!(
                "a JVM cannot load {name} from inside another archive; unpack {} and check that",
                source.name
            ))
        } else {
            Ok(found)
        }
    }

    fn has_initializer(&self, class: &ClassName) -> Result<bool, String> {
        Ok(self.program.class(self.loadable(class)?).initializer().is_some())
    }

    /// A site that came through a mapping is not what the JVM will show.
    fn is_as_compiled(&self, site: &Site) -> bool {
        let is_declared = |class| {
            let class = self.program.class(class);
            (0..class.method_count()).any(|number| class.method(number).name.decode() == site.method)
        };
        self.finding.classes.iter().all(|class| class.name == class.compiled)
            && self.program.find_as_compiled(&site.class).is_some_and(is_declared)
    }

    fn deadlock(&self, first: &Strand, second: &Strand) -> Result<String, String> {
        let (first, second) = if first.entry.is_some() { (first, second) } else { (second, first) };
        let held = match (&second.entry, &self.finding.hold_at) {
            (None, _) => None,
            (_, None) => return Err("it takes an order that holding one thread cannot force".into()),
            (_, Some(held)) if self.has_initializer(held)? => Some(&*held.compiled),
            (_, Some(held)) => {
                return Err(format!("{} has no initializer at which to hold a thread", held.name));
            }
        };
        Ok(format!(
            "    static final String HOLD_AT = {};\n    static final int ATTEMPTS = {};\n    \
             /** For each thread: what it waits for, its innermost initializer, and its method and line. */\n    \
             static final Wait[] WAITS = {{\n        {},\n        {},\n    }};\n",
            literal_or_null(held),
            if held.is_some() { 1 } else { 5 },
            self.wait(first, 1),
            self.wait(second, 2),
        ))
    }

    fn wait(&self, strand: &Strand, number: usize) -> String {
        // A thread that waits for a supertype is still where it used the subclass.
        let (running, calls) = match (&strand.end, strand.holds.iter().rposition(|hop| !hop.is_supertype)) {
            (End::Class { is_supertype: true, .. }, Some(used)) => {
                (&strand.holds[..used], &strand.holds[used].calls)
            }
            _ => (&strand.holds[..], &strand.calls),
        };
        let initializer = running.last().map(|hop| &*hop.class.compiled);
        let (method, line) = match calls.last() {
            Some(_) if strand.entry.is_none() && running.is_empty() && waits_to_enter_a_lambda(strand) => {
                (None, None)
            }
            Some(site) if self.is_as_compiled(site) => {
                (Some(format!("{}.{}", site.class, site.method)), site.line)
            }
            None if running.is_empty() && strand.entry.is_some() => {
                (Some(format!("{}$Entries.thread{number}", self.class)), None)
            }
            _ => (None, None),
        };
        let what = match strand.end {
            End::Class { .. } => "CLASS",
            End::Monitor(_) => "MONITOR",
            _ => "TASK",
        };
        let (initializer, method) = (literal_or_null(initializer), literal_or_null(method.as_deref()));
        format!("new Wait(For.{what}, {initializer}, {method}, {})", line.unwrap_or(0).min(0xffff))
    }

    fn early_read(&self, strand: &Strand) -> Result<String, String> {
        let (End::Read { class, compiled_field, .. }, Some(reader)) = (&strand.end, &self.finding.hold_at)
        else {
            return Err("it names no read".into());
        };
        self.loadable(class)?;
        let site = strand.calls.last().filter(|site| self.is_as_compiled(site));
        Ok(format!(
            "    /** The field. */\n    static final String OWNER = {}, FIELD = {};\n    \
             /** Where it is read, and for which initializer. What is null or 0 is not predicted. */\n    \
             static final String READER = {}, READING_METHOD = {};\n    static final String INITIALIZER = {};\n    \
             static final int LINE = {}, ATTEMPTS = 2;\n    static final String INITIALIZE_FIRST = {};\n",
            literal(&class.compiled),
            literal(compiled_field),
            literal_or_null(site.map(|site| &*site.class)),
            literal_or_null(site.map(|site| &*site.method)),
            literal(&reader.compiled),
            site.and_then(|site| site.line).unwrap_or(0).min(0xffff),
            literal_or_null(self.finding.initialize_first.as_ref().map(|class| &*class.compiled)),
        ))
    }
}

/// The JVM waits for a lambda's own class before it enters the lambda, so no predicted frame is on the stack.
fn waits_to_enter_a_lambda(strand: &Strand) -> bool {
    let End::Class { class, .. } = &strand.end else { return false };
    strand.calls.iter().any(|site| site.class == class.name && site.method.contains("lambda"))
}
