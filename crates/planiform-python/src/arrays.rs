//! NumPy's arrays, as a thread that does not hold the interpreter reads and makes them.

use std::convert::Infallible;

use ndarray::{Array, Array2, ArrayView, ArrayView2, Dimension, Ix1, Ix2, RawArrayView};
use numpy::{IntoPyArray, PyArray, PyArrayMethods, PyUntypedArrayMethods};
use planiform::{Error, Features, Graph, Numbers, Result, SparseMatrix, SparseRows, Texts};
use planiform_core::ensure;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

/// An array in C order that stays alive, and is not copied, for as long as a computation holds this. That may be
/// longer than the call, if Ctrl-C ends it.
pub(crate) struct Lent<T, D = Ix2> {
    view: RawArrayView<T, D>,
    _owner: Py<PyArray<T, D>>,
}

// SAFETY: the pointer is only read through, and its owner may be sent to any thread.
#[allow(unsafe_code)]
unsafe impl<T: Sync, D: Send> Send for Lent<T, D> {}

impl<'py, T: numpy::Element, D: Dimension> FromPyObject<'_, 'py> for Lent<T, D> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let mut array = object.cast::<PyArray<T, D>>()?.to_owned();
        // One that came over a network may lie anywhere in a buffer.
        if !array.is_c_contiguous() || !array.is_aligned() {
            array = array.call_method1("copy", ("C",))?.cast_into()?;
        }
        Ok(Self { view: array.as_raw_array(), _owner: array.unbind() })
    }
}

impl<T, D: Dimension> Lent<T, D> {
    #[allow(unsafe_code)]
    pub(crate) fn view(&self) -> ArrayView<'_, T, D> {
        // SAFETY: the array is aligned, and NumPy neither frees nor resizes one that is referred to. As in NumPy's own
        // routines, it is the caller's part not to write to it from another thread meanwhile.
        unsafe { self.view.clone().deref_into_view() }
    }

    pub(crate) fn values(&self) -> &[T] {
        self.view().to_slice().expect("the array is in C order")
    }
}

/// A string for each row.
pub(crate) struct Values(pub(crate) Texts);

impl<'py> FromPyObject<'_, 'py> for Values {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        object.try_iter()?.map(|value| value?.extract::<PyBackedStr>()).collect::<PyResult<_>>().map(Self)
    }
}

/// A result that becomes a NumPy array without being copied.
pub(crate) struct Made<T, D = Ix2>(pub(crate) Array<T, D>);

impl<T> From<Vec<T>> for Made<T, Ix1> {
    fn from(values: Vec<T>) -> Self {
        Self(values.into())
    }
}

impl<'py, T: numpy::Element, D: Dimension> IntoPyObject<'py> for Made<T, D> {
    type Target = PyArray<T, D>;
    type Output = Bound<'py, Self::Target>;
    type Error = Infallible;

    fn into_pyobject(self, py: Python<'py>) -> std::result::Result<Self::Output, Infallible> {
        Ok(self.0.into_pyarray(py))
    }
}

/// `values`, row after row, as `rows` rows.
pub(crate) fn table<T>(rows: usize, values: Vec<T>) -> Made<T> {
    Made(Array2::from_shape_vec((rows, values.len() / rows), values).expect("the rows are equally long"))
}

/// The caller's dense rows.
#[derive(FromPyObject)]
pub(crate) enum Dense {
    F32(Lent<f32>),
    F64(Lent<f64>),
}

/// Dense rows, whoever owns them.
#[derive(Clone, Copy)]
pub(crate) enum View<'a> {
    F32(ArrayView2<'a, f32>),
    F64(ArrayView2<'a, f64>),
}

impl Dense {
    pub(crate) fn view(&self) -> View<'_> {
        match self {
            Self::F32(array) => View::F32(array.view()),
            Self::F64(array) => View::F64(array.view()),
        }
    }
}

/// Evaluates an expression with the array in a [`View`], whichever its type.
macro_rules! with_view {
    ($view:expr, $array:ident => $body:expr) => {
        match $view {
            $crate::arrays::View::F32($array) => $body,
            $crate::arrays::View::F64($array) => $body,
        }
    };
}
pub(crate) use with_view;

/// Compressed sparse rows, not yet checked.
#[derive(FromPyObject)]
pub(crate) struct Csr {
    offsets: Lent<usize, Ix1>,
    ids: Lent<i64, Ix1>,
    values: Lent<f32, Ix1>,
    shape: (usize, usize),
}

impl Csr {
    /// The graph whose distances these are.
    pub(crate) fn graph(&self) -> Result<Graph> {
        planiform_core::check_square(self.shape)?;
        planiform::knn::from_lists(self.offsets.values(), self.ids.values(), self.values.values())
    }

    pub(crate) fn features(&self) -> Result<Features> {
        let (offsets, ids, values) = (self.offsets.values(), self.ids.values(), self.values.values());
        let (rows, columns) = self.shape;
        ensure!(rows > 0, "the input has 0 rows and {columns} columns; it needs at least one of each");
        ensure!(columns <= u32::MAX as usize, "the input has {columns} columns; the limit is {}", u32::MAX);
        let has_bounds = offsets.len() == rows + 1 && offsets[0] == 0 && offsets[rows] == ids.len();
        let is_column = |id: &i64| (0..columns as i64).contains(id);
        ensure!(
            has_bounds && offsets.is_sorted() && ids.len() == values.len() && ids.iter().all(is_column),
            "the sparse matrix's indices do not fit its {rows} rows and {columns} columns; build it again"
        );
        if let Some(at) = values.iter().position(|value| !value.is_finite()) {
            let (row, column) = (offsets.partition_point(|&offset| offset <= at), ids[at] as usize + 1);
            return Err(Error::NotFinite { what: "the input", value: values[at].into(), row, column });
        }
        let rows = SparseRows::new(offsets.into(), ids.iter().map(|&id| id as u32).collect(), values.into());
        Ok(Features::Sparse(SparseMatrix { rows, columns }))
    }
}

/// The rows that a user gave.
#[derive(FromPyObject)]
pub(crate) enum Rows {
    Dense(Dense),
    Sparse(Csr),
}

impl Rows {
    /// A copy that can be prepared in place.
    pub(crate) fn features(&self) -> Result<Features> {
        Ok(Features::Dense(match self {
            Self::Dense(Dense::F32(array)) => Numbers::F32(array.view().to_owned()),
            Self::Dense(Dense::F64(array)) => Numbers::F64(array.view().to_owned()),
            Self::Sparse(matrix) => return matrix.features(),
        }))
    }
}
