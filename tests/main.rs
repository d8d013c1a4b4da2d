//! End-to-end tests: they drive the `fumehood` binary in a cleared environment.

#![expect(clippy::unwrap_used, reason = "a test's helpers fail by panicking, as the test does")]

mod apply;
mod authoring;
mod bundles;
mod cli;
mod common;
mod durability;
mod exports;
mod guards;
mod http;
mod identity;
mod metamath;
mod outcomes;
mod python;
mod receiver;
mod records;
mod serve;
mod toolbox;
mod toolchains;
