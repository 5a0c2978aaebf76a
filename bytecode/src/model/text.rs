use std::{borrow::Cow, fmt};

/// A name or string where it lies in its file. Class files and dex files both keep modified UTF-8, so equal
/// texts have equal bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text<'a>(pub(crate) &'a [u8]);

impl<'a> Text<'a> {
    /// These bytes, which are taken to be modified UTF-8.
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The bytes, in modified UTF-8.
    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// The text, with U+FFFD for what Unicode cannot hold.
    pub fn decode(self) -> Cow<'a, str> {
        simd_cesu8::mutf8::decode_lossy(self.0)
    }

    /// A class's name with dots for its slashes.
    pub fn dotted(self) -> String {
        self.decode().replace('/', ".")
    }

    /// Whether the text begins with this ASCII prefix.
    pub fn starts_with(self, prefix: &str) -> bool {
        self.0.starts_with(prefix.as_bytes())
    }

    /// The class that a type descriptor names: `a/b/C` for `La/b/C;`, and none for a primitive or an array.
    pub fn class_of_descriptor(self) -> Option<Self> {
        self.0.strip_prefix(b"L")?.strip_suffix(b";").map(Self)
    }
}

impl PartialEq<&str> for Text<'_> {
    fn eq(&self, ascii: &&str) -> bool {
        self.0 == ascii.as_bytes()
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.decode().fmt(f)
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.decode().fmt(f)
    }
}
