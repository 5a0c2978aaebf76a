//! Comparing two series of measurements, with what is known of how they were made.

use crate::{Difference, Sample, difference::USUAL_CONFIDENCE, regression};

/// A figure for each measurement of the base, and for each of the head.
pub type Sides = [Vec<f64>; 2];

/// Always taking the narrower of two intervals would make both too narrow, so pairing has to win clearly.
const CLEARLY_NARROWER: f64 = 0.75;
/// Fewer pairs often agree by luck.
const FEWEST_PAIRS: usize = 5;

/// How two series were made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Experiment {
    /// Whether each measurement of the base was made right beside the one of the head at the same position.
    pub in_turns: bool,
    /// How often the result may be looked at while the series grow, with a stop at any look. The intervals are then
    /// wider, so that all of them together hold the true value 95 times in 100. Zero is the same as one.
    pub looks: usize,
}

impl Experiment {
    /// The difference of the trimmed means or, where drift moves both of a pair, the trimmed mean of the differences.
    pub fn plain(self, sides: &Sides) -> Difference {
        let [base, head] = sides.each_ref().map(|side| Sample::measured(side.iter().copied()));
        let paired = self.within_pairs(sides).map(Sample::measured);
        self.sharper(Difference::between(base, head), paired)
    }

    /// The difference under the trimmed mean of the conditions, such as a machine's speed. The change itself must have no
    /// effect on them. `None` if there are too few measurements to tell how much each condition matters.
    pub fn adjusted(self, sides: &Sides, conditions: &[Sides]) -> Option<Difference> {
        let fit = |side: usize| {
            let centred = conditions.iter().map(|condition| {
                let mean = Sample::measured(condition.iter().flatten().copied()).centre();
                condition[side].iter().map(|figure| figure - mean).collect()
            });
            regression::intercept(&sides[side], &centred.collect::<Vec<_>>())
        };
        let paired = || {
            let conditions: Option<Vec<_>> =
                conditions.iter().map(|condition| self.within_pairs(condition)).collect();
            regression::intercept(&self.within_pairs(sides)?, &conditions?)
        };
        Some(self.sharper(Difference::between(fit(0)?, fit(1)?), paired()))
    }

    fn within_pairs(self, [base, head]: &Sides) -> Option<Vec<f64>> {
        (self.in_turns && base.len() == head.len() && base.len() >= FEWEST_PAIRS)
            .then(|| base.iter().zip(head).map(|(base, head)| head - base).collect())
    }

    fn sharper(self, apart: Difference, paired: Option<Sample>) -> Difference {
        // The variances are compared first, since a margin takes long to work out and there may be a million classes.
        let paired = paired.map(|change| Difference::of_pairs(apart.base(), change)).filter(|paired| {
            paired.variance() < apart.variance().map(|variance| CLEARLY_NARROWER.powi(2) * variance)
                && paired.margin() < apart.margin().map(|margin| CLEARLY_NARROWER * margin)
        });
        // Bonferroni's bound holds however the looks depend on each other.
        paired.unwrap_or(apart).with_confidence(1.0 - (1.0 - USUAL_CONFIDENCE) / self.looks.max(1) as f64)
    }
}
