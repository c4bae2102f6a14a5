//! Coordinates in which any input is safe to square in `f32`.

use crate::{Element, Matrix, Metric, Result, ensure};

/// Rows that decide the centre.
const CENTRE_SAMPLE: usize = 63;
/// The largest magnitude lands here, which leaves squares room to be summed and a far outlier's neighbours room to
/// differ.
pub const HEADROOM: f64 = (1 << 24) as f64;

/// A shift and a scale that keep every distance's rank; under an angular metric, each row's scaling to unit length.
#[derive(Debug, Clone)]
pub struct Frame {
    metric: Metric,
    scaled_centre: Vec<f64>,
    scale: f64,
}

impl Frame {
    /// The frame of `matrix`. Its centre is a median, so outliers do not move it and whole numbers stay whole.
    pub fn of<T: Element>(matrix: &Matrix<T>, metric: Metric) -> Self {
        if metric.is_angular() {
            return Self { metric, scaled_centre: vec![0.0; matrix.columns()], scale: 1.0 };
        }
        let scale = matrix.unit_scale() * HEADROOM;
        let count = matrix.rows().min(CENTRE_SAMPLE);
        let sample: Vec<&[T]> = (0..count).map(|i| matrix.row(i * matrix.rows() / count)).collect();
        let mut values = [0.0; CENTRE_SAMPLE];
        let median = |column: usize| {
            // An `f32` needs no narrowing, so a shift must not round away the digits of the values near zero.
            let is_narrow = size_of::<T>() == size_of::<f32>();
            let (first, values) = (sample[0][column].into(), &mut values[..count]);
            if is_narrow && sample.iter().any(|row| row[column].into() * first <= 0.0) {
                return 0.0;
            }
            values.iter_mut().zip(&sample).for_each(|(value, row)| *value = row[column].into());
            let median = *values.select_nth_unstable_by(count / 2, f64::total_cmp).1;
            if is_narrow && values.iter().any(|value| value / median < 0.5) { 0.0 } else { median * scale }
        };
        Self { metric, scaled_centre: (0..matrix.columns()).map(median).collect(), scale }
    }

    /// The frame for values of up to `largest_magnitude`, which is above 0, about a centre of the caller's choice.
    pub fn around(centre: &[f64], largest_magnitude: f64, metric: Metric) -> Self {
        if metric.is_angular() {
            return Self { metric, scaled_centre: vec![0.0; centre.len()], scale: 1.0 };
        }
        let scale = (-largest_magnitude.log2().floor()).exp2() * HEADROOM;
        Self { metric, scaled_centre: centre.iter().map(|value| value * scale).collect(), scale }
    }

    /// The frame that has these [`parts`](Self::parts).
    pub fn from_parts(metric: Metric, scaled_centre: Vec<f64>, scale: f64) -> Result<Self> {
        let is_centre = !scaled_centre.is_empty() && f64::largest_magnitude(&scaled_centre) <= 4.0 * HEADROOM;
        ensure!(is_centre && scale.is_normal() && scale > 0.0, "a frame's centre or scale is out of range");
        Ok(Self { metric, scaled_centre, scale })
    }

    /// Unless the metric is angular, a value `x` becomes `x * scale - scaled_centre`: returns those two.
    pub fn parts(&self) -> (&[f64], f64) {
        (&self.scaled_centre, self.scale)
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.scaled_centre.len()
    }

    /// The metric whose ranks it keeps.
    pub fn metric(&self) -> Metric {
        self.metric
    }

    /// Writes `row` in this frame's coordinates.
    pub fn place<T: Element>(&self, row: &[T], out: &mut [f32]) {
        if self.metric.is_angular() {
            return self.metric.write_direction(row, out);
        }
        crate::vectorized!(_ => for ((out, &value), centre) in out.iter_mut().zip(row).zip(&self.scaled_centre) {
            *out = (value.into() * self.scale - centre) as f32;
        });
    }

    /// The same for whole `rows`, end to end, with `shift` taken from each result.
    pub fn place_shifted<T: Element>(&self, rows: &[T], shift: &[f32], out: &mut [f32]) {
        if self.metric.is_angular() {
            for (row, out) in rows.chunks_exact(shift.len()).zip(out.chunks_exact_mut(shift.len())) {
                self.place(row, out);
                crate::vectorized!(_ => out.iter_mut().zip(shift).for_each(|(value, shift)| *value -= shift));
            }
            return;
        }
        // Short rows are taken several at a time, to fill the vectors.
        let together = if shift.len() < 128 && rows.len() > 64 * shift.len() { 32 } else { 1 };
        let repeated = (together > 1).then(|| (self.scaled_centre.repeat(together), shift.repeat(together)));
        let (centre, shift) = repeated.as_ref().map_or((&self.scaled_centre, shift), |(centre, shift)| (centre, shift));
        let scale = self.scale;
        crate::vectorized!(_ => for (rows, out) in rows.chunks(shift.len()).zip(out.chunks_mut(shift.len())) {
            for ((out, &value), (centre, shift)) in out.iter_mut().zip(rows).zip(centre.iter().zip(shift)) {
                *out = (value.into() * scale - centre) as f32 - shift;
            }
        });
    }

    /// The length, in the input's units, of one unit of this frame.
    pub fn unit(&self) -> f64 {
        self.scale.recip()
    }

    /// The input's coordinates of `point`.
    pub fn restore(&self, point: &[f32]) -> Vec<f64> {
        point.iter().zip(&self.scaled_centre).map(|(&value, centre)| (f64::from(value) + centre) / self.scale).collect()
    }
}
