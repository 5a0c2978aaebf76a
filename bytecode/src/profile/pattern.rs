//! The wildcards of a text profile, as profgen reads them.

/// Text with `?` for one character of a word, `*` for any part of one name, and `**` for any run of names.
#[derive(Clone, Debug)]
pub(super) struct Pattern {
    /// What comes before the first wildcard. It rules out nearly every name at once.
    prefix: String,
    parts: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Part {
    Exactly(char),
    One,
    WithinName,
    AcrossNames,
}

pub(super) fn has_wildcard(text: &str) -> bool {
    memchr::memchr2(b'*', b'?', text.as_bytes()).is_some()
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        let (prefix, rest) = text.split_at(text.find(['*', '?']).unwrap_or(text.len()));
        let mut parts = Vec::new();
        for c in rest.chars() {
            match (c, parts.last_mut()) {
                ('*', Some(last @ (Part::WithinName | Part::AcrossNames))) => *last = Part::AcrossNames,
                ('*', _) => parts.push(Part::WithinName),
                ('?', _) => parts.push(Part::One),
                _ => parts.push(Part::Exactly(c)),
            }
        }
        Self { prefix: prefix.into(), parts }
    }

    /// Follows every way of matching at once, so no pattern can make it backtrack.
    pub fn matches(&self, text: &str) -> bool {
        let Some(rest) = text.strip_prefix(&self.prefix) else { return false };
        // `reached[n]`: the first n parts can match the text so far.
        let mut reached = vec![false; self.parts.len() + 1];
        reached[0] = true;
        self.skip_stars(&mut reached);
        for c in rest.chars() {
            reached[self.parts.len()] = false;
            for (n, part) in self.parts.iter().enumerate().rev() {
                let goes_on = std::mem::take(&mut reached[n]) && part.takes(c);
                reached[n + usize::from(!part.repeats())] |= goes_on;
            }
            if !reached.contains(&true) {
                return false;
            }
            self.skip_stars(&mut reached);
        }
        reached[self.parts.len()]
    }

    fn skip_stars(&self, reached: &mut [bool]) {
        for (n, part) in self.parts.iter().enumerate() {
            reached[n + 1] |= reached[n] && part.repeats();
        }
    }
}

impl Part {
    fn repeats(self) -> bool {
        matches!(self, Self::WithinName | Self::AcrossNames)
    }

    fn takes(self, c: char) -> bool {
        match self {
            Self::Exactly(wanted) => c == wanted,
            Self::One => !"()/;$-".contains(c),
            Self::WithinName => !"()/;".contains(c),
            Self::AcrossNames => !"()".contains(c),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn each_wildcard_stops_where_profgen_stops_it() {
        for (pattern, text, expected) in [
            ("La/*;", "La/B$C;", true),
            ("La/*;", "La/b/C;", false),
            ("La/*", "La/B;", false),
            ("La/**", "La/b/C;", true),
            ("La/**;", "Lab/C;", false),
            ("L**/R$*;", "La/b/R$id;", true),
            ("La/?;", "La/é;", true),
            ("La/?;", "La/;", false),
            ("La/B?C;", "La/B$C;", false),
            ("get*(*)I", "get(IJ)I", true),
            ("get*(*)I", "getX(La;)I", false),
            ("**(**)**", "<init>(La/B;[I)V", true),
            ("**()V", "run(I)V", false),
        ] {
            assert_eq!(Pattern::new(pattern).matches(text), expected, "{pattern} on {text}");
        }
    }

    #[test]
    fn many_stars_do_not_backtrack() {
        assert!(!Pattern::new(&format!("{}b", "**a".repeat(100))).matches(&"a".repeat(1000)));
    }
}
