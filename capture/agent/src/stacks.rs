//! Numbers stack frames, and describes each in the journal the first time.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::fast::FixedState;
use jni_sys::jmethodID;

use crate::events::{self, FrameKey, Note};
use crate::jni::Jni;
use crate::journal;
use crate::jvmti::{Frame, Jvmti};

pub const INITIALIZER: &str = "<clinit>";
/// An initializer that takes this long keeps its callers, which cost a few hundredths of that.
pub const SLOW_NS: u64 = 800_000;
pub const MOST_CALLERS: usize = 2048;

/// How far the back end has moved the code of each initializer.
pub static INITIALIZER_SHIFT: AtomicU32 = AtomicU32::new(0);

/// Nothing calls into the JVM while holding it, since a thread inside the VM may wait for it.
static FRAMES: Mutex<Frames> = Mutex::new(Frames {
    keys: HashMap::with_hasher(FixedState::with_seed(0)),
    count: 0,
    new_initializers: Vec::new(),
});

struct Frames {
    /// By method id, which HotSpot never gives to another method, and offset.
    keys: HashMap<(usize, i64), FrameKey, FixedState>,
    count: FrameKey,
    /// The method of each frame in an initializer that the sampler has not asked for yet.
    new_initializers: Vec<usize>,
}

/// A frame in words.
#[derive(Default)]
pub struct Place {
    pub class: String,
    pub method: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub native: bool,
}

/// As a call site: `a.b.C.method(C.java:12)`.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class.replace('/', "."), self.method)?;
        match (&self.file, self.line) {
            _ if self.native => f.write_str("(Native Method)"),
            (None, _) => f.write_str("(Unknown Source)"),
            (Some(file), None) => write!(f, "({file})"),
            (Some(file), Some(line)) => write!(f, "({file}:{line})"),
        }
    }
}

fn frames() -> MutexGuard<'static, Frames> {
    FRAMES.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Frames {
    fn introduce(&mut self, place: &Place, location: Option<i64>) -> FrameKey {
        let offset = location.filter(|_| place.method == INITIALIZER);
        journal::note(Note::Frame(events::Frame {
            class: &place.class,
            method: &place.method,
            file: place.file.as_deref(),
            line: place.line,
            offset: offset
                .map(|offset| (offset as u32).saturating_sub(INITIALIZER_SHIFT.load(Ordering::Relaxed))),
            native: place.native,
        }));
        self.count += 1;
        self.count - 1
    }
}

/// For a frame that is known only in words.
pub fn new_key(place: &Place) -> FrameKey {
    frames().introduce(place, None)
}

/// Leaves out the frames that `describe` does not know.
pub fn keys(stack: &[Frame], mut describe: impl FnMut(Frame) -> Option<Place>) -> Vec<FrameKey> {
    let id = |frame: &Frame| (frame.method as usize, frame.location);
    let known: Vec<_> = {
        let frames = frames();
        stack.iter().map(|frame| frames.keys.get(&id(frame)).copied()).collect()
    };
    let mut introduce = |frame: &Frame| {
        let place = describe(*frame)?;
        let mut frames = frames();
        let key = frames
            .keys
            .get(&id(frame))
            .copied()
            .unwrap_or_else(|| frames.introduce(&place, Some(frame.location)));
        frames.keys.insert(id(frame), key);
        frames.new_initializers.extend((place.method == INITIALIZER).then_some(frame.method as usize));
        Some(key)
    };
    stack.iter().zip(known).filter_map(|(frame, key)| key.or_else(|| introduce(frame))).collect()
}

pub fn take_new_initializers() -> Vec<jmethodID> {
    frames().new_initializers.drain(..).map(|method| method as jmethodID).collect()
}

/// # Safety
/// The frame came from this JVM. JVMTI refuses a method whose class has been unloaded since.
pub unsafe fn describe(jvmti: Jvmti, jni: Jni, frame: Frame) -> Option<Place> {
    // SAFETY: by the caller's promise.
    jni.scoped(|| unsafe {
        let class = jvmti.declaring_class(frame.method)?;
        Some(Place {
            class: without_suffix(&jvmti.class_name(class)?).into(),
            method: jvmti.method_name(frame.method)?.0,
            file: jvmti.source_file(class),
            line: jvmti.line(frame),
            native: frame.location < 0,
        })
    })
}

/// JVMTI puts a dot, which no other name has, before the suffix of a hidden class.
pub fn without_suffix(name: &str) -> &str {
    name.split_once('.').map_or(name, |(name, _)| name)
}
