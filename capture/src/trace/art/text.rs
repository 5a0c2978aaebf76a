//! The text of a trace: its options, threads and methods.

use std::io::{BufRead, Read};

use clinit_bytecode::CompiledFrame;
use foldhash::{HashMap, HashSet};

use crate::trace::TraceError;

const LONGEST_LINE: u64 = 1 << 20;
pub(super) const MOST_THREADS: usize = 100_000;
const MOST_METHOD_BYTES: usize = 1 << 30;

#[derive(Default)]
pub(super) struct Text {
    /// Its `*end` has been read.
    pub is_whole: bool,
    pub has_overflowed: bool,
    pub is_processor_time: bool,
    pub is_in_nanoseconds: bool,
    /// How many there should be. A streaming trace does not say.
    pub records: Option<u64>,
    pub process: Option<u32>,
    pub threads: HashMap<u32, String>,
    pub initializers: HashSet<u64>,
    /// Each method's class, name, descriptor and source file, between tabs.
    methods: HashMap<u64, Box<str>>,
    method_bytes: usize,
}

impl Text {
    /// Reads up to `*end`, and says how many bytes that was.
    pub fn read(&mut self, file: &mut impl BufRead) -> Result<u64, TraceError> {
        let (mut bytes, mut section, mut length) = (Vec::new(), String::new(), 0);
        while !self.is_whole && file.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes)? > 0 {
            let line = String::from_utf8_lossy(&bytes);
            match (&*section, line.trim_end_matches(['\r', '\n'])) {
                (_, "*end") => self.is_whole = true,
                (_, heading @ ("*version" | "*threads" | "*methods")) => section = heading.into(),
                ("*methods", method) => self.add_method(method)?,
                ("*threads", thread) => {
                    // The records of a trace with this section have only the low half of an id.
                    if let Some((Ok(id), name)) =
                        thread.split_once('\t').map(|(id, name)| (id.parse::<u32>(), name))
                    {
                        self.add_thread(id & 0xFFFF, name.into())?;
                    }
                }
                (_, option) => self.set(option)?,
            }
            length += bytes.len() as u64;
            bytes.clear();
        }
        Ok(length)
    }

    fn set(&mut self, option: &str) -> Result<(), TraceError> {
        match option.split_once('=') {
            Some(("data-file-overflow", value)) => self.has_overflowed = value == "true",
            Some(("clock", value)) => self.is_processor_time = value == "thread-cpu",
            Some(("num-method-calls", value)) => self.records = value.parse().ok(),
            Some(("elapsed-time-nsec", _)) => self.is_in_nanoseconds = true,
            Some(("pid", value)) => self.process = value.parse().ok(),
            None => {
                if let Ok(version @ (0 | 1 | 6..)) = option.parse() {
                    return Err(TraceError::Version(version));
                }
            }
            Some(_) => {}
        }
        Ok(())
    }

    pub fn add_thread(&mut self, id: u32, name: String) -> Result<(), TraceError> {
        self.threads.insert(id, name);
        (self.threads.len() <= MOST_THREADS).then_some(()).ok_or(TraceError::TooLarge("100,000 threads"))
    }

    /// A line that begins with the method's id.
    pub fn add_method(&mut self, line: &str) -> Result<(), TraceError> {
        let Some((id, rest)) = line.split_once('\t') else { return Ok(()) };
        u64::from_str_radix(id.trim_start_matches("0x"), 16).map_or(Ok(()), |id| self.define_method(id, rest))
    }

    pub fn define_method(&mut self, id: u64, rest: &str) -> Result<(), TraceError> {
        let rest = rest.trim_end();
        self.method_bytes += rest.len() + 64;
        if self.method_bytes > MOST_METHOD_BYTES {
            return Err(TraceError::TooLarge("1 GiB of method names"));
        }
        if rest.split('\t').nth(1) == Some("<clinit>") {
            self.initializers.insert(id);
        }
        self.methods.insert(id, rest.into());
        Ok(())
    }

    pub fn has_method(&self, id: u64) -> bool {
        self.methods.contains_key(&id)
    }

    pub fn method(&self, id: u64) -> Option<CompiledFrame> {
        let mut fields = self.methods.get(&id)?.split('\t').map(String::from);
        let (class, method) = (fields.next()?.replace('/', "."), fields.next()?);
        let (descriptor, file) = (fields.next(), fields.next());
        Some(CompiledFrame::new(class, method, descriptor, file, None))
    }
}
