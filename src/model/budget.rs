//! The caps on what a run, or a batch, may spend.

use std::sync::Arc;

use tokio::sync::watch;

use super::exchange::Usage;
use super::prices::Price;
use super::settings::Settings;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spent {
    pub tokens: u64,
    /// `None` once any call had no known price.
    pub dollars: Option<f64>,
}

/// Clones share one account.
#[derive(Debug, Clone)]
pub struct Budget {
    cap: Amount,
    ledger: Arc<watch::Sender<Ledger>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Amount {
    tokens: u64,
    dollars: f64,
}

impl Amount {
    fn plus(self, other: Self) -> Self {
        Self { tokens: self.tokens.saturating_add(other.tokens), dollars: self.dollars + other.dollars }
    }

    fn fits(self, cap: Self) -> bool {
        self.tokens <= cap.tokens && self.dollars <= cap.dollars
    }
}

#[derive(Debug, Default)]
struct Ledger {
    spent: Amount,
    unpriced: bool,
    /// The most that each call under way can cost.
    reserved: Vec<Amount>,
}

/// The least and the most that a call can cost.
#[derive(Clone, Copy)]
pub(super) struct Quote {
    least: Amount,
    most: Amount,
}

impl Quote {
    pub fn new(prompt_bytes: usize, max_output_tokens: u32, price: Option<Price>) -> Self {
        let prompt = Usage::estimate(prompt_bytes, 0);
        let amount =
            |usage: Usage| Amount { tokens: usage.total(), dollars: price.map_or(0.0, |price| price.of(usage)) };
        Self { least: amount(prompt), most: amount(Usage { output: max_output_tokens.into(), ..prompt }) }
    }
}

impl Budget {
    /// One run's budget; `max_cost` is `--max-cost`.
    pub fn new(settings: &Settings, max_cost: Option<f64>) -> Result<Self> {
        Self::capped(max_cost.unwrap_or(settings.max_cost), settings.max_tokens)
    }

    pub(super) fn capped(dollars: f64, tokens: u64) -> Result<Self> {
        if !dollars.is_finite() || dollars < 0.0 {
            return Err(Error::Input(format!("the cost cap must be a number of dollars, zero or more, not {dollars}")));
        }
        Ok(Self { cap: Amount { tokens, dollars }, ledger: Arc::default() })
    }

    /// Counts a call. [`Models::complete`](super::Models::complete) does so for its own; a resumed run
    /// does for those in its record.
    pub fn charge(&self, usage: Usage, dollars: Option<f64>) {
        self.ledger.send_modify(|ledger| {
            ledger.spent = ledger.spent.plus(Amount { tokens: usage.total(), dollars: dollars.unwrap_or(0.0) });
            ledger.unpriced |= dollars.is_none();
        });
    }

    pub fn spent(&self) -> Spent {
        let ledger = self.ledger.borrow();
        Spent { tokens: ledger.spent.tokens, dollars: (!ledger.unpriced).then_some(ledger.spent.dollars) }
    }

    /// Lets calls overlap only while their worst cases all fit, and then one at a time, so that the
    /// cap is passed by one answer at most. The error says which cap was reached.
    pub(super) async fn reserve(&self, quote: Quote) -> Result<Reservation<'_>, String> {
        let mut changes = self.ledger.subscribe();
        loop {
            let mut verdict = None;
            self.ledger.send_if_modified(|ledger| {
                let worst = ledger.reserved.iter().fold(ledger.spent.plus(quote.most), |sum, call| sum.plus(*call));
                if let Some(reason) = self.refusal(ledger.spent, quote) {
                    verdict = Some(Err(reason));
                } else if ledger.reserved.is_empty() || worst.fits(self.cap) {
                    ledger.reserved.push(quote.most);
                    verdict = Some(Ok(Reservation { budget: self, amount: quote.most }));
                }
                false
            });
            match verdict {
                Some(verdict) => return verdict,
                None => drop(changes.changed().await),
            }
        }
    }

    fn refusal(&self, spent: Amount, quote: Quote) -> Option<String> {
        let (after, cap) = (spent.plus(quote.least), self.cap);
        if after.dollars > cap.dollars {
            Some(format!(
                "cost cap of ${} does not cover another model call (${:.4} spent); raise it with --max-cost",
                cap.dollars, spent.dollars
            ))
        } else {
            (after.tokens > cap.tokens).then(|| {
                format!(
                    "cap of {} tokens does not cover another model call ({} used); raise model.max_tokens in the settings",
                    cap.tokens, spent.tokens
                )
            })
        }
    }
}

/// Room held for a call under way.
pub(super) struct Reservation<'a> {
    budget: &'a Budget,
    amount: Amount,
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.budget.ledger.send_modify(|ledger| {
            if let Some(index) = ledger.reserved.iter().position(|amount| *amount == self.amount) {
                ledger.reserved.swap_remove(index);
            }
        });
    }
}
