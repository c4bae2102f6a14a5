//! The files that a command writes: checked before the work, and written all or none after it.

use std::io::{BufWriter, ErrorKind, Stdout, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use ndarray::{Array1, ArrayView2, Axis, CowArray};
use planiform::{Dataset, Drawing, Element, PictureFormat, Rendered, Review, Scorer, Snapshot, Watcher};
use planiform_io::{Format, Formulas, Output, Staged, TextColumn};

use crate::options::OutputOptions;
use crate::row_text::RowText;

/// The header of each row's own recall.
pub(crate) const RECALL: &str = "recall";

/// The headers of a map's coordinates.
pub(crate) fn axis_names(dims: usize) -> Vec<String> {
    match dims {
        ..=3 => ["x", "y", "z"][..dims].iter().map(ToString::to_string).collect(),
        _ => (1..=dims).map(|axis| format!("dim{axis}")).collect(),
    }
}

/// The headers of principal components.
pub(crate) fn component_names(dims: usize) -> Vec<String> {
    (1..=dims).map(|axis| format!("PC{axis}")).collect()
}

/// Lets `write` fill standard output.
pub(crate) fn print(write: impl FnOnce(&mut BufWriter<Stdout>) -> std::io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(std::io::stdout());
    match write(&mut out).and_then(|()| out.flush()) {
        // The reader has all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => Ok(other?),
    }
}

/// Hands out a command's outputs, none of which may be an input or another output.
pub(crate) struct Claims {
    inputs: Vec<PathBuf>,
    taken: Vec<PathBuf>,
    /// For the tables that are claimed from now on.
    formulas: Formulas,
}

impl Claims {
    pub(crate) fn new(inputs: Vec<PathBuf>) -> Self {
        Self { inputs, taken: Vec::new(), formulas: Formulas::Guard }
    }

    pub(crate) fn claim(&mut self, path: &Path) -> Result<Output> {
        let output = Output::check(path, &self.inputs)?;
        let whole = std::path::absolute(path)?;
        let place = whole.parent().unwrap_or(&whole).canonicalize()?.join(whole.file_name().unwrap_or_default());
        ensure!(!self.taken.contains(&place), "{}: two outputs have this name; give each its own", path.display());
        self.taken.push(place);
        Ok(output)
    }

    /// An output that has one format, and so one extension.
    pub(crate) fn file(&mut self, path: &Path, extension: &str) -> Result<Output> {
        let matches = path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension));
        ensure!(matches, "{}: this output is written as .{extension}; give it that extension", path.display());
        self.claim(path)
    }

    pub(crate) fn table(&mut self, path: Option<&Path>) -> Result<Option<TableFile>> {
        path.map(|path| Ok(TableFile { format: Format::of(path)?, formulas: self.formulas, output: self.claim(path)? }))
            .transpose()
    }

    pub(crate) fn map(&mut self, options: &OutputOptions) -> Result<MapFiles> {
        self.formulas = if options.keep_formulas { Formulas::Keep } else { Formulas::Guard };
        let table = self.table(options.output.as_deref())?;
        ensure!(
            !options.recall || table.as_ref().is_none_or(|table| table.format != Format::Npy),
            "an .npy file holds just the coordinates; write the recall to .csv, .tsv or .parquet"
        );
        let plot = options.plot.as_deref().map(|path| self.picture(path)).transpose()?;
        let OutputOptions { words, recall: has_recall, quiet: is_quiet, .. } = *options;
        Ok(MapFiles { table, formulas: self.formulas, plot, words, has_recall, is_quiet })
    }

    pub(crate) fn picture(&mut self, path: &Path) -> Result<PictureFile> {
        let format = path.extension().unwrap_or_default().to_string_lossy().parse();
        let format = format.map_err(|_| anyhow!("{}: a picture is written as .png, .svg or .html", path.display()))?;
        Ok(PictureFile { format, output: self.claim(path)? })
    }
}

pub(crate) struct TableFile {
    format: Format,
    formulas: Formulas,
    output: Output,
}

impl TableFile {
    pub(crate) fn stage(&self, numbers: ArrayView2<f32>, names: &[String], text: &[&TextColumn]) -> Result<Staged> {
        Ok(self
            .output
            .stage(|file| planiform_io::write_table_with(file, self.format, self.formulas, numbers, names, text))?)
    }
}

pub(crate) struct PictureFile {
    pub(crate) format: PictureFormat,
    output: Output,
}

impl PictureFile {
    pub(crate) fn stage(&self, picture: &Rendered, watcher: &Watcher) -> Result<Staged> {
        picture.notes.iter().for_each(|note| watcher.note(&planiform_io::printable(note)));
        Ok(self.output.stage(|file| file.write_all(&picture.bytes))?)
    }
}

pub(crate) struct MapFiles {
    /// Standard output if there is none.
    table: Option<TableFile>,
    formulas: Formulas,
    pub(crate) plot: Option<PictureFile>,
    words: Option<usize>,
    has_recall: bool,
    /// Scores that nobody will read are not taken.
    is_quiet: bool,
}

/// A map of the kept rows, and what it was made from.
pub(crate) struct Fit<'a, T> {
    pub(crate) layout: ArrayView2<'a, f32>,
    pub(crate) names: Vec<String>,
    pub(crate) text: &'a RowText,
    pub(crate) dataset: Dataset<'a, T>,
    pub(crate) scorer: Scorer,
    pub(crate) snapshots: &'a [Snapshot],
}

impl MapFiles {
    /// Writes a map with its picture and its recall, together with what is `staged` already. Returns the `summary`
    /// with the map's scores.
    pub(crate) fn write_fit<T: Element>(
        &self,
        fit: Fit<T>,
        summary: String,
        mut staged: Vec<Staged>,
    ) -> Result<String> {
        let Fit { layout, mut names, text, dataset, scorer, snapshots } = fit;
        let (layout, watcher) = (text.kept.spread(layout), scorer.watcher.clone());
        let review = Review::new(dataset, layout.view(), scorer)?;
        let glance = if self.is_quiet { None } else { review.glance()? };
        if let Some(plot) = &self.plot {
            let picture = review.render(plot.format, Drawing { words: self.words, snapshots, ..Drawing::default() })?;
            staged.push(plot.stage(&picture, &watcher)?);
        }
        let mut numbers = CowArray::from(layout.view());
        if self.has_recall {
            let recalls = Array1::from(review.point_recalls()?).insert_axis(Axis(1));
            numbers = ndarray::concatenate![Axis(1), layout, recalls].into();
            names.push(RECALL.into());
        }
        watcher.stage("writing", 1);
        self.write_all_rows(numbers.view(), &names, text, staged)?;
        Ok(glance.map_or_else(|| summary.clone(), |glance| format!("{summary}; {glance}")))
    }

    /// Just the picture of a map, if one was asked for.
    pub(crate) fn stage_picture(&self, fit: Fit<f32>) -> Result<Vec<Staged>> {
        let Some(plot) = &self.plot else { return Ok(Vec::new()) };
        let watcher = fit.scorer.watcher.clone();
        let picture = Review::new(fit.dataset, fit.layout, fit.scorer)?.render(plot.format, Drawing::default())?;
        Ok(vec![plot.stage(&picture, &watcher)?])
    }

    /// Refuses, before the work, what cannot be made without all rows in memory.
    pub(crate) fn check_streamed(&self) -> Result<()> {
        ensure!(!self.has_recall, "--recall needs all rows in memory, and they are read block by block; leave it out");
        Ok(())
    }

    pub(crate) fn holds_only_coordinates(&self) -> bool {
        self.table.as_ref().is_some_and(|table| table.format == Format::Npy)
    }

    /// Writes just a table of the kept rows, together with what is `staged` already.
    pub(crate) fn write(
        &self,
        numbers: ArrayView2<f32>,
        names: &[String],
        text: &RowText,
        staged: Vec<Staged>,
    ) -> Result<()> {
        self.write_all_rows(text.kept.spread(numbers).view(), names, text, staged)
    }

    fn write_all_rows(
        &self,
        numbers: ArrayView2<f32>,
        names: &[String],
        text: &RowText,
        mut staged: Vec<Staged>,
    ) -> Result<()> {
        let columns = text.columns();
        match &self.table {
            Some(table) => staged.push(table.stage(numbers, names, &columns)?),
            None => {
                print(|out| planiform_io::write_table_with(out, Format::Csv, self.formulas, numbers, names, &columns))?
            }
        }
        Ok(planiform_io::commit(staged)?)
    }
}
