//! Text that describes the rows of another file, as the embedding projector's metadata.tsv does.

use std::path::Path;

use planiform_core::Texts;

use super::encoding::read_whole;
use crate::error::Problem;
use crate::options::Request;
use crate::source::Source;
use crate::table::TextColumn;

/// One line for each of `rows`, under a header if there is a line more. Tabs part the cells, and quotes are text.
pub(crate) fn read_metadata(path: &Path, rows: usize, request: Request) -> Result<Vec<TextColumn>, Problem> {
    let text = read_whole(Source::open(path, request.max_bytes)?, request.encoding.as_deref(), request.max_bytes)?;
    let mut lines = (1..).zip(text.lines());
    let names: Vec<&str> = match text.lines().count() {
        count if count == rows + 1 => lines.next().into_iter().flat_map(|(_, header)| header.split('\t')).collect(),
        count if count == rows && !text.contains('\t') => vec!["word"],
        count => {
            return Err(Problem::Unusable(format!(
                "it has {count} lines for {rows} rows; give one for each, and a header above several columns"
            )));
        }
    };
    let mut columns: Vec<_> =
        names.iter().map(|&name| TextColumn { name: name.into(), values: Texts::default() }).collect();
    for (line, cells) in lines {
        let (found, width) = (cells.split('\t').count(), columns.len());
        if found != width {
            return Err(Problem::Unusable(format!(
                "line {line} has {found} cells, but the header has {width}; mend the line"
            )));
        }
        columns.iter_mut().zip(cells.split('\t')).for_each(|(column, cell)| column.values.push(cell));
    }
    Ok(columns)
}
