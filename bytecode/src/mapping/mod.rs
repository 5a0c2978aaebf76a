//! The `mapping.txt` of R8 and ProGuard, which gives back the names of a minified program.
//!
//! The `proguard` crate parses each line. The tables are built here, since its own know neither fields nor the
//! descriptors that R8 changed.

mod members;
mod retrace;
mod site;

use std::{ops::Range, path::Path, sync::OnceLock};

use foldhash::HashMap;
use proguard::ProguardRecord;
use rayon::prelude::*;

use self::members::{Frame, Members, Stretch};
pub use self::{retrace::CompiledFrame, site::Site};
use crate::{
    Error,
    text_file::{self, quoted},
};

/// The largest apps have mappings of a few hundred MiB.
const LARGEST_MIB: u64 = 2048;

/// Original names by minified ones. Classes have binary names, such as `a.b.C$D`; descriptors are the JVM's.
/// A name that the mapping lacks was not changed.
#[derive(Debug, Default)]
pub struct Mapping {
    text: String,
    classes: Vec<MappedClass>,
    by_minified: HashMap<Box<str>, usize>,
    by_original: HashMap<Box<str>, usize>,
}

#[derive(Debug)]
struct MappedClass {
    original: Box<str>,
    minified: Box<str>,
    /// Where its members are in the text. Few classes are ever asked for theirs.
    lines: Range<usize>,
    members: OnceLock<Box<Members>>,
}

impl Mapping {
    /// Reads a mapping file.
    ///
    /// # Errors
    /// If it cannot be read, is over 2 GiB, or is no mapping.
    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::parse(&path.display().to_string(), &text_file::read(path, LARGEST_MIB)?)
    }

    /// Reads a mapping from its bytes. Errors name `place` and the line.
    ///
    /// # Errors
    /// If a line is neither a class, a member nor a comment.
    pub fn parse(place: &str, bytes: &[u8]) -> Result<Self, Error> {
        let text = text_file::decode(place, bytes, "a mapping")?.into_owned();
        let mistake = |offset, line: &str, example: &str| {
            let problem =
                format!("{} is not a line of an R8 mapping, such as `{example}`", quoted(line.trim()));
            text_file::mistake(place, &text, offset, problem)
        };
        let is_comment = |line: &str| line.trim_start().starts_with('#');
        let mut classes: Vec<MappedClass> = Vec::new();
        for (offset, line) in text_file::lines(&text).filter(|(_, line)| !is_comment(line)) {
            if line.starts_with([' ', '\t']) && !classes.is_empty() {
                continue;
            }
            let Ok(ProguardRecord::Class { original, obfuscated }) =
                ProguardRecord::try_parse(line.as_bytes())
            else {
                return Err(mistake(offset, line, "com.example.Main -> a.b:"));
            };
            classes.last_mut().into_iter().for_each(|before| before.lines.end = offset);
            let (original, minified, lines) =
                (original.into(), obfuscated.into(), offset + line.len()..text.len());
            classes.push(MappedClass { original, minified, lines, members: OnceLock::new() });
        }
        let bad_member = classes.par_iter().find_map_first(|class| {
            let is_bad =
                |line: &str| !is_comment(line) && ProguardRecord::try_parse(line.as_bytes()).is_err();
            let (offset, line) =
                text_file::lines(&text[class.lines.clone()]).find(|(_, line)| is_bad(line))?;
            Some((class.lines.start + offset, line))
        });
        if let Some((offset, line)) = bad_member {
            return Err(mistake(offset, line, "1:4:void run(int):12:15 -> a"));
        }
        let index = |name: fn(&MappedClass) -> &str| {
            classes.iter().enumerate().rev().map(|(number, class)| (name(class).into(), number)).collect()
        };
        let (by_minified, by_original) = (index(|class| &class.minified), index(|class| &class.original));
        Ok(Self { text, classes, by_minified, by_original })
    }

    /// How many classes it lists.
    pub fn class_count(&self) -> usize {
        self.classes.len()
    }

    /// The minified names of the classes that got one. R8 also lists those that it removed, under a name of its own.
    pub(crate) fn renamed_classes(&self) -> impl Iterator<Item = &str> {
        let renamed = self.classes.iter().filter(|class| class.minified != class.original);
        renamed.map(|class| &*class.minified).filter(|name| !name.starts_with("R8$$REMOVED$$CLASS$$"))
    }

    /// The original name of a class.
    pub fn class<'a>(&'a self, minified: &'a str) -> &'a str {
        self.by_minified.get(minified).map_or(minified, |&class| &self.classes[class].original)
    }

    /// The minified name of a class, if the mapping lists it.
    pub fn minified_class(&self, original: &str) -> Option<&str> {
        self.by_original.get(original).map(|&class| &*self.classes[class].minified)
    }

    /// The original name of a field.
    pub fn field<'a>(&'a self, class: &str, name: &'a str, descriptor: &str) -> &'a str {
        let Some(fields) = self.members(class).and_then(|members| members.fields.get(name)) else {
            return name;
        };
        let descriptor = self.descriptor(descriptor);
        fields.iter().find(|field| field.0 == descriptor).or(fields.first()).map_or(name, |field| &field.1)
    }

    /// The original name of a method. R8 gives one name to many, so without a descriptor this is the first of them.
    pub fn method<'a>(&'a self, class: &str, name: &'a str, descriptor: Option<&str>) -> &'a str {
        self.stretches(class, name, descriptor).first().map_or(name, |stretch| &stretch.outermost().name)
    }

    /// R8's `pg_map_id`, which the dex files of the same build have too.
    pub(crate) fn id(&self) -> Option<&str> {
        let mut header =
            text_file::lines(&self.text).map_while(|(_, line)| line.trim_start().strip_prefix('#'));
        header.find_map(|comment| Some(comment.trim_start().strip_prefix("pg_map_id:")?.trim()))
    }

    /// Whether the mapping renumbers the lines of the methods with this name.
    pub(crate) fn has_lines(&self, class: &str, name: &str) -> bool {
        self.stretches(class, name, None).iter().any(|stretch| stretch.lines.is_some())
    }

    /// The methods that became this one, as a text profile names them: `La/b/C;->name(I)V`. There are several where
    /// R8 merged classes. Those that it inlined are left out, since they may have run from another caller.
    pub(crate) fn profile_names(&self, class: &str, name: &str, descriptor: &str) -> Vec<String> {
        let owner = self.class(class);
        let spell =
            |class: &str, name, descriptor| format!("L{};->{name}{descriptor}", class.replace('.', "/"));
        let mut frames: Vec<&Frame> =
            self.stretches(class, name, Some(descriptor)).into_iter().map(Stretch::outermost).collect();
        frames.dedup_by_key(|frame| (&frame.class, &frame.name, &frame.descriptor));
        if frames.is_empty() {
            return vec![spell(owner, name, &self.descriptor(descriptor))];
        }
        frames.iter().map(|f| spell(f.class.as_deref().unwrap_or(owner), &f.name, &f.descriptor)).collect()
    }

    /// A minified descriptor with the original names of its classes.
    fn descriptor(&self, minified: &str) -> String {
        let original = |piece: &str| match piece.strip_suffix(';').and_then(|piece| piece.split_once('L')) {
            Some((before, class)) => {
                format!("{before}L{};", self.class(&class.replace('/', ".")).replace('.', "/"))
            }
            None => piece.into(),
        };
        minified.split_inclusive(';').map(original).collect()
    }

    fn members(&self, minified: &str) -> Option<&Members> {
        self.by_minified.get(minified).map(|&class| self.members_at(class))
    }

    fn members_at(&self, class: usize) -> &Members {
        let class = &self.classes[class];
        class.members.get_or_init(|| Members::parse(&self.text[class.lines.clone()]).into())
    }

    fn stretches(&self, class: &str, name: &str, descriptor: Option<&str>) -> Vec<&Stretch> {
        let Some(all) = self.members(class).and_then(|members| members.methods.get(name)) else {
            return Vec::new();
        };
        let Some(descriptor) = descriptor else { return all.iter().collect() };
        let original = self.descriptor(descriptor);
        let fits = |stretch: &&Stretch| match &stretch.residual_descriptor {
            Some(residual) => residual == descriptor,
            None => stretch.outermost().descriptor == original,
        };
        let fitting: Vec<_> = all.iter().filter(fits).collect();
        // Before version 2.2 of the format, R8 changed descriptors and did not say so.
        let is_sole = |first: &Stretch| all.iter().all(|s| s.outermost().name == first.outermost().name);
        if fitting.is_empty() && all.first().is_some_and(is_sole) && !name.starts_with('<') {
            return all.iter().filter(|stretch| stretch.residual_descriptor.is_none()).collect();
        }
        fitting
    }

    /// The file that the mapping names, or else a guess from the outermost class. Kotlin makes `CartKt` of `Cart.kt`.
    fn source_file(&self, original: &str) -> String {
        let named =
            self.by_original.get(original).and_then(|&class| self.members_at(class).source_file.clone());
        named.filter(|file| file != "R8$$SyntheticClass").unwrap_or_else(|| {
            let simple = original.rsplit('.').next().unwrap_or(original);
            let outer = simple.split('$').find(|part| !part.is_empty()).unwrap_or(simple);
            match outer.strip_suffix("Kt") {
                Some(file) => format!("{}.kt", file.rsplit("__").next().unwrap_or(file)),
                None => format!("{outer}.java"),
            }
        })
    }
}
