//! The settings of a self-organizing map, and the choices that follow from them.

use ndarray::Array2;
use planiform_core::{Grid, Lattice, Metric, Result, Watcher, ensure, ensure_positive, random};

/// A grid of the default size has no more units than this, nor a side more than this many times another.
pub(crate) const MOST_DEFAULT_UNITS: f64 = 4096.0;
const MOST_ELONGATION: f64 = 2.0;

/// How the units learn.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Rule {
    /// Once an epoch, each unit becomes the mean of all rows, weighted by how near their best units are to it.
    #[default]
    Batch,
    /// Kohonen's rule: rows are drawn one at a time, and each pulls its best unit and those around it.
    Online,
}

/// How much a unit learns from the rows of another.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Neighbourhood {
    /// A bell whose standard deviation is the radius.
    #[default]
    Gaussian,
    /// Fully within the radius, and not at all beyond it.
    Bubble,
}

impl Neighbourhood {
    /// The weight between units whose squared distance is `square`.
    pub(crate) fn weight(self, square: f64, radius: f64) -> f64 {
        // Beyond this exponent the weights, and their products, would soon be subnormal and slow.
        const LEAST_EXPONENT: f64 = -70.0;
        match self {
            Self::Gaussian => {
                Some(-0.5 * square / (radius * radius)).filter(|&x| x > LEAST_EXPONENT).map_or(0.0, f64::exp)
            }
            // Hexagons at exactly the radius are inside, however their distance was rounded.
            Self::Bubble => f64::from(square <= radius * radius * (1.0 + 1e-6)),
        }
    }
}

/// The units' weights before training.
#[derive(Debug, Clone, Default)]
pub enum Init {
    /// Evenly spread along the leading principal axes, so that the map starts in order.
    #[default]
    Pca,
    /// Rows drawn at random.
    Sample,
    /// The caller's own: one unit a row, x fastest.
    Given(Array2<f64>),
}

planiform_core::settings! {
    /// The settings of a self-organizing map.
    pub struct Som {
        /// The dimensions of a grid whose sides are not given: 1, 2 or 3.
        dims: usize = 2,
        /// Squares or hexagons.
        lattice: Lattice = Lattice::default(),
        /// Joins each edge to its opposite, so that no unit lies at a border.
        toroidal: bool = false,
        /// Batch or online.
        rule: Rule = Rule::default(),
        /// Passes over the rows. More shrink the radius more gently, which lowers both errors a little.
        epochs: usize = 10,
        /// The shape of a unit's pull on those around it.
        neighbourhood: Neighbourhood = Neighbourhood::default(),
        /// The online rule's first learning rate. It falls geometrically to a fiftieth of that.
        learning_rate: f32 = 0.5,
        /// The weights before training.
        init: Init = Init::default(),
        /// Euclidean or cosine. Under cosine the units have unit length.
        metric: Metric = Metric::default(),
        /// Trains on a value that lies over 100 times farther out than nine rows in ten as if it lay at that limit,
        /// so that a few wild rows cannot drag the whole map away. Their distances are still the true ones.
        draw_in_outliers: bool = true,
        /// Seeds the start, and the online rule's draws.
        seed: u64 = random::DEFAULT_SEED,
        /// Receives progress, and can cancel.
        watcher: Watcher = Watcher::default(),
    }
    auto {
        /// Units along x, y and z. By default there are about 5√rows of them, at most 4,096, on a grid whose
        /// proportions follow the rows' principal axes.
        sides: Vec<usize>,
        /// The neighbourhood's first radius, in units: by default a quarter of the longest side, or half for a bubble.
        radius: f32,
        /// Its last radius. A larger one gives a smoother map: less topographic error, more quantisation error.
        final_radius: f32,
        /// The online rule's draws: by default, epochs times rows.
        steps: usize,
        /// Groups the units into this many clusters.
        clusters: usize,
    }
}

/// A value that falls by equal factors.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Decay {
    pub(crate) first: f64,
    pub(crate) last: f64,
}

impl Decay {
    pub(crate) fn at(self, step: usize, steps: usize) -> f64 {
        self.first * (self.last / self.first).powf(step as f64 / (steps.max(2) - 1) as f64)
    }
}

impl Som {
    /// Refuses settings that no input can work with.
    pub fn check(&self) -> Result<()> {
        let (dims, rate) = (self.dims, self.learning_rate);
        ensure!((1..=3).contains(&dims), "a grid of {dims} dimensions was asked for; it can have 1, 2 or 3");
        ensure!(
            matches!(self.metric, Metric::Euclidean | Metric::Cosine),
            "a self-organizing map cannot use the {:?} metric; choose Euclidean or cosine",
            self.metric
        );
        ensure!(self.epochs > 0 && self.steps != Some(0), "0 epochs or steps would train nothing; ask for at least 1");
        ensure!(
            self.steps.is_none() || self.rule == Rule::Online,
            "steps belong to the online rule; give epochs instead"
        );
        ensure!(rate > 0.0 && rate <= 1.0, "the learning rate is {rate}; it must be above 0 and at most 1");
        self.radius.map_or(Ok(()), |radius| ensure_positive("the radius", radius))?;
        self.final_radius.map_or(Ok(()), |radius| ensure_positive("the final radius", radius))?;
        if let (Some(first), Some(last)) = (self.radius, self.final_radius) {
            ensure!(last <= first, "the final radius is {last}; it must be at most the first, {first}");
        }
        ensure!(self.clusters != Some(0), "0 clusters were asked for; ask for at least 1");
        ensure!(
            self.sides.is_some() || !matches!(self.init, Init::Given(_)),
            "a given start fits only one grid; give its sides too"
        );
        self.given_grid()?.map_or(Ok(()), |grid| self.check_clusters(&grid))
    }

    pub(crate) fn check_batch(&self) -> Result<()> {
        self.check()?;
        ensure!(
            self.rule == Rule::Batch,
            "the online rule draws from all rows at once, and these come in blocks; use the batch rule"
        );
        Ok(())
    }

    pub(crate) fn check_clusters(&self, grid: &Grid) -> Result<()> {
        let (clusters, units) = (self.clusters.unwrap_or(1), grid.units());
        ensure!(
            clusters <= units,
            "{clusters} clusters were asked for and the grid {grid} has {units} units; ask for fewer, or a larger grid"
        );
        Ok(())
    }

    pub(crate) fn given_grid(&self) -> Result<Option<Grid>> {
        self.sides.as_ref().map(|sides| Grid::new(sides, self.lattice, self.toroidal)).transpose()
    }

    /// The number of units for `rows` rows: exact if the sides are given, and otherwise close.
    pub fn units(&self, rows: usize) -> f64 {
        let rows = rows as f64;
        let usual = (5.0 * rows.sqrt()).min(rows).min(MOST_DEFAULT_UNITS);
        self.sides.as_ref().map_or(usual, |sides| sides.iter().map(|&side| side as f64).product())
    }

    /// The grid for rows with these standard deviations along their first three principal axes.
    pub(crate) fn default_grid(&self, rows: usize, deviations: [f64; 3]) -> Result<Grid> {
        let spacing = Grid::new(&[1], self.lattice, false)?.spacing();
        let share = |axis: usize| (deviations[axis] / deviations[0]).max(MOST_ELONGATION.recip()) / spacing[axis];
        let shares: Vec<f64> = (0..self.dims).map(share).collect();
        let scale = (self.units(rows) / shares.iter().product::<f64>()).powf((self.dims as f64).recip());
        let mut sides: Vec<usize> = shares.iter().map(|share| ((share * scale).round() as usize).max(1)).collect();
        if self.toroidal && self.lattice == Lattice::Hexagonal && self.dims > 1 {
            sides[1] = sides[1].next_multiple_of(2);
        }
        let others: usize = sides[1..].iter().product();
        sides[0] = sides[0].min(MOST_DEFAULT_UNITS as usize / others);
        Grid::new(&sides, self.lattice, self.toroidal)
    }

    pub(crate) fn radii(&self, grid: &Grid) -> Decay {
        let longest = grid.sides().into_iter().max().unwrap_or(1) as f64;
        let (first, last) = match self.neighbourhood {
            Neighbourhood::Gaussian => (longest / 4.0, std::f64::consts::FRAC_1_SQRT_2),
            Neighbourhood::Bubble => (longest / 2.0, 1.0),
        };
        let last = self.final_radius.map_or(last, f64::from);
        let first = self.radius.map_or(first.max(last), f64::from);
        Decay { first, last: last.min(first) }
    }
}
