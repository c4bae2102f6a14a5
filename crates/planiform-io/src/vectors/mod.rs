//! Word vectors: word2vec's binary and text files, fastText's .vec, and GloVe. Only the wanted rows are ever held.

mod binary;
mod lines;

use std::collections::HashSet;

use ndarray::Array2;
use planiform_core::memory::with_room;
use planiform_core::{Features, Numbers, Origin, Texts};

use crate::error::Problem;
use crate::matrix::Matrix;
use crate::options::Request;
use crate::source::Source;
use crate::table::TextColumn;

/// Without a header, shorter vectors are told from a table's rows by their signs and fractions.
const PLAINLY_LONG: usize = 25;
const SNIFFED_LINES: usize = 20;

#[derive(Clone, Copy)]
pub(crate) struct Shape {
    /// What the header claims, if there is one.
    pub(crate) words: Option<usize>,
    dims: usize,
    is_binary: bool,
}

impl Shape {
    /// The shape of a file that starts like this, if it holds word vectors.
    pub(crate) fn of(start: &[u8]) -> Option<Self> {
        let text = crate::text::as_text(start);
        let lines = text.trim_start_matches('\u{feff}').split_inclusive(['\n', '\r']);
        let lines: Vec<&str> = lines.filter(|line| !line.trim().is_empty()).take(SNIFFED_LINES).collect();
        if let [words, dims] = lines.first()?.split_ascii_whitespace().collect::<Vec<_>>()[..]
            && let (Ok(words), Ok(dims @ 2..)) = (words.parse(), dims.parse::<usize>())
        {
            let (_, rest) = start.split_at(memchr::memchr2(b'\n', b'\r', start)? + 1);
            let values = &rest[memchr::memchr(b' ', rest)? + 1..];
            let is_printed = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
            let count = lines.get(1)?.split_ascii_whitespace().count();
            let is_binary =
                trailing_numbers(lines[1]).len() < dims && !values.iter().take(dims.saturating_mul(4)).all(is_printed);
            return (is_binary || count > 2).then_some(Self { words: Some(words), dims, is_binary });
        }
        // The last line may be cut short.
        let whole = lines.iter().filter(|line| line.ends_with(['\n', '\r']) || lines.len() == 1);
        let rows: Vec<(&str, Vec<f32>)> =
            whole.map(|line| (line.split(' ').next().unwrap_or(line), trailing_numbers(line))).collect();
        let dims = rows
            .iter()
            .map(|(_, numbers)| numbers.len())
            .max_by_key(|&dims| rows.iter().filter(|row| row.1.len() == dims).count())?;
        let words: HashSet<_> =
            rows.iter().map(|row| row.0).filter(|word| !word.is_empty() && word.parse::<f64>().is_err()).collect();
        let is_signed = |column: usize| {
            rows.iter().any(|row| row.1.get(column).is_some_and(|value| *value < 0.0 && value.fract() != 0.0))
        };
        let is_vector = dims >= PLAINLY_LONG
            || (dims >= 2 && 3 * (0..dims).filter(|&column| is_signed(column)).count() >= 2 * dims);
        (is_vector && rows[0].1.len() == dims && 2 * words.len() > rows.len()).then_some(Self {
            words: None,
            dims,
            is_binary: false,
        })
    }
}

/// The numbers after a line's word, with one space before each.
fn trailing_numbers(line: &str) -> Vec<f32> {
    let (_, rest) = line.trim_end().split_once(' ').unwrap_or_default();
    rest.rsplit(' ').map_while(|number| number.parse().ok()).collect()
}

/// The rows that are kept.
#[derive(Default)]
struct Kept {
    words: Texts,
    values: Vec<f32>,
    /// Rows before these, which were handed on.
    spilled: usize,
}

impl Kept {
    fn rows(&self) -> usize {
        self.spilled + self.words.len()
    }

    /// Hands on the rows if they fill a block.
    fn make_room(&mut self, shape: Shape, request: Request) -> Result<(), Problem> {
        if self.words.len() < request.block_rows(shape.dims) {
            return Ok(());
        }
        let next =
            Self { words: Texts::default(), values: Vec::with_capacity(self.values.len()), spilled: self.rows() };
        request.spill(std::mem::replace(self, next).into_matrix(shape).into_table(request)?)
    }

    fn into_matrix(self, shape: Shape) -> Matrix {
        let numbers = Array2::from_shape_vec((self.words.len(), shape.dims), self.values).expect("the rows are whole");
        let format = if shape.is_binary { "word2vec binary" } else { "word vectors as text" };
        let mut matrix = Matrix::new(format, Features::Dense(Numbers::F32(numbers)), Origin::Vectors);
        (matrix.text, matrix.has_ids) = (vec![TextColumn { name: "word".into(), values: self.words }], true);
        matrix
    }
}

pub(crate) fn read(source: Source, shape: Shape, request: Request) -> Result<Matrix, Problem> {
    let Shape { words, dims, is_binary } = shape;
    request.admit_shape(1, dims, size_of::<f32>())?;
    let mut kept = Kept::default();
    if let Some(words) = words {
        let (least, held) =
            ((words as u64).saturating_mul(dims as u64 * if is_binary { 4 } else { 2 }), source.extent.at_most());
        if least > held {
            return Err(Problem::Damaged(format!(
                "its header claims {words} words of {dims} numbers, but it holds at most {held} bytes"
            )));
        }
        let rows = words.min(request.most_rows).min(request.only.as_ref().map_or(usize::MAX, Vec::len));
        let rows = rows.min(request.block_rows(dims));
        request.admit_shape(rows, dims, size_of::<f32>())?;
        kept.values = with_room(rows * dims);
    }
    let seen = if is_binary {
        binary::read(source, shape, request, &mut kept)
    } else {
        lines::read(source, shape, request, &mut kept)
    }?;
    if let (Some(words), Some(seen)) = (words, seen)
        && words != seen
    {
        return Err(Problem::Damaged(format!("its header claims {words} words, but it holds {seen}")));
    }
    Ok(kept.into_matrix(shape))
}
