//! Neighbour graphs as SciPy's sparse .npz: a zip archive of the arrays of a CSR matrix.

use std::io::{self, Seek, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::array::{Archive, SPARSE_WAY_OUT, npy};
use crate::error::{Error, Problem, in_file, quoted};
use crate::options::{ReadOptions, Request};
use crate::sparse::check_offsets;

/// Small enough that the write finds in cache what the checksum has just read.
const BYTES_PER_WRITE: usize = 1 << 19;

/// A sparse matrix, row by row.
#[derive(Clone, Debug, PartialEq)]
pub struct Csr {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
    /// Row `i` is at `offsets[i]..offsets[i + 1]`. They rise from 0 to the number of entries.
    pub offsets: Vec<usize>,
    /// Each entry's column, below `columns`; or -1, which searches write where they found no neighbour.
    pub ids: Vec<i64>,
    /// Each entry's value, unchecked: it may be negative, infinite or NaN.
    pub values: Vec<f32>,
}

/// Reads a CSR matrix saved by `scipy.sparse.save_npz`, unless it needs more than `max_bytes` of memory.
pub fn read_graph(path: &Path, max_bytes: u64) -> Result<Csr, Error> {
    in_file(path, || {
        let options = ReadOptions { max_bytes, ..ReadOptions::default() };
        let mut archive = Archive::open(path, Request::new(&options))?;
        let format = archive.strings("format")?.joined().to_owned();
        if format != "csr" {
            let format = quoted(&format);
            return Err(Problem::Unusable(format!("its sparse format is {format}, not CSR; {SPARSE_WAY_OUT}")));
        }
        let ((rows, columns), offsets) = (archive.sparse_shape()?, archive.sizes("indptr")?);
        let (ids, values) = (archive.integers("indices")?, archive.array("data", size_of::<f32>())?.into_vec()?);
        let graph = Csr { rows, columns, offsets, ids, values };
        check(&graph)?;
        Ok(graph)
    })
}

fn check(Csr { rows, columns, offsets, ids, values }: &Csr) -> Result<(), Problem> {
    check_offsets(offsets, *rows, ids.len()).and(check_offsets(offsets, *rows, values.len()))?;
    match ids.iter().position(|&id| id < -1 || id >= *columns as i64) {
        None => Ok(()),
        Some(entry) => Err(Problem::Cell {
            place: format!("row {}", offsets.partition_point(|&offset| offset <= entry)),
            complaint: format!("the index {} lies outside the {columns} columns; indices count from 0", ids[entry]),
        }),
    }
}

/// Writes an `n` by `n` CSR matrix that `scipy.sparse.load_npz` opens. Entries keep their order within each row.
pub fn write_graph(
    out: impl Write + Seek,
    n: usize,
    offsets: &[usize],
    ids: &[u32],
    distances: &[f32],
) -> io::Result<()> {
    if offsets.len().checked_sub(1) != Some(n) || offsets[n] != ids.len() || distances.len() != ids.len() {
        return Err(io::Error::other(format!("the offsets, ids and distances do not make {n} rows")));
    }
    let mut archive = ZipWriter::new(out);
    let mut add = |name: &str, code: &str, shape: &[usize], bytes: &[u8]| {
        let options = SimpleFileOptions::DEFAULT
            .compression_method(CompressionMethod::Stored)
            .large_file(bytes.len() > i32::MAX as usize);
        archive.start_file(format!("{name}.npy"), options)?;
        npy::write_header(&mut archive, code, shape)?;
        bytes.chunks(BYTES_PER_WRITE).try_for_each(|chunk| archive.write_all(chunk))
    };
    add("format", "S3", &[], b"csr")?;
    add("shape", "i8", &[2], bytemuck::cast_slice(&[n as i64; 2]))?;
    // Offsets are few, so they are always wide; SciPy narrows them as it loads.
    let offsets: Vec<i64> = offsets.iter().map(|&offset| offset as i64).collect();
    add("indptr", "i8", &[n + 1], bytemuck::cast_slice(&offsets))?;
    if i32::try_from(n).is_ok() {
        add("indices", "i4", &[ids.len()], bytemuck::cast_slice(ids))?;
    } else {
        let wide: Vec<i64> = ids.iter().map(|&id| id.into()).collect();
        add("indices", "i8", &[ids.len()], bytemuck::cast_slice(&wide))?;
    }
    add("data", "f4", &[ids.len()], bytemuck::cast_slice(distances))?;
    archive.finish()?.flush()
}
