//! One column of one row group, read a batch of rows at a time.

use std::borrow::Cow;
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use chrono::{DateTime, NaiveTime};
use half::f16;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, get_column_reader};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};
use planiform_core::Texts;

use crate::error::Problem;

/// Evaluates an expression with the typed reader, whichever its type.
macro_rules! with_reader {
    ($reader:expr, $typed:ident => $body:expr) => {
        match $reader {
            ColumnReader::BoolColumnReader($typed) => $body,
            ColumnReader::Int32ColumnReader($typed) => $body,
            ColumnReader::Int64ColumnReader($typed) => $body,
            ColumnReader::Int96ColumnReader($typed) => $body,
            ColumnReader::FloatColumnReader($typed) => $body,
            ColumnReader::DoubleColumnReader($typed) => $body,
            ColumnReader::ByteArrayColumnReader($typed) => $body,
            ColumnReader::FixedLenByteArrayColumnReader($typed) => $body,
        }
    };
}

/// What a column's stored values stand for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Float,
    Integer {
        is_signed: bool,
    },
    /// An integer over this power of ten.
    Decimal(i32),
    Date,
    /// Each with its ticks in a second.
    Time(i64),
    Timestamp(i64),
    Other,
}

impl Meaning {
    pub(super) fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType as Older;
        let ticks = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000,
            TimeUnit::MICROS => 1_000_000,
            TimeUnit::NANOS => 1_000_000_000,
        };
        match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
            (Some(LogicalType::Timestamp(stamp)), ..) => Self::Timestamp(ticks(&stamp.unit)),
            (Some(LogicalType::Time(time)), ..) => Self::Time(ticks(&time.unit)),
            (_, Older::TIMESTAMP_MILLIS, _) => Self::Timestamp(1_000),
            (_, Older::TIMESTAMP_MICROS, _) | (.., Type::INT96) => Self::Timestamp(1_000_000),
            (_, Older::DATE, _) => Self::Date,
            (_, Older::DECIMAL, _) => Self::Decimal(column.type_scale().clamp(0, 76)),
            (Some(LogicalType::Float16), ..) | (.., Type::FLOAT | Type::DOUBLE) => Self::Float,
            (_, Older::UINT_32 | Older::UINT_64, _) => Self::Integer { is_signed: false },
            (.., Type::INT32 | Type::INT64) => Self::Integer { is_signed: true },
            _ => Self::Other,
        }
    }

    pub(super) fn is_number(self) -> bool {
        matches!(self, Self::Float | Self::Integer { .. } | Self::Decimal(_))
    }

    /// `bits` is the width of the stored integer.
    fn widened(self, stored: i64, bits: u32) -> i128 {
        if self == (Self::Integer { is_signed: false }) {
            i128::from(stored) & ((1 << bits) - 1)
        } else {
            stored.into()
        }
    }

    #[inline]
    fn number(self, stored: i128) -> f64 {
        let value = i64::try_from(stored).map_or_else(|_| stored as f64, |narrow| narrow as f64);
        if let Self::Decimal(scale) = self { value / 10f64.powi(scale) } else { value }
    }

    fn shown(self, stored: i128) -> String {
        let split = |ticks: i64| {
            ((stored as i64).div_euclid(ticks), ((stored as i64).rem_euclid(ticks) * (1_000_000_000 / ticks)) as u32)
        };
        let text = match self {
            Self::Date => DateTime::from_timestamp((stored as i64).saturating_mul(86_400), 0)
                .map(|time| time.date_naive().to_string()),
            Self::Timestamp(ticks) => {
                DateTime::from_timestamp(split(ticks).0, split(ticks).1).map(|time| time.naive_utc().to_string())
            }
            Self::Time(ticks) => NaiveTime::from_num_seconds_from_midnight_opt(split(ticks).0 as u32, split(ticks).1)
                .map(|time| time.to_string()),
            Self::Decimal(scale @ 1..) => {
                let mut digits = format!("{:01$}", stored.unsigned_abs(), scale as usize + 1);
                digits.insert(digits.len() - scale as usize, '.');
                Some(if stored < 0 { format!("-{digits}") } else { digits })
            }
            _ => None,
        };
        text.unwrap_or_else(|| stored.to_string())
    }

    fn shown_bytes(self, bytes: &[u8]) -> Cow<'_, str> {
        match (self, std::str::from_utf8(bytes)) {
            (Self::Float, _) => shown_float(half_of(bytes)).into(),
            (Self::Decimal(_), _) => self.shown(integer_of(bytes)).into(),
            (_, Ok(text)) => text.into(),
            (_, Err(_)) => bytes.iter().map(|byte| format!("{byte:02x}")).collect(),
        }
    }
}

/// A big-endian integer in two's complement.
fn integer_of(bytes: &[u8]) -> i128 {
    let sign = bytes.first().map_or(0, |&first| i128::from(first as i8 >> 7));
    bytes.iter().fold(sign, |value, &byte| value << 8 | i128::from(byte))
}

fn half_of(bytes: &[u8]) -> f32 {
    bytes.try_into().map_or(f32::NAN, |bytes| f16::from_le_bytes(bytes).into())
}

fn shown_float(value: impl zmij::Float) -> String {
    Some(zmij::Buffer::new().format(value)).filter(|text| *text != "NaN").unwrap_or_default().into()
}

pub(super) struct Leaf {
    reader: ColumnReader,
    column: ColumnDescPtr,
    meaning: Meaning,
    pub(super) next_row: usize,
    /// For each slot of the last batch: how much of its path is there, and 0 where it starts a row.
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
}

/// Reads the values of `$rows` that are not null, and adds each to `$out` as `$convert` makes it.
macro_rules! read {
    ($leaf:ident, $typed:ident, $rows:expr, $out:ident, $convert:expr) => {{
        let mut values = Vec::new();
        let (found, ..) =
            $typed.read_records($rows, Some(&mut $leaf.definitions), Some(&mut $leaf.repetitions), &mut values)?;
        $out.extend(values.iter().map($convert));
        found
    }};
}

impl Leaf {
    pub(super) fn open(path: &Path, group: &RowGroupMetaData, column: usize) -> Result<Self, Problem> {
        // Each reader has its own handle, as clones of one would share their position.
        let pages = SerializedPageReader::new(
            Arc::new(File::open(path)?),
            group.column(column),
            group.num_rows() as usize,
            None,
        )?;
        let column = group.schema_descr().column(column);
        let (reader, meaning) = (get_column_reader(column.clone(), Box::new(pages)), Meaning::of(&column));
        Ok(Self { reader, column, meaning, next_row: 0, definitions: Vec::new(), repetitions: Vec::new() })
    }

    /// `rows` must come after those read before.
    fn go_to(&mut self, rows: &Range<usize>) -> Result<(), Problem> {
        with_reader!(&mut self.reader, typed => typed.skip_records(rows.start - self.next_row))?;
        self.next_row = rows.end;
        self.definitions.clear();
        self.repetitions.clear();
        Ok(())
    }

    /// As [`numbers`](Self::numbers), if the column holds floats of 32 bits. Tells whether it does.
    pub(super) fn floats(&mut self, rows: Range<usize>, values: &mut Vec<f32>) -> Result<bool, Problem> {
        if self.column.physical_type() == Type::FLOAT {
            self.go_to(&rows)?;
        }
        let ColumnReader::FloatColumnReader(typed) = &mut self.reader else { return Ok(false) };
        values.clear();
        let (found, ..) =
            typed.read_records(rows.len(), Some(&mut self.definitions), Some(&mut self.repetitions), values)?;
        self.insert_nulls(found, rows.len(), values, f32::NAN).map(|()| true)
    }

    /// Fills `values` with a number for each slot of `rows`: NaN where it is null.
    pub(super) fn numbers(&mut self, rows: Range<usize>, values: &mut Vec<f64>) -> Result<(), Problem> {
        self.go_to(&rows)?;
        values.clear();
        let (meaning, count) = (self.meaning, rows.len());
        let of_bytes = |bytes: &[u8]| {
            if meaning == Meaning::Float { half_of(bytes).into() } else { meaning.number(integer_of(bytes)) }
        };
        let found = match &mut self.reader {
            ColumnReader::FloatColumnReader(typed) => read!(self, typed, count, values, |&value| f64::from(value)),
            ColumnReader::DoubleColumnReader(typed) => read!(self, typed, count, values, |&value| value),
            ColumnReader::BoolColumnReader(typed) => read!(self, typed, count, values, |&value| f64::from(value)),
            ColumnReader::Int32ColumnReader(typed) => {
                read!(self, typed, count, values, |&value| meaning.number(meaning.widened(value.into(), 32)))
            }
            ColumnReader::Int64ColumnReader(typed) => {
                read!(self, typed, count, values, |&value| meaning.number(meaning.widened(value, 64)))
            }
            ColumnReader::Int96ColumnReader(typed) => {
                read!(self, typed, count, values, |value| value.to_micros() as f64)
            }
            ColumnReader::ByteArrayColumnReader(typed) => {
                read!(self, typed, count, values, |value| of_bytes(value.data()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(typed) => {
                read!(self, typed, count, values, |value| of_bytes(value.data()))
            }
        };
        self.insert_nulls(found, count, values, f64::NAN)
    }

    /// A cell for each of `rows`: empty where it is null, and like `[a, b]` for a list.
    pub(super) fn text(&mut self, rows: Range<usize>) -> Result<Texts, Problem> {
        self.go_to(&rows)?;
        let (meaning, count, mut values) = (self.meaning, rows.len(), Texts::default());
        let found = match &mut self.reader {
            ColumnReader::FloatColumnReader(typed) => read!(self, typed, count, values, |&value| shown_float(value)),
            ColumnReader::DoubleColumnReader(typed) => read!(self, typed, count, values, |&value| shown_float(value)),
            ColumnReader::BoolColumnReader(typed) => read!(self, typed, count, values, |value| value.to_string()),
            ColumnReader::Int32ColumnReader(typed) => {
                read!(self, typed, count, values, |&value| meaning.shown(meaning.widened(value.into(), 32)))
            }
            ColumnReader::Int64ColumnReader(typed) => {
                read!(self, typed, count, values, |&value| meaning.shown(meaning.widened(value, 64)))
            }
            ColumnReader::Int96ColumnReader(typed) => {
                read!(self, typed, count, values, |value| meaning.shown(value.to_micros().into()))
            }
            ColumnReader::ByteArrayColumnReader(typed) => {
                read!(self, typed, count, values, |value| meaning.shown_bytes(value.data()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(typed) => {
                read!(self, typed, count, values, |value| meaning.shown_bytes(value.data()))
            }
        };
        self.check_rows(found, count)?;
        if values.len() < self.definitions.len() {
            values = self.with_nulls(values.iter(), "").collect();
        }
        let list = |slots: Range<usize>| format!("[{}]", Vec::from_iter(slots.map(|slot| &values[slot])).join(", "));
        Ok(if self.is_list() { self.lists().map(list).collect() } else { values })
    }

    fn insert_nulls<T: Copy>(&self, found: usize, rows: usize, values: &mut Vec<T>, null: T) -> Result<(), Problem> {
        self.check_rows(found, rows)?;
        if values.len() < self.definitions.len() {
            *values = self.with_nulls(values.iter().copied(), null).collect();
        }
        Ok(())
    }

    fn check_rows(&self, found: usize, rows: usize) -> Result<(), Problem> {
        if found != rows || (self.is_list() && self.repetitions.iter().filter(|&&level| level == 0).count() != rows) {
            return Err(Problem::Damaged("a column does not hold the rows that its footer claims".into()));
        }
        Ok(())
    }

    /// A value for each slot of the last batch, from those that are `present`.
    fn with_nulls<T: Copy>(&self, mut present: impl Iterator<Item = T>, null: T) -> impl Iterator<Item = T> {
        let whole = self.column.max_def_level();
        self.definitions.iter().map(move |&level| if level == whole { present.next() } else { None }.unwrap_or(null))
    }

    pub(super) fn is_list(&self) -> bool {
        self.column.max_rep_level() > 0
    }

    /// The slots of each row of the last batch, for a list. One that is null or empty has none.
    pub(super) fn lists(&self) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        self.repetitions.chunk_by(|_, &next| next > 0).map(move |slots| {
            let start = end;
            end += slots.len();
            if slots.len() == 1 && self.definitions[start] < self.column.max_def_level() {
                start..start
            } else {
                start..end
            }
        })
    }
}
