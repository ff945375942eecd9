//! Binary teaching-learning-based optimisation (Rao, Savsani and Vakharia 2011), as Chen et al.
//! (2015) use it to choose an ensemble's members.

use rand::{Rng, RngExt};

use super::{Found, fittest, random_bits, set_bits};
use crate::evaluation::{Search, Trace};
use crate::random::{Generator, Stream};
use crate::settings::Settings;

/// What TLBO maximises.
pub trait Objective {
    /// The length of a bit vector.
    fn items(&self) -> usize;
    /// No fitness exceeds this, so a learner that has reached it needs no more proposals scored.
    fn ceiling(&self) -> f64;
    fn fitness(&mut self, bits: &[u64]) -> f64;
}

struct Class {
    words: usize,
    learners: Vec<u64>,
    fitness: Vec<f64>,
    /// All proposals of a phase come from the learners as that phase began.
    proposals: Vec<u64>,
    random: Generator,
}

impl Class {
    fn learner(&self, index: usize) -> &[u64] {
        &self.learners[index * self.words..][..self.words]
    }

    /// Every learner adds r · (teacher − TF · mean), and keeps the bits that exceed one half.
    fn teach(&mut self, holders: &[u32]) {
        let teacher = fittest(self.fitness.iter().copied());
        let factor = f32::from(1 + self.random.random_range(0..2_u8)) / self.fitness.len() as f32;
        for (word, holders) in holders.chunks(64).enumerate() {
            let taught = self.learner(teacher)[word];
            let (mut raised, mut lowered) = (0, 0);
            for (bit, &holders) in holders.iter().enumerate() {
                let gap = (taught >> bit & 1) as f32 - factor * holders as f32;
                let step = self.random.random::<f32>() * gap;
                raised |= u64::from(step > 0.5) << bit;
                lowered |= u64::from(step <= -0.5) << bit;
            }
            for index in (word..self.learners.len()).step_by(self.words) {
                self.proposals[index] = self.learners[index] & !lowered | raised;
            }
        }
    }

    /// Moving away from a worse partner changes no bit. Moving toward any other by a uniform r
    /// takes each of its differing bits with probability one half.
    fn learn(&mut self) {
        let count = self.fitness.len();
        for own in 0..count {
            let drawn = self.random.random_range(0..count as u32 - 1) as usize;
            let partner = drawn + usize::from(drawn >= own);
            let moves = u64::from(self.fitness[own] <= self.fitness[partner]).wrapping_neg();
            for word in 0..self.words {
                let (mine, theirs) = (self.learner(own)[word], self.learner(partner)[word]);
                let taken = (mine ^ theirs) & self.random.next_u64() & moves;
                self.proposals[own * self.words + word] = mine ^ taken;
            }
        }
    }

    /// Keeps each proposal that is strictly fitter, and `holders` in step.
    fn judge(&mut self, objective: &mut impl Objective, holders: &mut [u32]) {
        let learners = self.learners.chunks_mut(self.words).zip(&mut self.fitness);
        for ((learner, fitness), proposal) in learners.zip(self.proposals.chunks(self.words)) {
            if *fitness >= objective.ceiling() || learner.iter().eq(proposal) {
                continue;
            }
            let proposed = objective.fitness(proposal);
            if proposed > *fitness {
                set_bits(learner).for_each(|bit| holders[bit as usize] -= 1);
                set_bits(proposal).for_each(|bit| holders[bit as usize] += 1);
                learner.copy_from_slice(proposal);
                *fitness = proposed;
            }
        }
    }
}

/// Runs `tlbo.generations` of `tlbo.learners`. Ties go to the earlier learner.
pub fn search(objective: &mut impl Objective, settings: &Settings, stream: Stream) -> Found {
    let (items, mut random) = (objective.items(), stream.generator());
    let words = items.div_ceil(64);
    let learners: Vec<u64> =
        (0..settings.learners()).flat_map(|_| random_bits(items, &mut random)).collect();
    let fitness = learners.chunks(words).map(|bits| objective.fitness(bits)).collect();
    let mut holders = vec![0; items];
    learners.chunks(words).flat_map(set_bits).for_each(|bit| holders[bit as usize] += 1);
    let mut class = Class { words, proposals: learners.clone(), learners, fitness, random };

    let mut trace =
        Trace { search: Search::Tlbo, generations: settings.generations(), gains: Vec::new() };
    let mut best = f64::NEG_INFINITY;
    for generation in 0..=settings.generations() {
        if generation > 0 {
            class.teach(&holders);
            class.judge(objective, &mut holders);
            class.learn();
            class.judge(objective, &mut holders);
        }
        let now = class.fitness[fittest(class.fitness.iter().copied())];
        if now > best {
            best = now;
            trace.gains.push((generation, now as f32));
        }
        if class.fitness.iter().all(|&fitness| fitness >= objective.ceiling()) {
            break;
        }
    }
    Found::new(class.learner(fittest(class.fitness.iter().copied())), best, trace)
}
