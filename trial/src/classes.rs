//! The class files that a program has loaded, and their copies with some changes made.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use clinit_agent::rewrite::pool::modified_utf8;
use clinit_capture::Substitute;
use memchr::memmem;

use crate::rewrite::{self, ACCESSOR_PREFIX, ClassFile, Deferred, Refusal, text};

/// By internal name. Two loaders may have different classes of one name.
#[derive(Default)]
pub struct Classes(BTreeMap<Vec<u8>, Vec<Loaded>>);

struct Loaded {
    bytes: Vec<u8>,
    is_on_class_path: bool,
}

/// A field to compute at its first use or, without one, a whole initializer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lazy {
    pub class: String,
    pub field: Option<String>,
}

/// Changes to a program's code.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    pub lazy: Vec<Lazy>,
    /// The classes for which `main` starts a thread.
    pub background: Vec<String>,
}

/// The method that starts the background threads.
#[derive(Clone, Debug)]
pub struct Main {
    pub class: String,
    /// One of its lines, which tells it from its overloads.
    pub line: Option<u32>,
}

/// A class with changes made.
pub struct Patch {
    /// Its internal name.
    pub name: String,
    pub substitute: Substitute,
    pub is_on_class_path: bool,
}

/// The classes that some changes touch.
#[derive(Default)]
pub struct Patches {
    pub classes: Vec<Patch>,
    /// By class.
    pub deferred: BTreeMap<String, Vec<Deferred>>,
    /// By the class and name of a deferred field, the methods that use it.
    pub users: BTreeMap<[String; 2], BTreeSet<String>>,
    /// The first of `main`.
    pub main_line: Option<u32>,
}

impl fmt::Display for Lazy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.class)?;
        self.field.iter().try_for_each(|field| write!(out, ".{field}"))
    }
}

impl Changes {
    pub fn with(&self, more: &Self) -> Self {
        Self {
            lazy: [&self.lazy[..], &more.lazy].concat(),
            background: [&self.background[..], &more.background].concat(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lazy.is_empty() && self.background.is_empty()
    }
}

impl Patch {
    /// The internal name of its [companion](Substitute::companion).
    pub fn companion_name(name: &str) -> String {
        format!("{name}$ClinitEarly")
    }
}

fn internal(class: &str) -> Vec<u8> {
    modified_utf8(&class.replace('.', "/"))
}

impl Classes {
    /// Returns whether any was new.
    pub fn add<'a>(&mut self, files: impl Iterator<Item = (&'a [u8], bool)>) -> bool {
        let mut has_grown = false;
        for (bytes, is_on_class_path) in files {
            let Ok(class) = ClassFile::read(bytes) else { continue };
            let namesakes = self.0.entry(class.name.into()).or_default();
            // A trial's own classes come by too.
            if !class.name.ends_with(Patch::companion_name("").as_bytes())
                && namesakes.iter().all(|other| other.bytes != bytes)
            {
                namesakes.push(Loaded { bytes: bytes.into(), is_on_class_path });
                has_grown = true;
            }
        }
        has_grown
    }

    /// One of each internal name.
    pub fn files(&self) -> impl Iterator<Item = (String, &[u8])> {
        self.0.iter().filter_map(|(name, namesakes)| Some((text(name), &namesakes.first()?.bytes[..])))
    }

    pub fn read(&self, class: &str) -> Option<ClassFile<'_>> {
        self.read_internal(&internal(class))
    }

    fn read_internal(&self, name: &[u8]) -> Option<ClassFile<'_>> {
        ClassFile::read(&self.0.get(name)?.first()?.bytes).ok()
    }

    /// The class that has the field which an instruction names (JVMS 5.4.3.2). No interface's is ever deferred.
    fn declarer(&self, [class, name, descriptor]: [&[u8]; 3]) -> Option<&[u8]> {
        let supers =
            std::iter::successors(self.read_internal(class), |class| self.read_internal(class.superclass?));
        let declares = |class: &ClassFile<'_>| {
            class.fields.iter().any(|field| field.name == name && field.descriptor == descriptor)
        };
        supers.take(self.0.len()).find(declares).map(|class| class.name)
    }

    pub fn patch(&self, changes: &Changes, main: Option<&Main>) -> Result<Patches, Refusal> {
        const UNSEEN: &str = "its class file was not seen: it is the JDK's, or comes from a cache that the command already uses";
        let (mut patches, mut open) = (Patches::default(), BTreeMap::new());
        let mut deferred = BTreeSet::new();
        for class in changes.lazy.iter().map(|lazy| &lazy.class).collect::<BTreeSet<_>>() {
            let fields =
                changes.lazy.iter().filter(|lazy| lazy.class == *class).map(|lazy| lazy.field.as_deref());
            let (fields, namesakes) =
                (fields.collect::<Option<Vec<_>>>(), self.0.get(&internal(class)).ok_or(UNSEEN)?);
            for loaded in namesakes {
                let mut file = ClassFile::read(&loaded.bytes)?;
                let groups = rewrite::defer(&mut file, fields.as_deref())?;
                deferred.extend(
                    groups.iter().flat_map(|group| &group.members).map(|member| (member.clone(), file.name)),
                );
                patches.deferred.insert(class.clone(), groups);
                open.insert(&loaded.bytes, file);
            }
        }
        let line = main.and_then(|main| main.line);
        let main = match changes.background.is_empty() {
            true => None,
            false => Some(
                main.map(|main| internal(&main.class)).filter(|main| self.0.contains_key(main)).ok_or_else(
                    || Refusal::Because(format!("the main class cannot be changed, since {UNSEEN}")),
                )?,
            ),
        };

        let names: BTreeSet<_> = deferred.iter().map(|([name, _], _)| &name[..]).collect();
        let is_deferred = |field: [&[u8]; 3]| {
            names.contains(field[1])
                && self
                    .declarer(field)
                    .is_some_and(|class| deferred.contains(&([field[1].into(), field[2].into()], class)))
        };
        for (name, loaded) in
            self.0.iter().flat_map(|(name, namesakes)| namesakes.iter().map(move |loaded| (name, loaded)))
        {
            let (is_main, changed) = (Some(name) == main.as_ref(), open.remove(&loaded.bytes));
            let is_changed = is_main || changed.is_some();
            if !is_changed && names.iter().all(|field| memmem::find(&loaded.bytes, field).is_none()) {
                continue;
            }
            let (mut file, name) = (changed.map_or_else(|| ClassFile::read(&loaded.bytes), Ok)?, text(name));
            let users = rewrite::redirect(&mut file, is_deferred)?;
            for &(ref method, field) in &users {
                let owner = self.declarer(field).map(text).unwrap_or_default().replace('/', ".");
                let method = if method.starts_with(ACCESSOR_PREFIX.as_bytes()) {
                    "<clinit>".into()
                } else {
                    text(method)
                };
                patches
                    .users
                    .entry([owner, text(field[1])])
                    .or_default()
                    .insert(format!("{}.{method}", name.replace('/', ".")));
            }
            let mut companion = Vec::new();
            if is_main {
                let helper = modified_utf8(&Patch::companion_name(&name));
                patches.main_line = rewrite::start_early(&mut file, &helper, line)?;
                companion = rewrite::early_thread_class(&helper, &changes.background)?;
            }
            if is_changed || !users.is_empty() {
                let substitute =
                    Substitute { original: loaded.bytes.clone(), replacement: file.write()?, companion };
                patches.classes.push(Patch { name, substitute, is_on_class_path: loaded.is_on_class_path });
            }
        }
        Ok(patches)
    }
}
