//! `planiform tsne`.

use anyhow::Result;
use clap::Args;
use planiform::{Engine, Rule, Tsne, Variant, Watcher};

use super::neighbour_map::{MapOptions, with_shared};
use crate::options::one_of;

#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:\n  \
        planiform tsne table.csv --label species -o map.csv --plot map.png\n  \
        planiform tsne vectors.bin --first 5000 -o words.csv --plot words.html\n  \
        planiform tsne images.npy --labels labels.txt -o map.npy --plot map.png\n  \
        planiform tsne vectors.npy --metric cosine --perplexity 30,300 -o map.npy"
)]
pub(crate) struct Options {
    #[command(flatten)]
    map: MapOptions,
    #[command(flatten)]
    affinities: AffinityOptions,
    #[command(flatten)]
    layout: LayoutOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Affinities")]
struct AffinityOptions {
    /// About how many neighbours each point cares for; several, as 30,500, are mixed [default: 30, less for few rows
    /// or for millions]
    #[arg(long, value_delimiter = ',', value_name = "P")]
    perplexity: Vec<f32>,
    /// Weigh a point's neighbours equally, in place of a perplexity
    #[arg(long, conflicts_with = "perplexity")]
    uniform: bool,
    /// Neighbours for each point [default: 3 times the perplexity; 15 with --uniform]
    #[arg(short = 'k', long, visible_alias = "neighbors", value_name = "K")]
    neighbours: Option<usize>,
}

#[derive(Args)]
#[command(next_help_heading = "Layout")]
struct LayoutOptions {
    /// t-SNE, or one of its two ancestors, which are exact and crowd the clusters together
    #[arg(long, default_value = "tsne", ignore_case = true, value_parser = one_of(&[
        ("tsne", Variant::Tsne),
        ("symmetric-sne", Variant::Symmetric),
        ("sne", Variant::Sne),
    ]))]
    variant: Variant,
    /// The step rule; classic is gains, 750 steps and the whole P
    #[arg(long, default_value = "fast", ignore_case = true, value_parser = one_of(&[("fast", Rule::Fast), ("classic", Rule::Classic)]))]
    rule: Rule,
    /// All steps, early and late ones included [default: by the rule and the number of rows]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// Classic rule: as in openTSNE [default: rows over the exaggeration]. Fast rule: a multiple of the Newton step
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<f32>,
    /// The factor on the attraction while clusters form [default: 12]
    #[arg(long, value_name = "FACTOR")]
    early_exaggeration: Option<f32>,
    /// The steps under the early exaggeration [default: by the rule]
    #[arg(long, value_name = "N")]
    early_steps: Option<usize>,
    /// The factor on the attraction after the early steps; higher widens the gaps and loses neighbours
    #[arg(long, default_value_t = Tsne::default().exaggeration, value_name = "FACTOR")]
    exaggeration: f32,
    /// The factor on the attraction in the last steps, which draws finished clusters tighter
    #[arg(long, value_name = "FACTOR")]
    late_exaggeration: Option<f32>,
    /// The steps under the late exaggeration [default: a quarter of all]
    #[arg(long, value_name = "N", requires = "late_exaggeration")]
    late_steps: Option<usize>,
    /// Degrees of freedom of the map's kernel; under 1 splits clusters more finely
    #[arg(long, default_value_t = Tsne::default().freedom)]
    dof: f32,
    /// The share of P, in its lightest entries, that the steps leave out [default: by the rule and the number of rows]
    #[arg(long, value_name = "SHARE")]
    dust: Option<f32>,
    /// How the repulsion is summed; auto takes the cheapest at each step
    #[arg(long, default_value = "auto", ignore_case = true, value_parser = one_of(&[
        ("auto", Engine::Auto),
        ("barnes-hut", Engine::BarnesHut),
        ("mesh", Engine::Mesh),
        ("exact", Engine::Exact),
    ]))]
    repulsion: Engine,
    /// The tree's cell width over distance; higher is faster and coarser, and 0 is exact
    #[arg(long, default_value_t = Tsne::default().theta)]
    theta: f32,
}

impl Options {
    pub(crate) fn run(&self, watcher: &Watcher) -> Result<String> {
        let Self { map, affinities, layout } = self;
        let method = Tsne::default()
            .perplexities(affinities.perplexity.clone())
            .uniform(affinities.uniform)
            .neighbours(affinities.neighbours)
            .variant(layout.variant)
            .rule(layout.rule)
            .steps(layout.steps)
            .learning_rate(layout.learning_rate)
            .early_exaggeration(layout.early_exaggeration)
            .early_steps(layout.early_steps)
            .exaggeration(layout.exaggeration)
            .late_exaggeration(layout.late_exaggeration)
            .late_steps(layout.late_steps)
            .freedom(layout.dof)
            .dust(layout.dust)
            .repulsion(layout.repulsion)
            .theta(layout.theta);
        map.run(watcher, with_shared!(method, map), ["tsne", "KL divergence"])
    }
}
