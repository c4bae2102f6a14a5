use planiform_io::{Error, TextColumn, Texts, read_labels};

use crate::{assert_refused, gzip, idx, npy, with_files};

fn labels(contents: &[&[u8]], rows: usize) -> Result<TextColumn, Error> {
    with_files(contents, |paths| read_labels(paths)?.fit(rows))
}

#[test]
fn labels_come_from_arrays_and_text() {
    let files: [&[u8]; 5] = [
        &gzip(&idx(&[1], &[9])),
        &npy("<U2", "1,", &[0xe9, 0, 0, 0, 0, 0, 0, 0]),
        &npy("<f4", "1, 1", &0.1f32.to_le_bytes()),
        &npy("<i8", "1,", &i64::MAX.to_le_bytes()),
        b"007\r\nred, dark\r\n",
    ];
    assert_eq!(labels(&files, 6).unwrap().values, ["9", "é", "0.1", "9223372036854775807", "007", "red, dark"]);
}

#[test]
fn the_count_tells_whether_there_is_a_header() {
    assert_eq!(labels(&[b"kind\na\nb\n"], 3).unwrap().values, ["kind", "a", "b"]);
    let column = labels(&[b"kind\na\n", b",kind\n0,b\n"], 2).unwrap();
    assert_eq!((column.name.as_str(), column.values), ("kind", Texts::from_iter(["a", "b"])));
}

#[test]
fn two_columns_are_matched_by_id() {
    let rows = TextColumn { name: "word".into(), values: Texts::from_iter(["word", "dog", "of", "cat"]) };
    let join = |text: &str| with_files(&[text.as_bytes()], |paths| read_labels(paths)?.join(Some(&rows)));
    for (text, name) in [("word,theme\ncat,pet\nyak,wild\n\n  \ndog,pet\n", "theme"), ("cat\tpet\ndog\tpet\n", "label")]
    {
        let column = join(text).unwrap();
        assert_eq!((column.name.as_str(), column.values), (name, Texts::from_iter(["", "pet", "", "pet"])));
    }
    assert_eq!(join("cat;purrs\ndog;barks\n").unwrap().values, ["", "barks", "", "purrs"]);
    assert_refused(join("cat,pet\ncat,wild\n"), r#""cat" both "pet" and "wild""#);
    assert_refused(join("pet,cat\npet,dog\n"), "none of the ids");
    assert_refused(join("cat,pet,small\n"), "line 1 has 3 cells");
}

#[test]
fn labels_that_would_be_misplaced_are_refused() {
    assert_refused(labels(&[&idx(&[3], &[1, 2, 3])], 2), "3 labels for 2 rows");
    assert_refused(labels(&[b"label\na\nb\n"], 3), "2 labels for 3 rows");
    assert_refused(labels(&[b"kind\na\n\nb\n"], 3), "line 3 has no label");
    assert_refused(labels(&[b"1,a\n2,b\n"], 2), "single column");
    assert_refused(labels(&[&idx(&[2, 2], &[0; 4])], 4), "single column");
}
