//! A random rotation: rounds of sums and differences between a row's halves, each with random signs.

use std::f32::consts::FRAC_1_SQRT_2;

use planiform_core::random;

pub(super) struct Turn {
    /// For each round, a factor for each column of the second half.
    rounds: Vec<Vec<f32>>,
}

impl Turn {
    pub(super) fn new(columns: usize, seed: u64) -> Self {
        let mut signs = random::normals(random::stream(seed, "turn", 0)).map(|draw| FRAC_1_SQRT_2.copysign(draw));
        Self { rounds: (0..columns.ilog2() + 4).map(|_| signs.by_ref().take(columns / 2).collect()).collect() }
    }

    pub(super) fn columns(&self) -> usize {
        2 * self.rounds[0].len()
    }

    #[inline(always)]
    pub(super) fn apply(&self, row: &mut Vec<f32>, scratch: &mut Vec<f32>) {
        for factors in &self.rounds {
            let (firsts, seconds) = row.split_at(factors.len());
            for (out, (first, (second, factor))) in
                scratch.as_chunks_mut().0.iter_mut().zip(firsts.iter().zip(seconds.iter().zip(factors)))
            {
                *out = [FRAC_1_SQRT_2 * first + factor * second, FRAC_1_SQRT_2 * first - factor * second];
            }
            std::mem::swap(row, scratch);
        }
    }
}

#[test]
fn a_turn_keeps_products_and_spreads_a_spike() {
    let (turn, mut scratch) = (Turn::new(320, 1), vec![0.0; 320]);
    let [one, other] = [7, 200].map(|spike| {
        let mut row: Vec<f32> = (0..320).map(|column| f32::from(column == spike)).collect();
        turn.apply(&mut row, &mut scratch);
        row
    });
    let product = |left: &[f32], right: &[f32]| left.iter().zip(right).map(|(left, right)| left * right).sum::<f32>();
    assert!((product(&one, &one) - 1.0).abs() < 1e-5 && product(&one, &other).abs() < 1e-5);
    assert!(one.iter().chain(&other).all(|value| value.abs() < 0.25));
}
