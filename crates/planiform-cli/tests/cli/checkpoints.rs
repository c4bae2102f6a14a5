//! A run that is stopped, in any way and at any moment, goes on to the bytes of one that was not.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use ndarray::Array2;
use planiform::{Engine, Error, Job, Pacmap, Progress, Result, Som, Trimap, Tsne, Umap, Watcher, som};
use planiform_io::{CheckpointFile, Output};

use crate::Scratch;

/// Cancels once so much of the optimisation is done, and counts what is.
#[derive(Default)]
struct Stop {
    after: usize,
    is_counting: AtomicUsize,
    done: AtomicUsize,
}

impl Progress for Stop {
    fn stage(&self, name: &'static str, _: usize) {
        self.is_counting.store(["layout", "training"].contains(&name).into(), Relaxed);
    }

    fn advance(&self, amount: usize) {
        self.done.fetch_add(amount * self.is_counting.load(Relaxed), Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.done.load(Relaxed) >= self.after
    }
}

/// Keeps every state, but only from the last stretch before each stop, which spares the disk.
struct Late(CheckpointFile, Arc<Stop>, usize);

impl planiform::Checkpoint for Late {
    fn begin(&self, fingerprint: planiform::Fingerprint) -> Result<()> {
        self.0.begin(fingerprint)
    }

    fn is_due(&self) -> bool {
        self.1.done.load(Relaxed) + self.2 >= self.1.after
    }

    fn keep(&self, record: planiform::Record, parts: &[&[u8]]) -> Result<()> {
        self.0.keep(record, parts)
    }

    fn lengths(&self, record: planiform::Record) -> Option<Vec<usize>> {
        self.0.lengths(record)
    }

    fn recall(&self, record: planiform::Record, part: usize, out: &mut [u8]) -> Result<()> {
        self.0.recall(record, part, out)
    }
}

/// `fit` is stopped after every `after` units of work, and must need several runs.
#[track_caller]
fn assert_resumes(after: usize, fit: &dyn Fn(Watcher) -> Result<(Array2<f32>, f64)>) {
    let (scratch, expected) = (Scratch::new(), fit(Watcher::default()).unwrap());
    let output = Output::check(&scratch.path("fit.checkpoint"), &[scratch.path("blobs.csv")]).unwrap();
    let attempt = |_| {
        let stop = Arc::new(Stop { after, ..Stop::default() });
        let checkpoint = Late(CheckpointFile::new(&output, None).unwrap(), stop.clone(), after / 3);
        fit(Watcher::new(stop).keeping(Arc::new(checkpoint)))
    };
    let (stops, found) = (0..20).map(attempt).enumerate().find(|(_, fit)| *fit != Err(Error::Cancelled)).unwrap();
    assert!(stops >= 2 && found.unwrap() == expected, "after {stops} stops");
}

#[test]
fn every_method_keeps_all_that_its_steps_remember() {
    // Enough rows for PaCMAP's ring, which LocalMAP leaves in its last phase.
    let rows = Array2::from_shape_fn((4200, 6), |(row, column)| {
        ((row * 6 + column) as f64).powi(2).sin() as f32 + 4.0 * f32::from(row % 5 == column)
    });
    let (job, rows) = (Job::default(), rows.view());
    let parts = |map: planiform::Map| (map.layout, map.loss);
    for engine in [Engine::BarnesHut, Engine::Mesh] {
        let method = Tsne::default().perplexity(5.0).steps(60).repulsion(engine);
        assert_resumes(13, &|watcher| job.fit(&method.clone().watcher(watcher), rows).map(parts));
    }
    let method = Pacmap::default().local(true).phases([10, 10, 40]);
    assert_resumes(13, &|watcher| job.fit(&method.clone().watcher(watcher), rows).map(parts));
    assert_resumes(13, &|watcher| job.fit(&Umap::default().epochs(40).watcher(watcher), rows).map(parts));
    assert_resumes(13, &|watcher| job.fit(&Trimap::default().steps(40).watcher(watcher), rows).map(parts));
    for rule in [som::Rule::Batch, som::Rule::Online] {
        let method = Som::default().sides(vec![6, 5]).rule(rule);
        let parts = |map: som::Map| (map.row_table(), map.placement.quantisation_error());
        assert_resumes(15_000, &|watcher| job.self_organize(&method.clone().watcher(watcher), rows).map(parts));
    }
}

#[test]
fn a_run_that_is_killed_again_and_again_gives_the_same_bytes() {
    const RUN: &str = "localmap blobs.csv -o map.csv --checkpoint work --checkpoint-every 0";
    let scratch = Scratch::new();
    let started = Instant::now();
    scratch.succeed(&RUN.replace("map.csv", "expected.csv").replace("work", "other"));
    for tenths in [1, 2, 2, 3, 2, 1] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_planiform"));
        command.args(RUN.split(' ')).current_dir(scratch.path("")).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        std::thread::sleep(started.elapsed().min(Duration::from_millis(300)) * tenths / 10);
        child.kill().unwrap();
        child.wait().unwrap();
    }
    scratch.succeed(&format!("{RUN} --threads 3"));
    assert_eq!(scratch.read("map.csv"), scratch.read("expected.csv"));
}

#[test]
fn a_checkpoint_serves_only_its_own_fit() {
    let scratch = Scratch::new();
    let expected = scratch.succeed("tsne blobs.csv").out;
    assert_eq!(scratch.succeed("tsne blobs.csv --checkpoint work").out, expected);
    let (kept, again) = (scratch.read("work"), scratch.succeed("tsne blobs.csv --checkpoint work --plot map.png -v"));
    assert!(again.out == expected && again.err.contains("those in the checkpoint"), "{}", again.err);
    assert!(again.err.contains("going on from step") && !again.err.contains("neighbours:"), "{}", again.err);

    scratch.write("start.csv", &expected);
    for other in ["tsne --seed 1", "tsne --perplexity 29", "tsne --pca 3", "tsne --init start.csv", "umap", "som"] {
        scratch.refuse(&format!("{other} blobs.csv --checkpoint work"), 1, &["work", "other options"]);
    }
    scratch.write("edited.csv", String::from_utf8(scratch.read("blobs.csv")).unwrap().replacen("8.0000", "8.0001", 1));
    for other in ["edited.csv", "blobs.csv --first 239", "blobs.csv --scale robust", "blobs.csv --fit-sample 200"] {
        scratch.refuse(&format!("tsne {other} --checkpoint work"), 1, &["work", "other input"]);
    }
    scratch.refuse("tsne blobs.csv --checkpoint start.csv", 1, &["start.csv", "no checkpoint"]);
    scratch.refuse("tsne blobs.csv --checkpoint blobs.csv", 1, &["also an input"]);
    scratch.refuse("tsne blobs.csv --checkpoint new --perplexity 500", 1, &["perplexity"]);
    let lock = std::fs::File::open(scratch.path("work")).unwrap();
    lock.lock().unwrap();
    scratch.refuse("tsne blobs.csv --checkpoint work", 1, &["another run"]);
    assert_eq!((scratch.read("work"), scratch.read("start.csv")), (kept, expected.into_bytes()));
}

#[test]
fn a_damaged_record_is_made_again() {
    const RUN: &str = "umap blobs.csv --epochs 9 --checkpoint work --checkpoint-every 0";
    let scratch = Scratch::new();
    let (expected, whole) = (scratch.succeed(RUN).out, scratch.read("work"));
    for at in (40..330).step_by(41).chain((330..whole.len()).step_by(whole.len() / 8)) {
        let mut changed = whole.clone();
        changed[at] ^= 0x40;
        for damaged in [&changed, &whole[..at.max(330)]] {
            scratch.write("work", damaged);
            assert_eq!(scratch.succeed(RUN).out, expected, "at {at}");
        }
    }
    scratch.write("work", &whole[..100]);
    scratch.refuse(RUN, 1, &["cut short"]);
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_an_error_that_leaves_earlier_files_whole() {
    const RUN: &str = "umap blobs.csv --epochs 9 -o map.csv --checkpoint work --checkpoint-every 0";
    let scratch = Scratch::new();
    let within = |bytes: usize, arguments: &str| {
        let (script, binary) =
            (format!("trap '' XFSZ; ulimit -f {}; exec \"$@\"", bytes / 512), env!("CARGO_BIN_EXE_planiform"));
        let mut command = Command::new("sh");
        command.args(["-c", &script, "sh", binary]).args(arguments.split(' ')).current_dir(scratch.path(""));
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{arguments}");
        String::from_utf8(output.stderr).unwrap()
    };
    scratch.succeed(RUN);
    let (expected, length) = (scratch.read("map.csv"), scratch.read("work").len());
    std::fs::remove_file(scratch.path("work")).unwrap();
    // No room for the head, for the graph, and for the second state.
    for room in [0, 1024, length - 512] {
        assert!(within(room, RUN).contains("work: the checkpoint cannot be written"));
        assert_eq!(scratch.read("map.csv"), expected);
    }
    assert!(scratch.succeed(RUN).err.contains("going on from step 1 of 9"));
    assert_eq!(scratch.read("map.csv"), expected);

    for name in ["earlier.csv", "earlier.parquet", "earlier.npy"] {
        scratch.write(name, "kept");
        let before = scratch.listing();
        assert!(within(1024, &format!("pca blobs.csv -o {name}")).contains(name));
        assert_eq!((scratch.read(name), scratch.listing()), (b"kept".to_vec(), before));
    }
}
