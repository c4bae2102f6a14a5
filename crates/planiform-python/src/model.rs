//! Fitted models, and the files that Python writes.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use planiform::{Error, Placer, Recipe};
use planiform_core::ensure;
use planiform_io::Output;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use crate::arrays::{Made, Rows, with_view};
use crate::monitor::Monitor;

/// A model, which threads share and nothing changes.
#[derive(Clone)]
#[pyclass(frozen, from_py_object, module = "planiform._native")]
pub(crate) struct Model(pub(crate) Arc<planiform::Model>);

impl Model {
    pub(crate) fn new(method: &str, placer: Placer, recipe: Option<Recipe>, names: Option<Vec<String>>) -> Self {
        let mut model = planiform::Model::new(placer);
        (model.method, model.recipe, model.feature_names) = (method.into(), recipe, names);
        Self(Arc::new(model))
    }
}

#[pymethods]
impl Model {
    #[getter]
    fn method(&self) -> &str {
        &self.0.method
    }

    #[getter]
    fn columns(&self) -> usize {
        self.0.columns()
    }

    #[getter]
    fn dims(&self) -> usize {
        self.0.dims()
    }

    #[getter]
    fn feature_names(&self) -> Option<Vec<String>> {
        self.0.feature_names.clone()
    }

    #[getter]
    fn extra_columns(&self) -> &'static [&'static str] {
        self.0.extra_columns()
    }

    /// The coordinates of `rows`, and then the extra columns.
    fn transform(&self, rows: Rows, monitor: Monitor) -> PyResult<Made<f32>> {
        let model = self.0.clone();
        monitor.run(move |reporter| {
            let takes_distances = matches!(&model.placer, Placer::Atlas(atlas) if atlas.takes_distances());
            ensure!(
                !takes_distances || matches!(rows, Rows::Dense(_)),
                "sparse distances leave out most pairs; give each row's distances to all fitted rows"
            );
            Ok(Made(match rows {
                Rows::Dense(dense) if model.recipe.is_none() => {
                    with_view!(dense.view(), rows => model.place(rows, &reporter.watcher()))?
                }
                rows => model.transform(rows.features()?, &reporter.watcher())?,
            }))
        })
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let model = self.0.clone();
        Monitor::silent(py).run(move |_| Ok(write_whole(&path, |file| model.write(file))))?
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        let (model, mut bytes) = (self.0.clone(), Vec::new());
        let bytes = Monitor::silent(py).run(move |_| Ok(model.write(&mut bytes).map(|()| bytes)))??;
        Ok((py.import("planiform._native")?.getattr("model_from_bytes")?, (PyBytes::new(py, &bytes),)))
    }
}

/// The reverse of pickling.
#[pyfunction]
pub(crate) fn model_from_bytes(py: Python, bytes: PyBackedBytes) -> PyResult<Model> {
    Monitor::silent(py).run(move |_| Ok(Model(Arc::new(planiform::Model::read(&*bytes)?))))
}

/// Reads a model file.
#[pyfunction]
pub(crate) fn load_model(py: Python, path: PathBuf) -> PyResult<Model> {
    let name = path.display().to_string();
    let file = File::open(&path).map_err(|error| io::Error::new(error.kind(), format!("{name}: {error}")))?;
    Monitor::silent(py).run(move |_| {
        let model = planiform::Model::read(file).map_err(|error| Error::Invalid(format!("{name}: {error}")))?;
        Ok(Model(Arc::new(model)))
    })
}

/// Writes a whole file, or nothing.
#[pyfunction]
pub(crate) fn write_file(py: Python, path: PathBuf, bytes: &[u8]) -> PyResult<()> {
    py.detach(|| write_whole(&path, |file| file.write_all(bytes)))
}

fn write_whole(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> PyResult<()> {
    let staged = Output::check(path, &[] as &[&Path]).and_then(|output| output.stage(write));
    staged.and_then(|file| planiform_io::commit([file])).map_err(|error| PyOSError::new_err(error.to_string()))
}
