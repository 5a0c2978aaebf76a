//! Arguments for an entry, as Java expressions.

use clinit_bytecode::{Access, ClassIndex, MethodIndex, Program, Role};

use crate::{cycle::Cycle, spelling, types};

/// An argument may be built from objects that are built themselves, but no deeper.
const LEVELS: usize = 2;
/// Of a class's constructors and factories, only this many of the shortest are looked at.
const MOST_MAKERS: usize = 6;
/// An entry may take it for a file or a host. No such host can exist (RFC 2606).
const SOME_TEXT: &str = "\"clinit.invalid\"";

/// How much goes into arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// Real objects where they are cheap, with zeros and empty strings.
    Built,
    /// Zeros, empty things, and else nulls.
    Plain,
    /// Real objects, with `true`, ones and some text.
    Filled,
}

impl Style {
    pub const IN_ORDER_OF_TRIAL: [Self; 3] = [Self::Built, Self::Plain, Self::Filled];
}

#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a> {
    pub program: &'a Program,
    pub cycle: &'a Cycle<'a>,
    pub style: Style,
}

impl Arguments<'_> {
    /// What goes between the parentheses of a call.
    pub fn of(self, class: ClassIndex, name: &str, descriptor: &str) -> Result<String, String> {
        let levels = if self.style == Style::Plain { 0 } else { LEVELS };
        let list = self.list(class, name, descriptor, levels);
        Ok(list.ok_or_else(|| format!("the descriptor {descriptor:?} is damaged"))?.join(", "))
    }

    fn list(self, class: ClassIndex, name: &str, descriptor: &str, levels: usize) -> Option<Vec<String>> {
        let namesakes = types::methods_named(self.program, class, name);
        let is_overloaded =
            namesakes.iter().any(|&it| self.program.method(it).descriptor.decode() != descriptor);
        let parameters = types::parameters(descriptor)?;
        Some(parameters.iter().map(|parameter| self.one(parameter, is_overloaded, levels)).collect())
    }

    fn one(self, descriptor: &str, is_overloaded: bool, levels: usize) -> String {
        let element = descriptor.trim_start_matches('[');
        let Some(name) = types::name(self.program, element) else { return "null".into() };
        if let Some(inner) = (descriptor.len() - element.len()).checked_sub(1) {
            return format!("new {name}[0]{}", "[]".repeat(inner));
        }
        if !element.starts_with('L') {
            return self.primitive(&name);
        }
        if name == "java.lang.String" {
            return self.text().into();
        }
        let value = self.empty(&name).map(String::from).or_else(|| self.built(element, &name, levels));
        let value = value.unwrap_or_else(|| "null".into());
        if is_overloaded { format!("({name}) {value}") } else { value }
    }

    fn primitive(self, name: &str) -> String {
        let is_filled = self.style == Style::Filled;
        match name {
            "boolean" => is_filled.to_string(),
            "int" => u8::from(is_filled).to_string(),
            _ => format!("({name}) {}", u8::from(is_filled)),
        }
    }

    fn text(self) -> &'static str {
        if self.style == Style::Filled { SOME_TEXT } else { "\"\"" }
    }

    fn empty(self, class: &str) -> Option<&'static str> {
        Some(match class {
            "java.lang.CharSequence" => self.text(),
            "java.lang.ClassLoader" => "ClassLoader.getSystemClassLoader()",
            "java.lang.Object" => "new Object()",
            "java.lang.Iterable" | "java.util.Collection" | "java.util.List" => "new ArrayList<>()",
            "java.util.Set" => "new HashSet<>()",
            "java.util.Map" => "new HashMap<>()",
            "java.util.Properties" => "new Properties()",
            "java.io.Reader" => "new StringReader(\"\")",
            "java.io.Writer" => "new StringWriter()",
            "java.io.InputStream" => "new ByteArrayInputStream(new byte[0])",
            "java.io.OutputStream" => "new ByteArrayOutputStream()",
            _ => return None,
        })
    }

    fn built(self, descriptor: &str, name: &str, levels: usize) -> Option<String> {
        let (program, inner_levels) = (self.program, levels.checked_sub(1)?);
        let index = program.find_as_compiled(descriptor)?;
        let class = program.class(index);
        if self.cycle.is_touched_by(index, None) {
            return None;
        }
        // Other objects of the JDK may open a socket, a process or a window.
        let is_of_the_jdk = program.source(index).role == Role::Platform;
        let is_an_enum = class.superclass().is_some_and(|above| above.decode() == "java/lang/Enum");
        let made = if is_of_the_jdk && !is_an_enum {
            self.of_the_jdk(name)
        } else {
            self.constant(index, descriptor, name)
                .or_else(|| self.made(index, descriptor, name, inner_levels))
        };
        let can_be_a_proxy = class.access().is_interface() && !class.is_sealed();
        made.or_else(|| can_be_a_proxy.then(|| format!("Arguments.doingNothing({name}.class)")))
    }

    fn of_the_jdk(self, class: &str) -> Option<String> {
        let boxed = |primitive| Some(format!("{class}.valueOf({})", self.primitive(primitive)));
        let value = match class.strip_prefix("java.")? {
            "lang.Integer" => return boxed("int"),
            "lang.Character" => return boxed("char"),
            "lang.Boolean" | "lang.Byte" | "lang.Short" | "lang.Long" | "lang.Float" | "lang.Double" => {
                return boxed(&class["java.lang.".len()..].to_lowercase());
            }
            "lang.Throwable"
            | "lang.Exception"
            | "lang.RuntimeException"
            | "lang.StringBuilder"
            | "lang.StringBuffer"
            | "util.Date"
            | "util.Random" => return Some(format!("new {class}()")),
            "math.BigInteger" | "math.BigDecimal" => return Some(format!("{class}.ONE")),
            "lang.Number" => "Integer.valueOf(1)",
            "lang.Class" => "(Class) Object.class",
            "lang.reflect.Type" => "Object.class",
            "lang.Appendable" => "new StringBuilder()",
            "util.Locale" => "Locale.ROOT",
            "util.TimeZone" => "TimeZone.getTimeZone(\"UTC\")",
            "util.Calendar" => "Calendar.getInstance()",
            "util.UUID" => "new UUID(0, 0)",
            "util.Optional" => "Optional.empty()",
            "util.Iterator" => "Collections.emptyIterator()",
            "time.Duration" => "java.time.Duration.ZERO",
            "time.Instant" => "java.time.Instant.EPOCH",
            "time.ZoneId" => "java.time.ZoneOffset.UTC",
            "nio.ByteBuffer" => "ByteBuffer.allocate(16)",
            "nio.charset.Charset" => "java.nio.charset.StandardCharsets.UTF_8",
            "nio.file.Path" => "Arguments.emptyFile().toPath()",
            "io.File" => "Arguments.emptyFile()",
            "io.PrintStream" => "new PrintStream(new ByteArrayOutputStream())",
            "io.PrintWriter" => "new PrintWriter(new StringWriter())",
            "net.URI" => "Arguments.emptyFile().toURI()",
            "net.URL" => "Arguments.emptyFile().toURI().toURL()",
            _ => return None,
        };
        Some(value.into())
    }

    /// An enum's first constant, or any other of the class's own type.
    fn constant(self, class: ClassIndex, descriptor: &str, name: &str) -> Option<String> {
        let mut fields = self.program.fields(class).map(|field| self.program.field(field));
        fields.find_map(|field| {
            let is_a_constant = is_open(field.access) && field.access.is_static() && field.access.is_final();
            (is_a_constant && field.descriptor.decode() == descriptor).then_some(())?;
            Some(format!("{name}.{}", spelling::member(&field.name.decode()).ok()?))
        })
    }

    /// By the public constructor or static factory that needs the fewest nulls, and then the fewest arguments.
    fn made(self, class: ClassIndex, descriptor: &str, name: &str, levels: usize) -> Option<String> {
        let program = self.program;
        let result = format!("){descriptor}");
        let factories = program.methods(class).filter(|&index| {
            let method = program.method(index);
            is_open(method.access)
                && method.access.is_static()
                && method.descriptor.decode().ends_with(&result)
        });
        let mut makers: Vec<_> = constructors(program, class).into_iter().chain(factories).collect();
        makers.sort_by_key(|&maker| parameter_count(program, maker));
        let call = |&maker: &MethodIndex| {
            let method = program.method(maker);
            let called = match &*method.name.decode() {
                "<init>" => format!("new {name}"),
                factory => format!("{name}.{}", spelling::member(factory).ok()?),
            };
            (!self.cycle.is_touched_by(class, Some(maker))).then_some(())?;
            let list = self.list(class, &method.name.decode(), &method.descriptor.decode(), levels)?;
            let nulls = list.iter().filter(|argument| argument.ends_with("null")).count();
            Some((nulls, format!("{called}({})", list.join(", "))))
        };
        makers.iter().take(MOST_MAKERS).filter_map(call).min_by_key(|(nulls, _)| *nulls).map(|(_, call)| call)
    }
}

/// Those that `new` can call from another package, shortest first.
pub(crate) fn constructors(program: &Program, index: ClassIndex) -> Vec<MethodIndex> {
    let class = program.class(index);
    let can_be_made = !class.access().is_abstract() && class.nesting().is_none_or(|it| it.access.is_static());
    let mut found = types::methods_named(program, index, "<init>");
    found.retain(|&constructor| can_be_made && is_open(program.method(constructor).access));
    found.sort_by_key(|&constructor| parameter_count(program, constructor));
    found
}

fn parameter_count(program: &Program, method: MethodIndex) -> usize {
    types::parameters(&program.method(method).descriptor.decode()).map_or(usize::MAX, |all| all.len())
}

fn is_open(access: Access) -> bool {
    access.is_public() && !access.is_synthetic()
}
