//! Class files. A class keeps its bytes and offsets into them, and decodes the rest when asked.

mod attributes;
mod code;
mod lower;
mod parse;
mod pool;

use std::ops::Range;

use bytes::Bytes;
pub(crate) use parse::MAGIC;
pub(crate) use pool::constant_length;

use self::{code::Code, pool::Pool};
use crate::{Access, Body, Class, CodeSize, Damage, DexPlace, Field, Method, Nesting, Text, model::Sealed};

pub(crate) struct ClassFile {
    data: Bytes,
    /// The offset of each constant.
    constants: Box<[u32]>,
    access: u16,
    name: Span,
    superclass: Option<Span>,
    interfaces: Box<[Span]>,
    fields: Box<[Member]>,
    methods: Box<[Member]>,
    initializer: Option<u16>,
    /// The offset of the class's own attributes.
    attributes: u32,
    /// The offset of each entry of `BootstrapMethods`.
    bootstraps: Box<[u32]>,
}

struct Member {
    access: u16,
    name: Span,
    descriptor: Span,
    has_constant: bool,
    /// The content of its `Code` attribute; empty without one.
    code: Range<u32>,
    code_bytes: u16,
}

/// Where a text lies in the file.
#[derive(Clone, Copy)]
struct Span {
    start: u32,
    length: u16,
}

impl Span {
    fn of(text: Text<'_>, data: &[u8]) -> Self {
        Self { start: (text.0.as_ptr().addr() - data.as_ptr().addr()) as u32, length: text.0.len() as u16 }
    }

    #[inline]
    fn text(self, data: &[u8]) -> Text<'_> {
        Text(&data[self.start as usize..][..self.length.into()])
    }
}

impl ClassFile {
    fn pool(&self) -> Pool<'_> {
        Pool { data: &self.data, offsets: &self.constants }
    }

    fn code(&self, method: usize) -> Result<Option<Code<'_>>, Damage> {
        let Range { start, end } = self.methods[method].code;
        (start < end).then(|| Code::read(&self.data[..end as usize], start as usize)).transpose()
    }
}

impl Sealed for ClassFile {
    fn pooled_classes(&self) -> Vec<Text<'_>> {
        let pool = self.pool();
        let constants = (0..=u16::MAX).take(self.constants.len()).filter_map(|number| pool.get(number));
        let classes = constants.filter(|&(tag, _)| tag == pool::tag::CLASS);
        classes.filter_map(|(_, mut class)| pool.text(&mut class).ok()).collect()
    }
}

// A JVM runs a class whose annotations or debugging attributes are damaged, so here those are only absent.
impl Class for ClassFile {
    fn name(&self) -> Text<'_> {
        self.name.text(&self.data)
    }

    fn access(&self) -> Access {
        Access(self.access.into())
    }

    fn superclass(&self) -> Option<Text<'_>> {
        self.superclass.map(|name| name.text(&self.data))
    }

    fn interfaces(&self) -> Vec<Text<'_>> {
        self.interfaces.iter().map(|name| name.text(&self.data)).collect()
    }

    fn source_file(&self) -> Option<Text<'_>> {
        let path = self.pool().text(&mut self.attribute("SourceFile")?).ok()?;
        path.0.rsplit(|&byte| byte == b'/' || byte == b'\\').next().map(Text)
    }

    fn nesting(&self) -> Option<Nesting<'_>> {
        self.own_inner_class(self.attribute("InnerClasses")?).ok()?
    }

    fn has_annotation(&self, descriptor: &str) -> bool {
        ["RuntimeVisibleAnnotations", "RuntimeInvisibleAnnotations"]
            .into_iter()
            .filter_map(|name| self.attribute(name))
            .any(|list| self.lists_annotation(list, descriptor) == Ok(true))
    }

    fn is_sealed(&self) -> bool {
        self.attribute("PermittedSubclasses").is_some()
    }

    fn field_count(&self) -> usize {
        self.fields.len()
    }

    fn field(&self, field: usize) -> Field<'_> {
        let field = &self.fields[field];
        Field {
            name: field.name.text(&self.data),
            descriptor: field.descriptor.text(&self.data),
            access: Access(field.access.into()),
            has_constant: field.has_constant,
        }
    }

    fn method_count(&self) -> usize {
        self.methods.len()
    }

    fn method(&self, method: usize) -> Method<'_> {
        let method = &self.methods[method];
        Method {
            name: method.name.text(&self.data),
            descriptor: method.descriptor.text(&self.data),
            access: Access(method.access.into()),
            code_bytes: method.code_bytes.into(),
            dex_id: None,
        }
    }

    fn initializer(&self) -> Option<usize> {
        self.initializer.map(usize::from)
    }

    fn code_size(&self, method: usize) -> Result<CodeSize, Damage> {
        self.code(method)?.map_or(Ok(CodeSize::default()), |code| code.size())
    }

    fn body(&self, method: usize) -> Result<Body<'_>, Damage> {
        self.code(method)?.map_or(Ok(Body::default()), |code| lower::body(self, self.method(method), code))
    }

    fn line(&self, method: usize, offset: u32) -> Option<u32> {
        self.code(method).ok()??.line(self.pool(), offset).ok()?
    }

    fn dex_place(&self) -> Option<DexPlace> {
        None
    }
}
