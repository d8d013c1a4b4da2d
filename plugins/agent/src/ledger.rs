//! What an episode has used, against what it may.

use chat::Usage;
use fumehood_sdk::{Result, ensure};

use crate::End;
use crate::api::{Budget, Prices, Stop};

const TURNS: u64 = 100;
const INVALID_TURNS: u64 = 5;
/// What Anthropic and OpenAI charge for writing to their caches, as a multiple of other input.
const CACHE_WRITE: f64 = 1.25;

#[derive(Default)]
pub(crate) struct Ledger {
    budget: Budget,
    prices: Option<Prices>,
    pub(crate) turns: u64,
    pub(crate) calls: u64,
    pub(crate) invalid_calls: u64,
    /// How many of the latest turns had no call that ran.
    invalid_turns: u64,
    used: Usage,
    /// Whether any of that is a guess, which a budget can use and a report cannot.
    estimated: bool,
}

impl Ledger {
    pub(crate) fn new(budget: Budget, prices: Option<Prices>) -> Result<Self> {
        ensure!(
            budget.cost.is_none() || prices.is_some(),
            "budget.cost needs prices: give prices.input and prices.output, for a million tokens"
        );
        let figures =
            prices.iter().flat_map(|p| [Some(p.input), Some(p.output), p.cached, p.cache_write]);
        ensure!(
            figures.flatten().chain(budget.cost).all(|money| (0.0..=1e12).contains(&money)),
            "prices and budget.cost must be from 0 to 1e12"
        );
        ensure!(budget.invalid_turns != Some(0), "budget.invalid_turns must be at least 1");
        Ok(Self { budget, prices, ..Self::default() })
    }

    /// The tokens so far, if the server counted them all.
    pub(crate) fn usage(&self) -> Option<Usage> {
        (!self.estimated).then_some(self.used)
    }

    pub(crate) fn price(&self, usage: Usage) -> Option<f64> {
        let Prices { input, output, cached, cache_write } = *self.prices.as_ref()?;
        let Usage { input_tokens, output_tokens, cached_tokens, cache_write_tokens } = usage;
        let fresh = input_tokens.saturating_sub(cached_tokens).saturating_sub(cache_write_tokens);
        let millionths = fresh as f64 * input
            + cached_tokens as f64 * cached.unwrap_or(input)
            + cache_write_tokens as f64 * cache_write.unwrap_or(input * CACHE_WRITE)
            + output_tokens as f64 * output;
        Some(millionths / 1e6)
    }

    /// Counts a turn, and returns its cost if that is known.
    pub(crate) fn charge(&mut self, counted: Option<Usage>, estimate: Usage) -> Option<f64> {
        let (used, more) = (&mut self.used, counted.unwrap_or(estimate));
        used.input_tokens = used.input_tokens.saturating_add(more.input_tokens);
        used.output_tokens = used.output_tokens.saturating_add(more.output_tokens);
        used.cached_tokens = used.cached_tokens.saturating_add(more.cached_tokens);
        used.cache_write_tokens = used.cache_write_tokens.saturating_add(more.cache_write_tokens);
        self.estimated |= counted.is_none();
        self.turns += 1;
        self.price(counted?)
    }

    /// Fails if the last reply passed the budget of tokens or of money.
    pub(crate) fn within(&self) -> Result<(), End> {
        self.room_for(0)
    }

    /// Fails unless there is a turn left, and at least a token for it.
    pub(crate) fn may_ask(&self) -> Result<(), End> {
        let most = self.budget.turns.unwrap_or(TURNS);
        if self.turns >= most {
            return Err((Stop::Turns, format!("the budget of {most} turns is used up")));
        }
        self.room_for(1)
    }

    fn room_for(&self, more: u64) -> Result<(), End> {
        let used = Usage { input_tokens: self.used.input_tokens.saturating_add(more), ..self.used };
        let tokens = used.input_tokens.saturating_add(used.output_tokens);
        let how = if self.estimated { ", by an estimate" } else { "" };
        match (self.budget.tokens, self.budget.cost.zip(self.price(used))) {
            (Some(most), _) if tokens > most => {
                Err((Stop::Tokens, format!("the budget of {most} tokens is used up{how}")))
            }
            (_, Some((most, cost))) if cost > most => {
                Err((Stop::Cost, format!("the budget of {most} in cost is used up{how}")))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn may_call(&self) -> Result<(), End> {
        match self.budget.calls.filter(|most| self.calls >= *most) {
            Some(most) => Err((Stop::Calls, format!("the budget of {most} calls is used up"))),
            None => Ok(()),
        }
    }

    pub(crate) fn count_call(&mut self, ran: bool) {
        self.calls += 1;
        self.invalid_calls += u64::from(!ran);
    }

    pub(crate) fn end_turn(&mut self, any_ran: bool) -> Result<(), End> {
        self.invalid_turns = if any_ran { 0 } else { self.invalid_turns + 1 };
        let most = self.budget.invalid_turns.unwrap_or(INVALID_TURNS);
        match self.invalid_turns >= most {
            true => Err((Stop::InvalidAction, format!("{most} turns in a row had no valid call"))),
            false => Ok(()),
        }
    }
}
