//! Strings that are put together from constants, since that is how reflection often gets a class's name.

use super::declared_arguments;
use crate::{
    Text,
    flow::{
        Tracer,
        heap::{Nature, Value},
        routine::Call,
    },
};

/// A longer string is taken to name no class.
const LONGEST: usize = 300;
/// Where an argument goes in a recipe of `StringConcatFactory`.
const ARGUMENT: u8 = 1;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::flow) enum Kind {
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

impl<'p> Tracer<'p> {
    /// The result of a call, if all that goes into it is known.
    pub(super) fn spell(&mut self, kind: Kind, call: &Call<'p>, arguments: &[Value]) -> Option<Value> {
        let receiver = *arguments.first()?;
        let text = match kind {
            Kind::Build => return self.build(call, arguments),
            Kind::Concat => [self.text_of(receiver)?, self.text_of(*arguments.get(1)?)?].concat(),
            Kind::Replace => {
                let (old, new) = (ascii(*arguments.get(1)?)?, ascii(*arguments.get(2)?)?);
                self.text_of(receiver)?.iter().map(|&byte| if byte == old { new } else { byte }).collect()
            }
        };
        self.computed_string(text)
    }

    /// What `+` compiles to from Java 9 on.
    pub(in crate::flow) fn concatenate(&mut self, recipe: Text<'p>, arguments: &[Value]) -> Option<Value> {
        let mut literals = recipe.0.split(|&byte| byte == ARGUMENT);
        let mut text = literals.next()?.to_vec();
        for (&argument, literal) in arguments.iter().zip(literals) {
            text.extend(self.text_of(argument)?.iter().chain(literal));
        }
        self.computed_string(text)
    }

    /// A builder is forgotten at any call but an `append` of a constant that is sure to happen.
    fn build(&mut self, call: &Call<'p>, arguments: &[Value]) -> Option<Value> {
        let (receiver, name) = (arguments[0], call.named.name);
        let so_far = self.heap.objects(receiver).filter_map(|object| self.builders.remove(&object)).last();
        let mut text = if name == "<init>" { Vec::new() } else { so_far? };
        let Value::One(builder) = receiver else { return None };
        if name == "toString" {
            return self.computed_string(text);
        }
        let is_sure = self.heap[builder].region == self.walk.region;
        (is_sure && (name == "<init>" || name == "append")).then_some(())?;
        match declared_arguments(call, arguments)[..] {
            [] => {}
            [(capacity, _)] if capacity == "I" && name == "<init>" => {}
            [(declared, value)] if declared == "C" => text.push(ascii(value)?),
            [(_, value)] => text.extend(self.text_of(value)?),
            _ => return None,
        }
        self.builders.extend((text.len() <= LONGEST).then_some((builder, text)));
        Some(receiver)
    }

    pub(in crate::flow) fn text_of(&self, value: Value) -> Option<&[u8]> {
        let Value::One(string) = value else { return None };
        let Nature::String(constant, _) = self.heap[string].nature else { return None };
        Some(self.computed_strings.get(&string).map_or(constant.0, Vec::as_slice))
    }

    fn computed_string(&mut self, text: Vec<u8>) -> Option<Value> {
        (text.len() <= LONGEST).then_some(())?;
        let class = self.class_named_by(&text);
        // The methods under way give another class for another constant, so each constant is worth a visit.
        self.walk.string_comparisons += u32::from(class.is_some());
        let string = self.string_object(Text::default(), class);
        self.computed_strings.insert(string, text);
        Some(Value::One(string))
    }
}

fn ascii(character: Value) -> Option<u8> {
    if let Value::Int(code @ 1..0x80) = character { Some(code as u8) } else { None }
}
