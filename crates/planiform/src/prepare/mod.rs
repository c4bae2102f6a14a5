//! From the numbers in a file to rows that a method can take.

mod counts;
mod kept;
mod recipe;
mod scaling;
mod stream;
mod survey;
mod units;

use planiform_core::{Error, Features, Metric, Numbers, Origin, Result, Watcher, ensure, random, with_array};
use planiform_eigen::Pca;

pub use self::kept::KeptRows;
pub use self::recipe::{Prepared, Recipe};
pub use self::scaling::{Scale, Scaling};
pub use self::stream::{Stream, Streamed, TakeFeatures};
use crate::Job;

/// The principal components that stand in for sparse rows, and for the genes of cells.
const USUAL_AXES: usize = 50;
/// Rounds of iteration for those of sparse rows. More only turn the last axes, which are noise, among their equals.
const SPARSE_ROUNDS: usize = 7;

/// What becomes of missing values in a row that has some other value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Gaps {
    /// Each gets its column's median.
    #[default]
    Fill,
    /// The same, and the recipe learns the medians of whole columns too, for rows that come later. An array, which
    /// can have no gaps, is spared that.
    FillNowAndLater,
    /// They stay NaN, for a method that skips them.
    Keep,
}

planiform_core::settings! {
    /// How rows are prepared. Each automatic step is resolved by [`steps`](Self::steps), and reported.
    ///
    /// ```
    /// use ndarray::array;
    /// use planiform::{Features, Numbers, Origin, Preparation};
    ///
    /// let age_and_income = array![[20.0, 3e4], [f64::NAN, f64::NAN], [40.0, f64::NAN], [60.0, 9e4]];
    /// let features = Features::Dense(Numbers::F64(age_and_income));
    /// let (recipe, prepared) = Preparation::default().fit(features, Origin::Table)?;
    /// assert_eq!((prepared.features.dim(), recipe.fills[1]), ((3, 2), 6e4));
    /// assert!(recipe.scaling.is_some());
    /// # Ok::<(), planiform::Error>(())
    /// ```
    pub struct Preparation {
        /// How columns are brought to one scale.
        scale: Scale = Scale::Auto,
        /// What becomes of missing values.
        gaps: Gaps = Gaps::Fill,
        /// Whether sparse rows and the genes of cells give way to principal components, as methods need.
        reduce: bool = true,
        /// Seeds those components.
        seed: u64 = random::DEFAULT_SEED,
        /// Hears of each step.
        watcher: Watcher = Watcher::default(),
    }
    auto {
        /// Brings each row to a total of 10,000 and takes log(1 + x): by default, if cells hold raw counts.
        log_normalise: bool,
        /// Takes arcsinh(x / cofactor), unless it is 0: by default, for a cytometer's raw events.
        cofactor: f64,
        /// What "near" means: by default cosine for embeddings, and Euclidean for the rest.
        metric: Metric,
        /// The number of components that `reduce` keeps: by default 50, and 0 keeps the columns.
        axes: usize,
        /// The bytes that the preparation may take.
        max_memory: u64,
    }
}

/// A [`Preparation`] with every automatic choice made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Steps {
    /// Whether rows are log-normalised.
    pub log_normalise: bool,
    /// The cofactor of the arcsinh, if there is one.
    pub cofactor: Option<f64>,
    /// Never [`Scale::Auto`].
    pub scale: Scale,
    /// The metric between the rows, before any components replace them.
    pub metric: Metric,
    /// The principal components that replace the columns, if any do.
    pub axes: Option<usize>,
}

impl Preparation {
    /// Makes and reports the automatic choices, and changes nothing.
    pub fn steps(&self, features: &Features, origin: Origin) -> Result<Steps> {
        let note = |message: &str| self.watcher.note(message);
        let log_normalise = self.log_normalise.unwrap_or_else(|| origin == Origin::Cells && counts::are_raw(features));
        if log_normalise {
            note("counts: each row is brought to a total of 10,000, then log(1 + x) (--log-normalise off keeps them)");
        }
        let usual = if let Origin::RawEvents { cofactor } = origin { cofactor } else { 0.0 };
        let cofactor = self.cofactor.unwrap_or(usual);
        ensure!(cofactor.is_finite() && cofactor >= 0.0, "the arcsinh's cofactor is {cofactor}; it must be above 0");
        let cofactor = Some(cofactor).filter(|&cofactor| cofactor > 0.0);
        if let Some(cofactor) = cofactor {
            note(&format!("values become arcsinh(x / {cofactor}) (--arcsinh off keeps them)"));
        }
        let may_be_mixed = origin == Origin::Table && !log_normalise && cofactor.is_none();
        let scale = match (self.scale, features) {
            (Scale::Auto, Features::Dense(numbers))
                if may_be_mixed && with_array!(numbers, rows => units::are_mixed(rows.view())) =>
            {
                note("the columns are in mixed units, so they are standardised (--scale none keeps them)");
                Scale::Standard
            }
            (Scale::Auto, _) => {
                self.watcher.detail("the columns are taken to share one unit, and are not scaled");
                Scale::None
            }
            (chosen, _) => chosen,
        };
        if self.metric.is_none() && origin == Origin::Vectors {
            note("the rows are embeddings, so the metric is cosine (--metric chooses another)");
        }
        let metric = self.metric.unwrap_or(if origin == Origin::Vectors { Metric::Cosine } else { Metric::Euclidean });
        let wants_axes = self.reduce && (origin == Origin::Cells || matches!(features, Features::Sparse(_)));
        let ((rows, columns), axes) = (features.dim(), self.axes.unwrap_or(USUAL_AXES));
        let has_axes =
            wants_axes && (1..columns).contains(&axes) && matches!(metric, Metric::Euclidean | Metric::Cosine);
        Ok(Steps { log_normalise, cofactor, scale, metric, axes: has_axes.then_some(axes.min(rows)) })
    }

    /// Prepares `features` in their own memory, and returns the recipe that does the same to other rows.
    pub fn fit(&self, mut features: Features, origin: Origin) -> Result<(Recipe, Prepared)> {
        let steps = self.steps(&features, origin)?;
        let job = Job::default().max_memory(self.max_memory);
        // Only a PCA can take sparse rows, and only under a metric that leaves zeros alone.
        let needs_zeros = if self.reduce { steps.axes.is_none() } else { steps.metric == Metric::Correlation };
        if let Features::Sparse(matrix) = &features
            && (needs_zeros || steps.scale == Scale::Robust)
        {
            let bytes = features.bytes() as f64 + 4.0 * matrix.rows.len() as f64 * matrix.columns as f64;
            job.admit_bytes(bytes, "keep the rows sparse with the Euclidean or cosine metric and no robust scaling")?;
            features = Features::Dense(features.into_dense());
        }

        let mut recipe = Recipe::unfitted(&features, steps);
        let (kept, gaps) = if origin == Origin::Array { kept::all(&features) } else { kept::drop_empty(&mut features) };
        ensure!(!kept.is_empty(), "no row of the input has a feature value");
        recipe.transform_values(&mut features)?;
        recipe.scaling = Scaling::fit(&features, steps.scale);
        recipe.fills = self.fills(&features, origin, &gaps);
        self.report_gaps(&kept, &gaps)?;
        recipe.fill_and_scale(&mut features, &gaps)?;

        if let Some(dims) = steps.axes {
            let pca = Pca::default().dims(dims).metric(steps.metric).seed(self.seed).watcher(self.watcher.clone());
            let rounds = matches!(features, Features::Sparse(_)).then_some(SPARSE_ROUNDS);
            let (axes, scores) = job.components_of(&pca.rounds(rounds), &features)?;
            recipe.end_with(axes, &self.watcher);
            features = Features::Dense(Numbers::F32(scores));
        }
        Ok((recipe, Prepared { features, kept }))
    }

    /// What fills the gaps of each column: see [`Recipe::fills`].
    fn fills(&self, features: &Features, origin: Origin, gaps: &[usize]) -> Vec<f64> {
        let wanted =
            |column: usize| (self.gaps == Gaps::FillNowAndLater && origin != Origin::Array) || gaps[column] > 0;
        match features {
            Features::Dense(numbers) if self.gaps != Gaps::Keep => {
                with_array!(numbers, rows => scaling::medians(rows.view(), wanted))
            }
            _ => Vec::new(),
        }
    }

    fn report_gaps(&self, kept: &KeptRows, gaps: &[usize]) -> Result<()> {
        if let Some(column) = gaps.iter().position(|&count| count == kept.len()) {
            let position = column + 1;
            return Err(Error::Invalid(format!(
                "feature {position} has no value in any row; leave it out (--exclude)"
            )));
        }
        if kept.len() < kept.total() {
            let empty = kept.total() - kept.len();
            self.watcher.note(&format!("rows with no feature value, which get empty coordinates: {empty}"));
        }
        let (cells, columns) = (gaps.iter().sum::<usize>(), gaps.iter().filter(|&&count| count > 0).count());
        if cells > 0 {
            let fate = if self.gaps == Gaps::Keep { "skipped" } else { "filled with their column's median" };
            self.watcher.note(&format!("missing values {fate}: {cells}, in {columns} of the features"));
        }
        Ok(())
    }
}
