//! Principal components in the place of wide rows, before a neighbour search.

use ndarray::Array2;
use planiform_core::{Element, Metric, Result, Table};

use crate::{Axes, Pca};

impl Pca {
    /// The scores that stand for `table`, between which the metric is Euclidean. There are none if the table is not
    /// rows wider than `dims`, if `dims` is 0, or under the Manhattan metric, which no rotation keeps.
    pub fn reduce<T: Element>(&self, table: Option<Table<T>>) -> Result<Option<Array2<f32>>> {
        Ok(self.reduction(table)?.map(|(_, scores)| scores))
    }

    /// The same scores, with the axes that give them.
    pub fn reduction<T: Element>(&self, table: Option<Table<T>>) -> Result<Option<(Axes, Array2<f32>)>> {
        let Some(Table::Rows(rows)) = table else { return Ok(None) };
        // Rows no more numerous than the axes would only be rotated.
        if self.dims == 0 || self.dims >= rows.ncols().min(rows.nrows()) || self.metric == Metric::Manhattan {
            return Ok(None);
        }
        let axes = self.fit(rows)?;
        let kept = 100.0 * axes.variance_shares().iter().sum::<f64>();
        self.watcher.note(&format!("using {} principal components, which keep {kept:.1}% of the variance", self.dims));
        axes.transform(rows).map(|scores| Some((axes, scores)))
    }
}
