//! Word vectors as text: on each line a word, which may hold spaces, and then its numbers.

use std::collections::HashSet;

use rayon::prelude::*;

use super::{Kept, Shape};
use crate::error::{Problem, quoted};
use crate::options::Request;
use crate::source::Source;
use crate::text::Blocks;

struct Parser<'a> {
    dims: usize,
    /// The wanted words up to their first space, so that other lines are passed without a look at their numbers.
    starts: Option<HashSet<&'a [u8]>>,
}

/// What a block held, up to any fault.
#[derive(Default)]
struct Part {
    kept: Kept,
    lines: usize,
    words: usize,
    fault: Option<String>,
}

/// Returns the number of words in the file, if all were passed.
pub(super) fn read(source: Source, shape: Shape, request: Request, kept: &mut Kept) -> Result<Option<usize>, Problem> {
    let starts = request.only.as_ref().map(|only| only.iter().map(|word| first_piece(word.as_bytes())).collect());
    let mut unseen: Option<HashSet<&str>> = request.only.as_ref().map(|only| only.iter().map(String::as_str).collect());
    let (parser, mut blocks) = (Parser { dims: shape.dims, starts }, Blocks::new(source.reader, None));
    let (mut batch, mut parts, mut lines, mut words) = (Vec::new(), Vec::new(), 0, 0);
    while blocks.read_batch(&mut batch)? {
        if lines == 0 {
            let header = memchr::memchr2(b'\n', b'\r', &batch[0]).filter(|_| shape.words.is_some());
            let mark = if batch[0].starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
            batch[0].drain(..header.unwrap_or(mark));
        }
        parts.resize_with(batch.len(), Part::default);
        blocks.read_ahead(|| batch.par_iter().zip(&mut parts).for_each(|(block, part)| parser.parse(block, part)));
        for part in &mut parts {
            kept.make_room(shape, request)?;
            let count = part.kept.words.len().min(request.most_rows - kept.rows());
            request.admit_shape(kept.words.len() + count, shape.dims, size_of::<f32>())?;
            unseen.iter_mut().for_each(|unseen| part.kept.words.iter().for_each(|word| _ = unseen.remove(word)));
            kept.words.extend(part.kept.words.iter().take(count));
            kept.values.extend_from_slice(&part.kept.values[..count * shape.dims]);
            (lines, words) = (lines + part.lines, words + part.words);
            if kept.rows() == request.most_rows || unseen.as_ref().is_some_and(HashSet::is_empty) {
                return Ok(None);
            }
            if let Some(complaint) = part.fault.take() {
                return Err(Problem::Cell { place: format!("line {lines}"), complaint });
            }
        }
    }
    Ok(Some(words))
}

fn first_piece(line: &[u8]) -> &[u8] {
    &line[..memchr::memchr(b' ', line).unwrap_or(line.len())]
}

impl Parser<'_> {
    fn parse(&self, block: &[u8], part: &mut Part) {
        (part.lines, part.words) = (0, 0);
        part.kept.values.clear();
        part.kept.words.truncate(0);
        let mut rest = block;
        while !rest.is_empty() && part.fault.is_none() {
            let line;
            let after = |end: usize| end + if rest[end..].starts_with(b"\r\n") { 2 } else { 1 };
            (line, rest) = rest.split_at(memchr::memchr2(b'\n', b'\r', rest).map_or(rest.len(), after));
            let line = line.trim_ascii_end();
            (part.lines, part.words) = (part.lines + 1, part.words + usize::from(!line.is_empty()));
            if line.is_empty() || self.starts.as_ref().is_some_and(|starts| !starts.contains(first_piece(line))) {
                continue;
            }
            let start = part.kept.values.len();
            part.kept.values.resize(start + self.dims, 0.0);
            let vector = &mut part.kept.values[start..];
            match from_the_left(line, vector).map_or_else(|| from_the_right(line, vector), Ok) {
                Ok(word) => part.kept.words.push(&String::from_utf8_lossy(word)),
                Err(complaint) => part.fault = Some(complaint),
            }
        }
    }
}

/// The word, if it holds no space and all else is in order.
#[inline]
fn from_the_left<'a>(line: &'a [u8], vector: &mut [f32]) -> Option<&'a [u8]> {
    let word = first_piece(line);
    let mut rest = &line[word.len()..];
    for value in vector {
        rest = rest.strip_prefix(b" ")?;
        let length;
        (*value, length) = fast_float2::parse_partial(rest).ok().filter(|(value, _): &(f32, _)| value.is_finite())?;
        rest = &rest[length..];
    }
    rest.is_empty().then_some(word)
}

fn from_the_right<'a>(line: &'a [u8], vector: &mut [f32]) -> Result<&'a [u8], String> {
    let (dims, mut rest) = (vector.len(), line);
    let shown = |bytes| quoted(&String::from_utf8_lossy(bytes));
    let number = |bytes: &[u8]| fast_float2::parse(bytes).ok().filter(|value: &f32| value.is_finite());
    for (found, value) in vector.iter_mut().rev().enumerate() {
        let Some(space) = memchr::memrchr(b' ', rest) else {
            return Err(format!(
                "{} has {found} numbers where the others have {dims}; mend or remove the line",
                shown(rest)
            ));
        };
        let last = &rest[space + 1..];
        *value =
            number(last).ok_or_else(|| format!("{} is not a finite number; mend or remove the line", shown(last)))?;
        rest = rest[..space].trim_ascii_end();
    }
    match memchr::memrchr(b' ', rest).map(|space| &rest[space + 1..]) {
        Some(last) if last.contains(&b'.') && number(last).is_some() => Err(format!(
            "{} has more than the {dims} numbers of the others; mend or remove the line",
            shown(first_piece(line))
        )),
        _ => Ok(rest),
    }
}
