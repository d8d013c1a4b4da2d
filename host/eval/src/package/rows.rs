//! From one task file to its tasks: one, or one for each row of its dataset.

use std::collections::HashMap;
use std::path::Path;

use fumehood_runtime::{Error, Result};

use super::allowance::ITEM;
use super::dataset::Data;
use super::faults::Needs;
use super::file::{Dataset, Origin, Text};
use super::task::Package;
use super::template::{Row, as_text, fill, lookup};
use super::{FromRow, Loaded, Loader};
use crate::refuse;

/// The fields that name a row's task, unless the task file says which does.
const USUAL_IDS: [&str; 2] = ["id", "task_id"];

/// `place` is the package's path in its suite, and `name` what it is called if it is in none.
pub(super) fn read(
    loader: &Loader<'_>,
    path: &Path,
    place: Option<&str>,
    name: &str,
) -> Result<Vec<Loaded>> {
    let (origin, file) = Origin::read(path)?;
    loader.spend(origin.text.len() as u64)?;
    let package = Package::new(loader, &origin, &file)?;
    let templates = package.templates();
    let Some(dataset) = &file.dataset else {
        templates.pay(None, &mut loader.allowance.borrow_mut())?;
        return Ok(vec![package.task(place.unwrap_or(name).to_owned(), None)?]);
    };
    let path = origin.folder().join(dataset.file.get_ref());
    let needs = Needs::new(&file, package.instruction(), package.given());
    let named = dataset.hidden.iter().chain(&dataset.id).map(|name| name.get_ref().as_str());
    let wanted: Vec<&str> = package.given().into_iter().chain(named).collect();
    let optional: Vec<&str> = templates.fields().chain(USUAL_IDS).collect();
    let data = Data::read(&path, &wanted, &optional)?;
    loader.allowance.borrow_mut().add_dataset(&path, data.size())?;

    let (mut tasks, mut lines) = (Vec::new(), HashMap::new());
    let mut field = None;
    // The hidden fields that no row has had so far, each with what the first row says of it.
    let mut absent: Vec<(&Text, String)> = Vec::new();
    for (number, row) in (1u64..).zip(data.rows(&wanted)?) {
        let (line, row) = row?;
        if number == 1 {
            field = id_field(dataset, &row);
            let missing = |name| Some((name, lookup(&row, Text::get_ref(name)).err()?));
            absent = dataset.hidden.iter().filter_map(missing).collect();
        }
        absent.retain(|(name, _)| lookup(&row, name.get_ref()).is_err());
        loader.spend(ITEM * absent.len() as u64)?;
        let here = format!("{}:{line}", path.display());
        let hint = "each row needs an id of its own; `id` in [dataset] chooses the field";
        let id = field.map_or(Ok(number.to_string()), |field| lookup(&row, field).map(as_text));
        let id = id.map_err(|why| refuse(format!("{here}: {why}"), hint))?;
        if let Some(first) = lines.insert(id.clone(), line) {
            return Err(refuse(format!("{here}: line {first} also has the id {id:.80}"), hint));
        }
        let id = place.map_or(id.clone(), |place| format!("{place}/{id}"));
        let paid = templates.pay(Some(&row), &mut loader.allowance.borrow_mut());
        let mut task =
            paid.and_then(|()| package.task(id, Some(&row))).map_err(|error| match error {
                Error::Call { message, hint } => {
                    refuse(format!("{message}, for the row at {here}"), hint)
                }
                other => other,
            })?;
        let solution =
            file.solution.as_ref().and_then(|text| fill(text.get_ref(), Some(&row)).ok());
        task.row = Some(FromRow { place: here, fault: needs.fault(&row), solution });
        tasks.push(task);
    }
    match absent.first() {
        Some((name, why)) => Err(origin.wrong(name, why, "name fields that the dataset has")),
        None => Ok(tasks),
    }
}

fn id_field<'d>(dataset: &'d Dataset, first: &Row) -> Option<&'d str> {
    let usual = || USUAL_IDS.into_iter().find(|name| lookup(first, name).is_ok());
    dataset.id.as_ref().map(|name| name.get_ref().as_str()).or_else(usual)
}
