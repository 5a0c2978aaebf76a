//! Class files, read when they are first needed. Of the JDK there are only `Object` and a few throwables.

use std::{collections::HashMap, error::Error, fs, path::PathBuf, sync::Mutex};

use cafebabe::{ClassAccessFlags, ClassFile, MethodAccessFlags};
use clinit_classlinker::{ClassId, ClassTable, Definition, LoaderId, OBJECT, binary_name};

/// Each with its superclass, all in `java.lang`.
const THROWABLES: [(&str, &str); 11] = [
    ("Throwable", "Object"),
    ("Error", "Throwable"),
    ("LinkageError", "Error"),
    ("ExceptionInInitializerError", "LinkageError"),
    ("NoClassDefFoundError", "LinkageError"),
    ("Exception", "Throwable"),
    ("InterruptedException", "Exception"),
    ("RuntimeException", "Exception"),
    ("ArithmeticException", "RuntimeException"),
    ("IllegalArgumentException", "RuntimeException"),
    ("IllegalStateException", "RuntimeException"),
];

#[derive(Clone, Debug)]
pub enum Value {
    Int(i32),
    Long(i64),
    Text(&'static str),
    /// It has no fields.
    Object(ClassId),
    Null,
}

pub struct ClassPath {
    folder: PathBuf,
    pub table: ClassTable,
    files: Mutex<HashMap<String, &'static ClassFile<'static>>>,
    /// The fields that have been assigned, by declaring class and name.
    pub statics: Mutex<HashMap<(ClassId, &'static str), Value>>,
}

impl ClassPath {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, table: ClassTable::default(), files: Mutex::default(), statics: Mutex::default() }
    }

    /// Defines the class and its supertypes, unless some thread has.
    pub fn load(&self, name: &str) -> Result<ClassId, Box<dyn Error>> {
        self.table.load(LoaderId::BOOT, name, |_, name| self.read(name))
    }

    /// `None` for a class of the JDK.
    pub fn file(&self, class: ClassId) -> Option<&'static ClassFile<'static>> {
        self.files.lock().expect("no thread panics").get(self.table.graph().name(class)).copied()
    }

    /// The class or the first supertype that `declares` a member, in the order of JVMS 5.4.3.2.
    pub fn resolve<T>(
        &self,
        class: ClassId,
        declares: &impl Fn(&'static ClassFile<'static>) -> Option<T>,
    ) -> Option<(ClassId, T)> {
        let graph = self.table.graph();
        let mut supertypes = graph.interfaces(class).iter().copied().chain(graph.superclass(class));
        let own = self.file(class).and_then(declares).map(|member| (class, member));
        own.or_else(|| supertypes.find_map(|above| self.resolve(above, declares)))
    }

    pub fn extends(&self, class: ClassId, name: &str) -> bool {
        let graph = self.table.graph();
        std::iter::successors(Some(class), |&below| graph.superclass(below))
            .any(|above| graph.name(above) == binary_name(name))
    }

    fn read(&self, name: &str) -> Result<Definition, Box<dyn Error>> {
        if name == OBJECT {
            return Ok(Definition::class(name));
        } else if name.starts_with("java.") {
            let known = THROWABLES.iter().find(|(own, _)| name.strip_prefix("java.lang.") == Some(own));
            let (_, superclass) = known.ok_or(format!("this VM has no {name}"))?;
            return Ok(Definition::class(name).superclass(format!("java.lang.{superclass}")));
        }
        let path = self.folder.join(name.replace('.', "/") + ".class");
        let bytes = fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        // Classes are never unloaded, so they may as well live for ever.
        let file =
            cafebabe::parse_class(bytes.leak()).map_err(|error| format!("{}: {error}", path.display()))?;
        let file = &*Box::leak(Box::new(file));
        self.files.lock().expect("no thread panics").insert(name.into(), file);

        let no_default = MethodAccessFlags::ABSTRACT | MethodAccessFlags::STATIC;
        let has_defaults = file.methods.iter().any(|method| !method.access_flags.intersects(no_default));
        let definition = match file.access_flags.contains(ClassAccessFlags::INTERFACE) {
            true => Definition::interface(&file.this_class, has_defaults),
            false => Definition::class(&file.this_class),
        };
        let interfaces = file.interfaces.iter().map(|name| &**name).filter(|name| !name.starts_with("java/"));
        let superclass = file.super_class.as_deref().ok_or(format!("{name} has no superclass"))?;
        Ok(definition.superclass(superclass).interfaces(interfaces))
    }
}
