//! Calls the tools natively, on small projects in temporary folders.

#![cfg(test)]

mod advisories;
mod lockfiles;
mod mutants;
mod python;
mod score;
mod support;
mod triage;
