//! Prints the seconds that one method or command takes through the crates, for `cargo xtask bench --sweep`.
//!
//! Its arguments are a method, a file, a metric, and the map's dimensions or the side of a SOM's grid. `score` and
//! `plot` take the first two columns for a map, and `transform` reads the `.model` beside the file.

use std::error::Error;
use std::fs::File;
use std::io::{BufReader, Write};
use std::path::Path;
use std::time::Instant;

use ndarray::Axis;
use planiform::{
    Compare, Dataset, Drawing, Job, Mds, Metric, Model, Origin, Pacmap, Pca, PictureFormat, Preparation, Review,
    Scorer, Search, Som, Trimap, Tsne, Umap, Watcher,
};

const NEIGHBOURS: usize = 90;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [method, path, metric, size] = &arguments[..] else { return Err("give METHOD FILE METRIC SIZE".into()) };
    let metrics = [Metric::Euclidean, Metric::Cosine, Metric::Correlation, Metric::Manhattan];
    let metric = metrics.into_iter().find(|known| format!("{known:?}").eq_ignore_ascii_case(metric));
    let (metric, size, job) = (metric.ok_or("there is no such metric")?, size.parse()?, Job::default());
    let features = planiform_io::read_table(&[path.into()], &Default::default())?.features;

    let start = Instant::now();
    if method == "pca" {
        job.components_of(&Pca::default().dims(size), &features)?;
    } else if method == "transform" {
        let model = Model::read(BufReader::new(File::open(Path::new(path).with_extension("model"))?))?;
        model.transform(features, &Watcher::default())?;
    } else {
        let rows = Preparation::default().fit(features, Origin::Array)?.1.features.into_dense().into_f32();
        let rows = rows.view();
        let review = |dataset| Review::new(dataset, rows.split_at(Axis(1), 2).0, Scorer::default());
        let (png, drawing) = (PictureFormat::Png, Drawing::default());
        match method.as_str() {
            "score" => drop(review(Dataset::of(rows))?.scorecard()?),
            "plot" => drop(review(Dataset::default())?.render(png, drawing)?),
            "compare" => drop(Compare::default().run(&job, Dataset::of(rows))?.render(png, drawing)?),
            "mds" => drop(job.fit(&Mds::default().metric(metric), rows)?),
            "tsne" => drop(job.fit(&Tsne::default().dims(size).metric(metric), rows)?),
            "pacmap" => drop(job.fit(&Pacmap::default().dims(size).metric(metric), rows)?),
            "localmap" => drop(job.fit(&Pacmap::default().dims(size).local(true), rows)?),
            "umap" => drop(job.fit(&Umap::default().dims(size).metric(metric), rows)?),
            "trimap" => drop(job.fit(&Trimap::default().dims(size), rows)?),
            "som" => drop(job.self_organize(&Som::default().sides(vec![size; 2]), rows)?),
            "knn" => drop(job.graph(NEIGHBOURS, &Search::default().metric(metric), rows)?.to_rows()?),
            _ => return Err("there is no such method".into()),
        }
    }
    Ok(writeln!(std::io::stdout(), "{}", start.elapsed().as_secs_f64())?)
}
