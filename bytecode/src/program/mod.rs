//! The classes of a class path, each defined once.

mod damaged;
mod index;
mod paths;
mod read;
mod services;
mod table;

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;

use self::table::NameTable;
pub use self::{
    index::{ClassIndex, FieldIndex, MethodIndex},
    paths::{Paths, Role},
};
use crate::{
    Body, Class, CodeSize, Damage, Field, Mapping, Method, Text, Warning,
    dex::DexFile,
    input::{self, Archive, Attachment, LoadedDex},
    limits::{self, Budget},
};

/// A folder, jar, module or dex file that holds classes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Source {
    /// The file, then each nested entry after a `!/`.
    pub place: String,
    /// A short name for reports: `guava.jar`, `java.base`, `classes2.dex`.
    pub name: String,
    /// Why it was read.
    pub role: Role,
    /// The classes that it is the first to define.
    pub classes: usize,
    /// Its other classes, which an earlier definition hides.
    pub duplicates: usize,
    /// The size of its class or dex files, once inflated.
    pub bytes: u64,
}

/// Compiled code from any mix of formats. It can be shared between threads.
pub struct Program {
    /// The number of a name is the index of its slot. Those of the inputs come first.
    names: NameTable,
    slots: Vec<Slot>,
    input_count: u32,
    sources: Vec<Source>,
    /// For each source, what holds it.
    archives: Vec<Arc<Archive>>,
    dex_files: Vec<LoadedDex>,
    attachments: Vec<Attachment>,
    mapping: Option<Mapping>,
    main_class: Option<String>,
    service_lists: Vec<(Arc<Archive>, usize)>,
    providers: OnceLock<services::Providers>,
    budget: Budget,
    warnings: Mutex<BTreeSet<Warning>>,
    /// Those of the warnings that leave code of the inputs unread.
    input_damage: Mutex<BTreeSet<Warning>>,
}

struct Slot {
    source: u32,
    /// Its entry in that source's archive.
    entry: u32,
    /// Unset until it is read; none if it is damaged.
    class: OnceLock<Option<Box<dyn Class>>>,
}

impl Program {
    /// Everything that holds classes, in the order of the path.
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// The mapping by which its names are shown.
    pub fn mapping(&self) -> Option<&Mapping> {
        self.mapping.as_ref()
    }

    /// What was left out so far, in a fixed order.
    pub fn warnings(&self) -> Vec<Warning> {
        self.warnings.lock().iter().cloned().collect()
    }
}

#[doc(hidden)]
impl Program {
    /// A bound on every [`ClassIndex::index`].
    pub fn class_count(&self) -> usize {
        self.slots.len()
    }

    /// The classes of the inputs, in the order of the path.
    pub fn input_classes(&self) -> impl ExactSizeIterator<Item = ClassIndex> + Clone + use<> {
        (0..self.input_count).map(ClassIndex)
    }

    /// Finds a class by its internal name, and reads it if need be. A damaged class is not found.
    pub fn find(&self, name: Text<'_>) -> Option<ClassIndex> {
        let index = ClassIndex(self.names.find(name.0)?);
        let read = || self.read_deferred(index).map_err(|warning| self.warn(warning)).ok();
        self.slots[index.index()].class.get_or_init(read).as_ref().map(|_| index)
    }

    /// The same, but a class of the JDK is neither read nor found.
    pub fn find_outside_the_jdk(&self, name: Text<'_>) -> Option<ClassIndex> {
        self.role_of(name).filter(|&role| role != Role::Platform).and_then(|_| self.find(name))
    }

    /// Whether anything on the path has a class of this internal name. It is not read.
    pub(crate) fn defines(&self, name: Text<'_>) -> bool {
        self.names.find(name.0).is_some()
    }

    /// Why the class of this internal name is on the path, if it is. It is not read.
    pub(crate) fn role_of(&self, name: Text<'_>) -> Option<Role> {
        Some(self.source(ClassIndex(self.names.find(name.0)?)).role)
    }

    /// Finds a class by the name that it has in its file, in any spelling.
    pub fn find_as_compiled(&self, name: &str) -> Option<ClassIndex> {
        let name = name.strip_prefix('L').and_then(|name| name.strip_suffix(';')).unwrap_or(name);
        self.find(Text(&simd_cesu8::mutf8::encode(&name.replace('.', "/"))))
    }

    #[cold]
    fn read_deferred(&self, index: ClassIndex) -> Result<Box<dyn Class>, Warning> {
        let (archive, entry) = self.entry(index);
        self.budget.take_bytes(archive.size(entry).min(limits::CLASS_BYTES), &archive.place)?;
        let class = input::class_file(archive, entry)?;
        if class.name().0 != self.names.name(index.0) {
            let other = input::printable(&class.name().dotted());
            return Err(archive.warning(entry, format!("it holds another class, {other}")));
        }
        Ok(Box::new(class))
    }

    fn entry(&self, class: ClassIndex) -> (&Archive, usize) {
        let slot = &self.slots[class.index()];
        (&self.archives[slot.source as usize], slot.entry as usize)
    }

    /// A class that was found.
    ///
    /// # Panics
    /// If the index is of another program.
    pub fn class(&self, class: ClassIndex) -> &dyn Class {
        let class = self.slots[class.index()].class.get().and_then(Option::as_deref);
        class.expect("an index is given out only once its class is read")
    }

    /// Where a class came from.
    pub fn source(&self, class: ClassIndex) -> &Source {
        &self.sources[self.slots[class.index()].source as usize]
    }

    /// The methods that a class declares.
    pub fn methods(&self, class: ClassIndex) -> impl Iterator<Item = MethodIndex> + use<> {
        (0..self.class(class).method_count() as u32).map(move |number| MethodIndex { class, number })
    }

    /// The fields that a class declares.
    pub fn fields(&self, class: ClassIndex) -> impl Iterator<Item = FieldIndex> + use<> {
        (0..self.class(class).field_count() as u32).map(move |number| FieldIndex { class, number })
    }

    /// A class's static initializer.
    pub fn initializer(&self, class: ClassIndex) -> Option<MethodIndex> {
        self.class(class).initializer().map(|number| MethodIndex { class, number: number as u32 })
    }

    /// A declared method.
    pub fn method(&self, method: MethodIndex) -> Method<'_> {
        self.class(method.class).method(method.number as usize)
    }

    /// A declared field.
    pub fn field(&self, field: FieldIndex) -> Field<'_> {
        self.class(field.class).field(field.number as usize)
    }

    /// Decodes a method. Damaged code gives an empty body, and a warning.
    pub fn body(&self, method: MethodIndex) -> Body<'_> {
        let body = self.class(method.class).body(method.number as usize);
        body.map_err(|damage| self.warn_of_code(method, &damage)).unwrap_or_default()
    }

    /// Counts a method's instructions. Damaged code counts as none, and gives a warning.
    pub fn code_size(&self, method: MethodIndex) -> CodeSize {
        let size = self.class(method.class).code_size(method.number as usize);
        size.map_err(|damage| self.warn_of_code(method, &damage)).unwrap_or_default()
    }

    /// The `Main-Class` of the first input that has one; for Spring Boot, its `Start-Class`.
    pub fn main_class(&self) -> Option<ClassIndex> {
        self.find_as_compiled(self.main_class.as_ref()?)
    }

    pub(crate) fn warn(&self, warning: Warning) {
        self.warnings.lock().insert(warning);
    }

    #[cold]
    fn warn_of_code(&self, method: MethodIndex, damage: &Damage) {
        let (class, name) = (self.name(method.class), self.method(method).name);
        self.warn_of_class(method.class, &format!("{damage}, in the code of {class:.300}.{name:.300}"));
    }

    pub(crate) fn warn_of_class(&self, class: ClassIndex, problem: &str) {
        let (archive, entry) = self.entry(class);
        let warning = archive.warning(entry, input::printable(problem));
        if self.source(class).role == Role::Input {
            self.input_damage.lock().insert(warning.clone());
        }
        self.warn(warning);
    }

    /// Those of [`Self::dex_files`] that are inputs.
    pub(crate) fn input_dex_files(&self) -> impl Iterator<Item = &Arc<DexFile>> {
        self.dex_files.iter().filter(|dex| self.sources[dex.source].role == Role::Input).map(|dex| &dex.file)
    }

    /// The dex files, each at the index of its number. Those of the inputs come first.
    pub(crate) fn dex_files(&self) -> &[LoadedDex] {
        &self.dex_files
    }

    /// The profiles and mappings that the inputs carry.
    pub(crate) fn attachments(&self) -> &[Attachment] {
        &self.attachments
    }
}
