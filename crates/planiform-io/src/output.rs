//! Files that are written whole or not at all, and never over an input.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use crate::error::{Error, Problem, in_file};

/// A place where a result can be written. Make it before the long work: it leaves nothing on disk until staged.
#[derive(Clone, Debug)]
pub struct Output {
    /// As the user named it.
    path: PathBuf,
    /// With links followed, so that a link stays a link.
    target: PathBuf,
}

/// A result written beside its place. Dropping it removes it; [`commit`] puts it in place.
#[derive(Debug)]
#[must_use = "a staged file is removed unless it is committed"]
pub struct Staged {
    output: Output,
    file: TempPath,
}

impl Output {
    /// Refuses a path that is one of `inputs` under any name, is not an ordinary file, or cannot be written.
    pub fn check(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<Self, Error> {
        in_file(path, || {
            let refusal = |cause: &str| Err(Problem::Unusable(format!("{cause}; choose another name for the output")));
            // Comparing opens both files, which would wait for ever on a pipe.
            let is_same = |input: &Path| input.is_file() && same_file::is_same_file(path, input).unwrap_or(false);
            let target = match fs::metadata(path) {
                Ok(found) if found.is_dir() => return refusal("it is a folder"),
                Ok(found) if !found.is_file() => return refusal("it is not an ordinary file"),
                Ok(_) if inputs.iter().any(|input| is_same(input.as_ref())) => return refusal("it is also an input"),
                Ok(found) if found.permissions().readonly() => return refusal("it is read-only"),
                Ok(_) => fs::canonicalize(path)?,
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(Problem::Io(error)),
                Err(_) if path.to_string_lossy().ends_with(std::path::is_separator) => {
                    return refusal("it names a folder");
                }
                Err(_) => std::path::absolute(path)?,
            };
            let output = Self { path: path.into(), target };
            output.create_beside()?;
            Ok(output)
        })
    }

    /// The path as it was given.
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Lets `write` fill a temporary file in the output's folder.
    pub fn stage(&self, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<Staged, Error> {
        in_file(&self.path, || {
            let (file, temporary) = self.create_beside()?.into_parts();
            let mut writer = BufWriter::new(file);
            write(&mut writer).and_then(|()| writer.flush()).map_err(Problem::Io)?;
            Ok(Staged { output: self.clone(), file: temporary })
        })
    }

    fn create_beside(&self) -> Result<NamedTempFile, Problem> {
        let folder = self.target.parent().unwrap_or(&self.target);
        // Creating the file here gives it the usual permissions, not the private ones of a temporary file.
        tempfile::Builder::new().prefix(".planiform-").make_in(folder, |path| File::create_new(path)).map_err(|error| {
            let folder = folder.display();
            Problem::Unusable(match error.kind() {
                io::ErrorKind::NotFound => format!("the folder {folder} does not exist; create it or choose another"),
                kind => format!("the folder {folder} cannot be written to ({kind}); choose another"),
            })
        })
    }
}

/// Renames every staged file into its place. If one fails, those already placed are removed.
pub fn commit(staged: impl IntoIterator<Item = Staged>) -> Result<(), Error> {
    let mut placed = Vec::new();
    for Staged { output, file } in staged {
        if let Err(failure) = file.persist(&output.target) {
            // The failed rename is the error worth reporting.
            placed.iter().for_each(|target| drop(fs::remove_file(target)));
            return Err(Problem::Io(failure.error).at(&output.path));
        }
        placed.push(output.target);
    }
    Ok(())
}
