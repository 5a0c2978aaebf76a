//! Method descriptors. A dex file keeps a prototype as a list of types; the model spells it as a class file does.

use std::ops::Range;

use super::DexFile;
use crate::{Damage, Text};

const MAX_PARAMETERS: u32 = 255;
/// Prototypes share their types, so a small file could spell out to gigabytes. Real ones stay under half their size.
const MAX_BYTES_PER_FILE_BYTE: usize = 64;

/// Those of one file, by prototype id.
pub(super) struct Descriptors {
    bytes: Vec<u8>,
    spans: Vec<Result<Range<usize>, Box<Damage>>>,
}

impl DexFile {
    /// The descriptor of a prototype id, such as `(ILa/b/C;)V`. It is well formed.
    #[inline]
    pub(super) fn prototype(&self, id: u32, from: usize) -> Result<Text<'_>, Damage> {
        self.header.prototypes.item(&self.data, id, from)?;
        let all = self.descriptors.get_or_init(|| self.spell_all());
        match &all.spans[id as usize] {
            Ok(span) => Ok(Text(&all.bytes[span.clone()])),
            Err(damage) => Err(Damage::clone(damage)),
        }
    }

    fn spell_all(&self) -> Descriptors {
        let mut bytes = Vec::new();
        let mut well_formed = vec![false; self.type_count() as usize];
        let spell = |id| {
            let start = bytes.len();
            self.spell(id, &mut bytes, &mut well_formed).map(|()| start..bytes.len()).map_err(Box::new)
        };
        let spans = (0..self.header.prototypes.count).map(spell).collect();
        Descriptors { bytes, spans }
    }

    fn spell(&self, id: u32, bytes: &mut Vec<u8>, well_formed: &mut [bool]) -> Result<(), Damage> {
        let limit = (self.size() as usize).saturating_mul(MAX_BYTES_PER_FILE_BYTE);
        let mut append = |bytes: &mut Vec<u8>, type_id: u32, from| {
            let descriptor = self.descriptor(type_id, from)?.0;
            if bytes.len() + descriptor.len() > limit {
                let problem =
                    format!("descriptors take over {MAX_BYTES_PER_FILE_BYTE} times the file's size");
                return Err(Damage::new(from, problem));
            }
            let checked = &mut well_formed[type_id as usize];
            *checked = *checked || after_type(descriptor) == Some(&[]);
            if !*checked {
                return Err(Damage::new(from, format!("type {type_id} has no valid descriptor")));
            }
            bytes.extend_from_slice(descriptor);
            Ok(())
        };
        let mut item = self.header.prototypes.item(&self.data, id, 0)?;
        let _shorty = item.u32_le()?;
        let (result_at, result) = (item.offset(), item.u32_le()?);
        bytes.push(b'(');
        for (parameter, from) in self.type_list(&mut item, MAX_PARAMETERS)? {
            append(bytes, parameter, from)?;
        }
        bytes.push(b')');
        append(bytes, result, result_at)
    }
}

/// What follows the type that `text` begins with.
fn after_type(text: &[u8]) -> Option<&[u8]> {
    match &text[text.iter().position(|&byte| byte != b'[')?..] {
        [b'L', rest @ ..] => Some(&rest[rest.iter().position(|&byte| byte == b';')? + 1..]),
        [b'V' | b'Z' | b'B' | b'S' | b'C' | b'I' | b'J' | b'F' | b'D', rest @ ..] => Some(rest),
        _ => None,
    }
}

/// A method descriptor, taken apart.
pub(super) struct Signature<'a>(pub Text<'a>);

impl<'a> Signature<'a> {
    /// The descriptor from each parameter on, and last from the closing parenthesis on.
    fn tails(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        std::iter::successors(self.0.0.get(1..), |tail| after_type(tail))
    }

    /// How many registers each argument takes, a receiver first.
    pub fn widths(&self, has_receiver: bool) -> impl Iterator<Item = u32> + use<'a> {
        let parameters = self.tails().map_while(|tail| match tail.first()? {
            b')' => None,
            b'J' | b'D' => Some(2),
            _ => Some(1),
        });
        has_receiver.then_some(1).into_iter().chain(parameters)
    }

    pub fn result(&self) -> Text<'a> {
        Text(self.tails().last().and_then(|tail| tail.get(1..)).unwrap_or_default())
    }
}
