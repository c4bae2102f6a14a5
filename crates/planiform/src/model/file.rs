//! The model file: a header that vouches for the contents, then the contents in bincode. Only this module knows bincode.

use std::io::{self, Read, Write};

use bincode::config::{Configuration, Fixint, LittleEndian};
use planiform_core::{Error, Result, ensure};

use super::{Model, stored};

/// The byte above 127 and the line ends show a file that was treated as text.
const MAGIC: &[u8; 12] = b"\x89PLANIFORM\r\n";
const VERSION: u32 = 1;
/// The magic, the version, the contents' length and their CRC-32.
const HEADER: usize = MAGIC.len() + 4 + 8 + 4;
const ENCODING: Configuration<LittleEndian, Fixint> = bincode::config::legacy();

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the model is damaged ({cause}); copy it again, or fit it again"))
}

/// Counts and sums what is written to it.
#[derive(Default)]
struct Tally {
    length: u64,
    checksum: crc32fast::Hasher,
}

impl Write for Tally {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.length += bytes.len() as u64;
        self.checksum.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Encodes through a buffer, since bincode writes one number at a time.
fn encode(contents: &stored::Model, out: &mut dyn Write) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    bincode::serde::encode_into_std_write(contents, &mut out, ENCODING).map_err(|error| match error {
        bincode::error::EncodeError::Io { inner, .. } => inner,
        other => io::Error::other(other),
    })?;
    out.flush()
}

impl Model {
    /// Writes the model as one self-contained file.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        stored::with_model(self, |contents| {
            // Encoding twice spares a second copy of the rows.
            let mut tally = Tally::default();
            encode(&contents, &mut tally)?;
            let checksum = tally.checksum.finalize().to_le_bytes();
            out.write_all(&[&MAGIC[..], &VERSION.to_le_bytes(), &tally.length.to_le_bytes(), &checksum].concat())?;
            encode(&contents, &mut out)
        })
    }

    /// Reads what [`write`](Self::write) wrote. It takes no more memory than a small multiple of the bytes that are
    /// really there.
    pub fn read(mut input: impl Read) -> Result<Self> {
        let mut take = |most: u64| {
            let mut bytes = Vec::new();
            let read = input.by_ref().take(most).read_to_end(&mut bytes);
            read.map(|_| bytes).map_err(|error| Error::Invalid(format!("the model cannot be read ({error})")))
        };
        let header = take(HEADER as u64)?;
        let shared = header.len().min(MAGIC.len());
        ensure!(
            shared > 0 && header[..shared] == MAGIC[..shared],
            "this is no planiform model; a fit saves one with --save-model"
        );
        let Some((version, length, checksum)) = fields(&header) else { return Err(damaged("it is truncated")) };
        ensure!(
            version <= VERSION,
            "the model has format version {version}, and this planiform reads up to {VERSION}; install a newer one"
        );
        let bytes = take(length.saturating_add(1))?;
        if (bytes.len() as u64) < length {
            return Err(damaged(format!("it is truncated: {} of its {length} bytes are there", bytes.len())));
        }
        if version == 0 || bytes.len() as u64 > length || crc32fast::hash(&bytes) != checksum {
            return Err(damaged("its checksum does not match"));
        }
        // Text is borrowed, and serde lets a list grow only as its items arrive.
        let (contents, _): (stored::Model, _) =
            bincode::serde::borrow_decode_from_slice(&bytes, ENCODING).map_err(damaged)?;
        contents.try_into().map_err(damaged)
    }
}

fn fields(header: &[u8]) -> Option<(u32, u64, u32)> {
    let (version, rest) = header.get(MAGIC.len()..)?.split_first_chunk()?;
    let (length, checksum) = rest.split_first_chunk()?;
    Some((u32::from_le_bytes(*version), u64::from_le_bytes(*length), u32::from_le_bytes(*checksum.first_chunk()?)))
}
