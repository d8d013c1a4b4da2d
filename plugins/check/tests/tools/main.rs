//! Calls the tools natively, with JSON inputs and files in temporary folders.

#![cfg(test)]

mod answers;
mod equality;
mod graphs;
mod invariants;
mod mutants;
mod schemas;
#[path = "../../../../tests/skipping.rs"]
mod skipping;
mod support;
mod units;
