//! An entry as plain Java, which names only what code in another package may.

use clinit_analysis::hazards::{Entry, Member};
use clinit_bytecode::{ClassIndex, Program};

use crate::spelling;

/// A damaged class may be its own supertype, or nested in itself.
const DEEPEST: usize = 64;
const NO_TEST: &str = "its entry takes more code than a test is generated with";

/// A static method named `thread{number}` that enters, with any class that it needs.
pub(crate) fn method(
    program: &Program,
    class: ClassIndex,
    entry: &Entry,
    number: usize,
) -> Result<String, String> {
    let named = || spelling::name(&entry.source_name);
    let member = |name: &str| {
        if name.contains('.') { Err(format!("{name:?} is no member")) } else { spelling::name(name) }
    };
    let arguments = |name, descriptor| arguments(program, class, name, descriptor);
    let mut subtype = String::new();
    let (result, statement) = match &entry.member {
        Member::StaticField { name } => ("Object", format!("return {}.{}", named()?, member(name)?)),
        Member::StaticMethod { name, descriptor } => {
            ("void", format!("{}.{}({})", named()?, member(name)?, arguments(name, descriptor)?))
        }
        Member::Constructor { descriptor } => {
            ("void", format!("new {}({})", named()?, arguments("<init>", descriptor)?))
        }
        Member::InstanceMethod { constructor, name, descriptor } => {
            let object = format!("new {}({})", named()?, arguments("<init>", constructor)?);
            ("void", format!("{object}.{}({})", member(name)?, arguments(name, descriptor)?))
        }
        Member::OnStatic { source, name, descriptor } => {
            let source = match &**source {
                Member::StaticField { name } => member(name)?,
                Member::StaticMethod { name, descriptor } => {
                    format!("{}({})", member(name)?, arguments(name, descriptor)?)
                }
                _ => return Err(NO_TEST.into()),
            };
            ("void", format!("{}.{source}.{}({})", named()?, member(name)?, arguments(name, descriptor)?))
        }
        Member::ProtectedMethod { constructor, name, descriptor } => {
            subtype = format!("\nabstract static class Subtype{number} extends {} {{\n", named()?);
            subtype += &format!(
                "    Subtype{number}() throws Throwable {{ super({}); }}\n",
                arguments("<init>", constructor)?
            );
            subtype += &format!(
                "    static void callProtected() throws Throwable {{ {}({}); }}\n}}\n",
                member(name)?,
                arguments(name, descriptor)?
            );
            ("void", format!("Subtype{number}.callProtected()"))
        }
        Member::Subtype { constructor } => {
            // It is abstract, so that it need implement nothing.
            let relation = if constructor.is_some() { "extends" } else { "implements" };
            subtype = format!("\nabstract static class Subtype{number} {relation} {} {{\n", named()?);
            subtype += "    static boolean isUsed;\n";
            if let Some(descriptor) = constructor {
                let arguments = arguments("<init>", descriptor)?;
                subtype += &format!("    Subtype{number}() throws Throwable {{ super({arguments}); }}\n");
            }
            subtype += "}\n";
            ("void", format!("Subtype{number}.isUsed = true"))
        }
        Member::ForName => ("void", format!("Class.forName({})", spelling::literal(&entry.class.compiled))),
        _ => return Err(NO_TEST.into()),
    };
    Ok(format!("static {result} thread{number}() throws Throwable {{\n    {statement};\n}}\n{subtype}"))
}

/// Zeros, empty things, and else nulls.
fn arguments(program: &Program, class: ClassIndex, name: &str, descriptor: &str) -> Result<String, String> {
    let types = parameters(descriptor).ok_or_else(|| format!("the descriptor {descriptor:?} is damaged"))?;
    let is_overloaded = is_overloaded(program, class, name, descriptor);
    let argument = |descriptor: &&str| {
        let element = descriptor.trim_start_matches('[');
        let dimensions = descriptor.len() - element.len();
        match (type_name(program, element), dimensions) {
            (Some(name), 1..) => format!("new {name}[0]{}", "[]".repeat(dimensions - 1)),
            (Some(name), 0) => match element {
                "Z" => "false".into(),
                "I" => "0".into(),
                "Ljava/lang/String;" => "\"\"".into(),
                _ if element.len() == 1 => format!("({name}) 0"),
                _ if is_overloaded => format!("({name}) {}", empty(&name)),
                _ => empty(&name).into(),
            },
            (None, _) => "null".into(),
        }
    };
    Ok(types.iter().map(argument).collect::<Vec<_>>().join(", "))
}

/// An entry that lies some calls from the cycle would often stop at a null.
fn empty(class: &str) -> &'static str {
    match class {
        "java.lang.CharSequence" => "\"\"",
        "java.lang.Object" => "new Object()",
        "java.lang.Iterable" | "java.util.Collection" | "java.util.List" => "new ArrayList<>()",
        "java.util.Set" => "new HashSet<>()",
        "java.util.Map" => "new HashMap<>()",
        "java.util.Properties" => "new Properties()",
        "java.io.Reader" => "new StringReader(\"\")",
        "java.io.Writer" => "new StringWriter()",
        "java.io.InputStream" => "new ByteArrayInputStream(new byte[0])",
        "java.io.OutputStream" => "new ByteArrayOutputStream()",
        _ => "null",
    }
}

fn parameters(descriptor: &str) -> Option<Vec<&str>> {
    let (mut rest, mut types) = (descriptor.strip_prefix('(')?, Vec::new());
    while !rest.starts_with(')') {
        let element = rest.trim_start_matches('[');
        let length = if element.starts_with('L') { element.find(';')? + 1 } else { 1 };
        let (first, others) = rest.split_at_checked(rest.len() - element.len() + length)?;
        types.push(first);
        rest = others;
    }
    Some(types)
}

fn is_overloaded(program: &Program, class: ClassIndex, name: &str, descriptor: &str) -> bool {
    let mut types = vec![class];
    for at in 0..DEEPEST {
        let Some(&next) = types.get(at).filter(|_| name != "<init>") else { break };
        types.extend(program.superclass(next).into_iter().chain(program.interfaces(next)));
    }
    types.iter().map(|&each| program.class(each)).any(|class| {
        let mut methods = (0..class.method_count()).map(|number| class.method(number));
        methods.any(|method| method.name.decode() == name && method.descriptor.decode() != descriptor)
    })
}

/// None if another package cannot name it.
fn type_name(program: &Program, descriptor: &str) -> Option<String> {
    const PRIMITIVES: [&str; 8] = ["boolean", "byte", "char", "short", "int", "long", "float", "double"];
    let Some(internal) = descriptor.strip_prefix('L').and_then(|name| name.strip_suffix(';')) else {
        return Some(PRIMITIVES["ZBCSIJFD".find(descriptor)?].into());
    };
    let (mut class, mut names) = (program.class(program.find_as_compiled(internal)?), Vec::new());
    while let Some(nesting) = class.nesting() {
        (nesting.access.is_public() && names.len() < DEEPEST).then_some(())?;
        names.insert(0, nesting.simple_name?.to_string());
        class = program.class(program.find(nesting.outer?)?);
    }
    names.insert(0, class.name().dotted());
    spelling::name(&names.join(".")).ok().filter(|_| class.access().is_public())
}
