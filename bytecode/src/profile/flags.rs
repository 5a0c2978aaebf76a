//! When a method ran, for one method and for many.

use std::{fmt, ops::BitOr};

/// What a profile says of a method. It prints as in a text profile, such as `HSP`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MethodFlags(u8);

impl MethodFlags {
    pub(crate) const HOT: Self = Self(1);
    pub(crate) const STARTUP: Self = Self(2);
    pub(crate) const POST_STARTUP: Self = Self(4);
    const LETTERS: [(char, Self); 3] = [('H', Self::HOT), ('S', Self::STARTUP), ('P', Self::POST_STARTUP)];

    /// Whether it ran often enough to be compiled.
    pub fn is_hot(self) -> bool {
        self.0 & Self::HOT.0 != 0
    }

    /// Whether it ran during startup.
    pub fn is_startup(self) -> bool {
        self.0 & Self::STARTUP.0 != 0
    }

    /// Whether it ran after startup.
    pub fn is_post_startup(self) -> bool {
        self.0 & Self::POST_STARTUP.0 != 0
    }

    /// Whether it has any flag.
    pub fn ran(self) -> bool {
        self.0 != 0
    }

    pub(crate) fn of_letter(letter: char) -> Option<Self> {
        Self::LETTERS.iter().find(|known| known.0 == letter).map(|known| known.1)
    }
}

impl BitOr for MethodFlags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Display for MethodFlags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let set = Self::LETTERS.iter().filter(|(_, flag)| self.0 & flag.0 != 0);
        f.pad(&set.map(|(letter, _)| letter).collect::<String>())
    }
}

/// A count for each combination of [`MethodFlags`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByFlags([u64; 8]);

impl ByFlags {
    /// Every bin, from `HSP` to the one without flags.
    pub fn iter(&self) -> impl Iterator<Item = (MethodFlags, u64)> {
        [7, 3, 5, 1, 6, 2, 4, 0].into_iter().map(|bits| (MethodFlags(bits), self.0[usize::from(bits)]))
    }

    /// The sum of the bins whose flags pass, such as `bins.sum(MethodFlags::is_hot)`.
    pub fn sum(&self, passes: impl Fn(MethodFlags) -> bool) -> u64 {
        self.iter().filter(|&(flags, _)| passes(flags)).map(|(_, count)| count).sum()
    }

    pub(crate) fn add(&mut self, flags: MethodFlags, count: u64) {
        self.0[usize::from(flags.0)] += count;
    }
}

/// The hot, startup and post-startup bitmaps of numbered methods. They are interleaved, so that one load answers
/// all three.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bitmaps(Vec<u8>);

impl Bitmaps {
    #[inline]
    pub fn get(&self, method: usize) -> MethodFlags {
        MethodFlags(self.0.get(method / 2).map_or(0, |pair| (pair >> (method % 2 * 4)) & 7))
    }

    pub fn add(&mut self, method: usize, flags: MethodFlags) {
        if self.0.len() <= method / 2 {
            self.0.resize(method / 2 + 1, 0);
        }
        self.0[method / 2] |= flags.0 << (method % 2 * 4);
    }

    /// The flags of each method that has any.
    pub fn flagged(&self) -> impl Iterator<Item = MethodFlags> {
        (0..self.0.len() * 2).map(|method| self.get(method)).filter(|flags| flags.ran())
    }
}
