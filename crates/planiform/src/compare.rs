//! Several maps of one input, from one neighbour search.

use std::str::FromStr;
use std::time::Instant;

use ndarray::Array2;
use planiform_core::{Element, Error, Graph, Input, Metric, Result, Table, ensure};
use planiform_eigen::Pca;
use planiform_plot::{Format, MOST_PANELS, Panel, Rendered};
use planiform_quality::{Nearest, Scorer, Scores};

use crate::review::{Placed, principal_map};
use crate::{Dataset, Drawing, Job, Pacmap, Trimap, Tsne, Umap};

/// The scores under a panel are given to two or three digits, which this sample supports.
const SAMPLE: usize = 2048;

/// A method that can be compared, on its default settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compared {
    /// The principal components; for distances, classical MDS.
    Pca,
    /// [`Tsne`].
    Tsne,
    /// [`Pacmap`].
    Pacmap,
    /// [`Pacmap`] with its [`local`](Pacmap::local) phase.
    Localmap,
    /// [`Umap`].
    Umap,
    /// [`Trimap`].
    Trimap,
}

impl Compared {
    /// Each method under the name of its command.
    pub const NAMED: &[(&str, Self)] = &[
        ("pca", Self::Pca),
        ("tsne", Self::Tsne),
        ("pacmap", Self::Pacmap),
        ("localmap", Self::Localmap),
        ("umap", Self::Umap),
        ("trimap", Self::Trimap),
    ];

    fn title(self) -> &'static str {
        ["PCA", "t-SNE", "PaCMAP", "LocalMAP", "UMAP", "TriMap"][self as usize]
    }
}

impl FromStr for Compared {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::NAMED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let known = || Vec::from_iter(Self::NAMED.iter().map(|(known, _)| *known)).join(", ");
        found
            .map(|found| found.1)
            .ok_or_else(|| Error::Invalid(format!("{name:?} is not a method; choose from {}", known())))
    }
}

planiform_knn::settings_with_search! {
    /// The settings of a comparison. There is a map for each method and seed, and for t-SNE, for each perplexity.
    pub struct Compare {
        /// With none: PCA, t-SNE, PaCMAP, UMAP and TriMap; or t-SNE alone if perplexities or seeds are listed.
        methods: Vec<Compared> = Vec::new(),
        /// With none, the usual one.
        perplexities: Vec<f32> = Vec::new(),
        /// With none, [`seed`](Self::seed). Listed seeds get random starts, or they would change next to nothing.
        seeds: Vec<u64> = Vec::new(),
        /// The maps' dimensions.
        dims: usize = 2,
    }
}

/// One map of a [`Comparison`].
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The method, and what sets this map apart from its others.
    pub title: String,
    /// A row for each row of the table.
    pub layout: Array2<f32>,
    /// The time of the fit, without the shared search.
    pub seconds: f64,
    /// Against the space that was searched.
    pub scores: Scores,
}

/// Maps of one dataset, with their times and scores.
pub struct Comparison<'a, T: Element = f32> {
    /// The space that was searched, and the time that took, as a sentence.
    pub space: String,
    /// The maps.
    pub candidates: Vec<Candidate>,
    placed: Placed<'a, T>,
    nearest: Nearest,
    /// Whether the neighbours are those of principal components, by which the table cannot judge ties.
    is_reduced: bool,
    scorer: Scorer,
}

#[derive(Clone, Copy)]
struct Plan {
    method: Compared,
    perplexity: Option<f32>,
    seed: Option<u64>,
}

impl Compare {
    /// Fits and scores the maps. All see the same rows: the table's own, or the principal components that `job` asks
    /// for.
    ///
    /// ```
    /// use ndarray::Array2;
    /// use planiform::{Compare, Dataset, Drawing, Job, PictureFormat};
    ///
    /// let rows = Array2::from_shape_fn((200, 8), |(row, column)| ((row * row + column * row) as f32).sin());
    /// let comparison = Compare::default().perplexities(vec![5.0, 50.0]).run(&Job::default(), Dataset::of(rows.view()))?;
    /// assert_eq!(comparison.candidates[1].title, "t-SNE, perplexity 50");
    /// assert!(comparison.render(PictureFormat::Png, Drawing::default())?.bytes.starts_with(b"\x89PNG"));
    /// # Ok::<(), planiform::Error>(())
    /// ```
    pub fn run<'a, T: Element>(&self, job: &Job, dataset: Dataset<'a, T>) -> Result<Comparison<'a, T>> {
        let (plans, placed) = (self.plans()?, Placed::by_table(dataset)?);
        let (table, classes) = (placed.table().ok_or_else(crate::review::needs_input)?, placed.classes());
        let (axes, job) = (job.pca.unwrap_or(0), job.clone().pca(0));
        let can_reduce = matches!(table, Table::Rows(_)) && self.metric != Metric::Manhattan;
        ensure!(axes == 0 || can_reduce, "principal axes do not keep these distances; leave out the PCA");
        let pca = Pca::default().dims(axes).metric(self.metric).seed(self.seed).watcher(self.watcher.clone());
        let metric = format!("{:?}", self.metric).to_lowercase();
        let scores = pca.reduce(Some(table))?;
        let is_reduced = scores.is_some();
        let (space, (seconds, nearest, candidates)) = match (scores, table) {
            (Some(scores), _) => {
                let reduced = self.clone().metric(Metric::Euclidean);
                let fitted = reduced.fit_all(&job, &plans, Table::Rows(scores.view()), classes.as_deref())?;
                (format!("{metric} distance in {axes} principal components"), fitted)
            }
            (None, Table::Rows(rows)) => (
                format!("{metric} distance in {} columns", rows.ncols()),
                self.fit_all(&job, &plans, table, classes.as_deref())?,
            ),
            (None, _) => ("the given distances".into(), self.fit_all(&job, &plans, table, classes.as_deref())?),
        };
        let space = format!("{} rows, by {space}; one search for all, in {seconds:.2} s", nearest.rows());
        Ok(Comparison { space, candidates, placed, nearest, is_reduced, scorer: self.scorer() })
    }

    fn scorer(&self) -> Scorer {
        Scorer::default().metric(self.metric).seed(self.seed).watcher(self.watcher.clone()).sample(SAMPLE)
    }

    fn plans(&self) -> Result<Vec<Plan>> {
        use Compared::*;
        let methods: &[Compared] = match &self.methods[..] {
            [] if self.perplexities.is_empty() && self.seeds.is_empty() => &[Pca, Tsne, Pacmap, Umap, Trimap],
            [] => &[Tsne],
            listed => listed,
        };
        ensure!(
            self.perplexities.is_empty() || methods.contains(&Tsne),
            "only t-SNE has a perplexity; add it to the methods, or leave the perplexities out"
        );
        fn each<V: Copy>(values: &[V], applies: bool) -> Vec<Option<V>> {
            if applies && !values.is_empty() { values.iter().copied().map(Some).collect() } else { vec![None] }
        }
        let mut plans = Vec::new();
        for &method in methods {
            for perplexity in each(&self.perplexities, method == Tsne) {
                plans.extend(each(&self.seeds, method != Pca).into_iter().map(|seed| Plan {
                    method,
                    perplexity,
                    seed,
                }));
                ensure!(
                    plans.len() <= MOST_PANELS,
                    "over {MOST_PANELS} maps were asked for, which is the limit; list fewer"
                );
            }
        }
        Ok(plans)
    }

    /// Returns the search's time, the true neighbours and the maps.
    fn fit_all<T: Element>(
        &self,
        job: &Job,
        plans: &[Plan],
        table: Table<T>,
        classes: Option<&[u32]>,
    ) -> Result<(f64, Nearest, Vec<Candidate>)> {
        let (points, scorer) = (table.view().nrows(), self.scorer());
        let scored = scorer.neighbour_count(points)?;
        planiform_gradient::check_dims(self.dims)?;
        if !self.perplexities.is_empty() {
            planiform_affinity::check_perplexities(&self.perplexities, points - 1)?;
        }
        let count = plans.iter().map(|plan| plan.neighbours(points)).fold(scored, usize::max);
        let started = Instant::now();
        let graph = job.graph(count, &self.to_search(), table)?;
        let searched = started.elapsed().as_secs_f64();

        let fit = |plan: &Plan| {
            let started = Instant::now();
            Ok((self.fit(job, *plan, table, &graph)?, started.elapsed().as_secs_f64()))
        };
        let fitted: Vec<_> = plans.iter().map(fit).collect::<Result<_>>()?;
        let scores = scorer.scores(table, &Vec::from_iter(fitted.iter().map(|(layout, _)| layout.view())), classes)?;
        let candidates = (plans.iter().zip(fitted).zip(scores)).map(|((plan, (layout, seconds)), scores)| Candidate {
            title: plan.title(),
            layout,
            seconds,
            scores,
        });
        Ok((searched, Nearest::new(&graph, scored), candidates.collect()))
    }

    fn fit<T: Element>(&self, job: &Job, plan: Plan, table: Table<T>, graph: &Graph) -> Result<Array2<f32>> {
        macro_rules! fit {
            ($method:expr) => {{
                let mut method = $method.dims(self.dims).metric(self.metric).watcher(self.watcher.clone());
                method.seed = plan.seed.unwrap_or(self.seed);
                if plan.seed.is_some() {
                    method.init = crate::Init::Random;
                }
                Ok(job.fit(&method, Input::from(table).with_graph(graph.clone())?)?.layout)
            }};
        }
        match plan.method {
            Compared::Pca => principal_map(table, self.dims, &self.scorer()),
            Compared::Tsne => fit!(plan.tsne()),
            Compared::Pacmap | Compared::Localmap => fit!(Pacmap::default().local(plan.method == Compared::Localmap)),
            Compared::Umap => fit!(Umap::default()),
            Compared::Trimap => fit!(Trimap::default()),
        }
    }
}

impl Plan {
    fn tsne(self) -> Tsne {
        Tsne::default().perplexities(self.perplexity.into_iter().collect())
    }

    fn neighbours(self, points: usize) -> usize {
        match self.method {
            Compared::Pca => 0,
            Compared::Tsne => self.tsne().neighbour_count(points - 1),
            Compared::Pacmap | Compared::Localmap => Pacmap::default().sizes(points).0,
            Compared::Umap => Umap::default().neighbour_count(points - 1),
            Compared::Trimap => Trimap::default().sizes(points).0,
        }
    }

    fn title(self) -> String {
        let perplexity = self.perplexity.map(|perplexity| format!(", perplexity {perplexity}")).unwrap_or_default();
        let seed = self.seed.map(|seed| format!(", seed {seed}")).unwrap_or_default();
        format!("{}{perplexity}{seed}", self.method.title())
    }
}

impl Candidate {
    /// Its time and its scores, in two lines.
    pub fn caption(&self) -> Vec<String> {
        let Scores { recall, trustworthiness, triplet_accuracy, distance_correlation, vote_accuracy, .. } = self.scores;
        let vote = vote_accuracy.map(|vote| format!(", label vote {vote:.2}")).unwrap_or_default();
        vec![
            format!("local: recall {recall:.2}, trustworthiness {trustworthiness:.3}{vote}"),
            format!(
                "global: triplets {triplet_accuracy:.2}, distances {distance_correlation:.2}; {:.2} s",
                self.seconds
            ),
        ]
    }
}

impl<T: Element> Comparison<'_, T> {
    fn point_recalls(&self, candidate: &Candidate) -> Result<Vec<f32>> {
        let table = self.placed.table().filter(|_| !self.is_reduced);
        self.scorer.point_recalls(table, &self.nearest, candidate.layout.view())
    }

    /// The maps side by side, under the drawing's title or else the [`space`](Self::space).
    pub fn render(&self, format: Format, drawing: Drawing) -> Result<Rendered> {
        let recall = |candidate| (format == Format::Html).then(|| self.point_recalls(candidate)).transpose();
        let recalls: Vec<_> = self.candidates.iter().map(recall).collect::<Result<_>>()?;
        let panels = self.candidates.iter().zip(&recalls).map(|(candidate, recall)| Panel {
            title: candidate.title.clone(),
            caption: candidate.caption(),
            recall: recall.as_deref(),
            ..Panel::of(candidate.layout.view())
        });
        let title = if drawing.title.is_empty() { &self.space } else { drawing.title };
        self.placed.render(panels.collect(), Some(&self.nearest), format, Drawing { title, ..drawing })
    }
}

#[test]
fn the_points_recalls_are_taken_in_the_space_of_the_scores() {
    let rows = Array2::from_shape_fn((300, 30), |(row, column)| ((row * 30 + column) as f64).powi(2).sin());
    let compare = Compare::default().methods(vec![Compared::Pca]);
    let comparison = compare.run(&Job::default().pca(5), Dataset::of(rows.view())).unwrap();
    let candidate = &comparison.candidates[0];
    let mean = comparison.point_recalls(candidate).unwrap().iter().sum::<f32>() / 300.0;
    assert!((f64::from(mean) - candidate.scores.recall).abs() < 1e-3, "{mean} {:?}", candidate.scores);
}
