//! Stratified holdout.

use std::cmp::Reverse;

use rand::seq::SliceRandom;

use super::groups::contents;
use crate::random::{Generator, Stream};
use crate::training::Training;

/// Says of each group whether it is held out. Every class keeps a sample to train on.
pub fn held_out_groups(samples: &Training, count: usize, stream: Stream) -> Vec<bool> {
    let mut random = stream.generator();
    let sizes = samples.class_sizes();
    let quotas = quotas(&sizes, count, &mut random);
    let contents = contents(samples);
    let mut order: Vec<usize> = (0..contents.len()).collect();
    order.shuffle(&mut random);

    let mut taken = vec![0; sizes.len()];
    let mut held_out = vec![false; contents.len()];
    for group in order {
        let parts = || contents[group].iter().copied();
        let gap = |with_group: usize| -> usize {
            parts().map(|(class, n)| quotas[class].abs_diff(taken[class] + n * with_group)).sum()
        };
        let is_first = parts().any(|(class, _)| taken[class] == 0 && quotas[class] > 0);
        let leaves_some = parts().all(|(class, n)| taken[class] + n < sizes[class]);
        if leaves_some && (is_first || gap(1) < gap(0)) {
            held_out[group] = true;
            parts().for_each(|(class, n)| taken[class] += n);
        }
    }
    held_out
}

/// Shares `count` among the classes by their `sizes`. Each gets one if there are enough to go
/// round, and none gets all of its samples.
fn quotas(sizes: &[usize], count: usize, random: &mut Generator) -> Vec<usize> {
    let total: usize = sizes.iter().sum();
    let mut classes: Vec<usize> = (0..sizes.len()).collect();
    classes.shuffle(random);
    let mut quotas = vec![0; sizes.len()];
    for _ in 0..count {
        let claim = |&&class: &&usize| {
            let owed = (count * sizes[class]) as i64 - (quotas[class] * total) as i64;
            (quotas[class] > 0, Reverse(owed))
        };
        let open = classes.iter().filter(|&&class| quotas[class] + 1 < sizes[class]);
        let Some(&class) = open.min_by_key(claim) else { break };
        quotas[class] += 1;
    }
    quotas
}
