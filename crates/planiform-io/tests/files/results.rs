use std::fs;
use std::io::{self, Write};
use std::path::Path;

use ndarray::{ArrayView2, array};
use planiform_io::{Format, Numbers, Output, Staged, TextColumn, commit, write_table};

use crate::{assert_refused, read, rows, with_files};

const NO_INPUTS: &[&Path] = &[];

fn written(format: Format, numbers: ArrayView2<f32>, text: &[&TextColumn]) -> Vec<u8> {
    let names: Vec<_> = (0..numbers.ncols()).map(|column| format!("x{column}")).collect();
    let mut bytes = Vec::new();
    write_table(&mut bytes, format, numbers, &names, text).unwrap();
    bytes
}

fn staged(path: &Path) -> Staged {
    Output::check(path, NO_INPUTS).unwrap().stage(|file| file.write_all(b"new")).unwrap()
}

fn neighbours(path: &Path) -> usize {
    fs::read_dir(path.parent().unwrap()).unwrap().count() - 1
}

#[test]
fn every_format_reads_back_exactly() {
    let numbers = array![[0.1, -1e-30, f32::MAX], [1.0 / 3.0, 16_777_216.0, 0.0]].reversed_axes();
    assert_eq!(
        read(written(Format::Npy, numbers.view(), &[])).unwrap().features.into_dense(),
        Numbers::F32(numbers.clone())
    );
    for format in [Format::Csv, Format::Tsv, Format::Parquet] {
        let values = rows(&read(written(format, numbers.view(), &[])).unwrap()).concat();
        assert!(values.iter().map(|&value| value as f32).eq(numbers.iter().copied()));
    }
}

#[test]
fn text_stays_text_in_a_spreadsheet() {
    for (typed, saved) in [
        ("=1+1", "'=1+1"),
        ("@sum", "'@sum"),
        ("-a", "'-a"),
        ("-1.5e3", "-1.5e3"),
        ("+", "+"),
        ("007", "007"),
        ("=a,\"b\"", "\"'=a,\"\"b\"\"\""),
    ] {
        let column = TextColumn { name: typed.into(), values: [typed].iter().collect() };
        let bytes = written(Format::Csv, array![[0.1]].view(), &[&column]);
        assert_eq!(String::from_utf8(bytes).unwrap(), format!("x0,{saved}\n0.1,{saved}\n"));
    }
}

#[test]
fn the_extension_picks_the_format() {
    assert_eq!(Format::of(Path::new("map.NPY")).unwrap(), Format::Npy);
    assert_refused(Format::of(Path::new("map.xlsx")), ".csv, .tsv, .parquet or .npy");
}

#[test]
fn unsafe_places_are_refused_and_checking_leaves_nothing() {
    with_files(&[b"input"], |inputs| {
        let beside = |name| inputs[0].with_file_name(name);
        Output::check(&beside("map.csv"), inputs).unwrap();
        assert_eq!(neighbours(&inputs[0]), 0);
        assert_refused(Output::check(&inputs[0], inputs), "also an input");
        assert_refused(Output::check(inputs[0].parent().unwrap(), inputs), "a folder");
        assert_refused(Output::check(&beside("absent/map.csv"), inputs), "does not exist");
        fs::hard_link(&inputs[0], beside("hard")).unwrap();
        assert_refused(Output::check(&beside("hard"), inputs), "also an input");
        #[cfg(unix)]
        {
            std::os::unix::fs::symlink(&inputs[0], beside("soft")).unwrap();
            assert_refused(Output::check(&beside("soft"), inputs), "also an input");
        }
    });
}

#[test]
fn a_file_is_replaced_only_by_a_commit_and_gets_ordinary_permissions() {
    with_files(&[b"old"], |paths| {
        let path = &paths[0];
        let ordinary = fs::metadata(path).unwrap().permissions();
        drop(staged(path));
        assert_refused(Output::check(path, NO_INPUTS).unwrap().stage(|_| Err(io::Error::other("full"))), "full");
        assert_eq!((fs::read(path).unwrap(), neighbours(path)), (b"old".to_vec(), 0));
        commit([staged(path)]).unwrap();
        assert_eq!((fs::read(path).unwrap(), neighbours(path)), (b"new".to_vec(), 0));
        assert_eq!(fs::metadata(path).unwrap().permissions(), ordinary);
    });
}

#[test]
fn a_failure_on_the_second_output_leaves_no_first() {
    let folder = tempfile::tempdir().unwrap();
    let (first, second) = (folder.path().join("first"), folder.path().join("second"));
    let both = [staged(&first), staged(&second)];
    fs::create_dir(&second).unwrap();
    assert_refused(commit(both), "second");
    assert_eq!(neighbours(&second), 0);
}
