//! Rows with more equal copies than a neighbour list can hold.
//!
//! Ties break by row number, so only a group's first k + 1 rows can be anybody's neighbours. The rest stay out of the
//! search, which they would make quadratic.

use rayon::prelude::*;

use crate::points::Points;

/// The rows split into those to search and the surplus.
pub(crate) struct Copies {
    pub(crate) searched: Vec<u32>,
    /// For each large group, its rows in rising order; all but the first k + 1 are surplus.
    pub(crate) groups: Vec<Vec<u32>>,
}

impl Copies {
    pub(crate) fn find(points: &Points, k: usize) -> Self {
        let key = |row: usize| u64::from(hash(points.row(row))) << 32 | row as u64;
        let mut keys: Vec<u64> = (0..points.len()).into_par_iter().with_min_len(1024).map(key).collect();
        keys.par_sort_unstable();
        let row = |row: &u32| points.row(*row as usize);
        let mut groups = Vec::new();
        let mut is_surplus = vec![false; points.len()];
        for alike in keys.chunk_by(|a, b| a >> 32 == b >> 32).filter(|alike| alike.len() > k + 1) {
            let mut rows: Vec<u32> = alike.iter().map(|&key| key as u32).collect();
            rows.sort_by(|a, b| row(a).partial_cmp(row(b)).expect("the values are finite"));
            for group in rows.chunk_by(|a, b| row(a) == row(b)).filter(|group| group.len() > k + 1) {
                group[k + 1..].iter().for_each(|&copy| is_surplus[copy as usize] = true);
                groups.push(group.to_vec());
            }
        }
        Self { searched: (0..points.len() as u32).filter(|&row| !is_surplus[row as usize]).collect(), groups }
    }
}

/// A sum of independently scrambled columns, which vectorises. Adding 0 makes -0 and 0 agree.
pub(crate) fn hash(row: &[f32]) -> u32 {
    planiform_core::vectorized!(_ => row.iter().enumerate().fold(0u32, |sum, (column, value)| {
        let word = (value + 0.0).to_bits() ^ (column as u32).wrapping_mul(0x9e37_79b9);
        let word = (word ^ word >> 16).wrapping_mul(0x85eb_ca6b);
        sum.wrapping_add((word ^ word >> 13).wrapping_mul(0xc2b2_ae35))
    }))
}
