//! A class definition and its members.

use std::sync::Arc;

use super::{
    DexFile, NO_INDEX, annotations::Annotations, code::Code, debug_info, ids::MemberId, lower, value::Value,
};
use crate::{
    Access, Body, Class, CodeSize, Damage, DexPlace, Field, Method, Nesting, Text, cursor::Cursor,
    model::Sealed,
};

/// As in a class file.
const MAX_INTERFACES: u32 = 65_535;
/// Each of a file's thousands of warnings may repeat one huge name.
const LONGEST_NAME_SHOWN: usize = 300;

/// A class of a dex file. Every id that it holds was looked up when it was read, so its accessors cannot fail.
pub(crate) struct DexClass {
    pub(super) dex: Arc<DexFile>,
    pub(super) type_id: u32,
    access: Access,
    superclass: u32,
    source_file: u32,
    /// Where its definition has the offsets of its interfaces and of its annotations.
    interfaces_at: usize,
    annotations_at: usize,
    /// The static ones come first. Each kind is in the order of its ids.
    pub(super) fields: Vec<DeclaredField>,
    pub(super) static_fields: usize,
    pub(super) methods: Vec<DeclaredMethod>,
    initializer: Option<u32>,
}

pub(super) struct DeclaredField {
    pub id: u32,
    access: Access,
    has_constant: bool,
}

pub(super) struct DeclaredMethod {
    id: u32,
    pub access: Access,
    /// Zero when it has none.
    code_offset: u32,
    code_bytes: u32,
}

/// Is told of each piece of code, and says whether there is room for it.
type Meter<'a> = &'a mut dyn FnMut(usize) -> bool;

impl DexClass {
    pub(super) fn read(dex: &Arc<DexFile>, definition: u32, meter: Meter<'_>) -> Result<Self, Damage> {
        let mut item = dex.header.classes.item(&dex.data, definition, 0)?;
        let (from, type_id) = (item.offset(), item.u32_le()?);
        let name = dex.class_name(type_id, from)?;
        let class = if dex.definitions[type_id as usize] == definition {
            Self::read_rest(dex, type_id, item, meter)
        } else {
            Err(Damage::new(from, "the file defines it twice"))
        };
        class.map_err(|damage| {
            let name = Text(&name.0[..name.0.len().min(LONGEST_NAME_SHOWN)]).dotted();
            Damage::new(damage.offset, format!("{name}: {}", damage.problem))
        })
    }

    fn read_rest(
        dex: &Arc<DexFile>,
        type_id: u32,
        mut item: Cursor<'_>,
        meter: Meter<'_>,
    ) -> Result<Self, Damage> {
        let access = Access(item.u32_le()?);
        let (from, superclass) = (item.offset(), item.u32_le()?);
        if superclass != NO_INDEX {
            dex.class_name(superclass, from)?;
        } else if dex.class_name(type_id, from)? != "java/lang/Object" {
            return Err(Damage::new(from, "it has no superclass"));
        }
        let interfaces_at = item.offset();
        for (interface, from) in dex.type_list(&mut item, MAX_INTERFACES)? {
            dex.class_name(interface, from)?;
        }
        let (from, source_file) = (item.offset(), item.u32_le()?);
        if source_file != NO_INDEX {
            dex.string(source_file, from)?;
        }
        let (annotations_at, _) = (item.offset(), dex.follow(&mut item)?);
        let mut class = Self {
            dex: Arc::clone(dex),
            type_id,
            access,
            superclass,
            source_file,
            interfaces_at,
            annotations_at,
            fields: Vec::new(),
            static_fields: 0,
            methods: Vec::new(),
            initializer: None,
        };
        if let Some(mut data) = dex.follow(&mut item)? {
            let mut count = || data.uleb128().map(|count| count as usize);
            let (statics, instance_fields, direct, virtuals) = (count()?, count()?, count()?, count()?);
            class.fields.reserve_exact(data.fitting(statics.saturating_add(instance_fields), 2, "fields")?);
            class.methods.reserve_exact(data.fitting(direct.saturating_add(virtuals), 3, "methods")?);
            class.static_fields = statics;
            class.read_fields(&mut data, statics)?;
            class.read_fields(&mut data, instance_fields)?;
            class.read_methods(&mut data, direct, meter)?;
            class.read_methods(&mut data, virtuals, meter)?;
            if let Some(mut values) = dex.follow(&mut item)? {
                let count = values.uleb128()? as usize;
                for field in class.fields.iter_mut().take(count.min(statics)) {
                    field.has_constant = !Value::read(&mut values)?.is_default();
                }
            }
        }
        Ok(class)
    }

    fn read_fields(&mut self, data: &mut Cursor<'_>, count: usize) -> Result<(), Damage> {
        let mut previous = None;
        for _ in 0..count {
            let (from, id) = (data.offset(), next_id(data, &mut previous)?);
            self.dex.field_texts(self.own(self.dex.field_id(id, from)?, from)?)?;
            self.fields.push(DeclaredField { id, access: Access(data.uleb128()?), has_constant: false });
        }
        Ok(())
    }

    fn read_methods(&mut self, data: &mut Cursor<'_>, count: usize, meter: Meter<'_>) -> Result<(), Damage> {
        let mut previous = None;
        for _ in 0..count {
            let (from, id) = (data.offset(), next_id(data, &mut previous)?);
            let (name, descriptor) = self.dex.method_texts(self.own(self.dex.method_id(id, from)?, from)?)?;
            let access = Access(data.uleb128()?);
            if access.is_static() && name == "<clinit>" && descriptor == "()V" {
                self.initializer = Some(self.methods.len() as u32);
            }
            let (from, code_offset) = (data.offset(), data.uleb128()?);
            let code = Code::read(&self.dex, code_offset, from)?;
            let code_bytes = code.as_ref().map_or(0, Code::bytes);
            let mut measure = |amount| {
                meter(amount).then_some(()).ok_or_else(|| Damage::new(from, "there is too much code"))
            };
            // A damaged handler costs only its method, when that is decoded.
            _ = code.map(|code| code.each_catch(|_| measure(1)));
            measure(code_bytes as usize)?;
            self.methods.push(DeclaredMethod { id, access, code_offset, code_bytes });
        }
        Ok(())
    }

    /// ART checks the same. It keeps classes from sharing one long list of members.
    fn own(&self, member: MemberId, from: usize) -> Result<MemberId, Damage> {
        if member.class != self.type_id {
            return Err(Damage::new(from, "it declares a member of another class"));
        }
        Ok(member)
    }

    pub(super) fn code(&self, method: usize) -> Result<Option<Code<'_>>, Damage> {
        Code::read(&self.dex, self.methods[method].code_offset, 0)
    }

    fn annotations(&self) -> Annotations<'_> {
        Annotations { dex: &self.dex, directory: Cursor::new(&self.dex.data, self.annotations_at) }
    }
}

/// Each member's id is written as its distance from the one before.
fn next_id(data: &mut Cursor<'_>, previous: &mut Option<u32>) -> Result<u32, Damage> {
    let from = data.offset();
    let id = match (*previous, data.uleb128()?) {
        (Some(_), 0) => return Err(Damage::new(from, "it declares a member twice")),
        (previous, distance) => previous.unwrap_or(0).saturating_add(distance),
    };
    *previous = Some(id);
    Ok(id)
}

impl Sealed for DexClass {}

impl Class for DexClass {
    fn name(&self) -> Text<'_> {
        self.dex.class_name(self.type_id, 0).unwrap_or_default()
    }

    fn access(&self) -> Access {
        self.access
    }

    fn superclass(&self) -> Option<Text<'_>> {
        (self.superclass != NO_INDEX).then(|| self.dex.class_name(self.superclass, 0).unwrap_or_default())
    }

    fn interfaces(&self) -> Vec<Text<'_>> {
        let list = self.dex.type_list(&mut Cursor::new(&self.dex.data, self.interfaces_at), MAX_INTERFACES);
        list.into_iter().flatten().flat_map(|(id, from)| self.dex.class_name(id, from)).collect()
    }

    fn source_file(&self) -> Option<Text<'_>> {
        (self.source_file != NO_INDEX).then(|| self.dex.string(self.source_file, 0).unwrap_or_default())
    }

    fn nesting(&self) -> Option<Nesting<'_>> {
        self.annotations().nesting(self.name()).ok()?
    }

    fn has_annotation(&self, descriptor: &str) -> bool {
        matches!(self.annotations().find(descriptor), Ok(Some(_)))
    }

    fn is_sealed(&self) -> bool {
        self.has_annotation("Ldalvik/annotation/PermittedSubclasses;")
    }

    fn field_count(&self) -> usize {
        self.fields.len()
    }

    fn field(&self, field: usize) -> Field<'_> {
        let DeclaredField { id, access, has_constant } = self.fields[field];
        let texts = self.dex.field_id(id, 0).and_then(|id| self.dex.field_texts(id));
        let (name, descriptor) = texts.unwrap_or_default();
        Field { name, descriptor, access, has_constant }
    }

    fn method_count(&self) -> usize {
        self.methods.len()
    }

    fn method(&self, method: usize) -> Method<'_> {
        let DeclaredMethod { id, access, code_bytes, .. } = self.methods[method];
        let texts = self.dex.method_id(id, 0).and_then(|id| self.dex.method_texts(id));
        let (name, descriptor) = texts.unwrap_or_default();
        Method { name, descriptor, access, code_bytes, dex_id: Some(id) }
    }

    fn initializer(&self) -> Option<usize> {
        self.initializer.map(|method| method as usize)
    }

    fn code_size(&self, method: usize) -> Result<CodeSize, Damage> {
        let Some(code) = self.code(method)? else { return Ok(CodeSize::default()) };
        Ok(CodeSize { instructions: code.count_instructions()?, bytes: code.bytes() })
    }

    fn body(&self, method: usize) -> Result<Body<'_>, Damage> {
        let Some(code) = self.code(method)? else { return Ok(Body::default()) };
        lower::lower(&self.dex, &code, self.method(method))
    }

    fn line(&self, method: usize, offset: u32) -> Option<u32> {
        debug_info::line(self.code(method).ok()??.debug_info(&self.dex).ok()??, offset)
    }

    fn dex_place(&self) -> Option<DexPlace> {
        Some(DexPlace { file: self.dex.number(), type_id: self.type_id })
    }
}
