//! Prints the seconds that one fit takes through the crates, for `cargo xtask bench --sweep`.
//!
//! Its arguments are a method, a file, a metric, and the map's dimensions or the side of a SOM's grid.

use std::error::Error;
use std::io::Write;
use std::time::Instant;

use planiform::{Job, Metric, Origin, Pacmap, Pca, Preparation, Search, Som, Trimap, Tsne, Umap};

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
    } else {
        let rows = Preparation::default().fit(features, Origin::Array)?.1.features.into_dense().into_f32();
        let rows = rows.view();
        match method.as_str() {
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
