//! Several inputs, or the blocks of one, as one table.

use std::path::{Path, PathBuf};

use ndarray::{Array2, Axis};
use planiform_core::{Features, Numbers, Origin};

use crate::error::{Problem, quoted};
use crate::table::{Column, Role, Table, TextColumn, name_by_position};

/// The column that names each row's file.
pub(crate) const SOURCE: &str = "source";

/// What the tables so far mean for the next.
#[derive(Default)]
pub(crate) struct Stack {
    /// The first file, and its outline.
    first: Option<(PathBuf, Vec<String>)>,
    /// The first file's columns.
    pub(crate) columns: Vec<Column>,
    notes: Vec<String>,
    pub(crate) rows: usize,
    pub(crate) bytes: u64,
}

impl Stack {
    /// Refuses a table unlike the first, and leaves it only the notes that are news.
    pub(crate) fn admit(&mut self, table: &mut Table, path: &Path) -> Result<(), Problem> {
        let found = outline(table);
        let (first_path, expected) = self.first.get_or_insert_with(|| {
            self.columns = table.columns.clone();
            (path.into(), found.clone())
        });
        if let Some(at) = (0..expected.len().max(found.len())).find(|&at| expected.get(at) != found.get(at)) {
            let shown = |parts: &[String]| parts.get(at).cloned().unwrap_or("no more columns".into());
            return Err(Problem::Unusable(format!(
                "it has {} where {} has {}; only files with like columns can be stacked",
                shown(&found),
                first_path.display(),
                shown(expected)
            )));
        }
        table.notes.retain(|note| !self.notes.contains(note));
        if path == first_path {
            self.notes.extend_from_slice(&table.notes);
        } else {
            table.notes.iter_mut().for_each(|note| *note = format!("{}: {note}", path.display()));
        }
        (self.rows, self.bytes) = (self.rows + table.features.dim().0, self.bytes + table.bytes());
        Ok(())
    }
}

impl Table {
    /// Takes in the text, the notes and the count of gaps of the block that follows, and returns its features.
    pub fn append_text(&mut self, more: Self) -> Features {
        self.notes.extend(more.notes);
        self.missing += more.missing;
        if self.origin == Origin::Array && self.missing > 0 {
            self.origin = Origin::OneUnit;
        }
        for (column, more) in self.text_mut().zip(more.ids.into_iter().chain(more.labels).chain(more.carried)) {
            column.values.append(&more.values);
        }
        more.features
    }

    /// Hands over the features, and keeps their columns without a row.
    pub fn take_features(&mut self) -> Features {
        let nothing = Features::Dense(Numbers::F32(Array2::zeros((0, self.features.dim().1))));
        std::mem::replace(&mut self.features, nothing)
    }

    pub(crate) fn append(&mut self, more: Self) {
        let bottom = self.append_text(more);
        self.features = joined(self.take_features(), bottom);
    }
}

fn joined(top: Features, bottom: Features) -> Features {
    fn rows<T: Clone>(mut top: Array2<T>, bottom: Array2<T>) -> Array2<T> {
        top.append(Axis(0), bottom.view()).expect("the columns are alike");
        top
    }
    match (top, bottom) {
        (Features::Sparse(mut top), Features::Sparse(bottom)) => {
            (0..bottom.rows.len()).map(|row| bottom.rows.row(row)).for_each(|(ids, values)| top.rows.push(ids, values));
            Features::Sparse(top)
        }
        (top, bottom) => Features::Dense(match (top.into_dense(), bottom.into_dense()) {
            (Numbers::F32(top), Numbers::F32(bottom)) => Numbers::F32(rows(top, bottom)),
            (top, bottom) => Numbers::F64(rows(top.into_f64(), bottom.into_f64())),
        }),
    }
}

/// All that must agree between stacked tables, as a message would give it.
fn outline(table: &Table) -> Vec<String> {
    let count = table.features.dim().1;
    let kind = match (table.origin, &table.features) {
        (Origin::RawEvents { cofactor }, _) => format!("raw events (for a cofactor of {cofactor})"),
        (_, Features::Sparse(_)) => "sparse rows".into(),
        _ => "plain numbers".into(),
    };
    let features = table.feature_names.clone().unwrap_or_else(|| (0..count).map(name_by_position).collect());
    let text = |role: &str, column: &TextColumn| format!("the {role} {}", quoted(&column.name));
    ([kind, format!("{count} features")].into_iter())
        .chain(features.iter().map(|name| format!("the feature {name:?}")))
        .chain(table.ids.iter().map(|column| text("ids", column)))
        .chain(table.labels.iter().map(|column| text("labels", column)))
        .chain(table.carried.iter().map(|column| text("carried column", column)))
        .collect()
}

/// Adds the column of sources. It gives the labels if nothing else does.
pub(crate) fn name_source(table: &mut Table, path: &Path, as_labels: bool) {
    let values = std::iter::repeat_n(&path.display().to_string(), table.features.dim().0).collect();
    let role = if as_labels || table.labels.is_none() { Role::Label } else { Role::Carried };
    table.add(role, "each row's file", TextColumn { name: SOURCE.into(), values });
}
