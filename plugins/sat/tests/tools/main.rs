//! Calls the tool natively, on small files in temporary folders.

#![cfg(test)]

mod drat;
mod files;
mod formulas;
mod lrat;
mod models;
mod mutants;
mod oracle;
mod random;
mod support;
