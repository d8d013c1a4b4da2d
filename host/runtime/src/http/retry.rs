//! Sending a request again, after real waits. Only the last answer is recorded, so a replay never
//! waits, and a run's id does not depend on how many tries it took.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use fumehood_providers::is_worth_retrying;
use fumehood_record::units::Time;
use fumehood_record::{HttpAnswer, Response};

use super::Answered;
use crate::watch::StopSignal;
use fumehood_machine::Halt;

const MAX_RETRIES: u32 = 100;
/// How long one try may take by default, which is what the providers' own clients allow.
const STALL: Duration = Duration::from_secs(600);
/// How many tries may stall. The server may finish each of them, and charge for it.
const MAX_STALLS: u32 = 2;
/// A server that asks for a longer wait has run out of something that waiting will not bring back.
const MAX_WAIT: Duration = Duration::from_secs(600);
/// How often the wait doubles.
const DOUBLINGS: u32 = 6;
/// How often a wait looks for an interrupt.
const TICK: Duration = Duration::from_millis(10);

/// How an origin's requests are repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Retry {
    /// How many tries may follow the first.
    retries: u32,
    /// The first wait.
    backoff: Duration,
    /// How long one try may take.
    stall: Duration,
}

impl Retry {
    /// Reads the words `retry[=N]`, `backoff=TIME` and `stall=TIME`, in lower case.
    pub(super) fn parse(words: &[String]) -> Result<Option<Self>, String> {
        let mut retry = Self { retries: 5, backoff: Duration::from_secs(1), stall: STALL };
        for word in words {
            match word.split_once('=') {
                Some(("retry", count)) => {
                    let count = count.parse().ok().filter(|count| *count <= MAX_RETRIES);
                    retry.retries = count.ok_or(format!("retry counts from 0 to {MAX_RETRIES}"))?;
                }
                Some(("backoff", time)) => retry.backoff = time.parse::<Time>()?.0.min(MAX_WAIT),
                Some(("stall", time)) => retry.stall = time.parse::<Time>()?.0,
                None if word == "retry" => {}
                _ => return Err("the settings are retry=N, backoff=TIME and stall=TIME".into()),
            }
        }
        match words.iter().any(|word| word.starts_with("retry")) {
            _ if retry.stall.is_zero() => Err("stall must be more than 0".into()),
            false if !words.is_empty() => Err("backoff and stall need the word `retry`".into()),
            asked => Ok(asked.then_some(retry)),
        }
    }

    /// Sends until the answer is one to keep, the tries are used up, or the run has no time for more.
    pub(super) fn send(
        &self,
        url: &str,
        stop: &StopSignal,
        mut once: impl FnMut(&StopSignal) -> Result<Answered, Halt>,
    ) -> Result<Answered, Halt> {
        // Once a server has failed, the guest keeps time to say so, and the run is not a timeout.
        let last_moment = stop.deadline.map(|at| {
            at - (at.saturating_duration_since(Instant::now()) / 5).min(Duration::from_secs(1))
        });
        let (mut retried, mut until) = (0, stop.deadline);
        let mut stalls = 0;
        loop {
            let deadline = Instant::now().checked_add(self.stall).into_iter().chain(until).min();
            let answered = match once(&StopSignal { deadline, watch: Arc::clone(&stop.watch) }) {
                Err(Halt::Timeout) => stop.check().map(|()| (HttpAnswer::Stalled, None))?,
                other => other?,
            };
            stalls += u32::from(answered.0 == HttpAnswer::Stalled);
            if stalls == MAX_STALLS || !may_pass(url, &answered) {
                return Ok(answered);
            }
            let in_time = |wait: &_| last_moment.is_none_or(|at| Instant::now() + *wait < at);
            let Some(wait) = self.wait(&answered.0, retried).filter(in_time) else {
                return Ok(answered);
            };
            (retried, until) = (retried + 1, last_moment);
            match &answered.0 {
                HttpAnswer::Response(Response { status, .. }) => {
                    tracing::info!(status, ?wait, retried, "the request will be sent again");
                }
                failure => {
                    tracing::info!(?failure, ?wait, retried, "the request will be sent again")
                }
            }
            let end = Instant::now() + wait;
            while let Some(left) = end.checked_duration_since(Instant::now()) {
                std::thread::sleep(left.min(TICK));
                stop.check()?;
            }
        }
    }

    /// How long to wait before the next try, if there is to be one.
    fn wait(&self, answer: &HttpAnswer, retried: u32) -> Option<Duration> {
        let asked = match answer {
            _ if retried >= self.retries => return None,
            HttpAnswer::Response(response) => retry_after(response),
            _ => None,
        };
        let backoff = (self.backoff * (1 << retried.min(DOUBLINGS))).min(MAX_WAIT);
        // Runs that were refused together should not come back together.
        let jitter = backoff / 4 * (RandomState::new().hash_one(retried) % 256) as u32 / 256;
        let asked = asked.unwrap_or_default();
        (asked <= MAX_WAIT).then(|| asked.max(backoff) + jitter)
    }
}

/// Whether another try may get a better answer.
fn may_pass(url: &str, (answer, body): &Answered) -> bool {
    let HttpAnswer::Response(response) = answer else {
        return matches!(answer, HttpAnswer::Connect | HttpAnswer::Dns | HttpAnswer::Stalled);
    };
    // The providers' own clients obey this header on an error.
    let advice = header(response, "x-should-retry").filter(|_| response.status >= 400);
    let advice = advice.and_then(|word| word.parse().ok());
    advice.unwrap_or_else(|| {
        is_worth_retrying(url, response.status, body.as_deref().unwrap_or_default())
    })
}

fn header<'r>(response: &'r Response, name: &str) -> Option<&'r str> {
    response.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.trim())
}

fn retry_after(response: &Response) -> Option<Duration> {
    let header = |name: &str| header(response, name);
    let seconds = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
    let date = |text| httpdate::parse_http_date(text).ok();
    header("retry-after-ms").and_then(seconds).map(|time| time / 1000).or_else(|| {
        let text = header("retry-after")?;
        // A date is by the server's clock.
        let now = header("date").and_then(date).unwrap_or_else(SystemTime::now);
        seconds(text).or_else(|| date(text)?.duration_since(now).ok())
    })
}

#[cfg(test)]
mod tests {
    use fumehood_record::BlobRef;

    use super::*;

    fn parse(text: &str) -> Result<Option<Retry>, String> {
        Retry::parse(&text.split_whitespace().map(String::from).collect::<Vec<_>>())
    }

    fn response(status: u16, headers: &[(&str, &str)]) -> HttpAnswer {
        let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        HttpAnswer::Response(Response { body: BlobRef::of(b""), headers, status })
    }

    #[test]
    fn waits_double_to_a_limit_and_end() {
        let retry = parse("retry=8").unwrap().unwrap();
        for (retried, least) in (0..).zip([1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 64.0]) {
            let wait = retry.wait(&HttpAnswer::Connect, retried).unwrap().as_secs_f64();
            assert!((least..least * 1.25).contains(&wait), "{wait}");
        }
        assert_eq!(retry.wait(&HttpAnswer::Connect, 8), None);
        for lasting in [200, 400, 401, 404, 501].map(|status| response(status, &[])) {
            assert!(!may_pass("https://example.org/", &(lasting, None)));
        }
        assert!(!may_pass("https://example.org/", &(HttpAnswer::Tls, None)));
    }

    #[test]
    fn a_server_says_how_long_in_any_of_its_ways() {
        let retry = parse("retry backoff=0s").unwrap().unwrap();
        let wait = |headers: &[_]| retry.wait(&response(429, headers), 0).map(|w| w.as_millis());
        assert_eq!(wait(&[("retry-after", "1.5")]), Some(1500));
        assert_eq!(wait(&[("retry-after", "1"), ("retry-after-ms", "20")]), Some(20));
        let now = ("date", "Mon, 05 Jan 2026 10:00:00 GMT");
        assert_eq!(wait(&[now, ("retry-after", "Mon, 05 Jan 2026 10:00:07 GMT")]), Some(7000));
        for useless in ["Mon, 05 Jan 2026 09:00:00 GMT", "-1", "NaN", "soon", ""] {
            assert_eq!(wait(&[now, ("retry-after", useless)]), Some(0), "{useless}");
        }
        assert_eq!(wait(&[("retry-after", "601")]), None);
    }

    #[test]
    fn settings_are_checked() {
        assert_eq!(parse(""), Ok(None));
        assert_eq!(parse("retry"), parse("retry=5 backoff=1s stall=10m"));
        for text in ["backoff=1s", "retry=101", "retry=x", "retry stall=0s", "retry wait=1s"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
