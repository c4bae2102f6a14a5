use planiform_io::{ReadOptions, Role};

use crate::{assert_refused, read, read_as, rows};

/// The role of a column of 30 cells beside a measurement.
fn role_of(name: &str, cell: impl Fn(usize) -> String) -> Role {
    let lines: String = (0..30).map(|row| format!("{},{}\n", row as f64 * 0.37, cell(row))).collect();
    read(format!("size,{name}\n{lines}")).unwrap().columns[1].role
}

#[test]
fn names_set_whole_numbers_apart() {
    for (role, names) in [
        (Role::Label, &["Class", "target", "cell_type", "ClusterLabel", "digit"][..]),
        (Role::Id, &["id", "CustomerID", "cell_id", "Sample Number", "Unnamed: 0", "No."]),
        (Role::Carried, &["Year", "zip code", "order_date", "month"]),
        (Role::Feature, &["number of rooms", "refractive index", "years_employed", "acid", "Time", "sample size"]),
    ] {
        for name in names {
            assert_eq!(role_of(name, |row| (row * 7 % 11).to_string()), role, "{name}");
        }
    }
}

#[test]
fn a_verdict_is_the_label_and_never_shapes_the_map() {
    for no in ["0", "False"] {
        let table = read(format!("type,amount,isFraud,isFlaggedFraud\ncash,1.5,{no},0\ncard,2.5,{no},1\n")).unwrap();
        assert_eq!(rows(&table), [[1.5], [2.5]]);
        assert_eq!(table.labels.unwrap().name, "isFraud");
    }
    assert_eq!(role_of("days_since_fraud", |row| (row * 7 % 11).to_string()), Role::Feature);
}

#[test]
fn values_set_columns_of_any_name_apart() {
    assert_eq!(role_of("v", |row| (row + 1).to_string()), Role::Id);
    assert_eq!(role_of("v", |row| format!("{:03}", row * 7)), Role::Id);
    assert_eq!(role_of("v", |row| (1990 + row % 4).to_string()), Role::Carried);
    assert_eq!(role_of("v", |row| (2024_0101 + row % 9).to_string()), Role::Carried);
    assert_eq!(role_of("v", |row| ["cat", "dog"][row % 2].into()), Role::Label);
    assert_eq!(role_of("v", |row| (1700 + row * 31).to_string()), Role::Feature);
    assert_eq!(role_of("group", |row| format!("{row}.5")), Role::Feature);
}

#[test]
fn an_index_is_no_feature_however_its_header_is_written() {
    for header in [",cell_id,width,Class", "cell_id,width,Class", "Unnamed: 0,CellId,width,target"] {
        let table = read(format!("{header}\n0,007,1.5,1\n1,008,2.5,0\n")).unwrap();
        assert_eq!(rows(&table), [[1.5], [2.5]]);
        assert!(table.text().any(|column| column.values == ["007", "008"]));
        assert_eq!(table.labels.unwrap().values, ["1", "0"]);
    }
}

#[test]
fn a_choice_that_cannot_work_is_refused() {
    let with = |columns: &[&str], exclude: &[&str]| {
        let [columns, exclude] = [columns, exclude].map(|names| names.iter().map(ToString::to_string).collect());
        read_as("name,a\nAnn,1\n", &ReadOptions { columns, exclude, ..ReadOptions::default() })
    };
    assert_refused(with(&["name"], &[]), "line 2, column 1");
    assert_refused(with(&["1-3"], &[]), "there is no column \"1-3\"");
    assert_refused(with(&[], &["A"]), "no column of numbers is left");
}
