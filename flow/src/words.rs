//! Texts by number, so that conditions and monitors stay small.

use indexmap::IndexSet;

/// A text that [`Summaries::text`](crate::Summaries::text) gives back. The default is the empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(u32);

pub(crate) struct Words(IndexSet<String, foldhash::fast::RandomState>);

impl Default for Words {
    fn default() -> Self {
        Self(IndexSet::from_iter([String::new()]))
    }
}

impl Words {
    pub fn of(&mut self, text: &str) -> Word {
        Word(self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0) as u32)
    }

    pub fn text(&self, word: Word) -> &str {
        &self.0[word.0 as usize]
    }
}
