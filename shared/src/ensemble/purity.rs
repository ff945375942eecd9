//! For each candidate gene, Π |N(i) ∩ C(i)| / |N(i)| over the draws: the part of NMI that differs
//! between genes. A product vectorises where a sum of logarithms would need a look-up a lane.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, u32x16};
use fearless_simd_macros::simd;

use super::neighbours::Drawn;
use crate::simd::{LANES, Words, blocks_for, vectorised};

/// Values of NMI that differ by less than this are equal but for rounding.
const TIE: f64 = 1e-12;
/// A product is renormalised before it can have grown by this many powers of two.
const RANGE: u32 = 1_000;
const EXPONENT_BIAS: i64 = 1023;
const MANTISSA_BITS: u32 = 52;

/// Each gene's product is `own` / `all` · 2^`exponent`.
pub(super) struct Purity {
    genes: usize,
    draws: u32,
    own: Vec<[f64; LANES]>,
    all: Vec<[f64; LANES]>,
    exponents: Vec<i64>,
    /// One sample's neighbours on each gene: those of other classes, and those of its own.
    sizes: Vec<[Words; 2]>,
    /// How many more factors fit before the next renormalisation.
    room: u32,
}

impl Purity {
    pub fn new(genes: usize, draws: u32) -> Self {
        let ones = vec![[1.0; LANES]; blocks_for(genes)];
        let (sizes, room) = (vec![Default::default(); ones.len()], Self::factors(draws));
        Self { genes, draws, own: ones.clone(), all: ones, exponents: vec![0; genes], sizes, room }
    }

    /// No factor is greater than `draws`.
    fn factors(draws: u32) -> u32 {
        RANGE / (draws.ilog2() + 1)
    }

    /// Takes in one sample: the draws that are still `near` it, and its `neighbours` on each gene.
    pub fn include(&mut self, drawn: &Drawn, near: &[u32], neighbours: &[Words]) {
        let mut count = drawn.count;
        while count > 0 {
            if self.room == 0 {
                vectorised!(renormalise(self));
            }
            let power = count.min(self.room);
            vectorised!(multiply(self, drawn, near, neighbours, power));
            (count, self.room) = (count - power, self.room - power);
        }
    }

    /// The earliest gene with the greatest product, but for those `taken`, and that product's log2.
    pub fn best(mut self, taken: impl Iterator<Item = usize>) -> (usize, f64) {
        vectorised!(renormalise(&mut self));
        taken.for_each(|gene| self.exponents[gene] = i64::MIN / 2);
        let top = self.exponents.iter().copied().max().unwrap_or(0);
        let margin = 1.0 + TIE * f64::from(self.draws);
        let mut best = (0, 0.0);
        for (gene, (&mantissa, &exponent)) in
            self.own.as_flattened().iter().zip(&self.exponents).enumerate()
        {
            let scale = f64::from_bits(
                ((EXPONENT_BIAS + (exponent - top).max(-9)) as u64) << MANTISSA_BITS,
            );
            if mantissa * scale > best.1 * margin {
                best = (gene, mantissa * scale);
                std::hint::cold_path();
            }
        }
        (best.0, top as f64 + libm::log2(best.1))
    }
}

/// Leaves `all` at 1 and `own` from 1 to 2.
#[simd]
fn renormalise<S: Simd>(_: S, purity: &mut Purity) {
    let ratios = purity.own.as_flattened_mut().iter_mut().zip(purity.all.as_flattened());
    for ((own, all), exponent) in ratios.zip(&mut purity.exponents) {
        let bits = (*own / all).to_bits();
        *exponent += (bits >> MANTISSA_BITS) as i64 - EXPONENT_BIAS;
        *own = f64::from_bits(bits & ((1 << MANTISSA_BITS) - 1) | 1.0_f64.to_bits());
    }
    purity.own.as_flattened_mut()[purity.genes..].fill(1.0);
    purity.all.fill([1.0; LANES]);
    purity.room = Purity::factors(purity.draws);
}

#[simd]
fn multiply<S: Simd>(
    simd: S,
    purity: &mut Purity,
    drawn: &Drawn,
    near: &[u32],
    neighbours: &[Words],
    power: u32,
) {
    let sizes = purity.sizes.as_mut_slice();
    sizes.fill(Default::default());
    for (word, (&near, neighbours)) in
        near.iter().zip(neighbours.chunks_exact(sizes.len())).enumerate()
    {
        if near == 0 {
            continue;
        }
        let side = usize::from(drawn.own_words.contains(&word));
        for (sizes, neighbours) in sizes.iter_mut().zip(neighbours) {
            sizes[side].store(sizes[side].load(simd) + (neighbours.load(simd) & near).count_ones());
        }
    }
    for _ in 0..power {
        for ((own, all), [others, same]) in purity.own.iter_mut().zip(&mut purity.all).zip(&*sizes)
        {
            multiply_block(own, same.load(simd));
            multiply_block(all, same.load(simd) + others.load(simd));
        }
    }
}

#[inline(always)]
fn multiply_block<S: Simd>(products: &mut [f64; LANES], counts: u32x16<S>) {
    // Counts are far below 2²⁴, so they pass through single precision unchanged.
    let factors = counts.cast_signed().to_float::<f32x16<S>>().widen();
    let (low, high) = products.split_at_mut(LANES / 2);
    (f64x8::from_slice(counts.simd, low) * factors.0).store_slice(low);
    (f64x8::from_slice(counts.simd, high) * factors.1).store_slice(high);
}
