//! `clinit record` on every installed JDK.

#![cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]

mod advice;
mod callers;
mod deep;
mod endings;
mod failures;
mod files;
mod hand_overs;
mod hard_conditions;
mod interruptions;
mod launching;
mod obstacles;
mod portable;
mod programs;
mod raw_events;
mod real_programs;
mod secrets;
mod series;
mod several_jvms;
mod sleeps;
mod support;
mod time_limit;
mod tune;
mod until_output;
