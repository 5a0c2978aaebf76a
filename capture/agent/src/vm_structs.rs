//! The tables in which HotSpot describes its own structures to debuggers (`vmStructs.cpp`).

#![cfg_attr(not(native_backend), allow(dead_code))]

use std::ffi::{CStr, CString, c_char};
use std::os::unix::ffi::OsStrExt;

use foldhash::HashMap;

use crate::entry::library_at;

pub struct VmStructs {
    /// An offset, or for a static field its address, by type and field.
    fields: HashMap<(&'static [u8], &'static [u8]), usize>,
    sizes: HashMap<&'static [u8], usize>,
    constants: HashMap<&'static [u8], i32>,
}

impl VmStructs {
    /// Reads them from the library that holds `address`.
    pub fn of_library_at(address: usize) -> Result<Self, String> {
        let (path, _) = library_at(address).ok_or("its libjvm is not a shared library")?;
        let name = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
        // SAFETY: RTLD_NOLOAD only returns a handle to what is loaded already.
        let handle = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
        if handle.is_null() {
            return Err(format!("{} is not loaded under that name", path.display()));
        }
        let word = |name: String| {
            let symbol = CString::new(format!("gHotSpotVM{name}")).unwrap_or_default();
            // SAFETY: the handle is open, and every `gHotSpotVM` variable is a pointer or a `uint64_t`.
            let value = unsafe { libc::dlsym(handle, symbol.as_ptr()).cast::<usize>().as_ref() };
            value.copied().ok_or_else(|| format!("it is not HotSpot: it exports no gHotSpotVM{name}"))
        };
        let column = |table: &str, column: &str| word(format!("{table}Entry{column}Offset"));
        // A table ends at the row whose name is null.
        let rows = |table: &str, name_column: &str| {
            let (first, stride) = (word(format!("{table}s"))?, word(format!("{table}EntryArrayStride"))?);
            let name = column(table, name_column)?;
            // SAFETY: the JVM exports where its rows and columns are, and reading stops at the last row.
            let named = move |row| unsafe { text(row, name) }.map(|name| (name, row));
            Ok::<_, String>((first..).step_by(stride.max(1)).map_while(named))
        };

        let (name, is_static) = (column("Struct", "FieldName")?, column("Struct", "IsStatic")?);
        let (offset, address) = (column("Struct", "Offset")?, column("Struct", "Address")?);
        let (size, value) = (column("Type", "Size")?, column("IntConstant", "Value")?);
        // SAFETY: each column is read with the type that `vmStructs.hpp` gives it.
        unsafe {
            let place = |row| field(row, if field::<i32>(row, is_static) == 0 { offset } else { address });
            Ok(Self {
                fields: rows("Struct", "TypeName")?
                    .filter_map(|(owner, row)| Some(((owner, text(row, name)?), place(row))))
                    .collect(),
                sizes: rows("Type", "TypeName")?.map(|(name, row)| (name, field(row, size))).collect(),
                constants: rows("IntConstant", "Name")?
                    .map(|(name, row)| (name, field(row, value)))
                    .collect(),
            })
        }
    }

    pub fn field(&self, owner: &'static str, name: &'static str) -> Result<usize, String> {
        let found = self.fields.get(&(owner.as_bytes(), name.as_bytes()));
        found.copied().ok_or_else(|| missing(&format!("{owner}::{name}")))
    }

    /// The JVM's options, wherever they were given: the command line, a file or the environment.
    pub fn jvm_options(&self) -> Result<Vec<String>, String> {
        let (array, count) =
            (self.field("Arguments", "_jvm_args_array")?, self.field("Arguments", "_num_jvm_args")?);
        // SAFETY: these are the addresses of a `char**` and of its length, which are fixed before any agent loads.
        unsafe {
            let (array, count): (usize, i32) = (field(array, 0), field(count, 0));
            let options =
                (0..count.max(0) as usize).filter_map(|index| text(array, index * size_of::<usize>()));
            Ok(options.map(|option| String::from_utf8_lossy(option).into_owned()).collect())
        }
    }

    pub fn size(&self, name: &str) -> Result<usize, String> {
        self.sizes.get(name.as_bytes()).copied().ok_or_else(|| missing(name))
    }

    pub fn constant(&self, name: &str) -> Result<i32, String> {
        self.constants.get(name.as_bytes()).copied().ok_or_else(|| missing(name))
    }
}

fn missing(name: &str) -> String {
    format!("its libjvm does not describe {name}")
}

unsafe fn text(row: usize, column: usize) -> Option<&'static [u8]> {
    // SAFETY: the caller names a column of strings that are never freed.
    unsafe {
        let pointer: *const c_char = field(row, column);
        (!pointer.is_null()).then(|| CStr::from_ptr(pointer).to_bytes())
    }
}

/// Reads a field of one of the JVM's structures.
///
/// # Safety
/// A `T` lives at that offset of the structure.
pub unsafe fn field<T: Copy>(structure: usize, offset: usize) -> T {
    // SAFETY: by the caller's promise. Other threads write some of these fields.
    unsafe { ((structure + offset) as *const T).read_volatile() }
}
