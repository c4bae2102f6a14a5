//! AnnData's .h5ad, as anndata 0.7 and later write it.

use planiform_core::{Origin, Texts};

use super::hdf5::{Store, counted};
use crate::error::{Problem, quoted};
use crate::matrix::Matrix;
use crate::options::{find_key, find_name};
use crate::table::TextColumn;

const FORMAT: &str = ".h5ad";
const USUAL_KEYS: [&str; 2] = ["obsm/X_pca", "X"];

pub(super) fn read(store: &Store) -> Result<Matrix, Problem> {
    if store.is_array("obs") {
        return Err(Problem::Unusable(
            "it was written before anndata 0.7; load it and write it again with a newer one".into(),
        ));
    }
    let key = choose(store)?;
    let origin = if key.starts_with("obsm/") { Origin::Array } else { Origin::Cells };
    let index = index_name(store, "obs")?;
    // Names are read one by one, which takes as long as all the numbers.
    let (numbers, ids) = rayon::join(|| numbers(store, &key, origin), || column(store, "obs", &index, None));
    let (mut matrix, cells) = numbers?;
    if origin == Origin::Cells {
        let frame = if key == "raw/X" { "raw/var" } else { "var" };
        matrix.names = Some(
            column(store, frame, &index_name(store, frame)?, Some(matrix.width()))?.iter().map(Into::into).collect(),
        );
    }

    let name = if index == "_index" { "cell".into() } else { index.clone() };
    matrix.text.push(TextColumn { name, values: counted(ids?, &format!("obs/{index}"), Some(cells))? });
    let order = store.attribute("obs", "column-order")?;
    let names = order.as_ref().and_then(|order| order.as_strings()).unwrap_or_default();
    let asked = [&store.request.label, &store.request.id].map(|wanted| find_name(wanted.as_deref()?, names));
    if origin == Origin::Array {
        refuse_genes(store, &key, store.request.label.as_ref().filter(|_| asked[0].is_none()))?;
    }
    for (position, name) in names.iter().enumerate().filter(|(_, name)| **name != index) {
        // An atlas has dozens of scores for each cell, which would outweigh the map.
        let is_score = store.holds_numbers(&format!("obs/{name}")) && !store.has(&format!("obs/__categories/{name}"));
        if is_score && !asked.contains(&Some(position)) {
            matrix.unread.push((name.clone(), "numbers about the cells"));
        } else {
            matrix.text.push(TextColumn { name: name.clone(), values: column(store, "obs", name, Some(cells))? });
        }
    }
    let rows = matrix.rows();
    matrix.text.iter_mut().for_each(|column| column.values.truncate(rows));
    matrix.has_ids = true;
    matrix.notes.push(format!(
        "the features are {}{}",
        quoted(&key),
        if store.request.key.is_none() { " (--key chooses others)" } else { "" }
    ));
    Ok(matrix)
}

/// The array at `key`, and the number of all its rows.
fn numbers(store: &Store, key: &str, origin: Origin) -> Result<(Matrix, usize), Problem> {
    Ok(if store.is_array(key) {
        (store.dense(key, FORMAT, origin)?, store.shape(key)?[0])
    } else {
        let layout = text_attribute(store, key, "encoding-type")?.unwrap_or_default();
        let shape = store.attribute(key, "shape")?.and_then(|shape| shape.to_u64s());
        let (Some(&[cells, genes]), "csr_matrix" | "csc_matrix") = (shape.as_deref(), layout.as_str()) else {
            return Err(Problem::Unusable(format!(
                "its {} is no array or sparse matrix; choose another with --key",
                quoted(key)
            )));
        };
        let features = store.sparse(key, (cells as usize, genes as usize), layout == "csr_matrix")?;
        (Matrix::new(FORMAT, features, origin), cells as usize)
    })
}

/// An array of `obsm` has no genes, so the usual list of its columns would not help one who asks for a gene.
fn refuse_genes(store: &Store, key: &str, label: Option<&String>) -> Result<(), Problem> {
    let wanted: Vec<&String> = label.into_iter().chain(&store.request.columns).chain(&store.request.exclude).collect();
    if wanted.is_empty() {
        return Ok(());
    }
    let genes = index_name(store, "var").and_then(|index| maybe_masked(store, &format!("var/{index}"), None));
    let genes: Vec<String> = genes.unwrap_or_default().iter().map(Into::into).collect();
    // Genes that nobody named are numbered, and a number is a position among the array's columns.
    let is_gene = |name: &&String| name.parse::<usize>().is_err() && find_name(name, &genes).is_some();
    wanted.into_iter().find(is_gene).map_or(Ok(()), |gene| {
        let (gene, key) = (quoted(gene), quoted(key));
        Err(Problem::Unusable(format!("{gene} is a gene, and the features are {key}; read the genes with --key X")))
    })
}

fn choose(store: &Store) -> Result<String, Problem> {
    let mut keys: Vec<String> = ["X", "raw/X"].into_iter().filter(|key| store.has(key)).map(Into::into).collect();
    for group in ["obsm", "layers"].into_iter().filter(|group| store.has(group)) {
        let (arrays, groups) = store.children(group)?;
        keys.extend(arrays.iter().chain(&groups).map(|name| format!("{group}/{name}")));
    }
    let wanted = store.request.key.as_deref().map(|key| key.trim_start_matches('/'));
    let last_parts: Vec<&str> = keys.iter().filter_map(|key| key.rsplit('/').next()).collect();
    let found = match wanted {
        Some(wanted) => find_name(wanted, &keys).or_else(|| find_name(wanted, &last_parts)),
        None => USUAL_KEYS.iter().find_map(|usual| keys.iter().position(|key| key == usual)),
    };
    Ok(keys[found.map_or_else(|| find_key(wanted, &keys, |_| true), Ok)?].clone())
}

fn text_attribute(store: &Store, group: &str, name: &str) -> Result<Option<String>, Problem> {
    Ok(store.attribute(group, name)?.and_then(|value| value.as_str().map(Into::into)))
}

fn index_name(store: &Store, frame: &str) -> Result<String, Problem> {
    text_attribute(store, frame, "_index")?.ok_or_else(|| Problem::Damaged(format!("its {frame} names no index")))
}

/// A column of a data frame. Categories become their names, and missing values empty.
fn column(store: &Store, frame: &str, name: &str, rows: Option<usize>) -> Result<Texts, Problem> {
    let path = format!("{frame}/{name}");
    let places = [
        (format!("{path}/codes"), format!("{path}/categories")),
        (path.clone(), format!("{frame}/__categories/{name}")),
    ];
    let Some((codes, categories)) = places.iter().find(|(_, categories)| store.has(categories)) else {
        return maybe_masked(store, &path, rows);
    };
    let (codes, categories) = (store.integers(codes)?, maybe_masked(store, categories, None)?);
    let name = |&code: &i64| {
        if code == -1 { Some("") } else { categories.get(code as usize) }
    };
    let names =
        codes.iter().map(name).collect::<Option<Texts>>().filter(|names| rows.is_none_or(|rows| names.len() == rows));
    names.ok_or_else(|| Problem::Damaged(format!("the codes of {} do not fit its categories and rows", quoted(&path))))
}

fn maybe_masked(store: &Store, path: &str, rows: Option<usize>) -> Result<Texts, Problem> {
    if store.is_array(path) {
        return store.strings(path, rows);
    }
    let values = store.strings(&format!("{path}/values"), rows)?;
    let mask = store.strings(&format!("{path}/mask"), Some(values.len()))?;
    Ok(values
        .iter()
        .zip(mask.iter())
        .map(|(value, is_missing)| if is_missing == "True" { "" } else { value })
        .collect())
}
