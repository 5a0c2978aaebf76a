//! The agent's notes, as what a scenario keeps of them.

use clinit_agent::events::{self, ClassKey, FrameKey, Note};
use clinit_runtime::{
    Scenario,
    observed::{EMPTY_STACK, Initializer, Observed, Sampled, StackFrame, StackId, Statement, Thrown},
};
use foldhash::{HashMap, HashSet};

use super::{TimedNote, names::Ids, reads, timeline::Timeline};

/// Samples and reads stop at `startup_ns`.
pub fn of(
    notes: &[TimedNote<'_>],
    timeline: &Timeline<'_>,
    ids: &Ids,
    scenario: &Scenario,
    startup_ns: u64,
) -> Observed {
    let frames: Vec<_> = notes
        .iter()
        .filter_map(|(_, note)| if let Note::Frame(frame) = note { Some(frame) } else { None })
        .collect();
    let mut stacks = Stacks { noted: &frames, ..Stacks::default() };
    let mut observed = Observed::default();
    let name = |class: ClassKey| {
        timeline.classes.get(class as usize)?.claim?;
        Some(scenario.class_name(ids.classes[class as usize]).to_owned())
    };
    let in_time = timeline.classes.iter().filter(|class| {
        class.claim.and_then(|claim| claim.end_ns).is_some_and(|end_ns| end_ns <= startup_ns)
    });
    let finished: HashSet<_> = in_time.map(|class| class.shape.name).collect();
    for &(at_ns, ref note) in notes {
        match *note {
            Note::Callers { class, ref frames, reads_a_field } => {
                observed.read_at_once.extend(name(class).filter(|_| reads_a_field));
                observed.callers.extend(name(class).map(|name| (name, stacks.id(frames))))
            }
            Note::Thrown { class, exception, message, ref frames } => {
                let Some(name) = name(class) else { continue };
                let thrown = Thrown {
                    exception: dotted(exception),
                    message: message.map(Into::into),
                    stack: stacks.id(frames),
                };
                observed.failures.entry(name).or_default().push(thrown);
            }
            Note::Sample { thread, age_ns, idle_looks, ref frames } => {
                let Some(&thread) = timeline.by_java_id.get(&thread) else { continue };
                let end_ns = timeline.threads[thread].end_ns.unwrap_or(u64::MAX).min(startup_ns);
                let start_ns = at_ns.saturating_sub(age_ns);
                if let Some(name) = ids.thread_names[thread].as_ref().filter(|_| start_ns < end_ns) {
                    let sampled = Sampled { start_ns, end_ns, stack: stacks.id(frames), samples: 1 };
                    add_sample(observed.samples.entry(name.clone()).or_default(), sampled, idle_looks);
                }
            }
            // Nothing is known of the reads of a class that startup, in this run, did not finish.
            Note::Initializer { class, is_watched, ref statements }
                if !is_watched || finished.contains(class) =>
            {
                let initializer = Initializer {
                    statements: merged(statements),
                    reads: is_watched.then(Default::default),
                    ..Initializer::default()
                };
                observed.initializers.entry(dotted(class)).or_insert(initializer);
            }
            _ => {}
        }
    }
    let in_startup = &notes[..notes.partition_point(|&(at_ns, _)| at_ns <= startup_ns)];
    reads::settle(in_startup, &frames, &mut observed.initializers);
    for (_, note) in notes {
        if let Note::Read { class, field, by_name: true, .. } = *note
            && let Some(initializer) = observed.initializers.get_mut(&dotted(class))
        {
            initializer.by_name.push(field.into());
        }
    }
    Observed { frames: stacks.frames, stacks: stacks.entries, ..observed }
}

pub fn dotted(class: &str) -> String {
    class.replace('/', ".")
}

pub fn stack_frame(frame: &events::Frame<'_>) -> StackFrame {
    let events::Frame { class, method, file, line, offset, native } = *frame;
    StackFrame {
        class: dotted(class),
        method: method.into(),
        file: file.map(Into::into),
        line,
        offset,
        native,
    }
}

/// The last one lasts until the new one begins, and was confirmed by each look that found its thread idle.
fn add_sample(samples: &mut Vec<Sampled>, mut new: Sampled, idle_looks: u32) {
    if let Some(last) = samples.last_mut() {
        last.samples = last.samples.saturating_add(idle_looks);
        if last.stack == new.stack {
            return last.samples = last.samples.saturating_add(1);
        }
        new.start_ns = new.start_ns.max(last.start_ns);
        last.end_ns = new.start_ns;
    }
    samples.push(new);
}

/// Neighbours on one line that are there for the same field, or for none, count as one.
fn merged(statements: &[events::Statement]) -> Vec<Statement> {
    let copy = |events::Statement { offset, line, sets, fills, prepares }| Statement {
        offset,
        line,
        sets,
        fills,
        prepares,
    };
    let mut statements: Vec<_> = statements.iter().cloned().map(copy).collect();
    statements.dedup_by(|later, earlier| {
        (later.line, &later.sets, &later.fills, &later.prepares)
            == (earlier.line, &earlier.sets, &earlier.fills, &earlier.prepares)
    });
    statements
}

/// Keeps each frame once, and each stack as a frame on an earlier stack.
#[derive(Default)]
struct Stacks<'a> {
    noted: &'a [&'a events::Frame<'a>],
    frames: Vec<StackFrame>,
    entries: Vec<(u32, StackId)>,
    /// `None` for one that is left out.
    by_key: HashMap<FrameKey, Option<u32>>,
    by_frame: HashMap<StackFrame, u32>,
    by_entry: HashMap<(u32, StackId), StackId>,
}

impl Stacks<'_> {
    fn id(&mut self, keys: &[FrameKey]) -> StackId {
        keys.iter().rev().fold(EMPTY_STACK, |caller, &key| {
            let Some(frame) = self.position(key) else { return caller };
            *self.by_entry.entry((frame, caller)).or_insert_with(|| {
                self.entries.push((frame, caller));
                self.entries.len() as StackId
            })
        })
    }

    fn position(&mut self, key: FrameKey) -> Option<u32> {
        *self.by_key.entry(key).or_insert_with(|| {
            let frame = self.noted.get(key as usize).filter(|frame| !is_glue(frame.class))?;
            Some(*self.by_frame.entry(stack_frame(frame)).or_insert_with_key(|frame| {
                self.frames.push(frame.clone());
                self.frames.len() as u32 - 1
            }))
        })
    }
}

/// The frames that Java's own stack traces hide, and the recorder's.
fn is_glue(class: &str) -> bool {
    let in_invoke = class.strip_prefix("java/lang/invoke/");
    in_invoke.is_some_and(|name| name.starts_with("LambdaForm$") || name.ends_with("$Holder"))
        || class.contains("$$Lambda")
        || class.starts_with("java/lang/ClinitHook")
}
