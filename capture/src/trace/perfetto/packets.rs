//! A trace is a list of packets, some of which hold further packets, compressed.

use std::io::{self, BufRead, BufReader, Read, Seek};

use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use prost::{Message, bytes::Bytes};

use super::proto::Packet;
use crate::trace::TraceError;

/// Field 1, with a length.
pub(super) const PACKET_TAG: u8 = 0x0a;
pub(super) const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const LARGEST_PACKET: u64 = 32 << 20;
/// Just over what deflate can reach. Real packets shrink to a tenth or so.
const MOST_INFLATION: u64 = 1100;

/// Takes a packet and its length, once inflated.
pub(super) type Visit<'v> = dyn FnMut(Packet, u64) -> Result<(), TraceError> + 'v;

/// Reads the file from its start, and says whether it ends where a packet does.
pub(super) fn read(file: &mut (impl BufRead + Seek), visit: &mut Visit<'_>) -> Result<bool, TraceError> {
    file.rewind()?;
    let result = match file.fill_buf()? {
        [] => return Err(damaged(0, "the file is empty")),
        start if start.starts_with(ZIP_MAGIC) => return Err(TraceError::Zipped),
        start if start.starts_with(GZIP_MAGIC) => {
            each(&mut BufReader::new(MultiGzDecoder::new(file)), None, visit)
        }
        [PACKET_TAG, ..] => each(file, None, visit),
        _ => return Err(TraceError::UnknownFormat),
    };
    match result {
        Err(TraceError::Unreadable(error)) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(false),
        result => result.map(|()| true),
    }
}

/// Text may begin with a line feed, which is the tag too, but hardly with two valid packets.
pub(super) fn begins_with_two(mut start: &[u8]) -> bool {
    let mut packets = 0;
    _ = each(&mut start, None, &mut |_, length| {
        packets += 1;
        if packets < 2 && length > 0 { Ok(()) } else { Err(TraceError::UnknownFormat) }
    });
    packets == 2
}

pub(super) fn damaged(offset: u64, problem: &str) -> TraceError {
    TraceError::Damaged { offset, problem: problem.into() }
}

/// Packets that were compressed have the offset of the one `around` them.
fn each(input: &mut dyn BufRead, around: Option<u64>, visit: &mut Visit<'_>) -> Result<(), TraceError> {
    let mut next_offset = 0;
    while !input.fill_buf()?.is_empty() {
        let offset = around.unwrap_or(next_offset);
        let mut header = input.take(6).bytes();
        if header.next().transpose()? != Some(PACKET_TAG) {
            return Err(damaged(offset, "no packet begins there; was it copied as text?"));
        }
        let (mut length, mut digits) = (0, 0);
        loop {
            let byte = header.next().transpose()?.ok_or(io::Error::from(io::ErrorKind::UnexpectedEof))?;
            (length, digits) = (length | u64::from(byte & 0x7f) << (7 * digits), digits + 1);
            if length > LARGEST_PACKET || (digits == 5 && byte >= 0x80) {
                return Err(damaged(offset, "a packet is longer than the limit of 32 MiB"));
            } else if byte < 0x80 {
                break;
            }
        }
        let mut bytes = vec![0; length as usize];
        input.read_exact(&mut bytes)?;
        next_offset += 1 + digits + length;
        let packet =
            Packet::decode(Bytes::from(bytes)).map_err(|_| damaged(offset, "a packet is not valid"))?;
        if packet.deflated.is_none() && packet.zstd.is_none() {
            visit(packet, length).map_err(|error| match error {
                TraceError::Damaged { problem, .. } => TraceError::Damaged { offset, problem },
                other => other,
            })?;
        } else if around.is_some() {
            return Err(damaged(offset, "compressed packets are compressed again"));
        } else {
            inflate(&packet, offset, length, visit).map_err(|error| match error {
                TraceError::Unreadable(_) => damaged(offset, "compressed packets do not inflate"),
                other => other,
            })?;
        }
    }
    Ok(())
}

fn inflate(packet: &Packet, offset: u64, length: u64, visit: &mut Visit<'_>) -> Result<(), TraceError> {
    let inflated: Box<dyn Read> = match (&packet.deflated, &packet.zstd) {
        (Some(bytes), _) => Box::new(ZlibDecoder::new(&bytes[..])),
        (_, bytes) => {
            let decoder = ruzstd::decoding::StreamingDecoder::new(bytes.as_deref().unwrap_or_default());
            Box::new(decoder.map_err(io::Error::other)?)
        }
    };
    each(&mut BufReader::new(inflated.take(length * MOST_INFLATION)), Some(offset), visit)
}
