//! The annotations of a class, which is where a dex file also keeps how the class was nested.

use super::{DexFile, value::Value};
use crate::{Access, Damage, Nesting, Text, cursor::Cursor};

/// The annotations on a class itself.
pub(super) struct Annotations<'a> {
    pub dex: &'a DexFile,
    /// At the offset of the class's directory of annotations.
    pub directory: Cursor<'a>,
}

impl<'a> Annotations<'a> {
    /// A cursor at the elements of the annotation of this type.
    pub fn find(&self, descriptor: &str) -> Result<Option<Cursor<'a>>, Damage> {
        let Some(mut directory) = self.dex.follow(&mut { self.directory })? else { return Ok(None) };
        let Some(mut set) = self.dex.follow(&mut directory)? else { return Ok(None) };
        for _ in 0..set.u32_le()? {
            let Some(mut annotation) = self.dex.follow(&mut set)? else { continue };
            let _visibility = annotation.u8()?;
            let from = annotation.offset();
            if self.dex.descriptor(annotation.uleb128()?, from)? == descriptor {
                return Ok(Some(annotation));
            }
        }
        Ok(None)
    }

    fn element(&self, mut elements: Cursor<'a>, name: &str) -> Result<Option<Value>, Damage> {
        for _ in 0..elements.uleb128()? {
            let from = elements.offset();
            let (key, value) = (elements.uleb128()?, Value::read(&mut elements)?);
            if self.dex.string(key, from)? == name {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    pub fn nesting(&self, class: Text<'_>) -> Result<Option<Nesting<'a>>, Damage> {
        let Some(inner) = self.find("Ldalvik/annotation/InnerClass;")? else { return Ok(None) };
        let simple_name = match self.element(inner, "name")? {
            Some(Value::String(id)) => Some(self.dex.string(id, inner.offset())?),
            _ => None,
        };
        let access = match self.element(inner, "accessFlags")? {
            Some(Value::Bits(flags)) => Access(flags as u32),
            _ => Access::default(),
        };
        let mut outer = None;
        if let Some(simple_name) = simple_name
            && let Some(enclosing) = self.find("Ldalvik/annotation/EnclosingClass;")?
            && let Some(Value::Type(id)) = self.element(enclosing, "value")?
        {
            let enclosing = self.dex.class_name(id, enclosing.offset())?;
            outer = (!is_local(class, enclosing, simple_name)).then_some(enclosing);
        }
        Ok(Some(Nesting { outer, simple_name, access }))
    }
}

/// A class that is local to an initializer has an enclosing class and no enclosing method, as a member has. Its
/// name tells them apart: `Outer$1Local` (JLS 13.1).
fn is_local(class: Text<'_>, enclosing: Text<'_>, simple_name: Text<'_>) -> bool {
    let between = class.0.strip_prefix(enclosing.0).and_then(|rest| rest.strip_suffix(simple_name.0));
    matches!(between, Some([b'$', digits @ ..]) if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit))
}
