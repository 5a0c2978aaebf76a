//! Finds the line of a value by reading the text again, so that reading a good file keeps no positions.

use std::fmt;

use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Format, shapes::Seed};
use crate::Mistake;

#[derive(Clone, Copy)]
pub(super) enum Segment {
    Key(&'static str),
    Index(usize),
}

/// Gives `mistake` the place of the string or number at `path`.
pub(super) fn locate(mistake: Mistake, text: &str, format: Format, path: &[Segment]) -> Mistake {
    Mistake {
        location: format.feed(text, Seed(Follow(path))).err().and_then(|error| error.location),
        ..mistake
    }
}

/// Accepts only tables and lists, so the parser fails, with a position, on the value that the path leads to.
struct Follow<'p>(&'p [Segment]);

impl<'de> Visitor<'de> for Follow<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table or a list")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<(), A::Error> {
        while let Some(key) = table.next_key::<String>()? {
            match self.0 {
                [Segment::Key(wanted), rest @ ..] if *wanted == key => {
                    table.next_value_seed(Seed(Follow(rest)))?
                }
                _ => _ = table.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        if let [Segment::Index(wanted), rest @ ..] = self.0 {
            for _ in 0..*wanted {
                list.next_element::<IgnoredAny>()?;
            }
            list.next_element_seed(Seed(Follow(rest)))?;
        }
        while list.next_element::<IgnoredAny>()?.is_some() {}
        Ok(())
    }
}
