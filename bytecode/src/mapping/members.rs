//! The lines under one class of a mapping.

use std::{collections::BTreeMap, ops::RangeInclusive};

use foldhash::HashMap;
use proguard::{LineMapping, ProguardRecord};
use serde::Deserialize;

use crate::text_file;

/// A class's members, by their minified names.
#[derive(Debug, Default)]
pub(super) struct Members {
    pub source_file: Option<String>,
    /// The compiler made the class.
    pub is_synthesized: bool,
    /// Each with its original descriptor, then its original name.
    pub fields: HashMap<String, Vec<(String, String)>>,
    pub methods: HashMap<String, Vec<Stretch>>,
}

/// A stretch of a minified method, and the methods that it was made from.
#[derive(Debug, Default)]
pub(super) struct Stretch {
    /// Its minified lines. Without them, it is all of the method.
    pub lines: Option<RangeInclusive<usize>>,
    /// Never empty. The innermost of the inlined methods comes first, and the method that took them in last.
    pub frames: Vec<Frame>,
    /// The minified method's descriptor, where R8 changed more than names. It says so once for each method.
    pub residual_descriptor: Option<String>,
    /// The compiler made the outermost method. That too is said once.
    pub is_synthesized: bool,
    /// It made the method of code that several others had.
    pub is_outline: bool,
    /// For a call of an outline: by that one's line, the minified line of this method that it stands for.
    pub outline_positions: HashMap<u32, u32>,
}

#[derive(Debug)]
pub(super) struct Frame {
    /// Its class, if that is not the one whose lines these are.
    pub class: Option<String>,
    pub name: String,
    /// With original names.
    pub descriptor: String,
    lines: Option<LineMapping>,
}

/// One of R8's comments in JSON, each of which is about the line above it.
#[derive(Deserialize)]
#[serde(tag = "id")]
enum Note {
    #[serde(rename = "sourceFile", rename_all = "camelCase")]
    SourceFile { file_name: String },
    #[serde(rename = "com.android.tools.r8.residualsignature")]
    ResidualSignature { signature: String },
    #[serde(rename = "com.android.tools.r8.synthesized", alias = "com.android.tools.r8.synthesizedV2")]
    Synthesized,
    #[serde(rename = "com.android.tools.r8.outline")]
    Outline,
    #[serde(rename = "com.android.tools.r8.outlineCallsite")]
    OutlineCall { positions: BTreeMap<String, u32> },
}

impl Members {
    /// Reads lines that are known to be well formed.
    pub fn parse(text: &str) -> Self {
        let mut members = Self::default();
        let mut last_method = None;
        for (_, line) in text_file::lines(text) {
            if let Some(comment) = line.trim_start().strip_prefix('#') {
                let is_of_the_class = members.fields.is_empty() && members.methods.is_empty();
                let stretch = last_method.and_then(|name| members.methods.get_mut(name)?.last_mut());
                match (serde_json::from_str(comment), stretch) {
                    (Ok(Note::SourceFile { file_name }), _) => members.source_file = Some(file_name),
                    (Ok(Note::Synthesized), None) => members.is_synthesized |= is_of_the_class,
                    (Ok(Note::Synthesized), Some(stretch)) => stretch.is_synthesized = true,
                    (Ok(Note::ResidualSignature { signature }), Some(stretch)) => {
                        stretch.residual_descriptor = Some(signature)
                    }
                    (Ok(Note::Outline), Some(stretch)) => stretch.is_outline = true,
                    (Ok(Note::OutlineCall { positions }), Some(stretch)) => {
                        let numbered =
                            positions.into_iter().filter_map(|(from, to)| Some((from.parse().ok()?, to)));
                        stretch.outline_positions = numbered.collect();
                    }
                    _ => {}
                }
                continue;
            }
            match ProguardRecord::try_parse(line.as_bytes()) {
                Ok(ProguardRecord::Field { ty, original, obfuscated }) => {
                    // A field that R8 moved here has its old class before its name.
                    let name = original.rsplit('.').next().unwrap_or(original);
                    members.fields.entry(obfuscated.into()).or_default().push((descriptor(ty), name.into()));
                    last_method = None;
                }
                Ok(ProguardRecord::Method {
                    ty,
                    original,
                    obfuscated,
                    arguments,
                    original_class,
                    line_mapping,
                }) => {
                    let parameters = arguments.split(',').map(str::trim).filter(|p| !p.is_empty());
                    let frame = Frame {
                        class: original_class.map(Into::into),
                        name: original.into(),
                        descriptor: format!(
                            "({}){}",
                            parameters.map(descriptor).collect::<String>(),
                            descriptor(ty)
                        ),
                        lines: line_mapping,
                    };
                    members.add_frame(obfuscated, frame, last_method == Some(obfuscated));
                    last_method = Some(obfuscated);
                }
                _ => {}
            }
        }
        members.methods.values_mut().for_each(|stretches| share_notes(stretches));
        members
    }

    fn add_frame(&mut self, minified: &str, frame: Frame, follows_same_name: bool) {
        let lines = frame.lines.and_then(|lines| Some(lines.startline?..=lines.endline?));
        let is_call_site = follows_same_name && frame.lines.is_some_and(|l| l.original_startline.is_some());
        let stretches = self.methods.entry(minified.into()).or_default();
        match stretches.last_mut() {
            Some(last) if is_call_site && lines.is_some() && last.lines == lines => last.frames.push(frame),
            _ => stretches.push(Stretch { lines, frames: vec![frame], ..Stretch::default() }),
        }
    }
}

/// Gives the later stretches of a method what was said of its first.
fn share_notes(stretches: &mut [Stretch]) {
    let mut known: HashMap<_, (Option<String>, bool, bool)> = HashMap::default();
    for stretch in stretches {
        let Frame { class, name, descriptor, .. } = stretch.outermost();
        let notes = known.entry((class.clone(), name.clone(), descriptor.clone())).or_default();
        let residual = stretch.residual_descriptor.take().or(notes.0.take());
        *notes = (residual, notes.1 || stretch.is_synthesized, notes.2 || stretch.is_outline);
        (stretch.residual_descriptor, stretch.is_synthesized, stretch.is_outline) = notes.clone();
    }
}

impl Stretch {
    pub fn outermost(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }
}

impl Frame {
    /// The source line of a minified line that is in this frame's stretch. R8 writes 0 for code that has none.
    pub fn original_line(&self, minified: u32) -> Option<u32> {
        let line = match self.lines {
            Some(LineMapping {
                startline: Some(start),
                original_startline: Some(first),
                original_endline: Some(last),
                ..
            }) => first.saturating_add((minified as usize).saturating_sub(start)).min(last.max(first)),
            Some(LineMapping { original_startline: Some(only), .. }) => only,
            _ => minified as usize,
        };
        line.try_into().ok().filter(|&line| line != 0)
    }
}

/// `[Ljava/lang/String;` for `java.lang.String[]`.
fn descriptor(java_type: &str) -> String {
    let element = java_type.trim_end_matches("[]");
    let dimensions = "[".repeat((java_type.len() - element.len()) / 2);
    let letter = match element {
        "void" => "V",
        "boolean" => "Z",
        "byte" => "B",
        "char" => "C",
        "short" => "S",
        "int" => "I",
        "long" => "J",
        "float" => "F",
        "double" => "D",
        class => return format!("{dimensions}L{};", class.replace('.', "/")),
    };
    dimensions + letter
}
