//! `planiform som`.

mod clusters;
mod files;
mod pictures;

use anyhow::Result;
use clap::Args;
use planiform::som::{Init, Lattice, Neighbourhood, Rule};
use planiform::{Gaps, Job, Metric, Placer, Som, Watcher};

use self::clusters::ClusterOptions;
use self::files::{FileOptions, Fitted};
use self::pictures::PictureOptions;
use crate::long_runs::{CheckpointOptions, SampleOptions};
use crate::model_file::ModelOptions;
use crate::options::{InputOptions, one_of};
use crate::results::Claims;
use crate::source::{Source, with_view};
use crate::stream::Opened;

#[derive(Clone)]
struct Sides(Vec<usize>);

fn sides(text: &str) -> Result<Sides, &'static str> {
    let sides = text.split(['x', 'X', '×']).map(|side| side.trim().parse());
    sides
        .collect::<Result<_, _>>()
        .map(Sides)
        .map_err(|_| "give whole numbers of units, such as 100, 32x32 or 10x10x10")
}

#[derive(Args)]
#[command(after_help = "Examples:\n  \
    planiform som table.csv --label species -o rows.csv --plot u-matrix.png\n  \
    planiform som *.fcs --clusters 12 --counts counts.csv -o events.csv\n  \
    planiform som events.npy --grid 32x32 -o rows.npy --codebook codebook.npy")]
pub(crate) struct Options {
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    training: TrainingOptions,
    #[command(flatten)]
    files: FileOptions,
    #[command(flatten)]
    tables: ClusterOptions,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    pictures: PictureOptions,
    #[command(flatten)]
    sample: SampleOptions,
    #[command(flatten)]
    checkpoint: CheckpointOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Map")]
struct TrainingOptions {
    /// Units along each axis, such as 100, 32x32 or 10x10x10 [default: about 5√rows units, at most 4096]
    #[arg(long, value_name = "SIDES", value_parser = sides)]
    grid: Option<Sides>,
    /// The dimensions of the default grid: 1, 2 or 3
    #[arg(long, value_name = "N", default_value_t = Som::default().dims, conflicts_with = "grid")]
    dims: usize,
    /// The shape of the units
    #[arg(long, default_value = "rectangular", ignore_case = true, value_parser = one_of(&[
        ("rectangular", Lattice::Rectangular),
        ("hexagonal", Lattice::Hexagonal),
    ]))]
    lattice: Lattice,
    /// Join each edge to its opposite
    #[arg(long)]
    toroidal: bool,
    /// Group the units into K clusters, by Ward's method weighted by hits
    #[arg(long, value_name = "K")]
    clusters: Option<usize>,
    /// What "near" means [default: cosine for word vectors and other embeddings, else euclidean]
    #[arg(long, ignore_case = true, value_parser = one_of(&[("euclidean", Metric::Euclidean), ("cosine", Metric::Cosine)]))]
    metric: Option<Metric>,
    /// Update the units once an epoch, or by Kohonen's rule after each drawn row
    #[arg(long, default_value = "batch", ignore_case = true, value_parser = one_of(&[
        ("batch", Rule::Batch),
        ("online", Rule::Online),
    ]))]
    rule: Rule,
    /// Passes over the rows
    #[arg(long, value_name = "N", default_value_t = Som::default().epochs)]
    epochs: usize,
    /// Rows that the online rule draws [default: epochs times rows]
    #[arg(long, value_name = "N", conflicts_with = "epochs")]
    steps: Option<usize>,
    /// The online rule's first learning rate
    #[arg(long, value_name = "RATE", default_value_t = Som::default().learning_rate)]
    learning_rate: f32,
    /// The shape of a unit's pull on those around it
    #[arg(long, alias = "neighborhood", default_value = "gaussian", ignore_case = true, value_parser = one_of(&[
        ("gaussian", Neighbourhood::Gaussian),
        ("bubble", Neighbourhood::Bubble),
    ]))]
    neighbourhood: Neighbourhood,
    /// The neighbourhood's first radius [default: a quarter of the longest side; half for a bubble]
    #[arg(long, value_name = "UNITS")]
    radius: Option<f32>,
    /// Its last radius; a larger one gives a smoother map that fits less closely [default: 0.71; 1 for a bubble]
    #[arg(long, value_name = "UNITS")]
    final_radius: Option<f32>,
    /// Where the units start: along the principal axes, or at rows drawn at random
    #[arg(long = "init", value_name = "START", default_value = "pca", ignore_case = true, value_parser = one_of(&[
        ("pca", false),
        ("sample", true),
        ("random", true),
    ]), action = clap::ArgAction::Set)]
    starts_at_rows: bool,
    /// Train on values over 100 times farther out than most as they are, instead of drawing them in
    #[arg(long)]
    keep_outliers: bool,
}

impl TrainingOptions {
    fn som(&self) -> Som {
        Som::default()
            .sides(self.grid.clone().map(|sides| sides.0))
            .dims(self.grid.as_ref().map_or(self.dims, |sides| sides.0.len().min(3)))
            .lattice(self.lattice)
            .toroidal(self.toroidal)
            .clusters(self.clusters)
            .rule(self.rule)
            .epochs(self.epochs)
            .steps(self.steps)
            .learning_rate(self.learning_rate)
            .neighbourhood(self.neighbourhood)
            .radius(self.radius)
            .final_radius(self.final_radius)
            .init(if self.starts_at_rows { Init::Sample } else { Init::Pca })
            .draw_in_outliers(!self.keep_outliers)
    }
}

impl Options {
    pub(crate) fn run(&self, watcher: &Watcher) -> Result<String> {
        let som = self.training.som().seed(self.input.seed).watcher(watcher.clone());
        som.check()?;
        let mut claims = Claims::new(self.input.files());
        let (files, pictures) = (self.files.claim(&mut claims, &som)?, self.pictures.claim(&mut claims)?);
        let tables = self.tables.claim(&mut claims)?;
        let model = self.model.claim(&mut claims, "som", &self.input)?;

        let preparation = self.input.preparation(watcher).metric(self.training.metric).gaps(Gaps::Keep);
        let som = som.watcher(self.checkpoint.claim(&mut claims, watcher.clone())?);
        let mut job = self.input.job().fit_sample(self.sample.size());
        let can_take_blocks = som.rule == Rule::Batch || job.fit_sample.is_some();
        let route = |job: &Job, shape| job.route_self_organizing(&som, shape);
        // The rows are dropped here, so that the results take their place in memory.
        let (map, source) = match self.input.open(&preparation, &mut job, can_take_blocks, route)? {
            Opened::Whole(table) => {
                let (numbers, source) = Source::of(table, &preparation)?.dense().split();
                pictures.check(numbers.dim().1)?;
                let som = som.metric(source.recipe.metric);
                (with_view!(&numbers, rows => job.self_organize(&som, rows))?, source)
            }
            Opened::Blocks(mut rows) => {
                pictures.check(rows.recipe.columns)?;
                (job.self_organize_stream(&som.metric(rows.recipe.metric), &mut rows)?, Source::of_stream(*rows))
            }
        };
        let (columns, names) = (map.codebook.columns(), source.column_names());
        let Source { feature_names, text, recipe, .. } = source;

        watcher.stage("writing", 1);
        let names = names.unwrap_or_else(|| (1..=columns).map(|column| format!("column {column}")).collect());
        let fitted = Fitted { map, recipe, names, text };
        let mut staged = pictures.stage(&fitted)?;
        staged.extend(tables.stage(&fitted)?);
        if let Some(file) = model {
            let placer = Placer::Grid { codebook: fitted.map.codebook.clone(), clusters: fitted.map.clusters.clone() };
            staged.push(file.stage(placer, &fitted.recipe, feature_names.as_deref())?);
        }
        files.write(&fitted, staged)?;
        let (grid, placement) = (fitted.map.codebook.grid(), &fitted.map.placement);
        let (quantisation, topographic) = (placement.quantisation_error(), placement.topographic_error());
        let shown = if (1e-2..1e6).contains(&quantisation) {
            format!("{quantisation:.4}")
        } else {
            format!("{quantisation:.3e}")
        };
        Ok(format!("{grid} units, quantisation error {shown}, topographic error {topographic:.4}"))
    }
}
