//! Parquet's columns into rows of features. Each thread holds the pages of only a few columns at a time.

use std::ops::Range;

use ndarray::{Array2, ArrayViewMut2, Axis, s};
use planiform_core::memory::zeroed;
use planiform_core::{Element, Numbers, with_array};
use rayon::prelude::*;

use super::leaf::Leaf;
use super::{Reader, Selection, batches};
use crate::error::Problem;
use crate::grid::{Roles, unlike_list};
use crate::options::Request;
use crate::precision::Reach;

/// Columns that are read side by side, so that each visit to a row writes several values.
const BAND: usize = 4;
/// Values of one column in a batch.
const BATCH: usize = 2048;

/// What was seen in one column.
#[derive(Clone, Copy, Default)]
struct Survey {
    reach: Reach,
    missing: usize,
}

impl Reader<'_> {
    /// The features of the selected rows, and how many are missing.
    pub(super) fn features(
        &self,
        roles: &Roles,
        selection: &Selection,
        request: Request,
    ) -> Result<(Numbers, usize), Problem> {
        let narrow = (!request.wide).then(|| self.fill::<f32>(roles, selection, request)).transpose()?;
        let is_sharp = |(_, surveys): &(_, Vec<Survey>)| !surveys.iter().any(|survey| survey.reach.needs_64_bits());
        let (numbers, surveys) = match narrow.filter(is_sharp) {
            Some((narrow, surveys)) => (Numbers::F32(narrow), surveys),
            None => self.fill(roles, selection, request).map(|(wide, surveys)| (Numbers::F64(wide), surveys))?,
        };
        if surveys.iter().any(|survey| survey.reach.is_infinite())
            && let Some(((row, feature), value)) = with_array!(&numbers, values => {
                values.indexed_iter().find(|(_, value)| value.is_infinite()).map(|(at, value)| (at, value.to_string()))
            })
        {
            let mut columns =
                roles.features.iter().flat_map(|&column| std::iter::repeat_n(column, roles.length(column)));
            let in_file = |(group, runs): &(usize, Vec<Range<usize>>)| {
                let before = self.rows_before(*group);
                runs.clone().into_iter().flatten().map(move |row| before + row)
            };
            let row = selection.iter().flat_map(in_file).nth(row).unwrap_or(row);
            let place = format!("row {}, {}", row + 1, roles.place(columns.nth(feature).unwrap_or(0)));
            return Err(Problem::Cell {
                place,
                complaint: format!("{value} is not a finite number; correct it, or make it null"),
            });
        }
        Ok((numbers, surveys.iter().map(|survey| survey.missing).sum()))
    }

    fn fill<T: Element + bytemuck::Zeroable>(
        &self,
        roles: &Roles,
        selection: &Selection,
        request: Request,
    ) -> Result<(Array2<T>, Vec<Survey>), Problem> {
        let count = |runs: &[Range<usize>]| runs.iter().map(Range::len).sum::<usize>();
        let shape = (selection.iter().map(|(_, runs)| count(runs)).sum(), roles.width());
        request.admit_shape(shape.0, shape.1, size_of::<T>())?;
        let mut values = zeroed(shape.0 * shape.1);
        // Threads that go down the same rows would each clear every page. The file's length vouches for the size.
        if size_of_val(&values[..]) as u64 / 64 <= self.path.metadata()?.len() {
            values.par_chunks_mut(4096 / size_of::<T>()).with_min_len(2048).for_each(|page| page[0] = T::nearest(1.0));
        }
        let mut values = Array2::from_shape_vec(shape, values).expect("the sizes agree");

        let (mut tasks, mut below) = (Vec::new(), values.view_mut());
        for (group, runs) in selection {
            let mut rest;
            (rest, below) = below.split_at(Axis(0), count(runs));
            for (index, band) in roles.features.chunks(BAND).enumerate() {
                let out;
                (out, rest) = rest.split_at(Axis(1), band.iter().map(|&column| roles.length(column)).sum());
                tasks.push((index * BAND, *group, runs, band, out));
            }
        }
        let read = |(first, group, runs, band, out): (_, _, &Vec<_>, _, _)| {
            Ok((first, self.fill_band(roles, group, runs, band, out)?))
        };
        let mut surveys = vec![Survey::default(); roles.features.len()];
        for outcome in tasks.into_par_iter().map(read).collect::<Vec<Result<_, Problem>>>() {
            let (first, parts) = outcome?;
            for (survey, part) in surveys[first..].iter_mut().zip(parts) {
                survey.reach.join(part.reach);
                survey.missing += part.missing;
            }
        }
        Ok((values, surveys))
    }

    fn fill_band<T: Element>(
        &self,
        roles: &Roles,
        group: usize,
        runs: &[Range<usize>],
        band: &[usize],
        mut out: ArrayViewMut2<T>,
    ) -> Result<Vec<Survey>, Problem> {
        let mut leaves =
            band.iter().map(|&column| self.leaf(group, column, runs[0].start)).collect::<Result<Vec<Leaf>, _>>()?;
        let (mut surveys, mut values, mut done) = (vec![Survey::default(); band.len()], Vec::new(), 0);
        for rows in batches(runs, (BATCH * BAND).div_ceil(out.ncols()).min(BATCH)) {
            let mut left = 0;
            for ((&column, leaf), survey) in band.iter().zip(&mut leaves).zip(&mut surveys) {
                leaf.numbers(rows.clone(), &mut values)?;
                survey.reach.add_all(&values);
                survey.missing += values.iter().filter(|value| value.is_nan()).count();
                let length = roles.length(column);
                let mut out = out.slice_mut(s![done..done + rows.len(), left..left + length]);
                left += length;
                if !leaf.is_list() {
                    out.column_mut(0).zip_mut_with(&ndarray::aview1(&values), |to, &value| *to = T::nearest(value));
                    continue;
                }
                for ((row, mut out), slots) in rows.clone().zip(out.rows_mut()).zip(leaf.lists()) {
                    if slots.is_empty() {
                        out.fill(T::nearest(f64::NAN));
                        survey.missing += length - 1;
                    } else if slots.len() == length {
                        out.zip_mut_with(&ndarray::aview1(&values[slots]), |to, &value| *to = T::nearest(value));
                    } else {
                        let place = format!("row {}, {}", self.rows_before(group) + row + 1, roles.place(column));
                        return Err(Problem::Cell { place, complaint: unlike_list(slots.len(), length) });
                    }
                }
            }
            done += rows.len();
        }
        band.iter().zip(leaves).for_each(|(&column, leaf)| self.park(group, column, leaf));
        Ok(surveys)
    }
}
