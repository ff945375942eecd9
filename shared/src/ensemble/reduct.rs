//! Forward greedy search for the genes with the most neighbourhood mutual information (Hu et al.
//! 2011): NMI = −(1/n) Σ log2(|N(i)| |C(i)| / (n |N(i) ∩ C(i)|)).
//!
//! Under the maximum norm a neighbourhood is the intersection of one neighbourhood a gene, so all
//! of it is bitsets and counts of bits. Genes lie in the lanes.

use super::neighbours::{Bag, MOST_BYTES, Neighbours, UnitValues};
use super::purity::Purity;
use crate::simd::{LANES, Words, blocks_for};
use crate::svm::Layout;

/// Memory that is reused from one reduct to the next.
pub(super) struct Reducer {
    memory: Vec<Words>,
    most_bytes: usize,
}

impl Default for Reducer {
    fn default() -> Self {
        Self { memory: Vec::new(), most_bytes: MOST_BYTES }
    }
}

impl Reducer {
    /// Columns of `values` in the order chosen, each with the NMI that it brought the set to.
    /// There is at least one, and ties go to the earlier column.
    pub fn reduct(
        &mut self,
        values: &UnitValues,
        (layout, counts): (&Layout, &[u32]),
        radius: f32,
        threshold: f64,
    ) -> Vec<(u32, f64)> {
        let bag = Bag::new(layout, counts);
        let (width, words) = (blocks_for(values.genes), bag.words.len());
        let mut neighbours =
            Neighbours::new(values, &bag, radius, &mut self.memory, self.most_bytes);

        let mut near = vec![u32::MAX; bag.drawn.len() * words];
        // A sample whose neighbours are all of its class adds nothing, now or later.
        let mut mixed: Vec<usize> = (0..bag.drawn.len()).collect();
        let mut chosen: Vec<(u32, f64)> = Vec::new();

        while chosen.len() < values.genes {
            let mut purity = Purity::new(values.genes, bag.size);
            for &index in &mixed {
                let near = &near[index * words..][..words];
                purity.include(&bag.drawn[index], near, neighbours.of(index, 0..width));
            }
            let (gene, log_purity) = purity.best(chosen.iter().map(|&(gene, _)| gene as usize));
            let information = (bag.class_entropy + log_purity) / f64::from(bag.size);
            if chosen.last().is_some_and(|&(_, reached)| information - reached <= threshold) {
                break;
            }
            chosen.push((gene as u32, information));
            mixed.retain(|&index| {
                let (block, mut is_mixed) = (gene / LANES, false);
                let neighbours = neighbours.of(index, block..block + 1);
                for (word, near) in near[index * words..][..words].iter_mut().enumerate() {
                    *near &= neighbours[word * width + block].0[gene % LANES];
                    is_mixed |= *near != 0 && !bag.drawn[index].own_words.contains(&word);
                }
                is_mixed
            });
        }
        chosen
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::Stream;
    use crate::simd::Block;
    use crate::training::Training;

    fn plain_nmi(rows: &[(Vec<f32>, u16)], genes: &[usize], radius: f32) -> f64 {
        let n = rows.len() as f64;
        let term = |(own, class): &(Vec<f32>, u16)| {
            let near =
                |row: &&(Vec<f32>, u16)| genes.iter().all(|&g| (own[g] - row.0[g]).abs() <= radius);
            let same = |row: &&(Vec<f32>, u16)| row.1 == *class;
            let both = rows.iter().filter(near).filter(same).count() as f64;
            let (near, same) = (rows.iter().filter(near).count(), rows.iter().filter(same).count());
            ((near * same) as f64 / (n * both)).log2()
        };
        -rows.iter().map(term).sum::<f64>() / n
    }

    #[test]
    fn reducts_follow_the_formula_with_ties_repeats_and_several_classes() {
        for seed in 0..40 {
            let mut random = Stream(seed).generator();
            let (samples, genes) = (random.random_range(4..50), random.random_range(1..70));
            let classes = random.random_range(2..5);
            let labels: Vec<u16> = (0..samples).map(|_| random.random_range(0..classes)).collect();
            let mut counts: Vec<u32> = (0..samples).map(|_| random.random_range(0..3)).collect();
            counts[0] = if seed % 8 == 0 { 40 } else { 1 };
            let mut values =
                UnitValues { genes, rows: vec![Block::default(); samples * blocks_for(genes)] };
            let mut rows = Vec::new();
            for (position, row) in values.rows.chunks_mut(blocks_for(genes)).enumerate() {
                let row = &mut crate::simd::flat_mut(row)[..genes];
                row.fill_with(|| random.random_range(0..9) as f32 / 8.0);
                rows.extend(vec![(row.to_vec(), labels[position]); counts[position] as usize]);
            }
            let radius = random.random_range(0..7) as f32 / 8.0;

            let (mut expected, mut reached) = (Vec::new(), Vec::<f64>::new());
            while expected.len() < genes {
                let with = |gene| {
                    (gene, plain_nmi(&rows, &[expected.as_slice(), &[gene]].concat(), radius))
                };
                let candidates = (0..genes).filter(|gene| !expected.contains(gene)).map(with);
                let (gene, nmi) =
                    candidates.reduce(|a, b| if b.1 > a.1 + 1e-12 { b } else { a }).unwrap();
                if reached.last().is_some_and(|last| nmi - last <= 0.001) {
                    break;
                }
                expected.push(gene);
                reached.push(nmi);
            }

            let layout = Layout::new(&Training::whole(&labels, classes.into(), None));
            let most_bytes = [MOST_BYTES, 4_000, 0][seed as usize % 3];
            let found = Reducer { most_bytes, ..Reducer::default() }.reduct(
                &values,
                (&layout, &counts),
                radius,
                0.001,
            );
            assert_eq!(found.iter().map(|&(gene, _)| gene as usize).collect::<Vec<_>>(), expected);
            assert!(found.iter().zip(&reached).all(|(&(_, a), b)| (a - b).abs() < 1e-9));
        }
    }
}
