//! What a caller may say about a file.

use std::collections::HashMap;
use std::ops::Deref;
use std::path::PathBuf;

use crate::error::{Problem, check_memory, listed, quoted};
use crate::grid::Decimal;
use crate::table::{Column, Table, name_by_position};

/// The most columns in any table.
pub(crate) const MOST_COLUMNS: usize = 1 << 22;

/// How to read a table. A column is given by its name, in any letter case, or by its position from 1.
#[derive(Clone, Debug)]
pub struct ReadOptions {
    /// The features, in this order. A range of positions, such as `2-5`, stands for each of them.
    pub columns: Vec<String>,
    /// The names of a fitted model's features. Unless `columns` are given, a file that names its columns must have
    /// each of these, and they are its features, in this order.
    pub fitted: Vec<String>,
    /// Columns that are not features.
    pub exclude: Vec<String>,
    /// The column of labels.
    pub label: Option<String>,
    /// The column that names the rows.
    pub id: Option<String>,
    /// A table of text, such as the embedding projector's, with a row for each row of the input.
    pub metadata: Option<PathBuf>,
    /// Which array of an .npz, safetensors, HDF5 or JSON file.
    pub key: Option<String>,
    /// Which sheet of a workbook: its name or position.
    pub sheet: Option<String>,
    /// Just this many rows, from the top.
    pub first: Option<usize>,
    /// Just the rows with these ids.
    pub only: Option<Vec<String>>,
    /// Whether the first row is a header, where that should not be told from the cells.
    pub header: Option<bool>,
    /// The decimal mark, where that should not be told from the cells.
    pub decimal: Option<Decimal>,
    /// The label of a text encoding, such as `windows-1252`, where that should not be told from the bytes.
    pub encoding: Option<String>,
    /// Whether raw events in an FCS file are corrected by its spillover matrix. They are by default.
    pub compensate: bool,
    /// Whether NaN in an array is a missing value, as it is in a table. By default it is an error.
    pub gaps_in_arrays: bool,
    /// Whether a table's numbers are all kept in 64 bits. By default they are only where 32 would blur a column, which
    /// depends on the other rows.
    pub wide: bool,
    /// Contents that need more memory than this are refused. The default is 1 TB.
    pub max_bytes: u64,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            columns: Vec::new(),
            fitted: Vec::new(),
            exclude: Vec::new(),
            label: None,
            id: None,
            metadata: None,
            key: None,
            sheet: None,
            first: None,
            only: None,
            header: None,
            decimal: None,
            encoding: None,
            compensate: true,
            gaps_in_arrays: false,
            wide: false,
            max_bytes: 1_000_000_000_000,
        }
    }
}

/// The options, and what the files before this one mean for it.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) options: &'a ReadOptions,
    /// The columns of the first file, whose roles hold for the others.
    pub(crate) earlier: &'a [Column],
    pub(crate) bytes_taken: u64,
    /// The rows still wanted.
    pub(crate) most_rows: usize,
    pub(crate) sink: Option<Sink<'a>>,
}

/// Where a reader that streams hands its blocks, but for the last, which it returns.
#[derive(Clone, Copy)]
pub(crate) struct Sink<'a> {
    /// The numbers in a block.
    pub(crate) values: usize,
    pub(crate) take: &'a (dyn Fn(Table) -> Result<(), Problem> + Sync),
}

impl Deref for Request<'_> {
    type Target = ReadOptions;

    fn deref(&self) -> &ReadOptions {
        self.options
    }
}

impl<'a> Request<'a> {
    pub(crate) fn new(options: &'a ReadOptions) -> Self {
        Self { options, earlier: &[], bytes_taken: 0, most_rows: options.first.unwrap_or(usize::MAX), sink: None }
    }

    /// The rows of `width` numbers that fill a block. Without a sink, no number of them does.
    pub(crate) fn block_rows(&self, width: usize) -> usize {
        self.sink.map_or(usize::MAX, |sink| crate::block_rows(sink.values, width))
    }

    /// Hands on a block that is not the last.
    pub(crate) fn spill(&self, block: Table) -> Result<(), Problem> {
        (self.sink.expect("only a sink has blocks").take)(block)
    }

    /// Refuses contents of `bytes` that would pass the memory limit.
    pub(crate) fn admit(&self, bytes: u64) -> Result<(), Problem> {
        check_memory(self.bytes_taken.saturating_add(bytes), self.max_bytes)
    }

    /// Refuses a shape past the limits, or one that would pass the memory limit at `size` bytes a value.
    pub(crate) fn admit_shape(&self, rows: usize, columns: usize, size: usize) -> Result<(), Problem> {
        for (count, limit, what) in [(rows, planiform_core::MAX_ROWS, "rows"), (columns, MOST_COLUMNS, "columns")] {
            if count > limit {
                return Err(Problem::Unusable(format!("it has {count} {what}, and the limit is {limit}; use fewer")));
            }
        }
        self.admit((rows * columns).saturating_mul(size) as u64)
    }
}

/// The names by which a file's columns can be asked for.
pub(crate) struct Names<'a> {
    pub(crate) names: Option<&'a [String]>,
    /// Second names, such as the markers of channels.
    pub(crate) aliases: &'a [String],
    pub(crate) width: usize,
}

impl Names<'_> {
    /// The index of the column that `wanted` names. A name comes before a position.
    pub(crate) fn find(&self, wanted: &str) -> Result<usize, Problem> {
        let by_position = || wanted.trim().parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < self.width);
        let by_name = find_name(wanted, self.names.unwrap_or_default()).or_else(|| find_name(wanted, self.aliases));
        // A marker is often typed with its dye or metal, as in `CD4 FITC` or `145Nd_CD4`.
        let by_word = || {
            let has_word =
                |alias: &String| alias.split([' ', '_']).any(|word| word.eq_ignore_ascii_case(wanted.trim()));
            let mut matches = (0..self.aliases.len()).filter(|&index| has_word(&self.aliases[index]));
            matches.next().filter(|_| matches.next().is_none())
        };
        by_name.or_else(by_position).or_else(by_word).ok_or_else(|| {
            let choice = match self.names {
                Some(names) => format!("give one of {}, or", listed(names)),
                None => "the columns have no names, so give".into(),
            };
            let (wanted, width) = (quoted(wanted), self.width);
            Problem::Unusable(format!("there is no column {wanted}; {choice} a position from 1 to {width}"))
        })
    }

    /// The indices of the features that `options` ask for; none if they leave the choice open.
    pub(crate) fn features(&self, options: &ReadOptions) -> Result<Vec<usize>, Problem> {
        let Some(names) = self.names.filter(|_| options.columns.is_empty() && !options.fitted.is_empty()) else {
            return self.find_all(&options.columns);
        };
        let mut places: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, name) in names.iter().enumerate() {
            let name = if name.is_empty() { name_by_position(index) } else { name.trim().to_lowercase() };
            places.entry(name).or_default().push(index);
        }
        let (mut found, mut absent) = (Vec::new(), Vec::new());
        for wanted in &options.fitted {
            let key = wanted.trim().to_lowercase();
            // The features of a column of lists are named `column[1]` and so on.
            let list =
                key.strip_suffix(']').and_then(|key| key.rsplit_once('[')).filter(|_| !places.contains_key(&key));
            let (key, item) = list.filter(|(_, item)| item.parse::<usize>().is_ok()).unwrap_or((&key, "1"));
            // Columns of one name are taken in their order, but first by their exact spelling.
            match places.get_mut(key) {
                Some(_) if item != "1" => {}
                Some(left) if !left.is_empty() => {
                    found.push(left.remove(left.iter().position(|&index| names[index] == *wanted).unwrap_or(0)));
                }
                _ => absent.push(wanted),
            }
        }
        if absent.is_empty() {
            return Ok(found);
        }
        Err(Problem::Unusable(format!(
            "it lacks the model's features {}; its columns are {}. If they are the same under other names, list them \
             in the model's order with --columns",
            listed(&absent),
            listed(names)
        )))
    }

    /// The indices of the `wanted` columns and ranges, each once.
    pub(crate) fn find_all(&self, wanted: &[String]) -> Result<Vec<usize>, Problem> {
        let mut found = Vec::new();
        for wanted in wanted {
            let range = || {
                let (first, last) = wanted.split_once('-')?;
                let (first, last) = (first.trim().parse::<usize>().ok()?, last.trim().parse().ok()?);
                (1 <= first && first <= last && last <= self.width).then(|| first - 1..last)
            };
            found.extend(self.find(wanted).map(|index| index..index + 1).or_else(|problem| range().ok_or(problem))?);
        }
        let mut is_taken = vec![false; self.width];
        found.retain(|&index| !std::mem::replace(&mut is_taken[index], true));
        Ok(found)
    }
}

/// The index of `wanted` among `names`: as typed, or else in any letter case.
pub(crate) fn find_name<S: AsRef<str>>(wanted: &str, names: &[S]) -> Option<usize> {
    let lowercase = wanted.trim().to_lowercase();
    (names.iter().position(|name| name.as_ref() == wanted))
        .or_else(|| names.iter().position(|name| name.as_ref().to_lowercase() == lowercase))
}

/// The index of the array that `key` names among a file's `keys`; without one, that of the only likely array.
pub(crate) fn find_key(
    key: Option<&str>,
    keys: &[String],
    is_likely: impl Fn(usize) -> bool,
) -> Result<usize, Problem> {
    let likely: Vec<usize> = (0..keys.len()).filter(|&index| key.is_none() && is_likely(index)).collect();
    let fault = match (key, &likely[..]) {
        _ if keys.is_empty() => return Err(Problem::Unusable("it holds no array".into())),
        (Some(key), _) => match find_name(key, keys) {
            Some(index) => return Ok(index),
            None => format!("it has no array {}", quoted(key)),
        },
        (None, &[index]) => return Ok(index),
        (None, _) if keys.len() == 1 => return Ok(0),
        (None, _) => format!("it holds {} arrays", keys.len()),
    };
    Err(Problem::Unusable(format!("{fault}; choose one of {} with --key", listed(keys))))
}
