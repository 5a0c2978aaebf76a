//! Takes the lines of some fields out of an initializer, to be run when one of those fields is first used.

use std::collections::{BTreeMap, BTreeSet};

use clinit_agent::rewrite::INITIALIZER;
use clinit_analysis::tuning::MovedField;

use super::{
    Refusal, accessors,
    blocks::{Block, blocks, extract},
    class_file::{ClassFile, FINAL, Member, PRIVATE, PUBLIC, STATIC, SYNTHETIC, VOLATILE, text},
    code::Code,
    type_names::java_type,
};

const PROTECTED: u16 = 0x0004;
const ENUM_CONSTANT: u16 = 0x4000;

/// Lines that now run together, as a holder class's would.
#[derive(Clone, Debug)]
pub struct Deferred {
    /// The name and descriptor of each field that they set.
    pub members: Vec<[Vec<u8>; 2]>,
    /// Those of them that the source has.
    pub fields: Vec<MovedField>,
    pub lines: Vec<[u32; 2]>,
    pub is_block: bool,
}

/// Defers each of the `wanted` fields, or with `None` the whole initializer. The fields are then gone, so every class
/// that uses them has to be [redirected](accessors::redirect), this one too.
pub fn defer(class: &mut ClassFile<'_>, wanted: Option<&[&str]>) -> Result<Vec<Deferred>, Refusal> {
    if class.is_interface() {
        return Err("only its initializer may set an interface's fields".into());
    }
    let initializer = class
        .methods
        .iter()
        .position(|method| method.name == INITIALIZER)
        .ok_or("the class has no initializer")?;
    let code = Code::read(&class.methods[initializer], &class.pool, Vec::new())?;
    let mut left = blocks(class, &code)?;
    let is_variable = |field: &&Member| {
        field.access & STATIC != 0 && field.attributes.all(b"ConstantValue").next().is_none()
    };
    let variables: Vec<_> = class.fields.iter().filter(is_variable).cloned().collect();
    let last_changes: BTreeMap<_, _> = left
        .iter()
        .flat_map(|block| block.fields.iter().map(|field| (field.clone(), block.range.start)))
        .collect();
    let mut groups: Vec<(BTreeSet<_>, Vec<Block>)> = Vec::new();
    match wanted {
        None => groups
            .push((variables.iter().map(|field| text(&field.name)).collect(), std::mem::take(&mut left))),
        Some(names) => {
            for &name in names {
                if groups.iter().all(|(fields, _)| !fields.contains(name)) {
                    groups.push(take_group(name, &mut left)?);
                }
            }
        }
    }

    let mut deferred = Vec::new();
    for (names, blocks) in groups {
        let fields: Vec<_> =
            variables.iter().filter(|field| names.contains(&text(&field.name))).cloned().collect();
        if fields.is_empty() {
            return Err("its initializer sets no field, so nothing would ever ask for it".into());
        } else if fields.iter().any(|field| field.access & ENUM_CONSTANT != 0) {
            return Err("an enum's constants cannot move to a holder".into());
        }
        let is_changed_later = |block: &Block, field: &String| {
            !names.contains(field) && last_changes.get(field) > Some(&block.range.start)
        };
        if let Some(input) =
            blocks.iter().find_map(|block| block.reads.iter().find(|field| is_changed_later(block, field)))
        {
            return Err(Refusal::Because(format!("it is made from `{input}`, which a later line changes")));
        }
        let in_source = fields.iter().filter(|field| field.access & SYNTHETIC == 0);
        deferred.push(Deferred {
            members: fields.iter().map(|field| [field.name.clone(), field.descriptor.clone()]).collect(),
            fields: in_source.map(|field| describe(class, field)).collect(),
            lines: lines(&code, &blocks),
            is_block: blocks.iter().map(|block| block.statements).sum::<usize>() > 1,
        });
        accessors::add(class, &fields, extract(&code, &blocks)?)?;
    }
    class.set_code(initializer, &extract(&code, &left)?)?;
    Ok(deferred)
}

/// The blocks that are there for a field, with the other fields that they touch, and so with the blocks of those.
fn take_group(field: &str, left: &mut Vec<Block>) -> Result<(BTreeSet<String>, Vec<Block>), Refusal> {
    let (mut fields, mut families, mut taken) =
        (BTreeSet::from([field.to_owned()]), BTreeSet::new(), Vec::new());
    loop {
        let belongs =
            |block: &mut Block| families.contains(&block.family) || !block.fields.is_disjoint(&fields);
        let more: Vec<_> = left.extract_if(.., belongs).collect();
        if more.is_empty() {
            break;
        }
        fields.extend(more.iter().flat_map(|block| block.fields.iter().cloned()));
        families.extend(more.iter().map(|block| block.family));
        taken.extend(more);
    }
    if taken.is_empty() {
        return Err(Refusal::Because(format!(
            "no line of the initializer itself sets `{field}`: it is a constant, or a method sets it"
        )));
    }
    taken.sort_by_key(|block| block.range.start);
    Ok((fields, taken))
}

fn describe(class: &ClassFile<'_>, field: &Member) -> MovedField {
    let signature =
        class.named_by(&field.attributes, b"Signature").unwrap_or_else(|| text(&field.descriptor));
    MovedField {
        name: text(&field.name),
        type_name: java_type(&signature),
        is_final: field.access & FINAL != 0,
        is_volatile: field.access & VOLATILE != 0,
        visibility: [(PUBLIC, "public "), (PRIVATE, "private "), (PROTECTED, "protected ")]
            .into_iter()
            .find(|(flag, _)| field.access & flag != 0)
            .map_or("", |(_, word)| word),
    }
}

/// Neighbouring blocks make one stretch.
fn lines(code: &Code, blocks: &[Block]) -> Vec<[u32; 2]> {
    let stretch = |run: &[Block]| {
        let lines: BTreeSet<_> = code
            .lines_of(run[0].range.start..run[run.len() - 1].range.end)
            .map(|(_, line)| u32::from(line))
            .collect();
        Some([*lines.first()?, *lines.last()?])
    };
    blocks.chunk_by(|one, next| one.range.end == next.range.start).filter_map(stretch).collect()
}
