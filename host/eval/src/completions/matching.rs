//! Which task each row answers: by an id, by a position, by its prompt, or else by its order.

use std::collections::{HashMap, HashSet};

use fumehood_runtime::Result;

use super::file::Row;
use super::listed;
use crate::documents::Reply;
use crate::{Suite, refuse};

/// The names of a field that holds a task's id, the plainest first.
pub(super) const IDS: [&str; 7] =
    ["task_id", "custom_id", "problem_id", "question_id", "instance_id", "unique_id", "id"];
/// The names of a field that holds a task's position, from 0 or from 1.
pub(super) const POSITIONS: [&str; 4] = ["doc_id", "index", "idx", "row"];

/// A file's replies, by the ids of their tasks.
pub(super) struct Matched {
    pub(super) replies: HashMap<String, Vec<Reply>>,
    pub(super) warning: Option<String>,
}

struct Matcher<'a> {
    file: &'a str,
    rows: &'a [Row],
    /// The ids of all the tasks, in order.
    all: &'a [String],
    /// The same, to look up.
    known: HashSet<&'a str>,
    /// Those that are to be scored.
    suite: &'a Suite,
}

pub(super) fn assign(file: &str, rows: Vec<Row>, suite: &Suite, all: &[String]) -> Result<Matched> {
    let known = all.iter().map(String::as_str).collect();
    let matcher = Matcher { file, rows: &rows, all, known, suite };
    let mut warning = None;
    let ids = if let Some(field) = matcher.id_field() {
        matcher.by_id(field)?
    } else if let Some(ids) = matcher.by_prompt() {
        ids
    } else if let Some(field) = POSITIONS.into_iter().find(|name| matcher.has(name)) {
        matcher.by_position(field)?
    } else {
        warning = rows[0].prompt.is_some().then(|| {
            format!("The prompts in {file} are not the tasks' instructions, so its rows were taken in the tasks' order.")
        });
        matcher.by_order()?
    };
    let mut replies: HashMap<String, Vec<Reply>> = HashMap::new();
    for (id, row) in ids.into_iter().zip(rows) {
        replies.entry(id).or_default().extend(row.replies);
    }
    Ok(Matched { replies, warning })
}

impl Matcher<'_> {
    fn values<'s>(&'s self, field: &'s str) -> impl Iterator<Item = &'s str> {
        self.rows.iter().filter_map(move |row| row.keys.get(field)).map(String::as_str)
    }

    fn has(&self, field: &str) -> bool {
        self.values(field).next().is_some()
    }

    fn chosen(&self) -> impl Iterator<Item = &String> {
        self.suite.tasks.iter().map(|one| &one.task.id)
    }

    /// A field that is named as an id and names some task, or any other that names just the tasks.
    fn id_field(&self) -> Option<&str> {
        let names_some = |field: &&str| self.values(field).any(|id| self.known.contains(id));
        let names_all = |field: &&str| {
            let ids: HashSet<&str> = self.values(field).collect();
            ids.len() > 1
                && ids.is_subset(&self.known)
                && self.chosen().all(|id| ids.contains(id.as_str()))
        };
        let others = self.rows[0].keys.keys().map(String::as_str);
        (IDS.into_iter().find(names_some))
            .or_else(|| others.filter(|field| !POSITIONS.contains(field)).find(names_all))
            .or_else(|| IDS.into_iter().find(|field| self.has(field)))
    }

    fn key<'r>(&self, row: &'r Row, field: &str) -> Result<&'r String> {
        row.keys.get(field).ok_or_else(|| {
            let message =
                format!("{}, {}: it has no {field}, and other rows have one", self.file, row.place);
            refuse(message, "give every row its task's id")
        })
    }

    fn by_id(&self, field: &str) -> Result<Vec<String>> {
        let ids = self.rows.iter().map(|row| self.key(row, field).cloned());
        let ids: Vec<String> = ids.collect::<Result<_>>()?;
        let mut strays =
            ids.iter().zip(self.rows).filter(|(id, _)| !self.known.contains(id.as_str()));
        let Some((id, row)) = strays.next() else { return Ok(ids) };
        let more = match strays.count() {
            0 => String::new(),
            count => format!(", nor that of {count} more of its rows"),
        };
        let message = format!("{}, {}: no task has the id {id:?}{more}", self.file, row.place);
        let mut hint = format!("the tasks' ids are {}", listed(self.all));
        if id == "0" {
            hint += &format!("; if {field} counts the tasks from 0, name it `index`");
        }
        Err(refuse(message, hint))
    }

    /// None unless each row's prompt is the instruction of one task.
    fn by_prompt(&self) -> Option<Vec<String>> {
        let mut asked = HashMap::new();
        for one in &self.suite.tasks {
            if asked.insert(one.task.instruction.trim(), &one.task.id).is_some() {
                return None;
            }
        }
        let task = |row: &Row| asked.get(row.prompt.as_ref()?.trim()).map(|id| (*id).clone());
        self.rows.iter().map(task).collect()
    }

    fn by_position(&self, field: &str) -> Result<Vec<String>> {
        let first = usize::from(self.values(field).all(|position| position != "0"));
        let task = |row: &Row| {
            let position = self.key(row, field)?;
            let index = position.parse::<usize>().ok().and_then(|number| number.checked_sub(first));
            index.and_then(|index| self.all.get(index)).cloned().ok_or_else(|| {
                let message =
                    format!("{}, {}: no task has the {field} {position:?}", self.file, row.place);
                refuse(message, format!("there are {} tasks", self.all.len()))
            })
        };
        self.rows.iter().map(task).collect()
    }

    fn by_order(&self) -> Result<Vec<String>> {
        let (rows, tasks) = (self.rows.len(), self.suite.tasks.len());
        if rows == self.all.len() {
            Ok(self.all.to_vec())
        } else if rows == tasks {
            Ok(self.chosen().cloned().collect())
        } else if let [only] = self.all {
            Ok(vec![only.clone(); rows])
        } else {
            let message = format!(
                "the rows of {} name no task, and their number, {rows}, is not that of the tasks, {tasks}",
                self.file
            );
            let hint = "give each row a task_id, or give each task one row, in order, \
                        with a list if it has several replies";
            Err(refuse(message, hint))
        }
    }
}
