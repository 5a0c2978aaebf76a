//! The attributes of a class that are read only when asked for (JVMS 4.7).

use super::{ClassFile, pool::Pool};
use crate::{Access, Class, Damage, Nesting, Text, cursor::Cursor, limits};

impl ClassFile {
    pub(super) fn attribute(&self, wanted: &str) -> Option<Cursor<'_>> {
        let (mut cursor, mut found) = (Cursor::new(&self.data, self.attributes as usize), None);
        let visit = |name: &[u8], content| {
            if name == wanted.as_bytes() {
                found = Some(content);
            }
            Ok(())
        };
        self.pool().attributes(&mut cursor, visit).ok()?;
        found
    }

    pub(super) fn own_inner_class(&self, mut list: Cursor<'_>) -> Result<Option<Nesting<'_>>, Damage> {
        let pool = self.pool();
        for _ in 0..list.u16_be()? {
            if pool.class(&mut list)? == self.name() {
                return Ok(Some(Nesting {
                    outer: pool.optional(&mut list, Pool::class)?,
                    // Old compilers give an anonymous class an empty name.
                    simple_name: pool.optional(&mut list, Pool::text)?.filter(|name| !name.0.is_empty()),
                    access: Access(list.u16_be()?.into()),
                }));
            }
            list.bytes(6)?;
        }
        Ok(None)
    }

    pub(super) fn lists_annotation(&self, mut list: Cursor<'_>, descriptor: &str) -> Result<bool, Damage> {
        for _ in 0..list.u16_be()? {
            if self.pool().text(&mut list)? == descriptor {
                return Ok(true);
            }
            skip_elements(&mut list, true, 0)?;
        }
        Ok(false)
    }

    /// Each service with a class that provides it, if this is a `module-info` (JVMS 4.7.25).
    pub fn provided_services(&self) -> Result<Vec<(Text<'_>, Text<'_>)>, Damage> {
        let Some(mut module) = self.attribute("Module") else { return Ok(Vec::new()) };
        let skip_list = |cursor: &mut Cursor<'_>, item_size: usize| {
            let count = usize::from(cursor.u16_be()?);
            cursor.bytes(count * item_size).map(drop)
        };
        let _name_flags_and_version = module.bytes(6)?;
        skip_list(&mut module, 6)?;
        for _list in ["exports", "opens"] {
            for _ in 0..module.u16_be()? {
                let _package_and_flags = module.bytes(4)?;
                skip_list(&mut module, 2)?;
            }
        }
        skip_list(&mut module, 2)?;
        let mut provided = Vec::new();
        for _ in 0..module.u16_be()? {
            let service = self.pool().class(&mut module)?;
            for _ in 0..module.u16_be()? {
                provided.push((service, self.pool().class(&mut module)?));
            }
        }
        Ok(provided)
    }
}

/// Skips the named values of an annotation, or the unnamed ones of an array (JVMS 4.7.16.1).
fn skip_elements(cursor: &mut Cursor<'_>, named: bool, depth: usize) -> Result<(), Damage> {
    if depth > limits::ANNOTATION_DEPTH {
        return Err(cursor.damage("annotations are nested too deeply"));
    }
    for _ in 0..cursor.u16_be()? {
        if named {
            cursor.u16_be()?;
        }
        match cursor.u8()? {
            b'[' => skip_elements(cursor, false, depth + 1)?,
            b'@' => cursor.u16_be().and_then(|_| skip_elements(cursor, true, depth + 1))?,
            b'e' => _ = cursor.u32_be()?,
            _ => _ = cursor.u16_be()?,
        }
    }
    Ok(())
}
