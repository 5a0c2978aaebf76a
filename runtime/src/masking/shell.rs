//! Cuts a line of shell into its words, and keeps the text of each.

pub enum Token<'a> {
    /// Spaces, or the sign of a redirection.
    Gap(&'a str),
    /// What ends one command, such as `;` or `|`.
    Separator(&'a str),
    /// As it was typed, and without its quotes.
    Word { text: &'a str, word: String },
    /// All the rest, from a comment, a here-document or an open quote on.
    Opaque,
}

const GAPS: [char; 4] = [' ', '\t', '<', '>'];
const SEPARATORS: [char; 6] = [';', '&', '|', '(', ')', '\n'];

pub fn tokens(mut rest: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while !rest.is_empty() {
        if rest.starts_with("<<") || rest.starts_with('#') {
            tokens.push(Token::Opaque);
            break;
        }
        let length = match ["\\\n", ">&", "<&", "&>"].iter().find(|gap| rest.starts_with(**gap)) {
            Some(gap) => gap.len(),
            None => usize::from(rest.starts_with(GAPS)),
        };
        let token;
        (token, rest) = if length > 0 {
            (Token::Gap(&rest[..length]), &rest[length..])
        } else if rest.starts_with(SEPARATORS) {
            (Token::Separator(&rest[..1]), &rest[1..])
        } else {
            let (text, rest) = rest.split_at(word_length(rest));
            (word(text), rest)
        };
        tokens.push(token);
    }
    tokens
}

fn word(text: &str) -> Token<'_> {
    match shlex::split(text) {
        // The spaces of a substitution do not end its word.
        Some(parts) => Token::Word { text, word: parts.join(" ") },
        None => Token::Opaque,
    }
}

fn word_length(text: &str) -> usize {
    // The closing signs that are awaited, innermost last.
    let (mut open, mut chars, mut previous) = (Vec::new(), text.char_indices(), ' ');
    while let Some((at, c)) = chars.next() {
        match (open.last(), c) {
            (Some(&closing), _) if c == closing => _ = open.pop(),
            (Some('\''), _) => {}
            (_, '\\') => _ = chars.next(),
            (_, '(') if previous == '$' => open.push(')'),
            (_, '{') if previous == '$' => open.push('}'),
            (_, '"' | '`') | (None | Some(')'), '\'') => open.push(c),
            (None, _) if GAPS.contains(&c) || SEPARATORS.contains(&c) => return at,
            _ => {}
        }
        previous = c;
    }
    text.len()
}
