//! What a study says as it runs.

use std::process::Stdio;

use super::*;

#[test]
fn the_json_log_gives_the_summarys_figures_and_ends_with_all_fits_done() {
    let scratch = toy();
    let study = "run toy.csv --method relieff --set filter.genes=9 --protocol honest,paper";
    let lines = events(&scratch, &format!("{study} --repeats 3 --threads 2 --out out"));
    let rows = scratch.rows("out/summary.csv");
    assert_eq!(rows.len(), 2);
    for row in rows {
        let result = lines.iter().find(|line| line["protocol"] == row["protocol"]).unwrap();
        let accuracy: f64 = row["accuracy"].parse().unwrap();
        assert!((result["accuracy"].as_f64().unwrap() - accuracy).abs() < 1e-4);
        let is_labelled = result["message"].as_str().unwrap().contains("optimistic");
        assert_eq!(is_labelled, row["protocol"] == "paper");
    }
    let progress = lines.iter().rfind(|line| line["event"] == "progress").unwrap();
    assert_eq!(["done", "total", "cores"].map(|key| progress[key].as_u64().unwrap()), [60, 60, 2]);

    let (_, log) = scratch.expect(2, "--log-format json run absent.csv --out out");
    assert_eq!(serde_json::from_str::<Value>(&log).unwrap()["level"], "ERROR");
}

#[test]
fn the_folder_keeps_a_log_of_the_transform_and_the_dropped_genes() {
    let scratch = toy();
    scratch.write("toy.csv", with_column(&scratch.read("toy.csv"), "flat", |_| "14.62".to_owned()));
    let (table, log) = scratch.expect(0, "run toy.csv --method svm --repeats 1 --out out");
    assert_mentions(&log, &["data.transform=none", "dropped 1 gene", "10 of 10 fits done"]);
    assert_eq!(scratch.read("out/genequorum.log"), log);
    assert_mentions(&table, &["svm"]);
}

#[test]
fn closed_pipes_do_not_stop_a_study() {
    let scratch = toy();
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    let mut command = scratch.command("run toy.csv --method svm --repeats 1 --out out");
    assert!(command.stdout(closed()).stderr(closed()).status().unwrap().success());
    assert_eq!(scratch.rows("out/summary.csv").len(), 1);
}
