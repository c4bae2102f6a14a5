//! `planiform knn`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use planiform::{Job, Search, Shape, Tsne, Watcher};

use crate::options::{InputOptions, SearchOptions};
use crate::results::Claims;
use crate::source::{Source, with_view};
use crate::stream::Opened;

#[derive(Args)]
#[command(after_help = "Examples:\n  \
        planiform knn vectors.npy -k 90 -o graph.npz\n  \
        planiform tsne vectors.npy --graph graph.npz -o map.csv")]
pub(crate) struct Options {
    /// The graph: .npz, for scipy.sparse.load_npz or --graph
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Neighbours for each row, not counting the row itself [default: 90, less for few rows]
    #[arg(short = 'k', long, visible_alias = "neighbors", value_name = "K")]
    neighbours: Option<usize>,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    search: SearchOptions,
}

impl Options {
    pub(crate) fn run(&self, watcher: &Watcher) -> Result<String> {
        let output = Claims::new(self.input.files()).file(&self.output, "npz")?;
        let count = |rows: usize| self.neighbours.unwrap_or(Tsne::default().neighbour_count(rows.saturating_sub(1)));
        let search = Search::default()
            .metric(self.search.metric())
            .algorithm(self.search.search)
            .seed(self.input.seed)
            .watcher(watcher.clone());
        let (mut job, axes) = (self.input.job().pca(self.search.pca), self.search.pca.unwrap_or(0));
        let route = |job: &Job, shape: Shape| job.route_graph(count(shape.dim().0), &search, shape);
        let Opened::Whole(Source { numbers, text, recipe, .. }) =
            self.input.open_for(&self.search, self.input.preparation(watcher), (&mut job, axes), route)?
        else {
            unreachable!("only a sample leaves the input in blocks")
        };
        let (count, search) = (count(numbers.dim().0), search.metric(recipe.metric));
        let lists = with_view!(&numbers, view => self.search.blame(&self.input, job.graph(count, &search, self.search.input(view))))?.to_rows()?;
        let lists = text.kept.spread_lists(lists);
        watcher.stage("writing", 1);
        let staged = output
            .stage(|file| planiform_io::write_graph(file, lists.len(), lists.offsets(), lists.ids(), lists.values()))?;
        planiform_io::commit([staged])?;
        Ok(format!("{count} neighbours for each row"))
    }
}
