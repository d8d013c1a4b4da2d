//! Models as judges, for what no exact check can decide, and the measures of how far to trust them.

mod agreement;
mod blind;
mod labels;
mod opinion;
mod panel;
mod verdicts;
