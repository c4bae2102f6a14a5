//! What each column of a table is for.

use planiform_core::Origin;

use super::cell::{Content, content, list_items, mostly_numbers};
use super::guess::{Guess, Kind};
use super::header::commonest;
use super::names::share_a_unit;
use super::record::Record;
use crate::error::Problem;
use crate::options::{Names, Request};
use crate::table::{Column, Role, name_by_position};

/// More columns than this that look like years or row numbers are measurements.
const MOST_LOOKALIKES: usize = 3;

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Holds {
    Numbers,
    /// A list of this many numbers in each cell.
    Lists(usize),
    Text,
    Nothing,
}

impl Holds {
    pub(super) fn of(rows: &[Record], column: usize) -> Self {
        let cells = || rows.iter().map(|row| row.cell(column)).filter(|cell| content(cell) != Content::Missing);
        if cells().next().is_none() {
            return Self::Nothing;
        }
        if mostly_numbers(cells()) {
            return Self::Numbers;
        }
        let length = |cell| match list_items(cell).map(Vec::from_iter) {
            Some(items) if mostly_numbers(items.iter().copied().take(9)) => items.len(),
            _ => 0,
        };
        Self::of_lists(&cells().take(100).map(length).collect::<Vec<_>>())
    }

    /// Lists of unlike lengths, such as tokens, are no vectors.
    pub(crate) fn of_lists(lengths: &[usize]) -> Self {
        let usual = commonest(lengths.iter().copied());
        let agreeing = lengths.iter().filter(|&&length| length == usual).count();
        if usual > 0 && 2 * agreeing > lengths.len() { Self::Lists(usual) } else { Self::Text }
    }
}

pub(crate) struct Roles {
    pub(crate) columns: Vec<Column>,
    pub(crate) holds: Vec<Holds>,
    /// The columns that give the features, in the features' order.
    pub(crate) features: Vec<usize>,
    has_names: bool,
}

impl Roles {
    /// `rows` are the first rows, and `holds` has an entry for each column.
    pub(crate) fn assign(
        names: Option<&[String]>,
        holds: Vec<Holds>,
        rows: &[Record],
        request: Request,
    ) -> Result<Self, Problem> {
        let width = holds.len();
        let finder = Names { names, aliases: &[], width };
        let (chosen, excluded) = (finder.features(&request)?, finder.find_all(&request.exclude)?);
        let [label, id] =
            [&request.label, &request.id].map(|wanted| wanted.as_deref().map(|wanted| finder.find(wanted)).transpose());
        let (label, id) = (label?, id?);

        let header = |column: usize| names.map(|names| names[column].as_str());
        let name = |column| {
            header(column).filter(|name| !name.is_empty()).map_or_else(|| name_by_position(column), Into::into)
        };
        let mut guesses: Vec<Guess> =
            (0..width).map(|column| Guess::of(header(column), holds[column], rows, column)).collect();
        let lookalikes = guesses.iter().filter(|guess| guess.by_values_alone).count();
        if lookalikes > MOST_LOOKALIKES || guesses.iter().all(|guess| guess.kind != Kind::Numbers) {
            guesses
                .iter_mut()
                .filter(|guess| guess.by_values_alone)
                .for_each(|guess| *guess = Guess::new(Kind::Numbers, "numbers"));
        }
        let length = |column: &usize| if let Holds::Lists(length) = holds[*column] { length } else { 0 };
        let is_free = |column: &usize| ![label, id].contains(&Some(*column));
        let vectors =
            (0..width).rev().filter(|column| length(column) > 1 && !excluded.contains(column)).max_by_key(length);

        let mut columns: Vec<Column> = (guesses.iter().enumerate())
            .map(|(column, guess)| {
                let (role, reason) = match guess.kind {
                    _ if vectors == Some(column) && chosen.is_empty() => (Role::Feature, "vectors"),
                    Kind::Numbers if !chosen.is_empty() => (Role::Carried, "not in --columns"),
                    Kind::Numbers if vectors.is_some() => (Role::Carried, "beside the vectors"),
                    Kind::Numbers => (Role::Feature, guess.reason),
                    _ if length(&column) > 1 => (Role::Unused, "other vectors"),
                    _ => (Role::Carried, guess.reason),
                };
                Column { name: name(column), alias: None, role, reason }
            })
            .collect();
        let mut give = |column: usize, role, reason| (columns[column].role, columns[column].reason) = (role, reason);
        chosen.iter().for_each(|&column| give(column, Role::Feature, "in --columns"));
        let left_out = |column| if length(&column) > 1 { Role::Unused } else { Role::Carried };
        excluded.iter().for_each(|&column| give(column, left_out(column), "in --exclude"));
        id.into_iter().for_each(|column| give(column, Role::Id, "--id"));
        label.into_iter().for_each(|column| give(column, Role::Label, "--label"));

        for (role, asked) in [(Role::Label, label), (Role::Id, id)] {
            let candidates = (0..width).filter(|column| is_free(column) && columns[*column].role == Role::Carried);
            let best = candidates.filter_map(|column| Some((guesses[column].rank_as(role)?, column))).min();
            if let (None, Some((_, column))) = (asked, best) {
                columns[column].role = role;
            }
        }
        if request.earlier.iter().map(|column| &column.name).eq(columns.iter().map(|column| &column.name)) {
            columns = request.earlier.to_vec();
        }
        let mut features = if chosen.is_empty() { (0..width).collect() } else { chosen };
        features.retain(|&column| columns[column].role == Role::Feature);
        Ok(Self { columns, holds, features, has_names: names.is_some() })
    }

    /// The features that `column` gives.
    pub(crate) fn length(&self, column: usize) -> usize {
        if let Holds::Lists(length) = self.holds[column] { length } else { 1 }
    }

    pub(crate) fn width(&self) -> usize {
        self.features.iter().map(|&column| self.length(column)).sum()
    }

    /// The columns that are kept as text.
    pub(crate) fn text(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&column| !matches!(self.columns[column].role, Role::Feature | Role::Unused))
    }

    pub(crate) fn feature_names(&self) -> Option<Vec<String>> {
        let names = |&column: &usize| {
            let name = &self.columns[column].name;
            match self.holds[column] {
                Holds::Lists(length) => (1..=length).map(|item| format!("{name}[{item}]")).collect(),
                _ => vec![name.clone()],
            }
        };
        self.has_names.then(|| self.features.iter().flat_map(names).collect())
    }

    pub(crate) fn origin(&self) -> Origin {
        match self.features[..] {
            [column] if self.length(column) > 1 => Origin::Vectors,
            _ if self.feature_names().is_some_and(|names| share_a_unit(&names)) => Origin::OneUnit,
            _ => Origin::Table,
        }
    }
}
