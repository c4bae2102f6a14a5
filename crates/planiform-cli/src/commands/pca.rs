//! `planiform pca`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ndarray::Array2;
use planiform::{Features, Metric, Pca, Placer, Table, Watcher};
use planiform_io::TextColumn;

use crate::long_runs::SampleOptions;
use crate::model_file::ModelOptions;
use crate::options::{InputOptions, OutputOptions, one_of};
use crate::results::{Claims, Fit, component_names};
use crate::source::{Source, with_view};
use crate::stream::Opened;

/// Axes whose shares are listed in the messages.
const LISTED: usize = 10;

#[derive(Args)]
#[command(after_help = "Examples:\n  \
        planiform pca table.csv --label species -o map.csv --plot map.png\n  \
        planiform pca table.csv --dims 5 -o scores.csv --loadings loadings.csv")]
pub(crate) struct Options {
    #[command(flatten)]
    input: InputOptions,
    /// Under cosine and correlation, rows are brought to unit length first [default: cosine for embeddings]
    #[arg(long, ignore_case = true, value_parser = one_of(&[
        ("euclidean", Metric::Euclidean),
        ("cosine", Metric::Cosine),
        ("correlation", Metric::Correlation),
    ]))]
    metric: Option<Metric>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    model: ModelOptions,
    /// Each input column's weight in each axis: .csv, .tsv, .parquet or .npy
    #[arg(long, value_name = "FILE")]
    loadings: Option<PathBuf>,
    /// Each axis's variance, its share of all, and the running share: .csv, .tsv, .parquet or .npy
    #[arg(long, value_name = "FILE")]
    variance: Option<PathBuf>,
    #[command(flatten)]
    sample: SampleOptions,
}

impl Options {
    pub(crate) fn run(&self, watcher: &Watcher) -> Result<String> {
        let mut claims = Claims::new(self.input.files());
        let files = claims.map(&self.output)?;
        let (loadings, variance) = (claims.table(self.loadings.as_deref())?, claims.table(self.variance.as_deref())?);
        let model = self.model.claim(&mut claims, "pca", &self.input)?;
        let preparation = self.model.adapt(self.input.preparation(watcher)).metric(self.metric).reduce(false);
        let pca = Pca::default().dims(self.output.dims).seed(self.input.seed).watcher(watcher.clone());
        let mut job = self.input.job().fit_sample(self.sample.size());
        let opened = self.input.open(&preparation, &mut job, true, |job, shape| job.route_components(&pca, shape))?;
        let ((axes, scores), features, source) = match opened {
            Opened::Whole(table) => {
                let (features, source) = Source::of(table, &preparation)?.split();
                (job.components_of(&pca.clone().metric(source.recipe.metric), &features)?, Some(features), source)
            }
            Opened::Blocks(mut rows) => {
                files.check_streamed()?;
                let fitted = job.components_of_stream(&pca.clone().metric(rows.recipe.metric), &mut rows)?;
                (fitted, None, Source::of_stream(*rows))
            }
        };

        let names = component_names(pca.dims);
        let shares = axes.variance_shares();
        let listed: Vec<String> = names
            .iter()
            .zip(&shares)
            .take(LISTED)
            .map(|(name, share)| format!("{name} {:.1}%", 100.0 * share))
            .collect();
        watcher.note(&format!(
            "explained variance: {}{}",
            listed.join(", "),
            if pca.dims > LISTED { ", ..." } else { "" }
        ));

        let mut staged = Vec::new();
        if let Some(file) = loadings {
            let numbered = || (1..=axes.columns()).map(|column| column.to_string()).collect();
            let columns = TextColumn {
                name: "column".into(),
                values: source.feature_names.as_ref().map_or_else(numbered, |names| names.iter().collect()),
            };
            staged.push(file.stage(axes.loadings().view(), &names, &[&columns])?);
        }
        if let Some(file) = variance {
            let variances = axes.variances();
            let cell = |(axis, column): (usize, usize)| {
                [variances[axis], shares[axis], shares[..=axis].iter().sum()][column] as f32
            };
            let headers = ["variance", "share", "cumulative_share"].map(String::from);
            let axis_column = TextColumn { name: "axis".into(), values: names.iter().collect() };
            staged.push(file.stage(Array2::from_shape_fn((pca.dims, 3), cell).view(), &headers, &[&axis_column])?);
        }
        if let Some(file) = model {
            staged.push(file.stage(Placer::Axes(axes), &source.recipe, source.feature_names.as_deref())?);
        }
        let summary = format!("{} axes keep {:.1}% of the variance", pca.dims, 100.0 * shares.iter().sum::<f64>());
        let (layout, text, scorer) = (scores.view(), &source.text, self.input.scorer(source.recipe.metric, watcher));
        match &features {
            Some(Features::Dense(numbers)) => with_view!(numbers, view => {
                let dataset = text.dataset(Some(Table::Rows(view)), source.titles.as_deref());
                files.write_fit(Fit { layout, names, text, dataset, scorer, snapshots: &[] }, summary, staged)
            }),
            // Scores take dense rows, which may not fit in memory.
            _ => {
                let dataset = text.dataset::<f32>(None, None);
                files.write_fit(Fit { layout, names, text, dataset, scorer, snapshots: &[] }, summary, staged)
            }
        }
    }
}
