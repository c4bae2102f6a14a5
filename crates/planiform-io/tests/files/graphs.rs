use std::io::{Cursor, Write};

use planiform_io::{Csr, Error, read_graph, write_graph};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::{assert_refused, npy, with_files};

pub(crate) fn graph(bytes: &[u8], max_bytes: u64) -> Result<Csr, Error> {
    with_files(&[bytes], |paths| read_graph(&paths[0], max_bytes))
}

pub(crate) fn written() -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    write_graph(&mut file, 3, &[0, 2, 2, 3], &[2, 1, 0], &[0.5, 1.5, 0.0]).unwrap();
    file.into_inner()
}

fn deflated(format: &[u8], offsets: [i64; 3], ids: [i64; 2]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in [
        ("format.npy", npy("|S3", "", format)),
        ("shape.npy", npy("|u1", "2,", &[2, 2])),
        ("indptr.npy", npy("<i8", "3,", offsets.map(i64::to_le_bytes).as_flattened())),
        ("indices.npy", npy("<i8", "2,", ids.map(i64::to_le_bytes).as_flattened())),
        ("data.npy", npy("<f8", "2,", [0.5, f64::INFINITY].map(f64::to_le_bytes).as_flattened())),
    ] {
        archive.start_file(name, SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated)).unwrap();
        archive.write_all(&bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_written_graph_reads_back() {
    let expected =
        Csr { rows: 3, columns: 3, offsets: vec![0, 2, 2, 3], ids: vec![2, 1, 0], values: vec![0.5, 1.5, 0.0] };
    assert_eq!(graph(&written(), 999).unwrap(), expected);
    assert_refused(graph(&written(), 60), "memory limit");
}

#[test]
fn absent_neighbours_are_passed_on() {
    let graph = graph(&deflated(b"csr", [0, 1, 2], [1, -1]), 999).unwrap();
    assert_eq!((graph.ids, graph.values), (vec![1, -1], vec![0.5, f32::INFINITY]));
}

#[test]
fn bad_graphs_are_refused_by_cause() {
    assert_refused(graph(&deflated(b"csc", [0, 1, 2], [1, 0]), 999), "\"csc\", not CSR");
    assert_refused(graph(&deflated(b"csr", [0, 3, 2], [1, 0]), 999), "do not make 2 rows");
    assert_refused(graph(&deflated(b"csr", [0, 1, 2], [1, 2]), 999), "row 2: the index 2");
    assert_refused(graph(&written()[..200], 999), "not a whole .npz");
}
