//! What profiles add to a summary.

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::{ByFlags, ClassIndex, Constant, MethodIndex, Op, ProfileFit, Program, Text, Usage};

/// The inputs' classes and methods, as some profiles see them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ProfileSummary {
    /// How well each profile fits.
    pub fits: Vec<ProfileFit>,
    /// Methods that have code.
    pub methods: ByFlags,
    /// The length of their instructions.
    pub code_bytes: ByFlags,
    /// The methods that ART's `speed-profile` filter compiles: the hot ones and those of startup, except initializers.
    pub compiled_methods: u64,
    /// The length of their instructions.
    pub compiled_bytes: u64,
    /// Classes of the inputs that startup used.
    pub startup_classes: u64,
    /// Classes of the inputs that a `preloaded-classes` list names.
    pub preloaded_classes: u64,
    /// The string constants that startup may load.
    pub strings: StartupStrings,
}

/// The string constants of startup methods, and of the initializers of startup classes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StartupStrings {
    /// Each of them, the most used first.
    pub all: Vec<StringUse>,
    /// Their length in modified UTF-8.
    pub bytes: u64,
}

/// How many instructions load one string.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StringUse {
    /// The string.
    pub text: String,
    /// In startup methods other than initializers.
    pub in_methods: u64,
    /// In startup's initializers.
    pub in_initializers: u64,
}

impl ProfileSummary {
    pub(super) fn of(program: &Program, usage: &Usage, classes: &[ClassIndex], in_startup: &[bool]) -> Self {
        let mut summary = Self { fits: usage.fits().into(), ..Self::default() };
        let mut startup_code = Vec::new();
        for &class in classes {
            summary.startup_classes += u64::from(in_startup[class.index()]);
            summary.preloaded_classes += u64::from(usage.is_preloaded(class));
            let initializer = program.initializer(class);
            for number in 0..program.class(class).method_count() as u32 {
                let method = MethodIndex { class, number };
                let (flags, bytes) = (usage.flags(method), u64::from(program.method(method).code_bytes));
                if bytes == 0 {
                    continue;
                }
                summary.methods.add(flags, 1);
                summary.code_bytes.add(flags, bytes);
                let is_initializer = Some(method) == initializer;
                if (flags.is_hot() || flags.is_startup()) && !is_initializer {
                    summary.compiled_methods += 1;
                    summary.compiled_bytes += bytes;
                }
                if flags.is_startup() || (is_initializer && in_startup[class.index()]) {
                    startup_code.push((method, is_initializer));
                }
            }
        }
        Self { strings: StartupStrings::of(program, &startup_code), ..summary }
    }
}

impl StartupStrings {
    fn of(program: &Program, code: &[(MethodIndex, bool)]) -> Self {
        let loads = code.par_iter().flat_map_iter(|&(method, is_initializer)| {
            program.body(method).ops.into_iter().filter_map(move |op| match op {
                Op::Constant { value: Constant::String(text), .. } => Some((text, is_initializer)),
                _ => None,
            })
        });
        let mut uses: HashMap<Text<'_>, [u64; 2]> = HashMap::default();
        for (text, is_initializer) in loads.collect::<Vec<_>>() {
            uses.entry(text).or_default()[usize::from(is_initializer)] += 1;
        }
        let mut uses: Vec<_> = uses.into_iter().collect();
        uses.sort_unstable_by_key(|&(text, [methods, initializers])| (Reverse(methods + initializers), text));
        let bytes = uses.iter().map(|(text, _)| text.as_bytes().len() as u64).sum();
        let all = uses.into_iter().map(|(text, [in_methods, in_initializers])| StringUse {
            text: text.to_string(),
            in_methods,
            in_initializers,
        });
        Self { all: all.collect(), bytes }
    }
}
