//! The tables in which HotSpot describes its own structures to debuggers (`vmStructs.cpp`).

use std::ffi::{CStr, CString, c_char};

use foldhash::HashMap;

use super::field;
use super::libjvm::Libjvm;

pub struct VmStructs {
    /// An offset, or for a static field its address, by type and field.
    fields: HashMap<(&'static [u8], &'static [u8]), usize>,
    sizes: HashMap<&'static [u8], usize>,
    constants: HashMap<&'static [u8], i32>,
}

impl VmStructs {
    pub fn read(libjvm: &Libjvm) -> Result<Self, String> {
        let word = |name: String| {
            libjvm.exported_word(&CString::new(format!("gHotSpotVM{name}")).unwrap_or_default())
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
    // SAFETY: the caller names a column of string literals.
    unsafe {
        let pointer: *const c_char = field(row, column);
        (!pointer.is_null()).then(|| CStr::from_ptr(pointer).to_bytes())
    }
}
