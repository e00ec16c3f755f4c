//! Learns what a drafted token adds to a step on this device, from the steps that are taken anyway.
//!
//! For each size of batch, a line is fitted to the time of a step against the tokens drafted. It
//! starts from the model's own estimate, and returns to it when there are no drafts to learn from.

/// What is left of a step's weight after each later step.
const MEMORY: f64 = 0.98;

/// The weight of the model's estimate, as a sum of squared differences in drafted tokens.
const ESTIMATE_WEIGHT: f64 = 8.0;

/// A step that takes more than this many times what the line predicts has been interrupted.
const OUTLIER: f64 = 2.0;

/// The fits for one model, by the base-2 logarithm of the number of outputs in a step.
#[derive(Default)]
pub(crate) struct PassCosts([Fit; 16]);

/// Weighted sums over steps. Both `drafted` and `time` are for one output of the step.
#[derive(Clone, Copy, Default)]
struct Fit {
    weight: f64,
    drafted: f64,
    time: f64,
    drafted_squared: f64,
    drafted_by_time: f64,
}

impl PassCosts {
    /// What a drafted token costs, as a share of what one of `outputs` adds to a step. `alone` is
    /// the model's estimate for a single output. A batch has less time to spare for each.
    pub(crate) fn estimate(outputs: usize, alone: f64) -> f64 {
        let outputs = outputs as f64;
        outputs * alone / (1.0 + alone * (outputs - 1.0))
    }

    /// [`estimate`](Self::estimate), corrected by the steps so far.
    pub(crate) fn measured(&self, outputs: usize, alone: f64) -> f64 {
        let estimate = Self::estimate(outputs, alone);
        let line = self.0[self.class_of(outputs)].line(estimate);
        line.map_or(estimate, |(base, slope)| (slope / base).max(estimate / 4.0))
    }

    /// Adds a step. `alone` is as for [`estimate`](Self::estimate).
    pub(crate) fn record(&mut self, outputs: usize, drafted: usize, seconds: f64, alone: f64) {
        let fit = &mut self.0[self.class_of(outputs)];
        let drafted = drafted as f64 / outputs as f64;
        let mut time = seconds / outputs as f64;
        if let Some((base, slope)) = fit.line(Self::estimate(outputs, alone)) {
            time = time.min(OUTLIER * (base + slope.max(0.0) * drafted));
        }
        fit.weight = MEMORY * fit.weight + 1.0;
        fit.drafted = MEMORY * fit.drafted + drafted;
        fit.time = MEMORY * fit.time + time;
        fit.drafted_squared = MEMORY * fit.drafted_squared + drafted * drafted;
        fit.drafted_by_time = MEMORY * fit.drafted_by_time + drafted * time;
    }

    fn class_of(&self, outputs: usize) -> usize {
        (outputs.max(1).ilog2() as usize).min(self.0.len() - 1)
    }
}

impl Fit {
    /// The time of a step with no draft, and what a drafted token adds, if any step has been timed.
    fn line(&self, estimate: f64) -> Option<(f64, f64)> {
        if self.time <= 0.0 {
            return None;
        }
        let (mean_drafted, mean_time) = (self.drafted / self.weight, self.time / self.weight);
        let spread = self.drafted_squared - self.drafted * mean_drafted;
        let covariance = self.drafted_by_time - self.drafted * mean_time;
        let estimated_slope = estimate * mean_time / (1.0 + estimate * mean_drafted);
        let slope = (covariance + ESTIMATE_WEIGHT * estimated_slope) / (spread + ESTIMATE_WEIGHT);
        // A drafted token cannot cost more than a step of its own.
        let slope = slope.min(mean_time / (1.0 + mean_drafted));
        Some((mean_time - slope * mean_drafted, slope))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_estimate_is_corrected_despite_noise() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (estimate, truth) in [(0.1, 0.6), (0.3, 0.1), (0.05, 1.0)] {
            let mut costs = PassCosts::default();
            assert_eq!(costs.measured(1, estimate), estimate);
            for step in 0..200 {
                let drafted = rng.usize(..9);
                let noise = if step == 100 { 50.0 } else { 0.9 + 0.2 * rng.f64() };
                costs.record(1, drafted, 0.01 * (1.0 + truth * drafted as f64) * noise, estimate);
            }
            let found = costs.measured(1, estimate);
            assert!((found / truth - 1.0).abs() < 0.2, "{found} is not {truth}");
            assert_eq!(costs.measured(16, estimate), PassCosts::estimate(16, estimate));
        }
    }
}
