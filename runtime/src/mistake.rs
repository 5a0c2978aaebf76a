//! What is wrong with an input, where, and how to mend it.

use std::{
    fmt,
    path::{Path, PathBuf},
};

/// A problem with a scenario or with how it is run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mistake {
    /// What is wrong.
    pub message: String,
    /// The likely fix.
    pub help: Option<String>,
    /// The file, if it came from one.
    pub file: Option<PathBuf>,
    /// Where in the text.
    pub location: Option<Box<Location>>,
}

/// A place in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// The line, or the nearby part of a long one.
    pub excerpt: String,
}

impl Mistake {
    /// A mistake with no place and no fix yet.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, file: None, location: None }
    }

    /// Adds the likely fix.
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Names the file.
    #[must_use]
    pub fn in_file(self, file: &Path) -> Self {
        Self { file: Some(file.into()), ..self }
    }

    /// `word` is none of the `known` words of its kind. The fix is the nearest of them, or else `otherwise`.
    pub(crate) fn unknown<'a>(
        kind: &str,
        word: &str,
        known: impl IntoIterator<Item = &'a str>,
        otherwise: impl Into<String>,
    ) -> Self {
        let help = did_you_mean(word, known).unwrap_or_else(|| otherwise.into());
        Self::new(format!("unknown {kind} {}", quoted(word))).with_help(help)
    }

    /// The same, for a short fixed list of words.
    pub(crate) fn not_one_of(kind: &str, word: &str, known: &[&str]) -> Self {
        Self::unknown(kind, word, known.iter().copied(), format!("use one of: {}", known.join(", ")))
    }

    pub(crate) fn at(self, text: &str, offset: usize) -> Self {
        const REACH: usize = 70;
        let (before, after) = text.split_at(text.floor_char_boundary(offset));
        let before_on_line = before.rsplit('\n').next().unwrap_or_default();
        let after_on_line = after.lines().next().unwrap_or_default();
        let from = before_on_line.ceil_char_boundary(before_on_line.len().saturating_sub(REACH));
        let to = after_on_line.floor_char_boundary(REACH);
        let location = Location {
            line: before.matches('\n').count() + 1,
            column: before_on_line.chars().count() + 1,
            excerpt: [&before_on_line[from..], &after_on_line[..to]].concat().trim().into(),
        };
        Self { location: Some(Box::new(location)), ..self }
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, &self.location) {
            (Some(file), Some(at)) => write!(f, "{}:{}:{}: ", file.display(), at.line, at.column)?,
            (None, Some(at)) => write!(f, "line {}, column {}: ", at.line, at.column)?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, None) => {}
        }
        f.write_str(&self.message)?;
        if let Some(at) = self.location.as_ref().filter(|at| !at.excerpt.is_empty()) {
            write!(f, "\n  | {}", at.excerpt)?;
        }
        self.help.iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

impl std::error::Error for Mistake {}

/// A user's word in backticks, on one line and of bounded length.
pub(crate) fn quoted(word: &str) -> String {
    const LONGEST: usize = 200;
    let shown = &word[..word.floor_char_boundary(LONGEST)];
    let more = if shown.len() < word.len() { "…" } else { "" };
    format!("`{}{more}`", shown.replace('\n', "\\n"))
}

/// "did you mean `x`?", for the known word that `word` most likely stands for: the same name with its package,
/// or one that is a few slips away.
#[doc(hidden)]
pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    const LONGEST_COMPARED: usize = 500;
    let word = word.to_lowercase();
    let tolerated = (word.chars().count() / 3).clamp(1, 3);
    let slips = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        if candidate.strip_suffix(&word).is_some_and(|package| package.ends_with(['.', '$'])) {
            return Some(1);
        }
        let comparable = word.len() <= LONGEST_COMPARED && word.len().abs_diff(candidate.len()) <= tolerated;
        comparable.then(|| strsim::osa_distance(&word, &candidate)).filter(|&slips| slips <= tolerated)
    };
    let (_, nearest) =
        known.into_iter().filter_map(|candidate| Some((slips(candidate)?, candidate))).min()?;
    Some(format!("did you mean {}?", quoted(nearest)))
}
