//! `fumehood._native`: the runtime for Python. Calls and reports cross as JSON, and the package in
//! `fumehood/` gives them their Python shape. Whatever may take long runs without the GIL.

mod batch;
mod bundle;
mod engine;
mod evaluate;
mod install;
mod limits;
mod session;
mod transfer;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use fumehood_record::BlobId;
use fumehood_runtime::signing::PublicKey;
use fumehood_runtime::{Error, Watch, compiler};
use pyo3::prelude::*;

/// An error of the runtime's, on its way to Python.
struct Raised(Error);

type Result<T, E = Raised> = std::result::Result<T, E>;

impl<E: Into<Error>> From<E> for Raised {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl From<Raised> for PyErr {
    fn from(Raised(error): Raised) -> Self {
        Python::attach(|py| {
            let parts = (error.is_callers(), error.to_string(), error.hint());
            let made = py
                .import("fumehood._errors")
                .and_then(|errors| errors.call_method1("from_library", parts));
            made.map_or_else(|failure| failure, PyErr::from_value)
        })
    }
}

fn refuse(message: impl Into<String>, hint: &str) -> Raised {
    Raised(Error::Call { message: message.into(), hint: hint.to_owned() })
}

fn public_keys(keys: &[PathBuf]) -> Result<Vec<PublicKey>> {
    keys.iter().map(|key| Ok(PublicKey::open(key, Path::new(""))?)).collect()
}

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("reports are plain data")
}

/// Stops work that another thread is doing.
#[pyclass(frozen, module = "fumehood._native")]
struct Stop(Arc<Flag>);

#[derive(Default)]
struct Flag(AtomicBool);

impl Watch for Flag {
    fn cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

#[pymethods]
impl Stop {
    #[new]
    fn new() -> Self {
        Self(Arc::default())
    }

    fn set(&self) {
        self.0.0.store(true, Ordering::Relaxed);
    }
}

impl Stop {
    fn watch(&self) -> Arc<dyn Watch> {
        Arc::clone(&self.0) as _
    }
}

/// Runs the `fumehood` command, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| fumehood::main(words))
}

/// Names the command that starts a Python which calls `serve_compiler`.
#[pyfunction]
fn start_compiler_with(program: OsString, args: Vec<OsString>) {
    compiler::start_with(program, args);
}

/// Makes this process the compiler of one guest, or the reader of one Parquet file. It does not return.
#[pyfunction]
fn serve_compiler() {
    fumehood_eval::become_reader_if_asked();
    compiler::serve()
}

/// Whether a guest would not see this path in a mounted folder, for being a credential.
#[pyfunction]
fn is_credential(path: PathBuf) -> std::io::Result<bool> {
    fumehood_runtime::files::hiding::is_credential(&path)
}

/// The digest by which records name these bytes.
#[pyfunction]
fn digest(py: Python<'_>, bytes: &[u8]) -> String {
    py.detach(|| BlobId::of(bytes).to_string())
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<batch::Batch>()?;
    module.add_class::<engine::Engine>()?;
    module.add_class::<limits::Limits>()?;
    module.add_class::<session::Session>()?;
    module.add_class::<Stop>()?;
    module.add_function(wrap_pyfunction!(bundle::export, module)?)?;
    module.add_function(wrap_pyfunction!(bundle::replay_bundle, module)?)?;
    module.add_function(wrap_pyfunction!(bundle::check_bundle, module)?)?;
    module.add_function(wrap_pyfunction!(evaluate::evaluate, module)?)?;
    module.add_function(wrap_pyfunction!(install::install, module)?)?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(start_compiler_with, module)?)?;
    module.add_function(wrap_pyfunction!(serve_compiler, module)?)?;
    module.add_function(wrap_pyfunction!(is_credential, module)?)?;
    module.add_function(wrap_pyfunction!(digest, module)?)
}
