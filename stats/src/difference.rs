//! Whether two sets of measurements differ.
//!
//! Startup times have long tails: one run that the system interrupts would swamp a mean. So this is Welch's test
//! on means with a fifth trimmed from each end (Yuen, 1974).

use statrs::distribution::{ContinuousCDF, StudentsT};

/// Repeated measurements of one thing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub(crate) centre: f64,
    /// The squared standard error of the centre, and its degrees of freedom.
    pub(crate) error: Option<(f64, f64)>,
}

impl Sample {
    /// A value that is known exactly.
    pub fn exact(value: f64) -> Self {
        Self { centre: value, error: Some((0.0, 1.0)) }
    }

    /// Noisy measurements. With fewer than two, the noise is unknown.
    pub fn measured(values: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted: Vec<_> = values.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let trimmed = sorted.len() / 5;
        let kept = &sorted[trimmed..sorted.len() - trimmed];
        let count = kept.len() as f64;
        let error = (kept.len() > 1).then(|| {
            let winsorized = sorted.iter().map(|value| value.clamp(kept[0], kept[kept.len() - 1]));
            let mean = winsorized.clone().sum::<f64>() / sorted.len() as f64;
            (
                winsorized.map(|value| (value - mean).powi(2)).sum::<f64>() / (count * (count - 1.0)),
                count - 1.0,
            )
        });
        Self { centre: kept.iter().sum::<f64>() / count.max(1.0), error }
    }

    /// The trimmed mean.
    pub fn centre(&self) -> f64 {
        self.centre
    }
}

/// How much larger one sample is than another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    base: f64,
    change: Sample,
    confidence: f64,
}

/// The share of intervals that hold the true value, unless another is asked for.
pub(crate) const USUAL_CONFIDENCE: f64 = 0.95;

impl Difference {
    /// `head` less `base`, which were measured apart.
    pub fn between(base: Sample, head: Sample) -> Self {
        let error = base.error.zip(head.error).map(|((base, base_freedom), (head, head_freedom))| {
            let spread = base.powi(2) / base_freedom + head.powi(2) / head_freedom;
            (base + head, if spread > 0.0 { (base + head).powi(2) / spread } else { base_freedom })
        });
        Self::of_pairs(base.centre, Sample { centre: head.centre - base.centre, error })
    }

    /// From the differences within pairs of measurements.
    pub(crate) fn of_pairs(base: f64, change: Sample) -> Self {
        Self { base, change, confidence: USUAL_CONFIDENCE }
    }

    pub(crate) fn with_confidence(self, confidence: f64) -> Self {
        Self { confidence, ..self }
    }

    /// The centre of the first sample.
    pub fn base(&self) -> f64 {
        self.base
    }

    /// The centre of the second.
    pub fn head(&self) -> f64 {
        self.base + self.change.centre
    }

    /// The best estimate.
    pub fn delta(&self) -> f64 {
        self.change.centre
    }

    /// The two-sided 95% confidence interval, or `None` if a sample's noise is unknown.
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.margin().map(|margin| (self.delta() - margin, self.delta() + margin))
    }

    /// Half the width of the interval.
    pub fn margin(&self) -> Option<f64> {
        let (error, distribution) = self.noise()?;
        Some(
            distribution
                .map_or(0.0, |distribution| error * distribution.inverse_cdf(0.5 + self.confidence / 2.0)),
        )
    }

    /// The chance of so large a difference, either way, if there were none.
    pub fn p_value(&self) -> Option<f64> {
        Some(match self.noise()? {
            (error, Some(distribution)) => 2.0 * distribution.sf(self.delta().abs() / error),
            (_, None) => f64::from(self.delta() == 0.0),
        })
    }

    pub(crate) fn variance(&self) -> Option<f64> {
        self.change.error.map(|(variance, _)| variance)
    }

    /// The standard error and, unless that is zero, the distribution of the difference in units of it.
    fn noise(&self) -> Option<(f64, Option<StudentsT>)> {
        let (variance, freedom) = self.change.error?;
        Some((variance.sqrt(), (variance > 0.0).then(|| StudentsT::new(0.0, 1.0, freedom).ok()).flatten()))
    }
}

/// Which of many tests to believe, so that about `rate` of those believed are false (Benjamini and Hochberg, 1995).
pub fn discoveries(p_values: &[f64], rate: f64) -> Vec<bool> {
    let mut sorted = p_values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let passes = |&(rank, &p): &(usize, &f64)| p <= rate * (rank + 1) as f64 / sorted.len() as f64;
    let cutoff = sorted.iter().enumerate().rfind(passes).map_or(-1.0, |(_, &p)| p);
    p_values.iter().map(|&p| p <= cutoff).collect()
}
