//! Profiles that name their classes: ART's text rules, `preloaded-classes`, and the JVM's class list and log.

use indexmap::{IndexMap, IndexSet};

use super::{
    MethodFlags, ProfileKind,
    load_log::loaded_class,
    pattern::{Pattern, has_wildcard},
};
use crate::{
    Error,
    text_file::{self, quoted},
};

/// Each is tried on every class. The profiles of all of Jetpack together have about a thousand.
const MOST_WILDCARD_RULES: usize = 20_000;
/// Matching takes the rule's length times the name's.
const LONGEST_WILDCARD_RULE: usize = 4096;

/// The rules of a file, in its order. A repeated rule is kept once, with all its flags.
#[derive(Clone, Debug, Default)]
pub(super) struct Rules {
    /// Internal names, or for arrays descriptors.
    pub classes: IndexSet<Box<str>, foldhash::fast::RandomState>,
    /// By `La/b/C;->name(I)V`.
    pub methods: IndexMap<Box<str>, MethodFlags, foldhash::fast::RandomState>,
    pub wildcards: Vec<WildcardRule>,
}

#[derive(Clone, Debug)]
pub(super) struct WildcardRule {
    /// For a class's descriptor.
    pub class: Pattern,
    /// For a method's name and descriptor. A class rule has none.
    pub method: Option<(Pattern, MethodFlags)>,
}

pub(super) fn parse(place: &str, bytes: &[u8]) -> Result<(ProfileKind, Rules), Error> {
    let text = text_file::decode(place, bytes, "a profile")?;
    let kind = match lines(&text).find_map(|(_, line)| kind_shown_by(line)) {
        Some(kind) => kind,
        // Only a program on a JVM has all its classes in the unnamed package.
        None if lines(&text).any(|(_, line)| !line.starts_with('[')) => ProfileKind::ClassList,
        None => ProfileKind::Text,
    };
    let expected = match kind {
        ProfileKind::Preloaded => "a line of a preloaded-classes list",
        ProfileKind::ClassList => "a line of a JVM class list",
        _ => "a profile rule",
    };
    let mut rules = Rules::default();
    for (offset, line) in lines(&text) {
        rules.add(kind, line).map_err(|problem| {
            text_file::mistake(place, &text, offset, format!("{} is not {expected}: {problem}", quoted(line)))
        })?;
    }
    Ok((kind, rules))
}

/// Whether the first line that shows a kind is a sound one of that kind.
pub(super) fn begins_like_one(bytes: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let first = lines(&text).find_map(|(_, line)| Some((kind_shown_by(line)?, line)));
    first.is_some_and(|(kind, line)| Rules::default().add(kind, line).is_ok())
}

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text_file::lines(text).map(|(offset, line)| (offset, without_comment(line)));
    lines.filter(|(_, line)| !line.is_empty())
}

fn without_comment(line: &str) -> &str {
    let starts_word = |&(at, _): &(usize, &str)| at == 0 || line[..at].ends_with(char::is_whitespace);
    line.match_indices('#').find(starts_word).map_or(line, |(at, _)| &line[..at]).trim()
}

/// None for a line that several kinds could have: an array, or a class in no package.
fn kind_shown_by(line: &str) -> Option<ProfileKind> {
    let name = line.split_whitespace().next()?;
    if loaded_class(line).is_some_and(|class| is_class_name(class, '.')) {
        Some(ProfileKind::LoadLog)
    } else if line.starts_with('[') {
        None
    } else if line.starts_with('@') || line.contains(" id:") {
        Some(ProfileKind::ClassList)
    } else if line.contains("->") || name.contains([';', '{', '*', '?']) {
        Some(ProfileKind::Text)
    } else if name.contains('/') {
        Some(ProfileKind::ClassList)
    } else {
        name.contains('.').then_some(ProfileKind::Preloaded)
    }
}

/// Whether `name` is words with `separator` between them.
fn is_class_name(name: &str, separator: char) -> bool {
    let is_foreign = |c: char| c.is_whitespace() || c.is_control() || "./;[(),:<>\"#*?".contains(c);
    name.split(separator).all(|word| !word.is_empty() && !word.contains(is_foreign))
}

fn is_array(name: &str, separator: char) -> bool {
    let element = name.trim_start_matches('[');
    let class = element.strip_prefix('L').and_then(|rest| rest.strip_suffix(';'));
    element.len() < name.len()
        && class.map_or(element.len() == 1 && "ZBCSIJFD".contains(element), |c| is_class_name(c, separator))
}

/// What follows the type at the start of `types`.
fn after_type(types: &str) -> Option<&str> {
    let element = types.trim_start_matches('[');
    match element.strip_prefix('L') {
        Some(class) => class.split_once(';').filter(|(name, _)| !name.is_empty()).map(|(_, rest)| rest),
        None => element.strip_prefix(['Z', 'B', 'C', 'S', 'I', 'J', 'F', 'D']),
    }
}

fn is_signature(parameters: &str, result: &str) -> bool {
    std::iter::successors(Some(parameters), |rest| after_type(rest)).last() == Some("")
        && (result == "V" || after_type(result) == Some(""))
}

impl Rules {
    fn add(&mut self, kind: ProfileKind, line: &str) -> Result<(), String> {
        match kind {
            ProfileKind::Preloaded => self.add_preloaded(line),
            ProfileKind::ClassList => self.add_listed(line),
            ProfileKind::LoadLog => {
                // The name of a lambda or another hidden class has a slash, and is in no file.
                let class = loaded_class(line).filter(|class| is_class_name(class, '.'));
                self.classes.extend(class.map(|class| class.replace('.', "/").into()));
                Ok(())
            }
            _ => self.add_rule(line),
        }
    }

    fn add_preloaded(&mut self, line: &str) -> Result<(), String> {
        if !is_class_name(line, '.') && !is_array(line, '.') {
            return Err("write one class on each line, such as `java.util.Map$Entry`".into());
        }
        self.classes.insert(line.replace('.', "/").into());
        Ok(())
    }

    /// A line is `NAME [id: N [super: N] [interfaces: N...] [source: PATH]]`. One with `@` is about lambda forms
    /// or constant pools, and loads no class of its own.
    fn add_listed(&mut self, line: &str) -> Result<(), String> {
        if line.starts_with('@') {
            return Ok(());
        }
        let mut words = line.split_whitespace();
        let name = words.next().unwrap_or_default();
        if !is_class_name(name, '/') && !is_array(name, '/') {
            return Err("it must begin with a class, such as `java/util/Map$Entry`".into());
        }
        let is_known = |word: &&str| {
            matches!(*word, "id:" | "super:" | "interfaces:") || word.bytes().all(|b| b.is_ascii_digit())
        };
        if words.take_while(|word| *word != "source:").any(|word| !is_known(&word)) {
            return Err("only `id:`, `super:`, `interfaces:` and `source:` may follow the class".into());
        }
        self.classes.insert(name.into());
        Ok(())
    }

    /// A rule is `[{ANNOTATION}] CLASS` or `[{ANNOTATION}] FLAGS CLASS->METHOD [+INLINE CACHES]`, without spaces.
    fn add_rule(&mut self, line: &str) -> Result<(), String> {
        let line = match line.strip_prefix('{') {
            Some(annotated) => annotated.split_once('}').ok_or("its `{` is not closed")?.1,
            None => line,
        };
        if is_array(line, '/') {
            self.classes.insert(line.into());
            return Ok(());
        }
        let rule = line.trim_start_matches(['H', 'S', 'P']);
        let letters = line[..line.len() - rule.len()].chars();
        let flags = letters.filter_map(MethodFlags::of_letter).reduce(|all, flag| all | flag);
        let (class, method) = rule.split_once("->").map_or((rule, None), |(c, method)| (c, Some(method)));
        if !is_class_rule(class) {
            return Err(match line.contains(" -> ") {
                true => "this looks like a mapping, which --mapping takes",
                false => "after any of the flags H, S and P comes a class, such as `Lcom/example/Main;`",
            }
            .into());
        }
        // profman takes a method without flags to be hot.
        let method_flags = flags.unwrap_or(MethodFlags::HOT);
        match method {
            None if flags.is_some() => Err("a class takes no flags; remove them, or add a method".into()),
            None => self.add_class(class),
            // profman's spelling of a class with all its methods.
            Some("*") => self
                .add_class(class)
                .and_then(|()| self.add_wildcard(class, Some(("**(**)**", method_flags)))),
            Some(method) => self.add_method(class, method, method_flags),
        }
    }

    fn add_class(&mut self, descriptor: &str) -> Result<(), String> {
        if has_wildcard(descriptor) {
            return self.add_wildcard(descriptor, None);
        }
        self.classes.insert(descriptor[1..descriptor.len() - 1].into());
        Ok(())
    }

    fn add_method(&mut self, class: &str, method: &str, flags: MethodFlags) -> Result<(), String> {
        const SHAPE: &str =
            "a method has a name, parameters and a result, such as `run(ILjava/lang/String;)V`";
        let (name, rest) = method.split_once('(').ok_or(SHAPE)?;
        let (parameters, rest) = rest.split_once(')').ok_or(SHAPE)?;
        // Inline caches say which receivers a call met. Nothing here needs them.
        let result = rest.split_once('+').map_or(rest, |(result, _)| result);
        let method = &method[..method.len() - rest.len() + result.len()];
        if name.is_empty() || name.contains([';', ')']) || result.is_empty() || result.contains(' ') {
            return Err(SHAPE.into());
        }
        if !has_wildcard(&method[name.len()..]) && !is_signature(parameters, result) {
            return Err(SHAPE.into());
        }
        if has_wildcard(class) || has_wildcard(method) {
            return self.add_wildcard(class, Some((method, flags)));
        }
        let known = self.methods.entry([class, "->", method].concat().into()).or_default();
        *known = *known | flags;
        Ok(())
    }

    fn add_wildcard(&mut self, class: &str, method: Option<(&str, MethodFlags)>) -> Result<(), String> {
        if self.wildcards.len() == MOST_WILDCARD_RULES {
            return Err(format!("the limit is {MOST_WILDCARD_RULES} rules with wildcards"));
        }
        if class.len() + method.map_or(0, |(method, _)| method.len()) > LONGEST_WILDCARD_RULE {
            return Err(format!("the limit for a rule with wildcards is {LONGEST_WILDCARD_RULE} bytes"));
        }
        let method = method.map(|(method, flags)| (Pattern::new(method), flags));
        self.wildcards.push(WildcardRule { class: Pattern::new(class), method });
        Ok(())
    }
}

/// A wildcard may stand for the `L` or the `;` too.
fn is_class_rule(class: &str) -> bool {
    let (Some(first), Some(last)) = (class.chars().next(), class.chars().next_back()) else { return false };
    let name = class.strip_suffix(';').unwrap_or(class);
    "L*?".contains(first) && ";*?".contains(last) && name != "L" && !name.contains(['.', ';', '(', ')'])
}
