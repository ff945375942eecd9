//! The flags that describe a study, laid over a study file if there is one.

use std::path::{PathBuf, absolute};

use anyhow::{Result, bail, ensure};
use genequorum_shared::method::{Method, Protocol};
use genequorum_shared::settings::Settings;
use toml::{Table, Value};

use super::request::{Copies, DatasetRequest, Design, Request, Sweep};
use super::study_file;
use crate::input::InputOptions;
use crate::text::{listed, quoted};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "The study")]
pub struct StudyFlags {
    /// Expression tables, or one study file whose values these flags override
    #[arg(required = true, value_name = "DATA|STUDY.toml", help_heading = None)]
    inputs: Vec<PathBuf>,

    /// The folder that holds a study file's data [default: the study file's own]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,

    /// Run only these of a study file's datasets
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    datasets: Vec<String>,

    #[arg(long, value_name = "M,...", value_delimiter = ',', alias = "methods", help = methods_help())]
    method: Vec<Method>,

    /// `honest`, or the optimistic `paper`, or both [default: honest]
    #[arg(long, value_name = "P,...", value_delimiter = ',', alias = "protocols")]
    protocol: Vec<Protocol>,

    /// Change a setting, such as ensemble.members=30
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment, long_help = settings_help())]
    set: Vec<(String, String)>,

    /// Run each of these values of a setting; several sweeps run every combination
    #[arg(long, value_name = "KEY=A,B,...", value_parser = assignment)]
    sweep: Vec<(String, String)>,

    /// Times to split the samples afresh [default: 30]
    #[arg(long, value_name = "N")]
    repeats: Option<u32>,

    #[command(flatten)]
    design: Design,

    /// Samples that are copies of one another [default: group]
    #[arg(long, value_enum)]
    copies: Option<Copies>,

    /// Times to run it all again on shuffled classes, for a p-value [default: 0]
    #[arg(long, value_name = "N")]
    permutations: Option<u32>,

    /// One seed gives one result, on any machine [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    #[command(flatten)]
    input: InputOptions,
}

fn methods_help() -> String {
    let default: Vec<_> = Method::DEFAULT.iter().map(|method| method.name()).collect();
    format!("Any of {} [default: {}]", Method::NAMES.join(", "), default.join(","))
}

fn settings_help() -> String {
    let line = |(key, value)| format!("\n  {key}={value}");
    let defaults: String = Settings::default().entries().into_iter().map(line).collect();
    format!("Change a setting. The defaults are:{defaults}")
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("it must be KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

impl StudyFlags {
    /// What was asked for, with absolute paths.
    pub fn request(mut self) -> Result<Request> {
        let mut request = self.base()?;
        self.select_datasets(&mut request)?;
        for file in self.input.files_mut().chain(&mut self.design.split) {
            *file = absolute(&*file)?;
        }
        for dataset in &mut request.datasets {
            ensure!(
                dataset.file.exists() || !study_file::is_study_file(&self.inputs[0]),
                "there is no {}; --data names the folder that holds the study's data",
                dataset.file.display()
            );
            self.override_dataset(dataset)?;
        }
        request.seed = self.seed.or(request.seed);
        request.permutations = self.permutations.or(request.permutations);
        request.methods = Some(self.method.clone()).filter(|m| !m.is_empty()).or(request.methods);
        request.protocols =
            Some(self.protocol.clone()).filter(|p| !p.is_empty()).or(request.protocols);
        self.override_settings(&mut request)?;
        Ok(request)
    }

    fn base(&self) -> Result<Request> {
        match &self.inputs[..] {
            [path] if study_file::is_study_file(path) => {
                study_file::read(path, self.data.as_deref())
            }
            paths if paths.iter().any(|path| study_file::is_study_file(path)) => {
                bail!(
                    "a study file names its own datasets, so give it alone; --data says where they are"
                )
            }
            paths => {
                let dataset = |path: &PathBuf| {
                    let file = absolute(self.data.clone().unwrap_or_default().join(path))?;
                    Ok(DatasetRequest { file, ..Default::default() })
                };
                let datasets = paths.iter().map(dataset).collect::<Result<_>>()?;
                Ok(Request { datasets, ..Default::default() })
            }
        }
    }

    fn select_datasets(&self, request: &mut Request) -> Result<()> {
        let names: Vec<_> = request.datasets.iter().map(DatasetRequest::name).collect();
        if let Some(name) = self.datasets.iter().find(|name| !names.contains(name)) {
            bail!("--datasets names {}, but the study has {}", quoted(name), listed(&names));
        }
        request.datasets.retain(|d| self.datasets.is_empty() || self.datasets.contains(&d.name()));
        Ok(())
    }

    fn override_dataset(&self, dataset: &mut DatasetRequest) -> Result<()> {
        if self.input != InputOptions::default() {
            let (mut merged, flags) =
                (Table::try_from(&dataset.input)?, Table::try_from(&self.input)?);
            // A file that a flag replaces is not held to the study file's hash.
            dataset.blake3.retain(|key, _| !flags.contains_key(key));
            merged.extend(flags);
            dataset.input = merged.try_into()?;
        }
        if self.design.given() > 0 {
            dataset.design = self.design.clone();
            dataset.blake3.remove("split");
        }
        dataset.repeats = self.repeats.or(dataset.repeats);
        dataset.copies = self.copies.or(dataset.copies);
        Ok(())
    }

    fn override_settings(&self, request: &mut Request) -> Result<()> {
        for (key, value) in &self.set {
            ensure!(
                self.sweep.iter().all(|(swept, _)| swept != key),
                "{key} is both set and swept"
            );
            request.settings.insert(key.clone(), value.as_str().into());
            request.datasets.iter_mut().for_each(|dataset| drop(dataset.settings.remove(key)));
            request.sweeps.iter_mut().for_each(|sweep| drop(sweep.settings.remove(key)));
        }
        let mut settings = Table::new();
        for (key, values) in &self.sweep {
            let values = Value::from(values.split(',').collect::<Vec<_>>());
            ensure!(settings.insert(key.clone(), values).is_none(), "{key} is swept twice");
        }
        if !settings.is_empty() {
            request.sweeps = vec![Sweep { methods: None, settings }];
        }
        Ok(())
    }
}
