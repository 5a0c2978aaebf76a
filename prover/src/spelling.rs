//! Untrusted names as Java source. All of it is ASCII, so that no encoding can change its meaning.

use std::fmt::Write;

const RESERVED: &str = "_ abstract assert boolean break byte case catch char class const continue default do double \
    else enum extends false final finally float for goto if implements import instanceof int interface long native \
    new null package private protected public return short static strictfp super switch synchronized this throw \
    throws transient true try void volatile while";

/// An identifier, or several with dots between them.
pub(crate) fn name(dotted: &str) -> Result<String, String> {
    let is_identifier = |word: &str| {
        word.starts_with(|first: char| !first.is_numeric())
            && word.chars().all(|each| each.is_alphanumeric() || each == '_' || each == '$')
            && !RESERVED.split(' ').any(|reserved| reserved == word)
    };
    if dotted.split('.').all(is_identifier) {
        Ok(escaped(dotted))
    } else {
        Err(format!("Java cannot spell the name {}", literal(dotted)))
    }
}

/// The name of a field or method.
pub(crate) fn member(word: &str) -> Result<String, String> {
    if word.contains('.') { Err(format!("{word:?} is no member")) } else { name(word) }
}

/// With commas between them.
pub(crate) fn literals<'t>(texts: impl IntoIterator<Item = &'t String>) -> String {
    Vec::from_iter(texts.into_iter().map(|text| literal(text))).join(", ")
}

pub(crate) fn literal(text: &str) -> String {
    format!("\"{}\"", escaped(text))
}

pub(crate) fn literal_or_null(text: Option<&str>) -> String {
    text.map_or("null".into(), literal)
}

/// Text for a `//` comment. It has no backslash, since javac reads Unicode escapes in comments too.
pub(crate) fn comment(text: &str) -> String {
    let safe = |each| if matches!(each, ' '..='~') && each != '\\' { each } else { '?' };
    text.replace('…', "...").chars().map(safe).collect()
}

/// A Unicode escape is read before anything else, so it cannot stand for a quote or a line's end.
fn escaped(text: &str) -> String {
    let mut out = String::new();
    for unit in text.encode_utf16() {
        _ = match u8::try_from(unit) {
            Ok(byte @ (b'"' | b'\\' | ..b' ' | 0x7f)) => write!(out, "\\{byte:03o}"),
            Ok(byte @ ..0x7f) => out.write_char(byte.into()),
            _ => write!(out, "\\u{unit:04x}"),
        };
    }
    out
}

/// The test's class for a finding's id, such as `Cycle_a_b_C`. Where that loses something, a hash keeps it apart.
pub(crate) fn test_class(id: &str) -> String {
    const LONGEST: usize = 120;
    let (hazard, place) = id.split_once(':').unwrap_or(("finding", id));
    let capitalized =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect();
    let words: Vec<String> = hazard.split('-').map(capitalized).collect();
    let plain = |each: char| if each.is_ascii_alphanumeric() { each } else { '_' };
    let mut class: String = format!("{}_{place}", words.concat()).chars().map(plain).take(LONGEST).collect();
    if class.len() == LONGEST || place.contains(|each: char| !each.is_ascii_alphanumeric() && each != '.') {
        let fnv =
            id.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        _ = write!(class, "_{fnv:08x}");
    }
    class
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leaves_its_place() {
        for bad in ["", "a..b", "a.class", "1a", "a b", "a;b()", "a\\u0022", "box-impl", "a\nb"] {
            assert!(name(bad).is_err(), "{bad}");
        }
        assert_eq!(name("a.Größe$1").unwrap(), "a.Gr\\u00f6\\u00dfe$1");
        assert_eq!(literal("\"\\u0022\n😀"), r#""\042\134u0022\012\ud83d\ude00""#);
        assert_eq!(comment("a\\u000a\r\nb(…)"), "a?u000a??b(...)");
    }

    #[test]
    fn each_finding_has_a_file_of_its_own() {
        assert_eq!(test_class("early-read:a.b.C"), "EarlyRead_a_b_C");
        assert_ne!(test_class("cycle:a.B$C"), test_class("cycle:a.B_C"));
        assert!(test_class("cycle:../../x y").starts_with("Cycle_______x_y_"));
        assert!(test_class(&format!("task:{}", "a".repeat(999))).len() < 130);
    }
}
