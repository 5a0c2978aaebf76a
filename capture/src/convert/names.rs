//! Names that are unique, and that stay the same from run to run and from machine to machine.

use std::borrow::Cow;

use clinit_agent::events::Class;
use clinit_runtime::{ClassId, EventId, ScenarioBuilder, ThreadId, masked_urls};
use foldhash::{HashMap, HashMapExt};
use percent_encoding::percent_decode_str;

use super::{
    KILLER, READER,
    hierarchy::Hierarchy,
    timeline::{Timeline, What},
};

const LAMBDA: &str = "$$Lambda";
/// Ordinary classes that the JDK makes at run time, and numbers as it goes.
const NUMBERED: [&str; 4] = [
    "$Proxy",
    "GeneratedMethodAccessor",
    "GeneratedConstructorAccessor",
    "GeneratedSerializationConstructorAccessor",
];

/// The scenario's id for each class, thread and hand-over of a timeline.
pub struct Ids {
    pub classes: Vec<ClassId>,
    /// `None` for one of the JVM's own threads that took no part, and for one that is folded away.
    pub threads: Vec<Option<ThreadId>>,
    pub thread_names: Vec<Option<String>>,
    pub hand_overs: Vec<EventId>,
}

impl Ids {
    pub fn assign(timeline: &Timeline<'_>, hierarchy: &Hierarchy, builder: &mut ScenarioBuilder) -> Self {
        // Declared classes choose first, so that a copy that was only loaded does not take the plain name.
        let mut order: Vec<_> = (0..timeline.classes.len()).collect();
        order.sort_by_key(|&key| !hierarchy.is_declared(key));
        let mut names = Unique(HashMap::with_capacity(order.len()));
        let mut classes: Vec<_> = (order.into_iter())
            .map(|key| {
                let shape = timeline.classes[key].shape;
                let name = match shape.hidden {
                    true => names.numbered(&hidden_stem(shape.name), '$'),
                    false => names.plain(shape.name, '@'),
                };
                (key, builder.class(&name))
            })
            .collect();
        classes.sort_unstable_by_key(|&(key, _)| key);

        let mut names = Unique(HashMap::from_iter([(KILLER.into(), 1), (READER.into(), 1)]));
        let threads = timeline.threads.iter().enumerate().map(|(index, thread)| {
            let acts = thread.moments.iter().any(|moment| !matches!(moment.what, What::Tick | What::End));
            let fallback = if index == 0 { "main" } else { "(unnamed)" };
            let name = thread.name.filter(|name| !name.is_empty()).unwrap_or(fallback);
            let is_declared = index == 0 || acts || (thread.started_ns.is_some() && !thread.is_folded);
            is_declared.then(|| names.plain(masked_urls(name), '#'))
        });
        let threads: Vec<_> = threads.collect();

        let mut names = Unique(HashMap::new());
        let hand_overs = timeline.hand_overs.iter().map(|hand_over| {
            let [waker, waiter] = [hand_over.waker, hand_over.waiter]
                .map(|thread| threads[thread].as_deref().unwrap_or_default());
            builder.event(&names.numbered(&format!("{waker} wakes {waiter} "), '#'))
        });
        Self {
            hand_overs: hand_overs.collect(),
            threads: threads.iter().map(|name| Some(builder.thread(name.as_ref()?))).collect(),
            thread_names: threads.into_iter().map(|name| name.map(Cow::into_owned)).collect(),
            classes: classes.into_iter().map(|(_, id)| id).collect(),
        }
    }
}

/// The names taken, each with the last number given to a namesake.
struct Unique<'a>(HashMap<Cow<'a, str>, u32>);

impl<'a> Unique<'a> {
    fn plain(&mut self, name: impl Into<Cow<'a, str>>, separator: char) -> Cow<'a, str> {
        let name = name.into();
        if self.0.contains_key(&name) {
            return self.numbered(&name, separator);
        }
        self.0.insert(name.clone(), 1);
        name
    }

    fn numbered(&mut self, stem: &str, separator: char) -> Cow<'a, str> {
        loop {
            let number = self.0.entry(stem.to_owned().into()).or_default();
            *number += 1;
            let name = format!("{stem}{separator}{number}");
            if !self.0.contains_key(name.as_str()) {
                self.0.insert(name.clone().into(), 1);
                return name.into();
            }
        }
    }
}

/// JDK 17 numbers lambdas across the whole JVM, so that one more anywhere would rename all after it.
fn hidden_stem(name: &str) -> String {
    match name.rsplit_once(LAMBDA) {
        Some((host, _)) => format!("{host}{LAMBDA}"),
        None => format!("{name}$$Hidden"),
    }
}

pub fn is_generated(class: &Class<'_>) -> bool {
    let simple_name = class.name.rsplit('/').next().unwrap_or_default();
    let stem = simple_name.trim_end_matches(|c: char| c.is_ascii_digit());
    class.hidden || (stem.len() < simple_name.len() && NUMBERED.contains(&stem))
}

/// A module's name, a jar's file name, or a folder's last part with its slash.
pub fn source(location: &str) -> Cow<'_, str> {
    // Of a jar inside a jar, `jar:file:/app.jar!/lib/x.jar!/`, the inner one.
    let path = location.strip_suffix("!/").unwrap_or(location);
    // A remote one may have a token in its query, or a password before its host.
    let is_remote = path.contains("://") && !path.contains("file:");
    let path = if is_remote { path.split('?').next().unwrap_or(path) } else { path };
    let separators: &[char] = if is_remote { &['/', '@'] } else { &['/'] };
    let start = path.trim_end_matches('/').rfind(separators).map_or(0, |separator| separator + 1);
    percent_decode_str(&path[start..]).decode_utf8_lossy()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_has_no_path() {
        assert_eq!(source("java.base"), "java.base");
        assert_eq!(source("jrt:/jdk.compiler"), "jdk.compiler");
        assert_eq!(source("file:/opt/my%20app/my%20lib.jar"), "my lib.jar");
        assert_eq!(source("file:/opt/app/classes/"), "classes/");
        assert_eq!(source("jar:file:/opt/app.jar!/lib/inner.jar!/"), "inner.jar");
        assert_eq!(source("https://user:secret@host/"), "host/");
        assert_eq!(source("https://host/lib.jar?token=se/cret"), "lib.jar");
    }

    #[test]
    fn a_number_skips_names_that_are_taken() {
        let mut names = Unique(HashMap::new());
        assert_eq!(["a", "a#2", "a", "a#3"].map(|name| names.plain(name, '#')), ["a", "a#2", "a#3", "a#3#2"]);
    }
}
