//! The comment with which a test begins: the finding, what the test changes, and how to run it.

use clinit_analysis::hazards::{End, Finding, Hazard, Strand};

use crate::{conditions::Setup, predictions, spelling::comment};

pub(crate) fn head(finding: &Finding, setup: &Setup, class: &str) -> String {
    let mut lines = vec![format!("A test of {}, written by clinit.", finding.id), String::new()];
    lines.extend(finding.threads.iter().zip(1..).flat_map(|(strand, number)| thread(strand, number)));
    lines.push(String::new());
    lines.extend(setup.notes.iter().cloned());
    match predictions::held(finding) {
        _ if finding.hazard == Hazard::EarlyRead => {
            lines.push("A hook notes the value that this read gives, and changes nothing else.".into());
        }
        None => lines.push("The library runs unchanged.".into()),
        Some(held) => lines.extend([
            format!(
                "A hook holds the first thread on a latch where the initializer of {} begins,",
                held.name
            ),
            "until each other one waits. The scheduler could do the same, and nothing else is changed."
                .into(),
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
    lines.extend(finding.initialize_first.iter().map(|first| {
        format!(
            "With the argument `remedy`, it initializes {} first, and says whether that helps.",
            first.name
        )
    }));
    lines.iter().map(|line| format!("// {}", comment(line)).trim_end().to_owned() + "\n").collect()
}

fn thread(strand: &Strand, number: usize) -> Vec<String> {
    let mut lines = vec![match &strand.entry {
        Some(entry) => format!("Thread {number} enters by {}.", entry.text),
        None => format!("Thread {number} runs the task."),
    }];
    lines.extend(strand.holds.iter().map(|hop| format!("  It begins to initialize {}.", hop.class.name)));
    lines.extend(strand.locks.iter().map(|lock| format!("  It holds {lock}.")));
    lines.push(match &strand.end {
        End::Class { class, .. } => format!("  It waits for {} to be initialized.", class.name),
        End::Monitor(monitor) => format!("  It waits for the monitor of {monitor}."),
        End::Lock(awaited) | End::Latch(awaited) => format!("  It waits for {awaited}."),
        End::Task => "  It waits for its task.".into(),
        End::Read { class, field, .. } => format!("  It reads {}.{field}, which is not set yet.", class.name),
        _ => "  It goes wrong.".into(),
    });
    lines.extend(strand.calls.iter().rev().map(|site| format!("    at {site}")));
    lines
}
