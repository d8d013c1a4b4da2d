//! Which known entry a finding is about.

use std::collections::{BTreeMap, BTreeSet};

use super::known::Known;
use super::queue::Item;
use super::{extent, weakness};
use crate::Score;
use crate::sarif::read::cwes_in;

/// A finding with more families of CWEs than this is a guess at each, which `require_cwe` refuses.
const MOST_FAMILIES: usize = 3;

/// A known entry's lines, in a list that is sorted by the first.
struct Span {
    first: usize,
    last: usize,
    index: usize,
    /// The last line of this span or any before it.
    reach: usize,
}

pub(super) struct Matcher<'a> {
    known: &'a [Known],
    input: &'a Score,
    by_file: BTreeMap<&'a str, Vec<Span>>,
    by_advisory: BTreeMap<&'a str, Vec<usize>>,
    claimed: Vec<bool>,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(known: &'a [Known], input: &'a Score) -> Self {
        let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let mut by_advisory: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, entry) in known.iter().enumerate() {
            let (first, last) = entry.lines.unwrap_or((0, usize::MAX));
            if let Some(advisory) = entry.advisory.as_deref() {
                by_advisory.entry(advisory).or_default().push(index);
            } else if let Some(file) = entry.file.as_deref() {
                by_file.entry(file).or_default().push(Span { first, last, index, reach: 0 });
            }
        }
        for spans in by_file.values_mut() {
            spans.sort_by_key(|span| span.first);
            spans.iter_mut().fold(0, |reach, span| {
                span.reach = span.last.max(reach);
                span.reach
            });
        }
        Self { known, input, by_file, by_advisory, claimed: vec![false; known.len()] }
    }

    pub(super) fn is_claimed(&self, index: usize) -> bool {
        self.claimed[index]
    }

    /// Marks what a finding is about as found.
    pub(super) fn claim(&mut self, item: &Item) -> Option<&'a Known> {
        let mut indices = self.advisories(item);
        indices.extend(self.nearest(item).filter(|_| item.advisories.is_empty()));
        indices.iter().for_each(|&index| self.claimed[index] = true);
        indices.into_iter().map(|index| &self.known[index]).min_by_key(|known| known.safe)
    }

    /// Advisories that are aliases of each other are one finding, which finds each of them.
    fn advisories(&self, item: &Item) -> Vec<usize> {
        let package = item.package.as_deref().unwrap_or_default();
        let name = package.rsplit_once('@').map_or(package, |(name, _)| name);
        let fits = |&index: &usize| {
            let known = &self.known[index];
            let is_named =
                |wanted: &String| [package, name].iter().any(|p| p.eq_ignore_ascii_case(wanted));
            (known.file.is_none() || known.file == item.file)
                && known.package.as_ref().is_none_or(is_named)
        };
        let listed = item.advisories.iter().filter_map(|id| self.by_advisory.get(id.as_str()));
        listed.flatten().copied().filter(fits).collect()
    }

    /// Of the entries with its weakness that a finding touches, the nearest to its first line; then
    /// the narrowest, then one that is not found yet.
    fn nearest(&self, item: &Item) -> Option<usize> {
        let spans = self.by_file.get(item.file.as_deref()?)?;
        let (line, end) =
            item.line.map_or((0, 0), |line| extent(line, item.end_line.unwrap_or(line)));
        let slack = if line == 0 { 0 } else { self.input.tolerance };
        let (low, high) = (line.saturating_sub(slack), end.saturating_add(slack));
        let stated: BTreeSet<u32> =
            item.cwe.iter().flat_map(|cwe| cwes_in(cwe)).map(weakness::family).collect();
        let vague = self.input.require_cwe && !(1..=MOST_FAMILIES).contains(&stated.len());
        let fits = |known: &Known| match known.weaknesses.is_empty() {
            true => true,
            false if vague && !known.safe => false,
            false => stated.is_empty() || !known.weaknesses.is_disjoint(&stated),
        };
        let before = &spans[..spans.partition_point(|span| span.first <= high)];
        (before.iter().rev().take_while(|span| span.reach >= low))
            .filter(|span| span.last >= low && fits(&self.known[span.index]))
            .min_by_key(|span| {
                let distance = span.first.saturating_sub(line).max(line.saturating_sub(span.last));
                (distance, span.last - span.first, self.claimed[span.index], span.index)
            })
            .map(|span| span.index)
    }
}
