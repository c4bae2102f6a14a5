//! Rows with no value sit out the fit, and get their places back afterwards.

use std::borrow::Cow;

use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2};
use planiform_core::{Element, Features, SparseRows, Texts, with_array};

/// Which of the input's rows were prepared.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeptRows {
    total: usize,
    /// `None` if all were.
    places: Option<Vec<usize>>,
}

impl KeptRows {
    /// Every one of `total` rows.
    pub fn all(total: usize) -> Self {
        Self { total, places: None }
    }

    /// The number of rows in the input.
    pub fn total(&self) -> usize {
        self.total
    }

    /// The number of rows kept.
    pub fn len(&self) -> usize {
        self.places.as_ref().map_or(self.total, Vec::len)
    }

    /// Whether no row was kept.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Takes in the rows that follow.
    pub(super) fn append(&mut self, next: &Self) {
        if self.places.is_some() || next.places.is_some() {
            let places = self.places.get_or_insert_with(|| (0..self.total).collect());
            places.extend((0..next.len()).map(|row| self.total + next.place(row)));
        }
        self.total += next.total;
    }

    /// The place in the input of the kept row `row`.
    pub fn place(&self, row: usize) -> usize {
        self.places.as_ref().map_or(row, |places| places[row])
    }

    /// Of one value for each input row, those of the kept rows.
    pub fn gather<'a>(&self, values: &'a Texts) -> Cow<'a, Texts> {
        self.places.as_ref().map_or(Cow::Borrowed(values), |places| Cow::Owned(values.select(places.iter().copied())))
    }

    /// Of an array with a row for each input row, the kept rows. Any other array is returned as it is.
    pub fn gather_rows(&self, rows: Array2<f32>) -> Array2<f32> {
        match &self.places {
            Some(places) if rows.nrows() == self.total => rows.select(Axis(0), places),
            _ => rows,
        }
    }

    /// Results for the kept rows in the input's places, with NaN for the others.
    pub fn spread<'a>(&self, rows: ArrayView2<'a, f32>) -> CowArray<'a, f32, Ix2> {
        let Some(places) = &self.places else { return rows.into() };
        let mut all = Array2::from_elem((self.total, rows.ncols()), f32::NAN);
        places.iter().zip(rows.rows()).for_each(|(&place, row)| all.row_mut(place).assign(&row));
        all.into()
    }

    /// Neighbours among the kept rows as neighbours among the input's, where the others have none.
    pub fn spread_lists(&self, mut lists: SparseRows) -> SparseRows {
        let Some(places) = &self.places else { return lists };
        lists.entries_mut().0.iter_mut().for_each(|id| *id = places[*id as usize] as u32);
        let offset = |place| lists.offsets()[places.partition_point(|&kept| kept < place)];
        SparseRows::new((0..=self.total).map(offset).collect(), lists.ids().into(), lists.values().into())
    }

    /// The reverse, in place, for a CSR matrix with a row for each input row. Rows that were not kept become -1.
    pub fn gather_lists(&self, offsets: &mut Vec<usize>, ids: &mut Vec<i64>, values: &mut Vec<f32>) {
        let Some(places) = self.places.as_ref().filter(|_| offsets.len() == self.total + 1) else { return };
        let spans = || places.iter().map(|&place| offsets[place]..offsets[place + 1]);
        let renamed = |entry: usize| places.binary_search(&(ids[entry] as usize)).map_or(-1, |row| row as i64);
        (*ids, *values) = (spans().flatten().map(renamed).collect(), spans().flatten().map(|at| values[at]).collect());
        *offsets = planiform_core::parallel::offsets(spans().map(|span| span.len()));
    }
}

/// What [`drop_empty`] returns for features without a gap.
pub(super) fn all(features: &Features) -> (KeptRows, Vec<usize>) {
    let (rows, columns) = features.dim();
    (KeptRows::all(rows), vec![0; columns])
}

/// Removes the rows that have no value, and counts each column's gaps in the others.
pub(super) fn drop_empty(features: &mut Features) -> (KeptRows, Vec<usize>) {
    let (mut kept, mut gaps) = all(features);
    let Features::Dense(numbers) = features else { return (kept, gaps) };
    let places = with_array!(numbers, rows => places_with_values(rows.view(), &mut gaps));
    if let Some(places) = places.filter(|places| places.len() < kept.total) {
        features.keep_rows(&places);
        kept.places = Some(places);
    }
    (kept, gaps)
}

/// `None` if there is plainly no gap.
fn places_with_values<T: Element>(rows: ArrayView2<T>, gaps: &mut [usize]) -> Option<Vec<usize>> {
    if rows.as_slice().is_some_and(|values| T::largest_magnitude(values).is_finite()) {
        return None;
    }
    let mut places = Vec::new();
    for (place, row) in rows.rows().into_iter().enumerate() {
        if row.iter().any(|&value| !value.into().is_nan()) {
            gaps.iter_mut().zip(row).for_each(|(count, &value)| *count += usize::from(value.into().is_nan()));
            places.push(place);
        }
    }
    Some(places)
}
