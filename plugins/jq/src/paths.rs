//! Making and deleting paths as jq does.

use std::collections::BTreeMap;

use jaq_core::ValT as _;
use jaq_json::{Error, Map, Rc, Val, ValR};
use jaq_std::ValT as _;

/// The largest index that an assignment pads an array to.
const MAX_PADDED: usize = 1 << 20;

fn items(value: &Val) -> Result<&[Val], Error> {
    match value {
        Val::Arr(items) => Ok(items),
        _ => Err(Error::typ(value.clone(), "array")),
    }
}

/// Makes the objects and arrays that assignments to these paths need.
pub(crate) fn grow(mut value: Val, paths: &Val) -> ValR {
    for path in items(paths)? {
        let path = items(path)?;
        // Changing a value may copy it, so look first.
        if !is_assignable(&value, path) {
            make(&mut value, path);
        }
    }
    Ok(value)
}

fn is_assignable(value: &Val, path: &[Val]) -> bool {
    let Some((key, rest)) = path.split_first() else { return true };
    match (value, value.clone().index(key)) {
        (Val::Null, _) => false,
        (Val::Arr(items), _) if key.as_isize() >= Some(items.len() as isize) => false,
        (_, Ok(inner)) => is_assignable(&inner, rest),
        (_, Err(_)) => true,
    }
}

fn make(mut value: &mut Val, path: &[Val]) {
    for key in path {
        if *value == Val::Null {
            *value =
                if key.is_utf8_str() { Val::obj(Map::default()) } else { Val::Arr(Rc::default()) };
        }
        value = match value {
            Val::Obj(members) => Rc::make_mut(members).entry(key.clone()).or_default(),
            Val::Arr(items) => {
                let items = Rc::make_mut(items);
                let Some(index) = position(key, items.len()) else { return };
                if (items.len()..=MAX_PADDED).contains(&index) {
                    items.resize(index + 1, Val::Null);
                }
                let Some(item) = items.get_mut(index) else { return };
                item
            }
            _ => return,
        };
    }
}

/// An index that may count from the end.
fn position(key: &Val, length: usize) -> Option<usize> {
    let index = key.as_isize()?;
    usize::try_from(index).ok().or_else(|| length.checked_add_signed(index))
}

/// Deletes paths all at once, so that no deletion moves another's index, and keeps the keys' order.
pub(crate) fn delete(value: Val, paths: &Val) -> ValR {
    let paths = items(paths)?.iter().map(items).collect::<Result<Vec<_>, _>>()?;
    Ok(without(value, &paths)?.unwrap_or_default())
}

fn without(value: Val, paths: &[&[Val]]) -> Result<Option<Val>, Error> {
    let mut below: BTreeMap<Val, Vec<&[Val]>> = BTreeMap::new();
    for path in paths {
        let Some((key, rest)) = path.split_first() else { return Ok(None) };
        let keys = match (&value, key) {
            (Val::Null, _) => Vec::new(),
            (Val::Obj(_), _) => vec![key.clone()],
            (Val::Arr(all), Val::Num(_)) => Vec::from_iter(position(key, all.len()).map(Val::from)),
            (Val::Arr(all), Val::Obj(_)) if rest.is_empty() => {
                let indices: Val = (0..all.len()).map(Val::from).collect();
                items(&indices.index(key)?)?.to_vec()
            }
            _ => return Err(Error::index(value, key.clone())),
        };
        keys.into_iter().for_each(|key| below.entry(key).or_default().push(rest));
    }
    if below.is_empty() {
        return Ok(Some(value));
    }
    let is_array = matches!(value, Val::Arr(_));
    let mut kept = Vec::new();
    for member in value.key_values() {
        let (key, inner) = member?;
        let paths = below.get(&key).map_or(&[][..], Vec::as_slice);
        kept.extend(without(inner, paths)?.map(|inner| (key, inner)));
    }
    Ok(Some(match is_array {
        true => kept.into_iter().map(|(_, item)| item).collect(),
        false => Val::obj(kept.into_iter().collect()),
    }))
}
