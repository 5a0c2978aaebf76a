//! Byte strings end to end, each after its length: how class files travel between the agent and its launcher.

/// Beside the agent. For each class to replace: its bytes, the new ones, and a class to define with it or nothing.
pub const SUBSTITUTES: &str = "substitutes";
/// That of a file beside an event file. For each class: [`ON_CLASS_PATH`] or nothing, and its bytes.
pub const CLASSES_EXTENSION: &str = "classes";
/// Marks a class that one of the JDK's own loaders defined.
pub const ON_CLASS_PATH: &[u8] = b"class path";

/// No part reaches 4 GiB, since a class file's length is a Java `int`.
pub fn join(parts: &[&[u8]]) -> Vec<u8> {
    parts.iter().flat_map(|part| [&(part.len() as u32).to_le_bytes(), *part].concat()).collect()
}

/// The parts in groups of `N`. A group that is cut short ends the list.
pub fn groups<const N: usize>(mut bytes: &[u8]) -> impl Iterator<Item = [&[u8]; N]> {
    std::iter::from_fn(move || {
        let mut group = [&[][..]; N];
        for part in &mut group {
            let (length, rest) = bytes.split_first_chunk()?;
            (*part, bytes) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        }
        Some(group)
    })
}
