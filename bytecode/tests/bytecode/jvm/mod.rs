//! Class files, containers, and the program that they make.

mod bad_input;
mod containers;
mod lowering;
mod real_programs;
mod support;
