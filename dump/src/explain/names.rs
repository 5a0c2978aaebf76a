//! What threads, classes and frames are called in the account.

use clinit_bytecode::Mapping;
use itertools::Itertools;

use super::{evidence::ThreadIndex, locks};
use crate::{
    Dump,
    frame::Frame,
    model::{State, Thread},
};

pub struct Names<'a> {
    threads: Vec<String>,
    mapping: Option<&'a Mapping>,
}

impl<'a> Names<'a> {
    pub fn new(dump: &Dump, mapping: Option<&'a Mapping>) -> Self {
        let uses = dump.threads.iter().counts_by(|thread| &thread.name);
        let label = |(thread, position): (&Thread, u64)| {
            let id = thread.id.unwrap_or(position);
            match (&*thread.name, uses[&thread.name]) {
                ("", _) => format!("#{id}"),
                (name, 1) => name.into(),
                (name, _) => format!("{name} #{id}"),
            }
        };
        Self { threads: dump.threads.iter().zip(1..).map(label).collect(), mapping }
    }

    pub fn thread(&self, thread: ThreadIndex) -> &str {
        &self.threads[thread]
    }

    pub fn class(&self, class: &str) -> String {
        self.mapping.map_or(class, |mapping| mapping.class(class)).into()
    }

    pub fn frame(&self, frame: &Frame) -> String {
        let original =
            self.mapping.and_then(|mapping| mapping.site(&frame.class, &frame.method, None, frame.line));
        original.map_or_else(|| frame.to_string(), |site| site.to_string())
    }

    /// Where a thread is, as its program's author would look for it.
    pub fn site(&self, thread: &Thread) -> Option<String> {
        thread.caller().or(thread.frames.first()).map(|frame| self.frame(frame))
    }

    /// The class of the lock or event that a thread waits for. The JDK's inner classes go by the one that was called.
    pub fn awaited_object(&self, thread: &Thread, mirror_of: Option<&String>) -> Option<String> {
        let called =
            thread.platform_frames().filter(|frame| frame.class.starts_with("java.util.concurrent.")).last();
        match (&thread.awaited, thread.state == State::Blocked) {
            (Some(object), is_monitor) if is_monitor || called.is_none() => {
                Some(match object.mirror_of.as_ref().or(mirror_of) {
                    Some(class) => format!("{}.class", self.class(class)),
                    None => self.class(locks::lock_class(&object.class).unwrap_or(&object.class)),
                })
            }
            (None, true) => None,
            _ => locks::awaited_lock_class(thread)
                .map(String::from)
                .or(called.map(|frame| frame.class.clone())),
        }
    }
}
