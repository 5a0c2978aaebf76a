//! ART method traces, as `runtime/trace.cc` writes them. Versions 4 and 5 are in `blocks.rs`.
//!
//! In 2 and 3, a buffered trace is a text section and then the records. A streaming one begins with the records, defines each
//! method and thread among them, and ends with the text section.

mod blocks;
mod calls;
mod text;

use std::io::{self, BufRead, Read, Seek};

use super::{Instant, Trace, TraceError, TraceWarning};
use calls::{ACTION, Calls};
use text::Text;

const STREAMING: u16 = 0xF0;
const NEW_METHOD: u8 = 1;
const NEW_THREAD: u8 = 2;
const SUMMARY: u8 = 3;
/// The magic, the version, the offset of the records and the start time.
const HEADER_BYTES: usize = 16;

struct Input<R> {
    file: R,
    offset: u64,
}

impl<R: BufRead> Input<R> {
    fn fill(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        self.file.read_exact(bytes)?;
        self.offset += bytes.len() as u64;
        Ok(())
    }

    fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes).map(|()| bytes)
    }

    fn u16(&mut self) -> io::Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    /// Text after its 16-bit length.
    fn text(&mut self) -> io::Result<String> {
        let mut bytes = vec![0; self.u16()?.into()];
        self.fill(&mut bytes).map(|()| String::from_utf8_lossy(&bytes).into())
    }

    fn damaged(&self, problem: &str) -> TraceError {
        TraceError::Damaged { offset: self.offset, problem: problem.into() }
    }
}

pub(super) fn read(file: impl BufRead + Seek) -> Result<Trace, TraceError> {
    let (mut input, mut text, mut calls) = (Input { file, offset: 0 }, Text::default(), Calls::default());
    let is_whole = match read_into(&mut input, &mut text, &mut calls) {
        Err(TraceError::Unreadable(error)) if error.kind() == io::ErrorKind::UnexpectedEof => false,
        result => {
            result.map(|()| text.is_whole && text.records.is_none_or(|records| records <= calls.records))?
        }
    };
    let mut trace = Trace { backend: "art-trace", jvm: Some("ART".into()), ..Trace::default() };
    let warnings = [
        (calls.look_sampled(), TraceWarning::Sampled),
        (text.has_overflowed, TraceWarning::Overflowed),
        (!is_whole, TraceWarning::CutShort),
        (calls.open_initializers() > 0, TraceWarning::Unfinished(calls.open_initializers())),
        (text.is_processor_time, TraceWarning::ProcessorTimeOnly),
    ];
    trace.warnings =
        warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning).collect();
    calls.finish(&text, &mut trace);
    match trace.initializers() {
        0 if !is_whole => {
            Err(input
                .damaged("the file was cut short before any initializer; stop the trace before you copy it"))
        }
        0 => Err(TraceError::NoInitializer),
        _ => Ok(trace),
    }
}

fn read_into(
    input: &mut Input<impl BufRead + Seek>,
    text: &mut Text,
    calls: &mut Calls,
) -> Result<(), TraceError> {
    if input.file.fill_buf()?.starts_with(b"*") {
        input.offset += text.read(&mut input.file)?;
    }
    if input.array()? != *b"SLOW" {
        return Err(input.damaged("the records do not begin where the text ends; was it copied as text?"));
    }
    let version = input.u16()?;
    let (is_streaming, version) = (version & STREAMING == STREAMING, version & !STREAMING);
    match version {
        2 | 3 => {}
        4 | 5 => return blocks::read(input, version, text, calls),
        _ => return Err(TraceError::Version(version)),
    }
    let (first_record, _start) = (usize::from(input.u16()?), input.array::<8>()?);
    let (record_bytes, header_bytes) =
        if version == 3 { (input.u16()?.into(), HEADER_BYTES + 2) } else { (10, HEADER_BYTES) };
    let padding = first_record.checked_sub(header_bytes).filter(|_| record_bytes >= 10);
    input.fill(&mut vec![0; padding.ok_or_else(|| input.damaged("the header's sizes are too small"))?])?;

    let mut record = vec![0; record_bytes - 2];
    while !input.file.fill_buf()?.is_empty() {
        let thread = input.u16()?;
        if is_streaming && thread == 0 {
            match input.array::<1>()?[0] {
                NEW_METHOD => text.add_method(&input.text()?)?,
                NEW_THREAD => text.add_thread(input.u16()?.into(), input.text()?)?,
                SUMMARY => {
                    let length = u32::from_le_bytes(input.array()?);
                    return text.read(&mut input.file.by_ref().take(length.into())).map(drop);
                }
                _ => return Err(input.damaged("an entry is of no known kind")),
            }
            continue;
        }
        input.fill(&mut record)?;
        let word = |at: usize| record.as_chunks::<4>().0.get(at).copied().map(u32::from_le_bytes);
        let time = |at| word(at).map(|microseconds| u64::from(microseconds) * 1000);
        let at = match time(2) {
            Some(wall_ns) => Instant { wall_ns, cpu_ns: time(1) },
            None => Instant { wall_ns: time(1).unwrap_or(0), cpu_ns: None },
        };
        let method = u64::from(word(0).unwrap_or(0));
        calls.add(thread.into(), Some(method & !ACTION), method & ACTION, at, text)?;
    }
    Ok(())
}
