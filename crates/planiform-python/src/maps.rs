//! The methods that map neighbours.

use planiform::{Engine, Init, Input, Metric, Pacmap, Placer, Result, Rule, Trimap, Tsne, Umap, Watcher};
use pyo3::prelude::*;

use crate::arrays::{Csr, Lent, Made, Rows, with_view};
use crate::model::Model;
use crate::monitor::{Monitor, value_error};
use crate::space::{Space, named};

/// A method with its own settings, read from the dictionary that an estimator makes.
pub(crate) enum Method {
    Tsne(Tsne),
    Pacmap(Pacmap),
    Umap(Umap),
    Trimap(Trimap),
}

/// Sets each of the listed fields to the item that has its name.
macro_rules! filled {
    ($settings:expr, $items:expr; $($field:ident),*) => {{
        let mut settings = $settings;
        $(settings.$field = $items.get_item(stringify!($field))?.extract()?;)*
        settings
    }};
}
pub(crate) use filled;

/// Evaluates an expression with the settings in a [`Method`], whichever their type.
macro_rules! with_method {
    ($method:expr, $settings:ident => $body:expr) => {
        match $method {
            $crate::maps::Method::Tsne($settings) => $body,
            $crate::maps::Method::Pacmap($settings) => $body,
            $crate::maps::Method::Umap($settings) => $body,
            $crate::maps::Method::Trimap($settings) => $body,
        }
    };
}
pub(crate) use with_method;

impl<'py> FromPyObject<'_, 'py> for Method {
    type Error = PyErr;

    fn extract(items: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let mut method = match items.get_item("method")?.extract()? {
            "tsne" => Self::Tsne(tsne(&items)?),
            "umap" => Self::Umap(filled!(Umap::default(), items;
                neighbours, epochs, learning_rate, min_dist, spread, negative_rate)),
            "trimap" => Self::Trimap(filled!(Trimap::default(), items;
                inliers, outliers, random_triplets, learning_rate, steps)),
            name => {
                let given = items.get_item("mid_near")?.extract::<Option<Lent<u32>>>()?;
                let pacmap = filled!(Pacmap::default().mid_near(given.map(|pairs| pairs.view().to_owned())), items;
                    neighbours, growing, mid_near_ratio, further_ratio, learning_rate, phases);
                Self::Pacmap(if name == "localmap" { filled!(pacmap.local(true), items; local_radius) } else { pacmap })
            }
        };
        let (dims, init) = (items.get_item("dims")?.extract()?, start(&items.get_item("init")?)?);
        with_method!(&mut method, settings => (settings.dims, settings.init) = (dims, init));
        Ok(method)
    }
}

fn tsne(items: &Bound<PyAny>) -> PyResult<Tsne> {
    let mut tsne = filled!(Tsne::default(), items;
        perplexities, neighbours, early_exaggeration, exaggeration, freedom, learning_rate, steps, early_steps,
        patience, least_gradient);
    tsne.rule = if tsne.learning_rate.is_some() { Rule::Classic } else { Rule::Fast };
    tsne.theta = items.get_item("theta")?.extract::<Option<f32>>()?.unwrap_or(tsne.theta);
    let engines =
        [("auto", Engine::Auto), ("barnes_hut", Engine::BarnesHut), ("mesh", Engine::Mesh), ("exact", Engine::Exact)];
    Ok(tsne.repulsion(named(items.get_item("repulsion")?.extract()?, engines).map_err(value_error)?))
}

fn start(init: &Bound<PyAny>) -> PyResult<Init> {
    match init.extract() {
        Ok(name) => named(name, [("pca", Init::Pca), ("spectral", Init::Spectral), ("random", Init::Random)])
            .map_err(value_error),
        Err(_) => Ok(Init::Given(init.extract::<Lent<f32>>()?.view().to_owned())),
    }
}

impl Method {
    /// With the settings that all methods share.
    pub(crate) fn within(mut self, space: &Space, metric: Metric, watcher: Watcher) -> Result<Self> {
        let shared = (metric, space.algorithm()?, space.seed, watcher);
        with_method!(&mut self, own => (own.metric, own.search, own.seed, own.watcher) = shared);
        Ok(self)
    }

    /// The name of its command.
    fn name(&self) -> &'static str {
        match self {
            Self::Tsne(_) => "tsne",
            Self::Pacmap(pacmap) if pacmap.local => "localmap",
            Self::Pacmap(_) => "pacmap",
            Self::Umap(_) => "umap",
            Self::Trimap(_) => "trimap",
        }
    }
}

/// The layout, its loss, the steps that it took, and the model, if it can place rows.
type Fitted = (Made<f32>, f64, usize, Option<Model>);

/// Maps rows or their distances. A `graph` takes the place of the search.
#[pyfunction]
pub(crate) fn fit_table(
    space: Space,
    method: Method,
    rows: Rows,
    graph: Option<Csr>,
    names: Option<Vec<String>>,
    monitor: Monitor,
) -> PyResult<Fitted> {
    monitor.run(move |reporter| {
        let (graph, ready) = (graph.map(|lists| lists.graph()).transpose()?, space.ready(rows, reporter.watcher())?);
        let method = method.within(&space, ready.metric, reporter.watcher())?;
        let (map, atlas) = with_view!(ready.view(), rows => {
            let input = graph.into_iter().try_fold(Input::from(space.table(rows)), Input::with_graph)?;
            with_method!(&method, settings => ready.job.fit_atlas(settings, input))
        })?;
        let names = names.filter(|_| !atlas.takes_distances());
        let model = Model::new(method.name(), Placer::Atlas(atlas), ready.recipe, names);
        Ok((Made(map.layout), map.loss, reporter.steps(), Some(model)))
    })
}

/// Maps a neighbour graph.
#[pyfunction]
pub(crate) fn fit_graph(space: Space, method: Method, graph: Csr, monitor: Monitor) -> PyResult<Fitted> {
    monitor.run(move |reporter| {
        let (graph, method) = (graph.graph()?, method.within(&space, Metric::Euclidean, reporter.watcher())?);
        let map = with_method!(&method, settings => space.job().fit(settings, graph))?;
        Ok((Made(map.layout), map.loss, reporter.steps(), None))
    })
}
