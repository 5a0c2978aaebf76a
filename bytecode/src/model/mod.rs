//! What a class looks like, whichever format it was read from.

mod body;
mod class;
mod text;

pub use body::{Body, Comparison, Constant, Dispatch, Handler, Lambda, MemberRef, Op, Register, Registers};
pub(crate) use class::sealed::Sealed;
pub use class::{Access, Class, CodeSize, DexPlace, Field, Method, Nesting};
pub use text::Text;
