//! System properties, environment variables and assertions, and the tests that code makes of them.
//!
//! A usual JVM has none set but its own. In any run, each is a value that depends on its being set.

use super::Site;
use crate::{
    Need,
    code::OBJECT,
    follow::Interpreter,
    memory::{Choice, Nature, Object, Value},
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Property,
    /// `Boolean.getBoolean`.
    Switch,
    /// `Integer.getInteger` and `Long.getLong`.
    Number,
    /// `Boolean.valueOf`.
    Box,
    Unbox,
    SetProperty,
    Environment,
    Assertions,
    SecurityManager,
    /// With `hashCode`, this is what a `switch` on a string compiles to.
    Equals,
    HashCode,
    ParseBoolean,
    /// Changes neither whether a setting is there, nor a value that is typed as the code expects it.
    Tidy,
}

pub(super) fn kind(class: &str, name: &str) -> Option<Kind> {
    Some(match (class.strip_prefix("java/lang/")?, name) {
        ("System", "getProperty") => Kind::Property,
        ("Boolean", "getBoolean") => Kind::Switch,
        ("Integer", "getInteger") | ("Long", "getLong") => Kind::Number,
        ("Boolean", "valueOf") => Kind::Box,
        ("Boolean", "booleanValue") | ("Integer", "intValue") | ("Long", "longValue") => Kind::Unbox,
        ("System", "setProperty") => Kind::SetProperty,
        ("System", "getenv") => Kind::Environment,
        ("Class", "desiredAssertionStatus") => Kind::Assertions,
        ("System", "getSecurityManager") => Kind::SecurityManager,
        ("String", "equals" | "equalsIgnoreCase") => Kind::Equals,
        ("String", "hashCode") => Kind::HashCode,
        ("Boolean", "parseBoolean") => Kind::ParseBoolean,
        ("String", "trim" | "strip" | "toLowerCase") => Kind::Tidy,
        _ => return None,
    })
}

/// A JVM, or a shell, sets these itself.
fn is_standard(kind: Kind, key: &str) -> bool {
    const PROPERTIES: [&str; 9] =
        ["java.", "os.", "user.", "file.", "line.", "path.", "sun.", "native.", "std"];
    match kind {
        Kind::Environment => ["PATH", "HOME", "USER", "LANG", "JAVA_HOME"].contains(&key),
        Kind::Property | Kind::Number => PROPERTIES.iter().any(|prefix| key.starts_with(prefix)),
        _ => false,
    }
}

impl<'p> Interpreter<'p> {
    pub(super) fn on_setting(&mut self, kind: Kind, site: &Site<'_, 'p>) -> Option<Value> {
        let first = site.argument(0);
        Some(match kind {
            Kind::Environment if self.walk.runs.is_none() => return None,
            Kind::Property | Kind::Switch | Kind::Environment => self.setting(kind, site),
            Kind::Number | Kind::Box | Kind::Unbox if self.walk.runs.is_none() => return None,
            Kind::Number => {
                let number = self.setting(kind, site);
                if site.declared.get(1).is_some_and(|(default, _)| !default.starts_with("L")) {
                    self.boxed(number)
                } else {
                    number
                }
            }
            Kind::Box if site.of_type("Z").is_some() => self.boxed(first),
            Kind::Box => {
                let parsed = self.on_setting(Kind::ParseBoolean, site)?;
                self.boxed(parsed)
            }
            Kind::Unbox => self.in_each_case(first, |it, boxed| match boxed {
                Value::One(object) if matches!(it.heap[object].nature, Nature::Container) => {
                    it.heap[object].contents
                }
                _ => Value::Unknown,
            }),
            Kind::SetProperty => {
                self.heap.own.set_properties.push(first);
                Value::Unknown
            }
            Kind::Assertions => self.unless_set(Need::Assertions, Value::Int(0)),
            Kind::SecurityManager => Value::NULL,
            Kind::Equals => {
                let sides = [first, site.argument(1)];
                let [usual, other] = sides.map(|side| self.text_of(self.heap.usual(side)));
                let is_equal = match (&usual, &other) {
                    (Some(a), Some(b)) if site.name() == "equals" => Some(a == b),
                    (Some(a), Some(b)) => Some(a.eq_ignore_ascii_case(b)),
                    (Some(_), None) if self.heap.usual(sides[1]) == Value::NULL => Some(false),
                    _ => None,
                };
                self.walk.visits.string_comparisons += u32::from(is_equal.is_some());
                match sides.map(|side| self.heap.choice(side)) {
                    [Some(choice), _] => self.tested(choice.need, is_equal, other.as_deref()),
                    [_, Some(choice)] => self.tested(choice.need, is_equal, usual.as_deref()),
                    _ => is_equal.map_or(Value::Unknown, |is| Value::Int(is.into())),
                }
            }
            Kind::HashCode => self.text_of(first).map_or(Value::Unknown, |text| {
                self.walk.visits.string_comparisons += 1;
                let text = clinit_bytecode::Text::new(&text).decode();
                Value::Int(
                    text.encode_utf16()
                        .fold(0_i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into())),
                )
            }),
            Kind::ParseBoolean if self.walk.runs.is_some() => {
                let usual = self.heap.usual(first);
                let is_true = self.text_of(usual).map(|text| text.eq_ignore_ascii_case(b"true"));
                let is_true = is_true.or((usual == Value::NULL).then_some(false));
                match self.heap.choice(first) {
                    Some(choice) => self.tested(choice.need, is_true, Some(b"true")),
                    None => Value::Int(is_true?.into()),
                }
            }
            Kind::Tidy if self.walk.runs.is_some() => {
                let is_tidy =
                    |text: &[u8]| text.trim_ascii() == text && !text.iter().any(u8::is_ascii_uppercase);
                self.text_of(self.heap.usual(first)).is_none_or(|text| is_tidy(&text)).then_some(first)?
            }
            Kind::ParseBoolean | Kind::Tidy => return None,
        })
    }

    /// Equal values share a box, as `Boolean.TRUE` is shared. A choice stays outside it.
    pub(in crate::follow) fn boxed(&mut self, primitive: Value) -> Value {
        self.in_each_case(primitive, |it, contents| {
            let Value::Int(number) = contents else { return Value::Unknown };
            let boxed =
                Object { contents, ..Object::new(it.types.named(OBJECT), Nature::Container, 0, false) };
            Value::One(*it.links.boxes.entry(number).or_insert_with(|| it.heap.allocate_lasting(boxed)))
        })
    }

    fn setting(&mut self, kind: Kind, site: &Site<'_, 'p>) -> Value {
        let is_set = self.heap.own.set_properties.contains(&site.argument(0));
        let key = self.text_of(site.argument(0)).map(|key| String::from_utf8_lossy(&key).into_owned());
        let key = match key {
            _ if is_set => return Value::Unknown,
            Some(key) if !is_standard(kind, &key) => self.words.of(&key),
            None if kind == Kind::Switch && !self.takes_every_path() => return Value::Int(0),
            _ => return Value::Unknown,
        };
        let need = match kind {
            Kind::Environment => Need::Environment(key, None),
            Kind::Switch => Need::Property(key, Some(self.words.of("true"))),
            _ => Need::Property(key, None),
        };
        self.unless_set(need, site.arguments.get(1).copied().unwrap_or(Value::NULL))
    }

    fn unless_set(&mut self, need: Need, usual: Value) -> Value {
        if self.takes_every_path() { self.heap.unless(need, usual) } else { usual }
    }

    /// The result of comparing a setting with `text`, and the value that would turn it round.
    fn tested(&mut self, need: Need, usual: Option<bool>, text: Option<&[u8]>) -> Value {
        let Some(usual) = usual else { return Value::Unknown };
        let opposite = match text.map(String::from_utf8_lossy) {
            Some(text) if !usual => Some(self.words.of(&text)),
            Some(text) if text == "true" => Some(self.words.of("false")),
            _ => None,
        };
        let need = match need {
            Need::Property(key, _) => Need::Property(key, opposite),
            Need::Environment(name, _) => Need::Environment(name, opposite),
            other => other,
        };
        self.heap.depends(Choice { need, usual: Value::Int(usual.into()), any: Value::Unknown })
    }
}
