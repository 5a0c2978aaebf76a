//! Thread dumps, and the hangs that they show.
//!
//! [`Dump::parse`] finds the dumps in a file. [`Hang::of`] says who waits for whom in one, through class initializers
//! too, where the JVM's own search for deadlocks does not look.
//!
//! ```
//! use clinit_dump::{Dump, Hang, Verdict};
//!
//! let text = r#"
//!     "one" #12 prio=5 tid=0x1 nid=0x1 in Object.wait()
//!         at A.<clinit>(A.java:3)
//!         - waiting on the Class initialization monitor for B
//!     "two" #13 prio=5 tid=0x2 nid=0x2 in Object.wait()
//!         at B.<clinit>(B.java:3)
//!         - waiting on the Class initialization monitor for A
//! "#;
//! let hang = Hang::of(&Dump::parse(text.as_bytes())?[0], None, None);
//! assert_eq!(hang.verdict, Verdict::Deadlock);
//! assert_eq!(hang.deadlock[0].held_by.as_deref(), Some("two"));
//! # Ok::<(), clinit_dump::Error>(())
//! ```

mod error;
mod explain;
mod frame;
mod hang;
mod model;
mod read;

pub use error::Error;
pub use hang::{Activity, Gap, Hang, Inference, Initializer, Kind, Remedy, Verdict, Wait};
pub use model::Dump;
