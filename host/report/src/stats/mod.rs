//! Statistics. `tests/vectors.py` asks scipy and statsmodels what each must give.

mod binomial;
mod bootstrap;
mod headline;
mod random;
mod sample;
#[cfg(test)]
mod tests;

pub(crate) use binomial::{Rate, mcnemar, newcombe, pass_curves, upper_bound, wilson};
pub(crate) use bootstrap::{Bootstrap, Resampling};
pub(crate) use headline::{Headline, Method};
pub(crate) use random::Random;
pub(crate) use sample::{Distribution, kappa, quantile, sorted};

/// The low and high ends of a 95% interval.
pub(crate) type Interval = [f64; 2];

/// One count over another, if there is anything to divide by.
pub(crate) fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
