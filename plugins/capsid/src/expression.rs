//! mmCIF's operator expressions, such as `1,2`, `(1-60)` and `(X0)(1-10,21-25)`.

use std::collections::BTreeMap;

use fumehood_sdk::{Context, Result, ensure};

use crate::name::shown;
use crate::symmetry::MAX_COPIES;

const MAX_FACTORS: usize = 16;

/// The factors of an expression, from left to right, each with the operators that it lists.
pub(crate) fn factors<'a, T>(
    expression: &str,
    operators: &'a BTreeMap<String, T>,
) -> Result<Vec<Vec<&'a T>>> {
    let text = expression.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    let lists = lists(&text).with_context(|| {
        let text = shown(expression.as_bytes());
        format!("the operator expression {text} is not like `1,2`, `(1-60)` or `(1-5)(6,7)`")
    })?;
    ensure!(lists.len() <= MAX_FACTORS, "the expression has more than {MAX_FACTORS} factors");
    let find = |id: &str| {
        let missing = || format!("_pdbx_struct_oper_list has no operator {}", shown(id.as_bytes()));
        operators.get(id).with_context(missing)
    };
    let (mut factors, mut product) = (Vec::new(), 1);
    for list in lists {
        let mut factor = Vec::new();
        for item in list.split(',').map(str::trim) {
            match range(item).filter(|_| !operators.contains_key(item)) {
                None => factor.push(find(item)?),
                Some((first, last)) => {
                    ensure!(first <= last, "the range {first}-{last} runs backwards");
                    for id in first..=last {
                        factor.push(find(&id.to_string())?);
                    }
                }
            }
            ensure!(
                factor.len().saturating_mul(product) <= MAX_COPIES,
                "the expression makes more than the limit of {MAX_COPIES} copies"
            );
        }
        product *= factor.len();
        factors.push(factor);
    }
    Ok(factors)
}

fn lists(text: &str) -> Option<Vec<&str>> {
    let lists = match text.starts_with('(') {
        false => vec![text],
        true => {
            let groups = text.strip_suffix(')')?.split(')');
            groups.map(|group| group.trim().strip_prefix('(')).collect::<Option<_>>()?
        }
    };
    let sound = |list: &&str| {
        !list.contains(['(', ')']) && list.split(',').all(|item| !item.trim().is_empty())
    };
    lists.iter().all(sound).then_some(lists)
}

fn range(item: &str) -> Option<(u32, u32)> {
    let (first, last) = item.split_once('-')?;
    Some((first.trim().parse().ok()?, last.trim().parse().ok()?))
}
