//! One sheet of an .xlsx workbook, streamed as rows of cells.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use crate::error::{Problem, listed, quoted};
use crate::grid::{self, Gathered, Plan, Record};
use crate::options::{Request, find_name};
use crate::table::Table;

/// The format's own limit.
const MOST_COLUMNS: u32 = 16_384;

type Workbook = Xlsx<BufReader<File>>;

impl From<XlsxError> for Problem {
    fn from(error: XlsxError) -> Self {
        Self::Damaged(format!("the workbook cannot be understood ({error})"))
    }
}

pub(crate) fn read(path: &Path, request: Request) -> Result<Table, Problem> {
    let mut workbook = Workbook::new(BufReader::new(File::open(path)?))?;
    let (sheet, note) = choose(&workbook, request.sheet.as_deref())?;

    // A table may start in any column, and a row ends with its last filled cell.
    let sample = grid::sample(rows(&mut workbook, &sheet)?)?;
    let left = sample.iter().filter_map(|row| row.cells().position(|cell| !cell.is_empty())).min().unwrap_or(0);
    let right = sample.iter().map(Record::width).max().unwrap_or(0);
    let align = |row: &Record, aligned: &mut Record| {
        aligned.restart(row.line);
        // Cells outside the table go last, where they make the row too long unless they are empty.
        (left..right.max(row.width()))
            .chain((0..left).filter(|&column| !row.cell(column).is_empty()))
            .for_each(|column| aligned.push(row.typed(column)));
    };
    let mut aligned = vec![Record::default(); sample.len()];
    sample.iter().zip(&mut aligned).for_each(|(row, aligned)| align(row, aligned));
    let plan = Plan::of(&aligned, "row", None, request).map_err(|problem| match (problem, &note) {
        (Problem::Unusable(fault), Some(note)) => Problem::Unusable(format!("{fault}; {note}")),
        (problem, _) => problem,
    })?;

    let (mut gathered, mut read, mut row) =
        (Gathered::new(&plan, ".xlsx"), rows(&mut workbook, &sheet)?, Record::default());
    gathered.extend(|aligned| read(&mut row).inspect(|_| align(&row, aligned)))?;
    let mut table = gathered.finish()?;
    table.notes.extend(note);
    Ok(table)
}

/// The sheet's name, and a note if the choice was ours.
fn choose(workbook: &Workbook, wanted: Option<&str>) -> Result<(String, Option<String>), Problem> {
    let sheets: Vec<_> = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).collect();
    let names: Vec<&str> = sheets.iter().map(|sheet| sheet.name.as_str()).collect();
    let index = match wanted {
        Some(wanted) => find_name(wanted, &names).or_else(|| wanted.parse::<usize>().ok()?.checked_sub(1)),
        None => Some(sheets.iter().position(|sheet| sheet.visible == SheetVisible::Visible).unwrap_or(0)),
    };
    let Some(&name) = index.and_then(|index| names.get(index)) else {
        let wanted = quoted(wanted.unwrap_or_default());
        return Err(Problem::Unusable(format!(
            "it has no sheet {wanted}; give one of {}, or its position",
            listed(&names)
        )));
    };
    let note = || format!("this is the sheet {} of {} (--sheet chooses another)", quoted(name), listed(&names));
    Ok((name.into(), (wanted.is_none() && names.len() > 1).then(note)))
}

/// What fills a record with the next row that has a filled cell, and tells whether there was one.
fn rows<'a>(
    workbook: &'a mut Workbook,
    sheet: &str,
) -> Result<impl FnMut(&mut Record) -> Result<bool, Problem> + use<'a>, Problem> {
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    let mut next = cells.next_cell()?;
    Ok(move |record: &mut Record| {
        record.restart(0);
        while let Some(cell) = &next {
            let ((row, column), text) = (cell.get_position(), shown(cell.get_value()));
            if !text.is_empty() {
                if record.width() > 0 && record.line != u64::from(row) + 1 {
                    break;
                }
                if column >= MOST_COLUMNS || (column as usize) < record.width() {
                    return Err(Problem::Damaged(format!("its row {} has a cell out of place", u64::from(row) + 1)));
                }
                record.line = u64::from(row) + 1;
                (record.width()..column as usize).for_each(|_| record.push(""));
                record.push(&text);
            }
            next = cells.next_cell()?;
        }
        Ok(record.width() > 0)
    })
}

fn shown(value: &DataRef) -> String {
    match value {
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) if *number == 0.0 || (1e-7..1e21).contains(&number.abs()) => number.to_string(),
        DataRef::Float(number) => format!("{number:e}"),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64() * 86_400.0).round() as i64;
            format!("{:02}:{:02}:{:02}", seconds / 3600, (seconds / 60 % 60).abs(), (seconds % 60).abs())
        }
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}
