//! Which task each row answers: by an id, by a position, by its prompt, or else by its order.

use std::collections::{HashMap, HashSet};

use fumehood_runtime::{Error, Result};

use super::file::{IDS, POSITIONS, Row};
use super::listed;
use crate::documents::{Reply, Task};
use crate::{Suite, refuse};

/// How many of a row's other fields are tried as its id.
const MAX_FIELDS: usize = 100;
const GIVE_IDS: &str = "give every row its task's id, as task_id";

/// One of all the suite's tasks, whether or not it is to be scored.
pub(crate) struct Posed {
    id: String,
    instruction: String,
}

impl Posed {
    pub(crate) fn all(suite: &Suite) -> Vec<Self> {
        let posed = |task: &Task| Self {
            id: task.id.clone(),
            instruction: task.instruction.trim().to_owned(),
        };
        suite.tasks.iter().map(|one| posed(&one.task)).collect()
    }

    /// Whether a prompt may be its own, in a wrapping or without one.
    fn fits(&self, prompt: &str) -> bool {
        prompt.contains(&self.instruction) || self.instruction.contains(prompt.trim())
    }
}

/// A file's replies, by the ids of their tasks.
pub(super) struct Matched {
    pub(super) replies: HashMap<String, Vec<Reply>>,
    pub(super) warning: Option<String>,
}

struct Matcher<'a> {
    file: &'a str,
    rows: &'a [Row],
    all: &'a [Posed],
    by_id: HashMap<&'a str, &'a Posed>,
    /// The tasks that are to be scored.
    chosen: Vec<&'a Posed>,
}

pub(super) fn assign(file: &str, rows: Vec<Row>, suite: &Suite, all: &[Posed]) -> Result<Matched> {
    let by_id: HashMap<_, _> = all.iter().map(|task| (task.id.as_str(), task)).collect();
    let chosen = suite.tasks.iter().map(|one| by_id[one.task.id.as_str()]).collect();
    let matcher = Matcher { file, rows: &rows, all, by_id, chosen };
    let tasks = if let Some(field) = matcher.id_field() {
        matcher.by_id(field)?
    } else if let Some(tasks) = matcher.by_prompt()? {
        tasks
    } else if let Some(field) = POSITIONS.into_iter().find(|name| matcher.has(name)) {
        matcher.by_position(field)?
    } else {
        matcher.by_order()?
    };
    let is_foreign = |(row, task): &(&Row, &&Posed)| {
        row.prompt.as_ref().is_some_and(|prompt| !task.fits(prompt))
    };
    let foreign = rows.iter().zip(&tasks).find(is_foreign).filter(|_| matcher.id_field().is_none());
    let warning = foreign.map(|(row, task)| {
        format!(
            "The rows of {file} name no task, so line {} was taken for the task {}, although its prompt is another.",
            row.line, task.id
        )
    });
    let ids: Vec<String> = tasks.into_iter().map(|task| task.id.clone()).collect();
    let mut replies: HashMap<String, Vec<Reply>> = HashMap::new();
    for (id, row) in ids.into_iter().zip(rows) {
        replies.entry(id).or_default().extend(row.replies);
    }
    Ok(Matched { replies, warning })
}

impl<'a> Matcher<'a> {
    fn values(&self, field: &str) -> impl Iterator<Item = &str> {
        self.rows.iter().filter_map(move |row| row.keys.get(field)).map(String::as_str)
    }

    fn has(&self, field: &str) -> bool {
        self.values(field).next().is_some()
    }

    fn wrong(&self, row: &Row, why: &str, hint: &str) -> Error {
        refuse(format!("{}, line {}: {why}", self.file, row.line), hint)
    }

    fn key(&self, row: &'a Row, field: &str) -> Result<&'a str> {
        let missing =
            || self.wrong(row, &format!("it has no {field}, and other rows have one"), GIVE_IDS);
        row.keys.get(field).map(String::as_str).ok_or_else(missing)
    }

    /// A field that is named as an id and names some task, or any other that names just the tasks.
    fn id_field(&self) -> Option<&str> {
        let is_known = |id: &str| self.by_id.contains_key(id);
        let names_some = |field: &&str| self.values(field).any(is_known);
        let names_all = |field: &&str| {
            let ids: HashSet<&str> = self.values(field).collect();
            ids.len() > 1
                && ids.iter().all(|id| is_known(id))
                && self.chosen.iter().all(|task| ids.contains(task.id.as_str()))
        };
        let others = self.rows[0].keys.keys().map(String::as_str).take(MAX_FIELDS);
        (IDS.into_iter().find(names_some))
            .or_else(|| others.filter(|field| !POSITIONS.contains(field)).find(names_all))
            .or_else(|| IDS.into_iter().find(|field| self.has(field)))
    }

    fn by_id(&self, field: &str) -> Result<Vec<&'a Posed>> {
        let task = |row| {
            let id = self.key(row, field)?;
            self.by_id.get(id).copied().ok_or_else(|| {
                let ids: Vec<&str> = self.all.iter().map(|task| task.id.as_str()).collect();
                let mut hint = format!("the tasks' ids are {}", listed(&ids));
                if id == "0" {
                    hint += &format!("; if {field} counts the tasks from 0, name it `index`");
                }
                self.wrong(row, &format!("no task has the id {id:?}"), &hint)
            })
        };
        self.rows.iter().map(task).collect()
    }

    /// None if no row's prompt is a task's instruction, or if two tasks have the same one.
    fn by_prompt(&self) -> Result<Option<Vec<&'a Posed>>> {
        let asked: HashMap<_, _> =
            self.all.iter().map(|task| (task.instruction.as_str(), task)).collect();
        let task = |row: &Row| asked.get(row.prompt.as_ref()?.trim()).copied();
        if asked.len() < self.all.len() || self.rows.iter().all(|row| task(row).is_none()) {
            return Ok(None);
        }
        let stray = "its prompt is no task's instruction, and those of other rows are";
        self.rows
            .iter()
            .map(|row| task(row).map(Some).ok_or_else(|| self.wrong(row, stray, GIVE_IDS)))
            .collect()
    }

    /// Positions count from 0 if one is 0, and from 1 if one is the number of tasks.
    fn by_position(&self, field: &str) -> Result<Vec<&'a Posed>> {
        let has = |position: usize| self.values(field).any(|one| one.parse() == Ok(position));
        let first = usize::from(!has(0));
        if first == 1 && !has(self.all.len()) {
            let message = format!("in {}, {field} may count the tasks from 0 or from 1", self.file);
            return Err(refuse(message, GIVE_IDS));
        }
        let task = |row| {
            let position = self.key(row, field)?;
            let index = position.parse::<usize>().ok().and_then(|number| number.checked_sub(first));
            index.and_then(|index| self.all.get(index)).ok_or_else(|| {
                let hint = format!("there are {} tasks", self.all.len());
                self.wrong(row, &format!("no task has the {field} {position:?}"), &hint)
            })
        };
        self.rows.iter().map(task).collect()
    }

    fn by_order(&self) -> Result<Vec<&'a Posed>> {
        let rows = self.rows.len();
        if rows == self.all.len() {
            Ok(self.all.iter().collect())
        } else if rows == self.chosen.len() {
            Ok(self.chosen.clone())
        } else if let [only] = self.all {
            Ok(vec![only; rows])
        } else {
            let message = format!(
                "the rows of {} name no task, and their number, {rows}, is not that of the tasks, {}",
                self.file,
                self.chosen.len()
            );
            let hint = "give each row a task_id, or give each task one row, in order, \
                        with a list if it has several replies";
            Err(refuse(message, hint))
        }
    }
}
