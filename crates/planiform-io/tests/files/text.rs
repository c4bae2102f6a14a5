use planiform_io::{Decimal, ReadOptions};

use crate::{assert_refused, gzip, read, read_as, read_with, rows};

const CLEAN: &str = "name,a,b\nAnn,1.5,2\nJosé,-3,4.25\n";

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " "),
        CLEAN.replace(',', "   ").replace('\n', " \n  "),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', "\t").replace('.', ","),
        CLEAN.trim_end().into(),
        format!("\u{feff}{CLEAN}"),
        format!("Survey\nExported, 2024\n\n{CLEAN}"),
        format!("Survey,,\n{CLEAN}"),
        "name,a,b\nAnn,1.5,2,\nJosé,-3,4.25,\n".into(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([
        utf16,
        b"name,a,b\nAnn,1.5,2\nJos\xe9,-3,4.25\n".into(),
        gzip(CLEAN.as_bytes()),
    ]) {
        let shown = String::from_utf8_lossy(&bytes);
        let table = read(&bytes).unwrap_or_else(|error| panic!("{shown:?}: {error}"));
        assert_eq!(rows(&table), [[1.5, 2.0], [-3.0, 4.25]], "{shown:?}");
        assert_eq!(table.feature_names.unwrap(), ["a", "b"], "{shown:?}");
        assert!(table.carried.is_empty(), "{shown:?}");
        assert_eq!(table.ids.unwrap().values, ["Ann", "José"], "{shown:?}");
    }
}

#[test]
fn a_header_is_told_from_data() {
    for (text, count, has_header) in [
        ("1,2\n3,4\n", 2, false),
        ("0,1\n3,4\n", 2, false),
        ("1,2\n", 1, false),
        ("1\n2\n", 2, false),
        ("Ann,1\nBob,2\n", 2, false),
        ("x\n1\n", 1, true),
        ("0,1\n0.5,4\n", 1, true),
        (",0,1\n0,3,4\n", 1, true),
        ("label,0,1\n7,3,4\n", 1, true),
        ("land,2019,2020\nPeru,1.5,2\n", 1, true),
    ] {
        let table = read(text).unwrap();
        assert_eq!((table.features.dim().0, table.feature_names.is_some()), (count, has_header), "{text:?}");
    }
}

#[test]
fn the_label_is_found_by_name_or_position() {
    let with = |label| read_with(&[CLEAN.as_bytes()], Some(label), 999);
    assert_eq!(with("B").unwrap(), with("3").unwrap());
    assert_eq!(with("B").unwrap().labels.unwrap().values, ["2", "4.25"]);
    assert_refused(with("c"), r#""name", "a", "b""#);
}

#[test]
fn a_fault_is_named_with_its_line_for_any_line_end() {
    for (text, cause) in [
        ("a,b\n1,2\n\n3,oops\n4,5\n", r#"line 4, column 2 ("b"): "oops""#),
        ("1,oops,3\n4,5,6\n", "line 1, column 2"),
        ("a,b\n\"x\ny\",2\nz,oops\n", "line 4, column 2"),
        ("a,b\n1,1e999\n", "not a finite number"),
        ("a,v\n1,\"[1, 2]\"\n1,\"[1, 2]\"\n1,[3]\n", "line 4, column 2 (\"v\"): the list has 1 numbers"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3 has 2 cells"),
        ("x,1\ny,2,3\nz,4,5\n", "line 1 has 2 cells"),
        ("a,b\n1,x\n2,\"y\n3,z\n", "line 3: a quote"),
        ("a\tb\n1,234\t5\n", "thousands or decimals"),
        ("a,b\n", "no rows"),
        ("a,b\nc,d\n", "no column of numbers"),
    ] {
        for end in ["\n", "\r\n", "\r"] {
            assert_refused(read(text.replace('\n', end)), cause);
        }
    }
}

#[test]
fn faults_far_down_are_found() {
    for end in ["\n", "\r\n", "\r"] {
        assert_refused(read(format!("{}1,x{end}", format!("1,2{end}").repeat(500_000))), "line 500001, column 2");
    }
    assert_refused(read(format!("a,b\n{}1,2\n1,x\n1,3\n", "1,\n".repeat(2000))), "row 2002 of the data, column 2");
    assert_refused(read_with(&["1,2\n".repeat(2000).as_bytes()], None, 1000), "memory limit is 1000 bytes");
}

#[test]
fn blocks_end_between_records_wherever_the_quotes_are() {
    let remark = |row: usize| ["5\" disk", "\"two\nlines, \"\"quoted\"\"\"", "said \"no", "\"\n\""][row % 7 % 4];
    let lines: String = (0..150_000).map(|row| format!("{},{row}.5\r\n", remark(row))).collect();
    let table = read([format!("remark,a\r\n{lines}").as_bytes(), b"tr\xe8s \xe9lev\xe9,150000.5"].concat()).unwrap();
    assert!(rows(&table).concat().into_iter().eq((0..=150_000).map(|row| f64::from(row) + 0.5)));
    let remarks = &table.text().next().unwrap().values;
    assert_eq!(remarks.select(140_000..140_004), ["5\" disk", "two\nlines, \"quoted\"", "said \"no", "\n"]);
    assert_eq!(&remarks[150_000], "très élevé");
}

#[test]
fn the_first_rows_are_read_whatever_follows_them() {
    let text = format!("a,b\n{}broken", "1,2\n".repeat(400_000));
    let table = read_as(text, &ReadOptions { first: Some(400_000), ..ReadOptions::default() }).unwrap();
    assert_eq!(table.features.dim(), (400_000, 2));
}

#[test]
fn numbers_may_be_dressed_or_missing() {
    let table = read("a\tb\n$1,200.50\t50%\n(3)\t−2\n1 000\tNA\n?\t\n\t\n").unwrap();
    assert_eq!(format!("{:?}", rows(&table)), "[[1200.5, 0.5], [-3.0, -2.0], [1000.0, NaN], [NaN, NaN], [NaN, NaN]]");
    assert_eq!(table.missing, 5);
    assert_eq!(rows(&read("a;b\n1.234,5;1.000\n").unwrap()), [[1234.5, 1000.0]]);
    for (decimal, value) in [(Decimal::Point, 1250.0), (Decimal::Comma, 1.25)] {
        let table = read_as("a\tb\n1,250\t5\n", &ReadOptions { decimal: Some(decimal), ..ReadOptions::default() });
        assert_eq!(rows(&table.unwrap()), [[value, 5.0]]);
    }
}

#[test]
fn a_column_whose_numbers_start_late_is_a_feature() {
    let table = read(format!("a,b,c\n{}1,2,3\n", "1,,3\n".repeat(2000))).unwrap();
    assert_eq!((rows(&table)[2000].clone(), table.missing), (vec![1.0, 2.0, 3.0], 2000));
    assert_eq!(table.feature_names.unwrap(), ["a", "b", "c"]);
}

#[test]
fn values_that_32_bits_would_blur_get_64() {
    for text in ["1700000000.25,1\n1700000000.5,2\n", "1e300,1\n2e300,2\n", "1e-300,1\n2e-300,2\n"] {
        let expected: Vec<f64> = text.split([',', '\n']).filter_map(|cell| cell.parse().ok()).collect();
        assert_eq!(rows(&read(text).unwrap()).concat(), expected);
    }
    assert_eq!(read("0.1,1000.7\n0.3,1000.7\n").unwrap().features.bytes(), 16);
}

#[test]
fn totals_and_units_are_pointed_out() {
    assert!(read("a,b\n1,39.1 mm\n2,40 mm\n").unwrap().notes[0].contains("\"39.1 mm\""));
    assert!(read(format!("{CLEAN}Total,-1.5,6.25\n")).unwrap().notes[0].contains("\"Total\""));
}

#[test]
fn only_like_tables_stack() {
    let table = read_with(&[CLEAN.as_bytes(), b"name;a;b\nCy;5;6\n"], None, 999).unwrap();
    assert_eq!(rows(&table), [[1.5, 2.0], [-3.0, 4.25], [5.0, 6.0]]);
    assert_eq!(table.ids.unwrap().values, ["Ann", "José", "Cy"]);
    assert!(table.labels.unwrap().values.iter().map(|path| path.chars().last().unwrap()).eq(['0', '0', '1']));
    assert_refused(read_with(&[CLEAN.as_bytes(), b"name,b,a\nCy,5,6\n"], None, 999), "has the feature \"b\" where");
}

#[test]
fn long_json_keeps_its_rows_and_names_in_order() {
    const ROWS: usize = 9000;
    // A value may span lines, the members may come in any order, and a name may be spelled with an escape.
    let object = |row: usize, gap: &str| match row % 3 {
        0 => format!(r#"{{"width": {row}.5,{gap}"height": -{row}.25}}"#),
        _ => format!(r#"{{"h\u0065ight": -{row}.25,{gap}"width": {row}.5}}"#),
    };
    let all = |gap: &str| (0..ROWS).map(|row| object(row, gap)).collect::<Vec<_>>();
    let expected: Vec<Vec<f64>> = (0..ROWS).map(|row| vec![row as f64 + 0.5, -0.25 - row as f64]).collect();
    for text in [all(" ").join("\n"), all("\n\n\n").join(" "), format!("[{}]", all(" ").join(",\n"))] {
        let table = read(&text).unwrap();
        assert!(rows(&table) == expected && table.feature_names.unwrap() == ["width", "height"]);
        let bad = text.replace(" 8000.5", r#" "x""#).replace(" 8999.5", r#" "y""#);
        assert_refused(read(&bad), "row 8001, column 1");
        assert_eq!(
            rows(&read_as(&bad, &ReadOptions { first: Some(8000), ..ReadOptions::default() }).unwrap()),
            expected[..8000]
        );
    }
    assert_refused(read(all(" ").join("\n").replace(" 8000.5", " oops")), "line 8001");
}

#[test]
fn json_rows_that_depart_from_the_first_are_read_in_full() {
    let line = |row: usize| match row {
        1500 => r#"{"name": "a\"b", "size": null, "tags": [1.5,-2e1]}"#.into(),
        1600 => r#"{"name": null, "size": "7", "tags": null}"#.into(),
        1700 => r#"{"name": "x", "size": 1, "tags": [1, 2], "late": "here"}"#.into(),
        _ => format!(r#"{{"name": "n{row}", "size": {row}, "tags": [{row}.25, -1]}}"#),
    };
    let options = ReadOptions { columns: vec!["size".into(), "tags".into()], ..ReadOptions::default() };
    for count in [1650, 2000] {
        let text = (0..count).map(line).collect::<Vec<_>>().join("\r\n");
        let table = read_as(&text, &options).unwrap();
        let found = [1499, 1500, 1600].map(|row| rows(&table)[row].clone());
        assert_eq!(format!("{found:?}"), "[[1499.0, 1499.25, -1.0], [NaN, 1.5, -20.0], [7.0, NaN, NaN]]");
        let columns: Vec<_> = table.text().map(|column| &column.values).collect();
        assert_eq!(columns[0].select([1499, 1500, 1600]), ["n1499", "a\"b", ""]);
        assert_eq!(columns.get(1).map(|late| &late[1700]), (count > 1700).then_some("here"));
        assert_refused(read_as(text.replace("[1400.25, -1]", "[1, 2, 3]"), &options), "row 1401");
        assert_refused(read_as(text.replace("[1400.25, -1]}", "[1, 2]} x"), &options), "line 1401");
    }
}
