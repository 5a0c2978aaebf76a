//! What threads, classes and frames are called in the account.

use clinit_bytecode::{CompiledFrame, Mapping, Site};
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

    /// The first of these frames that the source has.
    pub fn frame(&self, from_innermost: &[Frame]) -> String {
        let compiled = |frame: &Frame| {
            CompiledFrame::new(frame.class.clone(), frame.method.clone(), None, None, frame.line)
        };
        let stack: Vec<_> = from_innermost.iter().map(compiled).collect();
        let original = self.mapping.and_then(|mapping| mapping.retrace(&stack).into_iter().next());
        let as_dumped = |site: &Site| stack.iter().position(|frame| frame.site == *site);
        match original {
            Some(site) if as_dumped(&site).is_none() => site.to_string(),
            site => from_innermost[site.as_ref().and_then(as_dumped).unwrap_or(0)].to_string(),
        }
    }

    /// A frame of a thread. If it has called an outline, the frame above it says which line it is at.
    pub fn frame_at(&self, thread: &Thread, depth: usize) -> String {
        let is_outline =
            |frame: &Frame| self.mapping.is_some_and(|it| it.is_outline(&frame.class, &frame.method));
        let above = depth.checked_sub(1).filter(|&above| is_outline(&thread.frames[above]));
        self.frame(&thread.frames[above.unwrap_or(depth)..])
    }

    /// Where a thread is, as its program's author would look for it.
    pub fn site(&self, thread: &Thread) -> Option<String> {
        let caller = thread.caller().or(thread.frames.first())?;
        Some(self.frame(&thread.frames[thread.frames.element_offset(caller)?..]))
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
