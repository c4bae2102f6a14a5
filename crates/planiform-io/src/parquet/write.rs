//! Results as Parquet: coordinates as floats, null where there are none, and text exactly as it was read.

use std::io::Write;
use std::sync::Arc;

use ndarray::{ArrayView2, Axis};
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, FloatType};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::Type;
use planiform_core::Texts;

use crate::table::TextColumn;

const GROUP_ROWS: usize = 1 << 20;
const BATCH: usize = 4096;

/// `headers` name the columns of `numbers`, and then those of `text`.
pub(crate) fn write(
    out: impl Write + Send,
    numbers: ArrayView2<f32>,
    headers: &[String],
    text: &[&TextColumn],
) -> Result<()> {
    let field = |(index, name): (usize, &String)| {
        let field = if index < numbers.ncols() {
            Type::primitive_type_builder(name, Physical::FLOAT)
        } else {
            Type::primitive_type_builder(name, Physical::BYTE_ARRAY).with_logical_type(Some(LogicalType::String))
        };
        field.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
    };
    let schema = Type::group_type_builder("schema")
        .with_fields(headers.iter().enumerate().map(field).collect::<Result<_>>()?)
        .build()?;
    let mut properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
    // Coordinates seldom repeat, and looking for repeats would take most of the time.
    for name in &headers[..numbers.ncols()] {
        properties = properties.set_column_dictionary_enabled(vec![name.clone()].into(), false);
    }
    let mut file = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties.build()))?;
    for (index, rows) in numbers.axis_chunks_iter(Axis(0), GROUP_ROWS).enumerate() {
        let mut group = file.next_row_group()?;
        for column in rows.columns() {
            let values = column.iter().map(|&value| (!value.is_nan()).then_some(value));
            write_column::<FloatType, _>(&mut group, values)?;
        }
        for column in text {
            let cells = column.values.select((index * GROUP_ROWS..).take(rows.nrows()));
            write_column::<ByteArrayType, _>(&mut group, in_one_buffer(&cells))?;
        }
        group.close()?;
    }
    file.close().map(drop)
}

/// That spares each value an allocation of its own.
fn in_one_buffer(values: &Texts) -> impl Iterator<Item = Option<ByteArray>> {
    let (all, mut end) = (ByteArray::from(values.joined()), 0);
    values.iter().map(move |value| {
        end += value.len();
        Some(all.slice(end - value.len(), value.len()))
    })
}

fn write_column<T: DataType, W: Write + Send>(
    group: &mut SerializedRowGroupWriter<W>,
    cells: impl Iterator<Item = Option<T::T>>,
) -> Result<()> {
    let mut column = group.next_column()?.expect("the schema has a field for each column");
    let (mut cells, mut levels, mut values) = (cells.peekable(), Vec::new(), Vec::new());
    while cells.peek().is_some() {
        values.extend(cells.by_ref().take(BATCH).inspect(|cell| levels.push(i16::from(cell.is_some()))).flatten());
        column.typed::<T>().write_batch(&values, Some(&levels), None)?;
        values.clear();
        levels.clear();
    }
    column.close()
}
