//! NumPy's .npz: a zip archive of arrays, which may make up one of SciPy's sparse matrices.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use planiform_core::{Origin, Texts};
use zip::ZipArchive;
use zip::result::ZipError;

use super::Array;
use super::element::Value;
use crate::error::{Problem, quoted};
use crate::matrix::Matrix;
use crate::options::{Request, find_key};
use crate::source::{Extent, MOST_INFLATION, Source};
use crate::sparse::{self, BYTES_PER_ENTRY, Places};
use crate::table::TextColumn;

pub(crate) const SPARSE_WAY_OUT: &str = "save it with scipy.sparse.save_npz(path, matrix.tocsr())";

pub(crate) struct Archive<'a> {
    pub(crate) zip: ZipArchive<BufReader<File>>,
    at_most: u64,
    /// It counts the arrays that have been opened.
    request: Request<'a>,
}

impl<'a> Archive<'a> {
    pub(crate) fn open(path: &Path, request: Request<'a>) -> Result<Self, Problem> {
        let file = File::open(path)?;
        let at_most = file.metadata()?.len().saturating_mul(MOST_INFLATION);
        let zip = ZipArchive::new(BufReader::new(file))
            .map_err(|_| Problem::Damaged("it is not a whole .npz or .xlsx archive".into()))?;
        Ok(Self { zip, at_most, request })
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.zip.file_names().flatten().map(Into::into).collect()
    }

    /// Opens an array, if there is memory for `bytes_per_value`.
    pub(crate) fn array(&mut self, name: &str, bytes_per_value: usize) -> Result<Array<'_>, Problem> {
        let member = self.zip.by_name(&format!("{name}.npy")).map_err(|error| match error {
            ZipError::FileNotFound => {
                Problem::Unusable(format!("it has no array {name:?}, so it is not a sparse matrix; {SPARSE_WAY_OUT}"))
            }
            other => Problem::Damaged(other.to_string()),
        })?;
        let extent = Extent::Stream { at_most: member.size().min(self.at_most) };
        let array = Array::open(Source::new(member, extent)?)?;
        let bytes = array.count().saturating_mul(bytes_per_value) as u64;
        self.request.admit(bytes)?;
        self.request.bytes_taken += bytes;
        Ok(array)
    }

    pub(crate) fn strings(&mut self, name: &str) -> Result<Texts, Problem> {
        let bytes = self.array(name, 0)?.header.element.bytes_as_text();
        self.array(name, bytes)?.into_strings()
    }

    pub(crate) fn integers<T: Value>(&mut self, name: &str) -> Result<Vec<T>, Problem> {
        let array = self.array(name, size_of::<T>())?;
        if !array.header.element.is_integer() {
            return Err(Problem::Damaged(format!("its array {name:?} does not hold integers")));
        }
        array.into_vec()
    }

    pub(crate) fn sizes(&mut self, name: &str) -> Result<Vec<usize>, Problem> {
        let size =
            |value: i64| usize::try_from(value).map_err(|_| Problem::Damaged(format!("its {name:?} holds {value}")));
        self.integers(name)?.into_iter().map(size).collect()
    }

    pub(crate) fn sparse_shape(&mut self) -> Result<(usize, usize), Problem> {
        match self.sizes("shape")?[..] {
            [rows, columns] => Ok((rows, columns)),
            _ => Err(Problem::Unusable("its matrix does not have two axes".into())),
        }
    }

    /// The sparse matrix, or the array that `--key` names, or the only one with two axes or more.
    pub(crate) fn into_matrix(mut self) -> Result<Matrix, Problem> {
        let request = self.request;
        let keys: Vec<String> =
            self.names().iter().filter_map(|name| name.strip_suffix(".npy")).map(Into::into).collect();
        if ["format", "shape", "data"].iter().all(|part| keys.iter().any(|key| key == part)) {
            return self.into_sparse(request);
        }
        // An array that cannot be read, such as a pickle, matters only if it is the one that is wanted.
        let shapes: Vec<_> =
            keys.iter().map(|key| self.array(key, 0).map(|array| array.header.shape).unwrap_or_default()).collect();
        let chosen = find_key(request.key.as_deref(), &keys, |index| shapes[index].len() > 1)?;
        let mut matrix = self.array(&keys[chosen], 0)?.into_matrix(".npz", request)?;
        let rows = matrix.rows();
        for (index, key) in keys.iter().enumerate().filter(|&(index, _)| index != chosen) {
            if shapes[index] == shapes[chosen][..1] {
                let mut values = self.strings(key)?;
                values.truncate(rows);
                matrix.text.push(TextColumn { name: key.clone(), values });
            }
        }
        matrix.notes.extend((keys.len() > 1).then(|| format!("the features are the array {}", quoted(&keys[chosen]))));
        Ok(matrix)
    }

    fn into_sparse(mut self, request: Request) -> Result<Matrix, Problem> {
        let (format, shape) = (self.strings("format")?.joined().to_owned(), self.sparse_shape()?);
        let values =
            self.array("data", if format == "csr" { size_of::<f32>() } else { BYTES_PER_ENTRY - 4 })?.into_vec()?;
        let places = match format.as_str() {
            "csr" => Places::ByRow { offsets: self.sizes("indptr")?, columns: self.integers("indices")? },
            "csc" => Places::ByColumn { offsets: self.sizes("indptr")?, rows: self.integers("indices")? },
            "coo" => Places::Listed { rows: self.integers("row")?, columns: self.integers("col")? },
            _ => {
                return Err(Problem::Unusable(format!(
                    "its sparse format {} cannot be read; {SPARSE_WAY_OUT}",
                    quoted(&format)
                )));
            }
        };
        Ok(Matrix::new("sparse .npz", sparse::assemble(shape, places, values, request)?, Origin::Array))
    }
}
