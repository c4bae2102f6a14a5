//! The bytes of an input, unpacked, and the format that they announce.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use tempfile::NamedTempFile;

use crate::array::{idx, npy};
use crate::error::{Problem, check_memory};

/// Deflate cannot shrink data by more than this, which bounds what a packed file can hold.
pub(crate) const MOST_INFLATION: u64 = 1032;

/// The path that stands for standard input.
pub(crate) const STANDARD_INPUT: &str = "-";
/// Enough to tell any kind.
const MAGIC_LENGTH: u64 = 64;
/// Enough for a few lines of any usual table.
const START_LENGTH: u64 = 1 << 18;

const MAGIC: [(&[u8], Kind); 7] = [
    (npy::MAGIC, Kind::Npy),
    (b"PK\x03\x04", Kind::Zip),
    (b"PAR1\x15", Kind::Parquet),
    (b"\x89HDF", Kind::Hdf5),
    (b"FCS2.0  ", Kind::Fcs),
    (b"FCS3.", Kind::Fcs),
    (b"%%MatrixMarket", Kind::Market),
];

/// Formats that are recognised only to be refused by name.
const FOREIGN: [(&[u8], &str); 9] = [
    (b"\xd0\xcf\x11\xe0", "an old or encrypted Excel workbook"),
    (b"\x89PNG", "a picture"),
    (b"\xff\xd8\xff", "a picture"),
    (b"%PDF-", "a PDF document"),
    (b"\xfd7zXZ", "packed with xz"),
    (b"BZh91AY", "packed with bzip2"),
    (b"ARROW1\0", "an Arrow (Feather) file"),
    (b"SQLite format", "an SQLite database"),
    (b"\xba\x16\x4f\x2f", "a fastText model, not its .vec file"),
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Npy,
    Idx,
    Zip,
    Safetensors,
    Parquet,
    Hdf5,
    Fcs,
    Market,
    /// Tables, JSON and word vectors, which take a closer look to tell apart.
    Other,
}

/// What is known of a source's length before it is read.
#[derive(Clone, Copy)]
pub(crate) enum Extent<'a> {
    /// An ordinary file, which several threads can read at once.
    File { path: &'a Path, length: u64 },
    /// A packed file or a pipe.
    Stream { at_most: u64 },
}

impl Extent<'_> {
    pub(crate) fn at_most(self) -> u64 {
        let (Self::File { length: most, .. } | Self::Stream { at_most: most }) = self;
        most
    }
}

pub(crate) struct Source<'a> {
    pub(crate) reader: Box<dyn Read + 'a>,
    /// What `reader` starts with, for the kinds that are text.
    pub(crate) start: Vec<u8>,
    pub(crate) extent: Extent<'a>,
    pub(crate) kind: Kind,
}

impl<'a> Source<'a> {
    /// A packed file is refused once it has unpacked to more than `most_unpacked` bytes.
    pub(crate) fn open(path: &'a Path, most_unpacked: u64) -> Result<Self, Problem> {
        let (input, length): (Box<dyn Read>, _) = if path == Path::new(STANDARD_INPUT) {
            (Box::new(io::stdin().lock()), None)
        } else {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            (Box::new(file), metadata.is_file().then_some(metadata.len()))
        };
        let (magic, reader) = peek(input, 4)?;
        let (unpacker, inflation): (Box<dyn Read>, _) = match (&magic[..], length) {
            ([0x1f, 0x8b, ..], _) => (Box::new(MultiGzDecoder::new(reader)), MOST_INFLATION),
            (b"\x28\xb5\x2f\xfd", _) => (Box::new(zstd::Decoder::new(reader)?), u64::MAX),
            (_, Some(length)) => return Self::new(reader, Extent::File { path, length }),
            (_, None) => return Self::new(reader, Extent::Stream { at_most: u64::MAX }),
        };
        let at_most = length.unwrap_or(u64::MAX).saturating_mul(inflation);
        Self::new(Unpacking { unpacker, bytes: 0, limit: most_unpacked }, Extent::Stream { at_most })
    }

    pub(crate) fn new(reader: impl Read + 'a, extent: Extent<'a>) -> Result<Self, Problem> {
        let (magic, reader) = peek(reader, MAGIC_LENGTH)?;
        let kind = kind_of(&magic)?;
        let (start, reader) = peek(reader, if matches!(kind, Kind::Market | Kind::Other) { START_LENGTH } else { 0 })?;
        Ok(Self { reader: Box::new(reader), extent, kind, start })
    }

    /// Runs `work` on an ordinary file of these bytes, for a format that is not read from front to back.
    pub(crate) fn with_file<T>(
        self,
        max_bytes: u64,
        work: impl FnOnce(&Path) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        if let Extent::File { path, .. } = self.extent {
            return work(path);
        }
        let mut copy = NamedTempFile::new()?;
        check_memory(io::copy(&mut self.reader.take(max_bytes.saturating_add(1)), &mut copy)?, max_bytes)?;
        work(copy.path())
    }
}

struct Unpacking<'a> {
    unpacker: Box<dyn Read + 'a>,
    bytes: u64,
    limit: u64,
}

impl Read for Unpacking<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.unpacker.read(buffer).map_err(|error| match error.kind() {
            // How zstd reports a corrupt stream.
            io::ErrorKind::Other => io::Error::new(io::ErrorKind::InvalidData, error),
            _ => error,
        })?;
        self.bytes += length as u64;
        check_memory(self.bytes, self.limit).map_err(io::Error::other)?;
        Ok(length)
    }
}

/// The first `length` bytes, and a reader that still starts with them.
pub(crate) fn peek<R: Read>(mut reader: R, length: u64) -> io::Result<(Vec<u8>, impl Read)> {
    let mut start = Vec::with_capacity(length as usize);
    reader.by_ref().take(length).read_to_end(&mut start)?;
    Ok((start.clone(), Cursor::new(start).chain(reader)))
}

fn kind_of(start: &[u8]) -> Result<Kind, Problem> {
    if let Some(&(_, kind)) = MAGIC.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Ok(kind);
    }
    if let Some((_, name)) = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Err(Problem::Unusable(format!("this is {name}, which cannot be read; save it as CSV or .npy")));
    }
    match start {
        [] => Err(Problem::Unusable("the file is empty".into())),
        // The length of a header, then the header.
        [_, _, _, _, _, 0, 0, 0, b'{', ..] => Ok(Kind::Safetensors),
        [0x80, 2..=5, ..] => Err(npy::pickle_refusal()),
        _ if idx::element_of(start).is_some() => Ok(Kind::Idx),
        _ => Ok(Kind::Other),
    }
}
