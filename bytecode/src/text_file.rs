//! Text files that are read line by line: profiles, class lists and mappings.

use std::{borrow::Cow, fmt::Display, fs::File, io::Read, path::Path};

use crate::Error;

/// Enough of a line to recognize it in a message.
const QUOTED_CHARS: usize = 80;

/// Reads a whole file, or a pipe, of at most `limit_mib`.
pub(crate) fn read(path: &Path, limit_mib: u64) -> Result<Vec<u8>, Error> {
    let unreadable = |cause| Error::Unreadable { path: path.into(), cause };
    let (file, limit) = (File::open(path).map_err(unreadable)?, limit_mib << 20);
    let size = file.metadata().map_err(unreadable)?.len();
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.reserve_exact(size as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    }
    if size.max(bytes.len() as u64) > limit {
        let problem = format!("the file is larger than the limit of {limit_mib} MiB");
        return Err(Error::Unusable { place: path.display().to_string(), problem });
    }
    Ok(bytes)
}

/// Decodes UTF-8, or whatever a byte-order mark says.
pub(crate) fn decode<'a>(place: &str, bytes: &'a [u8], expected: &str) -> Result<Cow<'a, str>, Error> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        let problem =
            format!("this is not {expected}: it is binary data, or text that must be saved as UTF-8");
        return Err(Error::unusable(place, problem));
    }
    match malformed.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten() {
        Some(offset) => Err(mistake(place, &text, offset, "the text is not valid UTF-8; save it as UTF-8")),
        None => Ok(text),
    }
}

/// The lines that are not blank, each with its offset and without the blanks at its end.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]);
    ends.filter_map(move |end| {
        let line = (start, text[start..end].trim_end());
        start = end + 1;
        (!line.1.is_empty()).then_some(line)
    })
}

/// An error at the line that holds `offset`.
pub(crate) fn mistake(place: &str, text: &str, offset: usize, problem: impl Display) -> Error {
    let before = &text[..offset];
    let line = 1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
    Error::Unusable { place: format!("{place}:{line}"), problem: problem.to_string() }
}

/// The start of a line, in backticks.
pub(crate) fn quoted(line: &str) -> String {
    match line.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("`{}…`", &line[..end]),
        None => format!("`{line}`"),
    }
}
