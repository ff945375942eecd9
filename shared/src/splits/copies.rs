//! Finds samples that are copies of one another, without correlating every pair in full.
//!
//! If two samples correlate above r, the best line from one to the other leaves less than 1 − r²
//! of its sum of squares, and leaves no more on any subset of the genes. Both shortcuts rest on
//! that: a small random sketch of the genes that no sample lacks, and an early end to the sums.

use rand::RngExt;
use rayon::prelude::*;

use super::groups::Forest;
use crate::data::Expression;
use crate::random::Stream;

/// Samples that correlate above this, over the genes that both have, are copies.
pub const COPY_CORRELATION: f64 = 0.9999;
/// Fewer genes correlate that well by chance.
const FEWEST_GENES: usize = 200;
const SKETCH: usize = 16;
/// A sketch keeps a squared distance on average, and hardly ever stretches it this much.
const STRETCH: f64 = 16.0;

/// Every set of two or more copies, as ascending rows.
pub fn find_copies(expression: &Expression) -> Vec<Vec<u32>> {
    if expression.genes() < FEWEST_GENES {
        return Vec::new();
    }
    let rows = 0..expression.samples() as u32;
    let signs = signs(expression);
    let profiles: Vec<Profile> =
        rows.clone().into_par_iter().map(|row| Profile::new(expression.row(row), &signs)).collect();
    let are_copies = |a: u32, b: u32| {
        let (first, second) = (&profiles[a as usize], &profiles[b as usize]);
        first.is_near(second) && correlate(expression.row(a), first, expression.row(b), second)
    };
    let has_earlier_copy = |&row: &u32| (0..row).any(|earlier| are_copies(row, earlier));
    let later: Vec<u32> = rows.clone().into_par_iter().filter(has_earlier_copy).collect();

    let mut forest = Forest::new(rows.len());
    for row in later {
        for earlier in 0..row {
            if forest.root(row) != forest.root(earlier) && are_copies(row, earlier) {
                forest.join(row, earlier);
            }
        }
    }
    let mut sets = vec![Vec::new(); rows.len()];
    rows.for_each(|row| sets[forest.root(row) as usize].push(row));
    sets.retain(|set| set.len() > 1);
    sets
}

/// ±1 at random for each gene that every sample has, and 0 for the others.
fn signs(expression: &Expression) -> Vec<f32> {
    let mut random = Stream(0).generator();
    let mut signs: Vec<f32> =
        (0..expression.genes()).map(|_| if random.random() { 1.0 } else { -1.0 }).collect();
    for row in expression.values().chunks(expression.genes()) {
        for (sign, value) in signs.iter_mut().zip(row) {
            *sign = if value.is_nan() { 0.0 } else { *sign };
        }
    }
    signs
}

struct Profile {
    /// The sample on the complete genes, centred, scaled to length 1 and folded into a few sums.
    sketch: [f32; SKETCH],
    /// No copy's sketch is further away than the root of this. Negative if there can be no copy.
    reach: f32,
    /// A value of the sample, taken off the others so that sums of squares keep their digits.
    origin: f64,
    /// The most that the best line from a copy can leave unexplained.
    budget: f64,
}

impl Profile {
    fn new(row: &[f32], signs: &[f32]) -> Self {
        let origin = row.iter().find(|value| !value.is_nan()).map_or(0.0, |&x| f64::from(x));
        let [mut present, mut complete] = [Moments::default(); 2];
        let [mut sums, mut sign_sums] = [[0.0; SKETCH]; 2];
        for (gene, (&value, &sign)) in row.iter().zip(signs).enumerate() {
            let value = f64::from(value) - origin;
            if sign != 0.0 {
                complete.add(value);
                sums[gene % SKETCH] += f64::from(sign) * value;
                sign_sums[gene % SKETCH] += f64::from(sign);
            }
            if !value.is_nan() {
                present.add(value);
            }
        }
        let budget = (1.0 - COPY_CORRELATION * COPY_CORRELATION) * present.scatter();
        let mut profile = Self { sketch: [0.0; SKETCH], reach: f32::INFINITY, origin, budget };
        if present.count < FEWEST_GENES as f64 || budget <= 0.0 {
            profile.reach = -1.0;
        } else if complete.scatter() > budget {
            let (mean, length) = (complete.sum / complete.count, complete.scatter().sqrt());
            profile.sketch =
                std::array::from_fn(|at| ((sums[at] - mean * sign_sums[at]) / length) as f32);
            let least_correlation = (1.0 - budget / complete.scatter()).sqrt();
            profile.reach = (STRETCH * 2.0 * (1.0 - least_correlation)) as f32;
        }
        profile
    }

    fn is_near(&self, other: &Self) -> bool {
        let mut lanes = [0.0_f32; 4];
        for at in 0..SKETCH {
            let gap = self.sketch[at] - other.sketch[at];
            lanes[at % 4] += gap * gap;
        }
        // The wider reach, as a sample that is flat on the complete genes has no sketch.
        let distance = (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
        distance <= self.reach.max(other.reach) && self.reach.min(other.reach) >= 0.0
    }
}

#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, value: f64) {
        self.count += 1.0;
        self.sum += value;
        self.squares += value * value;
    }

    /// The sum of squares about the mean.
    fn scatter(&self) -> f64 {
        self.squares - self.sum * self.sum / self.count.max(1.0)
    }
}

/// Whether two samples correlate as copies do, over the genes that both have.
fn correlate(a: &[f32], a_profile: &Profile, b: &[f32], b_profile: &Profile) -> bool {
    let [mut xs, mut ys] = [Moments::default(); 2];
    let mut products = 0.0;
    let (mut from, mut to) = (0, 8);
    loop {
        for (&x, &y) in a[from..to].iter().zip(&b[from..to]) {
            if !(x.is_nan() || y.is_nan()) {
                let (x, y) = (f64::from(x) - a_profile.origin, f64::from(y) - b_profile.origin);
                xs.add(x);
                ys.add(y);
                products += x * y;
            }
        }
        let (xx, yy) = (xs.scatter(), ys.scatter());
        let xy = products - xs.sum * ys.sum / xs.count.max(1.0);
        if to == a.len() {
            let is_defined = xs.count >= FEWEST_GENES as f64 && xx > 0.0 && yy > 0.0;
            return is_defined && xy > COPY_CORRELATION * (xx * yy).sqrt();
        }
        if xx > 0.0 && yy * xx - xy * xy > b_profile.budget * xx {
            return false;
        }
        (from, to) = (to, a.len().min(to * 2));
    }
}
