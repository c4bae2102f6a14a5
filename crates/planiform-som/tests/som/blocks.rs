//! Rows that come in blocks give the map of the same rows in memory.

use ndarray::{Array2, Axis};
use planiform_core::{Blocks, Metric, Result, TakeBlock};
use planiform_som::{Init, Rule, Som, Sums};

use crate::{assert_close, blobs, with_gaps};

struct Cut<'a>(&'a Array2<f64>, usize);

impl Blocks<f64> for Cut<'_> {
    fn dim(&self) -> (usize, usize) {
        self.0.dim()
    }

    fn pass(&mut self, take: &mut TakeBlock<f64>) -> Result<()> {
        self.0.axis_chunks_iter(Axis(0), self.1).enumerate().try_for_each(|(block, rows)| take(block * self.1, rows))
    }
}

#[test]
fn a_fit_in_blocks_has_the_bytes_of_a_fit_in_memory() {
    let mut rows = with_gaps(&blobs(9000, 5));
    rows[[8999, 1]] = 1e12;
    let som = Som::default().epochs(2).clusters(3);
    for som in [som.clone(), som.clone().init(Init::Sample), som.sides(vec![4, 5]).metric(Metric::Cosine)] {
        let (whole, cut) = (som.fit(rows.view()).unwrap(), som.fit_blocks(&mut Cut(&rows, 701)).unwrap());
        assert_eq!(whole.codebook.weights(), cut.codebook.weights());
        assert_eq!(whole.row_table().mapv(f32::to_bits), cut.row_table().mapv(f32::to_bits));
        assert_eq!(whole.placement.topographic_error(), cut.placement.topographic_error());
    }
    assert!(Som::default().rule(Rule::Online).fit_blocks(&mut Cut(&rows, 701)).is_err());
}

#[test]
fn sums_and_placements_travel_as_plain_values() {
    let (rows, som) = (with_gaps(&blobs(5000, 4)), Som::default().epochs(3));
    let starting = rows.select(Axis(0), &som.starting_rows(5000).unwrap());
    let mut run = som.start_from(starting.view(), 5000, 0.0).unwrap();
    while !run.is_done() {
        let mut sums = run.empty_sums();
        for block in rows.axis_chunks_iter(Axis(0), 2000) {
            let far = som.resume(run.codebook().clone(), run.epoch()).unwrap();
            let mut part = far.empty_sums();
            far.add(block, &mut part).unwrap();
            sums.merge(&Sums::from_values(&part.to_values()).unwrap()).unwrap();
        }
        run.update(&sums).unwrap();
    }
    let whole = som.fit(rows.view()).unwrap();
    assert_close(&run.codebook().weights(), &whole.codebook.weights(), "merged sums");

    assert!(Sums::from_values(&[2.0, 2.0, 0.0]).is_err() && som.start_from(rows.view(), 9000, 0.0).is_err());
}
