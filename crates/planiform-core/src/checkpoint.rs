//! How a run keeps its work, so that another can go on from it.

use crate::{Error, Graph, Result, RowOrder, SparseRows, memory};

/// What a run keeps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Record {
    /// The neighbour graph, once.
    Graph,
    /// The optimiser as it stands, again and again.
    State,
}

/// Checksums of all that decides a fit's result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fingerprint {
    /// Of the release, and the vector instructions that it uses.
    pub program: u32,
    /// Of the settings.
    pub settings: u32,
    /// Of the input.
    pub input: u32,
}

/// A place for the records of one fit, which a [`Watcher`](crate::Watcher) carries to its stages. A record is a list of
/// parts, and a part is bytes.
///
/// Stages trust what they recall. It is for the implementation to see that records are whole, and that they come from
/// the same input, settings and version.
pub trait Checkpoint: Send + Sync {
    /// Comes before any other call. It is an error if there are records of another fit.
    fn begin(&self, fingerprint: Fingerprint) -> Result<()>;

    /// Whether it is time to keep the state again. Asked after each step.
    fn is_due(&self) -> bool;

    /// Puts these parts in the place of the record's earlier ones.
    fn keep(&self, record: Record, parts: &[&[u8]]) -> Result<()>;

    /// The bytes in each part of the record, if it was kept.
    fn lengths(&self, record: Record) -> Option<Vec<usize>>;

    /// Fills `out` with one part of the record. It is an error if their lengths differ.
    fn recall(&self, record: Record, part: usize, out: &mut [u8]) -> Result<()>;
}

impl dyn Checkpoint + '_ {
    /// A part whose length the caller does not know.
    fn recall_list<T: bytemuck::Pod>(&self, record: Record, part: usize) -> Result<Vec<T>> {
        let length = self.lengths(record).and_then(|lengths| lengths.get(part).copied());
        let length = length.ok_or_else(|| Error::Invalid("the checkpoint lacks a part; delete it".into()))?;
        let mut list = memory::zeroed(length / size_of::<T>());
        self.recall(record, part, bytemuck::cast_slice_mut(&mut list))?;
        Ok(list)
    }

    /// Keeps the graph.
    pub fn keep_graph(&self, Graph { neighbours, order, unit }: &Graph) -> Result<()> {
        use bytemuck::{bytes_of, cast_slice as bytes};
        let (offsets, ids, distances) = (neighbours.offsets(), neighbours.ids(), neighbours.values());
        self.keep(Record::Graph, &[bytes_of(unit), bytes(order.rows()), bytes(offsets), bytes(ids), bytes(distances)])
    }

    /// The graph, if one was kept.
    pub fn recall_graph(&self) -> Result<Option<Graph>> {
        const GRAPH: Record = Record::Graph;
        if self.lengths(GRAPH).is_none() {
            return Ok(None);
        }
        let mut unit = 0.0;
        self.recall(GRAPH, 0, bytemuck::bytes_of_mut(&mut unit))?;
        let order = RowOrder::new(self.recall_list(GRAPH, 1)?);
        let neighbours =
            SparseRows::new(self.recall_list(GRAPH, 2)?, self.recall_list(GRAPH, 3)?, self.recall_list(GRAPH, 4)?);
        Ok(Some(Graph { neighbours, order, unit }))
    }

    /// Keeps a state: the number of steps taken, arrays of floats, and whatever else the method remembers.
    pub fn keep_state(&self, steps: usize, floats: &[&[f32]], words: &[u32]) -> Result<()> {
        let steps = (steps as u64).to_le_bytes();
        let mut parts = vec![&steps[..], bytemuck::cast_slice(words)];
        parts.extend(floats.iter().map(|floats| bytemuck::cast_slice(floats)));
        self.keep(Record::State, &parts)
    }

    /// If a state was kept, fills in its floats, and returns its steps and words.
    pub fn recall_state(&self, floats: &mut [&mut [f32]]) -> Result<Option<(usize, Vec<u32>)>> {
        if self.lengths(Record::State).is_none() {
            return Ok(None);
        }
        let mut steps = [0; 8];
        self.recall(Record::State, 0, &mut steps)?;
        for (part, floats) in (2..).zip(floats) {
            self.recall(Record::State, part, bytemuck::cast_slice_mut(floats))?;
        }
        Ok(Some((u64::from_le_bytes(steps) as usize, self.recall_list(Record::State, 1)?)))
    }
}
