//! A class file whose members can be changed (JVMS 4.1). Its constants stay where they are, and new ones follow.

use clinit_agent::rewrite::{
    MAGIC, Unfit,
    bytes::{Reader, Writer},
    pool::{Appendix, FIRST_VERSION_WITH_FRAMES, FRAMES, METHOD, Pool},
};

use super::code::Code;

pub const PUBLIC: u16 = 0x0001;
pub const PRIVATE: u16 = 0x0002;
pub const STATIC: u16 = 0x0008;
pub const FINAL: u16 = 0x0010;
pub const VOLATILE: u16 = 0x0040;
pub const SYNTHETIC: u16 = 0x1000;
const INTERFACE: u16 = 0x0200;
pub const CODE: &[u8] = b"Code";

pub struct ClassFile<'a> {
    /// Up to the end of its constants.
    head: &'a [u8],
    pub pool: Pool<'a>,
    pub added: Appendix,
    /// From its flags to the end of its interfaces.
    identity: &'a [u8],
    pub this: u16,
    pub name: &'a [u8],
    pub superclass: Option<&'a [u8]>,
    pub fields: Vec<Member>,
    pub methods: Vec<Member>,
    attributes: Attributes,
}

/// A field or a method.
#[derive(Clone)]
pub struct Member {
    pub access: u16,
    pub name: Vec<u8>,
    pub descriptor: Vec<u8>,
    /// Those of its name and descriptor.
    indexes: [u16; 2],
    pub attributes: Attributes,
}

/// Each one's name, the index of that, and its body.
#[derive(Clone, Default)]
pub struct Attributes(Vec<(Vec<u8>, u16, Vec<u8>)>);

/// Decodes the JVM's modified UTF-8.
pub fn text(bytes: &[u8]) -> String {
    simd_cesu8::mutf8::decode_lossy(bytes).into_owned()
}

impl Attributes {
    pub fn read(reader: &mut Reader<'_>, pool: &Pool<'_>) -> Result<Self, Unfit> {
        let mut attributes = Vec::new();
        for _ in 0..reader.u16()? {
            let (name, body) = reader.attribute()?;
            attributes.push((pool.text(name)?.into(), name, body.into()));
        }
        Ok(Self(attributes))
    }

    pub fn all(&self, wanted: &[u8]) -> impl Iterator<Item = &[u8]> {
        self.0.iter().filter(move |(name, ..)| name == wanted).map(|(.., body)| &body[..])
    }

    pub fn get_mut(&mut self, wanted: &[u8]) -> Option<&mut Vec<u8>> {
        self.0.iter_mut().find(|(name, ..)| name == wanted).map(|(.., body)| body)
    }

    pub fn set(&mut self, name: &[u8], body: Vec<u8>, added: &mut Appendix) -> Result<(), Unfit> {
        self.0.retain(|(other, ..)| other != name);
        self.0.push((name.into(), added.text(name)?, body));
        Ok(())
    }

    pub fn write(&self, out: &mut Vec<u8>) -> Result<(), Unfit> {
        out.put_count(self.0.len())?;
        self.0.iter().try_for_each(|(_, name, body)| {
            out.put_u16(*name);
            out.put_sized(body)
        })
    }
}

impl Member {
    pub fn new(access: u16, name: &[u8], descriptor: &[u8], added: &mut Appendix) -> Result<Self, Unfit> {
        let indexes = [added.text(name)?, added.text(descriptor)?];
        Ok(Self {
            access,
            name: name.into(),
            descriptor: descriptor.into(),
            indexes,
            attributes: Attributes::default(),
        })
    }

    fn read_all(reader: &mut Reader<'_>, pool: &Pool<'_>) -> Result<Vec<Self>, Unfit> {
        let mut members = Vec::new();
        for _ in 0..reader.u16()? {
            let (access, indexes) = (reader.u16()?, [reader.u16()?, reader.u16()?]);
            let (name, descriptor) = (pool.text(indexes[0])?.into(), pool.text(indexes[1])?.into());
            members.push(Self {
                access,
                name,
                descriptor,
                indexes,
                attributes: Attributes::read(reader, pool)?,
            });
        }
        Ok(members)
    }
}

impl<'a> ClassFile<'a> {
    /// Where the count of constants is.
    const POOL: usize = 8;

    pub fn read(bytes: &'a [u8]) -> Result<Self, Unfit> {
        let mut reader = Reader::new(bytes);
        if reader.u32()? != MAGIC {
            return Err(Unfit::Damaged("it does not start with CAFEBABE"));
        }
        let _version = reader.u32()?;
        let pool = Pool::read(&mut reader)?;
        let head = &bytes[..reader.position()];
        let [_access, this, superclass, interfaces] =
            [reader.u16()?, reader.u16()?, reader.u16()?, reader.u16()?];
        reader.take(2 * usize::from(interfaces))?;
        Ok(Self {
            head,
            identity: &bytes[head.len()..reader.position()],
            this,
            name: pool.class_name(this)?,
            superclass: pool.class_name(superclass).ok(),
            fields: Member::read_all(&mut reader, &pool)?,
            methods: Member::read_all(&mut reader, &pool)?,
            attributes: Attributes::read(&mut reader, &pool)?,
            added: Appendix::after(pool.count),
            pool,
        })
    }

    pub fn write(&self) -> Result<Vec<u8>, Unfit> {
        let mut out = [self.head, &self.added.entries, self.identity].concat();
        out[Self::POOL..][..2].copy_from_slice(&self.added.pool_count.to_be_bytes());
        for members in [&self.fields, &self.methods] {
            out.put_count(members.len())?;
            for member in members {
                [member.access, member.indexes[0], member.indexes[1]]
                    .into_iter()
                    .for_each(|word| out.put_u16(word));
                member.attributes.write(&mut out)?;
            }
        }
        self.attributes.write(&mut out).map(|()| out)
    }

    /// Its constants as they were read, from their count on.
    pub fn constants(&self) -> &'a [u8] {
        &self.head[Self::POOL..]
    }

    pub fn is_interface(&self) -> bool {
        u16::from_be_bytes([self.identity[0], self.identity[1]]) & INTERFACE != 0
    }

    /// The text that an attribute of two bytes names.
    pub fn named_by(&self, attributes: &Attributes, name: &[u8]) -> Option<String> {
        let index = Reader::new(attributes.all(name).next()?).u16().ok()?;
        self.pool.text(index).ok().map(text)
    }

    pub fn source_file(&self) -> Option<String> {
        self.named_by(&self.attributes, b"SourceFile")
    }

    pub fn string(&mut self, text: &[u8]) -> Result<[u8; 2], Unfit> {
        const STRING: u8 = 8;
        let text = self.added.text(text)?;
        self.added.entry(STRING, &[text]).map(u16::to_be_bytes)
    }

    /// A constant for one of its own methods.
    pub fn own_method(&mut self, name: &[u8], descriptor: &[u8]) -> Result<[u8; 2], Unfit> {
        self.added.member(METHOD, self.this, name, descriptor).map(u16::to_be_bytes)
    }

    pub fn add_method(
        &mut self,
        access: u16,
        name: &[u8],
        descriptor: &[u8],
        code: &Code,
    ) -> Result<(), Unfit> {
        self.methods.push(Member::new(access, name, descriptor, &mut self.added)?);
        self.set_code(self.methods.len() - 1, code)
    }

    pub fn set_code(&mut self, method: usize, code: &Code) -> Result<(), Unfit> {
        let mut tables = Attributes::default();
        tables.set(Code::LINES, code.line_table()?, &mut self.added)?;
        if u16::from_be_bytes([self.head[6], self.head[7]]) >= FIRST_VERSION_WITH_FRAMES {
            tables.set(FRAMES, code.frame_table()?, &mut self.added)?;
        }
        let mut body = code.instructions_and_handlers()?;
        tables.write(&mut body)?;
        self.methods[method].attributes.set(CODE, body, &mut self.added)
    }
}
