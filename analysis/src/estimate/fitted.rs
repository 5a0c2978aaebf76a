//! The price of each count in nanoseconds, on JDK 17. `benches/src/bin/fit-costs.rs` writes this file.

/// Fitted to 2179 classes.
pub(super) const WORK_NS: [f64; 6] = [
    3867.3,   // an initializer
    3.0,      // an op outside loops
    104.9,    // an op inside a loop
    490.7,    // a reference to resolve
    160319.2, // a lambda or dynamic call to link
    2044.3,   // a call that is not followed
];

/// Fitted to 5809 classes.
pub(super) const LOAD_NS: [f64; 5] = [
    7019.4,  // a class of java.base
    332.9,   // a method of java.base
    67859.5, // any other class
    5002.8,  // a method of one
    38.0,    // a byte of its code
];
