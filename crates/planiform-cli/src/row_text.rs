//! The ids, labels and carried columns that go with the rows.

use planiform::{Dataset, KeptRows, Labels};
use planiform_io::TextColumn;

use crate::results::RECALL;

/// The text that goes with the rows into the results. It has a value for each row of the input.
#[derive(Default)]
pub(crate) struct RowText {
    pub(crate) ids: Option<TextColumn>,
    pub(crate) labels: Option<TextColumn>,
    pub(crate) carried: Vec<TextColumn>,
    /// The rows that have numbers.
    pub(crate) kept: KeptRows,
}

impl RowText {
    pub(crate) fn columns(&self) -> Vec<&TextColumn> {
        self.ids.iter().chain(&self.labels).chain(&self.carried).collect()
    }

    /// This text with the `table` of the kept rows.
    pub(crate) fn dataset<'a, T>(
        &'a self,
        table: Option<planiform::Table<'a, T>>,
        names: Option<&'a [String]>,
    ) -> Dataset<'a, T> {
        let borrow = |column: &'a TextColumn| Labels { title: &column.name, values: &column.values };
        Dataset {
            table,
            kept: Some(&self.kept),
            nearest: None,
            feature_names: names,
            ids: self.ids.as_ref().map(borrow),
            labels: self.labels.as_ref().map(borrow),
            carried: self.carried.iter().map(borrow).collect(),
        }
    }

    /// Adds the text of a map of these rows, but for columns that are here already.
    pub(crate) fn add_from_map(&mut self, map: Self) {
        let known: Vec<String> = self.columns().iter().map(|column| column.name.clone()).collect();
        let is_new = |column: &TextColumn| !known.contains(&column.name) && column.name != RECALL;
        for (own, column) in [(&mut self.ids, map.ids), (&mut self.labels, map.labels)] {
            match own {
                None => *own = column,
                Some(_) => self.carried.extend(column.filter(is_new)),
            }
        }
        self.carried.extend(map.carried.into_iter().filter(is_new));
        let promoted: Vec<String> = self.ids.iter().chain(&self.labels).map(|column| column.name.clone()).collect();
        self.carried.retain(|column| !promoted.contains(&column.name));
    }
}
