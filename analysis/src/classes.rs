//! Finding classes by what a user typed, and telling what kind of code they are.

use clinit_runtime::{ClassId, ClassRun, Mistake, Origin, Run, Scenario, binary_name, did_you_mean};
use wildmatch::WildMatch;

/// The classes that a pattern names, in order of id: a whole name, a suffix that only one class has, or a glob in which `*` is
/// any text and `?` any character.
///
/// # Errors
/// If nothing matches, or a suffix is ambiguous.
pub fn select_classes(scenario: &Scenario, pattern: &str) -> Result<Vec<ClassId>, Mistake> {
    let (graph, pattern) = (scenario.graph(), binary_name(pattern));
    if let Some(class) = graph.find(&pattern) {
        return Ok(vec![class]);
    }
    let matching =
        |test: &dyn Fn(&str) -> bool| graph.declared().filter(|&id| test(graph.name(id))).collect::<Vec<_>>();
    let is_glob = pattern.contains(['*', '?']);
    let found = if is_glob {
        let glob = WildMatch::new(&pattern);
        matching(&|name| glob.matches(name))
    } else {
        // `Config` means `a.Config` rather than `a.AppConfig`.
        let whole =
            matching(&|name| name.strip_suffix(&*pattern).is_some_and(|rest| rest.ends_with(['.', '$'])));
        if whole.is_empty() { matching(&|name| name.ends_with(&*pattern)) } else { whole }
    };
    match found.len() {
        0 => {
            let names = graph.declared().map(|id| graph.name(id));
            let otherwise = match is_glob {
                true => "a glob must match a whole name, as `*.json.*` does",
                false => "a recording, trace or estimate has only the classes that its startup initializes",
            };
            let help = did_you_mean(&pattern, names).unwrap_or(otherwise.into());
            Err(Mistake::new(format!("no class matches `{pattern}`")).with_help(help))
        }
        2.. if !is_glob => Err(ambiguous(scenario, &pattern, &found)),
        _ => Ok(found),
    }
}

pub(crate) fn ambiguous(scenario: &Scenario, pattern: &str, found: &[ClassId]) -> Mistake {
    const LISTED: usize = 20;
    let mut names: Vec<_> = found.iter().map(|&class| scenario.class_name(class)).collect();
    names.sort_unstable();
    let mut list: String =
        names.iter().take(LISTED).map(|name| format!("\n    {}", name.escape_debug())).collect();
    list.extend((names.len() > LISTED).then(|| format!("\n    and {} more", names.len() - LISTED)));
    Mistake::new(format!("`{pattern}` is ambiguous: it matches {} classes", found.len()))
        .with_help(format!("name one of:{list}"))
}

/// Whether a class belongs to the JDK or to Android, and so is not the user's to edit.
pub(crate) fn is_platform(scenario: &Scenario, class: ClassId) -> bool {
    let name = scenario.class_name(class);
    is_reserved(name) || scenario.source(class).map_or(has_platform_name(name), is_jdk_module)
}

/// The same for the class of a frame, which the scenario may lack.
pub(crate) fn is_platform_named(scenario: &Scenario, name: &str) -> bool {
    scenario.graph().find(name).map_or_else(|| has_platform_name(name), |class| is_platform(scenario, class))
}

pub(crate) fn is_jdk_module(source: &str) -> bool {
    (source.starts_with("java.") || source.starts_with("jdk.")) && !source.ends_with(".jar")
}

fn is_reserved(name: &str) -> bool {
    let packages = ["java.", "jdk.", "sun.", "android.", "dalvik.", "libcore."];
    packages.iter().any(|package| name.starts_with(package)) && !name.starts_with("android.support.")
}

/// The best guess from a name alone. Libraries use some of these packages too.
pub fn has_platform_name(name: &str) -> bool {
    let packages = ["javax.", "com.sun.", "com.android.", "org.w3c.dom.", "org.xml.sax.", "org.ietf.jgss."];
    is_reserved(name) || packages.iter().any(|package| name.starts_with(package))
}

/// The classes that a JVM initializes for itself, before its launcher turns to the program.
pub(crate) fn boot_classes<'r>(scenario: &Scenario, run: &'r Run) -> &'r [ClassRun] {
    let launcher = scenario.graph().find("sun.launcher.LauncherHelper");
    let claimed =
        launcher.and_then(|launcher| run.classes.iter().position(|claimed| claimed.class == launcher));
    &run.classes[..claimed.unwrap_or(0)]
}

/// A class's name as its stack frames have it, which is the same in every loader.
pub(crate) fn frame_name(scenario: &Scenario, class: ClassId) -> &str {
    let name = scenario.class_name(class);
    name.rsplit_once('@').filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(name, |(name, _)| name)
}

/// The name that a class is compared under: its own, or for a generated class that of the class it was made for.
pub(crate) fn stable_name(scenario: &Scenario, class: ClassId) -> &str {
    let name = scenario.class_name(class);
    if !scenario.is_generated(class) {
        return name;
    }
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit() || "@#".contains(c));
    let host = unnumbered.split_once("$$").or_else(|| unnumbered.rsplit_once('$')).map(|(host, _)| host);
    host.filter(|host| !host.is_empty() && !host.ends_with('.')).unwrap_or(unnumbered)
}

/// Empty for a class in none.
pub(crate) fn package_of(class: &str) -> &str {
    class.rsplit_once('.').map_or("", |(package, _)| package)
}

/// As R8 names a class: `a`, `B7` or `qz0`, and for a nested one the same after a `$`.
pub(crate) fn is_minified_name(class: &str) -> bool {
    let class = class.split('@').next().unwrap_or(class);
    let is_made_up = |part: &str| match part.as_bytes() {
        b"R" => false,
        [first] | [first, _] => first.is_ascii_alphabetic(),
        [first, rest @ ..] if rest.len() == 2 => {
            first.is_ascii_lowercase() || (first.is_ascii_alphabetic() && rest[1].is_ascii_digit())
        }
        _ => false,
    };
    class.rsplit('.').next().unwrap_or(class).split('$').any(is_made_up)
}

/// Whether a third of the program's classes have such names. A few classes may well be called `A` and `B`.
pub(crate) fn looks_minified(scenario: &Scenario) -> bool {
    const FEWEST: usize = 10;
    let own = scenario.graph().declared().filter(|&class| !is_platform(scenario, class));
    let made_up: Vec<_> = own.map(|class| is_minified_name(scenario.class_name(class))).collect();
    let count = made_up.iter().filter(|&&is| is).count();
    scenario.info().origin != Origin::Written && count >= FEWEST && 3 * count >= made_up.len()
}
