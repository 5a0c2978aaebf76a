//! Compiled JVM and Android programs, read into one model.

mod cursor;
mod damage;
mod dex;
mod model;
mod program;

pub use damage::{Damage, Error, Warning};
pub use model::{
    Access, Body, Class, CodeSize, Comparison, Constant, DexPlace, Dispatch, Field, Handler, Lambda,
    MemberRef, Method, Nesting, Op, Register, Registers, Text,
};
pub use program::{ClassIndex, FieldIndex, MethodIndex, Paths, Program, Role, Source};
