//! The shapes that a scenario's values come in, as serde seeds.
//!
//! Values go straight into the builder, with no tree in between. A [`Mistake`] is raised while the parser
//! stands on the value at fault, which gives it a line in both formats.

use std::{borrow::Cow, cell::Cell, fmt};

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::Mistake;

/// Carries a mistake past the parser, whose own error type keeps only text.
#[derive(Default)]
pub(super) struct Raised(Cell<Option<Mistake>>);

impl Raised {
    pub fn raise<E: de::Error>(&self, mistake: Mistake) -> E {
        self.0.set(Some(mistake));
        E::custom("a mistake was raised")
    }

    /// The raised mistake at the place of the parser's error, or else that error.
    pub fn explain(&self, error: Mistake) -> Mistake {
        match self.0.take() {
            Some(raised) => Mistake { location: error.location, ..raised },
            None => error,
        }
    }
}

/// Makes a visitor usable as a seed. Both formats describe themselves.
pub(super) struct Seed<V>(pub V);

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for Seed<V> {
    type Value = V::Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<V::Value, D::Error> {
        parser.deserialize_any(self.0)
    }
}

/// A string, given to `read`.
pub(super) struct Text<'r, F> {
    pub expected: &'static str,
    pub raised: &'r Raised,
    pub read: F,
}

impl<'de, T, F: FnOnce(Cow<'de, str>) -> Result<T, Mistake>> Visitor<'de> for Text<'_, F> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.expected)
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<T, E> {
        (self.read)(text.into()).map_err(|mistake| self.raised.raise(mistake))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        (self.read)(text.to_owned().into()).map_err(|mistake| self.raised.raise(mistake))
    }
}

/// A list of strings, each given to `read`.
pub(super) struct Texts<'r, F> {
    pub expected: &'static str,
    pub raised: &'r Raised,
    pub read: F,
}

impl<'de, F: FnMut(Cow<'de, str>) -> Result<(), Mistake>> Visitor<'de> for Texts<'_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.expected)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        let (expected, raised) = ("text in quotes", self.raised);
        while list.next_element_seed(Seed(Text { expected, raised, read: &mut self.read }))?.is_some() {}
        Ok(())
    }
}

/// A whole number from `least` to `most`.
pub(super) struct Number {
    pub expected: &'static str,
    pub least: u64,
    pub most: u64,
}

impl Visitor<'_> for Number {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.expected)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<u64, E> {
        if (self.least..=self.most).contains(&number) {
            Ok(number)
        } else {
            Err(E::invalid_value(de::Unexpected::Unsigned(number), &self))
        }
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<u64, E> {
        let unsigned =
            number.try_into().map_err(|_| E::invalid_value(de::Unexpected::Signed(number), &self))?;
        self.visit_u64(unsigned)
    }
}

/// A value that may be JSON's `null`, which stands for an absent key.
pub(super) struct Nullable<V>(pub V);

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for Nullable<V> {
    type Value = Option<V::Value>;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Self::Value, D::Error> {
        parser.deserialize_option(self)
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Nullable<V> {
    type Value = Option<V::Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    fn visit_none<E: de::Error>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_some<D: Deserializer<'de>>(self, parser: D) -> Result<Self::Value, D::Error> {
        parser.deserialize_any(self.0).map(Some)
    }
}

/// The keys of one table, each allowed once.
pub(super) struct Keys<'r> {
    kind: &'static str,
    allowed: &'static [&'static str],
    seen: u32,
    raised: &'r Raised,
}

impl<'r> Keys<'r> {
    pub fn new(kind: &'static str, allowed: &'static [&'static str], raised: &'r Raised) -> Self {
        Self { kind, allowed, seen: 0, raised }
    }

    pub fn next<'de, A: MapAccess<'de>>(&mut self, table: &mut A) -> Result<Option<&'static str>, A::Error> {
        let read = |key: Cow<'_, str>| {
            let position = (self.allowed.iter().position(|allowed| *allowed == key))
                .ok_or_else(|| Mistake::not_one_of(self.kind, &key, self.allowed))?;
            if self.seen & 1 << position != 0 {
                return Err(Mistake::new(format!("the key `{key}` is given twice")).with_help("remove one"));
            }
            self.seen |= 1 << position;
            Ok(self.allowed[position])
        };
        table.next_key_seed(Seed(Text { expected: "a key", raised: self.raised, read }))
    }
}
