//! Whose code a class is: the user's own, a library's or the platform's.

use clinit_runtime::{Run, Scenario, observed::EMPTY_STACK};
use foldhash::HashSet;
use wildmatch::WildMatch;

use crate::{
    android::is_android,
    classes::{is_platform_named, package_of},
};

/// These find the real main class and call it.
const LAUNCHERS: [&str; 4] = [
    "org.springframework.boot.loader.",
    "org.codehaus.plexus.classworlds.",
    "io.quarkus.bootstrap.",
    "org.jboss.modules.",
];
/// Under these, each further name is another project.
const HOSTS: [&str; 6] =
    ["org.apache", "org.springframework", "org.eclipse", "com.google", "com.github", "io.github"];
/// In an APK these are never the app's own, whatever its package is.
const ANDROID_LIBRARIES: [&str; 14] = [
    "androidx.",
    "android.support.",
    "kotlin.",
    "kotlinx.",
    "j$.",
    "com.google.android.gms.",
    "com.google.android.material.",
    "com.google.android.datatransport.",
    "com.google.firebase.",
    "com.google.common.",
    "dagger.",
    "okhttp3.",
    "okio.",
    "retrofit2.",
];
/// A jar with more top packages than this has its dependencies inside.
const MOST_OWNERS: usize = 2;

/// Whose code a class is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// The JDK's or Android's.
    Platform,
    /// A dependency's.
    Library,
    /// The program's own.
    Application,
}

impl Layer {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Platform => "platform",
            Self::Library => "library",
            Self::Application => "application",
        }
    }
}

/// Tells the layer of a class by its name.
pub struct Ownership<'a> {
    scenario: &'a Scenario,
    patterns: Vec<(&'a str, WildMatch)>,
    main_class: Option<&'a str>,
    /// The main class's, unless its dependencies are inside it.
    own_jar: Option<&'a str>,
    is_android: bool,
}

impl<'a> Ownership<'a> {
    /// Each pattern is a package, a class, or a glob of classes or of jars. With none, the application is what shares
    /// the main class's jar or its top package, and what comes from a folder.
    pub fn of(scenario: &'a Scenario, run: &Run, patterns: &'a [String]) -> Self {
        let patterns = patterns.iter().map(|pattern| compiled(pattern)).collect();
        let mut ownership =
            Self { scenario, patterns, main_class: None, own_jar: None, is_android: is_android(scenario) };
        let is_candidate = |name: &&str| {
            let foreign = if ownership.is_android { &ANDROID_LIBRARIES[..] } else { &LAUNCHERS };
            !ownership.is_platform(name) && !foreign.iter().any(|prefix| name.starts_with(prefix))
        };
        // The portable back end sees no main class that lacks an initializer, but it is at the root of the stacks.
        let observed = &scenario.info().observed;
        let on_main = run.classes.iter().filter(|claimed| claimed.thread == scenario.threads()[0]);
        let root = on_main.take_while(|_| !observed.callers.is_empty()).find_map(|claimed| {
            let stack =
                observed.callers.get(scenario.class_name(claimed.class)).copied().unwrap_or(EMPTY_STACK);
            let outermost = observed.stack(stack).filter(|frame| is_candidate(&frame.class.as_str())).last();
            outermost.filter(|frame| frame.method == "main").map(|frame| frame.class.as_str())
        });
        let first =
            || run.classes.iter().map(|claimed| scenario.class_name(claimed.class)).find(is_candidate);
        ownership.main_class = root.or_else(first);
        // Which dex file a class is in says nothing of its author.
        let main_jar =
            ownership.main_class.and_then(|main| ownership.source(main)).filter(|_| !ownership.is_android);
        ownership.own_jar = main_jar.filter(|&jar| {
            let inside = run.classes.iter().filter(|claimed| scenario.source(claimed.class) == Some(jar));
            let owners: HashSet<_> =
                inside.map(|claimed| owner(scenario.class_name(claimed.class))).collect();
            owners.len() <= MOST_OWNERS
        });
        ownership
    }

    /// The program's own, and not that of a launcher before it.
    pub fn main_class(&self) -> Option<&'a str> {
        self.main_class
    }

    /// Whether a pattern names any class of the scenario or of its stacks.
    pub fn fits_any(scenario: &Scenario, pattern: &str) -> bool {
        let ownership = Ownership {
            scenario,
            patterns: vec![compiled(pattern)],
            main_class: None,
            own_jar: None,
            is_android: false,
        };
        let in_frames = scenario.info().observed.frames.iter().map(|frame| frame.class.as_str());
        let mut names = scenario.graph().declared().map(|class| scenario.class_name(class)).chain(in_frames);
        names.any(|name| ownership.layer(name) == Layer::Application)
    }

    pub fn layer(&self, class: &str) -> Layer {
        let source = self.source(class);
        let fits = |(prefix, glob): &(&str, WildMatch)| {
            let is_inside = class
                .strip_prefix(prefix)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '$']));
            is_inside || glob.matches(class) || source.is_some_and(|source| glob.matches(source))
        };
        let is_beside = |main: &str| {
            // Spring Boot's `BOOT-INF/classes` has no slash.
            let is_from_a_folder = source.is_some_and(|source| source.ends_with('/') || source == "classes");
            is_from_a_folder || (source.is_some() && source == self.own_jar) || owner(class) == owner(main)
        };
        match self.main_class {
            _ if self.patterns.iter().any(fits) => Layer::Application,
            _ if self.is_platform(class) => Layer::Platform,
            _ if self.is_android && self.patterns.is_empty() && self.is_of_the_app(class) => {
                Layer::Application
            }
            Some(main) if !self.is_android && self.patterns.is_empty() && is_beside(main) => {
                Layer::Application
            }
            _ => Layer::Library,
        }
    }

    /// By the app's package and its entries or, where those are not known, by the first class that may be its own.
    fn is_of_the_app(&self, class: &str) -> bool {
        let is_a_library = |name: &str| ANDROID_LIBRARIES.iter().any(|prefix| name.starts_with(prefix));
        let is_beside =
            |other: &str| !is_a_library(class) && !is_a_library(other) && owner(class) == owner(other);
        let app = self.scenario.info().observed.android.as_ref();
        let Some((app, package)) = app.and_then(|app| Some((app, app.package.as_ref()?))) else {
            return self.main_class.is_some_and(is_beside);
        };
        let inside = format!("{package}.");
        class.starts_with(&inside) || is_beside(&inside) || app.entries.iter().any(|entry| is_beside(entry))
    }

    fn source(&self, class: &str) -> Option<&'a str> {
        self.scenario.source(self.scenario.graph().find(class)?)
    }

    fn is_platform(&self, class: &str) -> bool {
        is_platform_named(self.scenario, class)
    }
}

/// As a package, and as a glob.
fn compiled(pattern: &str) -> (&str, WildMatch) {
    (pattern.trim_end_matches('.'), WildMatch::new(pattern))
}

/// `com.shop` names an owner, and so do a bare `shop` and `org.apache.maven`.
fn owner(class: &str) -> &str {
    let package = package_of(class);
    let parts =
        |count: usize| package.match_indices('.').nth(count - 1).map_or(package, |(end, _)| &package[..end]);
    match parts(1).len() {
        4.. => parts(1),
        _ if HOSTS.contains(&parts(2)) => parts(3),
        _ => parts(2),
    }
}
