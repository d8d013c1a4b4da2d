//! A model as an agent: the loop's input, its grant and its key, and what its episodes say of the server.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use fumehood_providers::{Cause, Complaint, Misroute, Route, key_variable};
use fumehood_record::{HttpAnswer, Source, bounded};
use fumehood_runtime::{Guest, HttpGrant, Result, Roles, Run, Secret, Variables};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::Url;

use super::streak::Obstacle;
use crate::options::Options;
use crate::refuse;

const MAX_SYSTEM: u64 = 1 << 20;
const MAX_RESULT: u64 = 50_000;
/// How many different warnings of the loop's are passed on.
const MAX_WARNINGS: usize = 5;

/// An agent loop and its way to a model.
pub(crate) struct Model {
    pub(super) guest: Guest,
    /// The loop's input, less the prompt and the budget.
    pub(super) input: Map<String, Value>,
    /// Whether the model is given a seed.
    pub(super) seeded: bool,
    pub(super) grant: HttpGrant,
    pub(super) secrets: Vec<Secret>,
    /// The variable that holds the key, or that would.
    variable: String,
    keep_going: bool,
    /// Whether the user chose the most tokens in a reply.
    is_capped: bool,
    /// How many episodes have ended with a reply that was cut off.
    cut_off: AtomicUsize,
    warnings: Mutex<BTreeSet<String>>,
}

/// The part of the loop's output that says how an episode went.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Ended {
    stop: String,
    reason: String,
    warnings: Vec<String>,
}

impl Model {
    pub(crate) fn new(name: &str, options: &Options, variables: &Variables) -> Result<Self> {
        let route = Route::new(name, options.base_url.as_deref(), options.protocol);
        let route = route.map_err(|why| {
            let hint = match why {
                Misroute::Name(_) => "a server of your own may have any name, as in local/ID",
                Misroute::Password => "give a key by --api-key-env",
                _ => "give --base-url, such as http://127.0.0.1:8080/v1",
            };
            refuse(why.to_string(), hint)
        })?;
        // The URL is stored, so a key may not be in it, and no message repeats it.
        let url =
            Url::parse(&route.url).ok().filter(|url| url.query().is_none()).ok_or_else(|| {
                let hint = "write it as http://127.0.0.1:8080/v1, and give a key by --api-key-env";
                refuse("the base URL is not an http or https URL without a query", hint)
            })?;
        let origin = url.origin().ascii_serialization();

        let variable = options.api_key_env.clone().unwrap_or_else(|| key_variable(name));
        let has_key = variables.text(&variable).is_some_and(|value| !value.trim().is_empty());
        if !has_key && (options.api_key_env.is_some() || options.base_url.is_none()) {
            // A key that was pasted in place of its variable's name is not repeated.
            let named =
                options.api_key_env.as_ref().map(|_| "the variable that --api-key-env names");
            let hint = "export the API key in it, or give --base-url for a server that needs none";
            return Err(refuse(format!("{} is not set", named.unwrap_or(&variable)), hint));
        }
        let headers = route.key_headers().iter().filter(|_| has_key);
        let secret = |header| format!("{origin} {header} {{{variable}}}");
        let secrets = headers
            .map(|header| Secret::from_variables(&secret(header), &|name| variables.text(name)));

        let seeded = options.send_seed && route.protocol.has_seed();
        let unseeded = (options.send_seed && !seeded).then(|| route.protocol.no_seed());
        let agent = options.agent.as_deref().unwrap_or(Path::new(&Roles::get().agent_loop));
        Ok(Self {
            guest: Guest::open_with(agent, variables)?,
            input: loop_input(name, options)?,
            seeded,
            grant: grant(&origin, options)?,
            secrets: secrets.collect::<Result<_>>()?,
            variable,
            keep_going: options.keep_going,
            is_capped: options.max_tokens.is_some()
                || options
                    .extra
                    .keys()
                    .any(|key| key.starts_with("max_") && key.ends_with("_tokens")),
            cut_off: AtomicUsize::new(0),
            warnings: Mutex::new(unseeded.into_iter().collect()),
        })
    }

    /// Its loop, or the one of `plugins` that takes the place of the built-in one.
    pub(super) fn guest_among<'a>(&'a self, plugins: &'a [Guest]) -> &'a Guest {
        plugins.iter().find(|one| one.name() == self.guest.name()).unwrap_or(&self.guest)
    }

    /// Looks at how an episode ended, and gives the error that no retry mends, if it met one.
    pub(super) fn review(&self, episode: &Run, source: &dyn Source) -> Result<Option<Obstacle>> {
        let ended = episode.output.as_deref().and_then(|text| serde_json::from_str(text).ok());
        let Ended { stop, reason, warnings } = ended.unwrap_or_default();
        self.cut_off.fetch_add(usize::from(stop == "length"), Ordering::Relaxed);
        let mut all = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        let room = MAX_WARNINGS.saturating_sub(all.len());
        all.extend(warnings.iter().take(room).map(|warning| format!("{warning:.600}")));
        drop(all);

        let answers = || episode.record.observed.exchanges.iter().map(|exchange| &exchange.answer);
        let is_reply = |answer: &HttpAnswer| matches!(answer, HttpAnswer::Response(response) if response.status < 300);
        // A context that is full before the model has written anything is not its doing.
        let is_servers = stop == "infrastructure" || stop == "context" && !answers().any(is_reply);
        let obstacle = match answers().next_back() {
            // A filter's refusal may come under the status of a missing key.
            _ if stop == "refusal" => None,
            Some(HttpAnswer::Response(response)) => {
                self.check_key(response.status)?;
                let Complaint { status, cause, .. } =
                    Complaint::read(response.status, &source.blob(response.body)?.to_vec()?);
                match cause {
                    _ if status < 300 => None,
                    Cause::Lasting => Some(Obstacle::refused(status, reason)),
                    _ => Some(Obstacle::outage(Some(status), reason)),
                }
            }
            Some(HttpAnswer::Connect | HttpAnswer::Dns | HttpAnswer::Tls | HttpAnswer::Private) => {
                Some(Obstacle::outage(None, reason))
            }
            _ => None,
        };
        Ok(obstacle.filter(|_| is_servers && !self.keep_going))
    }

    /// Stops the evaluation if an episode ended for want of a good key, as every other would. With a
    /// key, a 403 may be about the one request.
    fn check_key(&self, status: u16) -> Result<()> {
        let variable = &self.variable;
        let why = match (status, self.secrets.is_empty()) {
            (401, false) => format!("it refuses the key in {variable}"),
            (401 | 403, true) => format!("it wants a key, and {variable} is not set"),
            _ => return Ok(()),
        };
        let hint = format!(
            "export the API key in {variable}, or name another variable with --api-key-env; \
             then repeat this with --resume"
        );
        Err(refuse(format!("the model's server answered {status}: {why}"), hint))
    }

    /// What the episodes so far give reason to doubt.
    pub(super) fn warnings(&self) -> Vec<String> {
        let cut_off = self.cut_off.load(Ordering::Relaxed);
        let capped = (cut_off > 0 && !self.is_capped).then(|| {
            format!(
                "In {cut_off} of the trials the reply was cut off at a limit of tokens that you did \
                 not set. --max-tokens gives the model more room."
            )
        });
        let warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        warnings.iter().cloned().chain(capped).collect()
    }
}

/// A server that the user names may be on a private network, and a provider's own may not.
fn grant(origin: &str, options: &Options) -> Result<HttpGrant> {
    let mut words = vec!["POST".to_owned(), "retry".to_owned(), origin.to_owned()];
    words.extend(options.base_url.as_ref().map(|_| "private".to_owned()));
    words.extend(options.retries.map(|count| format!("retry={count}")));
    words.extend(options.backoff.map(|time| format!("backoff={}us", time.micros())));
    words.extend(options.stall.map(|time| format!("stall={}us", time.micros())));
    words.join(" ").parse()
}

fn loop_input(name: &str, options: &Options) -> Result<Map<String, Value>> {
    const PRICES: [&str; 4] = ["input", "output", "cached", "cache_write"];
    if options.prices.len() == 1 || options.prices.len() > PRICES.len() {
        return Err(refuse("--prices takes two to four numbers", "write it as 0.15,0.60"));
    }
    let prices = PRICES.into_iter().zip(&options.prices);
    let system = options.system_file.as_deref().map(read_system).transpose()?;
    Ok(stated(json!({
        "model": name,
        "base_url": options.base_url.as_deref().map(|url| url.trim().trim_end_matches('/')),
        "protocol": options.protocol,
        "system": system.as_ref().or(options.system.as_ref()),
        "sampling": stated(json!({
            "temperature": options.temperature,
            "top_p": options.top_p,
            "max_tokens": options.max_tokens,
            "extra": options.extra,
        })),
        "prices": Map::from_iter(prices.map(|(name, price)| (name.to_owned(), json!(price)))),
        "truncation": {
            "result_bytes": options.max_result.map_or(MAX_RESULT, |size| size.0),
            "overflow": options.overflow.as_deref().unwrap_or("elide"),
        },
    })))
}

/// An object without the members that say nothing.
fn stated(value: Value) -> Map<String, Value> {
    let mut members = if let Value::Object(members) = value { members } else { Map::new() };
    members.retain(|_, value| !value.is_null() && *value != json!({}));
    members
}

/// The file may be a pipe, as a shell's `<(...)` is.
fn read_system(path: &Path) -> Result<String> {
    let text = bounded::text(path, MAX_SYSTEM).map_err(|why| {
        refuse(format!("cannot read {}: {why}", path.display()), "name a text file of at most 1MiB")
    })?;
    Ok(text.replace("\r\n", "\n").trim().to_owned())
}
