//! What is known of values, of the objects that they point to, and of static fields.

mod heap;
mod join;
mod names;
mod publish;
mod settling;
mod value;

pub(crate) use heap::{Heap, Workspace};
pub(crate) use settling::{Answer, Settling};
pub(crate) use value::{Choice, Closure, Kind, Member, Nature, Object, ObjectId, Value};
