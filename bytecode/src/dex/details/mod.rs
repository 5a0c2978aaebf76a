//! Statistics on how dex files spend their bytes, after the experiments of ART's `dexanalyze`.
//! `docs/dex-details.md` defines each figure.

mod code;
mod debug;
mod fields;
mod ids;
mod invokes;
mod sum;

use std::sync::Arc;

pub use code::CodeDetails;
pub use debug::DebugDetails;
pub use fields::{FieldAccesses, FieldDetails, Receivers};
pub use ids::{IdDetails, IdUses};
pub use invokes::{InvokeDetails, Invokes};
use rayon::prelude::*;
use sum::summable;

use super::{DexClass, DexFile, code::Code, instruction::Instruction};
use crate::Program;

/// A group of statistics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// [`IdDetails`].
    Ids,
    /// [`FieldDetails`].
    Fields,
    /// [`InvokeDetails`].
    Invokes,
    /// [`CodeDetails`].
    Code,
    /// [`DebugDetails`].
    Debug,
}

impl Detail {
    /// Every group.
    pub const ALL: &[Self] = &[Self::Ids, Self::Fields, Self::Invokes, Self::Code, Self::Debug];
}

summable! {
    /// So many things, which take so many bytes of the files.
    pub struct Amount {
        /// How many there are.
        pub count: u64,
        /// Their length together.
        pub bytes: u64,
    }
}

impl Amount {
    fn add_one(&mut self, bytes: usize) {
        self.count += 1;
        self.bytes += bytes as u64;
    }
}

/// The statistics of a program's dex files. A group that was not asked for is none.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each group is told where it is defined")]
pub struct DexDetails {
    /// The dex files, inflated. Shares are of these bytes.
    pub files: Amount,
    /// Their classes, with those that an earlier definition hides, and without the damaged.
    pub classes: u64,
    pub ids: Option<IdDetails>,
    pub fields: Option<FieldDetails>,
    pub invokes: Option<InvokeDetails>,
    pub code: Option<CodeDetails>,
    pub debug: Option<DebugDetails>,
}

impl DexDetails {
    /// Counts the dex files among a program's inputs, in parallel. None if there are none.
    pub fn of(program: &Program, details: &[Detail]) -> Option<Self> {
        let files: Vec<_> = program.input_dex_files().collect();
        (!files.is_empty()).then(|| Self::of_files(&files, details))
    }

    fn of_files(files: &[&Arc<DexFile>], details: &[Detail]) -> Self {
        let classes: Vec<_> =
            files.par_iter().flat_map_iter(|dex| dex.classes().into_iter().flatten().flatten()).collect();
        let wanted = |detail| details.contains(&detail);
        Self {
            files: Amount {
                count: files.len() as u64,
                bytes: files.iter().map(|dex| u64::from(dex.size())).sum(),
            },
            classes: classes.len() as u64,
            ids: wanted(Detail::Ids).then(|| IdDetails::of(files, &classes)),
            fields: wanted(Detail::Fields).then(|| sum::over(&classes, FieldDetails::add_class)),
            invokes: wanted(Detail::Invokes).then(|| sum::over(&classes, InvokeDetails::add_class)),
            code: wanted(Detail::Code).then(|| sum::over(&classes, CodeDetails::add_class)),
            debug: wanted(Detail::Debug).then(|| DebugDetails::of(&classes)),
        }
    }
}

impl DexClass {
    /// The code of each method that has some, and whether that method is static.
    fn codes(&self) -> impl Iterator<Item = (Code<'_>, bool)> {
        let methods = self.methods.iter().enumerate();
        methods.filter_map(|(number, method)| Some((self.code(number).ok()??, method.access.is_static())))
    }

    fn each_instruction(&self, mut visit: impl FnMut(Instruction<'_>)) {
        self.codes().for_each(|(code, _)| code.instructions().for_each(&mut visit));
    }
}

/// Counts a number in its own bin, or in the last, which stands for all that are larger.
fn count_in(bins: &mut [u64], number: usize) {
    bins[number.min(bins.len() - 1)] += 1;
}
