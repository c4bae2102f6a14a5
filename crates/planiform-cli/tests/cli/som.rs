//! `planiform som`.

use crate::Scratch;

impl Scratch {
    /// A text file's lines, each split at `separator`.
    fn cells(&self, name: &str, separator: char) -> Vec<Vec<String>> {
        let text = String::from_utf8(self.read(name)).unwrap();
        text.lines().map(|line| line.split(separator).map(String::from).collect()).collect()
    }
}

fn number(cell: &str) -> f64 {
    cell.parse().unwrap()
}

#[test]
fn rows_units_and_the_codebook_agree() {
    let scratch = Scratch::new();
    let outcome = scratch
        .succeed("som blobs.csv --scale none --grid 6x4 --clusters 3 -o rows.csv --units units.csv --codebook c.npy");
    let (input, rows, units) =
        (scratch.numbers("blobs.csv"), scratch.cells("rows.csv", ','), scratch.cells("units.csv", ','));
    assert_eq!(rows[0], ["x", "y", "distance", "cluster", "kind"]);
    assert_eq!(units[0], ["x", "y", "hits", "height", "cluster"]);
    let (codebook, mut hits, mut total) = (scratch.numbers("c.npy"), [0.0; 24], 0.0);
    for (index, row) in rows[1..].iter().enumerate() {
        let distance = |unit: usize| (&input.row(index) - &codebook.row(unit)).mapv(|gap| gap * gap).sum().sqrt();
        let unit = (number(&row[0]) + 6.0 * number(&row[1])) as usize;
        assert!((0..24).all(|other| distance(unit) <= distance(other) + 1e-5));
        assert!((distance(unit) - number(&row[2])).abs() < 1e-5);
        assert_eq!((&row[..2], &row[3]), (&units[unit + 1][..2], &units[unit + 1][4]));
        assert_eq!(row[3..], rows[1 + index % 3][3..]);
        hits[unit] += 1.0;
        total += distance(unit);
    }
    assert!(units[1..].iter().map(|unit| number(&unit[2])).eq(hits));
    assert!(outcome.err.contains(&format!("6x4 units, quantisation error {:.4}", total / 240.0)), "{}", outcome.err);

    scratch.succeed("som blobs.csv --scale none --grid 6x4 --clusters 3 -o rows.npy --distances distances.npy");
    let (places, distances) = (scratch.numbers("rows.npy"), scratch.numbers("distances.npy"));
    assert_eq!((places.dim(), distances.dim()), ((240, 2), (240, 2)));
    assert_eq!((places[[9, 1]], distances[[9, 1]]), (number(&rows[10][1]), number(&rows[10][3])));
}

#[test]
fn the_clusters_counts_and_centres_agree_with_the_rows() {
    let scratch = Scratch::new();
    scratch.write("more.csv", "a,b,c,d,e,kind\n,,,,,ant\n8,0,0,0,0,ant\n8,0,0,0,1,ant\n0,8,0,0,0,bee\n");
    let options = "--scale standard --grid 6x4 --final-radius 0.2 --clusters 3 --counts n.csv --centres c.csv";
    scratch.succeed(&format!("som more.csv blobs.csv --label source {options} -o rows.csv"));
    let counts = Vec::from_iter(scratch.cells("n.csv", ',').iter().map(|line| line.join(" ")));
    assert_eq!(counts, ["source rows cluster0 cluster1 cluster2", "more.csv 3 2 1 0", "blobs.csv 240 80 80 80"]);
    let centres = scratch.cells("c.csv", ',');
    assert_eq!(centres[0], ["a", "b", "c", "d", "e", "cluster"]);
    for (cluster, line) in centres[1..].iter().enumerate() {
        let error = |column: usize| number(&line[column]) - 8.0 * f64::from(column == cluster);
        assert!((0..5).all(|column| error(column).abs() < 0.3) && number(&line[5]) == cluster as f64, "{line:?}");
    }
    scratch.refuse("som blobs.csv --clusters 2 --counts n.npy", 1, &[".csv or .tsv"]);
}

#[test]
fn empty_cells_are_skipped_and_an_empty_row_keeps_its_place() {
    let scratch = Scratch::new();
    // Filled with the median, the last row would be far from both groups.
    let rows = "0.5,0.5,p\n".repeat(30) + &"9.5,9.5,q\n".repeat(10);
    scratch.write("gaps.csv", format!("a,b,kind\n,,none\n{rows}9.5,,q\n"));
    scratch.succeed("som gaps.csv --scale none --grid 2 --final-radius 0.1 -o rows.csv --codebook map.wts");
    let rows = scratch.cells("rows.csv", ',');
    assert_eq!((rows.len(), &rows[1]), (43, &["", "", "none"].map(String::from).to_vec()));
    assert_eq!((&rows[42][0], number(&rows[42][1])), (&rows[41][0], 0.0));
    let best_units = scratch.cells("map.bm", ' ');
    assert_eq!((best_units[1][0].as_str(), best_units[2][0].as_str(), best_units.len()), ("%41", "1", 43));
}

#[test]
fn every_codebook_format_holds_the_same_weights_in_the_inputs_units() {
    let scratch = Scratch::new();
    for name in ["c.npy", "c.csv", "c.cod", "c.wts"] {
        scratch.succeed(&format!("som blobs.csv --scale standard --grid 5x3 --lattice hexagonal --codebook {name}"));
    }
    let weights = scratch.numbers("c.npy");
    assert!(weights.column(0).iter().any(|&weight| weight > 7.0));
    for (name, separator, header) in
        [("c.csv", ',', "a,b,c,d,e"), ("c.cod", ' ', "5 hexa 5 3 gaussian"), ("c.wts", ' ', "%3 5\n%5")]
    {
        assert!(scratch.read(name).starts_with(format!("{header}\n").as_bytes()), "{name}");
        let cells = scratch.cells(name, separator)[header.lines().count()..].concat();
        assert!(cells.iter().map(|cell| number(cell) as f32).eq(weights.iter().map(|&weight| weight as f32)), "{name}");
    }
    assert_eq!(scratch.cells("c.umx", ' ').iter().map(Vec::len).collect::<Vec<_>>(), [2, 5, 5, 5]);
}

#[test]
fn every_file_has_the_same_bytes_at_any_thread_count() {
    let scratch = Scratch::new();
    for options in ["--grid 8x6 --lattice hexagonal --toroidal", "--dims 3 --rule online --init sample --metric cosine"]
    {
        let files = |threads: usize| {
            let pictures = "--plot u.png --plot-hits h.png --plot-clusters c.png --plot-planes p.png";
            scratch.succeed(&format!("som blobs.csv {options} --clusters 3 --threads {threads} -o r.csv {pictures}"));
            ["r.csv", "u.png", "h.png", "c.png", "p.png"].map(|name| scratch.read(name))
        };
        let alone = files(1);
        assert!(alone == files(3) && alone[1..].iter().all(|picture| picture.starts_with(b"\x89PNG")));
    }
}

#[test]
fn what_cannot_work_is_refused_and_nothing_is_written() {
    let scratch = Scratch::new();
    scratch.write("input.bm", scratch.read("blobs.csv"));
    let cases: [(&str, i32, &[&str]); 10] = [
        ("--grid 0x4", 1, &["0x4", "at least 1"]),
        ("--grid 2x2x2x2", 1, &["4 dimensions"]),
        ("--grid 99999x99999", 1, &["limit is 1000000"]),
        ("--grid 4x5 --lattice hexagonal --toroidal", 1, &["even number"]),
        ("--grid 3by3", 2, &["32x32"]),
        ("--grid 900x900 --max-memory 100MB", 1, &["MB", "smaller grid"]),
        ("--grid 2x2 --clusters 5", 1, &["5 clusters", "4 units"]),
        ("--grid 2x2x2 --codebook c.cod", 1, &["3 dimensions"]),
        ("--codebook c.txt", 1, &[".cod or .wts"]),
        ("--plot-clusters c.png", 2, &["--clusters"]),
    ];
    for (options, code, words) in cases {
        scratch.refuse(&format!("som blobs.csv -o rows.csv {options}"), code, words);
    }
    scratch.refuse("som input.bm --codebook input.wts", 1, &["input.bm", "also an input"]);
}
