//! What a program is read from.

use std::path::PathBuf;

/// What to read. A class is looked for in the inputs, then in the JDK, then in the libraries.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Paths {
    /// The code to report on. It is read at once, in parallel.
    pub inputs: Vec<PathBuf>,
    /// Code that is followed but not reported on. Each class is read when first asked for.
    pub libraries: Vec<PathBuf>,
    /// A JDK's home, read as the libraries are.
    pub jdk: Option<PathBuf>,
    /// R8's `mapping.txt` for the inputs. Without it, an app bundle's own is used.
    pub mapping: Option<PathBuf>,
}

impl Paths {
    /// These inputs, with no libraries and no JDK.
    pub fn new(inputs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { inputs: inputs.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Adds libraries, such as those of [`crate::split_class_path`].
    pub fn with_libraries(mut self, libraries: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.libraries.extend(libraries.into_iter().map(Into::into));
        self
    }

    /// Sets the JDK, such as [`crate::installed_jdk`].
    pub fn with_jdk(self, home: impl Into<Option<PathBuf>>) -> Self {
        Self { jdk: home.into(), ..self }
    }

    /// Sets the mapping.
    pub fn with_mapping(self, mapping: impl Into<PathBuf>) -> Self {
        Self { mapping: Some(mapping.into()), ..self }
    }
}

/// Why a class is in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// It is in [`Paths::inputs`].
    Input,
    /// It is in [`Paths::libraries`], or in a jar that a manifest's `Class-Path` names.
    Library,
    /// It is in [`Paths::jdk`].
    Platform,
}
