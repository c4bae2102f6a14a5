//! Options that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use planiform::{Algorithm, Job, Metric, Scale, Scorer, Watcher};
use planiform_io::Decimal;

/// A parser that takes the listed names, in any letter case if the argument allows it.
pub(crate) fn one_of<T: Copy + Send + Sync + 'static>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    let find =
        |name: String| choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(&name)).expect("a listed name").1;
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0)).map(find)
}

const SWITCH: &[(&str, bool)] = &[("on", true), ("off", false)];

/// A cofactor, or 0 for `off`.
fn cofactor(text: &str) -> Result<f64, String> {
    let number = if text.eq_ignore_ascii_case("off") { Some(0.0) } else { text.parse().ok() };
    number.filter(|number: &f64| number.is_finite() && *number >= 0.0).ok_or("give a number above 0, or off".into())
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Input")]
pub(crate) struct InputOptions {
    /// One row for each point: CSV, TSV, xlsx, Parquet, JSON, .npy, .npz, safetensors, IDX, word vectors, .h5ad, 10x,
    /// Matrix Market or FCS, also packed by gzip or zstd; - is standard input. Several are stacked
    #[arg(value_name = "INPUT", required = true, help_heading = None)]
    pub(crate) paths: Vec<PathBuf>,
    /// The features: names in any letter case, positions from 1, or ranges like 2-5 [default: the measurements]
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    pub(crate) columns: Vec<String>,
    /// Columns that are not features
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    pub(crate) exclude: Vec<String>,
    /// The column that holds labels
    #[arg(long, value_name = "COLUMN")]
    pub(crate) label: Option<String>,
    /// A file of labels: one for each row, repeated for stacked inputs; or two columns, an id and its label
    #[arg(long, value_name = "FILE", conflicts_with = "label")]
    pub(crate) labels: Vec<PathBuf>,
    /// The column that names the rows
    #[arg(long, value_name = "COLUMN")]
    pub(crate) id: Option<String>,
    /// Words and other text for the rows, as in the embedding projector's metadata.tsv
    #[arg(long, value_name = "FILE")]
    pub(crate) metadata: Option<PathBuf>,
    /// The array to read from an .npz, safetensors, HDF5 or JSON file, such as obsm/X_pca
    #[arg(long, value_name = "NAME")]
    pub(crate) key: Option<String>,
    /// The sheet to read from a workbook, by name or position [default: the first]
    #[arg(long, value_name = "SHEET")]
    pub(crate) sheet: Option<String>,
    /// Read just the first N rows
    #[arg(long, value_name = "N", conflicts_with = "only")]
    pub(crate) first: Option<NonZeroUsize>,
    /// Read just the rows with these words or ids, or with those in a file, one a line
    #[arg(long, value_name = "WORD,...", value_delimiter = ',')]
    pub(crate) only: Vec<String>,
    /// Whether a table's first row is a header [default: told from the cells]
    #[arg(long, ignore_case = true, value_parser = one_of(&[("yes", true), ("no", false)]))]
    pub(crate) header: Option<bool>,
    /// The decimal mark [default: told from the cells]
    #[arg(long, value_name = "MARK", ignore_case = true, value_parser = one_of(&[
        ("point", Decimal::Point),
        ("comma", Decimal::Comma),
    ]))]
    pub(crate) decimal: Option<Decimal>,
    /// The text's encoding, such as windows-1252 or cp949 [default: told from the bytes]
    #[arg(long, value_name = "NAME")]
    pub(crate) encoding: Option<String>,
    /// How columns are brought to one scale; auto standardises a table in mixed units
    #[arg(long, default_value = "auto", ignore_case = true, value_parser = one_of(&[
        ("auto", Scale::Auto),
        ("none", Scale::None),
        ("standard", Scale::Standard),
        ("robust", Scale::Robust),
    ]))]
    #[arg(help_heading = "Preparation")]
    pub(crate) scale: Scale,
    /// Bring each row to a total of 10,000 and take log(1 + x) [default: on for cells with raw counts]
    #[arg(long, alias = "log-normalize", value_name = "SWITCH", ignore_case = true, value_parser = one_of(SWITCH))]
    #[arg(help_heading = "Preparation")]
    pub(crate) log_normalise: Option<bool>,
    /// Correct raw FCS events by the file's spillover matrix [default: on]
    #[arg(long, value_name = "SWITCH", ignore_case = true, value_parser = one_of(SWITCH))]
    #[arg(help_heading = "Preparation")]
    pub(crate) spillover: Option<bool>,
    /// Take arcsinh(x / COFACTOR), or off [default: for raw FCS events, 5 for mass and 150 for fluorescence]
    #[arg(long, value_name = "COFACTOR", value_parser = cofactor)]
    #[arg(help_heading = "Preparation")]
    pub(crate) arcsinh: Option<f64>,
    /// Refuse a job that needs more memory than this, such as 8GB [default: the machine's]
    #[arg(long, value_name = "SIZE")]
    pub(crate) max_memory: Option<ByteSize>,
    /// With the input and the options, the seed decides every byte of the result
    #[arg(long, default_value_t = planiform::DEFAULT_SEED)]
    pub(crate) seed: u64,
}

impl InputOptions {
    pub(crate) fn memory_limit(&self) -> u64 {
        self.max_memory.map_or_else(planiform::machine_memory, |size| size.as_u64())
    }

    pub(crate) fn job(&self) -> Job {
        Job::default().max_memory(self.memory_limit())
    }

    pub(crate) fn scorer(&self, metric: Metric, watcher: &Watcher) -> Scorer {
        Scorer::default().metric(metric).seed(self.seed).watcher(watcher.clone())
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum MetricName {
    Euclidean,
    Cosine,
    Correlation,
    Manhattan,
    Precomputed,
}

#[derive(Args)]
#[command(next_help_heading = "Neighbours")]
pub(crate) struct SearchOptions {
    /// What "near" means; if precomputed, INPUT is the square matrix of distances [default: cosine for word vectors
    /// and other embeddings, else euclidean]
    #[arg(long, value_enum, ignore_case = true)]
    metric: Option<MetricName>,
    /// How neighbours are found; the approximate search widens until its recall on a sample is at least 0.97
    #[arg(long, default_value = "auto", ignore_case = true, value_parser = one_of(&[
        ("auto", Algorithm::Auto),
        ("kd-tree", Algorithm::KdTree),
        ("exact", Algorithm::Exact),
        ("approximate", Algorithm::Approximate),
    ]))]
    pub(crate) search: Algorithm,
    /// Replace the columns by N principal components first; 0 keeps them [default: 50 for sparse rows and the genes
    /// of cells; else 100 for pacmap, localmap and trimap]
    #[arg(long, value_name = "N")]
    pub(crate) pca: Option<usize>,
}

impl SearchOptions {
    pub(crate) fn of_metric(metric: MetricName) -> Self {
        Self { metric: Some(metric), search: Algorithm::Auto, pca: None }
    }

    /// The metric before the input is read. The input's [`Recipe`](planiform::Recipe) has the last word.
    pub(crate) fn metric(&self) -> Metric {
        self.chosen_metric().unwrap_or_default()
    }

    pub(crate) fn chosen_metric(&self) -> Option<Metric> {
        self.metric.map(|name| match name {
            MetricName::Euclidean | MetricName::Precomputed => Metric::Euclidean,
            MetricName::Cosine => Metric::Cosine,
            MetricName::Correlation => Metric::Correlation,
            MetricName::Manhattan => Metric::Manhattan,
        })
    }

    pub(crate) fn is_precomputed(&self) -> bool {
        self.metric == Some(MetricName::Precomputed)
    }
}

#[derive(Args, Default)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputOptions {
    /// The coordinates: .csv, .tsv, .parquet or .npy [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// A picture of the map, coloured by the labels: .png or .svg; or .html, a page to explore it in
    #[arg(long, value_name = "FILE")]
    pub(crate) plot: Option<PathBuf>,
    /// Write the first N ids beside their points [default: all of up to 200 names, or words from all over the map]
    #[arg(long, value_name = "N", requires = "plot")]
    pub(crate) words: Option<usize>,
    /// Add a column with the share of each row's 10 true neighbours that are next to it in the map
    #[arg(long)]
    pub(crate) recall: bool,
    /// The map's dimensions
    #[arg(long, default_value_t = 2, value_name = "N")]
    pub(crate) dims: usize,
    /// Write text like =1+1 to CSV and TSV without the apostrophe that stops a spreadsheet from running it
    #[arg(long)]
    pub(crate) keep_formulas: bool,
    #[arg(from_global)]
    pub(crate) quiet: bool,
}
