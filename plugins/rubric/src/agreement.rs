//! How far raters agree, be they models or people.

use std::collections::{BTreeMap, BTreeSet};

use fumehood_sdk::{Result, ensure, input, output, tool};

use crate::labels::Labels;

const MAX_LABELS: usize = 32;
const SHOWN: usize = 100;

#[input]
struct Input {
    /// Verdicts or runs' reports as JSON Lines, and CSV tables with an `item` column and one for each rater.
    #[serde(default)]
    files: Vec<String>,
    /// More labels, by item and then by rater.
    #[serde(default)]
    labels: BTreeMap<String, BTreeMap<String, String>>,
    /// The raters to compare, by default all.
    #[serde(default)]
    raters: Vec<String>,
}

#[output]
struct Agreement {
    /// How many items have two labels or more.
    items: usize,
    /// How many have only one, and so count for nothing.
    unpaired: usize,
    /// How many labels were left out because the judge gave none that could be read.
    invalid: usize,
    /// The labels, in the order of each confusion table's rows and columns.
    labels: Vec<String>,
    /// Krippendorff's alpha for nominal labels, over all raters. Null if only one label was used.
    alpha: Option<f64>,
    /// Each two raters who share an item.
    pairs: Vec<Pair>,
    /// How many items have labels that differ.
    disputed: usize,
    /// The first hundred of them, with each rater's label.
    disputes: BTreeMap<String, BTreeMap<String, String>>,
}

#[output]
struct Pair {
    a: String,
    b: String,
    /// How many items both labelled.
    items: u64,
    /// The share of those with the same label.
    agreement: f64,
    /// Cohen's kappa. Null if both always gave one and the same label.
    kappa: Option<f64>,
    /// Counts of items, with a row for each of a's labels and a column for each of b's.
    confusion: Vec<Vec<u64>>,
}

/// Compares judges' labels with each other's and with people's: agreement, kappa, alpha and confusion tables.
#[tool(read_only)]
fn agreement(input: Input) -> Result<Agreement> {
    let mut table = Labels { only: input.raters, ..Labels::default() };
    for file in &input.files {
        table.read(file)?;
    }
    for (item, labels) in &input.labels {
        labels.iter().try_for_each(|(rater, label)| table.add(item, rater, label))?;
    }
    let Labels { only, raters, mut items, invalid } = table;
    for name in only {
        let known = raters.iter().any(|rater| rater.eq_ignore_ascii_case(&name));
        ensure!(known, "the rater {name:?} has no labels; check the spelling");
    }
    let all = items.len();
    items.retain(|_, labels| labels.len() > 1);
    ensure!(
        !items.is_empty(),
        "no item has labels from two raters ({all} items, raters {raters:?}); \
         give the same items' names in each of `files`"
    );
    let labels = Vec::from_iter(BTreeSet::from_iter(items.values().flat_map(BTreeMap::values)));
    ensure!(
        labels.len() <= MAX_LABELS,
        "there are over {MAX_LABELS} different labels; if a column of {raters:?} is not a rater's, \
         name those that are in `raters`"
    );

    let index = |label| labels.binary_search(&label).unwrap_or_default();
    let mut tables = BTreeMap::new();
    // Each label weighs 1 in all, however many others its item has.
    let (mut totals, mut unlike) = (vec![0.0; labels.len()], 0.0);
    for given in items.values() {
        let given: Vec<_> = given.iter().map(|(rater, label)| (*rater, index(label))).collect();
        for (at, &(a, row)) in given.iter().enumerate() {
            totals[row] += 1.0;
            for &(b, column) in &given[at + 1..] {
                let empty = || vec![vec![0; labels.len()]; labels.len()];
                tables.entry((a, b)).or_insert_with(empty)[row][column] += 1;
                unlike += if row == column { 0.0 } else { 2.0 / (given.len() - 1) as f64 };
            }
        }
    }
    let total: f64 = totals.iter().sum();
    let by_chance = totals.iter().map(|count| count * (total - count)).sum::<f64>() / (total - 1.0);

    let disputes = items.iter().filter(|(_, given)| given.values().min() != given.values().max());
    let named = |(item, given): (&String, &BTreeMap<usize, String>)| {
        (
            item.clone(),
            given.iter().map(|(by, label)| (raters[*by].clone(), label.clone())).collect(),
        )
    };
    Ok(Agreement {
        items: items.len(),
        unpaired: all - items.len(),
        invalid,
        alpha: (by_chance > 0.0).then(|| 1.0 - unlike / by_chance),
        pairs: tables
            .into_iter()
            .map(|((a, b), table)| pair(&raters[a], &raters[b], table))
            .collect(),
        disputed: disputes.clone().count(),
        disputes: disputes.take(SHOWN).map(named).collect(),
        labels: labels.into_iter().cloned().collect(),
    })
}

fn pair(a: &str, b: &str, confusion: Vec<Vec<u64>>) -> Pair {
    let items: u64 = confusion.iter().flatten().sum();
    let (mut same, mut by_chance) = (0, 0);
    for (index, row) in confusion.iter().enumerate() {
        same += row[index];
        by_chance += row.iter().sum::<u64>() * confusion.iter().map(|row| row[index]).sum::<u64>();
    }
    let room = items * items - by_chance;
    Pair {
        a: a.to_owned(),
        b: b.to_owned(),
        items,
        agreement: same as f64 / items as f64,
        kappa: (room > 0).then(|| ((same * items) as f64 - by_chance as f64) / room as f64),
        confusion,
    }
}
