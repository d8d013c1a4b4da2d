//! Rewrites ROS messages that were flattened to CSV as JSON, a message on each row's line.

use fumehood_table::Table;
use serde_json::{Value, json};

use super::csv;
use crate::model::Robot;
use crate::source::{Fault, quoted};

const MAX_COLUMNS: usize = 1_000_000;
/// The most fields that lie in each other.
const MAX_DEPTH: usize = 16;
/// The fields that `rostopic` prints as nanoseconds.
const TIMES: [&str; 2] = ["stamp", "time_from_start"];

/// The messages, if the text is such a table.
pub(super) fn to_json(text: &str, robot: &Robot) -> Result<Option<String>, Fault> {
    let Some(first) = text.lines().find(|line| !line.trim().is_empty()) else { return Ok(None) };
    let is_headed = ["%time,field.", "Time,header.seq,header.stamp."]
        .iter()
        .any(|start| first.starts_with(start));
    let start: Vec<&str> = first.splitn(5, ',').collect();
    let is_bare = matches!(start[..], [sec, nanosec, _, name, _]
        if sec.parse::<i64>().is_ok() && nanosec.parse::<u32>().is_ok()
            && name.parse::<f64>().is_err() && robot.movable(name).is_some());
    if !is_headed && !is_bare {
        return Ok(None);
    }

    let table = Table::new(text, b',').with_most_columns(MAX_COLUMNS);
    let top = table.header()?;
    let header: Vec<&str> = top.cells().collect();
    let mut json = String::new();
    let mut written = 1;
    for row in csv::rows(table) {
        let row = row?;
        if is_headed && row.line == top.line {
            continue;
        }
        let cells: Vec<&str> = row.cells().collect();
        let message = if is_headed { unflatten(&header, &cells) } else { joint_state(&cells) };
        json += &"\n".repeat(row.line - written);
        json += &message.map_err(|why| Fault::new(row.line, why))?.to_string();
        written = row.line;
    }
    Ok(Some(json))
}

/// A row of `rostopic echo -p` or of bagpy, whose header has each value's path, such as
/// `field.points2.positions0`. The first column is the time at which the message arrived.
fn unflatten(header: &[&str], cells: &[&str]) -> Result<Value, String> {
    if cells.len() != header.len() {
        return Err(format!("{} values under a header of {}", cells.len(), header.len()));
    }
    let mut message = json!({});
    for (path, cell) in header.iter().zip(cells).skip(1) {
        let fields = path.strip_prefix("field.").unwrap_or(path);
        let place = place(&mut message, fields).filter(|place| place.is_null());
        let place = place.ok_or_else(|| format!("the column {} is out of order", quoted(path)))?;
        let is_time = fields.rsplit('.').next().is_some_and(|last| TIMES.contains(&last));
        *place = match cell.parse::<i64>() {
            Ok(nanos) if is_time => {
                stamp(nanos.div_euclid(1_000_000_000), nanos.rem_euclid(1_000_000_000))
            }
            _ => value(cell),
        };
    }
    Ok(message)
}

/// The place in a message that a path leads to. A number at the end of a field is an index.
fn place<'a>(mut at: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    for (depth, step) in path.split('.').enumerate() {
        if depth == MAX_DEPTH {
            return None;
        }
        let field = step.trim_end_matches(|letter: char| letter.is_ascii_digit());
        if at.is_null() {
            *at = json!({});
        }
        at = at.as_object_mut()?.entry(field.trim_end_matches('_')).or_insert(Value::Null);
        if field.len() < step.len() {
            if at.is_null() {
                *at = json!([]);
            }
            let (list, index): (_, usize) = (at.as_array_mut()?, step[field.len()..].parse().ok()?);
            if index == list.len() {
                list.push(Value::Null);
            }
            at = list.get_mut(index)?;
        }
    }
    Some(at)
}

/// A row of `ros2 topic echo --csv` for a `JointState`, which has no header: the stamp, the frame, the
/// names, and then positions, velocities and efforts.
fn joint_state(cells: &[&str]) -> Result<Value, String> {
    let unknown = || "this is not a row of joint states; save the topic without `--csv`".to_owned();
    let [sec, nanosec, _frame, rest @ ..] = cells else { return Err(unknown()) };
    let count = rest.iter().take_while(|cell| cell.parse::<f64>().is_err()).count();
    let (names, numbers) = rest.split_at(count);
    let (Ok(sec), Ok(nanosec)) = (sec.parse(), nanosec.parse()) else { return Err(unknown()) };
    if ![count, 2 * count, 3 * count].contains(&numbers.len()) {
        return Err(unknown());
    }
    let positions: Vec<Value> = numbers[..count].iter().map(|cell| value(cell)).collect();
    Ok(json!({"header": {"stamp": stamp(sec, nanosec)}, "name": names, "position": positions}))
}

fn stamp(sec: i64, nanosec: i64) -> Value {
    json!({"sec": sec, "nanosec": nanosec})
}

/// A number, a list as Python prints it, or else text.
fn value(cell: &str) -> Value {
    match cell.strip_prefix(['[', '(']).and_then(|rest| rest.strip_suffix([']', ')'])) {
        Some(list) => {
            let items = list.split(',').map(str::trim).filter(|item| !item.is_empty());
            items.map(|item| scalar(item.trim_matches('\''))).collect()
        }
        None => scalar(cell),
    }
}

fn scalar(text: &str) -> Value {
    let number =
        text.parse::<i64>().map(Value::from).or_else(|_| text.parse::<f64>().map(Value::from));
    number.ok().filter(Value::is_number).unwrap_or_else(|| text.into())
}
