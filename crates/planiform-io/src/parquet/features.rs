//! Parquet's columns into rows of features. Each thread holds the pages of one column at a time.

use std::ops::Range;

use ndarray::Array2;
use planiform_core::memory::zeroed;
use planiform_core::{Element, Numbers, parallel, with_array};
use rayon::prelude::*;

use super::leaf::Leaf;
use super::tiles::Tiles;
use super::{Reader, Selection, batches};
use crate::error::Problem;
use crate::grid::{Roles, unlike_list};
use crate::options::Request;
use crate::precision::Reach;

/// Values of one column in a batch.
const BATCH: usize = 4096;

/// What was seen in one column.
#[derive(Clone, Copy, Default)]
struct Survey {
    reach: Reach,
    missing: usize,
    has_infinity: bool,
}

impl Survey {
    fn add<V: Element>(&mut self, values: &[V]) {
        if V::largest_magnitude(values).is_finite() {
            return;
        }
        self.missing += values.iter().filter(|&&value| value.into().is_nan()).count();
        self.has_infinity |= values.iter().any(|&value| value.into().is_infinite());
    }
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
        if surveys.iter().any(|survey| survey.has_infinity)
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

        let tiles = Tiles::new(roles.features.iter().map(|&column| roles.length(column)).collect());
        let bounds = parallel::offsets(selection.iter().map(|(_, runs)| count(runs) * shape.1));
        let read_group = |((group, runs), rows): (&(usize, Vec<_>), &mut [T])| {
            let columns = roles.features.par_iter().zip(tiles.by_column(rows));
            let read = |(&column, places)| self.fill_column(roles, (*group, column), runs, places);
            // Of several faults the first is reported, whichever thread finds it.
            let surveys = columns.map(read).collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()?;
            tiles.turn(rows);
            Ok(surveys)
        };
        let mut surveys = vec![Survey::default(); roles.features.len()];
        let groups = selection.par_iter().zip(parallel::split(&mut values, &bounds));
        for parts in groups.map(read_group).collect::<Vec<Result<_, Problem>>>() {
            for (survey, part) in surveys.iter_mut().zip(parts?) {
                survey.reach.join(part.reach);
                survey.missing += part.missing;
                survey.has_infinity |= part.has_infinity;
            }
        }
        Ok((Array2::from_shape_vec(shape, values).expect("the sizes agree"), surveys))
    }

    fn fill_column<T: Element>(
        &self,
        roles: &Roles,
        (group, column): (usize, usize),
        runs: &[Range<usize>],
        places: Vec<&mut [T]>,
    ) -> Result<Survey, Problem> {
        let (mut leaf, length) = (self.leaf(group, column, runs[0].start)?, roles.length(column));
        let mut out = Places { next: &mut [], later: places.into_iter() };
        let (mut survey, mut floats, mut numbers) = (Survey::default(), Vec::new(), Vec::new());
        for rows in batches(runs, BATCH.div_ceil(length)) {
            // Floats lose nothing in 32 bits, so their reach does not matter.
            let outcome = if leaf.floats(rows.clone(), &mut floats)? {
                out.put_rows(&leaf, &floats, length, &mut survey)
            } else {
                leaf.numbers(rows.clone(), &mut numbers)?;
                survey.reach.add_all(&numbers);
                out.put_rows(&leaf, &numbers, length, &mut survey)
            };
            outcome.map_err(|(row, found)| Problem::Cell {
                place: format!("row {}, {}", self.rows_before(group) + rows.start + row + 1, roles.place(column)),
                complaint: unlike_list(found, length),
            })?;
        }
        self.park(group, column, leaf);
        Ok(survey)
    }
}

/// Where the rest of a column's values go.
struct Places<'a, T> {
    next: &'a mut [T],
    later: std::vec::IntoIter<&'a mut [T]>,
}

impl<T: Element> Places<'_, T> {
    /// Takes the `leaf`'s last batch. The error is a row of it whose list has another length, and that length.
    fn put_rows<V: Element>(
        &mut self,
        leaf: &Leaf,
        values: &[V],
        length: usize,
        survey: &mut Survey,
    ) -> Result<(), (usize, usize)> {
        survey.add(values);
        if !leaf.is_list() {
            self.put(values);
            return Ok(());
        }
        for (row, slots) in leaf.lists().enumerate() {
            if slots.is_empty() {
                self.put(&vec![f32::NAN; length]);
                survey.missing += length - 1;
            } else if slots.len() == length {
                self.put(&values[slots]);
            } else {
                return Err((row, slots.len()));
            }
        }
        Ok(())
    }

    fn put<V: Element>(&mut self, mut values: &[V]) {
        while !values.is_empty() {
            if self.next.is_empty() {
                self.next = self.later.next().expect("there is a place for each selected row");
            }
            let count = values.len().min(self.next.len());
            let (out, now);
            ((out, self.next), (now, values)) =
                (std::mem::take(&mut self.next).split_at_mut(count), values.split_at(count));
            out.iter_mut().zip(now).for_each(|(out, &value)| *out = T::nearest(value.into()));
        }
    }
}
