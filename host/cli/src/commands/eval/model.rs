//! The options of the built-in loop.

use std::io::Read;
use std::path::PathBuf;

use anyhow::Result;
use fumehood_eval::Model;
use fumehood_record::units::{Size, Time};
use fumehood_runtime::Guest;
use serde_json::{Map, Value, json};

use crate::context::Refusal;
use crate::options;

const MAX_SYSTEM: u64 = 1 << 20;

#[derive(clap::Args)]
#[group(id = "loop", conflicts_with_all = ["agent_command", "solution"])]
#[command(next_help_heading = "With a model")]
pub(super) struct Options {
    /// Where its API is, such as http://127.0.0.1:8080/v1 [default: the provider's]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The variable that holds its key [default: PROVIDER_API_KEY]
    #[arg(long, value_name = "NAME")]
    api_key_env: Option<String>,
    /// The sampling temperature [default: the server's]
    #[arg(long, value_name = "T", value_parser = amount)]
    temperature: Option<f64>,
    /// The share of probability that tokens are drawn from
    #[arg(long, value_name = "P", value_parser = amount)]
    top_p: Option<f64>,
    /// The most tokens in one reply
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_tokens: Option<u64>,
    /// Send the server a seed for each trial
    #[arg(long)]
    send_seed: bool,
    /// Another member for each request, as JSON or text, such as reasoning_effort=low
    #[arg(long, value_name = "KEY=VALUE", value_parser = options::key_value)]
    extra: Vec<(String, String)>,
    /// The system prompt [default: none]
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    /// The same, from a file
    #[arg(long, value_name = "FILE", conflicts_with = "system")]
    system_file: Option<PathBuf>,
    /// What a million tokens cost
    #[arg(long, value_name = "INPUT,OUTPUT[,CACHED]", value_delimiter = ',', value_parser = amount)]
    prices: Vec<f64>,
    /// Cut the middle out of tools' results that are longer than this [default: 50KB]
    #[arg(long, value_name = "SIZE")]
    max_result: Option<Size>,
    /// What to do when the context is full: drop the oldest results, or stop [default: elide]
    #[arg(long, value_parser = ["elide", "stop"])]
    overflow: Option<String>,
    /// How often a request is sent again after a 429, a 5xx or a stall [default: 5]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=100))]
    retries: Option<u8>,
    /// The first wait before that, which doubles [default: 1s]
    #[arg(long, value_name = "TIME")]
    backoff: Option<Time>,
    /// How long one request may take [default: 5m]
    #[arg(long, value_name = "TIME")]
    stall: Option<Time>,
    /// A loop of your own, with the built-in one's input and output
    #[arg(long, value_name = "GUEST")]
    agent: Option<PathBuf>,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    let number =
        text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    number.ok_or("expected a number that is not negative")
}

/// An object without the members that say nothing.
fn stated(value: Value) -> Map<String, Value> {
    let mut members = if let Value::Object(members) = value { members } else { Map::new() };
    members.retain(|_, value| !value.is_null() && *value != json!({}));
    members
}

impl Options {
    pub(super) fn model(&self, model: &str) -> Result<Model> {
        let member = |(key, text): &(String, String)| {
            (key.clone(), text.parse().unwrap_or_else(|_| Value::from(text.as_str())))
        };
        let sampling = stated(json!({
            "temperature": self.temperature, "top_p": self.top_p, "max_tokens": self.max_tokens,
            "extra": Map::from_iter(self.extra.iter().map(member)),
        }));
        let prices = match self.prices[..] {
            [] => Value::Null,
            [input, output] => json!({"input": input, "output": output}),
            [input, output, cached] => json!({"input": input, "output": output, "cached": cached}),
            _ => Err(Refusal::new("--prices takes two or three numbers", "write it as 0.15,0.60"))?,
        };
        let input = stated(json!({
            "model": model,
            "base_url": self.base_url.as_deref().map(|url| url.trim().trim_end_matches('/')),
            "system": self.system()?,
            "sampling": sampling,
            "prices": prices,
            "truncation": {
                "result_bytes": self.max_result.map_or(50_000, |size| size.0),
                "overflow": self.overflow.as_deref().unwrap_or("elide"),
            },
        }));
        let mut retry = self.retries.map_or("retry".to_owned(), |count| format!("retry={count}"));
        for (word, time) in [("backoff", self.backoff), ("stall", self.stall)] {
            retry.extend(time.map(|time| format!(" {word}={}us", time.0.as_micros())));
        }
        let guest = Guest::open(self.agent.clone().unwrap_or("agent".into()))?;
        Ok(Model::new(guest, input, self.send_seed, self.api_key_env.as_deref(), &retry)?)
    }

    fn system(&self) -> Result<Option<String>> {
        let Some(path) = &self.system_file else { return Ok(self.system.clone()) };
        let bad = |why: &dyn std::fmt::Display| {
            let message = format!("cannot read {}: {why}", path.display());
            Refusal::new(message, "name a text file of at most 1MiB, saved as UTF-8")
        };
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path)
            .and_then(|file| file.take(MAX_SYSTEM + 1).read_to_end(&mut bytes));
        if read.map_err(|error| bad(&error))? as u64 > MAX_SYSTEM {
            Err(bad(&"it is too large"))?;
        }
        let text =
            fumehood_record::text::decode(bytes).ok_or_else(|| bad(&"it is not Unicode text"))?;
        Ok(Some(text.replace("\r\n", "\n").trim().to_owned()))
    }
}
