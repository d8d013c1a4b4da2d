//! A declaration as an export writes it. Its numbers are the file's own indices.

use serde::Deserialize;

use super::{Hint, QuotKind};

/// The fields of every kind of constant.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    pub(super) name: u64,
    pub(super) level_params: Vec<u64>,
    pub(super) r#type: u64,
    #[serde(default)]
    pub(super) is_unsafe: bool,
    pub(super) safety: Option<Safety>,
    pub(super) value: Option<u64>,
    pub(super) hints: Option<Hint>,
    pub(super) kind: Option<QuotKind>,
    pub(super) all: Option<Vec<u64>>,
    pub(super) ctors: Option<Vec<u64>>,
    pub(super) induct: Option<u64>,
    pub(super) cidx: Option<usize>,
    pub(super) num_params: Option<usize>,
    pub(super) num_indices: Option<usize>,
    pub(super) num_nested: Option<usize>,
    pub(super) num_fields: Option<usize>,
    pub(super) num_motives: Option<usize>,
    pub(super) num_minors: Option<usize>,
    pub(super) is_rec: Option<bool>,
    pub(super) is_reflexive: Option<bool>,
    pub(super) is_impredicative: Option<bool>,
    pub(super) is_k: Option<bool>,
    pub(super) has_projections: Option<bool>,
    pub(super) has_eta: Option<bool>,
    pub(super) has_large_elim: Option<bool>,
    pub(super) k: Option<bool>,
    pub(super) rules: Option<Vec<RuleEntry>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Safety {
    Safe,
    Unsafe,
    Partial,
}

#[derive(Deserialize)]
pub(super) struct RuleEntry {
    pub(super) ctor: u64,
    pub(super) nfields: usize,
    pub(super) rhs: u64,
}

#[derive(Deserialize)]
pub(super) struct Block {
    pub(super) types: Vec<Entry>,
    pub(super) ctors: Vec<Entry>,
    pub(super) recs: Vec<Entry>,
}
