//! word2vec's binary file: a header line, then each word, a space, its little-endian floats, and perhaps a line end.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read};

use super::{Kept, Shape};
use crate::error::{Problem, quoted};
use crate::options::Request;
use crate::source::Source;

const LONGEST_WORD: u64 = 1 << 16;

/// Returns the number of words in the file, if all were passed.
pub(super) fn read(source: Source, shape: Shape, request: Request, kept: &mut Kept) -> Result<Option<usize>, Problem> {
    let mut reader = BufReader::with_capacity(1 << 18, source.reader);
    reader.skip_until(b'\n')?;
    let mut wanted: Option<HashSet<&str>> = request.only.as_ref().map(|only| only.iter().map(String::as_str).collect());
    let (mut word, mut vector, mut seen) = (Vec::new(), vec![[0; 4]; shape.dims], 0);
    while kept.rows() < request.most_rows && wanted.as_ref().is_none_or(|wanted| !wanted.is_empty()) {
        word.clear();
        reader.by_ref().take(LONGEST_WORD).read_until(b' ', &mut word)?;
        if word.last() != Some(&b' ') && word.trim_ascii().is_empty() {
            return Ok(Some(seen));
        }
        seen += 1;
        if word.pop() != Some(b' ') || Some(seen) > shape.words {
            return Err(Problem::Damaged(format!(
                "its word {seen} does not end, or is one more than its header claims"
            )));
        }
        reader.read_exact(vector.as_flattened_mut())?;
        let word = String::from_utf8_lossy(word.strip_prefix(b"\n").unwrap_or(&word));
        if wanted.as_mut().is_some_and(|wanted| !wanted.remove(&*word)) {
            continue;
        }
        kept.make_room(shape, request)?;
        let start = kept.values.len();
        kept.values.extend(vector.iter().map(|&bytes| f32::from_le_bytes(bytes)));
        let values = &kept.values[start..];
        // No early exit, so that the loop vectorises.
        if !values.iter().fold(true, |finite, value| finite & value.is_finite()) {
            let column = values.iter().position(|value| !value.is_finite()).unwrap_or(0);
            let place = format!("row {seen} ({}), column {}", quoted(&word), column + 1);
            return Err(Problem::Cell {
                place,
                complaint: format!("{} is not a finite number; remove the word", values[column]),
            });
        }
        kept.words.push(&word);
    }
    Ok(None)
}
