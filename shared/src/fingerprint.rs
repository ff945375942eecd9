//! Whether two builds compute alike: the hash of a tiny built-in task of each kind.

use std::fmt::Debug;
use std::sync::{Arc, LazyLock};

use ndarray::Array2;
use rand::RngExt;

use crate::classifier::{Classifier, Combine, Kernel};
use crate::data::Expression;
use crate::random::Stream;
use crate::search::ibpso::Swarm;
use crate::search::tlbo;
use crate::search::vote_fitness::VoteAccuracy;
use crate::settings::{Aggregate, MrmrForm, Quality, Settings};
use crate::splits::{Shuffler, Splitting, stratified_folds};
use crate::task::{Filter, Outcome, QuorumSettings, Recipe, SubsetSearch, SvmSettings, Task, Work};
use crate::training::Training;
use crate::transform::Transform;

/// Raise this with any change to results that these tasks cannot see, such as a method's constants.
const REVISION: u32 = 1;
const SAMPLES: usize = 21;
const GENES: usize = 35;
const CLASSES: usize = 3;

/// Sixteen hexadecimal digits.
pub fn fingerprint() -> String {
    static FINGERPRINT: LazyLock<String> = LazyLock::new(compute);
    FINGERPRINT.clone()
}

fn compute() -> String {
    let stream = Stream::repeat(1, 2, 3).fold(4);
    let mut random = stream.generator();
    let mut values = Array2::from_shape_fn((SAMPLES, GENES), |(sample, gene)| {
        let signal = if gene % 7 == sample % CLASSES { 60.0 } else { 0.0 };
        if (sample + gene) % 29 == 0 { f32::NAN } else { 100.0 * random.random::<f32>() + signal }
    });
    Transform::LogCpm.apply(&mut values).expect("no value is negative");
    let data = Expression::new(values, Transform::LogCpm);
    let labels: Vec<_> = (0..SAMPLES).map(|sample| (sample % CLASSES) as u16).collect();
    let training = Arc::new(Training::new((2..SAMPLES as u32).collect(), &labels, CLASSES, None));

    let mut hasher = blake3::Hasher::new();
    // Debug output has every float in full.
    let mut note = |result: &dyn Debug| _ = hasher.update(format!("{result:?}").as_bytes());
    let mut run = |work| {
        let outcome = Task { data: data.hash(), training: training.clone(), work }.run(&data);
        note(&outcome);
        outcome
    };
    let genes: Vec<u32> = (0..GENES as u32).collect();
    let folds = stratified_folds(&training, 4, stream);
    let mut settings = Settings::default();
    for (key, value) in
        [("tlbo.generations", "5"), ("ibpso.particles", "3"), ("ibpso.iterations", "5")]
    {
        settings.set(key, value).expect("these settings exist");
    }
    let mut searches = Vec::new();

    for (form, aggregate) in
        [(MrmrForm::Difference, Aggregate::Gaussian), (MrmrForm::Quotient, Aggregate::Median)]
    {
        run(Work::Rank {
            filter: Filter::Ensemble { neighbours: 3, form, depth: 9, aggregate },
            keep: 30,
        });
    }
    let quorum = QuorumSettings { powers: 2, cost: 2.0, balanced: false };
    run(Work::Rank { filter: Filter::Panel { quorum, ridge: 0.1 }, keep: 6 });
    let work =
        Box::new(Work::Quorum { genes: vec![0, 1, 2], settings: quorum, folds: folds.clone() });
    run(Work::Narrowed { genes: vec![9, 1, 7, 4], work });
    let nmi = Recipe::Nmi { genes: genes.clone(), threshold: 0.001, balanced: true };
    for recipe in [nmi, Recipe::Bagging, Recipe::Forest, Recipe::Adaboost] {
        if let Outcome::Members(members) = run(Work::Members { recipe, members: 0..3, stream }) {
            let voters: Vec<_> =
                members.iter().map(|m| (m.weight, m.out_of_bag.as_slice())).collect();
            let mut accuracy = VoteAccuracy::new(&voters, &training.labels, CLASSES, true);
            searches.push(tlbo::search(&mut accuracy, &settings, stream));
            run(Work::Predict {
                classifier: Classifier { members, combine: Combine::Vote },
                rows: vec![0, 1],
            });
        }
    }
    for (kernel, quality) in
        [(Kernel::Linear, Quality::Accuracy), (Kernel::Rbf { gamma: 0.5 }, Quality::Margin)]
    {
        let svm = SvmSettings { kernel, cost: 2.0, balanced: false };
        if let Outcome::Members(members) = run(Work::Svm { genes: genes.clone(), svm }) {
            run(Work::Predict {
                classifier: Classifier { members, combine: Combine::Decisions },
                rows: vec![0, 1],
            });
        }
        run(Work::CrossValidate { genes: genes.clone(), svm, folds: folds.clone() });
        let (pool, folds) = (genes.clone(), folds.clone());
        let search = Arc::new(SubsetSearch { pool, folds, svm, quality, size_penalty: 0.1 });
        let mut swarm = Swarm::new(GENES, &settings, stream);
        while let Some(particles) = swarm.ask() {
            match run(Work::Particles { search: search.clone(), particles: particles.to_vec() }) {
                Outcome::Fitness { values, .. } => swarm.tell(&values),
                _ => break,
            }
        }
        searches.push(swarm.finish());
    }
    note(&(REVISION, searches));

    let groups: Vec<u32> = (0..SAMPLES as u32).map(|sample| sample * 2 / 3).collect();
    let grouped = Training::whole(&labels, CLASSES, Some(&groups));
    for splitting in [Splitting::Folds(3), Splitting::Holdout(6)] {
        let shuffled = Shuffler::new(grouped.clone(), None, &splitting).permutation(1, 2);
        note(&(splitting.draw(&shuffled, stream), shuffled));
    }
    hasher.finalize().to_hex()[..16].to_owned()
}
