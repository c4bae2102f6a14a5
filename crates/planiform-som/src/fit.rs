//! From rows to a finished map in one call.

use ndarray::{Array2, ArrayView2};
use planiform_core::{Element, Grid, Matrix, Result, ensure};

use crate::codebook::Codebook;
use crate::placement::{Placement, table};
use crate::settings::{Rule, Som};
use crate::start::Seen;
use crate::{online, start};

/// A trained map, and where its own rows fall on it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Map {
    /// The grid and its weights.
    pub codebook: Codebook,
    /// Each row's best unit and distance, the hits, and the two errors.
    pub placement: Placement,
    /// Each unit's cluster, if clusters were asked for.
    pub clusters: Option<Vec<u32>>,
}

impl Map {
    /// The cluster of a row's best unit, if there are both.
    pub fn cluster_of_row(&self, row: usize) -> Option<u32> {
        Some(self.clusters.as_ref()?[self.placement.unit(row)?])
    }

    /// For each cluster, the mean of its units' `values`, each unit counting as often as it has hits. Of the codebook's
    /// weights, these are the clusters' centres.
    pub fn cluster_means(&self, values: ArrayView2<f64>) -> Result<Array2<f64>> {
        let (clusters, hits) = (self.clusters.as_deref().unwrap_or_default(), self.placement.hits());
        ensure!(!clusters.is_empty(), "the map has no clusters; ask for some");
        let (rows, units) = (values.nrows(), hits.len());
        ensure!(rows == units, "there are {rows} rows of values for {units} units; give one for each");
        let count = clusters.iter().max().map_or(0, |&last| last as usize + 1);
        let (mut sums, mut sizes) = (Array2::zeros((count, values.ncols())), Array2::<f64>::zeros((count, 1)));
        for ((&cluster, hits), values) in clusters.iter().zip(hits).zip(values.rows()) {
            sums.row_mut(cluster as usize).scaled_add(hits as f64, &values);
            sizes[[cluster as usize, 0]] += hits as f64;
        }
        Ok(sums / sizes)
    }

    /// For each row: its best unit's column, row and layer, as far as the grid has them, its distance to that unit,
    /// and its cluster if there are any. A row without a value is all NaN.
    pub fn row_table(&self) -> Array2<f32> {
        self.placement.table(self.clusters.as_deref())
    }

    /// For each unit: its column, row and layer, its hits, its height in the U-matrix, and its cluster likewise.
    pub fn unit_table(&self) -> Array2<f32> {
        let (hits, heights) = (self.placement.hits(), self.codebook.u_matrix());
        let line = |unit: usize| Some((unit, [hits[unit] as f32, heights[unit]]));
        table(&self.codebook.grid, self.clusters.as_deref(), hits.len(), line)
    }
}

impl Som {
    /// Trains a map on `rows`, in which a NaN is a missing cell, and places them on it.
    pub fn fit<T: Element>(&self, rows: ArrayView2<T>) -> Result<Map> {
        self.check()?;
        let (matrix, watcher) = (Matrix::with_gaps(rows, "the input")?, &self.watcher);
        let mut codebook = start::codebook(self, &Seen::all(&matrix))?;
        self.announce(&codebook.grid, matrix.rows());
        self.note_outliers(codebook.space.count_outlying(&matrix));
        match self.rule {
            Rule::Batch => {
                let mut run = self.resume(codebook, 0)?;
                run.finish(matrix.rows(), |run, sums| run.add_checked(&matrix, sums))?;
                codebook = run.into_codebook();
            }
            Rule::Online => online::train(self, &mut codebook, &matrix)?,
        }
        watcher.stage("placing rows", matrix.rows());
        let placement = Placement::new(&codebook, &matrix, watcher)?;
        self.map(codebook, placement)
    }

    /// The map of a trained codebook and the placement of its rows, with the clusters that were asked for.
    pub fn map(&self, codebook: Codebook, placement: Placement) -> Result<Map> {
        let cluster = |count| codebook.clusters(&placement.hits(), count, &self.watcher);
        Ok(Map { clusters: self.clusters.map(cluster).transpose()?, codebook, placement })
    }

    pub(crate) fn announce(&self, grid: &Grid, rows: usize) {
        if self.sides.is_none() {
            self.watcher.note(&format!("using a grid of {grid} units for {rows} rows"));
        }
        let radii = self.radii(grid);
        self.watcher.detail(&format!("the radius falls from {:.2} to {:.2}", radii.first, radii.last));
    }

    pub(crate) fn note_outliers(&self, outliers: usize) {
        if outliers > 0 {
            self.watcher.note(&format!(
                "{outliers} rows lie over 100 times farther out than most; training draws them in to that limit \
                 (--keep-outliers does not)"
            ));
        }
    }
}
