//! The arrays of an HDF5 file, each measured against the memory limit before it is read.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use hdf5_pure::{AttrValue, DType, Dataset, File, FormatError, ReadSeekSource, Source};
use ndarray::Array2;
use planiform_core::memory::zeroed;
use planiform_core::{Element, Features, Numbers, Origin, Texts};
use rayon::prelude::*;

use crate::array::count_gaps;
use crate::error::{Problem, quoted};
use crate::matrix::Matrix;
use crate::options::Request;
use crate::source::MOST_INFLATION;
use crate::sparse::{self, BYTES_PER_ENTRY, Places};

/// Values that one thread reads at once.
const SLAB: usize = 1 << 18;
const MOST_HANDLES: usize = 8;

impl From<hdf5_pure::Error> for Problem {
    fn from(error: hdf5_pure::Error) -> Self {
        Self::Unusable(format!(
            "its HDF5 cannot be read ({error}); if the file is whole, save it again, plain or with gzip"
        ))
    }
}

/// A file that keeps its buffer over a short seek. Each string in an array is fetched by a seek and a read of its own.
struct Buffered {
    file: BufReader<std::fs::File>,
    at: u64,
}

impl Read for Buffered {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.file.read(out).inspect(|&length| self.at += length as u64)
    }
}

impl Seek for Buffered {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.at = match to {
            SeekFrom::Start(to) => self.file.seek_relative(to.wrapping_sub(self.at) as i64).map(|()| to),
            other => self.file.seek(other),
        }?;
        Ok(self.at)
    }
}

/// The same file for each of a few threads, so that none waits for another's read.
struct Handles(Vec<ReadSeekSource<Buffered>>);

impl Source for Handles {
    fn len(&self) -> u64 {
        self.0[0].len()
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<(), FormatError> {
        self.0[rayon::current_thread_index().unwrap_or(0) % self.0.len()].read_at(offset, out)
    }
}

pub(super) struct Store<'a> {
    file: File,
    length: u64,
    pub(super) request: Request<'a>,
}

impl<'a> Store<'a> {
    pub(super) fn open(path: &Path, request: Request<'a>) -> Result<Self, Problem> {
        let files = (0..rayon::current_num_threads().min(MOST_HANDLES)).map(|_| std::fs::File::open(path));
        let files = files.collect::<io::Result<Vec<_>>>()?.into_iter();
        let handles: Result<_, _> =
            files.map(|file| ReadSeekSource::new(Buffered { file: BufReader::new(file), at: 0 })).collect();
        let file = (handles.map(Handles).map_err(hdf5_pure::Error::Format).and_then(File::from_source))
            .map_err(|error| Problem::Damaged(format!("its HDF5 cannot be opened ({error})")))?;
        Ok(Self { file, length: path.metadata()?.len(), request })
    }

    pub(super) fn is_array(&self, path: &str) -> bool {
        self.file.dataset(path).is_ok()
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.is_array(path) || self.file.group(path).is_ok()
    }

    /// The names of the arrays and of the groups in a group, each in order.
    pub(super) fn children(&self, path: &str) -> Result<(Vec<String>, Vec<String>), Problem> {
        let group = if path == "/" { self.file.root() } else { self.file.group(path)? };
        let (mut arrays, mut groups) = (group.datasets()?, group.groups()?);
        arrays.sort();
        groups.sort();
        Ok((arrays, groups))
    }

    pub(super) fn attribute(&self, group: &str, name: &str) -> Result<Option<AttrValue>, Problem> {
        Ok(self.file.group(group)?.attrs()?.remove(name))
    }

    pub(super) fn shape(&self, path: &str) -> Result<Vec<usize>, Problem> {
        Ok(self
            .file
            .dataset(path)?
            .shape()?
            .into_iter()
            .map(|length| length.try_into().unwrap_or(usize::MAX))
            .collect())
    }

    pub(super) fn holds_numbers(&self, path: &str) -> bool {
        let kind = self.file.dataset(path).and_then(|array| array.dtype());
        kind.is_ok_and(|kind| !matches!(kind, DType::String | DType::VariableLengthString | DType::Enum(_)))
    }

    /// An array and its count of values, if the file can hold them and there are `bytes` of memory for each.
    fn admit(&self, path: &str, bytes: usize) -> Result<(Dataset, usize), Problem> {
        let (array, shape) = (self.file.dataset(path)?, self.shape(path)?);
        let count = shape.iter().fold(1usize, |count, &length| count.saturating_mul(length));
        let held = self.length.saturating_mul(if array.is_chunked() { MOST_INFLATION } else { 1 });
        if (count as u64).saturating_mul(array.element_size()?) > held {
            return Err(Problem::Damaged(format!(
                "its array {} claims the shape {shape:?}, which it cannot hold",
                quoted(path)
            )));
        }
        self.request.admit(count.saturating_mul(bytes) as u64)?;
        Ok((array, count))
    }

    /// The first `rows` of an array, which `read` converts a slab at a time.
    fn values<T: bytemuck::Pod + Send>(
        &self,
        path: &str,
        rows: usize,
        read: impl Fn(&Dataset, u64, u64) -> Result<Vec<T>, hdf5_pure::Error> + Sync,
    ) -> Result<Vec<T>, Problem> {
        let ((array, count), height) = (self.admit(path, 0)?, self.shape(path)?.first().copied().unwrap_or(1).max(1));
        let (width, chunk) =
            ((count / height).max(1), array.chunk_shape()?.and_then(|shape| shape.first().copied()).unwrap_or(1));
        let count = count.min(rows.saturating_mul(width));
        self.request.admit((count * size_of::<T>()) as u64)?;
        // Whole chunks, so that none is unpacked twice.
        let slab_rows = SLAB.div_ceil(width).next_multiple_of((chunk as usize).clamp(1, height));
        let mut values = zeroed(count);
        let slabs = values.par_chunks_mut(slab_rows * width).enumerate().map(|(slab, values)| {
            let found = read(&array, (slab * slab_rows) as u64, (values.len() / width) as u64)?;
            if found.len() != values.len() {
                return Err(Problem::Damaged(format!("its array {} does not fill its shape", quoted(path))));
            }
            values.copy_from_slice(&found);
            Ok(())
        });
        slabs.find_first(Result::is_err).unwrap_or(Ok(())).map(|()| values)
    }

    pub(super) fn integers(&self, path: &str) -> Result<Vec<i64>, Problem> {
        self.values(path, usize::MAX, Dataset::read_i64_rows)
    }

    /// Negative sizes become too large, and are refused as such.
    pub(super) fn sizes(&self, path: &str) -> Result<Vec<usize>, Problem> {
        Ok(self.integers(path)?.into_iter().map(|size| size as usize).collect())
    }

    /// One value for each of `rows`, as text.
    pub(super) fn strings(&self, path: &str, rows: Option<usize>) -> Result<Texts, Problem> {
        fn shown<T: ToString>(values: Vec<T>) -> Texts {
            values
                .iter()
                .map(|value| Some(value.to_string()).filter(|text| text != "NaN").unwrap_or_default())
                .collect()
        }
        let (array, count) = self.admit(path, 2 * size_of::<String>())?;
        let values = match array.dtype()? {
            _ if count == 0 => Texts::default(),
            DType::String => array.read_string()?.iter().collect(),
            DType::VariableLengthString => {
                let mut values = Texts::default();
                array.visit_vlen_strings(Default::default(), |value| values.push(value)).map(|()| values)?
            }
            // How h5py stores booleans.
            DType::Enum(_) => array.read_raw()?.iter().map(|&byte| if byte == 0 { "False" } else { "True" }).collect(),
            DType::F32 => shown(array.read_f32()?),
            DType::F64 | DType::Other(_) => shown(array.read_f64()?),
            DType::U64 => shown(array.read_u64()?),
            _ => shown(array.read_i64()?),
        };
        counted(values, path, rows)
    }

    /// The rows that are wanted of an array.
    pub(super) fn dense(&self, path: &str, format: &'static str, origin: Origin) -> Result<Matrix, Problem> {
        fn rows<T: Element>(values: Vec<T>, width: usize, request: Request) -> Result<(Array2<T>, usize), Problem> {
            let missing =
                if T::largest_magnitude(&values).is_finite() { 0 } else { count_gaps(&values, 0, width, request)? };
            Ok((Array2::from_shape_vec((values.len() / width, width), values).expect("the rows are whole"), missing))
        }
        let ((array, count), shape, request) = (self.admit(path, 0)?, self.shape(path)?, self.request);
        if shape.is_empty() || count == 0 || !self.holds_numbers(path) {
            return Err(Problem::Unusable(format!(
                "its {} holds no rows of numbers; choose another with --key",
                quoted(path)
            )));
        }
        let (height, width) = (shape[0].min(request.most_rows), count / shape[0]);
        request.admit_shape(height, width, 0)?;
        let (numbers, missing) = if array.dtype()? == DType::F64 {
            rows(self.values(path, height, Dataset::read_f64_rows)?, width, request)
                .map(|(rows, gaps)| (Numbers::F64(rows), gaps))?
        } else {
            rows(self.values(path, height, Dataset::read_f32_rows)?, width, request)
                .map(|(rows, gaps)| (Numbers::F32(rows), gaps))?
        };
        Ok(Matrix::with_gaps(format, numbers, origin, missing))
    }

    /// The matrix whose `data`, `indices` and `indptr` are in `group`.
    pub(super) fn sparse(&self, group: &str, shape: (usize, usize), is_by_row: bool) -> Result<Features, Problem> {
        let [data, indices, offsets] = ["data", "indices", "indptr"].map(|name| format!("{group}/{name}"));
        self.admit(&data, if is_by_row { 8 } else { BYTES_PER_ENTRY })?;
        let narrowed = |array: &Dataset, first, count| {
            if array.dtype()? == DType::I32 {
                // A negative index becomes too large.
                return Ok(array.read_i32_rows(first, count)?.into_iter().map(i32::cast_unsigned).collect());
            }
            Ok(array.read_i64_rows(first, count)?.into_iter().map(|id| id.try_into().unwrap_or(u32::MAX)).collect())
        };
        let (offsets, ids) = (self.sizes(&offsets)?, self.values(&indices, usize::MAX, narrowed)?);
        let places =
            if is_by_row { Places::ByRow { offsets, columns: ids } } else { Places::ByColumn { offsets, rows: ids } };
        sparse::assemble(shape, places, self.values(&data, usize::MAX, Dataset::read_f32_rows)?, self.request)
    }
}

/// The `values` of the array at `path`, if there is one for each of `rows`.
pub(super) fn counted(values: Texts, path: &str, rows: Option<usize>) -> Result<Texts, Problem> {
    match rows {
        Some(rows) if rows != values.len() => {
            Err(Problem::Damaged(format!("its {} has {} values where {rows} are needed", quoted(path), values.len())))
        }
        _ => Ok(values),
    }
}
