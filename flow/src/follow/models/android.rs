//! What an app needs of the platform that it lacks: the API level, ordinals, and the intents that start its components.

use clinit_bytecode::{MemberRef, Text};

use super::Site;
use crate::{
    Effect, Gap,
    follow::Interpreter,
    memory::{Nature, Value},
};

const INTENT: &str = "Landroid/content/Intent;";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// A method of an `Intent` or a `ComponentName`, whose contents are the class that it is for.
    Address,
    Send,
    /// `Enum`'s constructor, or `ordinal`, on which R8 compiles a `switch`.
    Ordinal,
}

pub(super) fn kind(class: &str, name: &str) -> Option<Kind> {
    if class == "java/lang/Enum" {
        return matches!(name, "<init>" | "ordinal").then_some(Kind::Ordinal);
    }
    match (class.strip_prefix("android/")?, name) {
        ("content/Intent" | "content/ComponentName", _) => Some(Kind::Address),
        (
            _,
            "startService"
            | "startForegroundService"
            | "bindService"
            | "startActivity"
            | "startActivityForResult"
            | "sendBroadcast"
            | "sendOrderedBroadcast",
        ) => Some(Kind::Send),
        _ => None,
    }
}

impl<'p> Interpreter<'p> {
    pub(in crate::follow) fn api_level_in(&self, field: MemberRef<'p>) -> Option<Value> {
        let level = self.scope.api_level.filter(|_| field.class == "android/os/Build$VERSION")?;
        match field.name.as_bytes() {
            b"SDK_INT" => Some(Value::Int(level)),
            b"SDK_INT_FULL" => Some(Value::Int(level.saturating_mul(100_000))),
            _ => None,
        }
    }

    pub(super) fn on_android(&mut self, kind: Kind, site: &Site<'_, 'p>) -> Option<Value> {
        if kind == Kind::Send {
            self.send(site.of_type(INTENT)?);
            return Some(Value::Unknown);
        }
        let receiver = site.receiver?;
        if kind == Kind::Ordinal {
            let field = self.types.signature(Text::new(b"<ordinal>"), Text::new(b"I"));
            site.of_type("I").into_iter().for_each(|ordinal| self.set_class_id(receiver, field, ordinal));
            return Some(self.class_id_of(receiver, field).map_or(Value::Unknown, Value::Int));
        }
        if ["<init>", "setClass", "setClassName", "setComponent"].iter().any(|&name| site.name() == name) {
            // An intent's constructor takes a string as an action.
            let takes_a_name =
                site.name() == "setClassName" || site.call.named.class == "android/content/ComponentName";
            let named = site
                .declared
                .last()
                .filter(|(declared, _)| takes_a_name && *declared == "Ljava/lang/String;");
            let copied = site.of_type(INTENT).or(site.of_type("Landroid/content/ComponentName;"));
            let copied = copied.map(|other| self.heap.element(other));
            let target = site.of_type("Ljava/lang/Class;").or(named.map(|&(_, name)| name)).or(copied);
            target.into_iter().for_each(|target| self.add_element(receiver, target));
        }
        let gives_itself = site.result == INTENT && !site.name().starts_with("get");
        Some(if gives_itself { receiver } else { Value::Unknown })
    }

    fn send(&mut self, intent: Value) {
        let targets = self.heap.element(intent);
        let class_of = |object| match self.heap[object].nature {
            Nature::Class(class) | Nature::String(_, Some(class)) => self.types.class(class),
            _ => None,
        };
        let classes: Vec<_> = self.heap.objects(targets).filter_map(class_of).collect();
        if classes.is_empty() {
            self.note_gap(Gap::Intent);
        }
        classes.into_iter().for_each(|class| self.note(Effect::Launch(class)));
    }
}
