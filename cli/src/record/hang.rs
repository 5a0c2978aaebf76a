//! What a JVM's threads were waiting for at the time limit.

use std::path::PathBuf;

use clinit_bytecode::{Paths, Program, split_class_path};
use clinit_capture::EventLog;
use clinit_dump::{Dump, Gap, Hang, Verdict};
use clinit_report::HangReport;

/// As `clinit explain` tells it.
pub struct Account {
    pub is_deadlock: bool,
    pub text: String,
}

impl Account {
    /// None if the JVM gave no dump, or that shows neither a cycle nor an initializer.
    pub fn of(log: &EventLog) -> Option<Self> {
        let dump = Dump::parse(log.thread_dump()?).ok()?.pop()?;
        let mut hang = Hang::of(&dump, None, None);
        if hang.gaps.contains(&Gap::NoClassPath) || hang.verdict == Verdict::Undecided {
            hang = Hang::of(&dump, program(log).as_ref(), None);
        }
        if hang.deadlock.is_empty() && hang.possible.is_empty() && hang.initializers.is_empty() {
            return None;
        }
        let (is_deadlock, explained, mut styled) =
            (hang.verdict == Verdict::Deadlock, [(dump, hang)], Vec::new());
        HangReport::new(&explained)?.write_table(&mut styled).ok()?;
        Some(Self {
            is_deadlock,
            text: anstream::adapter::strip_str(&String::from_utf8_lossy(&styled)).to_string(),
        })
    }
}

/// The JVM's class path and JDK, as far as they can be read from here.
fn program(log: &EventLog) -> Option<Program> {
    let [home, class_path] = log.home_and_class_path()?;
    let entries = split_class_path(class_path);
    let paths = Paths::new(entries.into_iter().filter(|entry| entry.exists()));
    Program::read(&paths.clone().with_jdk(PathBuf::from(home))).or_else(|_| Program::read(&paths)).ok()
}
