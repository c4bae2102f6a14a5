//! Labels from files of their own.

use std::path::{Path, PathBuf};

use planiform_core::Texts;

use crate::array::Array;
use crate::error::{Error, Problem, check_memory, in_file};
use crate::grid::{Record, is_reserved_name};
use crate::source::{Kind, Source};
use crate::table::TextColumn;
use crate::text::{Scanner, read_whole};

const MOST_BYTES: u64 = 4_000_000_000;
pub(crate) const DEFAULT_NAME: &str = "label";

/// Labels as their files hold them. Only the number of rows can tell whether a text file starts with a header.
#[derive(Clone, Debug)]
pub struct LabelFiles {
    files: Vec<LabelFile>,
}

#[derive(Clone, Debug)]
struct LabelFile {
    path: PathBuf,
    values: Texts,
    /// One for each value, or none.
    ids: Texts,
    may_have_header: bool,
}

/// Reads one label per row from .npy, IDX or text, plain or gzipped. Several files are joined, in the order given.
/// Text may also have two columns, for [`LabelFiles::join`].
pub fn read_labels(paths: &[PathBuf]) -> Result<LabelFiles, Error> {
    let read = |path: &PathBuf| {
        let source = Source::open(path, MOST_BYTES)?;
        let is_text = !matches!(source.kind, Kind::Npy | Kind::Idx);
        let (ids, values) = if is_text { from_text(source)? } else { (Texts::default(), from_array(source)?) };
        Ok(LabelFile { path: path.clone(), may_have_header: is_text && !values.is_empty(), values, ids })
    };
    if paths.is_empty() {
        return Err(Problem::Unusable("no file was named".into()).at(Path::new("labels")));
    }
    Ok(LabelFiles { files: paths.iter().map(|path| in_file(path, || read(path))).collect::<Result<_, _>>()? })
}

/// Reads a list of words or ids, one a line.
pub fn read_words(path: &Path) -> Result<Vec<String>, Error> {
    let text = in_file(path, || read_whole(Source::open(path, MOST_BYTES)?, None, MOST_BYTES))?;
    Ok(text.split(['\r', '\n']).map(str::trim).filter(|word| !word.is_empty()).map(Into::into).collect())
}

impl LabelFiles {
    /// Whether each label follows the id of its row, so that the file's order and length do not matter.
    pub fn have_ids(&self) -> bool {
        self.files.iter().any(|file| !file.ids.is_empty())
    }

    /// The labels of the rows with these `ids`, from one file that [has ids](Self::have_ids). The others' are empty.
    pub fn join(&self, ids: Option<&TextColumn>) -> Result<TextColumn, Error> {
        let file = self.files.iter().find(|file| !file.ids.is_empty()).unwrap_or(&self.files[0]);
        in_file(&file.path, || match self.files.len() {
            1 if self.have_ids() => crate::labels_by_id::join(&file.ids, &file.values, ids),
            _ => Err(Problem::Unusable("labels are matched by id from one file of two columns; give just that".into())),
        })
    }

    /// The labels of `rows` rows. If each text file has one line too many, those lines are headers.
    pub fn fit(mut self, rows: usize) -> Result<TextColumn, Error> {
        if self.have_ids() {
            return self.join(None);
        }
        let count: usize = self.files.iter().map(|file| file.values.len()).sum();
        let mut name = DEFAULT_NAME.to_owned();
        if count != rows || self.files.iter().any(LabelFile::plainly_has_header) {
            let headers = self.files.iter().filter(|file| file.may_have_header).count();
            if count - headers != rows {
                let others = if self.files.len() > 1 { " in this file and those after it" } else { "" };
                let count = count - self.files.iter().filter(|file| file.plainly_has_header()).count();
                let problem = format!("there are {count} labels{others} for {rows} rows; give one label per row");
                return Err(Problem::Unusable(problem).at(&self.files[0].path));
            }
            for file in self.files.iter_mut().rev().filter(|file| file.may_have_header) {
                (name, file.values) = (file.values[0].into(), file.values.iter().skip(1).collect());
            }
        }
        Ok(TextColumn { name, values: self.files.iter().flat_map(|file| file.values.iter()).collect() })
    }

    /// The labels of the first `rows` rows of a longer input. Only its name can then show a line to be a header.
    pub fn fit_first(self, rows: usize) -> Result<TextColumn, Error> {
        let count =
            self.files.iter().map(|file| file.values.len() - usize::from(file.plainly_has_header())).sum::<usize>();
        let mut labels = self.fit(count.max(rows))?;
        labels.values.truncate(rows);
        Ok(labels)
    }
}

impl LabelFile {
    /// Without this, a header and one lost line would shift every label by a row.
    fn plainly_has_header(&self) -> bool {
        self.may_have_header && is_reserved_name(&self.values[0]) && first_is_unique(&self.values)
    }
}

/// A header is no row's label.
pub(crate) fn first_is_unique(labels: &Texts) -> bool {
    labels.iter().skip(1).all(|label| *label != labels[0])
}

fn from_array(source: Source) -> Result<Texts, Problem> {
    let array = Array::open(source)?;
    let shape = &array.header.shape;
    if shape.iter().filter(|&&length| length > 1).count() > 1 {
        return Err(Problem::Unusable(format!("its shape is {shape:?}; labels must be a single column")));
    }
    check_memory((array.count() as u64).saturating_mul(array.header.element.bytes_as_text() as u64), MOST_BYTES)?;
    array.into_strings()
}

/// The ids, if there are any, and the labels.
fn from_text(source: Source) -> Result<(Texts, Texts), Problem> {
    let text = read_whole(source, None, MOST_BYTES)?;
    // A label may hold a comma, so a delimiter counts only if every line has it.
    let lines = || text.split(['\r', '\n']).filter(|line| !line.trim().is_empty()).take(100);
    let delimiter =
        [b'\t', b',', b';'].into_iter().find(|&delimiter| lines().all(|line| line.contains(char::from(delimiter))));
    let mut records = Scanner::new(&text, delimiter.unwrap_or(0), 1);
    let (mut record, mut ids, mut values) = (Record::default(), Texts::default(), Texts::default());
    let (mut column, mut has_ids, mut next_line) = (0, false, None);
    while records.read(&mut record)? {
        if has_ids && record.is_blank() {
            continue;
        }
        if let Some(line) = next_line.replace(record.line + 1).filter(|&line| line != record.line && !has_ids) {
            return Err(Problem::Unusable(format!("line {line} has no label; give it one, such as NA, or remove it")));
        }
        if values.is_empty() && record.width() >= 2 && !record.cell(1).is_empty() {
            // pandas and R put an unnamed index before the column, which is no id.
            (column, has_ids) = (1, !record.cell(0).is_empty());
        }
        if record.cells().skip(column + 1).any(|cell| !cell.is_empty()) {
            let (line, width) = (record.line, record.width());
            return Err(Problem::Unusable(format!(
                "line {line} has {width} cells; give a label alone, or an id and a label"
            )));
        }
        if has_ids {
            ids.push(record.typed(0));
        }
        values.push(record.typed(column));
        check_memory(ids.bytes() + values.bytes(), MOST_BYTES)?;
    }
    Ok((ids, values))
}
