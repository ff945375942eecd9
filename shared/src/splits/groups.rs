//! Samples that must stay together.

use crate::data::Label;
use crate::training::Training;

pub fn group_count(samples: &Training) -> usize {
    samples.groups.iter().max().map_or(0, |&last| last as usize + 1)
}

/// For each class, the number of groups that hold any of its samples.
pub fn groups_per_class(samples: &Training) -> Vec<usize> {
    let mut counts = vec![0; samples.classes];
    contents(samples).iter().flatten().for_each(|&(class, _)| counts[class] += 1);
    counts
}

/// For each group, the classes that it holds and its number of samples in each.
pub(super) fn contents(samples: &Training) -> Vec<Vec<(usize, usize)>> {
    let mut labels: Vec<Vec<Label>> = vec![Vec::new(); group_count(samples)];
    for (&group, &label) in samples.groups.iter().zip(&samples.labels) {
        labels[group as usize].push(label);
    }
    let tally = |mut labels: Vec<Label>| {
        labels.sort_unstable();
        labels.chunk_by(|a, b| a == b).map(|run| (usize::from(run[0]), run.len())).collect()
    };
    labels.into_iter().map(tally).collect()
}

/// Merges the `groups` that any of `sets` of samples reaches into. A merged group keeps the least
/// of its numbers.
pub fn join_groups(groups: &[u32], sets: &[Vec<u32>]) -> Vec<u32> {
    let mut forest = Forest::new(groups.iter().max().map_or(0, |&last| last as usize + 1));
    for pair in sets.iter().flat_map(|set| set.windows(2)) {
        forest.join(groups[pair[0] as usize], groups[pair[1] as usize]);
    }
    groups.iter().map(|&group| forest.root(group)).collect()
}

/// Disjoint sets, each named by its least member.
pub(super) struct Forest(Vec<u32>);

impl Forest {
    pub fn new(members: usize) -> Self {
        Self((0..members as u32).collect())
    }

    pub fn root(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            let grandparent = self.0[self.0[member as usize] as usize];
            self.0[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b) as usize] = a.min(b);
    }
}
