//! Write fumehood tools and verifiers as typed Rust functions.
//!
//! Mark a function with [`macro@tool`] or [`macro@verifier`], and its JSON Schemas, its errors and
//! the component's exports follow from its types. The plugin's name, version and description are the
//! crate's.
//!
//! ```
//! use fumehood_sdk::{Result, Verdict, fs, input, verifier};
//!
//! #[input]
//! struct Input {
//!     /// The file to check.
//!     #[submission]
//!     file: String,
//! }
//!
//! /// Checks that a file's lines are in order.
//! #[verifier]
//! fn sorted(input: Input) -> Result<Verdict> {
//!     let text = fs::read_to_string(&input.file)?;
//!     let lines: Vec<&str> = text.lines().collect();
//!     Ok(match lines.windows(2).position(|pair| pair[0] > pair[1]) {
//!         None => Verdict::pass("sorted"),
//!         Some(index) => Verdict::fail("out of order").at(&input.file, index + 2),
//!     })
//! }
//! # let file = tempfile::NamedTempFile::new()?;
//! # std::fs::write(&file, "a\nc\nb\n")?;
//! # let verdict = sorted(Input { file: file.path().display().to_string() })?;
//! # assert_eq!(verdict.findings[0].line, Some(3));
//! # Ok::<(), fumehood_sdk::Error>(())
//! ```
//!
//! A tool returns any [`macro@output`] type. An error reaches the caller as text, with its context.
//!
//! ```
//! use fumehood_sdk::{Context, Result, info, input, output, tool};
//!
//! #[input]
//! struct Sample {
//!     values: Vec<f64>,
//!     /// What to multiply each by.
//!     scale: Option<f64>,
//! }
//!
//! #[output]
//! struct Largest {
//!     value: f64,
//! }
//!
//! /// Finds the largest value.
//! #[tool(read_only)]
//! fn largest(sample: Sample) -> Result<Largest> {
//!     info!("looking at {} values", sample.values.len());
//!     let scaled = sample.values.iter().map(|value| value * sample.scale.unwrap_or(1.0));
//!     Ok(Largest { value: scaled.reduce(f64::max).context("there are no values")? })
//! }
//!
//! assert_eq!(largest(Sample { values: vec![1.0, 4.0], scale: Some(0.5) })?.value, 2.0);
//! assert!(largest(Sample { values: vec![], scale: None }).is_err());
//! # Ok::<(), fumehood_sdk::Error>(())
//! ```
//!
//! `fumehood new` starts a project, and `fumehood build` makes a component of it.
//!
//! A plugin is a `cdylib` for `wasm32-wasip2` or `wasm32-unknown-unknown`. On the second, `std::fs`,
//! `std::time` and `println!` do nothing useful, so use [`fs`], [`clock`], [`random`] and the logging
//! macros, which work on both. Natively they fall back on `std`, so `cargo test` can call a tool as
//! the plain function that it is. [`http`], [`toolbox`] and [`process`] need the sandbox.
//!
//! Log lines, including those of dependencies that use the `log` crate, go to the run's stderr. So
//! does a panic's message, with its place in the source.

pub mod clock;
pub mod fs;
pub mod http;
pub mod process;
pub mod random;
mod registry;
#[cfg(feature = "sources")]
#[doc(hidden)]
pub mod sources;
pub mod text;
pub mod toolbox;
mod types;
mod verdict;

#[cfg_attr(target_family = "wasm", path = "sys/wasm.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "sys/native.rs")]
mod sys;

pub use anyhow::{Context, Error, Result, anyhow, bail, ensure};
pub use fumehood_sdk_macros::{input, needs, output, tool, verifier};
pub use log::{error, info, warn};
pub use serde_json::{Value, json};
pub use verdict::{Decision, Finding, Verdict};

/// What the attributes expand to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::registry::{Need, Package, Program, Signature, Tool, call, describe, dispatch};
    pub use {inventory, schemars, serde};
}
