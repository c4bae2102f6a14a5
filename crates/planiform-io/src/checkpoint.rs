//! A run's work in one file, which is sound at every moment.
//!
//! The head names the run and has three entries: one for the graph, and two that states take in turn. A record goes
//! where it overlaps none that is still needed, and only then is its entry written. An entry that was torn, or whose
//! record was, fails its checksum and is passed over.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytemuck::{Zeroable, bytes_of, cast_slice, cast_slice_mut};
use flate2::Crc;
use planiform_core::{Checkpoint, Fingerprint, Record};

use crate::error::{Error, Problem, in_file};
use crate::output::Output;

const MAGIC: &[u8; 24] = b"\x89PLANIFORM CHECKPOINT\r\n\0";
const MOST_PARTS: usize = 8;
/// The magic, and the three numbers of the fingerprint.
const NAME_LENGTH: usize = MAGIC.len() + 3 * size_of::<u32>();
const HEAD_LENGTH: usize = NAME_LENGTH + 3 * size_of::<Words>();
/// Unless the caller names a pause, it is this long, or this many times as long as the last saving took.
const USUAL_PAUSE: (Duration, u32) = (Duration::from_secs(1), 20);

/// An entry as it is stored: its serial number, offset, checksum and number of parts, then each part's length.
type Words = [u64; 4 + MOST_PARTS];

#[derive(Clone)]
struct Entry {
    /// Counts up, so that the later of two states is known.
    serial: u64,
    offset: u64,
    lengths: Vec<u64>,
}

impl Entry {
    fn span(&self) -> Range<u64> {
        self.offset..self.lengths.iter().fold(self.offset, |end, length| end.saturating_add(*length))
    }

    /// `sum` has taken in the record, and then vouches for the entry as well.
    fn words(&self, mut sum: Crc) -> Words {
        let mut words = Words::zeroed();
        words[..4].copy_from_slice(&[self.serial, self.offset, 0, self.lengths.len() as u64]);
        words[4..][..self.lengths.len()].copy_from_slice(&self.lengths);
        sum.update(bytes_of(&words));
        words[2] = sum.sum().into();
        words
    }

    /// The entry that `words` stand for, if it and its record are whole.
    fn read(words: Words, file: &mut File) -> io::Result<Option<Self>> {
        let [serial, offset, _, parts, ref lengths @ ..] = words;
        let Some(lengths) = lengths.get(..parts as usize).filter(|_| serial > 0) else { return Ok(None) };
        let entry = Self { serial, offset, lengths: lengths.into() };
        if entry.span().end > file.metadata()?.len() {
            return Ok(None);
        }
        file.seek(SeekFrom::Start(offset))?;
        let mut record = flate2::CrcWriter::new(io::sink());
        io::copy(&mut io::BufReader::with_capacity(1 << 18, file.take(entry.span().end - offset)), &mut record)?;
        let mut sum = Crc::new();
        sum.combine(record.crc());
        Ok((entry.words(sum) == words).then_some(entry))
    }
}

struct Open {
    file: File,
    path: PathBuf,
    graph: Option<Entry>,
    state: Option<Entry>,
    due: Instant,
}

impl Drop for Open {
    /// A fit that was refused leaves no file.
    fn drop(&mut self) {
        if self.graph.is_none() && self.state.is_none() {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}

impl Open {
    fn new(path: &Path, Fingerprint { program, settings, input }: Fingerprint, due: Instant) -> Result<Self, Problem> {
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        // Some file systems have no locks, which is no reason to refuse.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Problem::Unusable("another run is using this checkpoint; wait, or name another".into()));
        }
        let (wanted, mut found, mut words) = ([program, settings, input], [0_u32; 3], [Words::zeroed(); 3]);
        if let Some(head) = read_head(&mut file)? {
            cast_slice_mut(&mut found).copy_from_slice(&head[MAGIC.len()..NAME_LENGTH]);
            cast_slice_mut(&mut words).copy_from_slice(&head[NAME_LENGTH..]);
        }
        // One that holds no work yet serves any fit.
        if words == [Words::zeroed(); 3] {
            let mut open = Self { file, path: path.into(), graph: None, state: None, due };
            let head = [&MAGIC[..], cast_slice(&wanted), cast_slice(&words)].concat();
            open.file.rewind().and_then(|()| open.file.write_all(&head)).map_err(cannot_write)?;
            return Ok(open);
        }
        let causes = ["by another release or on another kind of processor", "with other options", "from other input"];
        if let Some(at) = (0..3).find(|&at| found[at] != wanted[at]) {
            return Err(Problem::Unusable(format!(
                "this checkpoint was made {}; repeat the run that made it, or delete it, or name another",
                causes[at]
            )));
        }
        let graph = Entry::read(words[0], &mut file)?;
        let [earlier, later] = if words[1][0] < words[2][0] { [words[1], words[2]] } else { [words[2], words[1]] };
        let state = match Entry::read(later, &mut file)? {
            None => Entry::read(earlier, &mut file)?,
            whole => whole,
        };
        Ok(Self { file, path: path.into(), graph, state, due })
    }

    fn entry(&mut self, record: Record) -> &mut Option<Entry> {
        if record == Record::Graph { &mut self.graph } else { &mut self.state }
    }

    fn keep(&mut self, record: Record, parts: &[&[u8]]) -> io::Result<()> {
        assert!(parts.len() <= MOST_PARTS);
        let lengths: Vec<u64> = parts.iter().map(|part| part.len() as u64).collect();
        let needed: Vec<Range<u64>> = self.graph.iter().chain(&self.state).map(Entry::span).collect();
        let ends = || needed.iter().map(|span| span.end).chain([HEAD_LENGTH as u64]);
        let length: u64 = lengths.iter().sum();
        let is_free = |&start: &u64| needed.iter().all(|span| span.end <= start || start + length <= span.start);
        let offset = ends().filter(is_free).min().expect("nothing follows the last end");
        let serial = self.entry(record).as_ref().map_or(1, |entry| entry.serial + 1);
        let (entry, place) =
            (Entry { serial, offset, lengths }, if record == Record::Graph { 0 } else { 1 + serial % 2 });

        let (mut file, mut sum) = (&self.file, Crc::new());
        let mut write = || {
            file.seek(SeekFrom::Start(offset))?;
            for piece in parts.iter().flat_map(|part| part.chunks(1 << 20)) {
                sum.update(piece);
                file.write_all(piece)?;
            }
            file.seek(SeekFrom::Start(NAME_LENGTH as u64 + place * size_of::<Words>() as u64))?;
            file.write_all(bytes_of(&entry.words(std::mem::take(&mut sum))))?;
            // The state before this one may be overwritten only once a loss of power cannot undo this one.
            file.sync_data()
        };
        // A disk that is full gets its room back.
        write().inspect_err(|_| drop(self.file.set_len(ends().max().unwrap_or(0))))?;
        *self.entry(record) = Some(entry);
        Ok(())
    }
}

/// There is none in an empty file.
fn read_head(file: &mut File) -> Result<Option<Vec<u8>>, Problem> {
    let mut head = Vec::new();
    file.take(HEAD_LENGTH as u64).read_to_end(&mut head)?;
    match head.len() {
        0 => Ok(None),
        _ if !head.starts_with(MAGIC) => {
            Err(Problem::Unusable("it is there already, and is no checkpoint; choose another name".into()))
        }
        HEAD_LENGTH => Ok(Some(head)),
        _ => Err(Problem::Unusable("this checkpoint is cut short; delete it".into())),
    }
}

fn cannot_write(error: io::Error) -> Problem {
    Problem::Unusable(format!(
        "the checkpoint cannot be written: {error}. What it held is whole; make room, and run again to go on from there"
    ))
}

/// A [`Checkpoint`] on disk. It serves one fit, of one release, and stays when that is done.
pub struct CheckpointFile {
    path: PathBuf,
    pause: Option<Duration>,
    open: Mutex<Option<Open>>,
}

impl CheckpointFile {
    /// Refuses a file that holds anything else. None is made before the fit begins.
    ///
    /// `pause` is the time between two states. By default it is a second, or so long that saving takes 5% of the time.
    pub fn new(output: &Output, pause: Option<Duration>) -> Result<Self, Error> {
        let path = output.path();
        if path.exists() {
            in_file(path, || read_head(&mut File::open(path)?))?;
        }
        Ok(Self { path: path.into(), pause, open: Mutex::default() })
    }

    fn lock(&self) -> MutexGuard<'_, Option<Open>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn attempt(&self, work: impl FnOnce(&mut Option<Open>) -> Result<(), Problem>) -> planiform_core::Result<()> {
        work(&mut self.lock()).map_err(|problem| planiform_core::Error::Invalid(problem.at(&self.path).to_string()))
    }

    fn next_due(&self, saving: Duration) -> Instant {
        const NEVER: Duration = Duration::from_secs(1 << 30);
        Instant::now() + self.pause.unwrap_or(USUAL_PAUSE.0.max(USUAL_PAUSE.1 * saving)).min(NEVER)
    }
}

fn not_begun() -> Problem {
    Problem::Unusable("no fit has begun this checkpoint; run the fit as a Job".into())
}

impl Checkpoint for CheckpointFile {
    fn begin(&self, fingerprint: Fingerprint) -> planiform_core::Result<()> {
        self.attempt(|open| {
            *open = None;
            *open = Some(Open::new(&self.path, fingerprint, self.next_due(Duration::ZERO))?);
            Ok(())
        })
    }

    fn is_due(&self) -> bool {
        self.lock().as_ref().is_some_and(|open| Instant::now() >= open.due)
    }

    fn keep(&self, record: Record, parts: &[&[u8]]) -> planiform_core::Result<()> {
        self.attempt(|open| {
            let (open, started) = (open.as_mut().ok_or_else(not_begun)?, Instant::now());
            open.keep(record, parts).map_err(cannot_write)?;
            open.due = self.next_due(if record == Record::State { started.elapsed() } else { Duration::ZERO });
            Ok(())
        })
    }

    fn lengths(&self, record: Record) -> Option<Vec<usize>> {
        Some(self.lock().as_mut()?.entry(record).as_ref()?.lengths.iter().map(|&length| length as usize).collect())
    }

    fn recall(&self, record: Record, part: usize, out: &mut [u8]) -> planiform_core::Result<()> {
        self.attempt(|open| {
            let open = open.as_mut().ok_or_else(not_begun)?;
            let entry = open.entry(record).clone().filter(|entry| entry.lengths.get(part) == Some(&(out.len() as u64)));
            let entry =
                entry.ok_or_else(|| Problem::Unusable("this checkpoint is of another fit; delete it".into()))?;
            open.file.seek(SeekFrom::Start(entry.offset + entry.lengths[..part].iter().sum::<u64>()))?;
            Ok(open.file.read_exact(out)?)
        })
    }
}
