//! Rows are parsed into small parts, which are joined in their order into one table.

use std::mem::take;

use ndarray::{Array2, Axis, concatenate};
use planiform_core::memory::with_room;
use planiform_core::{Features, Numbers, Texts, vectorized};
use rayon::prelude::*;

use super::cell::{Content, content, mostly_numbers};
use super::guess::EMPTY;
use super::plan::Plan;
use super::record::Record;
use crate::error::{Problem, quoted};
use crate::precision::{Reach, Reaches};
use crate::table::{Role, Table, TextColumn};

const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];
/// Values in a part, when rows come one by one.
const PART_VALUES: usize = 1 << 16;
const PARTS_AT_ONCE: usize = 32;

#[derive(Default)]
pub(crate) struct Part {
    pub(crate) rows: usize,
    numbers: Vec<f64>,
    text: Vec<Texts>,
    blank_rows: usize,
    reaches: Reaches,
    missing: usize,
}

impl Part {
    /// The next row's features to fill in, and the columns of text to add to. A row that was never ended is lost.
    #[inline]
    pub(crate) fn begin_row(&mut self, plan: &Plan) -> (&mut [f64], &mut [Texts]) {
        if self.rows == 0 {
            self.text.resize(plan.roles.text().count(), Texts::default());
        }
        self.text.iter_mut().for_each(|column| column.truncate(self.rows));
        let start = self.rows * plan.width;
        if self.numbers.len() < start + plan.width {
            self.numbers.resize(start + plan.width.max(PART_VALUES / 16), 0.0);
        }
        (&mut self.numbers[start..start + plan.width], &mut self.text)
    }

    /// A row of empty cells is a spreadsheet's spacer where rows have text, and otherwise a row without values.
    #[inline]
    pub(crate) fn end_row(&mut self, plan: &Plan) {
        let row = self.rows;
        let is_spacer = !self.text.is_empty()
            && self.text.iter().all(|column| column[row].is_empty())
            && self.numbers[row * plan.width..][..plan.width].iter().all(|value| value.is_nan());
        let is_wanted = plan.only.as_ref().is_none_or(|(ids, only)| only.contains(&self.text[*ids][row]));
        self.blank_rows += usize::from(is_spacer);
        self.rows += usize::from(is_wanted && !is_spacer);
    }

    /// Surveys the rows while they are still in cache.
    pub(crate) fn close(&mut self, plan: &Plan) {
        self.text.iter_mut().for_each(|column| column.truncate(self.rows));
        let numbers = &self.numbers[..self.rows * plan.width];
        self.reaches = Reaches::new(plan.width);
        self.reaches.add_rows(numbers);
        self.missing = vectorized!(_ => numbers.iter().filter(|value| value.is_nan()).count());
    }

    /// Removes the rows, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        (self.rows, self.blank_rows) = (0, 0);
    }
}

enum Store {
    Narrow(Vec<f32>),
    Wide(Vec<f64>),
}

pub(crate) struct Gathered<'a> {
    plan: &'a Plan<'a>,
    store: Store,
    /// All but the numbers and their reaches.
    all: Part,
    reaches: Vec<Reach>,
    format: &'static str,
    /// Rows before these, which were handed on.
    spilled: usize,
    /// For each column of text: whether it starts late and is a feature, once a block has shown a cell of it.
    is_late_feature: Vec<Option<bool>>,
}

impl<'a> Gathered<'a> {
    pub(crate) fn new(plan: &'a Plan<'a>, format: &'static str) -> Self {
        let text = vec![Texts::default(); plan.roles.text().count()];
        let is_late_feature = vec![None; text.len()];
        let store = if plan.request.wide { Store::Wide(Vec::new()) } else { Store::Narrow(Vec::new()) };
        let (all, reaches) = (Part { text, ..Part::default() }, vec![Reach::default(); plan.width]);
        Self { plan, store, all, reaches, format, spilled: 0, is_late_feature }
    }

    /// Sets aside room for `rows` before any is added. Room that is never used costs no memory.
    pub(crate) fn reserve(&mut self, rows: usize) {
        let most = (self.plan.request.max_bytes.min(1 << 34) / 4) as usize;
        let rows = rows.min(self.rows_wanted()).min(self.plan.request.block_rows(self.plan.width).saturating_mul(2));
        if let Store::Narrow(values) = &mut self.store {
            *values = with_room(rows.saturating_mul(self.plan.width).min(most));
        }
    }

    pub(crate) fn rows_wanted(&self) -> usize {
        self.plan.request.most_rows.saturating_sub(self.spilled + self.all.rows)
    }

    /// Takes the rows of a closed `part`.
    pub(crate) fn append(&mut self, part: &mut Part) -> Result<(), Problem> {
        if part.rows > 0 && self.all.rows >= self.plan.request.block_rows(self.plan.width) {
            let rows = self.all.rows;
            self.plan.request.spill(self.take_rows()?)?;
            self.reserve(2 * rows);
        }
        let (all, width) = (&mut self.all, self.plan.width);
        self.reaches.iter_mut().zip(part.reaches.iter()).for_each(|(all, part)| all.join(part));
        (all.rows, all.missing, all.blank_rows) =
            (all.rows + part.rows, all.missing + part.missing, all.blank_rows + part.blank_rows);
        all.text.iter_mut().zip(&part.text).for_each(|(all, part)| all.append(part));
        let text_bytes: u64 = all.text.iter().map(Texts::bytes).sum();
        let is_wide = matches!(self.store, Store::Wide(_)) || self.reaches.iter().any(Reach::needs_64_bits);
        self.plan.request.admit_shape(all.rows, width, 0)?;
        self.plan.request.admit(text_bytes + (all.rows * width * if is_wide { 8 } else { 4 }) as u64)?;
        let numbers = &part.numbers[..part.rows * width];
        match &mut self.store {
            Store::Narrow(values) if !is_wide => values.extend(numbers.iter().map(|&value| value as f32)),
            Store::Narrow(values) => {
                self.store =
                    Store::Wide(values.iter().map(|&value| value.into()).chain(numbers.iter().copied()).collect());
            }
            Store::Wide(values) => values.extend_from_slice(numbers),
        }
        part.clear();
        Ok(())
    }

    /// Takes the rows that `read` yields. It tells whether there was another.
    pub(crate) fn extend(&mut self, mut read: impl FnMut(&mut Record) -> Result<bool, Problem>) -> Result<(), Problem> {
        let (mut part, mut row, mut has_more) = (Part::default(), Record::default(), true);
        while has_more {
            has_more = part.rows < self.rows_wanted() && read(&mut row)?;
            if has_more && row.line > self.plan.last_line_of_top {
                self.plan.push(&mut part, &row)?;
            }
            if !has_more || part.rows * self.plan.slots.len().max(self.plan.width) >= PART_VALUES {
                part.close(self.plan);
                self.append(&mut part)?;
            }
        }
        Ok(())
    }

    /// The same for `count` rows in any order, which `push` adds to a part. It is lent a record to work in.
    pub(crate) fn extend_in_parallel(
        &mut self,
        count: usize,
        push: impl Fn(usize, &mut Part, &mut Record) -> Result<(), Problem> + Sync,
    ) -> Result<(), Problem> {
        let (plan, mut next) = (self.plan, 0);
        let length = (PART_VALUES / 4).div_ceil(plan.slots.len().max(plan.width));
        let mut parts: Vec<Part> = (0..PARTS_AT_ONCE).map(|_| Part::default()).collect();
        self.reserve(count);
        while next < count && self.rows_wanted() > 0 {
            let end = count.min(next + self.rows_wanted().min(length * PARTS_AT_ONCE));
            let fill = |(part, first): (&mut Part, usize)| {
                let mut record = Record::default();
                (first..end.min(first + length)).try_for_each(|row| push(row, part, &mut record))?;
                part.close(plan);
                Ok(())
            };
            let firsts = (next..end).into_par_iter().step_by(length);
            let outcomes: Vec<Result<(), Problem>> = parts.par_iter_mut().zip(firsts).map(fill).collect();
            outcomes
                .into_iter()
                .zip(&mut parts)
                .try_for_each(|(outcome, part)| outcome.and_then(|()| self.append(part)))?;
            next = end;
        }
        Ok(())
    }

    /// The table of the rows that were not handed on yet, with the notes on all rows.
    pub(crate) fn finish(mut self) -> Result<Table, Problem> {
        let mut notes = self.plan.notes.clone();
        if self.all.blank_rows > 0 {
            notes.push(format!("rows with every cell empty were skipped: {}", self.all.blank_rows));
        }
        let is_total = |cell: &&str| TOTALS.iter().any(|total| cell.trim_end_matches(':').eq_ignore_ascii_case(total));
        if let Some(cell) = self.all.text.iter().filter_map(|column| column.iter().next_back()).find(is_total) {
            notes.push(format!("the last row, {}, was read as data; remove it if it sums up the others", quoted(cell)));
        }
        Ok(Table { notes, ..self.take_rows()? })
    }

    fn take_rows(&mut self) -> Result<Table, Problem> {
        let (plan, roles, shape) = (self.plan, &self.plan.roles, (take(&mut self.all.rows), self.plan.width));
        let numbers = match &mut self.store {
            Store::Narrow(values) => Numbers::F32(Array2::from_shape_vec(shape, take(values)).expect("whole rows")),
            Store::Wide(values) => Numbers::F64(Array2::from_shape_vec(shape, take(values)).expect("whole rows")),
        };
        let mut table = Table::new(self.format, Features::Dense(numbers), roles.origin());
        (table.feature_names, table.columns) = (roles.feature_names(), roles.columns.clone());
        table.missing = take(&mut self.all.missing);
        for ((column, values), is_feature) in roles.text().zip(&mut self.all.text).zip(&mut self.is_late_feature) {
            let (name, values) = (roles.columns[column].name.clone(), take(values));
            let starts_late = roles.columns[column].reason == EMPTY
                && plan.request.columns.is_empty()
                && plan.request.fitted.is_empty()
                && plan.request.earlier.is_empty();
            let cells = || values.iter().map(|cell| cell.trim());
            if starts_late && is_feature.is_none() && cells().any(|cell| content(cell) != Content::Missing) {
                *is_feature = Some(mostly_numbers(cells()));
                if *is_feature == Some(true) && self.spilled > 0 {
                    return Err(Problem::Unusable(format!(
                        "{} is empty in the first {} rows and holds numbers below them; name it in --columns or \
                         --exclude",
                        roles.place(column),
                        self.spilled
                    )));
                }
            }
            if *is_feature == Some(true) {
                add_feature(&mut table, plan, column, self.spilled, &values)?;
            } else {
                table.put(roles.columns[column].role, TextColumn { name, values });
            }
        }
        self.spilled += shape.0;
        Ok(table)
    }
}

/// For a column whose numbers start below the rows that settled the roles.
fn add_feature(table: &mut Table, plan: &Plan, column: usize, first_row: usize, cells: &Texts) -> Result<(), Problem> {
    let value = |(row, cell): (usize, &str)| {
        let place = || format!("row {} of the data, {}", first_row + row + 1, plan.roles.place(column));
        plan.decimal
            .value(cell.trim())
            .ok_or_else(|| Problem::Cell { place: place(), complaint: plan.decimal.complaint(cell.trim()) })
    };
    let values = cells.iter().enumerate().map(value).collect::<Result<Vec<f64>, _>>()?;
    table.missing += values.iter().filter(|value| value.is_nan()).count();
    let before =
        (0..column).filter(|&other| table.columns[other].role == Role::Feature).map(|other| plan.roles.length(other));
    let (at, added) = (before.sum(), ndarray::Array1::from(values).insert_axis(Axis(1)));
    let old = table.features.clone().into_dense().into_f64();
    let (left, right) = old.view().split_at(Axis(1), at);
    let joined = concatenate![Axis(1), left, added, right];
    table.features = Features::Dense(Numbers::F64(joined.as_standard_layout().into_owned()));
    table.feature_names.iter_mut().for_each(|names| names.insert(at, table.columns[column].name.clone()));
    (table.columns[column].role, table.columns[column].reason) = (Role::Feature, "numbers");
    Ok(())
}
