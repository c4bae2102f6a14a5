//! Whether a job fits in memory, whole or in blocks; and if it does not, what would.

use ndarray::ArrayView2;
use planiform_core::{Element, Error, Input, Metric, Result, Watcher, ensure};
use planiform_eigen::{Pca, Scatter};
use planiform_som::{Rule, Som};

use crate::memory::{SEARCH_BASE, Size, machine_memory, refusal};
use crate::{Job, Method, Model, Placer, self_organizing};

/// The components that a refusal suggests.
const SUGGESTED_AXES: usize = 50;
/// The fewest rows that a refusal suggests as a sample.
const SMALLEST_SAMPLE: usize = 1000;
/// Bytes for each row of a block that is being placed: its neighbours, their weights and its place.
const PLACED_ROW: f64 = 200.0;
/// A reader's buffers and the first pass's sample take about as much as a block, up to this many bytes; and so does the
/// scratch space of a PCA's products.
const MOST_BESIDE_A_BLOCK: f64 = 19e6;
const FLOAT: f64 = size_of::<f32>() as f64;

/// How a job takes its rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// All in memory.
    Whole,
    /// As a [`Stream`](crate::Stream).
    Blocks,
}

/// The size of dense rows, which need not have been read yet.
#[derive(Debug, Clone, Copy)]
pub struct Shape {
    rows: usize,
    columns: usize,
    value_bytes: usize,
    block_values: Option<usize>,
    may_be_whole: bool,
    is_exact: bool,
}

impl Shape {
    /// Rows that can only be held whole, at 4 or 8 bytes a value.
    pub fn new(rows: usize, columns: usize, value_bytes: usize) -> Self {
        // Far past any limit, and small enough to be multiplied.
        let [rows, columns] = [rows, columns].map(|count| count.min(1 << 31));
        Self { rows, columns, value_bytes, block_values: None, may_be_whole: true, is_exact: true }
    }

    /// The same rows, which can also come in blocks of this many values.
    #[must_use]
    pub fn or_in_blocks(self, block_values: usize) -> Self {
        Self { block_values: Some(block_values), ..self }
    }

    /// The same, where the number of rows is an estimate. Settings that do not suit it are left for the fit to refuse.
    #[must_use]
    pub fn estimated(self) -> Self {
        Self { is_exact: false, ..self }
    }

    /// Rows and columns.
    pub fn dim(self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    pub(crate) fn of<T>(rows: ArrayView2<T>) -> Self {
        Self::new(rows.nrows(), rows.ncols(), size_of::<T>())
    }

    pub(crate) fn only_in_blocks(self, block_values: usize) -> Self {
        Self { may_be_whole: false, ..self.or_in_blocks(block_values) }
    }

    fn bytes(self) -> f64 {
        self.rows as f64 * self.columns as f64 * self.value_bytes as f64
    }

    /// The rows of a block, and the bytes of input that are in memory during a pass.
    fn passing(self, route: Route) -> (f64, f64) {
        match self.block_values.filter(|_| route == Route::Blocks) {
            Some(values) => {
                let beside = (FLOAT * values as f64).min(MOST_BESIDE_A_BLOCK);
                ((values / self.columns.max(1)) as f64, (values * self.value_bytes) as f64 + beside)
            }
            None => (self.rows.min(planiform_core::VIEW_BLOCK_ROWS) as f64, self.bytes()),
        }
    }

    /// The bytes of input that stay in memory between passes.
    fn staying(self, route: Route) -> f64 {
        if route == Route::Whole { self.bytes() } else { 0.0 }
    }

    fn size(self, axes: usize) -> Size {
        fn size<T: Element>(shape: Shape, axes: usize) -> Size {
            let zero = ndarray::arr0(T::nearest(0.0));
            let rows = zero.broadcast((shape.rows, shape.columns)).expect("rows and columns have limits");
            Size::of(&Input::from(rows), Some(axes).filter(|&axes| axes > 0))
        }
        if self.value_bytes > size_of::<f32>() { size::<f64>(self, axes) } else { size::<f32>(self, axes) }
    }
}

/// The peak of memory that takes `bytes`, with no input.
fn alone(bytes: f64) -> f64 {
    Shape::new(0, 0, 0).size(0).total(bytes)
}

/// What else a refusal may suggest.
struct Advice<'a> {
    of_its_own: &'static str,
    takes_pca: bool,
    takes_sample: bool,
    /// Hears of the estimate, if the job fits.
    watcher: &'a Watcher,
}

fn report(watcher: &Watcher, bytes: f64) {
    watcher.detail(&format!("the peak of memory will be about {:.0} MB", bytes / 1e6));
}

impl Job {
    /// How `method` can map rows of this shape: whole if they take up to half of the limit, and otherwise in blocks,
    /// where a sample or a PCA allows that. If neither fits, the error names the settings that would.
    pub fn route<M: Method>(&self, method: &M, shape: Shape) -> Result<Route> {
        let mut own = method.clone();
        let (dims, is_manhattan) = (own.start_and_dims().map(|(_, dims)| dims), *own.shared().0 == Metric::Manhattan);
        let of_its_own = "ask for fewer neighbours or a lower perplexity";
        let advice =
            Advice { of_its_own, takes_pca: !is_manhattan, takes_sample: dims.is_some(), watcher: own.shared().2 };
        self.choose(shape, advice, |job, route| {
            let axes = Some(job.axes_for(method)).filter(|&axes| axes < shape.columns && !is_manhattan).unwrap_or(0);
            let fit = |size: Size| match method.plan(&size) {
                Err(_) if !shape.is_exact => Ok(size.total(0.0)),
                bytes => bytes.map(|bytes| size.total(bytes)),
            };
            Ok(match (job.sample_size(shape.rows), route) {
                (None, Route::Whole) => Some(fit(shape.size(axes))?),
                (None, Route::Blocks) if axes == 0 => None,
                (None, Route::Blocks) => {
                    let scores = Shape::new(shape.rows, axes, size_of::<f32>());
                    Some(fit(scores.size(0))?.max(job.components_peak(axes, shape, route)))
                }
                (Some(rows), _) => {
                    let (sample, (block_rows, passing)) = (Shape { rows, ..shape }, shape.passing(route));
                    let searched = FLOAT * if axes > 0 { axes } else { shape.columns } as f64;
                    // The atlas holds the rows, and sorts them into a second copy.
                    let atlas = 2.25 * rows as f64 * searched;
                    let map = FLOAT * shape.rows as f64 * dims.unwrap_or(0) as f64;
                    let placing = passing + atlas + map + block_rows * (PLACED_ROW + searched);
                    Some((shape.staying(route) + fit(sample.size(axes))?).max(alone(placing)))
                }
            })
        })
    }

    /// The same for [`principal_components`](Self::principal_components).
    pub fn route_components(&self, pca: &Pca, shape: Shape) -> Result<Route> {
        let advice =
            Advice { of_its_own: "ask for fewer axes", takes_pca: false, takes_sample: true, watcher: &pca.watcher };
        self.choose(shape, advice, |job, route| Ok(Some(job.components_peak(pca.dims, shape, route))))
    }

    /// The same for [`self_organize`](Self::self_organize).
    pub fn route_self_organizing(&self, som: &Som, shape: Shape) -> Result<Route> {
        som.check()?;
        let is_online = som.rule == Rule::Online;
        let of_its_own = if is_online { "use the batch rule or a smaller grid" } else { "ask for a smaller grid" };
        let advice = Advice { of_its_own, takes_pca: false, takes_sample: true, watcher: &som.watcher };
        self.choose(shape, advice, |job, route| {
            let sample = job.sample_size(shape.rows).map(|rows| Shape { rows, ..shape });
            let work = self_organizing::bytes(som, sample.unwrap_or(shape).rows, shape.rows, shape.columns);
            let input = shape.passing(route).1 + sample.map_or(0.0, Shape::bytes);
            Ok((route == Route::Whole || sample.is_some() || !is_online).then(|| alone(input + work)))
        })
    }

    /// Refuses to place `rows` rows by `model`, `block_rows` at a time, if their results do not fit. The model's own
    /// bytes belong to [`reserved`](Self::reserved).
    pub fn admit_placing(&self, model: &Model, rows: usize, block_rows: usize, watcher: &Watcher) -> Result<()> {
        let is_wide = model.recipe.as_ref().is_some_and(|recipe| recipe.is_wide);
        let (search, searched_row) =
            if matches!(model.placer, Placer::Atlas(_)) { (SEARCH_BASE, PLACED_ROW) } else { (0.0, 0.0) };
        let per_row = FLOAT * (model.columns() << usize::from(is_wide)) as f64 + searched_row;
        let (block_rows, width) = (block_rows.min(rows) as f64, (model.dims() + model.extra_columns().len()) as f64);
        let bytes = search + block_rows * per_row + FLOAT * (rows as f64 + block_rows) * width;
        report(watcher, alone(bytes) + self.reserved as f64);
        self.admit_bytes(bytes, "place the rows in several runs")
    }

    fn components_peak(&self, dims: usize, shape: Shape, route: Route) -> f64 {
        let (dims, (block_rows, passing)) = (dims.min(shape.columns) as f64, shape.passing(route));
        let (scores, iteration) = (FLOAT * shape.rows as f64 * dims, 100.0 * shape.columns as f64 * dims);
        let placing = scores + FLOAT * block_rows * dims;
        let scratch = (FLOAT * block_rows * shape.columns as f64).min(MOST_BESIDE_A_BLOCK);
        alone(match self.sample_size(shape.rows) {
            None if route == Route::Whole => shape.bytes() + scores + iteration,
            // The sums are in pieces too small for the allocator to give back.
            None => passing + Scatter::peak_bytes(shape.columns) as f64 + scratch + placing,
            Some(rows) => passing + iteration + Shape { rows, ..shape }.bytes().max(placing),
        })
    }

    /// `peak` gives the bytes that a job takes by a route, if it can take that route at all.
    fn choose(
        &self,
        shape: Shape,
        advice: Advice,
        peak: impl Fn(&Self, Route) -> Result<Option<f64>>,
    ) -> Result<Route> {
        let limit = self.max_memory.unwrap_or_else(machine_memory) as f64;
        let mut routes = [Route::Whole, Route::Blocks];
        routes.rotate_left(usize::from(shape.bytes() > limit / 2.0));
        let is_open =
            |route: &Route| if *route == Route::Whole { shape.may_be_whole } else { shape.block_values.is_some() };
        // The route that fits, or else the fewest bytes.
        let attempt = |job: &Self| {
            let mut least = f64::INFINITY;
            for route in routes.into_iter().filter(is_open) {
                match peak(job, route)?.map(|bytes| bytes + self.reserved as f64) {
                    Some(bytes) if bytes <= limit => return Ok(Ok((route, bytes))),
                    bytes => least = least.min(bytes.unwrap_or(least)),
                }
            }
            Ok::<_, Error>(Err(least))
        };
        let needed = match attempt(self)? {
            Ok((route, bytes)) => {
                report(advice.watcher, bytes);
                return Ok(route);
            }
            Err(needed) if needed.is_finite() => needed,
            Err(_) => peak(self, Route::Whole)?.unwrap_or(limit) + self.reserved as f64,
        };
        let fits = |job: Self| matches!(attempt(&job), Ok(Ok(_)));
        let mut ways_out = Vec::new();
        if advice.takes_pca && fits(self.clone().pca(SUGGESTED_AXES)) {
            ways_out.push(format!("map {SUGGESTED_AXES} principal components (--pca {SUGGESTED_AXES})"));
        }
        let sizes =
            (0..10).rev().flat_map(|power| [5, 2, 1].map(|digit: usize| digit.saturating_mul(10_usize.pow(power))));
        let mut sizes = sizes.filter(|count| advice.takes_sample && (SMALLEST_SAMPLE..shape.rows).contains(count));
        if let Some(count) = sizes.find(|&count| fits(self.clone().fit_sample(count))) {
            ways_out.push(format!("fit a sample and place the rest (--fit-sample {count})"));
        }
        ways_out.push(advice.of_its_own.into());
        Err(refusal(needed, limit, &ways_out.join(", ")))
    }

    /// Refuses a sample of anything but rows.
    pub(crate) fn rows_to_sample<'a, T: Element>(&self, input: &Input<'a, T>) -> Result<Option<ArrayView2<'a, T>>> {
        if self.sample_size(input.points()).is_none() {
            return Ok(None);
        }
        let rows = input.plain_rows();
        ensure!(
            rows.is_some(),
            "a sample needs the rows themselves, and no graph or distances; leave out --fit-sample"
        );
        Ok(rows)
    }
}
