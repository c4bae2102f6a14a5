//! Arrays on disk: a header that each format reads in its own way, then values that all read alike.

pub(crate) mod element;
pub(crate) mod idx;
pub(crate) mod npy;
mod npz;
mod rows;
pub(crate) mod safetensors;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use ndarray::{ArrayViewD, ArrayViewMutD, Axis, ShapeBuilder, Slice};
use planiform_core::memory::zeroed;
use planiform_core::{Texts, vectorized};
use rayon::prelude::*;

use self::element::{Class, Element, Value};
pub(crate) use self::npz::{Archive, SPARSE_WAY_OUT};
pub(crate) use self::rows::{count_gaps, read};
use crate::error::Problem;
use crate::source::{Extent, Kind, Source};

/// Values per read: few enough to be checked while they are still in cache.
const VALUES_PER_READ: usize = 1 << 16;
/// The most values in a thread's task: enough that two threads seldom wait on one huge page.
const VALUES_PER_TASK: usize = 1 << 21;
const ROWS_PER_TRANSPOSE: usize = 64;

pub(crate) struct Header {
    pub(crate) element: Element,
    pub(crate) shape: Vec<usize>,
    fortran_order: bool,
    /// Bytes before the first value.
    length: u64,
}

/// An array whose header has been read and found to agree with the file's size.
pub(crate) struct Array<'a> {
    pub(crate) header: Header,
    source: Source<'a>,
    /// Whether the source should end with the values that are read.
    is_last: bool,
}

impl<'a> Array<'a> {
    pub(crate) fn open(mut source: Source<'a>) -> Result<Self, Problem> {
        let header = match source.kind {
            Kind::Npy => npy::read_header(&mut source.reader)?,
            _ => idx::read_header(&mut source.reader)?,
        };
        Self::new(header, source, true)
    }

    /// `source` has been read up to the first value. Unless the array `is_last`, other bytes may follow it.
    fn new(header: Header, source: Source<'a>, is_last: bool) -> Result<Self, Problem> {
        // Empty axes count as 1 here, so that no later product of lengths can overflow.
        let bound = header.shape.iter().try_fold(header.element.size, |bytes, &axis| bytes.checked_mul(axis.max(1)));
        let Some(bound) = bound.filter(|&bytes| bytes <= isize::MAX as usize) else {
            return Err(Problem::Damaged(format!("its header claims the impossible shape {:?}", header.shape)));
        };
        let claimed = header.length.saturating_add(if header.shape.contains(&0) { 0 } else { bound as u64 });
        let held = match source.extent {
            Extent::File { length, .. } if length < claimed || (is_last && length > claimed) => length.to_string(),
            Extent::Stream { at_most } if at_most < claimed => format!("at most {at_most}"),
            _ => return Ok(Self { header, source, is_last }),
        };
        let shape = header.shape;
        Err(Problem::Damaged(format!("the shape {shape:?} in its header takes {claimed} bytes, but it holds {held}")))
    }

    pub(crate) fn count(&self) -> usize {
        self.header.shape.iter().product()
    }

    /// All numbers, in C order.
    pub(crate) fn into_vec<T: Value>(mut self) -> Result<Vec<T>, Problem> {
        let mut values = zeroed(self.count());
        self.fill(0, &mut values)?;
        Ok(values)
    }

    /// All values as text, be they strings or numbers.
    pub(crate) fn into_strings(mut self) -> Result<Texts, Problem> {
        fn shown<T: Value>(array: Array) -> Result<Texts, Problem> {
            Ok(array.into_vec::<T>()?.iter().map(T::to_string).collect())
        }
        let element = self.header.element;
        match element.class {
            Class::Float if element.fits_f32() => shown::<f32>(self),
            Class::Float | Class::BrainFloat => shown::<f64>(self),
            Class::Signed | Class::Unsigned => shown::<i128>(self),
            Class::Unicode | Class::Bytes => {
                let mut bytes = vec![0; self.count() * element.size];
                self.source.reader.read_exact(&mut bytes)?;
                self.expect_end()?;
                Ok(bytes.chunks(element.size).map(|bytes| element.decode_text(bytes)).collect())
            }
        }
    }

    fn is_by_column(&self) -> bool {
        self.header.fortran_order && self.header.shape.len() >= 2
    }

    /// Reads the rows from `first_row` on into `values`, in C order, and tells whether all are finite. A stream must
    /// be read in order, and whole if it is stored by column.
    fn fill<T: Value>(&mut self, first_row: usize, values: &mut [T]) -> Result<bool, Problem> {
        if !self.header.element.is_number() {
            return Err(Problem::Unusable("it holds strings where numbers are needed; save it as floats".into()));
        }
        let (mut shape, width) = (self.header.shape.clone(), self.header.shape.iter().skip(1).product::<usize>());
        if !self.is_by_column() || values.is_empty() {
            return self.fill_as_stored(first_row * width, values);
        }
        let (mut stored, mut finite) = (zeroed(values.len()), true);
        let total = std::mem::replace(&mut shape[0], values.len() / width);
        let run = if shape[0] == total { values.len() } else { shape[0] };
        for (column, run) in stored.chunks_mut(run).enumerate() {
            finite &= self.fill_as_stored(column * total + first_row, run)?;
        }
        to_c_order(&stored, &shape, values);
        Ok(finite)
    }

    /// `first` counts the values before these.
    fn fill_as_stored<T: Value>(&mut self, first: usize, values: &mut [T]) -> Result<bool, Problem> {
        let Header { element, length: start, .. } = self.header;
        let Extent::File { path, .. } = self.source.extent else {
            let finite = read_values(&mut self.source.reader, element, values)?;
            if first + values.len() == self.count() {
                self.expect_end()?;
            }
            return Ok(finite);
        };
        // Equal shares, as the tasks of a small file are few.
        let tasks = values.len().div_ceil(VALUES_PER_TASK).next_multiple_of(rayon::current_num_threads());
        let length = values.len().div_ceil(tasks.max(1)).max(2 * VALUES_PER_READ);
        let read_part = |(part, values): (usize, &mut [T])| {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(start + ((first + part * length) * element.size) as u64))?;
            read_values(&mut file, element, values)
        };
        Ok(values.par_chunks_mut(length).enumerate().map(read_part).try_reduce(|| true, |a, b| Ok(a & b))?)
    }

    /// Reading past the last value also makes an unpacker compare its checksum.
    fn expect_end(&mut self) -> Result<(), Problem> {
        if self.is_last && self.source.reader.read(&mut [0])? > 0 {
            return Err(Problem::Damaged(format!(
                "it holds more than the shape {:?} in its header",
                self.header.shape
            )));
        }
        Ok(())
    }
}

/// Tells whether all are finite.
pub(crate) fn read_values<T: Value>(reader: &mut dyn Read, element: Element, values: &mut [T]) -> io::Result<bool> {
    let mut bytes = Vec::new();
    let mut finite = true;
    for values in values.chunks_mut(VALUES_PER_READ) {
        if element == T::NATIVE {
            reader.read_exact(bytemuck::cast_slice_mut(values))?;
        } else {
            bytes.resize(values.len() * element.size, 0);
            reader.read_exact(&mut bytes)?;
            element.decode(&mut bytes, values);
        }
        // No early exit, so that the loop vectorises.
        finite &= vectorized!(_ => values.iter().fold(true, |finite, value| finite & value.is_finite()));
    }
    Ok(finite)
}

fn to_c_order<T: Value>(stored: &[T], shape: &[usize], values: &mut [T]) {
    let stored = ArrayViewD::from_shape(shape.f(), stored).expect("the buffer was sized from the shape");
    let width = values.len() / shape[0];
    values.par_chunks_mut(ROWS_PER_TRANSPOSE * width).enumerate().for_each(|(block, values)| {
        let first = block * ROWS_PER_TRANSPOSE;
        let rows = stored.slice_axis(Axis(0), Slice::from(first..first + values.len() / width));
        ArrayViewMutD::from_shape(rows.shape(), values).expect("a block holds whole rows").assign(&rows);
    });
}
