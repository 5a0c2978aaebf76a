//! Protocol buffers by hand, so that a test shares no schema with the reader that it tries.

/// A number in LEB128.
pub fn varint(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

/// A field that is a number.
pub fn number(field: u64, value: impl Into<u64>) -> Vec<u8> {
    [varint(field << 3), varint(value.into())].concat()
}

/// A field that is text or bytes.
pub fn bytes(field: u64, content: impl AsRef<[u8]>) -> Vec<u8> {
    [&varint(field << 3 | 2), &varint(content.as_ref().len() as u64), content.as_ref()].concat()
}

/// A field that is a message of these fields.
pub fn message(field: u64, fields: &[Vec<u8>]) -> Vec<u8> {
    bytes(field, fields.concat())
}
