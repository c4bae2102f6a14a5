//! Parquet, through its column readers. The schema says what a column holds, and the first rows what it is for.

mod features;
mod leaf;
mod tiles;
mod write;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use parquet::basic::Type;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use planiform_core::{Features, Texts};
use rayon::prelude::*;

use self::leaf::{Leaf, Meaning};
pub(crate) use self::write::write;
use crate::error::Problem;
use crate::grid::{Holds, Record, Roles, may_set_apart};
use crate::options::Request;
use crate::table::{Role, Table, TextColumn};

const SAMPLED_ROWS: usize = 1000;
const SAMPLED_LISTS: usize = 100;
const TEXT_BATCH: usize = 8192;
/// Up to this many columns stay open from one block to the next. Each holds a file, a page and a dictionary.
const MOST_PARKED: usize = 16;
const LARGEST_BLOCK: u64 = 1 << 30;

impl From<ParquetError> for Problem {
    fn from(error: ParquetError) -> Self {
        match error.to_string() {
            text if text.contains("brotli") => {
                Self::Unusable("it is packed with Brotli; save it with Snappy, zstd, gzip or LZ4".into())
            }
            text => Self::Damaged(format!("it cannot be understood ({text})")),
        }
    }
}

/// Row groups, each with its runs of wanted rows.
type Selection = Vec<(usize, Vec<Range<usize>>)>;

struct Reader<'a> {
    path: &'a Path,
    metadata: ParquetMetaData,
    /// By column: the row group that a block ended in, and its reader.
    parked: Option<Mutex<HashMap<usize, (usize, Leaf)>>>,
}

pub(crate) fn read(path: &Path, request: Request) -> Result<Table, Problem> {
    let mut reader = Reader { path, metadata: footer(path)?, parked: None };
    let rows = reader
        .groups()
        .iter()
        .try_fold(0i64, |rows, group| rows.checked_add(group.num_rows()).filter(|_| group.num_rows() >= 0));
    match rows {
        Some(0) => return Err(Problem::no_rows()),
        Some(rows) if rows == reader.metadata.file_metadata().num_rows() => {}
        _ => return Err(Problem::Damaged("the counts of rows in its footer disagree".into())),
    }
    let roles = reader.roles(request)?;
    if let Some(only) = &request.only {
        let ids = roles.columns.iter().position(|column| column.role == Role::Id).ok_or_else(Problem::no_ids)?;
        return reader.table(&roles, &reader.rows_named(ids, only)?, request);
    }
    let mut step = request.block_rows(roles.width());
    if roles.columns.iter().filter(|column| column.role != Role::Unused).count() <= MOST_PARKED {
        reader.parked = request.sink.map(|_| Mutex::default());
    } else {
        // Each block then unpacks a page of every column again, so there must be few blocks.
        let bytes = (request.max_bytes / 8).min(LARGEST_BLOCK) as usize;
        step = step.max(bytes / (roles.width() * size_of::<f32>()));
    }
    let (wanted, mut first) = (request.most_rows.min(rows.unwrap_or(0) as usize), 0_usize);
    loop {
        let rows = first..wanted.min(first.saturating_add(step));
        first = rows.end;
        let block = reader.table(&roles, &reader.rows(rows), request)?;
        if first == wanted {
            return Ok(block);
        }
        request.spill(block)?;
    }
}

/// As the footer has it.
pub(crate) fn count_rows(path: &Path) -> Result<usize, Problem> {
    Ok(footer(path)?.file_metadata().num_rows().try_into().unwrap_or(0))
}

fn footer(path: &Path) -> Result<ParquetMetaData, Problem> {
    Ok(ParquetMetaDataReader::new().parse_and_finish(&File::open(path)?)?)
}

/// `runs` in pieces of at most `length`.
fn batches(runs: &[Range<usize>], length: usize) -> impl Iterator<Item = Range<usize>> {
    runs.iter().flat_map(move |run| run.clone().step_by(length).map(move |first| first..run.end.min(first + length)))
}

impl Reader<'_> {
    fn groups(&self) -> &[RowGroupMetaData] {
        self.metadata.row_groups()
    }

    /// The number of rows before a row group.
    fn rows_before(&self, group: usize) -> usize {
        self.groups()[..group].iter().map(|group| group.num_rows() as usize).sum()
    }

    /// A reader that has not passed `first_row` of its row group.
    fn leaf(&self, group: usize, column: usize, first_row: usize) -> Result<Leaf, Problem> {
        let mut parked = self.parked.as_ref().map(|parked| parked.lock().expect("no holder panics"));
        if let Some(Entry::Occupied(entry)) = parked.as_mut().map(|parked| parked.entry(column))
            && entry.get().0 == group
            && entry.get().1.next_row <= first_row
        {
            return Ok(entry.remove().1);
        }
        drop(parked);
        Leaf::open(self.path, &self.groups()[group], column)
    }

    /// Keeps a reader that stopped inside its row group for the next block.
    fn park(&self, group: usize, column: usize, leaf: Leaf) {
        if let Some(parked) = self.parked.as_ref().filter(|_| leaf.next_row < self.groups()[group].num_rows() as usize)
        {
            parked.lock().expect("no holder panics").insert(column, (group, leaf));
        }
    }

    /// Those of `rows` that the file has.
    fn rows(&self, rows: Range<usize>) -> Selection {
        let (mut selection, mut before) = (Vec::new(), 0);
        for (index, group) in self.groups().iter().enumerate() {
            let count = group.num_rows() as usize;
            let run = rows.start.saturating_sub(before)..rows.end.saturating_sub(before).min(count);
            before += count;
            selection.extend((!run.is_empty()).then(|| (index, Vec::from([run]))));
        }
        selection
    }

    fn table(&self, roles: &Roles, selection: &Selection, mut request: Request) -> Result<Table, Problem> {
        let text: Vec<usize> = roles.text().collect();
        for (group, runs) in selection {
            let (group, rows) = (&self.groups()[*group], runs.iter().map(Range::len).sum::<usize>() as u64);
            let unpacked = |&column: &usize| {
                (group.column(column).uncompressed_size() as u64 / group.num_rows() as u64)
                    .saturating_add(Texts::OVERHEAD as u64)
            };
            request.bytes_taken = text
                .iter()
                .map(unpacked)
                .fold(request.bytes_taken, |bytes, each| bytes.saturating_add(each.saturating_mul(rows)));
        }

        let rows = selection.iter().flat_map(|(_, runs)| runs).map(Range::len).sum();
        request.admit_shape(rows, roles.width(), size_of::<f32>())?;
        let read_text = || text.par_iter().map(|&column| self.text(column, selection)).collect::<Vec<_>>();
        let (features, texts) = rayon::join(|| self.features(roles, selection, request), read_text);
        let (numbers, missing) = features?;
        let mut table = Table::new("Parquet", Features::Dense(numbers), roles.origin());
        (table.feature_names, table.missing, table.columns) = (roles.feature_names(), missing, roles.columns.clone());
        for (column, values) in text.iter().map(|&column| &roles.columns[column]).zip(texts) {
            table.put(column.role, TextColumn { name: column.name.clone(), values: values? });
        }
        Ok(table)
    }

    /// Calls `visit(leaf, group, rows)` for each batch of `length` selected rows.
    fn each_batch(
        &self,
        column: usize,
        selection: &Selection,
        length: usize,
        mut visit: impl FnMut(&mut Leaf, usize, Range<usize>) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        selection.iter().try_for_each(|(group, runs)| {
            let mut leaf = self.leaf(*group, column, runs[0].start)?;
            batches(runs, length).try_for_each(|rows| visit(&mut leaf, *group, rows))?;
            self.park(*group, column, leaf);
            Ok(())
        })
    }

    fn text(&self, column: usize, selection: &Selection) -> Result<Texts, Problem> {
        let mut values = Texts::default();
        self.each_batch(column, selection, TEXT_BATCH, |leaf, _, rows| {
            leaf.text(rows).map(|batch| values.append(&batch))
        })?;
        Ok(values)
    }

    fn rows_named(&self, ids: usize, only: &[String]) -> Result<Selection, Problem> {
        let (only, mut found) =
            (only.iter().map(String::as_str).collect::<HashSet<_>>(), vec![Vec::new(); self.groups().len()]);
        self.each_batch(ids, &self.rows(0..usize::MAX), TEXT_BATCH, |leaf, group, rows| {
            let ids = leaf.text(rows.clone())?;
            found[group].extend(rows.zip(ids.iter()).filter(|(_, id)| only.contains(id)).map(|(row, _)| row..row + 1));
            Ok(())
        })?;
        Ok(found.into_iter().enumerate().filter(|(_, runs)| !runs.is_empty()).collect())
    }

    fn roles(&self, request: Request) -> Result<Roles, Problem> {
        let schema = self.metadata.file_metadata().schema_descr();
        request.admit_shape(1, schema.num_columns(), 0)?;
        // The path of a list goes on through groups that no user named.
        let name = |column: usize| match schema.column(column) {
            leaf if leaf.max_rep_level() > 0 => leaf.path().parts()[0].clone(),
            leaf => leaf.path().string(),
        };
        let names: Vec<String> = (0..schema.num_columns()).map(name).collect();
        let samples = names.par_iter().enumerate().map(|(column, name)| self.sample(column, name)).collect::<Vec<_>>();
        let (holds, cells): (Vec<Holds>, Vec<Texts>) = samples.into_iter().collect::<Result<_, _>>()?;
        let mut rows = vec![Record::default(); cells.iter().map(Texts::len).max().unwrap_or(0)];
        for (index, row) in rows.iter_mut().enumerate() {
            cells.iter().for_each(|column| row.push(column.get(index).unwrap_or_default()));
        }

        let roles = Roles::assign(Some(&names), holds, &rows, request)?;
        let is_text = |&&column: &&usize| {
            roles.holds[column] == Holds::Text
                && (schema.column(column).physical_type() != Type::BOOLEAN || schema.column(column).max_rep_level() > 0)
        };
        match roles.features.iter().find(is_text) {
            Some(&column) => {
                Err(Problem::Unusable(format!("{} holds no numbers; leave it out of --columns", roles.place(column))))
            }
            None if roles.features.is_empty() => Err(Problem::no_features_left()),
            None => Ok(roles),
        }
    }

    /// What a column holds, and its first cells if they bear on its role.
    fn sample(&self, column: usize, name: &str) -> Result<(Holds, Texts), Problem> {
        let descriptor = self.metadata.file_metadata().schema_descr().column(column);
        let meaning = Meaning::of(&descriptor);
        let is_null = |group: &RowGroupMetaData| {
            let chunk = group.column(column);
            chunk.statistics().and_then(|statistics| statistics.null_count_opt()) == Some(chunk.num_values() as u64)
        };
        if meaning.is_number() && descriptor.max_rep_level() > 0 {
            let (mut lengths, mut values) = (Vec::new(), Vec::new());
            self.each_batch(column, &self.rows(0..SAMPLED_LISTS), SAMPLED_LISTS, |leaf, _, rows| {
                leaf.numbers(rows, &mut values)
                    .map(|()| lengths.extend(leaf.lists().map(|slots| slots.len()).filter(|&length| length > 0)))
            })?;
            return Ok((Holds::of_lists(&lengths), Texts::default()));
        }
        match meaning {
            _ if meaning.is_number() && self.groups().iter().all(is_null) => Ok((Holds::Nothing, Texts::default())),
            // A look at a column costs its first page, and floats are seldom anything but measurements.
            Meaning::Float if !may_set_apart(name) => Ok((Holds::Numbers, Texts::default())),
            _ => Ok((
                if meaning.is_number() { Holds::Numbers } else { Holds::Text },
                self.text(column, &self.rows(0..SAMPLED_ROWS))?,
            )),
        }
    }
}
