//! Chooses the one interval that a rate is quoted with.

use serde::Serialize;

use super::binomial::wilson_of_share;
use super::{Bootstrap, Interval, Rate};

/// The 95% interval of a rate that allows for how its trials are related.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Headline {
    pub(crate) interval: Interval,
    #[serde(rename = "interval_method")]
    pub(crate) method: Method,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Method {
    /// Wilson's over the trials, when each is of another task, or all are of one.
    Wilson,
    /// The bootstrap by task or family.
    Bootstrap,
    /// Wilson's with each task or family counted once. The bootstrap has no width when they all have
    /// the same rate, as when every trial passes.
    WilsonByUnit,
}

impl Headline {
    pub(crate) fn of(rate: &Rate, bootstrap: &Bootstrap) -> Self {
        match bootstrap.interval.filter(|_| bootstrap.units < rate.trials) {
            None => Self { interval: rate.wilson, method: Method::Wilson },
            Some(interval @ [low, high]) if low < high => {
                Self { interval, method: Method::Bootstrap }
            }
            Some(_) => Self {
                interval: wilson_of_share(rate.rate.unwrap_or(0.0), bootstrap.units),
                method: Method::WilsonByUnit,
            },
        }
    }
}
