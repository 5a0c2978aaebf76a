//! A stack whose copies share what lies beneath their tops. Thousands of events have nearly the same calls.

use std::{fmt, rc::Rc};

/// A stack that is never changed, and is cheap to copy.
pub struct List<T>(Option<Rc<Node<T>>>);

struct Node<T> {
    top: T,
    rest: List<T>,
    length: u32,
}

impl<T> List<T> {
    /// It with one more on top.
    pub fn with(&self, top: T) -> Self {
        Self(Some(Rc::new(Node { top, rest: self.clone(), length: self.len() as u32 + 1 })))
    }

    /// How many it has.
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |node| node.length as usize)
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The newest.
    pub fn top(&self) -> Option<&T> {
        self.0.as_ref().map(|node| &node.top)
    }

    /// From the newest to the oldest.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        std::iter::successors(self.0.as_deref(), |node| node.rest.0.as_deref()).map(|node| &node.top)
    }

    /// Its oldest `length`.
    pub(crate) fn first(&self, length: usize) -> &Self {
        let mut list = self;
        while let Some(node) = list.0.as_deref().filter(|node| node.length as usize > length) {
            list = &node.rest;
        }
        list
    }

    /// Whether it was made by adding none or more to that very list.
    pub(crate) fn grew_from(&self, other: &Self) -> bool {
        self.first(other.len()).0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }
}

impl<T: Copy> List<T> {
    /// From the oldest to the newest.
    pub fn to_vec(&self) -> Vec<T> {
        let mut all: Vec<_> = self.iter().copied().collect();
        all.reverse();
        all
    }

    /// It with the other on top.
    pub(crate) fn then(&self, other: &Self) -> Self {
        match self.is_empty() {
            true => other.clone(),
            false => other.to_vec().into_iter().fold(self.clone(), |list, top| list.with(top)),
        }
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(oldest_first: I) -> Self {
        oldest_first.into_iter().fold(Self(None), |list, top| list.with(top))
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: fmt::Debug> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<T> Drop for List<T> {
    /// In a loop, since a long list would overflow the stack.
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some(mut node) = next.and_then(Rc::into_inner) {
            next = node.rest.0.take();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_knows_what_it_grew_from_and_not_what_only_looks_alike() {
        let base = List::from_iter([1, 2]);
        let longer = base.with(3);
        assert_eq!(longer.to_vec(), [1, 2, 3]);
        assert!(longer.grew_from(&base) && base.grew_from(&List::default()));
        assert!(!base.grew_from(&longer) && !longer.grew_from(&List::from_iter([1, 2])));
    }

    #[test]
    fn a_long_list_is_dropped_without_recursion() {
        assert_eq!(List::from_iter(0..2_000_000).len(), 2_000_000);
    }
}
