//! Compiled JVM and Android programs, read into one model.
//!
//! A [`Program`] is the class files, dex files and archives that some [`Paths`] name. [`summary::Summary`] counts
//! it, and `clinit-analysis` asks the other questions. A [`Profile`] says what a startup used, and its [`Usage`] is
//! that said of one program. A [`Mapping`] gives a minified program its names back.
//!
//! ```no_run
//! use clinit_bytecode::{Paths, Program, Usage, summary::Summary};
//!
//! let program = Program::read(&Paths::new(["app.apk"]).with_mapping("mapping.txt"))?;
//! let usage = Usage::new(&program, &program.own_profiles());
//! for initializer in Summary::of(&program, Some(&usage)).initializers.iter().filter(|it| it.in_startup) {
//!     println!("{}: {} instructions", initializer.class, initializer.instructions);
//! }
//! // Code is decoded when it is needed, so its damage is known only after the work.
//! program.warnings().iter().for_each(|warning| eprintln!("{warning}"));
//! # Ok::<(), clinit_bytecode::Error>(())
//! ```

mod android_manifest;
mod classfile;
mod cursor;
mod damage;
mod dex;
mod hierarchy;
mod input;
mod limits;
mod mapping;
mod model;
mod names;
mod profile;
mod program;
pub mod summary;
mod supertypes;
mod text_file;

pub use damage::{Error, Warning};
pub use input::{installed_jdk, split_class_path};
pub use mapping::{Mapping, Site};
pub use profile::{ByFlags, MethodFlags, Profile, ProfileFit, ProfileKind, RuleCounts, Usage};
pub use program::{Paths, Program, Role, Source};
#[doc(hidden)]
pub use {
    android_manifest::AndroidStart,
    damage::Damage,
    dex::{
        Amount, CodeDetails, DebugDetails, Detail, DexDetails, FieldAccesses, FieldDetails, IdDetails,
        IdUses, InvokeDetails, Invokes, Receivers,
    },
    input::Jar,
    mapping::CompiledFrame,
    model::{
        Access, Body, Class, CodeSize, Comparison, Constant, DexPlace, Dispatch, Field, Handler, Lambda,
        MemberRef, Method, Nesting, Op, Register, Registers, Text,
    },
    names::is_made_by_r8,
    program::{ClassIndex, FieldIndex, MethodIndex},
    supertypes::Supertypes,
};
