//! Versions 4 and 5: a header, and then threads, methods, blocks of records and a summary, each after a tag.
//!
//! The records have two layouts. One is that of `FlushEntriesFormatV2` in ART's `runtime/trace.cc`, from Android 15 QPR1
//! to 16. The other is the one that Perfetto's `art_method_v2_tokenizer.cc` reads, whose header has a counter's rate.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use super::{
    Input,
    calls::{ACTION, Calls, ENTER},
    text::Text,
};
use crate::trace::{Instant, TraceError};

const HEADER_BYTES: u64 = 32;
const THREAD: u8 = 0;
const METHOD: u8 = 1;
const RECORDS: u8 = 2;
const SUMMARY: u8 = 3;
/// A thread's buffer holds half a million words.
const LARGEST_BLOCK: u32 = 64 << 20;
const NANOSECONDS_PER_SECOND: u128 = 1_000_000_000;

#[derive(Clone, Copy)]
struct Layout {
    has_both_clocks: bool,
    /// Ticks in a second, in the layout that counts those.
    rate: Option<u64>,
}

/// `input` stands after the version.
pub(super) fn read(
    input: &mut Input<impl BufRead + Seek>,
    version: u16,
    text: &mut Text,
    calls: &mut Calls,
) -> Result<(), TraceError> {
    // In Android 15.0 a trace that does not stream begins with its text.
    if input.offset != 6 {
        return Err(TraceError::Version(version));
    }
    let (_start, _first_tick, rate, _) =
        (input.array::<8>()?, input.array::<8>()?, input.array()?, input.u16()?);
    let rate = Some(u64::from_le_bytes(rate)).filter(|&rate| rate > 0);
    let layout = Layout { has_both_clocks: version == 5, rate };

    // A method may be defined after its first call, and only the summary has the unit of time.
    match read_definitions(input, layout, text) {
        Err(TraceError::Damaged { .. }) if rate.is_none() => return Err(TraceError::Version(version)),
        Err(TraceError::Unreadable(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {}
        result => result?,
    }
    if rate.is_none() && !text.is_whole && text.threads.is_empty() {
        return Err(TraceError::Version(version));
    } else if rate.is_none() && !text.is_whole {
        return Err(input.damaged(
            "the summary at its end is missing, and with it the unit of its times; stop the trace before you copy it",
        ));
    }
    input.offset = input.file.seek(SeekFrom::Start(HEADER_BYTES))?;
    let mut block = Vec::new();
    while !input.file.fill_buf()?.is_empty() {
        match input.array::<1>()?[0] {
            THREAD => _ = (input.array::<4>()?, input.text()?),
            METHOD => _ = (input.array::<8>()?, input.text()?),
            RECORDS => {
                let (thread, length) = block_header(input)?;
                block.resize(length as usize, 0);
                input.fill(&mut block)?;
                let damaged = || input.damaged("a block ends inside a record");
                Block { bytes: &block, thread, layout }.read(text, calls)?.ok_or_else(damaged)?;
            }
            _ => break,
        }
    }
    Ok(())
}

fn read_definitions(
    input: &mut Input<impl BufRead>,
    layout: Layout,
    text: &mut Text,
) -> Result<(), TraceError> {
    loop {
        match input.array::<1>()?[0] {
            THREAD => text.add_thread(u32::from_le_bytes(input.array()?), input.text()?)?,
            METHOD => text.define_method(u64::from_le_bytes(input.array()?), &input.text()?)?,
            RECORDS => {
                let length = block_header(input)?.1;
                input.offset += io::copy(&mut input.file.by_ref().take(length.into()), &mut io::sink())?;
            }
            SUMMARY => {
                // Perfetto reads on to `*end`, whatever comes first.
                if layout.rate.is_none() {
                    input.u16()?;
                }
                return text.read(&mut input.file).map(drop);
            }
            _ => return Err(input.damaged("an entry is of no known kind")),
        }
    }
}

/// The thread and the length. ART cuts the count of records to 16 bits, so that is not used.
fn block_header(input: &mut Input<impl BufRead>) -> Result<(u32, u32), TraceError> {
    let (thread, _count, length) = (input.array()?, input.array::<3>()?, u32::from_le_bytes(input.array()?));
    match length {
        ..=LARGEST_BLOCK => Ok((u32::from_le_bytes(thread), length)),
        _ => Err(input.damaged("a block is longer than 64 MiB")),
    }
}

struct Block<'a> {
    bytes: &'a [u8],
    thread: u32,
    layout: Layout,
}

impl Block<'_> {
    /// A number in LEB128, and how many bits it had.
    fn bits(&mut self) -> Option<(u64, u32)> {
        let length = self.bytes.iter().take(10).position(|&byte| byte < 0x80)? + 1;
        let digits = self.bytes.split_off(..length)?;
        Some((
            digits.iter().rev().fold(0, |value, &byte| value << 7 | u64::from(byte & 0x7f)),
            7 * length as u32,
        ))
    }

    fn unsigned(&mut self) -> Option<u64> {
        self.bits().map(|(value, _)| value)
    }

    /// In two's complement, to be added with wrapping.
    fn signed(&mut self) -> Option<u64> {
        let (value, bits) = self.bits()?;
        let spare = 64_u32.saturating_sub(bits);
        Some(((value << spare) as i64 >> spare) as u64)
    }

    /// None if it ends inside a record.
    fn read(mut self, text: &Text, calls: &mut Calls) -> Result<Option<()>, TraceError> {
        // Each is a sum of differences: the method with its action, the wall time and the processor time.
        let mut sums = [0_u64; 3];
        let mut is_first = true;
        while !self.bytes.is_empty() {
            let record = match self.layout.rate {
                Some(rate) => self.counted_record(&mut sums, rate),
                None => self.timed_record(&mut sums, text, calls.sums(self.thread).filter(|_| is_first)),
            };
            let Some((method, action, at)) = record else { return Ok(None) };
            calls.add(self.thread, method, action, at, text)?;
            is_first = false;
        }
        calls.keep_sums(self.thread, sums);
        Ok(Some(()))
    }

    /// `earlier` has the sums at the end of the thread's last block, if this is the first record of one.
    fn timed_record(
        &mut self,
        sums: &mut [u64; 3],
        text: &Text,
        earlier: Option<[u64; 3]>,
    ) -> Option<(Option<u64>, u64, Instant)> {
        let (word, wall) = (self.signed()?, self.unsigned()?);
        let steps = [word, wall, if self.layout.has_both_clocks { self.unsigned()? } else { 0 }];
        // Where ART splits a block that is too long, the sums go on, and the first step alone is no method.
        let is_known = |word: u64| text.has_method(word & !ACTION);
        let goes_on = |earlier: &[u64; 3]| {
            wall < earlier[1] || (!is_known(word) && is_known(word.wrapping_add(earlier[0])))
        };
        *sums = earlier.filter(goes_on).unwrap_or(*sums);
        sums.iter_mut().zip(steps).for_each(|(sum, step)| *sum = sum.wrapping_add(step));
        let ns = |time: u64| time.saturating_mul(if text.is_in_nanoseconds { 1 } else { 1000 });
        let at = Instant { wall_ns: ns(sums[1]), cpu_ns: self.layout.has_both_clocks.then(|| ns(sums[2])) };
        Some((Some(sums[0] & !ACTION), sums[0] & ACTION, at))
    }

    /// An exit names no method. Perfetto skips the processor time, so its unit is not known.
    fn counted_record(
        &mut self,
        [method, ticks, _]: &mut [u64; 3],
        rate: u64,
    ) -> Option<(Option<u64>, u64, Instant)> {
        *ticks = ticks.wrapping_add(self.signed()?);
        if self.layout.has_both_clocks {
            self.signed()?;
        }
        let is_an_entry = *ticks & ACTION == ENTER;
        if is_an_entry {
            *method = method.wrapping_add(self.signed()?);
        }
        let wall_ns = u128::from(*ticks >> 2) * NANOSECONDS_PER_SECOND / u128::from(rate);
        let at = Instant { wall_ns: wall_ns.try_into().unwrap_or(u64::MAX), cpu_ns: None };
        Some((is_an_entry.then_some(*method), *ticks & ACTION, at))
    }
}
