//! The settings of a search, and the choice among its algorithms.

use ndarray::ArrayView2;
use planiform_core::{
    Element, Frame, Graph, Input, Matrix, Metric, Result, RowOrder, SparseRows, Table, Watcher, ensure, random,
};

use crate::cells::Cells;
use crate::copies::Copies;
use crate::index::{Index, Lists};
use crate::points::Points;
use crate::probe::Probe;
use crate::recall::Sample;
use crate::sieve::Sieve;
use crate::{all_pairs, kdtree, probe};

/// Up to this many columns an exact search is as fast as the approximate one at any size.
const FEW_COLUMNS: usize = 3;
/// With few columns the tiles are several times faster than the kd-tree, until comparing each row with every cell's
/// centre catches up: at about this many rows for each neighbour.
const TREE_ROWS_PER_NEIGHBOUR: usize = 20_000;
/// Up to this many columns the triangle inequality rules out most cells, so the exact search probes.
const PRUNING_COLUMNS: usize = 8;
/// Up to this many rows the exact search costs no more than the approximate one with its sample.
pub(crate) const EXACT_ROWS: usize = 4000;
/// A probe that would measure more than this share of the pairs costs more than measuring each pair once.
const ALL_PAIRS_SHARE: f64 = 0.35;
/// The share of the sample's true neighbours that each attempt plans to miss.
const LOSSES: [f64; 3] = [0.025, 0.008, 0.001];

/// How neighbours are found.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Algorithm {
    /// The fastest for the input's shape.
    #[default]
    Auto,
    /// A kd-tree: exact, for up to 6 columns.
    KdTree,
    /// Tiles of distances: exact, and quadratic unless the columns are few.
    Exact,
    /// Only the promising tiles, as many as it takes to reach [`MIN_RECALL`](crate::MIN_RECALL) on a sample.
    Approximate,
}

planiform_core::settings! {
    /// The settings of a search.
    pub struct Search {
        /// What "near" means.
        metric: Metric = Metric::default(),
        /// How neighbours are found.
        algorithm: Algorithm = Algorithm::default(),
        /// Seeds the order of rows and the approximate search's sample.
        seed: u64 = random::DEFAULT_SEED,
        /// Receives progress, and can cancel.
        watcher: Watcher = Watcher::default(),
    }
}

/// The share of its usual neighbours that a method takes by default. From one to ten million rows it falls by a third,
/// because the graph is then most of the memory and of the time.
pub fn default_share(rows: usize) -> f32 {
    1.0 - (rows as f32 / 1e6).log10().clamp(0.0, 1.0) / 3.0
}

/// Refuses a number of neighbours that `rows` rows cannot supply.
pub fn check_count(k: usize, rows: usize) -> Result<()> {
    ensure!(rows > 1, "the input has 1 row, which can have no neighbour");
    ensure!(
        (1..rows).contains(&k),
        "{k} neighbours were asked for among {rows} rows; ask for between 1 and {}",
        rows - 1
    );
    ensure!(
        k.checked_mul(rows).is_some_and(|all| all < isize::MAX as usize / 16),
        "{k} neighbours are too many to hold"
    );
    Ok(())
}

/// Refuses a number of neighbours that an input's [`most_neighbours`](Input::most_neighbours) does not allow.
pub fn check_available(k: usize, available: usize) -> Result<()> {
    ensure!(
        (1..=available).contains(&k),
        "{k} neighbours were asked for, and a row has at most {available} here; ask for between 1 and that number"
    );
    Ok(())
}

/// The `k` nearest other rows of every row. Of equally near ones, the exact searches take the earliest.
pub fn graph<T: Element>(rows: ArrayView2<T>, k: usize, search: &Search) -> Result<Graph> {
    let matrix = Matrix::new(rows, "the input")?;
    check_count(k, matrix.rows())?;
    search.watcher.stage("sorting rows", 1);
    let frame = Frame::of(&matrix, search.metric);
    let mut points = Points::prepare(&matrix, &frame, search.metric);
    let algorithm = resolve(search.algorithm, &points, k)?;
    let copies = Copies::find(&points, k);
    let cells = Cells::new(&points, copies.searched, search.seed);
    points.reorder(&matrix, &frame, &cells.rows);
    search.watcher.done(1)?;

    let mut neighbours = SparseRows::zeroed(std::iter::repeat_n(k, matrix.rows()));
    let (ids, sums) = neighbours.entries_mut();
    let (ids, surplus_ids) = ids.split_at_mut(points.len() * k);
    let lists = &mut Lists { ids, sums: &mut sums[..points.len() * k] };
    let how = match algorithm {
        Algorithm::KdTree => kdtree::scan(&points, &cells.rows, k, lists, &search.watcher).map(|()| "kd-tree".into()),
        Algorithm::Approximate => approximate(&points, &cells, k, lists, search),
        _ => exact(&Index::exact(&points, &cells, k), lists, &search.watcher),
    }?;
    search.watcher.detail(&format!("{k} neighbours: {how}"));

    let surplus = copies.groups.iter().flat_map(|group| group[k + 1..].iter().map(|&row| (row, &group[..k])));
    let order = RowOrder::new(cells.rows.iter().copied().chain(surplus.clone().map(|(row, _)| row)).collect());
    for (ids, (_, firsts)) in surplus_ids.chunks_exact_mut(k).zip(surplus) {
        ids.iter_mut().zip(firsts).for_each(|(id, &row)| *id = order.positions()[row as usize]);
    }
    let metric = search.metric;
    neighbours.edit_rows(|(): &mut (), _, _, sums| sums.iter_mut().for_each(|sum| *sum = metric.distance(*sum)));
    Ok(Graph { neighbours, order, unit: frame.unit() })
}

/// Up to `k` neighbours of each row of `input`: from its graph if it has one, which is taken out of it, or else
/// from its table.
pub fn graph_of<T: Element>(input: &mut Input<T>, k: usize, search: &Search) -> Result<Graph> {
    match (input.take_graph(), input.table()) {
        (Some(given), _) => Ok(given.truncated(k)),
        (None, Some(Table::Rows(rows))) => once(&search.watcher, || graph(rows, k, search)),
        (None, Some(Table::Distances(distances))) => once(&search.watcher, || crate::from_distances(distances, k)),
        (None, None) => Err(planiform_core::Error::Invalid("the input's graph has been used already".into())),
    }
}

/// The graph in the watcher's checkpoint; or else the one from `search`, which is kept there.
fn once(watcher: &Watcher, search: impl FnOnce() -> Result<Graph>) -> Result<Graph> {
    let Some(checkpoint) = watcher.checkpoint() else { return search() };
    if let Some(graph) = checkpoint.recall_graph()? {
        watcher.note("the neighbours are those in the checkpoint");
        return Ok(graph);
    }
    let graph = search()?;
    watcher.stage("checkpoint", 1);
    checkpoint.keep_graph(&graph).map(|()| graph)
}

fn resolve(algorithm: Algorithm, points: &Points, k: usize) -> Result<Algorithm> {
    let (columns, limit) = (points.columns, kdtree::MAX_COLUMNS);
    ensure!(
        algorithm != Algorithm::KdTree || columns <= limit,
        "the kd-tree takes up to {limit} columns and the input has {columns}; use the exact or the approximate search"
    );
    Ok(match algorithm {
        Algorithm::Auto if columns <= FEW_COLUMNS && points.len() > TREE_ROWS_PER_NEIGHBOUR * k => Algorithm::KdTree,
        Algorithm::Auto if columns <= FEW_COLUMNS || points.len() <= EXACT_ROWS => Algorithm::Exact,
        Algorithm::Auto => Algorithm::Approximate,
        chosen => chosen,
    })
}

fn exact(index: &Index, lists: &mut Lists, watcher: &Watcher) -> Result<String> {
    if index.points.columns <= PRUNING_COLUMNS {
        probe::scan(index, Probe::EXACT, lists, watcher)?;
    } else {
        all_pairs::scan(index, lists, watcher)?;
    }
    Ok("exact search".into())
}

/// Scans as little as the sample suggests, then with finer numbers or more cells until the sample confirms it.
fn approximate(points: &Points, cells: &Cells, k: usize, lists: &mut Lists, search: &Search) -> Result<String> {
    let watcher = &search.watcher;
    let sample = Sample::draw(points, cells, k, search.seed);
    let mut index = Index::fastest(points, cells, k, &sample);
    for loss in LOSSES {
        let (probe, share) = sample.plan(points, cells, loss);
        watcher.detail(&format!(
            "each row considers {} cells, and measures {:.0} rows in {} bits",
            probe.cells,
            share * points.len() as f64,
            if index.is_exact() { 32 } else { 8 }
        ));
        match share > ALL_PAIRS_SHARE {
            true if index.is_exact() => break,
            true => rounded_pairs(&index, &sample, lists, search)?,
            false => probe::scan(&index, probe, lists, watcher)?,
        }
        let recall = sample.judge(lists);
        if recall.is_enough() {
            return Ok(format!("approximate search, recall {:.3} on a sample", recall.mean));
        }
        watcher.detail(&format!("recall {:.3} on a sample is too low; searching further", recall.mean));
        if !index.is_exact() {
            index = Index::exact(points, cells, k);
        }
    }
    exact(&index, lists, watcher)
}

/// Every pair in 8 bits: sifted by signs, where that pays and the sample confirms the result.
fn rounded_pairs(index: &Index, sample: &Sample, lists: &mut Lists, search: &Search) -> Result<()> {
    if let Some(sieve) = Sieve::new(index, sample, search.seed) {
        search.watcher.detail(&format!("signs rule out all but {:.1}% of the pairs", 100.0 * sieve.passing));
        sieve.scan(lists, &search.watcher)?;
        if sample.judge(lists).is_enough() {
            return Ok(());
        }
        search.watcher.detail("the recall by signs is too low; measuring every pair");
    }
    all_pairs::scan(index, lists, &search.watcher)
}
