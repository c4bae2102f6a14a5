//! What comes before any method: the check of memory, and the optional PCA.

use ndarray::{Array2, ArrayView2};
use planiform_core::{Element, Error, Features, Graph, InMemory, Input, Metric, Result, Table, ensure, with_array};
use planiform_eigen::{Axes, Pca};
use planiform_gradient::Map;
use planiform_knn::Search;

use crate::memory::Size;
use crate::method::Neighbours;
use crate::{Atlas, Method, Route, Shape, fingerprint};

planiform_core::settings! {
    /// The settings that all methods share.
    pub struct Job {
        /// The bytes that the caller holds beside the input, such as the rows' labels. They count toward the limit.
        reserved: u64 = 0,
    }
    auto {
        /// Replaces wider rows by this many principal components first. That is faster and drops noise, but the
        /// neighbours are then no longer those of the input's own columns. It takes the place of a method's own PCA,
        /// and 0 turns that off.
        pca: usize,
        /// The bytes that a job may take, its input included: by default, all that the machine has.
        max_memory: u64,
        /// Fits this many rows, drawn at random, and places the others as a [`Model`](crate::Model) would. That is
        /// faster and takes less memory, but what the sample lacks, the map lacks. A map's loss is then the sample's.
        fit_sample: usize,
    }
}

impl Job {
    /// What is left of this job for rows that `recipe` has prepared, which may have done its PCA already.
    #[must_use]
    pub fn after(self, recipe: &crate::Recipe) -> Self {
        if recipe.axes.is_some() { self.pca(0) } else { self }
    }

    /// Maps an array of rows, or any other [`Input`].
    pub fn fit<'a, M: Method, T: Element>(&self, method: &M, input: impl Into<Input<'a, T>>) -> Result<M::Output> {
        let (input, mut method) = (input.into(), method.clone());
        if self.rows_to_sample(&input)?.is_some() {
            return method.run_sampled(self, input);
        }
        match self.begin(&mut method, &input)? {
            Some((_, scores)) => method.run(input.with_rows(scores.view())),
            None => method.run(input),
        }
    }

    /// The same, with the atlas that places new rows on the map.
    pub fn fit_atlas<'a, M: Method<Output = Map>, T: Element>(
        &self,
        method: &M,
        input: impl Into<Input<'a, T>>,
    ) -> Result<(Map, Atlas)> {
        fn fit<M: Method<Output = Map>, T: Element>(mut method: M, input: Input<T>) -> Result<(Map, Atlas)> {
            let needs_table = || Error::Invalid("a graph alone cannot place new rows; give the rows too".into());
            let (table, algorithm) = (input.table().ok_or_else(needs_table)?, method.algorithm());
            let map = method.run(input)?;
            let (metric, seed, _) = method.shared();
            let search = Search::default().metric(*metric).seed(seed).algorithm(algorithm);
            Atlas::new(table, map.layout.clone(), &search).map(|atlas| (map, atlas))
        }
        let (input, mut method) = (input.into(), method.clone());
        if let Some(rows) = self.rows_to_sample(&input)? {
            self.route(&method, Shape::of(rows))?;
            return self.atlas_of_blocks(&method, &mut InMemory(rows));
        }
        match self.begin(&mut method, &input)? {
            Some((axes, scores)) => {
                fit(method, input.with_rows(scores.view())).map(|(map, atlas)| (map, atlas.behind(Some(axes))))
            }
            None => fit(method, input),
        }
    }

    /// The principal components that `method` would be given in the place of wider rows: 0 if none.
    pub fn axes_for(&self, method: &impl Method) -> usize {
        let mut method = method.clone();
        self.pca.unwrap_or(if *method.shared().0 == Metric::Manhattan { 0 } else { method.take_pca() })
    }

    /// Checks the settings and the memory, and does the PCA, if there is one. `method` is then set for its scores.
    fn begin<M: Method, T: Element>(&self, method: &mut M, input: &Input<T>) -> Result<Option<(Axes, Array2<f32>)>> {
        let dims = self.axes_for(method);
        if let Some(rows) = input.plain_rows() {
            self.route(method, Shape::of(rows))?;
        } else {
            let size = Size::of(input, Some(dims).filter(|&dims| dims > 0));
            size.admit(method.plan(&size)?, self, "ask for fewer neighbours or a lower perplexity")?;
        }
        method.take_pca();
        let (metric, seed, watcher) = method.shared();
        let is_manhattan = *metric == Metric::Manhattan;
        let pca = Pca::default().dims(dims).metric(*metric).seed(seed).watcher(watcher.clone());
        let is_asked = self.pca.is_some_and(|dims| dims > 0);
        ensure!(
            !is_asked || matches!(input.table(), Some(Table::Rows(_))),
            "a PCA needs the rows themselves, not their distances"
        );
        ensure!(!is_asked || !is_manhattan, "principal axes do not keep Manhattan distances; leave out the PCA");
        fingerprint::begin(&pca.watcher, &(&*method, dims), input)?;
        let reduction = pca.reduction(input.table())?;
        if reduction.is_some() {
            *method.shared().0 = Metric::Euclidean;
        } else if is_asked {
            pca.watcher.note(&format!("the input spans no more than {dims} dimensions, so it needs no PCA"));
        }
        Ok(reduction)
    }

    /// The `count` nearest neighbours of each row.
    pub fn graph<'a, T: Element>(
        &self,
        count: usize,
        search: &Search,
        input: impl Into<Input<'a, T>>,
    ) -> Result<Graph> {
        self.fit(&Neighbours { count, search: search.clone() }, input)
    }

    /// What [`route`](Self::route) tells of a method, for that search.
    pub fn route_graph(&self, count: usize, search: &Search, shape: Shape) -> Result<Route> {
        self.route(&Neighbours { count, search: search.clone() }, shape)
    }

    /// The principal axes of `rows`, and the rows' coordinates along them.
    pub fn principal_components<T: Element>(&self, pca: &Pca, rows: ArrayView2<T>) -> Result<(Axes, Array2<f32>)> {
        self.route_components(pca, Shape::of(rows))?;
        if self.sample_size(rows.nrows()).is_some() {
            return self.components_of_blocks(pca, &mut InMemory(rows));
        }
        let axes = pca.fit(rows)?;
        let scores = axes.transform(rows)?;
        Ok((axes, scores))
    }

    /// The same for dense or sparse features. Sparse ones stay sparse.
    pub fn components_of(&self, pca: &Pca, features: &Features) -> Result<(Axes, Array2<f32>)> {
        let matrix = match features {
            Features::Dense(numbers) => {
                return with_array!(numbers, rows => self.principal_components(pca, rows.view()));
            }
            Features::Sparse(matrix) => matrix,
        };
        let (rows, columns, dims) =
            (matrix.rows.len() as f64, matrix.columns as f64, pca.dims.min(matrix.columns) as f64);
        self.admit_bytes(
            features.bytes() as f64 + 4.0 * rows * dims + 100.0 * columns * (dims + 8.0),
            "ask for fewer axes",
        )?;
        let axes = match self.sample_size(matrix.rows.len()) {
            Some(_) => pca.fit_sparse(&matrix.select(&self.draw(matrix.rows.len(), pca.seed, &pca.watcher)?))?,
            None => pca.fit_sparse(matrix)?,
        };
        let scores = axes.transform_sparse(matrix)?;
        Ok((axes, scores))
    }

    /// Refuses work that takes `bytes` in all, if that is more than the limit allows.
    pub fn admit_bytes(&self, bytes: f64, ways_out: &str) -> Result<()> {
        Size::of(&Input::from(Array2::<f32>::zeros((0, 0)).view()), None).admit(bytes, self, ways_out)
    }
}
