//! Every test writes its own files, and reads them through the public functions.

mod arrays;
mod blocks;
mod events;
mod graphs;
mod labels;
mod mutations;
mod results;
mod roles;
mod text;
mod vectors;

use std::io::Write;
use std::path::PathBuf;

use flate2::Compression;
use flate2::write::GzEncoder;
use planiform_io::{Error, ReadOptions, Table, read_table};

/// Runs `work` on files named `0`, `1`... that hold `contents`.
fn with_files<T>(contents: &[&[u8]], work: impl FnOnce(&[PathBuf]) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let paths: Vec<_> = (0..contents.len()).map(|index| folder.path().join(index.to_string())).collect();
    paths.iter().zip(contents).for_each(|(path, bytes)| std::fs::write(path, bytes).unwrap());
    work(&paths)
}

fn read_with(contents: &[&[u8]], label: Option<&str>, max_bytes: u64) -> Result<Table, Error> {
    with_files(contents, |paths| {
        read_table(paths, &ReadOptions { label: label.map(Into::into), max_bytes, ..ReadOptions::default() })
    })
}

fn read(contents: impl AsRef<[u8]>) -> Result<Table, Error> {
    read_with(&[contents.as_ref()], None, 1 << 30)
}

fn read_as(contents: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table, Error> {
    with_files(&[contents.as_ref()], |paths| read_table(paths, options))
}

fn rows(table: &Table) -> Vec<Vec<f64>> {
    let numbers = table.features.clone().into_dense().into_f64();
    numbers.as_slice().expect("C order").chunks(numbers.ncols()).map(Vec::from).collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, cause: &str) {
    let message = result.expect_err(cause).to_string();
    assert!(message.contains(cause), "{message:?} lacks {cause:?}");
}

fn npy_in_order(code: &str, fortran: &str, shape: &str, values: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{code}', 'fortran_order': {fortran}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), values].concat()
}

fn npy(code: &str, shape: &str, values: &[u8]) -> Vec<u8> {
    npy_in_order(code, "False", shape, values)
}

fn idx(shape: &[u32], values: &[u8]) -> Vec<u8> {
    let lengths: Vec<u8> = shape.iter().flat_map(|length| length.to_be_bytes()).collect();
    [&[0, 0, 8, shape.len() as u8][..], &lengths, values].concat()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
