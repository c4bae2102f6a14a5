//! Labels that name their rows: a file of two columns, an id and its label.

use std::collections::HashMap;

use planiform_core::Texts;

use crate::error::{Problem, quoted};
use crate::grid::is_reserved_name;
use crate::labels::{DEFAULT_NAME, first_is_unique};
use crate::table::TextColumn;

/// The label of each of `rows`, from the lines of a file. A row that the file does not list gets an empty one.
pub(crate) fn join(ids: &Texts, labels: &Texts, rows: Option<&TextColumn>) -> Result<TextColumn, Problem> {
    let Some(rows) = rows else {
        let problem = "it has two columns, and the input has no ids to match the first with; name them with --id, or \
                       give the labels as a single column";
        return Err(Problem::Unusable(problem.into()));
    };
    // A header such as `word,theme` may begin with a row's id.
    let names_ids = ids[0].eq_ignore_ascii_case(&rows.name) || is_reserved_name(&ids[0]);
    let has_header = first_is_unique(labels) && (names_ids || !rows.values.contains(&ids[0]));
    let lines = || ids.iter().zip(labels.iter()).skip(has_header.into());
    let label_of: HashMap<&str, &str> = lines().collect();
    if !rows.values.iter().any(|id| label_of.contains_key(id)) {
        let [name, first] = [&rows.name, &rows.values[0]].map(quoted);
        return Err(Problem::Unusable(format!(
            "its first column has none of the ids in the input's column {name}, such as {first}; give each line an id \
             and then its label"
        )));
    }
    if let Some((id, label)) = lines().find(|(id, label)| label_of[id] != *label) {
        let [id, label, other] = [id, label, label_of[id]].map(quoted);
        return Err(Problem::Unusable(format!("it labels {id} both {label} and {other}; keep one")));
    }
    let values = rows.values.iter().map(|id| label_of.get(id).unwrap_or(&"")).collect();
    Ok(TextColumn { name: if has_header { &labels[0] } else { DEFAULT_NAME }.into(), values })
}
