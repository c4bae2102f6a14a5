//! `planiform pacmap` and `planiform localmap`.

use anyhow::Result;
use clap::Args;
use planiform::{Pacmap, Watcher};

use super::neighbour_map::{MapOptions, with_shared};

/// A number of neighbours, or `None` for the rule that grows with the rows.
#[derive(Clone, Copy)]
struct Neighbours(Option<usize>);

fn neighbours(text: &str) -> Result<Neighbours, std::num::ParseIntError> {
    Ok(Neighbours(if text.eq_ignore_ascii_case("auto") { None } else { Some(text.parse()?) }))
}

fn phases(text: &str) -> Result<[usize; 3], &'static str> {
    let lengths: Option<Vec<usize>> = text.split(',').map(|length| length.trim().parse().ok()).collect();
    lengths.and_then(|lengths| lengths.try_into().ok()).ok_or("give three numbers of steps, such as 100,100,250")
}

#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:\n  \
        planiform pacmap table.csv --label species -o map.csv --plot map.png\n  \
        planiform pacmap cells.h5ad -k auto -o map.csv --plot map.html"
)]
pub(crate) struct Options {
    #[command(flatten)]
    map: MapOptions,
    /// Near pairs for each point, or auto for a number that grows with the rows above 10,000 [default: 10]
    #[arg(short = 'k', long, visible_alias = "neighbors", value_name = "K", value_parser = neighbours, help_heading = "Pairs")]
    neighbours: Option<Neighbours>,
    /// Mid-near pairs for each near one; more favour the global layout
    #[arg(long, visible_alias = "mn-ratio", default_value_t = Pacmap::default().mid_near_ratio, value_name = "RATIO", help_heading = "Pairs")]
    mid_near_ratio: f32,
    /// Further pairs for each near one; more loosen the clusters
    #[arg(long, visible_alias = "fp-ratio", default_value_t = Pacmap::default().further_ratio, value_name = "RATIO", help_heading = "Pairs")]
    further_ratio: f32,
    /// The steps of the three phases: global layout, both scales, neighbourhoods [default: 100,100,250]
    #[arg(long, value_name = "A,B,C", value_parser = phases, help_heading = "Layout")]
    phases: Option<[usize; 3]>,
    /// Adam's learning rate
    #[arg(long, default_value_t = Pacmap::default().learning_rate, value_name = "RATE", help_heading = "Layout")]
    learning_rate: f32,
}

#[derive(Args)]
#[command(after_help = "Examples:\n  \
        planiform localmap table.csv --label species -o map.csv --plot map.png\n  \
        planiform localmap vectors.npy --metric cosine --radius 5 -o map.npy")]
pub(crate) struct LocalOptions {
    #[command(flatten)]
    pacmap: Options,
    /// In the last phase, further pairs are drawn again within this distance in the map
    #[arg(long, default_value_t = Pacmap::default().local_radius, value_name = "DISTANCE", help_heading = "Pairs")]
    radius: f32,
}

impl Options {
    pub(crate) fn run(&self, watcher: &Watcher) -> Result<String> {
        self.run_from(Pacmap::default(), watcher)
    }

    fn run_from(&self, base: Pacmap, watcher: &Watcher) -> Result<String> {
        let command = if base.local { "localmap" } else { "pacmap" };
        let phases = self.phases.unwrap_or(base.phases);
        let method = base
            .neighbours(self.neighbours.and_then(|count| count.0))
            .growing(matches!(self.neighbours, Some(Neighbours(None))))
            .mid_near_ratio(self.mid_near_ratio)
            .further_ratio(self.further_ratio)
            .phases(phases)
            .learning_rate(self.learning_rate);
        self.map.run(watcher, with_shared!(method, self.map), [command, "loss"])
    }
}

impl LocalOptions {
    pub(crate) fn run(&self, watcher: &Watcher) -> Result<String> {
        self.pacmap.run_from(Pacmap::default().local(true).local_radius(self.radius), watcher)
    }
}
