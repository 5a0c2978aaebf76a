//! The text of a trace: its options, threads and methods.

use std::io::{BufRead, Read};

use foldhash::{HashMap, HashSet};

use crate::trace::{Caller, TraceError};

const LONGEST_LINE: u64 = 1 << 20;
const MOST_METHOD_BYTES: usize = 1 << 30;

#[derive(Default)]
pub(super) struct Text {
    /// Its `*end` has been read.
    pub is_whole: bool,
    pub has_overflowed: bool,
    pub is_processor_time: bool,
    /// How many there should be. A streaming trace does not say.
    pub records: Option<u64>,
    pub process: Option<u32>,
    pub threads: HashMap<u16, String>,
    pub initializers: HashSet<u32>,
    /// Each method's class, name, descriptor and source file, between tabs.
    methods: HashMap<u32, Box<str>>,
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
                    // Records have only the low half of an id.
                    let id_and_name = thread
                        .split_once('\t')
                        .and_then(|(id, name)| Some((id.parse::<u32>().ok()? as u16, name.into())));
                    self.threads.extend(id_and_name);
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
            Some(("pid", value)) => self.process = value.parse().ok(),
            None => {
                if let Ok(version @ (0 | 1 | 4..)) = option.parse() {
                    return Err(TraceError::Version(version));
                }
            }
            Some(_) => {}
        }
        Ok(())
    }

    pub fn add_method(&mut self, line: &str) -> Result<(), TraceError> {
        let Some((id, rest)) = line.trim_end().split_once('\t') else { return Ok(()) };
        let Ok(id) = u32::from_str_radix(id.trim_start_matches("0x"), 16) else { return Ok(()) };
        self.method_bytes += line.len() + 64;
        if self.method_bytes > MOST_METHOD_BYTES {
            return Err(TraceError::TooLarge("1 GiB of method names"));
        }
        if rest.split('\t').nth(1) == Some("<clinit>") {
            self.initializers.insert(id);
        }
        self.methods.insert(id, rest.into());
        Ok(())
    }

    pub fn method(&self, id: u32) -> Option<Caller> {
        let mut fields = self.methods.get(&id)?.split('\t').map(String::from);
        let (class, method) = (fields.next()?.replace('/', "."), fields.next()?);
        let (descriptor, file) =
            (fields.next().unwrap_or_default(), fields.next().filter(|file| !file.is_empty()));
        Some(Caller { class, method, descriptor, file, line: None })
    }
}
