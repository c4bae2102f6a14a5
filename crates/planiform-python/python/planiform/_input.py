"""From a user's array, list, frame or sparse matrix to what the native module takes."""

import importlib
import sys
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

# Anything with rows and columns. Naming the types would import their libraries.
Data: TypeAlias = Any
Dense: TypeAlias = NDArray[np.floating[Any]]
Layout: TypeAlias = NDArray[np.float32]


class Csr(NamedTuple):
    """Compressed sparse rows."""

    offsets: NDArray[np.uintp]
    ids: NDArray[np.int64]
    values: NDArray[np.float32]
    shape: tuple[int, int]


# What the native module takes.
Rows: TypeAlias = Dense | Csr


def is_instance(value: object, module: str, *classes: str) -> bool:
    """Imports nothing: a library that is not loaded has made no objects."""
    loaded = sys.modules.get(module)
    return isinstance(value, tuple(getattr(loaded, name) for name in classes if hasattr(loaded, name)))


def is_sparse(data: Data) -> bool:
    return is_instance(data, "scipy.sparse", "spmatrix", "sparray")


def is_frame(data: Data) -> bool:
    return is_instance(data, "pandas", "DataFrame") or is_instance(data, "polars", "DataFrame")


def column_names(data: Data) -> list[str] | None:
    if is_frame(data) and all(isinstance(name, str) for name in data.columns):
        return list(data.columns)
    return None


def is_dask(data: Data) -> bool:
    return is_instance(data, "dask.array", "Array")


def engine(rows: Data) -> Any:
    """The module that fits these rows."""
    return importlib.import_module("._dask" if is_dask(rows) else "._native", __package__)


def as_rows(data: Data) -> Data:
    """`Rows`, or a Dask array, which stays where it is."""
    if is_instance(data, "dask.dataframe", "DataFrame"):
        raise ValueError("the input is a Dask frame; give frame.to_dask_array(lengths=True)")
    if is_dask(data):
        return engine(data).as_blocks(data)
    return as_csr(data) if is_sparse(data) else as_dense(data)


def leading(table: Data, columns: int) -> Data:
    """The first columns of an array, in memory of their own."""
    return table if table.shape[1] == columns else table[:, :columns].copy()


def as_dense(data: Data, what: str = "the input") -> Dense:
    """In C order, and in 32 bits unless the values may need 64. An array that is so already is not copied."""
    if is_sparse(data):
        data = data.toarray()
    array = _frame_values(data) if is_frame(data) else np.asarray(data)
    check_shape(array.shape, what)
    values: Dense = np.require(array, float_type(array.dtype, what), ["C", "A", "E"])
    if is_instance(data, "numpy.ma", "MaskedArray"):
        return np.where(data.mask, values.dtype.type("nan"), values)
    return values


def as_layout(data: Data, what: str) -> Layout:
    return as_dense(data, what).astype(np.float32, copy=False)


def as_csr(matrix: Data) -> Csr:
    check_shape(matrix.shape, "the input")
    float_type(matrix.dtype, "the input")
    matrix = matrix.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return csr(matrix.indptr, matrix.indices, matrix.data, matrix.shape)


def csr(offsets: Data, ids: Data, values: Data, shape: tuple[int, int]) -> Csr:
    return Csr(
        np.require(offsets, np.uintp, ["C", "A"]),
        np.require(ids, np.int64, ["C", "A"]),
        np.require(values, np.float32, ["C", "A"]),
        shape,
    )


def as_graph(name: str, lists: Data) -> Csr:
    """The graph of `(indices, distances)`, each with a row for each point. Anything after those two is not read."""
    if not isinstance(lists, tuple | list) or len(lists) < 2:
        raise ValueError(f"{name} must be a pair of arrays, (indices, distances)")
    ids, distances = np.asarray(lists[0]), as_dense(lists[1], f"the distances of {name}")
    if ids.shape != distances.shape or ids.dtype.kind not in "iu":
        raise ValueError(
            f"{name} has {ids.dtype} indices of shape {ids.shape} and distances of shape {distances.shape}; "
            "give a whole number for each distance"
        )
    rows, count = ids.shape
    return csr(np.arange(rows + 1) * count, ids.ravel(), distances.ravel(), (rows, rows))


def check_shape(shape: tuple[int, ...], what: str) -> None:
    # scikit-learn's checks look for "Reshape your data", and for the whole second message.
    if len(shape) != 2:
        raise ValueError(
            f"{what} has the shape {shape}, not rows and columns. Reshape your data: one column is "
            "x.reshape(-1, 1), one row is x.reshape(1, -1), and images are x.reshape(len(x), -1)"
        )
    if shape[1] == 0:
        raise ValueError(f"{what} has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")


def float_type(dtype: np.dtype[Any], what: str) -> type[np.floating[Any]]:
    if dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {what} holds {dtype}; give its two parts as columns")
    if dtype.kind not in "biufO":
        raise ValueError(f"{what} holds {dtype}, not numbers; convert it first")
    return np.float32 if np.can_cast(dtype, np.float32) else np.float64


def _frame_values(frame: Data) -> NDArray[Any]:
    """A frame's missing values become NaN."""
    is_pandas = is_instance(frame, "pandas", "DataFrame")
    for name, dtype in zip(frame.columns, frame.dtypes, strict=True):
        is_number = dtype.kind in "biuf" if is_pandas else dtype.is_numeric() or dtype.to_python() is bool
        if not is_number:
            raise ValueError(f"the column {name!r} holds {dtype}, not numbers; convert it, or leave it out")
    if is_pandas and not all(isinstance(dtype, np.dtype) for dtype in frame.dtypes):
        return np.asarray(frame.to_numpy(np.float64, na_value=np.nan))
    return np.asarray(frame.to_numpy())
