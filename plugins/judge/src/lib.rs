//! Grades a solution in Python or C++ against tests that it never sees.
//!
//! The solution is a confined process of the judge's run, with fuel and memory of its own and no
//! file of the task's. What it prints is compared here. What it returns is compared in a second
//! Python process, which also runs tests that are code. `driver/` has the Python of both.

mod attempt;
mod case;
mod contest;
mod cpp;
mod driver;
mod limits;
mod outline;
mod output;
mod paired;
mod process;
mod program;
mod published;
mod python;
mod reply;
mod scratch;
mod source;

pub use cpp::{Cpp, cpp};
pub use python::{Python, python};
