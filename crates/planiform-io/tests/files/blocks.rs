//! A stream of blocks holds what the whole table holds, and names the same places in its errors.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ndarray::Array2;
use parquet::data_type::FloatType;
use parquet::file::writer::SerializedFileWriter;
use planiform_io::{
    Error, Features, Forecast, Format, Numbers, ReadOptions, Table, TextColumn, can_stream, forecast, read_blocks,
    read_table, write_table,
};

use crate::{assert_refused, gzip, npy, npy_in_order, read, read_as, rows, with_files};

const ROWS: usize = 30_000;

fn value(row: usize, column: usize) -> f32 {
    ((row * 31 + column * 17) % 1009) as f32 / 8.0 - 60.125
}

fn blocks(paths: &[PathBuf], options: &ReadOptions) -> Result<Vec<Table>, Error> {
    let mut blocks = Vec::new();
    read_blocks(paths, options, 32_000, |block| {
        blocks.push(block);
        Ok(())
    })?;
    Ok(blocks)
}

#[track_caller]
fn assert_streams(paths: &[PathBuf], options: &ReadOptions) {
    let whole = read_table(paths, &ReadOptions { max_bytes: 1 << 30, ..options.clone() }).unwrap();
    let mut blocks = blocks(paths, options).unwrap().into_iter();
    assert!(can_stream(paths, options) && blocks.len() > paths.len(), "{}", whole.format);
    match (forecast(paths, options), whole.features.dim().0) {
        (Some(Forecast { rows, is_exact: true, .. }), truth) => assert_eq!(rows, truth),
        (estimate, truth) => assert!(estimate.unwrap().rows.abs_diff(truth) < truth / 100),
    }
    let mut joined = blocks.next().unwrap();
    let mut values = rows(&joined);
    for block in blocks {
        values.extend(rows(&block));
        joined.append_text(block);
    }
    assert!(format!("{values:?}") == format!("{:?}", rows(&whole)), "{}", whole.format);
    assert!(Table { features: whole.features.clone(), ..joined }.text().eq(whole.text()));
}

fn lines(header: &str, gap: char, columns: usize) -> String {
    let mut text = header.to_owned();
    for row in 0..ROWS {
        write!(text, "w{row}").unwrap();
        (0..columns).for_each(|column| write!(text, "{gap}{}", value(row, column)).unwrap());
        text.push('\n');
    }
    text
}

fn floats(values: impl Iterator<Item = f32>) -> Vec<u8> {
    values.flat_map(f32::to_le_bytes).collect()
}

fn parquet_of_columns(rows: std::ops::Range<usize>, columns: usize) -> Vec<u8> {
    let numbers = Array2::from_shape_fn((rows.len(), columns), |(row, column)| value(rows.start + row, column));
    let names: Vec<String> = (0..columns).map(|column| format!("f{column}")).collect();
    let text = TextColumn { name: "name".into(), values: rows.map(|row| format!("w{row}")).collect() };
    let mut bytes = Vec::new();
    write_table(&mut bytes, Format::Parquet, numbers.view(), &names, &[&text]).unwrap();
    bytes
}

/// Lists of 8 numbers, in row groups that end inside blocks.
fn parquet_of_lists(values: &[f32]) -> Vec<u8> {
    let schema = parquet::schema::parser::parse_message_type("message m { repeated float embedding; }").unwrap();
    let mut file = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::default()).unwrap();
    for values in values.chunks(8 * 7001) {
        let mut group = file.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        let repetitions: Vec<i16> = (0..values.len()).map(|at| i16::from(at % 8 > 0)).collect();
        column.typed::<FloatType>().write_batch(values, Some(&vec![1; values.len()]), Some(&repetitions)).unwrap();
        column.close().unwrap();
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

fn by_row() -> Vec<f32> {
    (0..ROWS * 8).map(|at| value(at / 8, at % 8)).collect()
}

#[test]
fn every_format_streams_what_it_reads_whole() {
    let array = npy("<f4", "30000, 8", &floats(by_row().into_iter()));
    let word = |row| [format!("w{row} ").into_bytes(), floats((0..8).map(|column| value(row, column)))].concat();
    let files = [
        npy_in_order("<f4", "True", "30000, 8", &floats((0..ROWS * 8).map(|at| value(at % ROWS, at / ROWS)))),
        gzip(&array),
        array,
        lines("name,a,b,c,d,e,f,g,h\n", ',', 8).into_bytes(),
        lines("30000 8\n", ' ', 8).into_bytes(),
        [b"30000 8\n".to_vec(), (0..ROWS).flat_map(word).collect()].concat(),
        parquet_of_columns(0..ROWS, 8),
        parquet_of_lists(&by_row()),
    ];
    for file in &files {
        with_files(&[file, file], |paths| {
            assert_streams(&paths[..1], &ReadOptions::default());
            assert_streams(paths, &ReadOptions { first: Some(ROWS + 1234), ..ReadOptions::default() });
        });
    }
    let small = ReadOptions { max_bytes: 1_000_000, ..ReadOptions::default() };
    with_files(&[&parquet_of_columns(0..9000, 40)], |paths| {
        assert_refused(read_table(paths, &small), "memory limit");
        assert_streams(paths, &small);
    });
}

#[test]
fn errors_name_the_row_of_the_file() {
    let mut values = by_row();
    values[29_000 * 8 + 2] = f32::INFINITY;
    let bad_line =
        |header, gap: char| lines(header, gap, 8).replace("w29000", &format!("w{gap}1.5{gap}x")).into_bytes();
    for (file, place) in [
        (npy("<f4", "30000, 8", &floats(values.iter().copied())), "row 29001, column 3"),
        (parquet_of_lists(&values), "row 29001, column 1"),
        (bad_line("name,a,b,c,d,e,f,g,h\n", ','), "line 29002"),
        (lines("30000 8\n", ' ', 8).replace("w29000 ", "w29000 1.5 ").into_bytes(), "line 29002"),
    ] {
        with_files(&[&file], |paths| assert_refused(blocks(paths, &ReadOptions::default()), place));
    }
}

#[test]
fn a_column_that_starts_below_the_first_block_is_refused_by_name() {
    let late = lines("name,a,b,c,d,e,f,g,h,late\n", ',', 8).replace('\n', ",\n").replacen(",\n", "\n", 1);
    let late = late + "w,1,1,1,1,1,1,1,1,2.5\n";
    assert_eq!(read(&late).unwrap().features.dim().1, 9);
    with_files(&[late.as_bytes()], |paths| {
        assert_refused(blocks(paths, &ReadOptions::default()), "(\"late\") is empty in the first");
    });
}

#[test]
fn a_folder_of_shards_is_one_table_in_the_order_of_their_numbers() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, rows| std::fs::write(folder.path().join(name), parquet_of_columns(rows, 8)).unwrap();
    std::fs::create_dir(folder.path().join("z=1")).unwrap();
    write("part.2.parquet", 0..900);
    write("part.3.parquet", 0..0);
    write("part.10.parquet", 900..2000);
    write("z=1/part.0.parquet", 2000..2100);
    write("_unfinished.parquet", 0..5);
    let paths = [folder.path().to_owned()];
    assert_eq!(read_table(&paths, &ReadOptions::default()).unwrap(), read(parquet_of_columns(0..2100, 8)).unwrap());
    assert_streams(&paths, &ReadOptions::default());
    assert_eq!(planiform_io::files_behind(folder.path()).len(), 4);
    assert!(!can_stream(&[Path::new("-").into()], &ReadOptions::default()));
}

#[test]
fn a_wide_read_keeps_every_digit_whatever_the_other_rows() {
    let table = read_as("a,b\n0.1,1\n1000,2\n", &ReadOptions { wide: true, ..ReadOptions::default() }).unwrap();
    assert_eq!(table.features, Features::Dense(Numbers::F64(ndarray::array![[0.1, 1.0], [1000.0, 2.0]])));
}
