//! Dumps that need no JVM: the samples, and small ones written by hand. `cli/tests/explain.rs` takes real ones.

mod reading;
mod waits;

use clinit_dump::{Dump, Hang, Wait};

fn explain(text: &str) -> Hang {
    Hang::of(&Dump::parse(text.as_bytes()).unwrap()[0], None, None)
}

/// Each as `thread > what > holder`, with `?` for what is not known.
fn summary(waits: &[Wait]) -> Vec<String> {
    let known = |name: &Option<String>| name.clone().unwrap_or("?".into());
    waits
        .iter()
        .map(|wait| format!("{} > {} > {}", wait.thread, known(&wait.waits_for), known(&wait.held_by)))
        .collect()
}
