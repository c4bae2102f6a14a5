//! Delimited text. Its first block settles how it is read; threads parse the others, which are joined in order.

mod blocks;
mod dialect;
mod encoding;
mod metadata;
mod scan;

use std::io::Read;

use rayon::prelude::*;

use self::blocks::BLOCK;
pub(crate) use self::blocks::Blocks;
use self::encoding::{Legacy, declared, refuse_binary};
pub(crate) use self::encoding::{as_text, read_whole};
pub(crate) use self::metadata::read_metadata;
pub(crate) use self::scan::Scanner;
use crate::error::Problem;
use crate::grid::{self, Decimal, Gathered, Part, Plan, Record};
use crate::options::Request;
use crate::source::{Extent, Source, peek};
use crate::table::Table;

const FIRST_BLOCK: usize = 1 << 20;

pub(crate) fn read(source: Source, request: Request) -> Result<Table, Problem> {
    let (start, reader) = peek(declared(source.reader, request.encoding.as_deref())?, FIRST_BLOCK as u64)?;
    refuse_binary(&start)?;
    let delimiter = dialect::delimiter(&as_text(&start));
    // Very wide rows need more room to show a header and a few of themselves.
    let line_length = start.len() / memchr::memchr2_iter(b'\n', b'\r', &start).count().max(1);
    let (mut blocks, mut first, mut legacy) = (Blocks::new(reader, Some(delimiter)), Vec::new(), Legacy::default());
    blocks.read(&mut first, FIRST_BLOCK.max(16 * line_length))?;
    legacy.meet(&first);
    let text = legacy.decode(&first);

    let mut scanner = Scanner::new(&text, delimiter, 1);
    let mut ahead = scanner.clone();
    let sample = grid::sample(|record| ahead.read(record))?;
    // Semicolons come with decimal commas.
    let plan = Plan::of(&sample, "line", (delimiter == b';').then_some(Decimal::Comma), request)?;
    while scanner.find_record() && scanner.line <= plan.last_line_of_top {
        scanner.read(&mut Record::default())?;
    }
    let format = match delimiter {
        b',' => "comma-separated text",
        b'\t' => "tab-separated text",
        b';' => "semicolon-separated text",
        b'|' => "bar-separated text",
        _ => "space-separated text",
    };
    let mut rows = Rows {
        plan: &plan,
        gathered: Gathered::new(&plan, format),
        delimiter,
        line: scanner.line,
        first_multiline: scanner.first_multiline,
        parts: Vec::new(),
    };
    if let Extent::File { length, .. } = source.extent {
        rows.gathered.reserve(2 * (length as usize).div_ceil((text.len() - ahead.rest().len()).div_ceil(sample.len())));
    }
    // Short blocks share out even a small file.
    rows.read(Blocks::new(scanner.rest().as_bytes(), Some(delimiter)).of_length(BLOCK / 4), &mut Legacy::default())?;
    rows.read(blocks, &mut legacy)?;

    let Rows { gathered, first_multiline, .. } = rows;
    let mut table = gathered.finish()?;
    table.notes.extend(legacy.note());
    if let Some(line) = first_multiline {
        table
            .notes
            .push(format!("a quoted cell that starts on line {line} holds a line break, and was read as one cell"));
    }
    Ok(table)
}

/// The rows so far, and where they end.
struct Rows<'a> {
    plan: &'a Plan<'a>,
    gathered: Gathered<'a>,
    delimiter: u8,
    line: u64,
    first_multiline: Option<u64>,
    parts: Vec<Part>,
}

impl Rows<'_> {
    fn read(&mut self, mut blocks: Blocks<impl Read>, legacy: &mut Legacy) -> Result<(), Problem> {
        let (plan, delimiter, mut batch) = (self.plan, self.delimiter, Vec::new());
        let parse = |block: &[u8], legacy: Legacy, part: &mut Part, line, most| {
            let text = legacy.decode(block);
            let mut scanner = Scanner::new(&text, delimiter, line);
            part.clear();
            scanner.read_rows(plan, part, most).map(|()| (scanner.line, scanner.first_multiline))
        };
        while self.gathered.rows_wanted() > 0 && blocks.read_batch(&mut batch)? {
            let meet = |block: &Vec<u8>| {
                legacy.meet(block);
                *legacy
            };
            let encodings: Vec<Legacy> = batch.iter().map(meet).collect();
            self.parts.resize_with(batch.len(), Part::default);
            // No block knows its first line, nor how many rows come before it, until those before it are parsed.
            let work = (&batch, &encodings, &mut self.parts).into_par_iter();
            let ends: Vec<_> = blocks
                .read_ahead(|| work.map(|(block, &legacy, part)| parse(block, legacy, part, 0, usize::MAX)).collect());
            for (((block, legacy), part), end) in batch.iter().zip(encodings).zip(&mut self.parts).zip(ends) {
                let (line, wanted) = (self.line, self.gathered.rows_wanted());
                let multiline;
                (self.line, multiline) = match end {
                    Ok((lines, multiline)) if part.rows <= wanted => (line + lines, multiline.map(|at| line + at)),
                    _ => parse(block, legacy, part, line, wanted)?,
                };
                self.first_multiline = self.first_multiline.or(multiline);
                self.gathered.append(part)?;
            }
        }
        Ok(())
    }
}
