//! `planiform inspect`.

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use planiform::{Features, Steps, Watcher};
use planiform_io::{Column, Role, Table, printable};
use serde_json::{Value, json};

use crate::options::InputOptions;
use crate::results::print;

/// Of a run of more like columns than this, only the ends are listed; of features without names, always.
const LONGEST_RUN: usize = 60;
const ENDS: usize = 3;

#[derive(Args)]
#[command(after_help = "Examples:\n  \
        planiform inspect table.xlsx --sheet 2 --exclude price\n  \
        planiform inspect cells.h5ad --key X --json")]
pub(crate) struct Options {
    #[command(flatten)]
    input: InputOptions,
    /// Print JSON, with every column
    #[arg(long, help_heading = "Output")]
    json: bool,
}

impl Options {
    pub(crate) fn run(&self, watcher: &Watcher) -> Result<String> {
        let preparation = self.input.preparation(watcher);
        let table = self.input.read_table(&preparation)?;
        let steps = preparation.steps(&table.features, table.origin)?;
        let facts = facts(&table, steps);
        print(|out| if self.json { write_json(out, &table, facts) } else { write_text(out, &table, facts) })?;
        Ok(table.format.into())
    }
}

fn facts(table: &Table, steps: Steps) -> Vec<(&'static str, Value)> {
    let (rows, features) = table.features.dim();
    let stored = if let Features::Sparse(matrix) = &table.features { Some(matrix.rows.ids().len()) } else { None };
    let lowercase = |choice: &dyn std::fmt::Debug| json!(format!("{choice:?}").to_lowercase());
    vec![
        ("format", json!(table.format)),
        ("rows", json!(rows)),
        ("features", json!(features)),
        ("nonzeros", json!(stored)),
        ("missing", json!(table.missing)),
        ("id", json!(table.ids.as_ref().map(|column| &column.name))),
        ("label", json!(table.labels.as_ref().map(|column| &column.name))),
        ("log_normalise", json!(steps.log_normalise)),
        ("arcsinh", json!(steps.cofactor)),
        ("scale", lowercase(&steps.scale)),
        ("pca", json!(steps.axes)),
        ("metric", lowercase(&steps.metric)),
    ]
}

fn write_json(out: &mut impl Write, table: &Table, facts: Vec<(&str, Value)>) -> io::Result<()> {
    let described = |Column { name, alias, role, reason }: &Column| {
        let role = role.name();
        json!({"name": name, "alias": alias, "role": role, "reason": reason})
    };
    let columns = table.columns.iter().map(described);
    let lists = [("columns", columns.collect()), ("notes", json!(table.notes))];
    writeln!(out, "{:#}", facts.into_iter().chain(lists).collect::<Value>())
}

fn write_text(out: &mut impl Write, table: &Table, facts: Vec<(&str, Value)>) -> io::Result<()> {
    for (name, value) in facts.iter().filter(|(_, value)| !matches!(value, Value::Null | Value::Bool(false))) {
        writeln!(out, "{name:14}{}", value.as_str().map_or_else(|| value.to_string(), printable))?;
    }
    let name = |column: &Column| printable(&column.title());
    let width = table.columns.iter().map(|column| name(column).chars().count()).max().unwrap_or(0).clamp(6, 40);
    writeln!(out, "\n{:width$}  {:8} because", "column", "role")?;
    for run in table.columns.chunk_by(|one, next| (one.role, one.reason) == (next.role, next.reason)) {
        let is_unnamed = table.feature_names.is_none() && run[0].role == Role::Feature;
        let longest = if is_unnamed { 2 * ENDS + 1 } else { LONGEST_RUN };
        let hidden = if run.len() > longest { ENDS..run.len() - ENDS } else { 0..0 };
        for (index, column) in run.iter().enumerate() {
            if !hidden.contains(&index) {
                writeln!(out, "{:width$}  {:8} {}", name(column), column.role.name(), column.reason)?;
            } else if index == hidden.start {
                writeln!(out, "... {} more like these", hidden.len())?;
            }
        }
    }
    Ok(())
}
