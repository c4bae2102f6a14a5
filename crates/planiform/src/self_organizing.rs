//! A self-organizing map as a [`Job`].

use ndarray::{Array2, ArrayView2};
use planiform_core::{Element, InMemory, Result};
use planiform_som::{Codebook, Map, Som};

use crate::{Job, Recipe, Shape, fingerprint};

/// Bytes for each weight: the codebook, its panels, the sums and counts of gaps in 64 bits, and the result.
const WEIGHT: f64 = 36.0;
/// Bytes for each unit and thread: the sums being spread over the grid, and the bounds of a block of rows.
const UNIT: f64 = 700.0;
/// Bytes for each row: its unit, its distance, and its line of results.
const ROW: f64 = 20.0;

/// The bytes that it takes, beside the input, to train `som` on `fitted` rows and to place `placed`.
pub(crate) fn bytes(som: &Som, fitted: usize, placed: usize, columns: usize) -> f64 {
    som.units(fitted) * (WEIGHT * columns as f64 + UNIT * rayon::current_num_threads() as f64) + ROW * placed as f64
}

impl Job {
    /// Trains `som` on `rows`, in which a NaN is a missing cell, if that fits in memory.
    pub fn self_organize<T: Element>(&self, som: &Som, rows: ArrayView2<T>) -> Result<Map> {
        self.route_self_organizing(som, Shape::of(rows))?;
        if self.sample_size(rows.nrows()).is_some() {
            return self.self_organize_blocks(som, &mut InMemory(rows));
        }
        fingerprint::begin(&som.watcher, som, &rows.into())?;
        som.fit(rows)
    }
}

impl Recipe {
    /// The weights of a codebook that was trained on this recipe's rows, with any scaling of the columns undone.
    ///
    /// Principal components and directions have no such way back, and stay as they are.
    pub fn unscaled_weights(&self, codebook: &Codebook) -> Array2<f64> {
        let mut weights = codebook.weights();
        if let Some(scaling) = self.scaling.as_ref().filter(|_| self.axes.is_none() && !self.metric.is_angular()) {
            for ((mut column, centre), spread) in
                weights.columns_mut().into_iter().zip(&scaling.centres).zip(&scaling.spreads)
            {
                column.mapv_inplace(|weight| weight * spread + centre);
            }
        }
        weights
    }
}
