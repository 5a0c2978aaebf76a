use std::fmt;

/// A place in the source. It prints as a stack frame does: `a.b.C.method(C.java:12)`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Site {
    /// The binary name of its class.
    pub class: String,
    /// The name of its method.
    pub method: String,
    /// The name of its source file, without folders.
    pub file: Option<String>,
    /// Its line there.
    pub line: Option<u32>,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}({}", self.class, self.method, self.file.as_deref().unwrap_or("Unknown Source"))?;
        self.line.iter().try_for_each(|line| write!(f, ":{line}"))?;
        f.write_str(")")
    }
}
