//! The Java test of a finding: its own head, entries and predictions, then the fixed parts in `java/`.

use clinit_analysis::hazards::{Finding, Hazard, Member, Reach};
use clinit_bytecode::Program;

use crate::{
    JavaTest,
    arguments::{Arguments, Style},
    conditions::Setup,
    cycle::{self, Cycle},
    entry,
    head::head,
    predictions,
    spelling::{self, literal_or_null, literals},
};

const IMPORTS: &str =
    "io lang.instrument lang.management lang.reflect net nio nio.file security util util.concurrent util.jar";
const DEADLOCK: &str = concat!(
    include_str!("java/deadlock.java"),
    include_str!("java/waits.java"),
    include_str!("java/hold.java")
);

pub(crate) fn test(program: &Program, finding: &Finding, style: Style) -> Result<JavaTest, String> {
    let class = spelling::test_class(&finding.id);
    let arguments = Arguments { program, cycle: &Cycle::of(program, finding), style };
    let (mut entries, enter) = entries(finding, arguments)?;
    let setup = Setup::of(finding, arguments)?;
    entries += &setup.code;
    let (predictions, body) = match finding.hazard {
        Hazard::EarlyRead => {
            (predictions::early_read(program, finding)?, include_str!("java/early_read.java"))
        }
        Hazard::Cycle | Hazard::Monitor | Hazard::Task => {
            (predictions::deadlock(program, finding)?, DEADLOCK)
        }
        other => return Err(format!("there is no test for a {} hazard", other.as_str())),
    };
    let held = finding.threads.iter().flat_map(|strand| &strand.holds).map(|hop| &hop.class);
    let mut classes: Vec<_> =
        cycle::classes(finding).into_iter().chain(held).map(|it| &it.compiled).collect();
    classes.sort();
    classes.dedup();

    let imports: String = IMPORTS.split(' ').map(|package| format!("import java.{package}.*;\n")).collect();
    let source = format!(
        "{head}\n{imports}\n\
         public class {class} {{\n    \
         /** All that the test does with the library. */\n    \
         static class Entries {{\n{entries}    }}\n\n    \
         static final String NAME = \"{class}\";\n    \
         static final List<String> CLASSES = Arrays.asList({classes});\n    \
         /** The options of the JVM that runs the library, and the names and values in its environment. */\n    \
         static final String[] OPTIONS = {{{options}}}, ENVIRONMENT = {{{environment}}};\n    \
         static final String INITIALIZE_FIRST = {first};\n{predictions}\n    \
         static void enter(int thread) throws Throwable {{\n{enter}    }}\n\n    \
         // The rest is the same for every finding of this kind.\n{launch}{helpers}{body}{class_bytes}}}\n",
        head = head(finding, &setup, &class),
        helpers = if entries.contains("Arguments.") { include_str!("java/arguments.java") } else { "" },
        entries = String::from_iter(
            entries.lines().map(|line| format!("        {line}").trim_end().to_owned() + "\n")
        ),
        classes = literals(classes),
        options = literals(&setup.options),
        environment = literals(&setup.environment),
        first = literal_or_null(finding.initialize_first.as_ref().map(|class| &*class.compiled)),
        launch = concat!(include_str!("java/launch.java"), include_str!("java/reasons.java")),
        class_bytes = include_str!("java/class_bytes.java"),
    );
    Ok(JavaTest { file_name: format!("{class}.java"), source })
}

/// A method for each thread that has an entry, and the statements that choose among them.
fn entries(finding: &Finding, arguments: Arguments<'_>) -> Result<(String, String), String> {
    let (mut methods, mut choice) = (String::new(), String::new());
    for (strand, number) in finding.threads.iter().zip(1..) {
        let Some(entry) = &strand.entry else { continue };
        if entry.member == Member::ForName && finding.reach != Reach::Reflection {
            return Err("only reflection can enter it".into());
        }
        methods += &(entry::method(arguments, entry, &format!("thread{number}"))? + "\n");
        choice += &format!("        if (thread == {number}) Entries.thread{number}();\n");
    }
    if methods.is_empty() { Err("it has no entry".into()) } else { Ok((methods, choice)) }
}
