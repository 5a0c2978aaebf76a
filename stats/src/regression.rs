//! What measurements would have been, had all been made under the same conditions.
//!
//! This is least squares. A measurement that the fit of the others cannot explain is left out, since one run that
//! the system interrupted would swamp the rest.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::Sample;

/// The chance of leaving out a measurement when the noise is normal.
const OUTLIER_RISK: f64 = 0.01;
/// With fewer degrees of freedom, the noise is as good as unknown.
const LEAST_FREEDOM: usize = 2;
/// A condition that varies by less than this share, beyond what the earlier ones explain, is rounding error.
const LEAST_VARIATION: f64 = 1e-9;

/// The value where every condition is zero. A condition has a figure for each of the `values`.
pub(crate) fn intercept(values: &[f64], conditions: &[Vec<f64>]) -> Option<Sample> {
    let mut kept: Vec<_> = (0..values.len()).collect();
    loop {
        let pick = |column: &[f64]| kept.iter().map(|&row| column[row]).collect::<Vec<_>>();
        let fit = Fit::of(pick(values), conditions.iter().map(|condition| pick(condition)))?;
        match fit.outlier().filter(|_| values.len() - kept.len() < values.len() / 5) {
            Some(row) => _ = kept.remove(row),
            None => return Some(fit.intercept()),
        }
    }
}

struct Fit {
    at_zero: f64,
    /// What each measurement counts for in `at_zero`.
    weights: Vec<f64>,
    residuals: Vec<f64>,
    /// How far each measurement pulls the fit to itself, from 0 to 1.
    leverages: Vec<f64>,
    freedom: usize,
}

fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}

fn subtract(from: &mut [f64], times: f64, column: &[f64]) {
    from.iter_mut().zip(column).for_each(|(value, part)| *value -= times * part);
}

impl Fit {
    /// By Gram-Schmidt. Each unit vector carries along its own value at the point where the conditions are zero.
    fn of(values: Vec<f64>, conditions: impl Iterator<Item = Vec<f64>>) -> Option<Self> {
        let count = values.len();
        let mut basis: Vec<(Vec<f64>, f64)> = Vec::new();
        for (mut column, mut at_zero) in
            [(vec![1.0; count], 1.0)].into_iter().chain(conditions.map(|c| (c, 0.0)))
        {
            let whole = dot(&column, &column).sqrt();
            for (unit, unit_at_zero) in &basis {
                let along = dot(&column, unit);
                subtract(&mut column, along, unit);
                at_zero -= along * unit_at_zero;
            }
            let length = dot(&column, &column).sqrt();
            if length > LEAST_VARIATION * whole.max(1.0) {
                basis.push((column.iter().map(|value| value / length).collect(), at_zero / length));
            }
        }
        let freedom = count.checked_sub(basis.len()).filter(|&freedom| freedom >= LEAST_FREEDOM)?;
        let mut fit = Self {
            at_zero: 0.0,
            weights: vec![0.0; count],
            residuals: values,
            leverages: vec![0.0; count],
            freedom,
        };
        for (unit, unit_at_zero) in &basis {
            let along = dot(&fit.residuals, unit);
            subtract(&mut fit.residuals, along, unit);
            fit.at_zero += along * unit_at_zero;
            subtract(&mut fit.weights, -unit_at_zero, unit);
            fit.leverages.iter_mut().zip(unit).for_each(|(leverage, part)| *leverage += part.powi(2));
        }
        Some(fit)
    }

    /// A run that waited much for a core is also noisier than the rest, which the usual variance does not allow for. So
    /// it takes MacKinnon and White's HC3 where that is larger.
    fn intercept(&self) -> Sample {
        let usual =
            dot(&self.residuals, &self.residuals) / self.freedom as f64 * dot(&self.weights, &self.weights);
        let parts = self.weights.iter().zip(&self.residuals).zip(&self.leverages);
        let robust: f64 = parts
            .map(|((weight, residual), leverage)| {
                (weight * residual / (1.0 - leverage).max(LEAST_VARIATION)).powi(2)
            })
            .sum();
        Sample { centre: self.at_zero, error: Some((usual.max(robust), self.freedom as f64)) }
    }

    /// The largest externally studentized residual, if it passes Bonferroni's test.
    fn outlier(&self) -> Option<usize> {
        let freedom = Some(self.freedom - 1).filter(|&freedom| freedom >= LEAST_FREEDOM)? as f64;
        let explained = (self.residuals.iter().zip(&self.leverages))
            .map(|(residual, leverage)| residual.powi(2) / (1.0 - leverage).max(LEAST_VARIATION));
        let (row, most) = explained.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let others = (dot(&self.residuals, &self.residuals) - most).max(0.0) / freedom;
        let risk = OUTLIER_RISK / self.residuals.len() as f64;
        let limit = StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(1.0 - risk / 2.0);
        (most > limit.powi(2) * others).then_some(row)
    }
}
