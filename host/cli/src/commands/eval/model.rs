//! The options of the built-in loop.

use std::path::PathBuf;

use fumehood_eval::{Options, Protocol};
use fumehood_record::units::{Size, Time};
use serde_json::Value;

use crate::options;

#[derive(clap::Args)]
#[group(id = "loop", conflicts_with_all = ["agent_command", "completions", "solution"])]
#[command(next_help_heading = "With a model")]
pub(super) struct Flags {
    /// Where its API is, such as http://127.0.0.1:8080/v1 [default: the provider's]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Its API [default: responses at OpenAI, messages for anthropic/ID, and chat elsewhere]
    #[arg(long, value_name = "chat|responses|messages")]
    protocol: Option<Protocol>,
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
    #[arg(long, value_name = "INPUT,OUTPUT[,CACHED[,WRITTEN]]", value_delimiter = ',', value_parser = amount)]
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
    /// How long one request may take [default: 10m]
    #[arg(long, value_name = "TIME")]
    stall: Option<Time>,
    /// Go on although trial after trial meets the same error
    #[arg(long)]
    keep_going: bool,
    /// A loop of your own, with the built-in one's input and output
    #[arg(long, value_name = "GUEST")]
    agent: Option<PathBuf>,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    let number =
        text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    number.ok_or("expected a number that is not negative")
}

impl Flags {
    /// The options that these set, with the default for each of the others.
    pub(super) fn options(&self) -> Options {
        let member = |(key, text): &(String, String)| {
            (key.clone(), text.parse().unwrap_or_else(|_| Value::from(text.as_str())))
        };
        Options {
            base_url: self.base_url.clone(),
            protocol: self.protocol,
            api_key_env: self.api_key_env.clone(),
            temperature: self.temperature,
            top_p: self.top_p,
            max_tokens: self.max_tokens,
            send_seed: self.send_seed,
            extra: self.extra.iter().map(member).collect(),
            system: self.system.clone(),
            system_file: self.system_file.clone(),
            prices: self.prices.clone(),
            max_result: self.max_result,
            overflow: self.overflow.clone(),
            retries: self.retries.map(u32::from),
            backoff: self.backoff,
            stall: self.stall,
            keep_going: self.keep_going,
            agent: self.agent.clone(),
            ..Options::default()
        }
    }
}
