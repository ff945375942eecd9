//! For each candidate gene, Π |N(i) ∩ C(i)| / |N(i)| over the draws: the part of NMI that differs
//! between genes. A product vectorises where a sum of logarithms would need a look-up a lane.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8};
use fearless_simd_macros::simd;

use crate::simd::{LANES, Words, blocks_for, vectorised};

/// Values of NMI that differ by less than this are equal but for rounding.
const TIE: f64 = 1e-12;
/// A product is renormalised before it can have fallen by this many powers of two.
const RANGE: u32 = 1_000;
const EXPONENT_BIAS: i64 = 1023;
const MANTISSA_BITS: u32 = 52;

/// Each product is `mantissa` · 2^`exponent`.
pub(super) struct Purity {
    genes: usize,
    draws: u32,
    mantissas: Vec<[f64; LANES]>,
    exponents: Vec<i64>,
    /// How many more factors fit before the next renormalisation.
    room: u32,
}

impl Purity {
    pub fn new(genes: usize, draws: u32) -> Self {
        let mantissas = vec![[1.0; LANES]; blocks_for(genes)];
        Self { genes, draws, mantissas, exponents: vec![0; genes], room: 0 }
    }

    /// Multiplies by own / all, for a sample that was drawn `count` times.
    pub fn include(&mut self, sizes: &[[Words; 2]], mut count: u32) {
        while count > 0 {
            if self.room == 0 {
                self.renormalise();
            }
            let power = count.min(self.room);
            vectorised!(multiply(&mut self.mantissas, sizes, power));
            (count, self.room) = (count - power, self.room - power);
        }
    }

    fn renormalise(&mut self) {
        for (mantissa, exponent) in
            self.mantissas.as_flattened_mut().iter_mut().zip(&mut self.exponents)
        {
            let bits = mantissa.to_bits();
            *exponent += (bits >> MANTISSA_BITS) as i64 - EXPONENT_BIAS;
            *mantissa = f64::from_bits(bits & ((1 << MANTISSA_BITS) - 1) | 1.0_f64.to_bits());
        }
        // No factor is less than 1 / draws.
        self.room = RANGE / (self.draws.ilog2() + 1);
    }

    /// The earliest gene with the greatest product, but for those `taken`, and that product's log2.
    pub fn best(mut self, taken: impl Iterator<Item = usize>) -> (usize, f64) {
        self.renormalise();
        taken.for_each(|gene| self.exponents[gene] = i64::MIN / 2);
        let top = self.exponents.iter().copied().max().unwrap_or(0);
        let (mantissas, margin) =
            (self.mantissas.as_flattened(), 1.0 + TIE * f64::from(self.draws));
        let mut best = (0, 0.0);
        for gene in (0..self.genes).filter(|&gene| self.exponents[gene] >= top - 1) {
            let scaled = mantissas[gene] * if self.exponents[gene] == top { 1.0 } else { 0.5 };
            if scaled > best.1 * margin {
                best = (gene, scaled);
            }
        }
        (best.0, top as f64 + libm::log2(best.1))
    }
}

#[simd]
fn multiply<S: Simd>(simd: S, products: &mut [[f64; LANES]], sizes: &[[Words; 2]], power: u32) {
    for (products, sizes) in products.iter_mut().zip(sizes) {
        // Counts are far below 2²⁴, so they pass through single precision unchanged.
        let [own, all] = [&sizes[0], &sizes[1]].map(
            #[inline(always)]
            |counts| counts.load(simd).cast_signed().to_float::<f32x16<S>>().widen(),
        );
        let (low, high) = products.split_at_mut(LANES / 2);
        for (products, share) in [(low, own.0 / all.0), (high, own.1 / all.1)] {
            let mut product = f64x8::from_slice(simd, products);
            for _ in 0..power {
                product *= share;
            }
            product.store_slice(products);
        }
    }
}
