//! Recorded responses that stand in for the network.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use fumehood_record::HttpAnswer;
use fumehood_record::{BlobRef, Bundle, Source};

use super::{Answered, HttpGrant, Outgoing};
use crate::Result;

/// A method, a URL and a body.
type Key = (String, String, Option<BlobRef>);

/// The HTTP exchanges of a bundle's runs, to answer a new run's requests by method, URL and body.
///
/// Answers to the same request are given in their order, and the last is repeated.
#[derive(Clone, Debug)]
pub struct Fixtures {
    bundle: Arc<Bundle>,
    grants: Vec<HttpGrant>,
    answers: Arc<HashMap<Key, Vec<HttpAnswer>>>,
    /// How often each request has been made, by a run and its descendants together.
    asked: Arc<Mutex<HashMap<Key, usize>>>,
}

impl Fixtures {
    /// Takes the exchanges of every run in a bundle.
    pub fn new(bundle: Bundle) -> Result<Self> {
        let (mut grants, mut answers) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for run in bundle.with_descendants(bundle.runs())? {
            let record = bundle.record(run)?;
            for (origin, methods) in
                record.request.http.iter().filter(|_| bundle.runs().contains(&run))
            {
                grants.push(format!("{} {origin}", methods.join(",")).parse()?);
            }
            for exchange in record.observed.exchanges {
                let key = (exchange.method, exchange.url, exchange.body);
                answers.entry(key).or_default().push(exchange.answer);
            }
        }
        Ok(Self {
            bundle: Arc::new(bundle),
            grants,
            answers: Arc::new(answers),
            asked: Arc::default(),
        })
    }

    /// The same, for a run that starts from the first answers.
    #[doc(hidden)]
    pub fn rewound(self) -> Self {
        Self { asked: Arc::default(), ..self }
    }

    /// What the exported runs themselves were granted, and not their children.
    pub(super) fn grants(&self) -> Vec<HttpGrant> {
        self.grants.clone()
    }

    pub(super) fn answer(&self, request: &Outgoing) -> fumehood_record::Result<Answered> {
        let body = (!request.body.is_empty()).then(|| BlobRef::of(&request.body));
        let key = (request.method.clone(), request.url.clone(), body);
        let answer = self.answers.get(&key).map_or(HttpAnswer::NoFixture, |answers| {
            let mut asked = self.asked.lock().unwrap_or_else(PoisonError::into_inner);
            let count = asked.entry(key.clone()).or_default();
            *count += 1;
            answers[answers.len().min(*count) - 1].clone()
        });
        let bytes = answer.body().map(|body| self.bundle.blob(body)?.to_vec()).transpose()?;
        Ok((answer, bytes))
    }
}
