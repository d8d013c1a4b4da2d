use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::*;

fn typed<T: DeserializeOwned>(given: &Value) -> T {
    serde_json::from_value(given.clone()).unwrap()
}

fn ours(statistic: &str, given: &Value) -> Vec<Option<f64>> {
    let count = |index: usize| typed::<usize>(&given[index]);
    let rate = |index| Rate::new(count(index), count(index + 1));
    let all = |values: &[f64]| values.iter().copied().map(Some).collect();
    match statistic {
        "wilson" => all(&rate(0).wilson),
        "wilson_of_share" => all(&binomial::wilson_of_share(typed(&given[0]), count(1))),
        "exact" => all(&rate(0).exact),
        "upper_bound" => all(&[upper_bound(count(0), count(1))]),
        "newcombe" => all(&newcombe(&rate(0), &rate(2)).unwrap()),
        "mcnemar" => all(&[mcnemar(count(0), count(1))]),
        "pass_k" => {
            let (any, every) = pass_curves(count(0), count(1)).nth(count(2) - 1).unwrap();
            all(&[any, every])
        }
        "distribution" => {
            let of = Distribution::of(typed::<Vec<f64>>(given).into_iter()).unwrap();
            vec![Some(of.mean), of.sd, Some(of.min), Some(of.median), Some(of.p95), Some(of.max)]
        }
        "bootstrap" => {
            let (seed, resamples, scores, trials): (_, _, Vec<i32>, Vec<i32>) = typed(given);
            let units: Vec<_> = scores.into_iter().zip(trials).collect();
            all(&Resampling { seed, resamples }.interval(&units).unwrap())
        }
        "draws" => {
            let mut random = Random::new(typed(&given[0]));
            (0..20).map(|_| Some(random.below(count(1)) as f64)).collect()
        }
        "kappa" => {
            let mut confusion = BTreeMap::new();
            for (first, row) in typed::<Vec<Vec<usize>>>(given).into_iter().enumerate() {
                confusion
                    .extend(row.into_iter().enumerate().map(|(second, n)| ((first, second), n)));
            }
            vec![kappa(&confusion)]
        }
        _ => panic!("{statistic}"),
    }
}

#[test]
fn every_statistic_matches_scipy_and_statsmodels() {
    let cases: Vec<(String, Value, Vec<Option<f64>>)> =
        serde_json::from_str(include_str!("../../tests/vectors.json")).unwrap();
    for (statistic, given, expected) in &cases {
        let found = ours(statistic, given);
        // statsmodels leaves rounding error where a Wilson bound is exactly 0.
        let slack = if statistic.starts_with("wilson") { 1e-16 } else { 1e-300 };
        let close = |pair: (&Option<f64>, &Option<f64>)| match pair {
            (Some(ours), Some(theirs)) => (ours - theirs).abs() <= 1e-9 * theirs.abs() + slack,
            (ours, theirs) => ours == theirs,
        };
        assert!(
            found.len() == expected.len() && found.iter().zip(expected).all(close),
            "{statistic} of {given} is {found:?}, and not {expected:?}"
        );
    }
    assert_eq!(cases.iter().map(|case| &case.0).collect::<BTreeSet<_>>().len(), 11);
}

#[test]
fn nothing_is_made_of_no_data() {
    let none = Rate::new(0, 0);
    assert_eq!((none.rate, none.wilson, none.exact), (None, [0.0, 1.0], [0.0, 1.0]));
    assert!(newcombe(&none, &Rate::new(1, 2)).is_none());
    assert!(Distribution::of([].into_iter()).is_none());
    assert!(Resampling::new(0, 5).interval(&[(3, 5)]).is_none());
}
