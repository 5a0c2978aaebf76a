//! An entry as plain Java, which names only what code in another package may.

use clinit_analysis::hazards::{ClassName, Entry, Member};
use clinit_bytecode::{ClassIndex, Program, Role};

use crate::{
    arguments::Arguments,
    spelling::{self, member},
};

const NO_TEST: &str = "its entry takes more code than a test is generated with";

/// A static method of this name that enters, with any class that it needs.
pub(crate) fn method(arguments: Arguments<'_>, entry: &Entry, method: &str) -> Result<String, String> {
    let program = arguments.program;
    let class = loadable(program, &entry.class)?;
    let named = || spelling::name(&entry.source_name);
    let on = |receiver: ClassIndex, name: &str, descriptor: &str| {
        Ok::<_, String>(format!("{}({})", member(name)?, arguments.of(receiver, name, descriptor)?))
    };
    let arguments = |name, descriptor| arguments.of(class, name, descriptor);
    let own = format!("SubtypeOf{}{}", method[..1].to_uppercase(), &method[1..]);
    let mut subtype = String::new();
    let (result, statement) = match &entry.member {
        Member::StaticField { name } => ("Object", format!("return {}.{}", named()?, member(name)?)),
        Member::StaticMethod { name, descriptor } => {
            ("void", format!("{}.{}", named()?, on(class, name, descriptor)?))
        }
        Member::Constructor { descriptor } => {
            ("void", format!("new {}({})", named()?, arguments("<init>", descriptor)?))
        }
        Member::InstanceMethod { constructor, name, descriptor } => {
            let object = format!("new {}({})", named()?, arguments("<init>", constructor)?);
            ("void", format!("{object}.{}", on(class, name, descriptor)?))
        }
        Member::OnStatic { source, name, descriptor } => {
            let source = match &**source {
                Member::StaticField { name } => member(name)?,
                Member::StaticMethod { name, descriptor } => on(class, name, descriptor)?,
                _ => return Err(NO_TEST.into()),
            };
            ("void", format!("{}.{source}.{}", named()?, on(class, name, descriptor)?))
        }
        Member::OnLoader { name, descriptor, .. } => {
            ("void", format!("LOADER.{}", on(class, name, descriptor)?))
        }
        Member::ProtectedMethod { constructor, name, descriptor } => {
            subtype = format!("\nabstract static class {own} extends {} {{\n", named()?);
            subtype += &format!(
                "    {own}() throws Throwable {{ super({}); }}\n",
                arguments("<init>", constructor)?
            );
            subtype += &format!(
                "    static void callProtected() throws Throwable {{ {}({}); }}\n}}\n",
                member(name)?,
                arguments(name, descriptor)?
            );
            ("void", format!("{own}.callProtected()"))
        }
        Member::Subtype { constructor } => {
            // It is abstract, so that it need implement nothing.
            let relation = if constructor.is_some() { "extends" } else { "implements" };
            subtype = format!("\nabstract static class {own} {relation} {} {{\n", named()?);
            subtype += "    static boolean isUsed;\n";
            if let Some(descriptor) = constructor {
                let arguments = arguments("<init>", descriptor)?;
                subtype += &format!("    {own}() throws Throwable {{ super({arguments}); }}\n");
            }
            subtype += "}\n";
            ("void", format!("{own}.isUsed = true"))
        }
        Member::ForName => ("void", format!("Class.forName({})", spelling::literal(&entry.class.compiled))),
        _ => return Err(NO_TEST.into()),
    };
    Ok(format!("static {result} {method}() throws Throwable {{\n    {statement};\n}}\n{subtype}"))
}

/// The class, if a JVM can load it from the class path.
pub(crate) fn loadable(program: &Program, class: &ClassName) -> Result<ClassIndex, String> {
    let name = &class.name;
    let found = program.find_as_compiled(&class.compiled);
    let found = found.ok_or_else(|| {
        format!("{name} is not on the class path; give the folder that holds its top package")
    })?;
    let source = program.source(found);
    if program.class(found).dex_place().is_some() {
        Err("a JVM cannot run dex code; check the jars that it was built from".into())
    } else if source.role != Role::Platform && source.place.contains("!/") {
        Err(format!(
            "a JVM cannot load {name} from inside another archive; unpack {} and check that",
            source.name
        ))
    } else {
        Ok(found)
    }
}
