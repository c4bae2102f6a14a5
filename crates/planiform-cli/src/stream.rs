//! Input that is read block by block, and the choice between that and reading it whole.

use anyhow::{Context, Result};
use planiform::{
    Features, Gaps, Job, Numbers, Origin, Preparation, Route, Shape, Stream, Streamed, TakeFeatures, Watcher,
};
use planiform_io::{Forecast, Problem, ReadOptions, Table};

use crate::options::InputOptions;
use crate::row_text::RowText;

/// A block has at most this many values, and no more than one for every so many bytes of the limit.
const BLOCK_VALUES: (u64, u64) = (1 << 24, 64);
/// Files that are this many times smaller than the limit are read without a look ahead.
const PLAINLY_SMALL: u64 = 200;

/// Any job keeps this many bytes for each row, so a first pass over too many need not go on to their end.
const LEAST_PER_ROW: u64 = 4;

/// An input, ready for its job.
pub(crate) enum Opened<'a, W> {
    Whole(W),
    Blocks(Box<Streamed<Files<'a>>>),
}

/// The input's files as a [`Stream`]. The first pass keeps their text.
pub(crate) struct Files<'a> {
    input: &'a InputOptions,
    options: ReadOptions,
    watcher: Watcher,
    /// As forecast: the rows, and the bytes of their text.
    pub(crate) expected: Option<(usize, u64)>,
    /// All but the features, once they have passed.
    table: Option<Table>,
}

impl<'a> Files<'a> {
    pub(crate) fn new(input: &'a InputOptions, options: ReadOptions, watcher: &Watcher) -> (Self, Option<Shape>) {
        let length = |file: &std::path::PathBuf| file.metadata().map_or(0, |metadata| metadata.len());
        let is_small = input.files().iter().map(length).sum::<u64>() < options.max_bytes / PLAINLY_SMALL;
        let forecast = if is_small { None } else { planiform_io::forecast(&input.paths, &options) };
        let mut files = Self { input, options, watcher: watcher.clone(), expected: None, table: None };
        let shape = forecast.map(|Forecast { rows, is_exact, start }| {
            let (first, columns) = start.features.dim();
            let text = (start.text_bytes() as f64 / first as f64 * rows as f64) as u64;
            files.expected = Some((rows, text));
            let is_wide = matches!(start.features, Features::Dense(Numbers::F64(_)));
            let shape = Shape::new(rows, columns, if is_wide { size_of::<f64>() } else { size_of::<f32>() });
            let shape = shape.or_in_blocks(planiform_io::block_rows(files.block_values(), columns) * columns);
            if is_exact { shape } else { shape.estimated() }
        });
        (files, shape)
    }

    pub(crate) fn block_values(&self) -> usize {
        BLOCK_VALUES.0.min(self.options.max_bytes / BLOCK_VALUES.1).max(1) as usize
    }

    /// The first pass. `take` is also told the bytes of all text so far.
    pub(crate) fn read(&mut self, mut take: impl FnMut(Features, Origin, u64) -> Result<()> + Send) -> Result<()> {
        let (mut all, mut rows, mut text_bytes) = (None::<Table>, 0, 0);
        self.watcher.stage("reading", self.expected.map_or(1, |(rows, _)| rows));
        planiform_io::read_blocks(&self.input.paths, &self.options, self.block_values(), |mut block| {
            let (count, origin, features) = (block.features.dim().0, block.origin, block.take_features());
            (rows, text_bytes) = (rows + count, text_bytes + block.text_bytes());
            match &mut all {
                Some(all) => drop(all.append_text(block)),
                None => all = Some(block),
            }
            take(features, origin, text_bytes)?;
            self.watcher.advance(if self.expected.is_some() { count } else { 0 });
            anyhow::Ok(())
        })?;
        let mut table = all.context("the input has no rows")?;
        self.input.finish_reading(&mut table, rows, &self.watcher)?;
        self.table = Some(table);
        Ok(())
    }

    /// What the first pass found: the features' names, and the text of the rows, of which these are `kept`.
    pub(crate) fn into_text(self, kept: planiform::KeptRows) -> (Option<Vec<String>>, RowText) {
        let Table { feature_names, ids, labels, carried, .. } = self.table.expect("the files were read");
        (feature_names, RowText { ids, labels, carried, kept })
    }
}

impl Stream for Files<'_> {
    fn pass(&mut self, is_wide: bool, take: &mut TakeFeatures) -> planiform::Result<()> {
        self.options.wide = is_wide;
        let (job, megabytes, mut rows) = (self.input.job(), self.options.max_bytes as f64 / 1e6, 0);
        let outcome = match self.table {
            Some(_) => planiform_io::read_blocks(&self.input.paths, &self.options, self.block_values(), |block| {
                Ok(take(block.features, block.origin)?)
            }),
            None => self.read(|features, origin, text_bytes| {
                rows += features.dim().0 as u64;
                // No estimate is named, since the rows still to come would raise it.
                anyhow::ensure!(
                    job.admit_bytes((text_bytes + LEAST_PER_ROW * rows) as f64, "").is_ok(),
                    "the first {rows} rows already need too much memory, as the limit is {megabytes:.0} MB; leave out \
                     any columns of text, use fewer rows, or raise the limit (--max-memory)"
                );
                Ok(take(features, origin)?)
            }),
        };
        outcome
            .map_err(|error| error.downcast().unwrap_or_else(|error| planiform::Error::Invalid(format!("{error:#}"))))
    }
}

impl InputOptions {
    /// Reads the input whole, or makes a first pass over its blocks if it is large and the job `can_take_blocks`.
    /// Where its size can be told, `route` decides that, or refuses, before anything is read. The `job` is told of the
    /// memory that the text takes.
    pub(crate) fn open(
        &self,
        preparation: &Preparation,
        job: &mut Job,
        can_take_blocks: bool,
        route: impl Fn(&Job, Shape) -> planiform::Result<Route>,
    ) -> Result<Opened<'_, Table>> {
        let (options, watcher) = (self.read_options(preparation.gaps == Gaps::Keep)?, &preparation.watcher);
        let (files, shape) = Files::new(self, options.clone(), watcher);
        job.reserved = files.expected.map_or(0, |(_, text_bytes)| text_bytes);
        let route = shape.map(|shape| route(job, shape)).transpose()?;
        if route != Some(Route::Blocks) {
            let may_stream = route.is_none() && can_take_blocks && planiform_io::can_stream(&self.paths, &options);
            let max_bytes = options.max_bytes / if may_stream { 2 } else { 1 };
            match self.read_table_with(&ReadOptions { max_bytes, ..options.clone() }, watcher) {
                Ok(table) => {
                    job.reserved = table.text_bytes();
                    return Ok(Opened::Whole(table));
                }
                Err(error) if !is_too_large(&error) => return Err(error),
                Err(_) if may_stream => {}
                Err(error) if route.is_some() => return Err(error),
                Err(error) if planiform_io::can_stream(&self.paths, &options) => {
                    anyhow::bail!("{error:#}. With --pca N or --fit-sample N it is read block by block")
                }
                Err(error) => anyhow::bail!(
                    "{error:#}. Only files of .npy, IDX, Parquet, delimited text or word vectors can be read block by \
                     block, and not with --only or --metadata"
                ),
            }
        }
        watcher.note("the input is large beside the memory limit, so it is read block by block");
        let rows = preparation.fit_stream(files)?;
        job.reserved = rows.stream.table.as_ref().map_or(0, Table::text_bytes);
        Ok(Opened::Blocks(Box::new(rows)))
    }
}

fn is_too_large(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(planiform_io::Error { problem: Problem::TooLarge { .. }, .. }))
}
