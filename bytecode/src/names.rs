//! The names that a program's author knows: the original ones, where it was minified and has a mapping.

use crate::{
    ClassIndex, CompiledFrame, Error, FieldIndex, Mapping, MethodIndex, Paths, Program, Site, Text, Warning,
    input::AttachmentKind,
};

const LONGEST_MINIFIED_NAME: usize = 3;
/// A small example may well call its classes `A` and `B`.
const FEWEST_MINIFIED_CLASSES: usize = 100;

impl Program {
    /// Reads the mapping that was given, or else an app bundle's own, whose damage costs only the names.
    pub(crate) fn read_mapping(&self, paths: &Paths) -> Result<Option<Mapping>, Error> {
        let Some(path) = &paths.mapping else {
            let own = self.attachments().iter().find(|it| it.kind == AttachmentKind::Mapping);
            let read = own.map(|own| Ok(Mapping::parse(&own.place(), &own.read()?)?));
            return Ok(read.and_then(|read| read.map_err(|warning| self.warn(warning)).ok()));
        };
        let mapping = Mapping::load(path)?;
        let ids: Vec<_> = self.input_dex_files().flat_map(|dex| dex.mapping_ids()).collect();
        if let Some((id, first)) =
            mapping.id().zip(ids.first()).filter(|(id, _)| ids.iter().all(|it| it != id))
        {
            let [id, first] = [id, first].map(|id| crate::input::printable(&format!("{id:.64}")));
            let problem = format!(
                "it is the mapping of another build, and would give wrong names: its pg_map_id is {id}, and the dex code's is {first}"
            );
            return Err(Error::Unusable { place: path.display().to_string(), problem });
        }
        let renamed: Vec<_> = mapping.renamed_classes().collect();
        let is_there = |name: &&&str| self.defines(Text(&simd_cesu8::mutf8::encode(&name.replace('.', "/"))));
        let (listed, found) = (renamed.len(), renamed.iter().filter(is_there).count());
        let problem = if mapping.class_count() == 0 {
            "the mapping lists no classes".into()
        } else if found * 2 < listed {
            format!(
                "the program has {found} of the {listed} classes that it renames; give this build's mapping"
            )
        } else {
            return Ok(Some(mapping));
        };
        self.warn(Warning::new(path.display().to_string(), problem));
        Ok(Some(mapping))
    }

    /// Whether the inputs lack a mapping that they seem to need: most of their classes have names such as `a` or `b0`.
    pub fn looks_minified(&self) -> bool {
        let is_short = |class: &ClassIndex| {
            let simple_name = self.class(*class).name().0.rsplit(|&byte| byte == b'/').next();
            simple_name.is_some_and(|name| name.len() <= LONGEST_MINIFIED_NAME)
        };
        let count = self.input_classes().len();
        self.mapping().is_none()
            && count >= FEWEST_MINIFIED_CLASSES
            && self.input_classes().filter(is_short).count() * 2 > count
    }

    /// The binary name of a class.
    #[doc(hidden)]
    pub fn name(&self, class: ClassIndex) -> String {
        self.original_name(self.class(class).name())
    }

    /// The binary name for an internal name, whether or not the program has that class.
    #[doc(hidden)]
    pub fn original_name(&self, class: Text<'_>) -> String {
        let name = class.dotted();
        match self.mapping() {
            Some(mapping) => mapping.class(&name).into(),
            None => name,
        }
    }

    /// Finds a class by its original name, or else its minified one, in any spelling: `a.b.C`, `a/b/C` or `La/b/C;`.
    #[doc(hidden)]
    pub fn find_named(&self, name: &str) -> Option<ClassIndex> {
        let name = name.strip_prefix('L').and_then(|name| name.strip_suffix(';')).unwrap_or(name);
        let name = name.replace('/', ".");
        let minified = self.mapping().and_then(|mapping| mapping.minified_class(&name));
        minified.and_then(|minified| self.find_as_compiled(minified)).or_else(|| self.find_as_compiled(&name))
    }

    /// The name of a method, without its class.
    #[doc(hidden)]
    pub fn method_name(&self, index: MethodIndex) -> String {
        let method = self.method(index);
        let Some(mapping) = self.mapping() else { return method.name.to_string() };
        let class = self.class(index.class).name().dotted();
        mapping.method(&class, &method.name.decode(), Some(&method.descriptor.decode())).into()
    }

    /// The name of a field, without its class.
    #[doc(hidden)]
    pub fn field_name(&self, index: FieldIndex) -> String {
        let field = self.field(index);
        let Some(mapping) = self.mapping() else { return field.name.to_string() };
        let class = self.class(index.class).name().dotted();
        mapping.field(&class, &field.name.decode(), &field.descriptor.decode()).into()
    }

    /// Where the op at one of a method's [`Body::offsets`](crate::Body::offsets) stands in the source. Where R8
    /// inlined, that is in the innermost method.
    #[doc(hidden)]
    pub fn site(&self, index: MethodIndex, offset: u32) -> Site {
        let CompiledFrame { site, descriptor } = self.compiled_frame(index, offset);
        let original = self
            .mapping()
            .and_then(|it| it.site(&site.class, &site.method, descriptor.as_deref(), site.line));
        original.unwrap_or(site)
    }

    /// The same for a chain of calls, [retraced](Mapping::retrace). Both lists have the innermost first.
    #[doc(hidden)]
    pub fn stack(&self, calls: impl Iterator<Item = (MethodIndex, u32)>) -> Vec<Site> {
        let frames = calls.map(|(method, offset)| self.compiled_frame(method, offset));
        match self.mapping() {
            Some(mapping) => mapping.retrace(&frames.collect::<Vec<_>>()),
            None => frames.map(|frame| frame.site).collect(),
        }
    }

    fn compiled_frame(&self, index: MethodIndex, offset: u32) -> CompiledFrame {
        let (class, method) = (self.class(index.class), self.method(index));
        let (owner, name) = (class.name().dotted(), method.name.decode());
        // Without a line table ART reports the offset, and R8's mapping then counts in those.
        let counts_offsets =
            || method.dex_id.is_some() && self.mapping().is_some_and(|it| it.has_lines(&owner, &name));
        let line = class.line(index.number as usize, offset).or_else(|| counts_offsets().then_some(offset));
        let file = class.source_file().map(|file| file.to_string());
        CompiledFrame::new(owner, name.into(), Some(method.descriptor.decode().into()), file, line)
    }
}

/// Whether a class has a name that D8 or R8 made up, and that the next build may give to another.
#[doc(hidden)]
pub fn is_made_by_r8(name: &str) -> bool {
    ["$$ExternalSynthetic", "$$InternalSynthetic", "-$$Lambda$"].iter().any(|part| name.contains(part))
}
