//! Which static fields startup reads. A read counts unless its statement is there only for fields that are themselves unread.

use std::collections::BTreeMap;

use clinit_agent::events::{Frame, FrameKey, Note};
use clinit_runtime::observed::Initializer;
use foldhash::{HashMap, HashSet};

use super::{
    TimedNote,
    observed::{dotted, stack_frame},
};

/// Code that reads a field on behalf of its caller.
const REFLECTION: [&str; 5] =
    ["java/lang/invoke/", "java/lang/reflect/", "jdk/internal/reflect/", "sun/reflect/", "sun/misc/Unsafe"];

/// Its class and its name.
type Field = (String, String);

struct Read<'a> {
    field: Field,
    reader: &'a Frame<'a>,
    /// The fields that its statement sets or fills. With none, the program itself needs it.
    serves: Vec<Field>,
}

pub fn settle(
    notes: &[TimedNote<'_>],
    frames: &[&Frame<'_>],
    initializers: &mut BTreeMap<String, Initializer>,
) {
    let frame = |key: FrameKey| frames.get(key as usize).copied();
    let serves = |key: FrameKey| {
        let (class, offset) = frame(key).and_then(|frame| Some((dotted(frame.class), frame.offset?)))?;
        let initializer = initializers.get(&class).filter(|initializer| initializer.reads.is_some())?;
        let fields = initializer.statements[initializer.statement_at(offset)?].fields();
        Some(fields.map(|field| (class.clone(), field.clone())).collect())
    };
    let (mut reads, mut unwatched) = (Vec::new(), Vec::new());
    for (_, note) in notes {
        match *note {
            Note::Read { class, field, ref frames, initializer, .. } => {
                let mut stack = frames.iter().filter_map(|&key| frame(key));
                let top = stack.clone().next();
                let caller =
                    stack.find(|frame| !REFLECTION.iter().any(|prefix| frame.class.starts_with(prefix)));
                let (field, serves) =
                    ((dotted(class), field.into()), initializer.and_then(serves).unwrap_or_default());
                reads.extend(caller.or(top).map(|reader| Read { field, reader, serves }));
            }
            Note::Unwatched { class, field } => unwatched.push((dotted(class), field.to_owned())),
            _ => {}
        }
    }

    let needed = needed(&reads, &unwatched);
    for Read { field, reader, serves } in &reads {
        let Some(Initializer { reads: Some(readers), used_for, .. }) = initializers.get_mut(&field.0) else {
            continue;
        };
        let mut others = serves.iter().filter(|&served| served != field);
        if serves.is_empty() || others.clone().any(|served| needed.contains(served)) {
            readers.entry(field.1.clone()).or_insert_with(|| stack_frame(reader).to_string());
        } else if let Some((class, name)) = others.next().filter(|_| !needed.contains(field)) {
            used_for.entry(field.1.clone()).or_insert_with(|| format!("{class}.{name}"));
        }
    }
    for (class, field) in unwatched {
        initializers
            .get_mut(&class)
            .into_iter()
            .for_each(|initializer| initializer.unwatched.push(field.clone()));
    }
}

/// A field that is watched no longer may be needed, and so may all that it is made from.
fn needed<'a>(reads: &'a [Read<'_>], unwatched: &'a [Field]) -> HashSet<&'a Field> {
    let mut made_from = HashMap::<_, Vec<_>>::default();
    for read in reads {
        read.serves.iter().for_each(|field| made_from.entry(field).or_default().push(&read.field));
    }
    let mut pending: Vec<_> =
        reads.iter().filter(|read| read.serves.is_empty()).map(|read| &read.field).chain(unwatched).collect();
    let mut needed = HashSet::default();
    while let Some(field) = pending.pop() {
        if needed.insert(field) {
            pending.extend(made_from.remove(field).unwrap_or_default());
        }
    }
    needed
}
