//! Where a program begins.

use clinit_bytecode::{AndroidStart, ClassIndex, Constant, MethodIndex, Op, Program, Role};
use clinit_runtime::{Mistake, did_you_mean};

/// What Android calls on a component before its first frame, in order.
const LIFECYCLE: [&str; 11] = [
    "attachBaseContext",
    "onCreate",
    "create",
    "onStart",
    "onPostCreate",
    "onResume",
    "onPostResume",
    "onStartCommand",
    "onBind",
    "onHandleIntent",
    "onReceive",
];

/// A class, and the methods that the runtime calls on it.
pub(super) struct Calls {
    pub class: ClassIndex,
    pub methods: Vec<MethodIndex>,
}

/// The entries that the program's manifest names.
pub(super) fn declared(program: &Program, start: &AndroidStart) -> Result<Vec<String>, Mistake> {
    let name = |class| program.name(class);
    let application = |method: &str| {
        start
            .application
            .filter(|&class| !inherited_methods(program, class, method).is_empty())
            .map(|class| format!("{}#{method}", name(class)))
    };
    let mut names = Vec::from_iter(program.main_class().map(name));
    names.extend(application("attachBaseContext").or(application("<init>")));
    let mut early = Vec::new();
    start
        .providers
        .iter()
        .chain(&start.plugins)
        .for_each(|&class| add_with_dependencies(program, start, class, &mut early));
    names.extend(early.into_iter().map(name).chain(application("onCreate")));
    names.extend(start.launched.iter().copied().map(name));
    if !names.is_empty() {
        return Ok(names);
    }
    let mains =
        program.input_classes().filter(|&class| declared_methods(program, class, "main").next().is_some());
    let mains: Vec<_> = mains.take(3).map(|class| program.name(class)).collect();
    let example =
        if mains.is_empty() { String::new() } else { format!("; `main` is in {}", mains.join(", ")) };
    Err(Mistake::new(
        "nothing says where this program starts: it has no startup profile, and no manifest names a class that it has",
    )
    .with_help(format!("give --entry CLASS or --profile FILE{example}")))
}

/// App Startup also runs the initializers that one lists as its dependencies, before it.
fn add_with_dependencies(
    program: &Program,
    start: &AndroidStart,
    class: ClassIndex,
    early: &mut Vec<ClassIndex>,
) {
    let (mut waiting, first) = (vec![class], early.len());
    while let Some(next) = waiting.pop() {
        if early.contains(&next) {
            continue;
        }
        early.insert(first, next);
        let lists = program.methods(next).filter(|&method| {
            start.initializers.contains(&class) && program.method(method).descriptor == "()Ljava/util/List;"
        });
        waiting.extend(lists.flat_map(|method| program.body(method).ops).filter_map(|op| match op {
            Op::Constant { value: Constant::Class(name), .. } => program.find(name),
            _ => None,
        }));
    }
}

/// What a library may call on a class that the manifest names for it. R8 renames those methods, so any public one counts.
fn offered_methods(program: &Program, class: ClassIndex) -> Vec<MethodIndex> {
    let is_offered = |&method: &MethodIndex| {
        let declared = program.method(method);
        let is_common =
            ["<init>", "equals", "hashCode", "toString"].iter().any(|&name| declared.name == name);
        declared.code_bytes > 0 && declared.access.is_public() && !declared.access.is_static() && !is_common
    };
    program.methods(class).filter(is_offered).collect()
}

/// `Class#method` is each method of that name. A class alone is its `main`, or else its Android lifecycle.
pub(super) fn calls(program: &Program, start: &AndroidStart, entry: &str) -> Result<Calls, Mistake> {
    let (name, method) = entry.split_once('#').map_or((entry, None), |(class, method)| (class, Some(method)));
    let class = find(program, name)?;
    let named = |name| inherited_methods(program, class, name);
    let shares_an_interface = |others: &[ClassIndex]| {
        let is_shared =
            |own| others.iter().any(|&other| program.class(other).interfaces().first() == Some(own));
        others.contains(&class) || program.class(class).interfaces().iter().any(is_shared)
    };
    let mut methods = match method {
        Some(method) if named(method).is_empty() => {
            let names = program.methods(class).map(|method| program.method_name(method));
            let names: Vec<_> = names.collect();
            let mistake = Mistake::new(format!("`{}` has no method `{method}`", program.name(class)));
            let help = did_you_mean(method, names.iter().map(String::as_str));
            return Err(
                mistake.with_help(help.unwrap_or("name the class alone to start at its `main`".into()))
            );
        }
        Some(method) => named(method),
        None if start.plugins.contains(&class) || shares_an_interface(&start.initializers) => {
            offered_methods(program, class)
        }
        None if named("main").is_empty() => LIFECYCLE.into_iter().flat_map(named).collect(),
        None => named("main"),
    };
    if method != Some("<init>") && methods.iter().any(|&method| !program.method(method).access.is_static()) {
        let constructors = declared_methods(program, class, "<init>");
        methods.splice(
            0..0,
            constructors.min_by_key(|&method| program.method(method).descriptor.as_bytes().len()),
        );
    }
    Ok(Calls { class, methods })
}

/// What a JVM runs before it turns to the program.
pub(super) fn jvm_boot(program: &Program) -> Vec<MethodIndex> {
    const BOOT: [(&str, &str); 4] = [
        ("java.lang.System", "initializeSystemClass"),
        ("java.lang.System", "initPhase1"),
        ("java.lang.System", "initPhase3"),
        ("sun.launcher.LauncherHelper", "checkAndLoadMain"),
    ];
    let in_the_jdk =
        |name| program.find_named(name).filter(|&class| program.source(class).role == Role::Platform);
    BOOT.iter()
        .filter_map(|&(class, method)| declared_methods(program, in_the_jdk(class)?, method).next())
        .collect()
}

/// By its whole name, or by an ending that only one of the inputs' classes has.
fn find(program: &Program, name: &str) -> Result<ClassIndex, Mistake> {
    if let Some(class) = program.find_named(name) {
        return Ok(class);
    }
    let names: Vec<_> = program.input_classes().map(|class| (program.name(class), class)).collect();
    let ending = format!(".{}", name.trim_start_matches('.'));
    let found: Vec<_> = names.iter().filter(|(whole, _)| whole.ends_with(&ending)).collect();
    match found[..] {
        [(_, class)] => Ok(*class),
        [] => {
            let help = did_you_mean(name, names.iter().map(|(whole, _)| whole.as_str()));
            Err(Mistake::new(format!("the program has no class `{name}`")).with_help(
                help.unwrap_or("give its binary name, and --mapping if the app is minified".into()),
            ))
        }
        _ => {
            let some: Vec<_> = found.iter().take(5).map(|(whole, _)| whole.as_str()).collect();
            Err(Mistake::new(format!("`{name}` is ambiguous: it matches {} classes", found.len()))
                .with_help(format!("give a whole name, such as {}", some.join(" or "))))
        }
    }
}

fn declared_methods(program: &Program, class: ClassIndex, name: &str) -> impl Iterator<Item = MethodIndex> {
    let methods = program.methods(class);
    methods
        .filter(move |&method| program.method(method).code_bytes > 0 && program.method_name(method) == name)
}

/// Those of the nearest class that has any.
fn inherited_methods(program: &Program, class: ClassIndex, name: &str) -> Vec<MethodIndex> {
    // A damaged hierarchy may be circular.
    let lineage = std::iter::successors(Some(class), |&class| program.superclass(class)).take(100);
    let mut found = lineage.map(|class| declared_methods(program, class, name).collect::<Vec<_>>());
    found.find(|methods| !methods.is_empty()).unwrap_or_default()
}
