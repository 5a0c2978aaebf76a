//! Finds functions in the loaded libjvm.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;

use memmap2::Mmap;
use object::LittleEndian;
use object::elf::{FileHeader64, SHT_SYMTAB, STT_FUNC};
use object::read::elf::{FileHeader, SectionHeader, Sym};

use crate::entry::library_at;

pub struct Libjvm {
    path: PathBuf,
    base: usize,
}

impl Libjvm {
    pub fn containing(address: usize) -> Result<Self, String> {
        let (path, base) = library_at(address).ok_or("its libjvm is not a shared library")?;
        Ok(Self { path, base })
    }

    /// The loaded code of those of the named functions that exist.
    pub fn functions<'a>(&self, names: &[&'a str]) -> Result<HashMap<&'a str, &'static [u8]>, String> {
        let path = self.path.display();
        let unreadable = |error: &dyn std::fmt::Display| format!("{path} cannot be read: {error}");
        let file = File::open(&self.path).map_err(|error| unreadable(&error))?;
        // SAFETY: the JVM is running from a mapping of this same file.
        let image = unsafe { Mmap::map(&file) }.map_err(|error| unreadable(&error))?;
        let found = search(&image, names).map_err(|error| unreadable(&error))?;
        let found = found.ok_or_else(|| format!("{path} has no symbol table"))?;

        let loaded = |(name, address, code): Function<'a, '_>| {
            let start = self.base + address;
            let in_library = |address| library_at(address).is_some_and(|(_, base)| base == self.base);
            // SAFETY: the range ends inside the library's mapping, which lasts as long as the process.
            let memory = in_library(start + code.len())
                .then(|| unsafe { std::slice::from_raw_parts(start as *const u8, code.len()) });
            let memory = memory.filter(|memory| *memory == code);
            memory.map(|memory| (name, memory)).ok_or_else(|| {
                format!("its code differs from {path}: another tool has patched it, or the file was replaced")
            })
        };
        found.into_iter().map(loaded).collect()
    }
}

/// A function's name, its address in the library, and its bytes in the file.
type Function<'name, 'file> = (&'name str, usize, &'file [u8]);

/// Returns `None` for a stripped library. Names match whole, which leaves out `.cold` and `.part` clones.
/// Each has at least eight bytes.
fn search<'name, 'file>(
    image: &'file [u8],
    names: &[&'name str],
) -> object::Result<Option<Vec<Function<'name, 'file>>>> {
    let endian = LittleEndian;
    let sections = FileHeader64::<LittleEndian>::parse(image)?.sections(endian, image)?;
    let symbols = sections.symbols(endian, image, SHT_SYMTAB)?;
    if symbols.is_empty() {
        return Ok(None);
    }
    let strings = sections.section(symbols.string_section())?.data(endian, image)?;
    let mut found = Vec::new();
    let prefixes: Vec<_> = names.iter().filter_map(|name| name.as_bytes().first_chunk::<8>()).collect();
    for (index, symbol) in symbols.enumerate().filter(|(_, symbol)| symbol.st_type() == STT_FUNC) {
        let text = strings.get(symbol.st_name(endian) as usize..).unwrap_or_default();
        // Of 50,000 names, nearly all fail on one word, with no need to measure or compare them.
        if !text.first_chunk().is_some_and(|prefix| prefixes.contains(&prefix)) {
            continue;
        }
        let matches = |name: &&&str| text.get(name.len()) == Some(&0) && text.starts_with(name.as_bytes());
        let Some(name) = names.iter().find(matches) else { continue };
        let Some(section) = symbols.symbol_section(endian, symbol, index)? else { continue };
        let section = sections.section(section)?;
        let (address, size) = (symbol.st_value(endian) as usize, symbol.st_size(endian) as usize);
        let code = section.data(endian, image)?.get(address.wrapping_sub(section.sh_addr(endian) as usize)..);
        found.extend(code.and_then(|code| code.get(..size)).map(|code| (*name, address, code)));
    }
    Ok(Some(found))
}
