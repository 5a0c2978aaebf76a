//! Profiles bound to a program.

use foldhash::HashSet;

use super::{Content, MethodFlags, Profile, ProfileKind, by_id, by_name, flags::Bitmaps};
use crate::{ClassIndex, MethodIndex, Program, Text, Warning};

/// R8 inlines or removes most of what a profile names, but never this much.
const FEWEST_MATCHES_PERCENT: u64 = 10;

/// What some profiles say of a program's classes and methods. Every name and id is looked up once, when it is made.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// By class index.
    classes: Vec<ClassUsage>,
    methods: Bitmaps,
    method_count: u32,
    startup_classes: Vec<ClassIndex>,
    /// Internal names, in modified UTF-8.
    preloaded: HashSet<Box<[u8]>>,
    fits: Vec<ProfileFit>,
    warnings: Vec<Warning>,
}

#[derive(Clone, Copy, Debug, Default)]
struct ClassUsage {
    /// Where its methods begin in the bitmaps, if any of them ran.
    first_method: Option<u32>,
    in_startup: bool,
    preloaded: bool,
}

/// How well one profile fits the program.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProfileFit {
    /// The profile's file, then each nested entry after a `!/`.
    pub place: String,
    /// Its format.
    pub kind: ProfileKind,
    /// Its rules that name a class or method of the program.
    pub matched: u64,
    /// Its other rules.
    pub unmatched: u64,
}

/// What one profile names in the program.
#[derive(Default)]
pub(super) struct Matches {
    /// In the profile's order. One may be there twice.
    pub classes: Vec<ClassIndex>,
    pub methods: Vec<(MethodIndex, MethodFlags)>,
    pub rules: u64,
    /// Rules that no app is expected to match: those for arrays, and for classes of the platform.
    pub excused: u64,
    pub problems: Vec<String>,
}

impl Usage {
    /// Binds profiles to a program. A method has the flags that any of them gives it.
    pub fn new(program: &Program, profiles: &[Profile]) -> Self {
        let mut usage = Self::default();
        for profile in profiles {
            let matches = match &profile.content {
                Content::Names(names) if profile.kind == ProfileKind::Preloaded => {
                    let encoded = |name: &str| simd_cesu8::mutf8::encode(name).into();
                    usage.preloaded.extend(names.classes.iter().map(|name| encoded(name)));
                    by_name::matches(program, names)
                }
                Content::Names(rules) => by_name::matches(program, rules),
                Content::Ids(ids) => by_id::matches(program, ids),
            };
            usage.add(program, profile.kind, &matches);
            usage.judge(program, profile, matches);
        }
        usage
    }

    fn add(&mut self, program: &Program, kind: ProfileKind, matches: &Matches) {
        self.classes.resize(program.class_count(), ClassUsage::default());
        for &index in &matches.classes {
            let class = &mut self.classes[index.index()];
            if kind == ProfileKind::Preloaded {
                class.preloaded = true;
            } else if !std::mem::replace(&mut class.in_startup, true) {
                self.startup_classes.push(index);
            }
        }
        for &(method, flags) in &matches.methods {
            let first = *self.classes[method.class.index()].first_method.get_or_insert_with(|| {
                let first = self.method_count;
                self.method_count += program.class(method.class).method_count() as u32;
                first
            });
            self.methods.add(first as usize + method.number as usize, flags);
        }
    }

    fn judge(&mut self, program: &Program, profile: &Profile, mut matches: Matches) {
        let (counts, matched) = (profile.rule_counts(), matches.rules);
        let all = counts.classes + counts.methods.sum(|_| true);
        let expected = all.saturating_sub(matches.excused);
        if all == 0 {
            matches.problems.push("the profile is empty".into());
        } else if profile.kind != ProfileKind::Preloaded
            && matches.problems.is_empty()
            && (matched == 0 || matched * 100 < expected * FEWEST_MATCHES_PERCENT)
        {
            let share = if matched == 0 { "none".into() } else { format!("only {matched}") };
            let hint = match program.mapping() {
                Some(_) => "check that the profile and the mapping are of this build",
                None => "if the program is minified, give its mapping.txt with --mapping",
            };
            matches
                .problems
                .push(format!("the program matches {share} of the profile's {all} rules; {hint}"));
        }
        let own =
            matches.classes.iter().filter(|&&class| program.source(class).role == crate::Role::Input).count();
        if profile.kind == ProfileKind::Preloaded && own as u64 * 2 > all {
            matches.problems.push(
                "a list of dotted names is read as preloaded classes, which cost nothing, yet these are the \
                                   program's own; for startup classes write a/b/C or La/b/C;"
                    .into(),
            );
        }
        self.warnings.extend(matches.problems.iter().map(|problem| Warning::new(&profile.place, problem)));
        let (place, unmatched) = (profile.place.clone(), all.saturating_sub(matched));
        self.fits.push(ProfileFit { place, kind: profile.kind, matched, unmatched });
    }

    /// When a method ran. It takes two loads from arrays.
    #[inline]
    #[doc(hidden)]
    pub fn flags(&self, method: MethodIndex) -> MethodFlags {
        let first = self.classes.get(method.class.index()).and_then(|class| class.first_method);
        first.map_or_else(MethodFlags::default, |first| {
            self.methods.get(first as usize + method.number as usize)
        })
    }

    /// Whether any method of the program has flags. If none has, as with a list of classes, nothing is known of
    /// what ran.
    #[doc(hidden)]
    pub fn has_methods(&self) -> bool {
        self.method_count > 0
    }

    /// The classes that startup used, of any [`Role`](crate::Role), each once. They are in the order of the
    /// profiles, and within one in the order of its lines; a wildcard's classes come last.
    #[doc(hidden)]
    pub fn startup_classes(&self) -> &[ClassIndex] {
        &self.startup_classes
    }

    /// Whether a `preloaded-classes` list names this class.
    #[doc(hidden)]
    pub fn is_preloaded(&self, class: ClassIndex) -> bool {
        self.classes.get(class.index()).is_some_and(|class| class.preloaded)
    }

    /// The same by an internal name, whether or not the program has that class.
    #[doc(hidden)]
    pub fn preloads(&self, name: Text<'_>) -> bool {
        self.preloaded.contains(name.as_bytes())
    }

    /// How well each profile fits, in the order in which they were given.
    pub fn fits(&self) -> &[ProfileFit] {
        &self.fits
    }

    /// Checksums that differ, and profiles of which little matches.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}
