//! Compiled JVM and Android programs, read into one model.

mod android_manifest;
mod classfile;
mod cursor;
mod damage;
mod dex;
pub mod flow;
mod hierarchy;
mod input;
mod limits;
mod mapping;
mod model;
mod names;
mod profile;
mod program;
mod summary;
mod supertypes;
mod text_file;

pub use android_manifest::AndroidStart;
pub use damage::{Damage, Error, Warning};
pub use dex::{
    Amount, CodeDetails, DebugDetails, Detail, DexDetails, FieldAccesses, FieldDetails, IdDetails, IdUses,
    InvokeDetails, Invokes, Receivers,
};
pub use input::{installed_jdk, split_class_path};
pub use mapping::{Mapping, Site};
pub use model::{
    Access, Body, Class, CodeSize, Comparison, Constant, DexPlace, Dispatch, Field, Handler, Lambda,
    MemberRef, Method, Nesting, Op, Register, Registers, Text,
};
pub use profile::{Binding, Bins, MethodFlags, Profile, ProfileKind, RuleCounts, Usage};
pub use program::{ClassIndex, FieldIndex, MethodIndex, Paths, Program, Role, Source};
pub use summary::{
    Counts, Depth, DexCounts, FileSummary, Initializer, Missing, ProfileSummary, StartupStrings, StringUse,
    Summary,
};
pub use supertypes::Supertypes;
