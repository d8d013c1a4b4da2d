//! The keywords that say how much a replay may use.

use std::collections::BTreeMap;

use fumehood_record::Bundle;
use fumehood_record::units::Size;
use fumehood_runtime::{Ceiling, Overrides};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::refuse;

#[pyclass(frozen, module = "fumehood._native")]
pub(crate) struct Limits {
    given: Overrides,
    pub(crate) max_bundle: u64,
}

#[pymethods]
impl Limits {
    #[new]
    fn new(keywords: BTreeMap<String, String>) -> PyResult<Self> {
        let mut given = Overrides::default();
        let mut max_bundle = Bundle::DEFAULT_LIMIT;
        for (key, text) in keywords {
            let read = match key.as_str() {
                "fuel" => text.parse().map(|fuel| given.fuel = Some(fuel)),
                "timeout" => text.parse().map(|time| given.timeout = Some(time)),
                "memory" => text.parse().map(|size| given.memory = Some(size)),
                "stack" => text.parse().map(|size| given.stack = Some(size)),
                "max_output" => text.parse().map(|size| given.max_output = Some(size)),
                "max_scratch" => text.parse().map(|size| given.max_scratch = Some(size)),
                "max_read" => text.parse().map(|size| given.max_read = Some(size)),
                "max_bundle" => text.parse().map(|Size(size)| max_bundle = size),
                _ => Err(PyTypeError::new_err(format!("unexpected keyword argument '{key}'")))?,
            };
            read.map_err(|why| {
                refuse(format!("`{key}`: {why}"), "write a limit as `run` takes it")
            })?;
        }
        Ok(Self { given, max_bundle })
    }
}

impl Limits {
    /// A ceiling with the limits that were given in place of its own.
    pub(crate) fn over(&self, mut ceiling: Ceiling) -> Ceiling {
        self.given.apply(&mut ceiling.limits, &mut ceiling.budget);
        ceiling
    }
}
