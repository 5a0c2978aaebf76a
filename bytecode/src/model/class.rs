use super::{Body, Text};
use crate::Damage;

pub(super) mod sealed {
    pub trait Sealed {
        /// The classes in its own constant pool. A class of a dex file has none, but shares the file's type ids.
        fn pooled_classes(&self) -> Vec<super::Text<'_>> {
            Vec::new()
        }
    }
}

/// A class or interface. Class names are internal names, such as `a/b/C$D`, and are never those of a mapping.
///
/// Members are numbered from zero. Asking for one past the count panics.
pub trait Class: sealed::Sealed + Send + Sync {
    /// Its name.
    fn name(&self) -> Text<'_>;
    /// Its flags as the runtime sees them. [`Nesting`] has those of the source.
    fn access(&self) -> Access;
    /// Its superclass. Only `java/lang/Object` has none.
    fn superclass(&self) -> Option<Text<'_>>;
    /// Its direct interfaces, in declared order.
    fn interfaces(&self) -> Vec<Text<'_>>;
    /// The name of its source file, without folders.
    fn source_file(&self) -> Option<Text<'_>>;
    /// Where it was declared, unless at top level.
    fn nesting(&self) -> Option<Nesting<'_>>;
    /// Whether the class itself has this annotation, given as a descriptor such as `Lkotlin/Metadata;`.
    fn has_annotation(&self, descriptor: &str) -> bool;
    /// Whether only the classes that it lists may extend it.
    fn is_sealed(&self) -> bool;
    /// How many fields it declares.
    fn field_count(&self) -> usize;
    /// One of its fields.
    fn field(&self, field: usize) -> Field<'_>;
    /// How many methods it declares.
    fn method_count(&self) -> usize;
    /// One of its methods.
    fn method(&self, method: usize) -> Method<'_>;
    /// The number of its static initializer.
    fn initializer(&self) -> Option<usize>;
    /// Counts a method's instructions, keeping none.
    fn code_size(&self, method: usize) -> Result<CodeSize, Damage>;
    /// Decodes a method. One without code gives an empty body.
    fn body(&self, method: usize) -> Result<Body<'_>, Damage>;
    /// The source line of one of a method's [`Body::offsets`].
    fn line(&self, method: usize, offset: u32) -> Option<u32>;
    /// The ids by which a binary profile names this class.
    fn dex_place(&self) -> Option<DexPlace>;
}

/// Access flags. Class files and dex files give these the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access(pub(crate) u32);

macro_rules! flags {
    ($($name:ident $flag:literal = $bits:literal),* $(,)?) => {$(
        #[doc = concat!("Whether `ACC_", $flag, "` is set.")]
        pub fn $name(self) -> bool {
            self.0 & $bits != 0
        }
    )*};
}

impl Access {
    flags! {
        is_public "PUBLIC" = 0x1,
        is_private "PRIVATE" = 0x2,
        is_protected "PROTECTED" = 0x4,
        is_static "STATIC" = 0x8,
        is_final "FINAL" = 0x10,
        is_synchronized "SYNCHRONIZED" = 0x20,
        is_native "NATIVE" = 0x100,
        is_interface "INTERFACE" = 0x200,
        is_abstract "ABSTRACT" = 0x400,
        is_synthetic "SYNTHETIC" = 0x1000,

    }
}

/// A declared field.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Field<'a> {
    /// Its name.
    pub name: Text<'a>,
    /// Its type, such as `I` or `La/b/C;`.
    pub descriptor: Text<'a>,
    /// Its flags.
    pub access: Access,
    /// A static field whose value is in the file, and so is set before the initializer runs. Dex files pad their
    /// list of values with zeros and nulls, so there those do not count.
    pub has_constant: bool,
}

/// A declared method.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Method<'a> {
    /// Its name.
    pub name: Text<'a>,
    /// Its parameters and result, such as `(ILa/b/C;)V`.
    pub descriptor: Text<'a>,
    /// Its flags.
    pub access: Access,
    /// The length of its instructions in bytes; zero when it has no code.
    pub code_bytes: u32,
    /// In a dex file, its method id.
    pub dex_id: Option<u32>,
}

/// How a nested, local or anonymous class was declared.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Nesting<'a> {
    /// The class that it is a member of; none for a local or anonymous class.
    pub outer: Option<Text<'a>>,
    /// Its simple name; none for an anonymous class.
    pub simple_name: Option<Text<'a>>,
    /// Its flags in the source, which may be private, protected or static.
    pub access: Access,
}

/// The size of a method's code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeSize {
    /// Instructions, as `javap -c` and `dexdump -d` list them.
    pub instructions: u32,
    /// Their length. A dex code unit is two bytes.
    pub bytes: u32,
}

/// Where a class lies among a program's dex files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DexPlace {
    /// The number of its dex file in the program.
    pub file: u32,
    /// Its type id there.
    pub type_id: u32,
}
