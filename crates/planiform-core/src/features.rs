//! Rows as a reader hands them over: owned, dense or sparse, and not yet prepared.

use ndarray::Array2;

use crate::{SparseRows, memory};

/// Dense rows in C order. NaN marks a missing value.
#[derive(Clone, Debug, PartialEq)]
pub enum Numbers {
    /// Where 32 bits keep the values apart.
    F32(Array2<f32>),
    /// Where they might not.
    F64(Array2<f64>),
}

/// Evaluates an expression with the array inside [`Numbers`], whichever its type.
#[macro_export]
macro_rules! with_array {
    ($numbers:expr, $array:ident => $body:expr) => {
        match $numbers {
            $crate::Numbers::F32($array) => $body,
            $crate::Numbers::F64($array) => $body,
        }
    };
}

impl Numbers {
    /// Rows and columns.
    pub fn dim(&self) -> (usize, usize) {
        with_array!(self, array => array.dim())
    }

    /// The values in 32 bits.
    pub fn into_f32(self) -> Array2<f32> {
        match self {
            Self::F32(array) => array,
            Self::F64(array) => array.mapv(|value| value as f32),
        }
    }

    /// The values in 64 bits.
    pub fn into_f64(self) -> Array2<f64> {
        match self {
            Self::F32(array) => array.mapv(f64::from),
            Self::F64(array) => array,
        }
    }
}

/// Rows that are mostly zeros. Every id is below `columns`, and every value is finite.
#[derive(Clone, Debug, PartialEq)]
pub struct SparseMatrix {
    /// Each row's columns and values.
    pub rows: SparseRows,
    /// The number of columns.
    pub columns: usize,
}

impl SparseMatrix {
    /// A copy of just these `rows`.
    pub fn select(&self, rows: &[usize]) -> Self {
        let mut kept = SparseRows::default();
        rows.iter().map(|&row| self.rows.row(row)).for_each(|(ids, values)| kept.push(ids, values));
        Self { rows: kept, columns: self.columns }
    }

    /// The same rows, with their zeros written out.
    pub fn to_dense(&self) -> Array2<f32> {
        let shape = (self.rows.len(), self.columns);
        let mut dense = Array2::from_shape_vec(shape, memory::zeroed(shape.0 * shape.1)).expect("the sizes agree");
        for row in 0..shape.0 {
            let (ids, values) = self.rows.row(row);
            ids.iter().zip(values).for_each(|(&id, &value)| dense[(row, id as usize)] += value);
        }
        dense
    }
}

/// One row of numbers for each point.
#[derive(Clone, Debug, PartialEq)]
pub enum Features {
    /// Every value is stored.
    Dense(Numbers),
    /// Zeros are not stored.
    Sparse(SparseMatrix),
}

impl Features {
    /// Rows and columns.
    pub fn dim(&self) -> (usize, usize) {
        match self {
            Self::Dense(numbers) => numbers.dim(),
            Self::Sparse(matrix) => (matrix.rows.len(), matrix.columns),
        }
    }

    /// The memory that the values take.
    pub fn bytes(&self) -> u64 {
        match self {
            Self::Dense(Numbers::F32(array)) => 4 * array.len() as u64,
            Self::Dense(Numbers::F64(array)) => 8 * array.len() as u64,
            Self::Sparse(matrix) => 8 * (matrix.rows.ids().len() + matrix.rows.len()) as u64,
        }
    }

    /// The values, with any zeros written out.
    pub fn into_dense(self) -> Numbers {
        match self {
            Self::Dense(numbers) => numbers,
            Self::Sparse(matrix) => Numbers::F32(matrix.to_dense()),
        }
    }

    /// Keeps just `rows`, which must rise.
    pub fn keep_rows(&mut self, rows: &[usize]) {
        match self {
            Self::Dense(numbers) => with_array!(numbers, array => {
                let width = array.ncols();
                shrink(array, (rows.len(), width), |values, to| {
                    values.copy_within(rows[to] * width..(rows[to] + 1) * width, to * width);
                });
            }),
            Self::Sparse(matrix) => *matrix = matrix.select(rows),
        }
    }

    /// Keeps just `columns`, in their order. None may be there twice.
    pub fn keep_columns(&mut self, columns: &[usize]) {
        match self {
            Self::Dense(numbers) => with_array!(numbers, array => {
                let ((rows, width), mut chosen) = (array.dim(), Vec::new());
                shrink(array, (rows, columns.len()), |values, row| {
                    chosen.clear();
                    chosen.extend(columns.iter().map(|&column| values[row * width + column]));
                    values[row * columns.len()..][..columns.len()].copy_from_slice(&chosen);
                });
            }),
            Self::Sparse(matrix) => {
                let mut places = vec![None; matrix.columns];
                columns.iter().zip(0..).for_each(|(&column, place)| places[column] = Some(place));
                let mut rows = SparseRows::default();
                for (ids, values) in (0..matrix.rows.len()).map(|row| matrix.rows.row(row)) {
                    let entries =
                        ids.iter().zip(values).filter_map(|(&id, &value)| Some((places[id as usize]?, value)));
                    let (ids, values): (Vec<u32>, Vec<f32>) = entries.unzip();
                    rows.push(&ids, &values);
                }
                *matrix = SparseMatrix { rows, columns: columns.len() };
            }
        }
    }
}

/// Gives `array` a smaller shape in its own memory. `move_row` fills one new row, first to last.
fn shrink<T: Copy>(array: &mut Array2<T>, shape: (usize, usize), mut move_row: impl FnMut(&mut [T], usize)) {
    let old = std::mem::replace(array, Array2::from_shape_vec((0, 0), Vec::new()).expect("no values"));
    let old = if old.is_standard_layout() { old } else { old.as_standard_layout().into_owned() };
    let (mut values, start) = old.into_raw_vec_and_offset();
    values.drain(..start.unwrap_or(0));
    (0..shape.0).for_each(|row| move_row(&mut values, row));
    values.truncate(shape.0 * shape.1);
    values.shrink_to_fit();
    *array = Array2::from_shape_vec(shape, values).expect("the rows are whole");
}

/// What a file tells of its numbers, which decides how they are prepared by default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Origin {
    /// An array, whose columns share one unit and have no gaps.
    #[default]
    Array,
    /// Columns that share one unit, and may have gaps.
    OneUnit,
    /// Columns that may each have a unit of their own.
    Table,
    /// Embeddings, whose directions matter.
    Vectors,
    /// Cells by genes, perhaps as raw counts.
    Cells,
    /// A cytometer's intensities, not yet transformed.
    RawEvents {
        /// The usual cofactor of the arcsinh for this kind of instrument.
        cofactor: f64,
    },
}
