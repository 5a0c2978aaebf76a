//! Matches rules that have names against a program.

use std::borrow::Cow;

use foldhash::HashSet;
use rayon::prelude::*;

use super::{MethodFlags, text::Rules, usage::Matches};
use crate::{ClassIndex, Mapping, MethodIndex, Program};

/// How the descriptors of arrays and of the platforms' own classes begin.
const OUTSIDE_APPS: [&str; 9] =
    ["[", "java/", "javax/", "jdk/", "sun/", "com/sun/", "android/", "dalvik/", "libcore/"];

/// A profile in a source tree has original names, and one pulled from a device has minified ones. The better fit wins.
pub(super) fn matches(program: &Program, rules: &Rules) -> Matches {
    let as_compiled = Matcher { program, rules, mapping: None }.run();
    let original = program.mapping().map(|mapping| Matcher { program, rules, mapping: Some(mapping) }.run());
    original.filter(|original| original.rules >= as_compiled.rules).unwrap_or(as_compiled)
}

struct Matcher<'a> {
    program: &'a Program,
    rules: &'a Rules,
    mapping: Option<&'a Mapping>,
}

/// What the method rules and the wildcards say of one class.
#[derive(Default)]
struct Hits {
    in_startup: bool,
    methods: Vec<(MethodIndex, MethodFlags)>,
    exact_rules: Vec<usize>,
    wildcard_rules: Vec<usize>,
}

/// The internal name of the class in `La/b/C;->name(I)V`.
fn class_of(method: &str) -> &str {
    method.split_once(";->").and_then(|(class, _)| class.get(1..)).unwrap_or_default()
}

impl Matcher<'_> {
    fn run(&self) -> Matches {
        let Self { program, rules, .. } = *self;
        let mut matches = Matches::default();
        let is_excused = |class: &str| u64::from(OUTSIDE_APPS.iter().any(|start| class.starts_with(start)));
        let listed: Vec<_> = rules.classes.iter().collect();
        let found: Vec<_> = listed.par_iter().map(|name| self.find(name)).collect();
        for (name, class) in listed.iter().zip(found) {
            matches.classes.extend(class);
            matches.excused += if class.is_none() { is_excused(name) } else { 0 };
        }

        // Wildcards and moved methods can be in any class of the inputs. A library is searched only where named.
        let named: HashSet<_> = rules.methods.keys().map(|method| class_of(method)).collect();
        let mut classes: Vec<_> = named.iter().filter_map(|name| self.find(name)).collect();
        if !rules.wildcards.is_empty() || (self.mapping.is_some() && !named.is_empty()) {
            classes.extend(program.input_classes());
        }
        classes.sort_unstable();
        classes.dedup();
        let hits: Vec<_> = classes.par_iter().map(|&class| self.hits(class)).collect();

        let (mut exact, mut wild) = (vec![false; rules.methods.len()], vec![false; rules.wildcards.len()]);
        matches.rules = matches.classes.len() as u64;
        for (class, hits) in classes.into_iter().zip(hits) {
            hits.exact_rules.iter().for_each(|&rule| exact[rule] = true);
            hits.wildcard_rules.iter().for_each(|&rule| wild[rule] = true);
            matches.classes.extend(hits.in_startup.then_some(class));
            matches.methods.extend(hits.methods);
        }
        matches.rules += exact.iter().chain(&wild).filter(|&&matched| matched).count() as u64;
        let unmatched = rules.methods.keys().zip(exact).filter(|(_, matched)| !matched);
        matches.excused += unmatched.map(|(method, _)| is_excused(class_of(method))).sum::<u64>();
        matches
    }

    fn find(&self, internal_name: &str) -> Option<ClassIndex> {
        let Some(mapping) = self.mapping else { return self.program.find_as_compiled(internal_name) };
        let name = internal_name.replace('/', ".");
        // A name that the mapping gave to another class is not this one's.
        let minified = mapping.minified_class(&name).or((mapping.class(&name) == name).then_some(&name))?;
        self.program.find_as_compiled(minified)
    }

    fn hits(&self, index: ClassIndex) -> Hits {
        let (class, wildcards) = (self.program.class(index), &self.rules.wildcards);
        let compiled_name = class.name().dotted();
        let name = self.mapping.map_or(&*compiled_name, |mapping| mapping.class(&compiled_name));
        let descriptor = format!("L{};", name.replace('.', "/"));
        let rules_for = |descriptor: &str| -> Vec<usize> {
            (0..wildcards.len()).filter(|&rule| wildcards[rule].class.matches(descriptor)).collect()
        };
        let own_rules = rules_for(&descriptor);
        let mut hits = Hits::default();
        hits.wildcard_rules.extend(own_rules.iter().filter(|&&rule| wildcards[rule].method.is_none()));
        hits.in_startup = !hits.wildcard_rules.is_empty();

        for number in 0..class.method_count() {
            let method = class.method(number);
            let (name, signature) = (method.name.decode(), method.descriptor.decode());
            let spellings = match self.mapping {
                Some(mapping) => mapping.profile_names(&compiled_name, &name, &signature),
                None => vec![[&descriptor, "->", &name, &signature].concat()],
            };
            let mut flags = MethodFlags::default();
            for spelling in &spellings {
                if let Some((rule, _, &given)) = self.rules.methods.get_full(spelling.as_str()) {
                    hits.exact_rules.push(rule);
                    flags = flags | given;
                }
                let (owner, member) = spelling.split_once("->").unwrap_or_default();
                let rules = if owner == descriptor { Cow::from(&own_rules) } else { rules_for(owner).into() };
                for &rule in rules.iter().filter(|_| method.code_bytes > 0) {
                    if let Some((pattern, given)) = &wildcards[rule].method
                        && pattern.matches(member)
                    {
                        hits.wildcard_rules.push(rule);
                        flags = flags | *given;
                    }
                }
            }
            if flags.ran() {
                hits.methods.push((MethodIndex { class: index, number: number as u32 }, flags));
            }
        }
        hits.wildcard_rules.sort_unstable();
        hits.wildcard_rules.dedup();
        hits
    }
}
