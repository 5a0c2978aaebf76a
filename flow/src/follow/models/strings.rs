//! Strings that are put together from constants, since that is how reflection often gets a class's name.

use std::rc::Rc;

use clinit_bytecode::Text;

use super::Site;
use crate::{
    code::OBJECT,
    follow::Interpreter,
    memory::{Nature, Value},
};

/// A longer string is taken to name no class.
const LONGEST: usize = 300;
/// Where an argument goes in a recipe of `StringConcatFactory`.
const ARGUMENT: u8 = 1;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// Any method of a `StringBuilder` or `StringBuffer`.
    Build,
    Concat,
    Replace,
}

pub(super) fn kind(class: &str, name: &str) -> Option<Kind> {
    match (class, name) {
        ("java/lang/StringBuilder" | "java/lang/StringBuffer", _) => Some(Kind::Build),
        ("java/lang/String", "concat") => Some(Kind::Concat),
        ("java/lang/String", "replace") => Some(Kind::Replace),
        _ => None,
    }
}

impl<'p> Interpreter<'p> {
    /// The result of a call, if all that goes into it is known.
    pub(super) fn spell(&mut self, kind: Kind, site: &Site<'_, 'p>) -> Option<Value> {
        let receiver = site.receiver?;
        let known = match kind {
            Kind::Build => self.build(site, receiver)?,
            Kind::Concat => {
                self.computed_string(&[self.text_of(receiver)?, self.text_of(site.argument(1))?].concat())?
            }
            Kind::Replace => {
                let (old, new) = (ascii(site.argument(1))?, ascii(site.argument(2))?);
                let text: Vec<_> = self
                    .text_of(receiver)?
                    .iter()
                    .map(|&byte| if byte == old { new } else { byte })
                    .collect();
                self.computed_string(&text)?
            }
        };
        // The real code of a builder calls its other methods, which must not add the same text again.
        let builder =
            self.heap.objects(known).find_map(|object| self.heap.own.builders.remove_entry(&object));
        self.call_code(site.target, site.arguments);
        self.heap.own.builders.extend(builder);
        Some(known)
    }

    /// What `+` compiles to from Java 9 on.
    pub(in crate::follow) fn concatenate(&mut self, recipe: Text<'p>, arguments: &[Value]) -> Value {
        let mut literals = recipe.as_bytes().split(|&byte| byte == ARGUMENT);
        let mut text = literals.next().map(<[u8]>::to_vec);
        for (&argument, literal) in arguments.iter().zip(literals) {
            let part = self.text_of(argument);
            if part.is_none() && self.heap.is_ours(argument) {
                self.invoke_virtual(OBJECT, ["toString", "()Ljava/lang/String;"], &[argument]);
            }
            text = text.zip(part).map(|(text, part)| [&text[..], &part, literal].concat());
        }
        text.and_then(|text| self.computed_string(&text)).unwrap_or(Value::Unknown)
    }

    /// A builder is forgotten at any call but an `append` of a constant that is sure to happen.
    fn build(&mut self, site: &Site<'_, 'p>, receiver: Value) -> Option<Value> {
        let name = site.name();
        let so_far =
            self.heap.objects(receiver).filter_map(|object| self.heap.own.builders.remove(&object)).last();
        let mut text = if name == "<init>" { Vec::new() } else { so_far? };
        let Value::One(builder) = receiver else { return None };
        if name == "toString" {
            return self.computed_string(&text);
        }
        let is_sure = self.heap[builder].region == self.walk.path.region;
        (is_sure && (name == "<init>" || name == "append")).then_some(())?;
        match site.declared[..] {
            [] => {}
            [(capacity, _)] if capacity == "I" && name == "<init>" => {}
            [(declared, value)] if declared == "C" => text.push(ascii(value)?),
            [(_, value)] => text.extend_from_slice(&self.text_of(value)?),
            _ => return None,
        }
        self.heap.own.builders.extend((text.len() <= LONGEST).then_some((builder, text)));
        Some(receiver)
    }

    pub(super) fn text_of(&self, value: Value) -> Option<Rc<[u8]>> {
        let Value::One(string) = value else { return None };
        if let Nature::String(text, _) = &self.heap[string].nature { Some(text.clone()) } else { None }
    }

    fn computed_string(&mut self, text: &[u8]) -> Option<Value> {
        (text.len() <= LONGEST).then_some(())?;
        let string = self.string_object(text);
        // The methods under way give another class for another constant, so each constant is worth a visit.
        self.walk.visits.string_comparisons += u32::from(matches!(string.nature, Nature::String(_, Some(_))));
        Some(Value::One(self.heap.allocate(string)))
    }
}

fn ascii(character: Value) -> Option<u8> {
    if let Value::Int(code @ 1..0x80) = character { Some(code as u8) } else { None }
}
