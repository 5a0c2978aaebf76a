//! The call sites of `invoke-custom`, which exist from version 038 on.

use super::{DexFile, descriptors::Signature, header::Table, value::Value};
use crate::{Damage, Dispatch, Lambda, MemberRef, Text, cursor::Cursor};

const CALL_SITE_SECTION: u16 = 7;
const METHOD_HANDLE_SECTION: u16 = 8;
/// The format has 21 kinds of section, and a file has each at most once.
const MAX_SECTIONS: u32 = 64;

pub(super) struct CallSite<'a> {
    pub bootstrap: MemberRef<'a>,
    pub descriptor: Text<'a>,
    pub lambda: Option<Lambda<'a>>,
}

impl DexFile {
    pub(super) fn call_site(&self, id: u32, from: usize) -> Result<CallSite<'_>, Damage> {
        let mut item = self.section(CALL_SITE_SECTION, 4, "call sites", from)?.item(&self.data, id, from)?;
        let from = item.offset();
        let mut values = self.at(item.u32_le()?, from)?;
        let from = values.offset();
        let count = values.uleb128()?;
        let mut values = (0..count).map(|_| Value::read(&mut values));
        let mut next = || values.next().transpose();
        let (
            Some(Value::MethodHandle(bootstrap)),
            Some(Value::String(name)),
            Some(Value::Prototype(prototype)),
        ) = (next()?, next()?, next()?)
        else {
            return Err(Damage::new(from, "a call site lacks its bootstrap method, its name or its type"));
        };
        let (bootstrap, _) = self.method_handle(bootstrap, from)?;
        let descriptor = self.prototype(prototype, from)?;
        let mut lambda = None;
        // Both of its bootstrap methods take the interface method's type, and then what implements it.
        if bootstrap.class == "java/lang/invoke/LambdaMetafactory"
            && let (_, Some(Value::MethodHandle(target))) = (next()?, next()?)
            && let Some(interface) = Signature(descriptor).result().class_of_descriptor()
        {
            let (target, dispatch) = self.method_handle(target, from)?;
            lambda = Some(Lambda { interface, name: self.string(name, from)?, target, dispatch });
        }
        Ok(CallSite { bootstrap, descriptor, lambda })
    }

    fn method_handle(&self, id: u32, from: usize) -> Result<(MemberRef<'_>, Dispatch), Damage> {
        let handles = self.section(METHOD_HANDLE_SECTION, 8, "method handles", from)?;
        let mut item = handles.item(&self.data, id, from)?;
        let from = item.offset();
        let (kind, _unused, member) = (item.u16_le()?, item.u16_le()?, item.u16_le()?);
        let dispatch = match kind {
            4 => Dispatch::Static,
            5 | 8 => Dispatch::Virtual,
            6 | 7 => Dispatch::Direct,
            _ => return Err(Damage::new(from, format!("a method handle of kind {kind} calls no method"))),
        };
        Ok((self.method_ref(member.into(), from + 4)?, dispatch))
    }

    /// Finds a table that only the map of sections lists.
    fn section(&self, kind: u16, item_bytes: u32, items: &'static str, from: usize) -> Result<Table, Damage> {
        if let Some(mut map) = self.follow(&mut Cursor::new(&self.data, self.header.map_offset_at))? {
            for _ in 0..map.u32_le()?.min(MAX_SECTIONS) {
                let (found, _unused) = (map.u16_le()?, map.u16_le()?);
                if found == kind {
                    return Table::read(&mut map, self.data.len(), item_bytes, items);
                }
                map.bytes(8)?;
            }
        }
        Err(Damage::new(from, format!("the file has no {items}")))
    }
}
