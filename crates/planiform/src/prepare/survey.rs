//! What one pass over blocks of rows can learn for their preparation.

use ndarray::{Array2, ArrayView2, Axis};
use planiform_core::{Element, Features, Numbers, Origin, Result, Watcher, ensure, random, with_array};
use rayon::prelude::*;

use super::scaling::{mean_and_deviation, present};
use super::{KeptRows, Preparation, Recipe, Scale, Scaling, kept};

/// The most values in the sample, and the most of the memory limit that it takes.
const SAMPLED_VALUES: u64 = 1 << 21;
const SHARE_OF_LIMIT: u64 = 32;
const FEWEST_SAMPLED_ROWS: usize = 16;
/// Values whose columns are measured together, while they are in cache.
const PIECE: usize = 1 << 17;

/// Counts, means and deviations are those of all rows. Medians and quartiles are those of a sample.
pub(super) struct Survey<'a> {
    preparation: &'a Preparation,
    origin: Origin,
    recipe: Recipe,
    kept: KeptRows,
    gaps: Vec<usize>,
    /// Empty unless the columns may be standardised.
    moments: Vec<Moments>,
    /// The rows whose lot is at most the bar, which is halved whenever they are too many.
    sample: Vec<(u32, Vec<f64>)>,
    bar: u32,
    /// A value of each column, for one that has none in the sample.
    firsts: Vec<f64>,
}

impl<'a> Survey<'a> {
    /// The `first` block settles the steps that learn nothing.
    pub(super) fn new(preparation: &'a Preparation, first: &Features, origin: Origin) -> Result<Self> {
        let steps = preparation.clone().scale(Scale::None).watcher(Watcher::default()).steps(first, origin)?;
        let columns = first.dim().1;
        let may_standardise =
            preparation.scale == Scale::Standard || (preparation.scale == Scale::Auto && origin == Origin::Table);
        Ok(Self {
            preparation,
            origin,
            recipe: Recipe::unfitted(first, steps),
            kept: KeptRows::all(0),
            gaps: vec![0; columns],
            moments: vec![Moments::default(); if may_standardise { columns } else { 0 }],
            sample: Vec::new(),
            bar: u32::MAX,
            firsts: vec![f64::NAN; columns],
        })
    }

    pub(super) fn add(&mut self, block: Features, origin: Origin) -> Result<()> {
        let (columns, others) = (block.dim().1, self.recipe.columns);
        ensure!(columns == others, "a block has {columns} columns and those before it have {others}");
        if self.origin == Origin::Array {
            self.origin = origin;
        }
        let mut block = Features::Dense(block.into_dense());
        self.recipe.is_wide |= matches!(block, Features::Dense(Numbers::F64(_)));
        let (kept, gaps) = kept::drop_empty(&mut block);
        self.gaps.iter_mut().zip(gaps).for_each(|(all, more)| *all += more);
        self.recipe.transform_values(&mut block)?;
        with_array!(block.into_dense(), rows => {
            self.measure(rows.view());
            self.draw(rows.view());
        });
        self.kept.append(&kept);
        Ok(())
    }

    fn measure<T: Element>(&mut self, rows: ArrayView2<T>) {
        for (column, first) in self.firsts.iter_mut().enumerate().filter(|(_, first)| first.is_nan()) {
            *first = rows.column(column).iter().map(|&value| value.into()).find(|it| !it.is_nan()).unwrap_or(f64::NAN);
        }
        let columns = self.moments.len();
        let pieces: Vec<_> = rows.axis_chunks_iter(Axis(0), (PIECE / rows.ncols().max(1)).max(64)).collect();
        let measure = |piece| Vec::from_iter((0..columns).map(|column| Moments::of(&present(piece, column))));
        for piece in pieces.into_par_iter().map(measure).collect::<Vec<_>>() {
            self.moments.iter_mut().zip(piece).for_each(|(all, more)| all.merge(more));
        }
    }

    fn draw<T: Element>(&mut self, rows: ArrayView2<T>) {
        let Preparation { max_memory, seed, .. } = *self.preparation;
        let values = max_memory.map_or(SAMPLED_VALUES, |limit| SAMPLED_VALUES.min(limit / SHARE_OF_LIMIT / 8));
        let most = (values as usize / (rows.ncols() + 6)).max(FEWEST_SAMPLED_ROWS);
        for (number, row) in (self.kept.len()..).zip(rows.rows()) {
            let lot = random::below(u32::MAX as usize, &mut random::stream(seed, "survey", number));
            if lot <= self.bar {
                self.sample.push((lot, row.iter().map(|&value| value.into()).collect()));
            }
            if self.sample.len() > most {
                self.bar /= 2;
                self.sample.retain(|(lot, _)| *lot <= self.bar);
            }
        }
    }

    /// Makes and reports the choices that [`Preparation::fit`] would.
    pub(super) fn finish(self) -> Result<(Recipe, KeptRows)> {
        let Self { preparation, origin, mut recipe, kept, gaps, moments, sample, firsts, .. } = self;
        ensure!(!kept.is_empty(), "no row of the input has a feature value");
        let value = |(row, column): (usize, usize)| sample.get(row).map_or(f64::NAN, |(_, row)| row[column]);
        let mut rows = Array2::from_shape_fn((sample.len().max(1), recipe.columns), value);
        for (mut column, first) in rows.columns_mut().into_iter().zip(firsts) {
            if column.iter().all(|value| value.is_nan()) {
                column[0] = first;
            }
        }
        let (count, sample) = (rows.nrows(), Features::Dense(Numbers::F64(rows)));
        let settled = preparation.clone().log_normalise(recipe.log_normalise).cofactor(recipe.cofactor.unwrap_or(0.0));
        let scale = settled.steps(&sample, origin)?.scale;
        recipe.scaling = match scale {
            Scale::Standard => Some(Scaling::new(moments.iter().map(|column| (column.mean, column.deviation)).unzip())),
            _ => Scaling::fit(&sample, scale),
        };
        recipe.fills = preparation.fills(&sample, origin, &gaps);
        preparation.report_gaps(&kept, &gaps)?;
        let fills_gaps = !recipe.fills.is_empty() && gaps.iter().any(|&count| count > 0);
        if count < kept.len() && (fills_gaps || scale == Scale::Robust) {
            preparation.watcher.note(&format!("medians and quartiles are those of a sample of {count} rows"));
        }
        Ok((recipe, kept))
    }
}

/// Of the values that a column has.
#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    mean: f64,
    deviation: f64,
}

impl Moments {
    fn of(values: &[f64]) -> Self {
        let (mean, deviation) = mean_and_deviation(values);
        Self { count: values.len() as f64, mean, deviation }
    }

    /// No square is formed, so none overflows.
    fn merge(&mut self, other: Self) {
        let (count, gap) = (self.count + other.count, other.mean - self.mean);
        if other.count > 0.0 {
            let (own, share) = (self.count / count, other.count / count);
            let within = (self.deviation * own.sqrt()).hypot(other.deviation * share.sqrt());
            *self = Self { count, mean: self.mean + share * gap, deviation: within.hypot(gap * (own * share).sqrt()) };
        }
    }
}
