//! The names that a program's author knows: the original ones, where it was minified and has a mapping.

use crate::{
    ClassIndex, Error, FieldIndex, Mapping, MethodIndex, Paths, Program, Site, Text, Warning,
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
        let (class, method) = (self.class(index.class), self.method(index));
        let (owner, name) = (class.name().dotted(), method.name.decode());
        let line = class.line(index.number as usize, offset);
        let original = self.mapping().and_then(|mapping| {
            // Without a line table ART reports the offset, and R8's mapping then counts in those.
            let line = line.or(method.dex_id.map(|_| offset).filter(|_| mapping.has_lines(&owner, &name)));
            mapping.site(&owner, &name, Some(&method.descriptor.decode()), line)
        });
        original.unwrap_or_else(|| Site {
            class: owner,
            method: name.into(),
            file: class
                .source_file()
                .filter(|file| !file.starts_with("r8-map-id-"))
                .map(|file| file.to_string()),
            line,
        })
    }
}
