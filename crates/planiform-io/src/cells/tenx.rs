//! What Cell Ranger writes: genes by cells, as a folder of text files or as one .h5.

use std::path::{Path, PathBuf};

use planiform_core::{Features, Origin, Texts};

use super::hdf5::Store;
use super::market;
use crate::error::{Error, Problem, in_file};
use crate::matrix::Matrix;
use crate::options::Request;
use crate::source::Source;
use crate::table::TextColumn;
use crate::text::read_whole;

const PACKINGS: [&str; 3] = ["", ".gz", ".zst"];
const GENES: &str = "Gene Expression";

/// The three files of a matrix. Their names may share a prefix, as in public archives.
pub(crate) struct Folder {
    matrix: PathBuf,
    barcodes: PathBuf,
    genes: PathBuf,
}

impl Folder {
    /// The files, if `path` is their folder or the matrix among them.
    pub(crate) fn find(path: &Path) -> Option<Self> {
        let prefix_of = |path: &Path| {
            let name = path.file_name()?.to_str()?;
            PACKINGS.iter().find_map(|packing| name.strip_suffix(packing)?.strip_suffix("matrix.mtx").map(String::from))
        };
        let matrix = if path.is_dir() {
            let mut matrices: Vec<_> = path
                .read_dir()
                .ok()?
                .flatten()
                .map(|entry| entry.path())
                .filter(|path| prefix_of(path).is_some())
                .collect();
            matrices.sort();
            // Of several samples none is the obvious one; of one sample, plain and packed, either will do.
            matrices
                .iter()
                .all(|path| prefix_of(path) == prefix_of(&matrices[0]))
                .then(|| matrices.first().cloned())??
        } else {
            path.into()
        };
        let prefix = prefix_of(&matrix)?;
        let beside = |name: &str| {
            PACKINGS
                .iter()
                .map(|packing| matrix.with_file_name(format!("{prefix}{name}{packing}")))
                .find(|path| path.is_file())
        };
        Some(Self {
            barcodes: beside("barcodes.tsv")?,
            genes: beside("features.tsv").or_else(|| beside("genes.tsv"))?,
            matrix,
        })
    }

    pub(crate) fn files(self) -> Vec<PathBuf> {
        vec![self.matrix, self.barcodes, self.genes]
    }

    pub(crate) fn read(&self, request: Request) -> Result<Matrix, Error> {
        let features =
            in_file(&self.matrix, || market::features(Source::open(&self.matrix, request.max_bytes)?, true, request))?;
        let columns = |path: &Path, count: usize, what: &str| {
            in_file(path, || {
                let text = read_whole(Source::open(path, request.max_bytes)?, None, request.max_bytes)?;
                let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).collect();
                if lines.len() != count {
                    return Err(Problem::Unusable(format!(
                        "it has {} lines for the {count} {what} of the matrix; give the files of one run",
                        lines.len()
                    )));
                }
                let column = |index| lines.iter().filter_map(|line| line.split('\t').nth(index)).collect::<Texts>();
                Ok([0, 1, 2].map(column))
            })
        };
        let (cells, genes) = features.dim();
        let ([barcodes, ..], [ids, names, kinds]) =
            (columns(&self.barcodes, cells, "cells")?, columns(&self.genes, genes, "genes")?);
        let names = if names.len() == genes { names } else { ids.clone() };
        Ok(described("10x folder", features, barcodes, [ids, names, kinds]))
    }
}

/// `group` is `matrix`, or a genome's name in the files of Cell Ranger 2.
pub(super) fn read_hdf5(store: &Store, group: &str) -> Result<Matrix, Problem> {
    let [genes, cells] = store.sizes(&format!("{group}/shape"))?[..] else {
        return Err(Problem::Damaged("its matrix does not have two axes".into()));
    };
    let strings = |name: &str, count| store.strings(&format!("{group}/{name}"), Some(count));
    // Stored column by column, so cell by cell.
    let (features, barcodes) = rayon::join(|| store.sparse(group, (cells, genes), true), || strings("barcodes", cells));
    let features = features?;
    let about_genes = if store.has(&format!("{group}/features")) {
        [strings("features/id", genes)?, strings("features/name", genes)?, strings("features/feature_type", genes)?]
    } else {
        [strings("genes", genes)?, strings("gene_names", genes)?, Texts::default()]
    };
    Ok(described("10x .h5", features, barcodes?, about_genes))
}

fn described(format: &'static str, features: Features, barcodes: Texts, [ids, names, kinds]: [Texts; 3]) -> Matrix {
    let mut matrix = Matrix::new(format, features, Origin::Cells);
    // Antibody and guide counts run far higher, and would swamp the genes.
    if kinds.len() == names.len() && kinds.contains(GENES) {
        matrix.unlikely = (0..kinds.len())
            .filter(|&index| &kinds[index] != GENES)
            .map(|index| (index, "not gene expression"))
            .collect();
    }
    let [names, ids] = [names, ids].map(|texts| texts.iter().map(Into::into).collect());
    (matrix.names, matrix.aliases) = (Some(names), ids);
    (matrix.text, matrix.has_ids) = (vec![TextColumn { name: "barcode".into(), values: barcodes }], true);
    matrix
}
