//! Making long results short enough for a model, with the gaps marked.

use serde_json::Value;

/// An object with no more members than this keeps them all, since its schema may need each.
const MEMBERS: usize = 64;

/// The bytes that a text takes inside a JSON string, which is how clients measure it.
pub(crate) fn cost(text: &str) -> usize {
    text.bytes().map(byte_cost).sum()
}

fn byte_cost(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        ..b' ' => 6,
        _ => 1,
    }
}

/// How many of some bytes fit in a limit.
fn fitting(bytes: impl Iterator<Item = u8>, limit: usize) -> usize {
    let left = |left: &mut usize, byte| left.checked_sub(byte_cost(byte)).map(|rest| *left = rest);
    bytes.scan(limit, left).count()
}

/// The start and the end of a text, in about `limit` bytes of JSON. An error is usually at the end.
pub(crate) fn text(whole: &str, limit: usize) -> String {
    if fitting(whole.bytes(), limit) == whole.len() {
        return whole.to_owned();
    }
    let head = whole.floor_char_boundary(fitting(whole.bytes(), limit - limit / 4));
    let tail = whole.ceil_char_boundary(whole.len() - fitting(whole.bytes().rev(), limit / 4));
    format!(
        "{}\n[{} bytes cut, from offset {head}]\n{}",
        &whole[..head],
        tail - head,
        &whole[tail..]
    )
}

/// A value of the same shape whose JSON fits in `limit` bytes, if any does: long strings lose their
/// ends, and long arrays their last items.
pub(crate) fn value(whole: &Value, limit: usize) -> Option<Value> {
    let caps = std::iter::successors(Some(limit), |cap| (*cap > 1).then_some(cap * 2 / 3));
    let mut tries = caps.filter_map(|cap| capped(whole, cap, &mut { limit }));
    tries.find(|short| short.to_string().len() <= limit)
}

/// A copy with at most `cap` of each thing, unless that plainly takes more than `room` bytes.
fn capped(whole: &Value, cap: usize, room: &mut usize) -> Option<Value> {
    let short = match whole {
        Value::String(text) if text.len() > cap.max(200) => {
            let end = text.floor_char_boundary(cap.max(200));
            format!("{}[{} bytes cut]", &text[..end], text.len() - end).into()
        }
        Value::Array(items) => {
            items.iter().take(cap).map(|item| capped(item, cap, room)).collect::<Option<_>>()?
        }
        Value::Object(members) => {
            let kept = members.iter().take(cap.max(MEMBERS));
            kept.map(|(key, member)| Some((key.clone(), capped(member, cap, room)?)))
                .collect::<Option<_>>()?
        }
        plain => plain.clone(),
    };
    *room = room.checked_sub(1 + short.as_str().map_or(0, str::len))?;
    Some(short)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_text_keeps_both_ends_and_says_where_the_gap_is() {
        assert_eq!(text("ééééééé", 14), "ééééééé");
        assert_eq!(text("abééééééyz", 9), "abéé\n[8 bytes cut, from offset 6]\nyz");
        assert_eq!(text("a\0\0\n\nz", 12), "a\0\n[2 bytes cut, from offset 2]\n\nz");
    }

    #[test]
    fn a_value_keeps_its_shape() {
        let whole = json!({"a": "\n".repeat(9000), "rows": vec![[1, 2]; 9000], "z": true});
        let short = value(&whole, 4000).unwrap();
        assert!((2000..=4000).contains(&short.to_string().len()));
        assert!(short["a"].as_str().unwrap().ends_with(" bytes cut]"));
        assert_eq!((&short["rows"][0], &short["z"]), (&json!([1, 2]), &json!(true)));
        assert_eq!(value(&json!({"k".repeat(5000): 1}), 4000), None);
    }
}
