//! Budgets, and the limits that a batch shares.

use std::time::{Duration, Instant};

use futures::future::join_all;
use pipeline::Error;
use pipeline::assets::Assets;
use pipeline::model::{Budget, Limits, Models, Reply, Request, Settings, Spent, Usage};

use super::fake::{DOLLARS_PER_CALL, MODEL, Provider, Step};
use super::{fails, models, request};

const PAUSE: Duration = Duration::from_millis(150);

async fn answering(delay: Duration) -> Provider {
    let provider = Provider::start().await;
    provider.always("planner", Step::answer("{}").after(delay));
    provider
}

/// One call of a run of its own.
async fn run(models: Models, agent: &str) -> pipeline::Result<Reply> {
    let budget = Budget::new(&Settings::default(), None)?;
    models.complete(&Request { agent: agent.into(), ..request() }, &budget).await
}

async fn until_requests(provider: &Provider, count: usize) {
    while provider.requests().len() < count {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

#[tokio::test]
async fn calls_at_once_pass_the_cost_cap_by_one_answer_at_most() {
    let provider = answering(Duration::from_millis(20)).await;
    let (models, request) = (models(&provider.settings(), None).unwrap(), request());
    let budget = Budget::new(&provider.settings(), Some(2.5 * DOLLARS_PER_CALL)).unwrap();
    let results = join_all((0..10).map(|_| models.complete(&request, &budget))).await;
    assert_eq!((provider.requests().len(), results.iter().flatten().count()), (3, 3));
    fails(models.complete(&request, &budget).await, 3, "--max-cost");
}

#[tokio::test]
async fn a_spent_or_empty_budget_makes_no_call() {
    let provider = answering(Duration::ZERO).await;
    let (settings, request) = (provider.settings(), request());
    let models = models(&settings, None).unwrap();
    let resumed = Budget::new(&settings, None).unwrap();
    resumed.charge(Usage::default(), Some(5.0));
    fails(models.complete(&request, &resumed).await, 3, "cost cap of $5");
    fails(models.complete(&request, &Budget::new(&settings, Some(0.0)).unwrap()).await, 3, "cost cap of $0");
    assert!(provider.requests().is_empty());
    for nonsense in [-1.0, f64::NAN, f64::INFINITY] {
        fails(Budget::new(&settings, Some(nonsense)), 2, "cost cap");
    }
}

#[tokio::test]
async fn without_a_price_dollars_are_unknown_and_tokens_bound_the_run() {
    let provider = answering(Duration::ZERO).await;
    let settings = Settings { max_tokens: 2000, ..provider.settings() };
    let (models, budget) = (models(&settings, Some("gpt-unlisted")).unwrap(), Budget::new(&settings, None).unwrap());
    for _ in 0..2 {
        assert_eq!(models.complete(&request(), &budget).await.unwrap().dollars, None);
    }
    fails(models.complete(&request(), &budget).await, 3, "model.max_tokens");
    assert_eq!(budget.spent(), Spent { tokens: 2400, dollars: None });
}

#[tokio::test]
async fn a_snapshot_costs_what_its_model_does_and_settings_correct_prices() {
    let provider = answering(Duration::ZERO).await;
    let prices = super::settings(&format!("prices.'{MODEL}' = {{ input = 10, output = 50 }}"), &[]).prices;
    let reply = super::ask(&Settings { prices, ..provider.settings() }, &format!("{MODEL}-2026-10-01")).await;
    assert_eq!(reply.unwrap().dollars, Some(0.02));
}

#[tokio::test]
async fn a_batch_shares_one_cost_cap() {
    let provider = answering(Duration::ZERO).await;
    let limits = Limits::new(&provider.settings(), Some(1.5 * DOLLARS_PER_CALL)).unwrap();
    let models = Models::new(&provider.settings(), &Assets::default(), None, limits.clone()).unwrap();
    let results = join_all((0..5).map(|_| run(models.clone(), "planner"))).await;
    assert_eq!(results.iter().filter(|result| matches!(result, Err(Error::Quota(_)))).count(), 3);
    assert_eq!((limits.spent().tokens, limits.stopped().is_some()), (2400, true));
}

#[tokio::test]
async fn an_exhausted_quota_stops_waiting_calls_but_keeps_an_answer_under_way() {
    let provider = answering(PAUSE * 3).await;
    provider.script("sleeper", [Step::rate_limit("200")]);
    provider.script("last", [Step::error(429, "insufficient_quota", "You exceeded your current quota")]);
    let models = models(&provider.settings(), None).unwrap();
    let paid = tokio::spawn(run(models.clone(), "planner"));
    let sleeper = tokio::spawn(run(models.clone(), "sleeper"));
    until_requests(&provider, 2).await;
    assert!(matches!(run(models.clone(), "last").await, Err(Error::Quota(_))));
    assert!(matches!(sleeper.await.unwrap(), Err(Error::Quota(_))));
    assert!(matches!(run(models, "planner").await, Err(Error::Quota(_))));
    assert_eq!(paid.await.unwrap().unwrap().text, "{}");
    assert_eq!(provider.requests().len(), 3);
}

#[tokio::test]
async fn calls_at_once_and_requests_per_minute_are_limited() {
    let (slow, quick) = (answering(PAUSE).await, answering(Duration::ZERO).await);
    let two_at_once = Settings { concurrent_calls: 2, ..slow.settings() };
    let paced = Settings { requests_per_minute: Some(800), ..quick.settings() };
    for (provider, settings) in [(slow, two_at_once), (quick, paced)] {
        let (models, start) = (models(&settings, None).unwrap(), Instant::now());
        assert!(join_all((0..5).map(|_| run(models.clone(), "planner"))).await.iter().all(Result::is_ok));
        assert!(provider.requests()[4].at - start >= PAUSE * 2);
    }
}

#[tokio::test]
async fn one_rate_limited_call_holds_back_nobody_and_frees_its_slot() {
    let provider = answering(Duration::ZERO).await;
    provider.script("sleeper", [Step::rate_limit("200")]);
    let models = models(&Settings { concurrent_calls: 1, ..provider.settings() }, None).unwrap();
    let sleeper = tokio::spawn(run(models.clone(), "sleeper"));
    until_requests(&provider, 1).await;
    run(models, "planner").await.unwrap();
    assert!(!sleeper.is_finished());
}

#[tokio::test]
async fn rate_limits_in_a_row_hold_back_everyone() {
    let provider = answering(Duration::ZERO).await;
    provider.always("refused", Step::rate_limit("0.3"));
    let models = models(&Settings { retries: 0, ..provider.settings() }, None).unwrap();
    for _ in 0..3 {
        fails(run(models.clone(), "refused").await, 3, "429");
    }
    run(models, "planner").await.unwrap();
    let sent = provider.requests();
    assert!(sent[3].at - sent[2].at >= PAUSE * 2);
}
