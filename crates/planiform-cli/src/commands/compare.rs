//! `planiform compare`.

use anyhow::Result;
use clap::Args;
use planiform::{Compare, Compared, Watcher};

use super::plot::PictureOptions;
use crate::options::{InputOptions, SearchOptions, one_of};
use crate::results::Claims;
use crate::source::with_view;

#[derive(Args)]
#[command(
    mut_arg("pca", |pca| pca.help(
        "Replace the columns by N principal components first, for every method; 0 keeps them [default: 50 for sparse \
         rows and the genes of cells]"
    )),
    after_help = "Examples:\n  \
        planiform compare table.csv --label species -o methods.html\n  \
        planiform compare table.csv --perplexities 5,30,100 -o perplexities.png\n  \
        planiform compare table.csv --methods umap --seeds 1,2,3,4 -o seeds.png"
)]
pub(crate) struct Options {
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    picture: PictureOptions,
    /// The methods [default: pca,tsne,pacmap,umap,trimap; tsne alone if perplexities or seeds are listed]
    #[arg(long, alias = "method", value_name = "METHOD,...", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = one_of(Compared::NAMED), help_heading = "Maps")]
    methods: Vec<Compared>,
    /// A t-SNE map for each of these
    #[arg(long, alias = "perplexity", value_name = "N,...", value_delimiter = ',', help_heading = "Maps")]
    perplexities: Vec<f32>,
    /// A map from a random start for each of these
    #[arg(long, value_name = "N,...", value_delimiter = ',', help_heading = "Maps")]
    seeds: Vec<u64>,
    /// The maps' dimensions
    #[arg(long, default_value_t = 2, value_name = "N", help_heading = "Maps")]
    dims: usize,
}

impl Options {
    pub(crate) fn run(&self, watcher: &Watcher) -> Result<String> {
        let file = Claims::new(self.input.files()).picture(&self.picture.output)?;
        let (source, job) = self.input.read_for(&self.search, watcher)?;
        let compare = Compare::default()
            .methods(self.methods.clone())
            .perplexities(self.perplexities.clone())
            .seeds(self.seeds.clone())
            .dims(self.dims)
            .metric(source.recipe.metric)
            .search(self.search.search)
            .seed(self.input.seed)
            .watcher(watcher.clone());
        let columns = source.column_names();
        let (picture, summary) = with_view!(&source.numbers, view => {
            let dataset = source.text.dataset(self.search.input(view).table(), columns.as_deref());
            let comparison = compare.run(&job, dataset)?;
            for candidate in &comparison.candidates {
                watcher.note(&format!("{}: {}", candidate.title, candidate.caption().join("; ")));
            }
            (comparison.render(file.format, self.picture.drawing())?, comparison.space)
        });
        planiform_io::commit([file.stage(&picture, watcher)?])?;
        Ok(summary)
    }
}
