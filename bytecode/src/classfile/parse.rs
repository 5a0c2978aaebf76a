//! One pass over a class file (JVMS 4.1), which checks all that the infallible methods of `Class` rely on.

use bytes::Bytes;

use super::{
    ClassFile, Member, Span,
    pool::{self, Pool},
};
use crate::{Damage, cursor::Cursor, limits};

pub(crate) const MAGIC: [u8; 4] = [0xca, 0xfe, 0xba, 0xbe];
const OLDEST_VERSION: u16 = 45;
const NEWEST_VERSION: u16 = 69;
/// A version less this is a Java release.
const VERSION_OF_RELEASE_ZERO: u16 = 44;
/// From here on, an initializer must say that it is static (JVMS 2.9.2).
const JAVA_7: u16 = 51;
const STATIC: u16 = 0x8;
/// `ACC_SUPER`, which the model would take for `ACC_SYNCHRONIZED`.
const SUPER: u16 = 0x20;
const SYNTHETIC: u16 = 0x1000;

impl ClassFile {
    pub fn parse(data: Bytes) -> Result<Self, Damage> {
        if data.len() as u64 > limits::CLASS_BYTES {
            return Err(Damage::new(0, limits::too_large(data.len() as u64, limits::CLASS_BYTES)));
        }
        let mut cursor = Cursor::new(&data, 0);
        if cursor.array()? != MAGIC {
            return Err(Damage::new(0, "it does not begin as a class file does"));
        }
        let (_minor, version) = (cursor.u16_be()?, cursor.u16_be()?);
        if version < OLDEST_VERSION {
            return Err(Damage::new(6, format!("{version} is no version of the class-file format")));
        }
        match read_after_version(cursor, &data, version) {
            Ok(class) => Ok(Self { data, ..class }),
            Err(mut damage) => {
                if version > NEWEST_VERSION {
                    let [its, known] = [version, NEWEST_VERSION].map(|v| v - VERSION_OF_RELEASE_ZERO);
                    damage.problem += &format!(" (it is for Java {its}, and the newest known is {known})");
                }
                Err(damage)
            }
        }
    }
}

fn read_after_version(mut cursor: Cursor<'_>, data: &[u8], version: u16) -> Result<ClassFile, Damage> {
    let cursor = &mut cursor;
    let constants = pool::scan(cursor)?;
    let pool = Pool { data, offsets: &constants };
    let mut access = cursor.u16_be()? & !SUPER;
    let name = Span::of(pool.class(cursor)?, data);
    let superclass = pool.optional(cursor, Pool::class)?.map(|name| Span::of(name, data));
    let interfaces =
        list(cursor, 2, "interfaces", |cursor| pool.class(cursor).map(|name| Span::of(name, data)))?;
    let fields = list(cursor, 8, "fields", |cursor| member(pool, cursor))?;
    let mut methods = list(cursor, 8, "methods", |cursor| member(pool, cursor))?;
    let initializer = methods.iter().position(|method| {
        method.name.text(data) == "<clinit>"
            && method.descriptor.text(data) == "()V"
            && (method.access & STATIC != 0 || version < JAVA_7)
    });
    if let Some(initializer) = initializer {
        methods[initializer].access |= STATIC;
    }

    let attributes = cursor.offset() as u32;
    let mut bootstraps = Box::default();
    pool.attributes(cursor, |name, mut content| {
        match name {
            b"BootstrapMethods" => bootstraps = list(&mut content, 4, "bootstrap methods", bootstrap)?,
            b"Synthetic" => access |= SYNTHETIC,
            _ => {}
        }
        Ok(())
    })?;
    if !cursor.rest().is_empty() {
        return Err(cursor.damage("there are bytes after the end of the class"));
    }
    Ok(ClassFile {
        data: Bytes::new(),
        constants,
        access,
        name,
        superclass,
        interfaces,
        fields,
        methods,
        initializer: initializer.map(|number| number as u16),
        attributes,
        bootstraps,
    })
}

fn list<T>(
    cursor: &mut Cursor<'_>,
    least_size: usize,
    items: &str,
    mut read: impl FnMut(&mut Cursor<'_>) -> Result<T, Damage>,
) -> Result<Box<[T]>, Damage> {
    let count = cursor.u16_be()?.into();
    let mut list = Vec::with_capacity(cursor.fitting(count, least_size, items)?);
    for _ in 0..count {
        list.push(read(cursor)?);
    }
    Ok(list.into())
}

fn member(pool: Pool<'_>, cursor: &mut Cursor<'_>) -> Result<Member, Damage> {
    let mut member = Member {
        access: cursor.u16_be()?,
        name: Span::of(pool.text(cursor)?, pool.data),
        descriptor: Span::of(pool.text(cursor)?, pool.data),
        has_constant: false,
        code: 0..0,
        code_bytes: 0,
    };
    pool.attributes(cursor, |name, mut content| {
        match name {
            b"Code" => {
                member.code = content.offset() as u32..(content.offset() + content.rest().len()) as u32;
                let _stack_and_locals = content.u32_be()?;
                let length = content.u32_be()?;
                member.code_bytes =
                    u16::try_from(length).ok().filter(|&length| length > 0).ok_or_else(|| {
                        Damage::new(
                            content.offset() - 4,
                            format!("a method cannot have {length} bytes of code"),
                        )
                    })?;
                content.bytes(length as usize)?;
            }
            b"ConstantValue" => member.has_constant = member.access & STATIC != 0,
            b"Synthetic" => member.access |= SYNTHETIC,
            _ => {}
        }
        Ok(())
    })?;
    Ok(member)
}

fn bootstrap(cursor: &mut Cursor<'_>) -> Result<u32, Damage> {
    let start = cursor.offset() as u32;
    let (_method, arguments) = (cursor.u16_be()?, cursor.u16_be()?);
    cursor.bytes(2 * usize::from(arguments))?;
    Ok(start)
}
