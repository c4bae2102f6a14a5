//! How a table's rows are read, as settled by the first of them.

use std::collections::HashSet;

use super::cell::{Decimal, has_unit, list_items, mostly_numbers};
use super::gather::Part;
use super::header::Top;
use super::record::Record;
use super::roles::{Holds, Roles};
use crate::error::{Problem, listed, quoted};
use crate::options::Request;
use crate::table::{Role, name_by_position};

/// Where a column's cells go.
#[derive(Clone, Copy)]
pub(crate) enum Slot {
    /// To this feature.
    Number(usize),
    /// To the features from this one on.
    List(usize),
    /// To this column of text.
    Text(usize),
    Nowhere,
}

pub(crate) struct Plan<'a> {
    pub(crate) roles: Roles,
    pub(crate) slots: Vec<Slot>,
    pub(crate) decimal: Decimal,
    /// The number of features.
    pub(super) width: usize,
    /// The rows start below this line.
    pub(crate) last_line_of_top: u64,
    /// What the format calls a line.
    unit: &'static str,
    /// Which column of text holds the ids, and the ids that are wanted.
    pub(super) only: Option<(usize, HashSet<&'a str>)>,
    pub(crate) notes: Vec<String>,
    pub(super) request: Request<'a>,
}

impl<'a> Plan<'a> {
    /// For a `sample` that may start with a title and a header. `usual` is the decimal mark that the format favours.
    pub(crate) fn of(
        sample: &[Record],
        unit: &'static str,
        usual: Option<Decimal>,
        request: Request<'a>,
    ) -> Result<Self, Problem> {
        let top =
            (!sample.is_empty()).then(|| Top::of(sample, request.header)).filter(|top| top.first_row() < sample.len());
        let top = top.ok_or_else(Problem::no_rows)?;
        let mut plan = Self::under(top.names.as_deref(), top.width, &sample[top.first_row()..], unit, usual, request)?;
        plan.last_line_of_top = sample[..top.first_row()].last().map_or(0, |record| record.line);
        let first = &sample[top.titles];
        if top.titles > 0 && top.names.is_none() {
            // The empty rows under a title belong to it.
            plan.last_line_of_top = first.line - 1;
        }
        if top.titles > 0 {
            let title = sample[0].cells().find(|cell| !cell.is_empty()).unwrap_or_default();
            plan.notes.push(format!("skipped the title above {unit} {}: {}", first.line, quoted(title)));
        }
        if top.names.is_some() && request.header.is_none() && mostly_numbers(first.cells()) {
            plan.notes
                .push(format!("{unit} {} was read as the header, although it holds numbers (--header no)", first.line));
        }
        Ok(plan)
    }

    /// For `rows` whose header is known.
    pub(crate) fn under(
        names: Option<&[String]>,
        width: usize,
        rows: &[Record],
        unit: &'static str,
        usual: Option<Decimal>,
        request: Request<'a>,
    ) -> Result<Self, Problem> {
        let roles = Roles::assign(names, (0..width).map(|column| Holds::of(rows, column)).collect(), rows, request)?;
        if roles.features.is_empty() {
            return Err(no_features(&roles, rows, unit));
        }
        let (mut slots, mut next) = (vec![Slot::Nowhere; width], 0);
        for &column in &roles.features {
            slots[column] =
                if matches!(roles.holds[column], Holds::Lists(_)) { Slot::List(next) } else { Slot::Number(next) };
            next += roles.length(column);
        }
        request.admit_shape(1, next, size_of::<f32>())?;
        roles.text().enumerate().for_each(|(index, column)| slots[column] = Slot::Text(index));
        let ids = roles.text().position(|column| roles.columns[column].role == Role::Id);
        let only = request.options.only.as_ref().map(|only| Some((ids?, only.iter().map(String::as_str).collect())));
        let only = only.map(|only| only.ok_or_else(Problem::no_ids)).transpose()?;

        let (decimal, notes) = (Decimal::Point, Vec::new());
        let mut plan = Self { roles, slots, decimal, width: next, last_line_of_top: 0, unit, only, notes, request };
        plan.decimal = request.decimal.map_or_else(|| plan.decimal_in(rows, usual), Ok)?;
        for column in plan.roles.text() {
            if let Some(row) = rows.iter().find(|row| has_unit(row.cell(column)))
                && 2 * rows.iter().filter(|row| has_unit(row.cell(column))).count() > rows.len()
            {
                let (place, cell) = (plan.roles.place(column), quoted(row.cell(column)));
                plan.notes.push(format!("{place} holds text like {cell}; without its units it would be a feature"));
            }
        }
        if plan.decimal == Decimal::Comma && request.decimal.is_none() {
            plan.notes.push("commas in numbers were read as decimal marks".into());
        }
        Ok(plan)
    }

    /// The mark under which more cells are numbers. Where both do, but `1,234` differs, the format must favour one.
    fn decimal_in(&self, rows: &[Record], usual: Option<Decimal>) -> Result<Decimal, Problem> {
        let (mut points, mut commas, mut doubtful) = (0, 0, None);
        let cells = || rows.iter().flat_map(|row| self.roles.features.iter().map(move |column| (row, column)));
        // The usual case, at a fraction of the cost.
        let is_plain = |cell: &str| !cell.contains(',') && Decimal::Point.value(cell).is_some();
        if cells().all(|(row, &column)| is_plain(row.cell(column))) {
            return Ok(Decimal::Point);
        }
        for (row, &column) in cells() {
            let cell = row.cell(column);
            match (Decimal::Point.number(cell), Decimal::Comma.number(cell)) {
                (Some(_), None) => points += 1,
                (None, Some(_)) => commas += 1,
                (Some(_), Some(_)) if cell.contains(',') => doubtful = doubtful.or(Some((row, column))),
                _ => {}
            }
        }
        match (doubtful, usual) {
            _ if commas > points => Ok(Decimal::Comma),
            (Some(_), Some(usual)) if points == 0 => Ok(usual),
            (Some((row, column)), None) if points == 0 => {
                let cell = quoted(row.cell(column));
                let complaint = format!(
                    "the comma in {cell} could mark thousands or decimals; say which with --decimal point|comma"
                );
                Err(self.bad_cell(row, column, complaint))
            }
            _ => Ok(Decimal::Point),
        }
    }

    /// Adds `row` to `part`, or says what is wrong with it.
    pub(crate) fn push(&self, part: &mut Part, row: &Record) -> Result<(), Problem> {
        let width = self.slots.len();
        if !row.fits(width) {
            if row.is_blank() {
                return Ok(());
            }
            return Err(Problem::Unusable(format!(
                "{unit} {} has {} cells (the first is {}), but most rows have {width}; mend or remove the {unit}",
                row.line,
                row.width(),
                quoted(row.cell(0)),
                unit = self.unit
            )));
        }
        let (numbers, text) = part.begin_row(self);
        for (column, &slot) in self.slots.iter().enumerate() {
            let cell = row.cell(column);
            let value = |decimal: Decimal, cell| {
                decimal.value(cell).ok_or_else(|| self.bad_cell(row, column, decimal.complaint(cell)))
            };
            match slot {
                Slot::Number(at) => numbers[at] = value(self.decimal, cell)?,
                Slot::List(at) => {
                    let (length, items) = (self.roles.length(column), list_items(cell).map(Vec::from_iter));
                    match items {
                        Some(items) if items.len() == length => {
                            for (number, item) in numbers[at..].iter_mut().zip(items) {
                                *number = value(Decimal::Point, item)?;
                            }
                        }
                        Some(items) if !items.is_empty() => {
                            return Err(self.bad_cell(row, column, unlike_list(items.len(), length)));
                        }
                        _ if items.is_some() || self.decimal.value(cell).is_some_and(f64::is_nan) => {
                            numbers[at..at + length].fill(f64::NAN)
                        }
                        _ => {
                            return Err(self.bad_cell(
                                row,
                                column,
                                format!("{} is no list of numbers; correct it", quoted(cell)),
                            ));
                        }
                    }
                }
                Slot::Text(at) => text[at].push(row.typed(column)),
                Slot::Nowhere => {}
            }
        }
        part.end_row(self);
        Ok(())
    }

    #[cold]
    fn bad_cell(&self, row: &Record, column: usize, complaint: String) -> Problem {
        Problem::Cell { place: format!("{} {}, {}", self.unit, row.line, self.roles.place(column)), complaint }
    }
}

impl Roles {
    /// A column as a message gives it.
    pub(crate) fn place(&self, column: usize) -> String {
        let (position, name) = (name_by_position(column), &self.columns[column].name);
        if *name == position { position } else { format!("{position} ({})", quoted(name)) }
    }
}

pub(crate) fn unlike_list(found: usize, usual: usize) -> String {
    format!("the list has {found} numbers where the others have {usual}; mend or remove the row")
}

fn no_features(roles: &Roles, rows: &[Record], unit: &str) -> Problem {
    match rows.first() {
        None => Problem::no_rows(),
        Some(_) if roles.holds.contains(&Holds::Numbers) => Problem::no_features_left(),
        Some(row) => Problem::Unusable(format!(
            "it has no column of numbers ({unit} {} holds {}); give each number a cell of its own",
            row.line,
            listed(&row.cells().collect::<Vec<_>>())
        )),
    }
}
