//! The statistics of a program's inputs.

mod hierarchy;
mod profiled;

use std::cmp::Reverse;

use rayon::prelude::*;

pub use self::{
    hierarchy::{Depth, MissingClasses},
    profiled::{ProfileSummary, StartupStrings, StringUse},
};
use crate::{ClassIndex, MethodIndex, Program, Role, Usage};

/// What a program's inputs hold. Names are the original ones.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// Each dex file, jar, module and folder that has classes, in the order of the path.
    pub files: Vec<FileSummary>,
    /// The sums over those.
    pub total: Counts,
    /// Definitions that an earlier one on the path hides. They are in no other count.
    pub duplicates: u64,
    /// For dex files only.
    pub dex: Option<DexCounts>,
    /// How many superclasses the classes have.
    pub depth: Depth,
    /// What the inputs name and the program lacks.
    pub missing: MissingClasses,
    /// Every static initializer, largest first.
    pub initializers: Vec<Initializer>,
    /// What the profiles add, if any were given.
    pub profile: Option<ProfileSummary>,
}

/// One file's part of a [`Summary`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileSummary {
    /// As in [`Source::name`](crate::Source::name).
    pub name: String,
    /// What it holds.
    pub counts: Counts,
}

/// Classes and their code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Classes and interfaces.
    pub classes: u64,
    /// Those of them that have a static initializer.
    pub initializers: u64,
    /// Methods that are declared abstract.
    pub abstract_methods: u64,
    /// Methods that are declared native.
    pub native_methods: u64,
    /// All other methods, constructors and initializers among them.
    pub regular_methods: u64,
    /// As `javap -c` and `dexdump -d` list them.
    pub instructions: u64,
    /// Those of them that are in static initializers.
    pub initializer_instructions: u64,
    /// The length of all instructions.
    pub code_bytes: u64,
}

/// Sums over the dex files. An id that several have counts in each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DexCounts {
    /// The length of all instructions, in units of two bytes.
    pub code_units: u64,
    /// String ids.
    pub strings: u64,
    /// Type ids.
    pub types: u64,
    /// Field ids.
    pub fields: u64,
    /// Method ids.
    pub methods: u64,
}

/// The static initializer of a class.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Initializer {
    /// The class's binary name.
    pub class: String,
    /// Its own, without those of the methods that it calls.
    pub instructions: u64,
    /// Whether a profile has the class in startup, or the initializer among its startup methods.
    pub in_startup: bool,
}

impl Summary {
    /// Counts a program's inputs, in parallel. Damaged code, a circular hierarchy and a damaged Android manifest
    /// add to [`Program::warnings`].
    pub fn of(program: &Program, usage: Option<&Usage>) -> Self {
        let classes: Vec<_> = program.input_classes().collect();
        let count = || classes.par_iter().map(|&class| Counts::of(program, class)).collect::<Vec<_>>();
        let survey = || {
            program.warn_of_circular_hierarchies();
            _ = program.android_manifest();
            (Depth::of(program, &classes), MissingClasses::of(program, &classes))
        };
        let (counts, (depth, missing)) = rayon::join(count, survey);

        let mut in_startup = vec![false; program.class_count()];
        usage.iter().flat_map(|usage| usage.startup_classes()).for_each(|c| in_startup[c.index()] = true);
        let (mut files, mut total, mut duplicates) = (Vec::new(), Counts::default(), 0);
        let mut of_classes = counts.iter();
        for source in program.sources().iter().filter(|source| source.role == Role::Input) {
            let mut counts = Counts::default();
            of_classes.by_ref().take(source.classes).for_each(|class| counts.add(class));
            total.add(&counts);
            duplicates += source.duplicates as u64;
            files.push(FileSummary { name: source.name.clone(), counts });
        }
        let (mut initializers, mut dex_bytes) = (Vec::new(), 0);
        for (&class, counts) in classes.iter().zip(&counts) {
            dex_bytes += program.class(class).dex_place().map_or(0, |_| counts.code_bytes);
            initializers.extend(program.initializer(class).map(|method| Initializer {
                class: program.name(class),
                instructions: counts.initializer_instructions,
                in_startup: in_startup[class.index()] || usage.is_some_and(|u| u.flags(method).is_startup()),
            }));
        }
        initializers
            .sort_by(|a, b| (Reverse(a.instructions), &a.class).cmp(&(Reverse(b.instructions), &b.class)));
        Self {
            files,
            total,
            duplicates,
            dex: DexCounts::of(program, dex_bytes / 2),
            depth,
            missing,
            initializers,
            profile: usage.map(|usage| ProfileSummary::of(program, usage, &classes, &in_startup)),
        }
    }
}

impl Counts {
    /// All its methods.
    pub fn methods(&self) -> u64 {
        self.abstract_methods + self.native_methods + self.regular_methods
    }

    fn of(program: &Program, index: ClassIndex) -> Self {
        let class = program.class(index);
        let initializer = class.initializer();
        let mut counts = Self { classes: 1, initializers: initializer.is_some().into(), ..Self::default() };
        for number in 0..class.method_count() {
            let size = program.code_size(MethodIndex { class: index, number: number as u32 });
            // Only a method without code can be abstract or native, which spares most the lookup.
            match (size.bytes == 0).then(|| class.method(number).access) {
                Some(access) if access.is_abstract() => counts.abstract_methods += 1,
                Some(access) if access.is_native() => counts.native_methods += 1,
                _ => counts.regular_methods += 1,
            }
            counts.instructions += u64::from(size.instructions);
            counts.code_bytes += u64::from(size.bytes);
            if initializer == Some(number) {
                counts.initializer_instructions = size.instructions.into();
            }
        }
        counts
    }

    fn add(&mut self, other: &Self) {
        self.classes += other.classes;
        self.initializers += other.initializers;
        self.abstract_methods += other.abstract_methods;
        self.native_methods += other.native_methods;
        self.regular_methods += other.regular_methods;
        self.instructions += other.instructions;
        self.initializer_instructions += other.initializer_instructions;
        self.code_bytes += other.code_bytes;
    }
}

impl DexCounts {
    fn of(program: &Program, code_units: u64) -> Option<Self> {
        let mut counts = None;
        for dex in program.input_dex_files() {
            let counts = counts.get_or_insert(Self { code_units, ..Self::default() });
            counts.strings += u64::from(dex.string_count());
            counts.types += u64::from(dex.type_count());
            counts.fields += u64::from(dex.field_count());
            counts.methods += u64::from(dex.method_count());
        }
        counts
    }
}
