//! How deep the inputs' classes lie, and which classes they name in vain.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::{ClassIndex, Program, Text};

/// How many names a package is counted under: `android.view`, not `android.view.animation`.
const PACKAGE_NAMES: usize = 2;

/// The number of superclasses of each class that is no interface. A missing superclass is taken to extend
/// `java.lang.Object`, so above one the depth is a lower bound.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Depth {
    /// How many classes have each depth, from zero to the greatest.
    pub classes: Vec<u64>,
    /// The first class of the greatest depth.
    pub deepest: Option<String>,
}

/// Classes that the inputs name, and that nothing on the path defines. Those of Android and of optional
/// dependencies are normal.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MissingClasses {
    /// How many there are.
    pub classes: u64,
    /// How many of them an input extends or implements.
    pub supertypes: u64,
    /// How many there are under the first two names of each package, most first. The unnamed package is empty.
    pub packages: Vec<(String, u64)>,
}

impl Depth {
    /// The mean over the classes, if there are any.
    pub fn mean(&self) -> Option<f64> {
        let (count, sum) = self
            .classes
            .iter()
            .zip(0..)
            .fold((0, 0), |(count, sum), (n, depth)| (count + n, sum + n * depth));
        (count > 0).then(|| sum as f64 / count as f64)
    }

    pub(super) fn of(program: &Program, classes: &[ClassIndex]) -> Self {
        let mut known: Vec<Option<u32>> = vec![None; program.class_count()];
        let (mut depths, mut deepest, mut chain) = (Vec::new(), None, Vec::new());
        for &class in classes.iter().filter(|&&class| !program.class(class).access().is_interface()) {
            // Walks up to a class of known depth. Each on the way is marked, so a cycle ends the walk too.
            let mut next = class;
            let mut depth = loop {
                if let Some(depth) = known[next.index()] {
                    break depth;
                }
                let superclass = program.class(next).superclass();
                let depth = superclass.map_or(0, |name| if name == "java/lang/Object" { 1 } else { 2 });
                known[next.index()] = Some(depth);
                match superclass.filter(|_| depth > 1).and_then(|name| program.find(name)) {
                    Some(superclass) => chain.push(std::mem::replace(&mut next, superclass)),
                    None => break depth,
                }
            };
            while let Some(below) = chain.pop() {
                depth += 1;
                known[below.index()] = Some(depth);
            }
            if depths.len() <= depth as usize {
                depths.resize(depth as usize + 1, 0);
                deepest = Some(class);
            }
            depths[depth as usize] += 1;
        }
        Self { classes: depths, deepest: deepest.map(|class| program.name(class)) }
    }
}

impl MissingClasses {
    pub(super) fn of(program: &Program, classes: &[ClassIndex]) -> Self {
        let is_missing = |name: &Text<'_>| !program.defines(*name);
        let supertypes = classes.par_iter().flat_map_iter(|&class| {
            let class = program.class(class);
            class.interfaces().into_iter().chain(class.superclass()).filter(is_missing)
        });
        let in_class_files = classes.par_iter().flat_map_iter(|&class| {
            program.class(class).pooled_classes().into_iter().filter_map(element_class).filter(is_missing)
        });
        let dex_files: Vec<_> = program.input_dex_files().collect();
        let in_dex_files = dex_files.par_iter().flat_map_iter(|dex| {
            let types = (0..dex.type_count()).filter_map(|id| dex.type_descriptor(id));
            types.filter_map(class_in_descriptor).filter(is_missing)
        });
        let names: HashSet<_> = in_class_files.chain(in_dex_files).collect();

        let mut packages: HashMap<String, u64> = HashMap::default();
        for &name in &names {
            let name = program.original_name(name);
            let end = name.match_indices('.').take(PACKAGE_NAMES).last().map_or(0, |(at, _)| at);
            *packages.entry(name[..end].into()).or_default() += 1;
        }
        let mut packages: Vec<_> = packages.into_iter().collect();
        packages.sort_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
        let supertypes = supertypes.collect::<HashSet<_>>().len() as u64;
        Self { classes: names.len() as u64, supertypes, packages }
    }
}

/// The class of a descriptor, or of its elements.
fn class_in_descriptor(descriptor: Text<'_>) -> Option<Text<'_>> {
    let dimensions = descriptor.0.iter().take_while(|&&byte| byte == b'[').count();
    Text(&descriptor.0[dimensions..]).class_of_descriptor()
}

/// A class file spells an array as a descriptor, and any other class by its name.
fn element_class(name: Text<'_>) -> Option<Text<'_>> {
    if name.starts_with("[") { class_in_descriptor(name) } else { Some(name) }
}
