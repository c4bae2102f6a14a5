//! What comes before any method: the check of memory, and the optional PCA.

use ndarray::{Array2, ArrayView2};
use planiform_core::{Element, Error, Features, Graph, Input, Metric, Result, Table, ensure, with_array};
use planiform_eigen::{Axes, Pca};
use planiform_gradient::Map;
use planiform_knn::Search;

use crate::memory::Size;
use crate::method::Neighbours;
use crate::{Atlas, Method};

planiform_core::settings! {
    /// The settings that all methods share.
    pub struct Job {}
    auto {
        /// Replaces wider rows by this many principal components first. That is faster and drops noise, but the
        /// neighbours are then no longer those of the input's own columns. It takes the place of a method's own PCA,
        /// and 0 turns that off.
        pca: usize,
        /// The bytes that a job may take, its input included: by default, all that the machine has.
        max_memory: u64,
    }
}

impl Job {
    /// Maps an array of rows, or any other [`Input`].
    pub fn fit<'a, M: Method, T: Element>(&self, method: &M, input: impl Into<Input<'a, T>>) -> Result<M::Output> {
        let (input, mut method) = (input.into(), method.clone());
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
        match self.begin(&mut method, &input)? {
            Some((axes, scores)) => {
                fit(method, input.with_rows(scores.view())).map(|(map, atlas)| (map, atlas.behind(Some(axes))))
            }
            None => fit(method, input),
        }
    }

    /// Checks the settings and the memory, and does the PCA, if there is one. `method` is then set for its scores.
    fn begin<M: Method, T: Element>(&self, method: &mut M, input: &Input<T>) -> Result<Option<(Axes, Array2<f32>)>> {
        let own = method.take_pca();
        let (metric, seed, watcher) = method.shared();
        let is_manhattan = *metric == Metric::Manhattan;
        let dims = self.pca.unwrap_or(if is_manhattan { 0 } else { own });
        let pca = Pca::default().dims(dims).metric(*metric).seed(seed).watcher(watcher.clone());
        let size = Size::of(input, Some(dims).filter(|&dims| dims > 0));
        size.admit(method.plan(&size)?, self.max_memory, "ask for fewer neighbours or a lower perplexity")?;
        let is_asked = self.pca.is_some_and(|dims| dims > 0);
        ensure!(
            !is_asked || matches!(input.table(), Some(Table::Rows(_))),
            "a PCA needs the rows themselves, not their distances"
        );
        ensure!(!is_asked || !is_manhattan, "principal axes do not keep Manhattan distances; leave out the PCA");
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

    /// The principal axes of `rows`, and the rows' coordinates along them.
    pub fn principal_components<T: Element>(&self, pca: &Pca, rows: ArrayView2<T>) -> Result<(Axes, Array2<f32>)> {
        let size = Size::of(&Input::from(rows), None);
        let (dims, columns) = (pca.dims.min(rows.ncols()) as f64, rows.ncols() as f64);
        size.admit(4.0 * size.points * dims + 100.0 * columns * dims, self.max_memory, "ask for fewer axes")?;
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
        let axes = pca.fit_sparse(matrix)?;
        let scores = axes.transform_sparse(matrix)?;
        Ok((axes, scores))
    }

    /// Refuses work that takes `bytes` in all, if that is more than the limit allows.
    pub(crate) fn admit_bytes(&self, bytes: f64, ways_out: &str) -> Result<()> {
        Size::of(&Input::from(Array2::<f32>::zeros((0, 0)).view()), None).admit(bytes, self.max_memory, ways_out)
    }
}
