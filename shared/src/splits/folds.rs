//! Stratified k-fold.

use rand::seq::SliceRandom;

use super::groups::{contents, group_count};
use crate::random::Stream;
use crate::training::Training;

/// Deals the samples into `folds` folds of about equal class counts, and returns each one's fold.
///
/// A group stays in one fold. With fewer groups than folds, the last folds are empty.
pub fn stratified_folds(samples: &Training, folds: usize, stream: Stream) -> Vec<u32> {
    let mut order: Vec<usize> = (0..group_count(samples)).collect();
    order.shuffle(&mut stream.generator());
    if order.len() < samples.samples() {
        let fold_of = place_groups(samples, folds, order);
        return samples.groups.iter().map(|&group| fold_of[group as usize]).collect();
    }
    order.sort_by_key(|&position| samples.labels[position]);
    let mut fold_of = vec![0; order.len()];
    for (turn, position) in order.into_iter().enumerate() {
        fold_of[position] = (turn % folds) as u32;
    }
    fold_of
}

/// Puts each group in turn where its classes are scarcest, and among such folds in the smallest.
fn place_groups(samples: &Training, folds: usize, mut order: Vec<usize>) -> Vec<u32> {
    let contents = contents(samples);
    let class_sizes = samples.class_sizes();
    let size = |group: usize| contents[group].iter().map(|&(_, count)| count).sum::<usize>();
    // Only groups that overfill a fold go first. Sorting all by size would make repeats alike.
    order.sort_by_key(|&group| size(group) * folds <= samples.samples());

    let mut class_counts = vec![0; folds * samples.classes];
    let mut fold_sizes = vec![0; folds];
    let mut fold_of = vec![0; order.len()];
    for group in order {
        // The growth in the sum of squares of the fold's shares of each class, up to a constant.
        let crowding = |fold: usize| {
            let term = |&(class, count): &(usize, usize)| {
                let held = class_counts[fold * samples.classes + class];
                (held * count) as f64 / (class_sizes[class] * class_sizes[class]) as f64
            };
            contents[group].iter().map(term).sum::<f64>()
        };
        let choices = (0..folds).map(|fold| (crowding(fold), fold_sizes[fold], fold));
        let (.., fold) = choices
            .min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
            .expect("there is a fold");
        for &(class, count) in &contents[group] {
            class_counts[fold * samples.classes + class] += count;
            fold_sizes[fold] += count;
        }
        fold_of[group] = fold as u32;
    }
    fold_of
}
