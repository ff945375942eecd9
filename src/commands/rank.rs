//! `genequorum rank`: the filters' rankings of the genes, with no classifier.

use std::path::PathBuf;

use anyhow::anyhow;
use genequorum_shared::data::{Dataset, Expression};
use genequorum_shared::filters::rank_table;
use genequorum_shared::settings::Settings;
use genequorum_shared::training::Training;
use genequorum_shared::transform::Transform;
use tracing::info;

use crate::failure::Failure;
use crate::input::{self, InputError, InputOptions};
use crate::text::{self, counted, csv_cell, quoted};
use crate::threads;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The expression data, in any of the formats that are read
    data: PathBuf,

    /// Change data.transform, efs.aggregate, relieff.neighbours, mrmr.form or mrmr.depth
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,

    /// The most threads to compute on [default: the CPUs allotted]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,

    #[command(flatten)]
    input: InputOptions,
}

impl Args {
    fn settings(&self) -> anyhow::Result<Settings> {
        let mut settings = Settings::default();
        for assignment in &self.set {
            let (key, value) = (assignment.split_once('='))
                .ok_or_else(|| anyhow!("--set {} is not KEY=VALUE", quoted(assignment)))?;
            settings.set(key.trim(), value)?;
        }
        Ok(settings)
    }

    pub fn run(self) -> Result<(), Failure> {
        let settings = self.settings().map_err(Failure::Usage)?;
        threads::init(self.threads)?;
        let (Dataset { metadata, mut values }, reading) =
            input::read_dataset(&self.data, &self.input)?;
        reading.log();
        let blame = InputError::of(&self.data);
        let classes = &metadata.classes;
        if let [only] = &classes.names[..] {
            return Err(blame(anyhow!(
                "every sample is of class {}, and ranking needs two",
                quoted(only)
            ))
            .into());
        }
        let transform = settings.transform().fixed().unwrap_or_else(|| Transform::choose(&values));
        info!("The transform is {transform}.");
        (transform.apply(&mut values))
            .map_err(|value| blame(input::negative(value, &metadata.samples, &metadata.genes)))?;

        let training = Training::whole(&classes.codes, classes.names.len(), None);
        let ranked = rank_table(&Expression::new(values, transform), &training, &settings);
        if ranked.len() < metadata.genes.len() {
            let dropped = counted(metadata.genes.len() - ranked.len(), "gene");
            info!("Not ranked, as constant, blank or hardly expressed: {dropped}.");
        }
        Ok(text::print_csv(|table| {
            let symbol = metadata.symbols.as_ref().map(|_| "symbol");
            table.write_record(
                ["gene", "rank", "relieff", "mrmr", "correlation"].into_iter().chain(symbol),
            )?;
            for (rank, row) in (1..).zip(&ranked) {
                table.write_field(csv_cell(&metadata.genes[row.gene as usize]).as_bytes())?;
                for rank in [rank, row.relieff, row.mrmr, row.correlation] {
                    table.write_field(rank.to_string())?;
                }
                let symbols = metadata.symbols.iter();
                table.write_record(
                    symbols.map(|all| csv_cell(&all[row.gene as usize]).into_owned()),
                )?;
            }
            Ok(())
        })?)
    }
}
