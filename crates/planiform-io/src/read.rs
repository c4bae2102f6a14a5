//! From paths to one table.

use std::collections::HashSet;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use planiform_core::{Features, Origin, with_array};

use crate::array::{Archive, npy, safetensors};
use crate::cells::Folder;
use crate::error::{Error, NO_ROWS, Problem, in_file, listed};
use crate::matrix::Matrix;
use crate::options::{ReadOptions, Request, Sink};
use crate::source::{Kind, STANDARD_INPUT, Source};
use crate::stack::{self, SOURCE, Stack};
use crate::table::Table;
use crate::{array, cells, fcs, json, parquet, shards, sheet, text, vectors};

/// Reads files of any format that this crate knows, plain or packed; `-` is standard input. Several are stacked in
/// the order given, with a column that names each row's source. A folder of Parquet files is one input.
pub fn read_table(paths: &[PathBuf], options: &ReadOptions) -> Result<Table, Error> {
    let mut whole: Option<Table> = None;
    read_each(paths, options, None, &mut |table| {
        match &mut whole {
            Some(whole) => whole.append(table),
            None => whole = Some(table),
        }
        Ok(())
    })?;
    let mut table = whole.expect("an input that was read has a table");
    in_file(&paths[0], || check_found(&mut table, options))?;
    Ok(table)
}

/// Hands `take` each file's table, in blocks of `block_values` numbers if that is given.
pub(crate) fn read_each(
    paths: &[PathBuf],
    options: &ReadOptions,
    block_values: Option<usize>,
    take: &mut (dyn FnMut(Table) -> Result<(), Problem> + Send),
) -> Result<(), Error> {
    let mut options = options.clone();
    let paths = without_metadata(paths, &mut options);
    let [first, others @ ..] = &paths[..] else {
        return Err(Problem::Unusable("no file was named".into()).at(Path::new("input")));
    };
    let mut files = Vec::new();
    for &input in &paths {
        files.extend(in_file(input, || Ok(shards_of(input)?))?.into_iter().map(|file| (input, file)));
    }
    if let (Some(path), 2..) = (&options.metadata, files.len()) {
        return Err(Problem::Unusable("metadata goes with one input; give no others".into()).at(path));
    }
    let label_by_source =
        !others.is_empty() && options.label.take_if(|label| label.eq_ignore_ascii_case(SOURCE)).is_some();

    let state = Mutex::new((Stack::default(), take));
    let lock = || state.lock().unwrap_or_else(PoisonError::into_inner);
    for (input, path) in &files {
        let pass_on = |mut table: Table| {
            check_idle_options(&table, &options)?;
            let (stack, take) = &mut *lock();
            stack.admit(&mut table, path)?;
            if !others.is_empty() {
                stack::name_source(&mut table, input, label_by_source);
            }
            if block_values.is_some() && table.features.dim().0 == 0 { Ok(()) } else { take(table) }
        };
        let (earlier, rows, bytes) = {
            let stack = &lock().0;
            (stack.columns.clone(), stack.rows, stack.bytes)
        };
        let most_rows = options.first.map_or(usize::MAX, |first| first - rows);
        if most_rows == 0 && rows > 0 {
            break;
        }
        let sink = block_values.map(|values| Sink { values, take: &pass_on });
        let bytes_taken = if sink.is_some() { 0 } else { bytes };
        match read_one(path, Request { options: &options, earlier: &earlier, bytes_taken, most_rows, sink }) {
            // Writers of shards leave one for each partition, with rows or without.
            Err(Error { problem: Problem::Unusable(cause), .. }) if input != path && cause == NO_ROWS => {}
            last => last.and_then(|last| in_file(path, || pass_on(last)))?,
        }
    }
    let stack = &lock().0;
    let is_empty = stack.rows == 0 && (options.only.is_none() || stack.columns.is_empty());
    if is_empty { Err(Problem::no_rows().at(first)) } else { Ok(()) }
}

/// The Parquet files of a folder of them, or else `path` itself.
fn shards_of(path: &Path) -> io::Result<Vec<PathBuf>> {
    let shards = if Folder::find(path).is_some() { Vec::new() } else { shards::find(path)? };
    Ok(if shards.is_empty() { vec![path.into()] } else { shards })
}

/// The files that reading `path` may open.
pub fn files_behind(path: &Path) -> Vec<PathBuf> {
    let file = if path == Path::new(STANDARD_INPUT) { Path::new("/dev/stdin") } else { path };
    Folder::find(path).map_or_else(|| shards_of(file).unwrap_or_default(), Folder::files)
}

/// The embedding projector's pair of files is one input, whose metadata is known by its name.
pub(crate) fn without_metadata<'a>(paths: &'a [PathBuf], options: &mut ReadOptions) -> Vec<&'a Path> {
    let is_metadata = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.contains(".tsv")
            && name.split(|letter: char| !letter.is_alphabetic()).any(|word| ["meta", "metadata"].contains(&word))
    };
    match paths {
        [one, other] if options.metadata.is_none() && is_metadata(one) != is_metadata(other) => {
            let (metadata, vectors) = if is_metadata(one) { (one, other) } else { (other, one) };
            options.metadata = Some(metadata.clone());
            vec![vectors]
        }
        _ => paths.iter().map(PathBuf::as_path).collect(),
    }
}

fn read_one(path: &Path, request: Request) -> Result<Table, Error> {
    let mut table = match (&request.metadata, Folder::find(path)) {
        (Some(metadata), _) => with_metadata(path, metadata, request)?,
        (None, Some(folder)) => folder.read(request)?.into_table(request).map_err(|problem| problem.at(path))?,
        (None, None) => in_file(path, || by_format(path, request))?,
    };
    in_file(path, || keep_wanted_rows(&mut table, request))?;
    Ok(table)
}

fn by_format(path: &Path, request: Request) -> Result<Table, Problem> {
    if path.is_dir() {
        let problem = "it is a folder without Parquet files, or one 10x matrix.mtx beside its barcodes.tsv and \
                       features.tsv; name a file";
        return Err(Problem::Unusable(problem.into()));
    }
    // A part of a file is streamed, however large the whole.
    let is_partial = request.first.is_some() || request.only.is_some() || request.sink.is_some();
    let source = Source::open(path, if is_partial { u64::MAX } else { request.max_bytes })?;
    let (most, whole) = (request.max_bytes, Request { sink: None, ..request });
    match source.kind {
        Kind::Npy | Kind::Idx => array::read(source, request)?.into_table(request),
        Kind::Safetensors => safetensors::read(source, whole)?.into_table(request),
        Kind::Market => cells::read_market(source, request)?.into_table(request),
        Kind::Fcs => source.with_file(most, |path| fcs::read(path, request))?.into_table(request),
        Kind::Hdf5 => source.with_file(most, |path| guarded(|| cells::read_hdf5(path, request)))?.into_table(request),
        Kind::Parquet => source.with_file(most, |path| guarded(|| parquet::read(path, request))),
        Kind::Zip => source.with_file(most, |path| in_archive(path, whole)),
        Kind::Other if json::starts(&source.start) => json::read(source, whole),
        Kind::Other => match vectors::Shape::of(&source.start).filter(|_| request.header.is_none()) {
            Some(shape) => vectors::read(source, shape, request)?.into_table(request),
            None => text::read(source, request),
        },
    }
}

fn check_idle_options(table: &Table, options: &ReadOptions) -> Result<(), Problem> {
    let has_keys = [".npz", "safetensors", "HDF5", ".h5ad", "10x .h5", "JSON"].contains(&table.format);
    for (option, is_idle) in
        [("--key", options.key.is_some() && !has_keys), ("--sheet", options.sheet.is_some() && table.format != ".xlsx")]
    {
        if is_idle {
            return Err(Problem::Unusable(format!(
                "it is {}, where {option} has nothing to choose; leave it out",
                table.format
            )));
        }
    }
    Ok(())
}

fn in_archive(path: &Path, request: Request) -> Result<Table, Problem> {
    let archive = Archive::open(path, request)?;
    let names = archive.names();
    let has = |ending: &str| names.iter().any(|name| name.ends_with(ending));
    if has("xl/workbook.xml") {
        request.admit(archive.zip.decompressed_size().unwrap_or(0).try_into().unwrap_or(u64::MAX))?;
        guarded(|| sheet::read(path, request))
    } else if has(".npy") {
        archive.into_matrix()?.into_table(request)
    } else if has(".pkl") {
        Err(npy::pickle_refusal())
    } else {
        Err(Problem::Unusable(
            "this zip archive is neither .npz nor .xlsx; unpack it, or save it as one of those".into(),
        ))
    }
}

/// Other crates' parsers may panic at what no sound file holds.
pub(crate) fn guarded<T>(read: impl FnOnce() -> Result<T, Problem>) -> Result<T, Problem> {
    catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(Problem::Damaged("its contents contradict themselves".into())))
}

fn with_metadata(path: &Path, metadata: &Path, request: Request) -> Result<Table, Error> {
    let (columns, exclude) = (Vec::new(), Vec::new());
    let whole = ReadOptions {
        columns,
        fitted: Vec::new(),
        exclude,
        label: None,
        id: None,
        metadata: None,
        first: None,
        only: None,
        ..request.options.clone()
    };
    let mut vectors = read_one(path, Request::new(&whole))?;
    let mut text = in_file(metadata, || text::read_metadata(metadata, vectors.features.dim().0, request))?;
    text.extend(vectors.ids.take().into_iter().chain(vectors.labels.take()).chain(vectors.carried));
    let origin = if vectors.format == "tab-separated text" { Origin::Vectors } else { vectors.origin };
    let mut matrix = Matrix::new(vectors.format, vectors.features, origin);
    matrix.text = text;
    (matrix.has_ids, matrix.names, matrix.missing, matrix.notes) =
        (true, vectors.feature_names, vectors.missing, vectors.notes);
    in_file(path, || matrix.into_table(request))
}

/// Readers that can stream have done this already.
fn keep_wanted_rows(table: &mut Table, request: Request) -> Result<(), Problem> {
    let count = table.features.dim().0;
    let rows: Vec<usize> = match (&request.only, &table.ids) {
        (Some(only), Some(ids)) => {
            let only: HashSet<&str> = only.iter().map(String::as_str).collect();
            (0..count).filter(|&row| only.contains(&ids.values[row])).take(request.most_rows).collect()
        }
        (Some(_), None) => return Err(Problem::no_ids()),
        (None, _) if count <= request.most_rows => return Ok(()),
        (None, _) => (0..request.most_rows).collect(),
    };
    table.features.keep_rows(&rows);
    for column in table.text_mut() {
        column.values = column.values.select(rows.iter().copied());
    }
    if let (1.., Features::Dense(numbers)) = (table.missing, &table.features) {
        table.missing = with_array!(numbers, values => values.iter().filter(|value| value.is_nan()).count());
    }
    Ok(())
}

fn check_found(table: &mut Table, options: &ReadOptions) -> Result<(), Problem> {
    if let (Some(only), Some(ids)) = (&options.only, &table.ids) {
        let mut seen: HashSet<&str> = ids.values.iter().collect();
        let absent: Vec<&String> = only.iter().filter(|word| seen.insert(word)).collect();
        if ids.values.is_empty() {
            return Err(Problem::Unusable(format!(
                "none of {} is in it; check the spelling and case",
                listed(&absent)
            )));
        }
        if !absent.is_empty() {
            const SHOWN: usize = 100;
            let words: Vec<_> = absent.iter().take(SHOWN).map(|word| crate::error::quoted(word)).collect();
            let rest = if absent.len() > SHOWN { format!(" and {} more", absent.len() - SHOWN) } else { String::new() };
            table.notes.push(format!("not found: {}{rest}", words.join(", ")));
        }
    }
    Ok(())
}
