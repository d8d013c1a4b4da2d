//! Which task each row answers: by an id, by its prompt, by a position, or else by its order.

use std::collections::HashMap;

use fumehood_runtime::{Error, Result};

use super::file::{IDS, POSITIONS, Row};
use super::listed;
use super::posed::{Posed, asked_by};
use crate::documents::Reply;
use crate::{Suite, refuse};

/// How many of a row's other fields are tried as its id.
const MAX_FIELDS: usize = 100;
const GIVE_IDS: &str = "give every row its task's id, as task_id";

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
    let prompts: Vec<_> = rows.iter().map(|row| row.prompt.as_deref()).collect();
    let asked = asked_by(&prompts, all);
    let mut warning = None;
    let tasks = if let Some(field) = matcher.named_id_field() {
        let tasks = matcher.by_id(field)?;
        matcher.check_ids(&tasks, &asked)?;
        warning = matcher.first_foreign(&tasks).map(|(row, task)| {
            let Row { line, .. } = row;
            format!("In {file}, line {line} names the task {}, and its prompt is another.", task.id)
        });
        tasks
    } else if asked.iter().any(Option::is_some) {
        matcher.by_prompt(asked)?
    } else {
        matcher.by_guess()?
    };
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

    /// A field that is named as an id, and names some task.
    fn named_id_field(&self) -> Option<&str> {
        IDS.into_iter().find(|field| self.values(field).any(|id| self.by_id.contains_key(id)))
    }

    /// Another field that names just the tasks. A column of small numbers may name the first few
    /// by chance, so it must name all the tasks, or those to be scored equally often.
    fn unnamed_id_field(&self) -> Option<&str> {
        let names_the_tasks = |field: &&str| {
            let mut counts = HashMap::<&str, usize>::new();
            self.values(field).for_each(|id| *counts.entry(id).or_default() += 1);
            let is_even = counts.values().min() == counts.values().max();
            counts.len() > 1
                && counts.keys().all(|id| self.by_id.contains_key(id))
                && self.chosen.iter().all(|task| counts.contains_key(task.id.as_str()))
                && (is_even || counts.len() == self.all.len())
        };
        let fields = self.rows[0].keys.keys().map(String::as_str).take(MAX_FIELDS);
        fields.filter(|field| !POSITIONS.contains(field)).find(names_the_tasks)
    }

    /// Refuses a row whose id is one task's, and whose prompt is another's.
    fn check_ids(&self, named: &[&Posed], asked: &[Option<&Posed>]) -> Result<()> {
        for ((row, named), asked) in self.rows.iter().zip(named).zip(asked) {
            if let Some(asked) = asked.filter(|asked| asked.id != named.id) {
                let why =
                    format!("it names the task {}, and its prompt is {}'s", named.id, asked.id);
                return Err(self.wrong(row, &why, "mend the ids, or leave them out"));
            }
        }
        Ok(())
    }

    /// The first row whose prompt does not seem to ask its task.
    fn first_foreign(&self, tasks: &[&'a Posed]) -> Option<(&'a Row, &'a Posed)> {
        let mut pairs = self.rows.iter().zip(tasks.iter().copied());
        pairs.find(|(row, task)| row.prompt.as_ref().is_some_and(|prompt| !task.resembles(prompt)))
    }

    /// The tasks of rows that do not say plainly which they answer. No prompt may contradict them.
    fn by_guess(&self) -> Result<Vec<&'a Posed>> {
        let id_field = self.unnamed_id_field().or(IDS.into_iter().find(|field| self.has(field)));
        let tasks = if let Some(field) = id_field {
            self.by_id(field)?
        } else if let Some(field) = POSITIONS.into_iter().find(|field| self.has(field)) {
            self.by_position(field)?
        } else {
            self.by_order()?
        };
        let Some((row, task)) = self.first_foreign(&tasks) else { return Ok(tasks) };
        let why = format!("it would answer the task {}, but its prompt is another", task.id);
        Err(self.wrong(row, &why, GIVE_IDS))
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

    fn by_prompt(&self, asked: Vec<Option<&'a Posed>>) -> Result<Vec<&'a Posed>> {
        let stray = "its prompt is no task's instruction, and those of other rows are";
        let rows = self.rows.iter().zip(asked);
        rows.map(|(row, task)| task.ok_or_else(|| self.wrong(row, stray, GIVE_IDS))).collect()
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
