//! The classes of a class path, each defined once.

use std::path::PathBuf;

use crate::{Body, Class, Error, Field, Method, Text, Warning};

/// What to read. The platform's classes come first, as on a JVM, then the inputs, then the libraries.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Paths {
    /// The code to report on. It is read at once, in parallel.
    pub inputs: Vec<PathBuf>,
    /// Code that is followed but not reported on. Each class is read when first asked for.
    pub libraries: Vec<PathBuf>,
    /// A JDK's home, read as the libraries are.
    pub jdk: Option<PathBuf>,
}

/// Why a class is in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is in [`Paths::inputs`].
    Input,
    /// It is in [`Paths::libraries`], or in a jar that a manifest's `Class-Path` names.
    Library,
    /// It is in [`Paths::jdk`].
    Platform,
}

/// A folder, jar, module or dex file that holds classes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Source {
    /// The file, then each nested entry after a `!/`.
    pub place: String,
    /// A short name for reports: `guava.jar`, `java.base`, `classes2.dex`.
    pub name: String,
    /// Why it was read.
    pub role: Role,
}

/// A class of a [`Program`]. Indices are dense, and in the order of the path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassIndex(pub(crate) u32);

impl ClassIndex {
    /// Its number, below [`Program::class_count`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A method of a [`Program`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MethodIndex {
    /// The class that declares it.
    pub class: ClassIndex,
    /// Its number there.
    pub number: u32,
}

/// A field of a [`Program`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldIndex {
    /// The class that declares it.
    pub class: ClassIndex,
    /// Its number there.
    pub number: u32,
}

/// Compiled code from any mix of formats. It can be shared between threads.
pub struct Program {}

impl Program {
    /// Reads a class path.
    pub fn read(_paths: &Paths) -> Result<Self, Error> {
        todo!()
    }

    /// A bound on every [`ClassIndex::index`].
    pub fn class_count(&self) -> usize {
        todo!()
    }

    /// The classes of the inputs, in the order of the path.
    pub fn input_classes(&self) -> impl Iterator<Item = ClassIndex> {
        [].into_iter()
    }

    /// Finds a class by its internal name, and reads it if need be. A damaged class is not found.
    pub fn find(&self, _name: Text<'_>) -> Option<ClassIndex> {
        todo!()
    }

    /// Finds a class by a name in any spelling: `a.b.C`, `a/b/C` or `La/b/C;`.
    pub fn find_named(&self, _name: &str) -> Option<ClassIndex> {
        todo!()
    }

    /// A class that was found.
    pub fn class(&self, _class: ClassIndex) -> &dyn Class {
        todo!()
    }

    /// Where a class came from.
    pub fn source(&self, _class: ClassIndex) -> &Source {
        todo!()
    }

    /// A declared method.
    pub fn method(&self, method: MethodIndex) -> Method<'_> {
        self.class(method.class).method(method.number as usize)
    }

    /// A declared field.
    pub fn field(&self, field: FieldIndex) -> Field<'_> {
        self.class(field.class).field(field.number as usize)
    }

    /// Decodes a method. Damaged code gives an empty body, and a warning.
    pub fn body(&self, _method: MethodIndex) -> Body<'_> {
        todo!()
    }

    /// The classes that `ServiceLoader` would make for a service, from `META-INF/services` and `module-info`.
    pub fn providers(&self, _service: ClassIndex) -> Vec<ClassIndex> {
        todo!()
    }

    /// The `Main-Class` of the first input that has one; for Spring Boot, its `Start-Class`.
    pub fn main_class(&self) -> Option<ClassIndex> {
        todo!()
    }

    /// The binary name of a class, as its author knows it.
    pub fn name(&self, class: ClassIndex) -> String {
        self.class(class).name().dotted()
    }

    /// What was left out so far, in a fixed order.
    pub fn warnings(&self) -> Vec<Warning> {
        todo!()
    }
}
