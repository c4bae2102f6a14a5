//! Numbers that came as one block, with any text beside them: arrays, word vectors, cells and events.

use planiform_core::{Features, Numbers, Origin, with_array};

use crate::error::Problem;
use crate::grid::likely_label;
use crate::options::{Names, Request, find_name};
use crate::table::{Column, Role, Table, TextColumn, name_by_position};

pub(crate) struct Matrix {
    format: &'static str,
    features: Features,
    origin: Origin,
    pub(crate) missing: usize,
    pub(crate) names: Option<Vec<String>>,
    /// A second name for each column, or none.
    pub(crate) aliases: Vec<String>,
    /// Columns that are features only if asked for, each with the reason.
    pub(crate) unlikely: Vec<(usize, &'static str)>,
    pub(crate) text: Vec<TextColumn>,
    /// Other columns beside the numbers, each with the reason that it was not read.
    pub(crate) unread: Vec<(String, &'static str)>,
    /// Whether the first column of text names the rows.
    pub(crate) has_ids: bool,
    pub(crate) notes: Vec<String>,
}

impl Matrix {
    pub(crate) fn new(format: &'static str, features: Features, origin: Origin) -> Self {
        let (aliases, unlikely, text, unread, notes) = Default::default();
        Self {
            format,
            features,
            origin,
            missing: 0,
            names: None,
            aliases,
            unlikely,
            text,
            unread,
            has_ids: false,
            notes,
        }
    }

    /// Numbers of which `missing` are NaN.
    pub(crate) fn with_gaps(format: &'static str, numbers: Numbers, origin: Origin, missing: usize) -> Self {
        let origin = if missing > 0 && origin == Origin::Array { Origin::OneUnit } else { origin };
        Self { missing, ..Self::new(format, Features::Dense(numbers), origin) }
    }

    pub(crate) fn rows(&self) -> usize {
        self.features.dim().0
    }

    pub(crate) fn width(&self) -> usize {
        self.features.dim().1
    }

    /// Gives each column its role. Positions count the numbers; text is asked for by name.
    pub(crate) fn into_table(mut self, request: Request) -> Result<Table, Problem> {
        let width = self.width();
        let text_names: Vec<String> = self.text.iter().map(|column| column.name.clone()).collect();
        // Text is listed first in a message, as it is what a label usually names.
        let known = [&text_names[..], self.names.as_deref().unwrap_or_default()].concat();
        let names = Names { names: self.names.as_deref(), aliases: &self.aliases, width };
        let find = |wanted: &Option<String>| {
            let in_text = |wanted: &str| find_name(wanted, &text_names).map(|index| width + index);
            let refusal =
                |wanted| Names { names: Some(&known[..]).filter(|known| !known.is_empty()), ..names }.find(wanted);
            wanted
                .as_deref()
                .map(|wanted| in_text(wanted).or(names.find(wanted).ok()).map_or_else(|| refusal(wanted), Ok))
                .transpose()
        };

        let column = |name: String, role, reason| Column { name, alias: None, role, reason };
        let name = |index| self.names.as_ref().map_or_else(|| name_by_position(index), |names| names[index].clone());
        let mut columns: Vec<Column> = (0..width).map(|index| column(name(index), Role::Feature, "numbers")).collect();
        columns.extend(text_names.iter().map(|name| column(name.clone(), Role::Carried, "describes the rows")));
        columns.extend(self.unread.iter().map(|(name, reason)| column(name.clone(), Role::Unused, reason)));
        for (column, alias) in columns.iter_mut().zip(&self.aliases) {
            column.alias = Some(alias.clone()).filter(|alias| !alias.is_empty() && *alias != column.name);
        }
        let mut give = |index: usize, role, reason| (columns[index].role, columns[index].reason) = (role, reason);

        let mut chosen = names.features(&request)?;
        if chosen.is_empty() {
            self.unlikely.iter().for_each(|&(index, reason)| give(index, Role::Unused, reason));
            chosen = (0..width).collect();
        } else {
            (0..width).for_each(|index| give(index, Role::Unused, "not in --columns"));
            chosen.iter().for_each(|&index| give(index, Role::Feature, "in --columns"));
        }
        names.find_all(&request.exclude)?.into_iter().for_each(|index| give(index, Role::Unused, "in --exclude"));
        let (asked_label, asked_id) = (find(&request.label)?, find(&request.id)?);
        let id = asked_id.or(self.has_ids.then_some(width));
        let label = asked_label.or_else(|| match request.earlier.iter().find(|column| column.role == Role::Label) {
            Some(earlier) => find_name(&earlier.name, &text_names).map(|index| width + index),
            None if request.earlier.is_empty() => {
                likely_label(&self.text, id.map(|id| id.wrapping_sub(width))).map(|index| width + index)
            }
            None => None,
        });
        id.into_iter().for_each(|id| give(id, Role::Id, if asked_id.is_some() { "--id" } else { "names the rows" }));
        label
            .into_iter()
            .for_each(|at| give(at, Role::Label, if asked_label.is_some() { "--label" } else { "classes" }));

        chosen.retain(|&index| columns[index].role == Role::Feature);
        if chosen.is_empty() {
            return Err(Problem::no_features_left());
        }
        let as_text = (0..width).filter(|&index| matches!(columns[index].role, Role::Id | Role::Label));
        let as_text: Vec<_> = as_text.map(|index| (index, self.shown(index, &columns[index].name))).collect();
        if !chosen.iter().copied().eq(0..width) {
            self.features.keep_columns(&chosen);
            if let (1.., Features::Dense(numbers)) = (self.missing, &self.features) {
                self.missing = with_array!(numbers, values => values.iter().filter(|value| value.is_nan()).count());
            }
        }
        let mut table = Table::new(self.format, self.features, self.origin);
        table.feature_names = self.names.map(|_| chosen.iter().map(|&index| columns[index].name.clone()).collect());
        as_text
            .into_iter()
            .chain((width..).zip(self.text))
            .for_each(|(index, text)| table.put(columns[index].role, text));
        (table.columns, table.missing, table.notes) = (columns, self.missing, self.notes);
        Ok(table)
    }

    /// One column of the numbers, as text.
    fn shown(&self, column: usize, name: &str) -> TextColumn {
        let values = match &self.features {
            Features::Dense(numbers) => {
                with_array!(numbers, rows => rows.column(column).iter().map(ToString::to_string).collect())
            }
            Features::Sparse(matrix) => {
                let value = |(ids, values): (&[u32], &[f32])| {
                    ids.iter().position(|&id| id as usize == column).map_or(0.0, |at| values[at])
                };
                (0..matrix.rows.len()).map(|row| value(matrix.rows.row(row)).to_string()).collect()
            }
        };
        TextColumn { name: name.into(), values }
    }
}
