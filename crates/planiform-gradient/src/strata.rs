//! Shares of a large layout that each fit in cache, and each cover all of it.

/// About this many points make a stratum.
const POINTS: usize = 1 << 18;

/// Runs of consecutive points, dealt out in turn.
///
/// Points are sorted by where they lie, so a stratum is a fair sample of them, and a random partner from a point's own
/// stratum is as good as one from all. Work that goes stratum by stratum then finds those partners in cache.
#[derive(Debug, Clone, Copy)]
pub struct Strata {
    points: usize,
    run: usize,
    count: usize,
}

impl Strata {
    /// The strata of `points` points, in runs of `run`. A small layout has just one.
    pub fn new(points: usize, run: usize) -> Self {
        Self { points, run, count: (points / POINTS).max(1) }
    }

    pub(crate) fn count(self) -> usize {
        self.count
    }

    /// The stratum of a point.
    pub fn of(self, point: usize) -> usize {
        point / self.run % self.count
    }

    /// The number of points in a stratum.
    pub fn size(self, stratum: usize) -> usize {
        let (rounds, rest) = (self.points / (self.run * self.count), self.points % (self.run * self.count));
        rounds * self.run + rest.saturating_sub(stratum * self.run).min(self.run)
    }

    /// The point that is number `index` in a stratum.
    #[inline]
    pub fn member(self, stratum: usize, index: usize) -> usize {
        (index / self.run * self.count + stratum) * self.run + index % self.run
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_point_is_a_member_of_its_own_stratum_alone() {
        for (points, run) in [(5, 16), (3 * POINTS, 16), (3 * POINTS + 300, 256), (2 * POINTS + 17, 16)] {
            let strata = Strata::new(points, run);
            for stratum in 0..strata.count() {
                let members = (0..strata.size(stratum)).map(|index| strata.member(stratum, index));
                assert!(members.eq((0..points).filter(|&point| strata.of(point) == stratum)));
            }
        }
    }
}
