//! What a [`Job`](crate::Job) needs to know of each method.

use std::fmt::Debug;

use planiform_core::{Element, Error, Input, Metric, Result, Watcher};
use planiform_eigen::Init;
use planiform_gradient::Map;
use planiform_knn::Algorithm;
use planiform_pacmap::Pacmap;
use planiform_trimap::Trimap;
use planiform_tsne::{Rule, Tsne};
use planiform_umap::Umap;

use crate::Job;
use crate::memory::Size;

/// The settings of a method that maps neighbours.
pub trait Method: Clone + Debug {
    /// What a fit returns.
    type Output;

    /// The metric, the seed and the watcher, which the preparation shares.
    #[doc(hidden)]
    fn shared(&mut self) -> (&mut Metric, u64, &Watcher);

    /// Turns off the method's own PCA, for the job to do, and returns its axes: 0 if it has none.
    #[doc(hidden)]
    fn take_pca(&mut self) -> usize {
        0
    }

    /// How neighbours are found.
    #[doc(hidden)]
    fn algorithm(&self) -> Algorithm {
        Algorithm::Auto
    }

    /// The start and the dimensions of a method whose map can place other rows.
    #[doc(hidden)]
    fn start_and_dims(&mut self) -> Option<(&mut Init, usize)> {
        None
    }

    /// Runs a `job` that fits a sample.
    #[doc(hidden)]
    fn run_sampled<T: Element>(&self, _job: &Job, _input: Input<T>) -> Result<Self::Output> {
        Err(Error::Invalid("this method cannot place other rows, so it takes no sample".into()))
    }

    /// Refuses settings that cannot work, and otherwise estimates the bytes needed beside the input.
    #[doc(hidden)]
    fn plan(&self, size: &Size) -> Result<f64>;

    /// Runs on prepared input.
    #[doc(hidden)]
    fn run<T: Element>(&self, input: Input<T>) -> Result<Self::Output>;
}

/// The parts of [`Method`] that are the same for every method that fits a [`Map`].
macro_rules! fits_a_map {
    () => {
        type Output = Map;

        fn shared(&mut self) -> (&mut Metric, u64, &Watcher) {
            (&mut self.metric, self.seed, &self.watcher)
        }

        fn algorithm(&self) -> Algorithm {
            self.search
        }

        fn start_and_dims(&mut self) -> Option<(&mut Init, usize)> {
            Some((&mut self.init, self.dims))
        }

        fn run_sampled<T: Element>(&self, job: &Job, input: Input<T>) -> Result<Map> {
            job.fit_atlas(self, input).map(|(map, _)| map)
        }

        fn run<T: Element>(&self, input: Input<T>) -> Result<Map> {
            self.fit(input)
        }
    };
}

impl Method for Tsne {
    fits_a_map!();

    fn plan(&self, size: &Size) -> Result<f64> {
        self.check(size.points as usize)?;
        let neighbours = self.neighbour_count(size.most_neighbours);
        // The symmetric edges, as a multiple of the graph.
        let edges = if self.rule == Rule::Fast && !self.uniform { 0.7 } else { 1.6 };
        Ok(size.search(neighbours).max(size.graph(neighbours) * (1.0 + edges) + size.fields(self.dims, 8)))
    }
}

impl Method for Pacmap {
    fits_a_map!();

    fn take_pca(&mut self) -> usize {
        std::mem::take(&mut self.pca)
    }

    fn plan(&self, size: &Size) -> Result<f64> {
        self.check(size.points as usize)?;
        let (neighbours, pairs) = self.sizes(size.points as usize);
        let layout = 1.5 * size.graph(pairs) + size.fields(self.dims, if self.local { 17 } else { 9 });
        Ok(size.search(neighbours).max(layout))
    }
}

impl Method for Trimap {
    fits_a_map!();

    fn take_pca(&mut self) -> usize {
        std::mem::take(&mut self.pca)
    }

    fn plan(&self, size: &Size) -> Result<f64> {
        self.check(size.points as usize)?;
        let (neighbours, triplets) = self.sizes(size.points as usize);
        Ok(size.search(neighbours).max(size.graph(triplets) + size.fields(self.dims, 17)))
    }
}

impl Method for Umap {
    fits_a_map!();

    fn plan(&self, size: &Size) -> Result<f64> {
        self.check(size.points as usize)?;
        let neighbours = self.neighbour_count(size.most_neighbours).min(size.most_neighbours);
        Ok(size.search(neighbours).max(4.0 * size.graph(neighbours) + size.fields(self.dims, 8)))
    }
}

/// The search alone: a graph of `neighbours` for each row.
#[derive(Debug, Clone)]
pub(crate) struct Neighbours {
    pub(crate) count: usize,
    pub(crate) search: planiform_knn::Search,
}

impl Method for Neighbours {
    type Output = planiform_core::Graph;

    fn shared(&mut self) -> (&mut Metric, u64, &Watcher) {
        (&mut self.search.metric, self.search.seed, &self.search.watcher)
    }

    fn plan(&self, size: &Size) -> Result<f64> {
        // The graph is usually copied once, into the caller's order.
        let count = self.count.min(size.most_neighbours);
        Ok(size.search(count).max(2.0 * size.graph(count)))
    }

    fn run<T: Element>(&self, mut input: Input<T>) -> Result<Self::Output> {
        planiform_knn::graph_of(&mut input, self.count, &self.search)
    }
}
