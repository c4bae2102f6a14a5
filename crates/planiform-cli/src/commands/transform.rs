//! `planiform transform`.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use ndarray::{Array2, Axis, s};
use planiform::{KeptRows, Model, Placer, Scale, Scorer, Watcher};
use planiform_io::ReadOptions;

use crate::options::{InputOptions, OutputOptions};
use crate::results::{Claims, Fit, axis_names, component_names};
use crate::row_text::RowText;
use crate::stream::Files;

#[derive(Args)]
#[command(
    mut_arg("columns", |columns| columns.help(
        "The features, in the model's order [default: the columns with the model's names]"
    )),
    mut_args(|arg| {
        let is_the_models = ["scale", "log_normalise", "spillover", "arcsinh", "seed"].contains(&arg.get_id().as_str());
        if is_the_models { arg.hide(true) } else { arg }
    }),
    after_help = "Examples:\n  \
        planiform tsne table.csv -o map.csv --save-model table.model\n  \
        planiform transform table.model more.csv -o more-map.csv"
)]
pub(crate) struct Options {
    /// A file from --save-model
    #[arg(value_name = "MODEL")]
    model: PathBuf,
    #[command(flatten)]
    input: InputOptions,
    /// The coordinates: .csv, .tsv, .parquet or .npy [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
    /// A picture of the new rows, coloured by the labels: .png or .svg; or .html, a page to explore them in
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    plot: Option<PathBuf>,
    /// Write text like =1+1 to CSV and TSV without the apostrophe that stops a spreadsheet from running it
    #[arg(long, help_heading = "Output")]
    keep_formulas: bool,
}

impl Options {
    pub(crate) fn run(&self, watcher: &Watcher) -> Result<String> {
        let InputOptions { scale, log_normalise, spillover, arcsinh, .. } = self.input;
        ensure!(
            scale == Scale::Auto && log_normalise.or(spillover).is_none() && arcsinh.is_none(),
            "the model prepares rows as its own were; leave out --scale, --log-normalise, --spillover and --arcsinh"
        );
        let (output, plot, keep_formulas) = (self.output.clone(), self.plot.clone(), self.keep_formulas);
        let options = OutputOptions { output, plot, keep_formulas, ..OutputOptions::default() };
        let files = Claims::new([self.input.files(), vec![self.model.clone()]].concat()).map(&options)?;
        let open = || anyhow::Ok(Model::read(File::open(&self.model)?)?);
        let model = open().with_context(|| self.model.display().to_string())?;

        let (placed, feature_names, text) = self.place(&model, watcher)?;
        if model.feature_names.is_some() && feature_names.is_none() {
            watcher.note("the input's columns have no names, so they are taken in the model's order");
        }
        let (dims, text) = (model.dims(), &text);
        let mut names = if matches!(model.placer, Placer::Axes(_)) { component_names(dims) } else { axis_names(dims) };
        let (layout, scorer) = (placed.slice(s![.., ..dims]), Scorer::default().watcher(watcher.clone()));
        let fit = Fit {
            layout,
            names: names.clone(),
            text,
            dataset: text.dataset::<f32>(None, None),
            scorer,
            snapshots: &[],
        };
        let staged = files.stage_picture(fit)?;
        if !files.holds_only_coordinates() {
            names.extend(model.extra_columns().iter().map(ToString::to_string));
        }
        watcher.stage("writing", 1);
        files.write(placed.slice(s![.., ..names.len()]), &names, text, staged)?;
        Ok(format!("placed {} rows", placed.nrows()))
    }

    /// Places the rows block by block, so that only their results and their text are ever held together.
    fn place(&self, model: &Model, watcher: &Watcher) -> Result<(Array2<f32>, Option<Vec<String>>, RowText)> {
        let (mut files, _) = Files::new(&self.input, self.read_options(model)?, watcher);
        let mut placed = Array2::zeros((0, model.dims() + model.extra_columns().len()));
        let (job, model_bytes, quiet) = (self.input.job(), self.model.metadata()?.len(), &Watcher::default());
        let block_rows = planiform_io::block_rows(files.block_values(), model.columns());
        let admit = |rows, text_bytes: u64, watcher: &Watcher| {
            job.clone().reserved(model_bytes + text_bytes).admit_placing(model, rows, block_rows, watcher)
        };
        files.expected.map_or(Ok(()), |(rows, text_bytes)| admit(rows, text_bytes, watcher))?;
        files.read(|features, _, text_bytes| {
            admit(placed.nrows() + features.dim().0, text_bytes, quiet)?;
            Ok(placed.append(Axis(0), model.transform(features, quiet)?.view())?)
        })?;
        let (feature_names, text) = files.into_text(KeptRows::all(placed.nrows()));
        Ok((placed, feature_names, text))
    }

    fn read_options(&self, model: &Model) -> Result<ReadOptions> {
        Ok(ReadOptions {
            fitted: model.feature_names.clone().unwrap_or_default(),
            compensate: model.compensate,
            // Or else a row's digits would depend on the rows in its block.
            wide: model.recipe.as_ref().is_some_and(|recipe| recipe.is_wide),
            ..self.input.read_options(matches!(model.placer, Placer::Grid { .. }))?
        })
    }
}
