//! A stream of text as blocks of whole records, which threads can parse at once.

use std::io::Read;

use super::scan::whole_records;
use crate::error::Problem;

/// Small enough that a block and its numbers stay in cache.
pub(crate) const BLOCK: usize = 1 << 18;
const LONGEST_RECORD: usize = 1 << 26;

pub(crate) struct Blocks<R> {
    reader: R,
    /// `None` where quotes mean nothing.
    delimiter: Option<u8>,
    /// The usual bytes in a block of a batch.
    length: usize,
    /// The start of the next block.
    rest: Vec<u8>,
    /// The next batch, and how reading it went, if it was read ahead.
    ahead: (Vec<Vec<u8>>, Option<Result<bool, Problem>>),
}

impl<R: Read> Blocks<R> {
    pub(crate) fn new(reader: R, delimiter: Option<u8>) -> Self {
        Self { reader, delimiter, length: BLOCK, rest: Vec::new(), ahead: Default::default() }
    }

    pub(super) fn of_length(self, length: usize) -> Self {
        Self { length, ..self }
    }

    /// Fills `block` with about `length` bytes, or one record if that is longer. Tells whether there were any.
    pub(crate) fn read(&mut self, block: &mut Vec<u8>, length: usize) -> Result<bool, Problem> {
        block.clear();
        block.append(&mut self.rest);
        loop {
            let wanted = length.max(block.len());
            block.reserve(wanted);
            if self.reader.by_ref().take(wanted as u64).read_to_end(block)? < wanted {
                return Ok(!block.is_empty());
            }
            match whole_records(block, self.delimiter) {
                0 if block.len() >= LONGEST_RECORD => {
                    let problem = "a line passes the limit of 64 MiB; look for a quote (\") that is never closed";
                    return Err(Problem::Unusable(problem.into()));
                }
                0 => {}
                whole => {
                    self.rest.extend_from_slice(&block[whole..]);
                    block.truncate(whole);
                    return Ok(true);
                }
            }
        }
    }

    /// The next few blocks for each thread, in the memory of `batch`. Tells whether there were any.
    pub(crate) fn read_batch(&mut self, batch: &mut Vec<Vec<u8>>) -> Result<bool, Problem> {
        if let Some(outcome) = self.ahead.1.take() {
            std::mem::swap(batch, &mut self.ahead.0);
            return outcome;
        }
        let most = (4 * rayon::current_num_threads()).min(32);
        batch.resize(most, Vec::new());
        let mut count = 0;
        while count < most && self.read(&mut batch[count], self.length)? {
            count += 1;
        }
        batch.truncate(count);
        Ok(count > 0)
    }

    /// Lets the other threads begin to `parse` a batch while this one reads, and unpacks, the next.
    pub(crate) fn read_ahead<T: Send>(&mut self, parse: impl FnOnce() -> T + Send) -> T {
        let (mut parsed, mut batch) = (None, std::mem::take(&mut self.ahead.0));
        let outcome = rayon::in_place_scope(|scope| {
            scope.spawn(|_| parsed = Some(parse()));
            self.read_batch(&mut batch)
        });
        self.ahead = (batch, Some(outcome));
        parsed.expect("the scope waited for it")
    }
}
