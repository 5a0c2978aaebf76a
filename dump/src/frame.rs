//! One frame of a stack.

use std::fmt;

/// The packages of the JDK and Android, and of the languages' own libraries.
const PLATFORM: [&str; 9] =
    ["android.", "dalvik.", "java.", "javax.", "jdk.", "sun.", "com.sun.", "kotlin.", "scala."];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Frame {
    pub class: String,
    pub method: String,
    /// The source file, or what stands in its place, such as `Native Method`.
    pub file: String,
    pub line: Option<u32>,
}

impl Frame {
    /// Reads `a.B.run(B.java:3)`. A module and a loader may stand before the class or before the file.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, rest) = text.split_once('(')?;
        let (owner, method) = name.trim().rsplit_once('.')?;
        // A hidden class has its address after a slash.
        let class = owner.rsplit('/').find(|part| !part.starts_with(|c: char| c.is_ascii_digit()))?;
        if class.is_empty() || class.contains(char::is_whitespace) {
            return None;
        }
        let place = rest.split_once(')')?.0.rsplit('/').next()?;
        let (file, line) =
            place.rsplit_once(':').map_or((place, None), |(file, line)| (file, line.parse().ok()));
        Some(Self { class: class.into(), method: method.into(), file: file.into(), line })
    }

    /// Whether it is in `class`, and its method's name begins so. The JDK adds endings, as in `wait0`.
    pub fn is(&self, class: &str, method: &str) -> bool {
        self.class == class && self.method.starts_with(method)
    }

    pub fn is_native(&self) -> bool {
        self.file.eq_ignore_ascii_case("Native Method")
    }

    pub fn is_platform(&self) -> bool {
        PLATFORM.iter().any(|package| self.class.starts_with(package))
    }

    /// For the class that the JVM makes for a lambda, the one in whose code the lambda stands.
    pub fn lambda_host(&self) -> Option<&str> {
        self.class.split_once("$$Lambda").map(|(host, _)| host)
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}({}", self.class, self.method, self.file)?;
        self.line.iter().try_for_each(|line| write!(f, ":{line}"))?;
        f.write_str(")")
    }
}
