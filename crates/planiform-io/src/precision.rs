//! Numbers are held in 32 bits, unless that would blur a column.

use planiform_core::vectorized;

/// The share of a column's range that rounding may cost.
const TOLERANCE: f64 = 1e-5;

/// How far a column's values reach, and the most that any loses in 32 bits. Missing values have no say.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    low: f64,
    high: f64,
    loss: f64,
}

impl Default for Reach {
    fn default() -> Self {
        Self { low: f64::INFINITY, high: f64::NEG_INFINITY, loss: 0.0 }
    }
}

impl Reach {
    #[inline(always)]
    fn of(value: f64) -> Self {
        Self { low: value, high: value, loss: (value - f64::from(value as f32)).abs() }
    }

    /// In several strands, so that it vectorises.
    pub(crate) fn add_all(&mut self, values: &[f64]) {
        let (mut reaches, (groups, rest)) = (Reaches::new(16), values.as_chunks::<16>());
        reaches.add_rows(groups.as_flattened());
        reaches.iter().for_each(|strand| self.join(strand));
        rest.iter().for_each(|&value| self.join(Self::of(value)));
    }

    /// NaN loses every comparison, and so changes nothing.
    #[inline(always)]
    pub(crate) fn join(&mut self, other: Self) {
        self.low = if other.low < self.low { other.low } else { self.low };
        self.high = if other.high > self.high { other.high } else { self.high };
        self.loss = if other.loss > self.loss { other.loss } else { self.loss };
    }

    /// As with times of day in seconds since 1970, or magnitudes that 32 bits cannot hold.
    pub(crate) fn needs_64_bits(&self) -> bool {
        let range = if self.high > self.low { self.high - self.low } else { self.high.abs().min(1e3) };
        self.loss.is_infinite() || self.loss > TOLERANCE * range
    }
}

/// The [`Reach`] of each of several columns, laid out for vector instructions.
#[derive(Default)]
pub(crate) struct Reaches([Vec<f64>; 3]);

impl Reaches {
    pub(crate) fn new(columns: usize) -> Self {
        let Reach { low, high, loss } = Reach::default();
        Self([low, high, loss].map(|start| vec![start; columns]))
    }

    pub(crate) fn add_rows(&mut self, values: &[f64]) {
        let [lows, highs, losses] = &mut self.0;
        vectorized!(_ => for row in values.chunks_exact(lows.len()) {
            for (((low, high), loss), &value) in lows.iter_mut().zip(highs.iter_mut()).zip(losses.iter_mut()).zip(row) {
                let mut reach = Reach { low: *low, high: *high, loss: *loss };
                reach.join(Reach::of(value));
                (*low, *high, *loss) = (reach.low, reach.high, reach.loss);
            }
        });
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Reach> {
        let [lows, highs, losses] = &self.0;
        lows.iter().zip(highs).zip(losses).map(|((&low, &high), &loss)| Reach { low, high, loss })
    }
}
