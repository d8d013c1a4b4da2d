//! End-to-end tests: they drive the `fumehood` binary in a cleared environment.

#![expect(clippy::unwrap_used, reason = "a test's helpers fail by panicking, as the test does")]

mod agent;
mod api;
mod apply;
mod architecture;
mod authoring;
mod batch;
mod bundles;
mod capsid;
mod check;
mod cli;
mod common;
mod costs;
mod credentials;
mod durability;
mod eval;
mod exports;
mod fetch;
mod files;
mod golden;
mod guards;
mod http;
mod identity;
mod jq;
mod judge;
mod lean;
mod metamath;
mod model;
mod outcomes;
mod processes;
mod python;
mod receiver;
mod records;
mod report;
mod reuse;
mod robot;
mod rubric;
mod sat;
mod scan;
mod serve;
mod sharing;
mod toolbox;
mod toolchains;
mod wheel;
