//! Calls the tools natively, on small robots in temporary folders.

#![cfg(test)]

mod collisions;
mod distances;
mod goals;
mod limits;
mod mutants;
mod poses;
mod scenes;
mod support;
mod trajectories;
