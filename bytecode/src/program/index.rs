//! Numbers for the classes and members of a program.

/// A class of a program. Indices are dense, and in the order of the path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassIndex(pub(crate) u32);

impl ClassIndex {
    /// Its number, below [`class_count`](super::Program::class_count).
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A method of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MethodIndex {
    /// The class that declares it.
    pub class: ClassIndex,
    /// Its number there.
    pub number: u32,
}

/// A field of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldIndex {
    /// The class that declares it.
    pub class: ClassIndex,
    /// Its number there.
    pub number: u32,
}
