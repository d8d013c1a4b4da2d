//! The built-in agent loop: a model is asked, its calls are run, and so on until it answers.

pub mod api;
mod ledger;
mod tools;

use chat::{Conversation, Fault, Finish, Opening, Reply};
use fumehood_sdk::{Result, bail, ensure, info, needs, tool, warn};

use api::{Episode, Failure, Input, Message, Overflow, Stop, Truncation};
use ledger::Ledger;
use tools::Tools;

/// Less than this leaves no room for a result beside the note that it was cut.
const MIN_RESULT: usize = 100;
const MALFORMED: &str = "Your tool call was malformed, so nothing was run. Make the call again.";

/// Why an episode ends, as a code and in words.
type End = (Stop, String);

/// Gives a model a task and the granted tools, and runs its calls until it answers or a budget ends.
#[tool]
#[needs("HTTP POST to a model's API")]
fn run(input: Input) -> Result<Episode> {
    ensure!(!input.prompt.trim().is_empty(), "the prompt is empty; say what the task is");
    let truncation = input.truncation.unwrap_or_default();
    ensure!(
        truncation.result_bytes >= MIN_RESULT,
        "truncation.result_bytes must be at least {MIN_RESULT}"
    );
    let ledger = Ledger::new(input.budget.unwrap_or_default(), input.prices)?;
    let (tools, offered) = Tools::list(truncation.result_bytes, input.show_runs.unwrap_or(true));
    let system = input.system.unwrap_or_default();
    let conversation = Conversation::new(&Opening {
        model: &input.model,
        base_url: input.base_url.as_deref(),
        protocol: input.protocol,
        sampling: &input.sampling.unwrap_or_default(),
        system: &system,
        prompt: &input.prompt,
        tools: &offered,
        cache: true,
    })?;

    let mut agent = Agent { conversation, tools, ledger, truncation, history: Vec::new() };
    if !system.is_empty() {
        agent.note(Message::System { text: system });
    }
    agent.note(Message::User { text: input.prompt });
    loop {
        if let Err(end) = agent.turn()? {
            return Ok(agent.finish(end));
        }
    }
}

struct Agent {
    conversation: Conversation,
    tools: Tools,
    ledger: Ledger,
    truncation: Truncation,
    history: Vec<Message>,
}

impl Agent {
    /// A run that is stopped keeps its stderr, and so the history this far.
    fn note(&mut self, message: Message) {
        info!("{}", serde_json::to_string(&message).unwrap_or_default());
        self.history.push(message);
    }

    /// Takes a turn. The inner error ends the episode, and the outer one says that the input is wrong.
    fn turn(&mut self) -> Result<Result<(), End>> {
        if let Err(end) = self.ledger.may_ask() {
            return Ok(Err(end));
        }
        let elides = self.truncation.overflow == Overflow::Elide;
        loop {
            return Ok(match self.conversation.ask() {
                Ok(reply) => self.follow(reply),
                Err(Fault::Overflow(_)) if elides && self.conversation.elide() => continue,
                Err(Fault::Overflow(why)) => Err((Stop::Context, why)),
                Err(Fault::Filtered(why)) => Err((Stop::Refusal, why)),
                Err(Fault::Server(why)) => Err((Stop::Infrastructure, why)),
                Err(Fault::Setting(why)) => bail!("{why}"),
            });
        }
    }

    /// Counts a reply, and does what it asks.
    fn follow(&mut self, reply: Reply) -> Result<(), End> {
        let cost = self.ledger.charge(reply.usage, self.conversation.estimate(&reply));
        let mut going = match reply.finish {
            Finish::Broken => Err((
                Stop::Infrastructure,
                format!("the server gave no whole reply{}", reply.why()),
            )),
            finish => self.ledger.within().and_then(|()| match finish {
                Finish::Refusal => {
                    Err((Stop::Refusal, format!("the model declined{}", reply.why())))
                }
                _ if !reply.calls.is_empty() || finish == Finish::Malformed => Ok(()),
                Finish::Length => {
                    Err((Stop::Length, "the reply was cut off at max_tokens".to_owned()))
                }
                _ => Err((Stop::Done, "the model answered".to_owned())),
            }),
        };
        let calls = reply.calls.clone();
        let finish = reply.finish;
        self.note(Message::Assistant { reply, cost, elided: self.conversation.elided() });

        let mut any_ran = false;
        for (index, call) in calls.iter().enumerate() {
            going = going.and_then(|()| self.ledger.may_call());
            // A server may close the JSON of a call that it cut off, which then looks whole.
            let cut_off = finish == Finish::Length && index + 1 == calls.len();
            let result = going.clone().and_then(|()| self.tools.call(call, cut_off));
            let result = match result {
                Ok(result) => {
                    self.ledger.count_call(result.run.is_some());
                    result
                }
                Err(end) => {
                    let skipped = self.tools.skip(call, &end.1);
                    going = Err(end);
                    skipped
                }
            };
            any_ran |= result.run.is_some();
            self.conversation.answer(call, &result.text, result.outcome != "ok");
            self.note(Message::Tool(result));
        }
        going.and_then(|()| self.ledger.end_turn(any_ran))?;
        if finish == Finish::Malformed {
            self.conversation.tell(MALFORMED);
            self.note(Message::User { text: MALFORMED.to_owned() });
        }
        Ok(())
    }

    fn finish(self, (stop, reason): End) -> Episode {
        let failure = match stop {
            Stop::Done | Stop::Refusal => None,
            Stop::InvalidAction => Some(Failure::InvalidAction),
            Stop::Infrastructure => Some(Failure::Infrastructure),
            Stop::Tokens
            | Stop::Calls
            | Stop::Turns
            | Stop::Cost
            | Stop::Length
            | Stop::Context => Some(Failure::Budget),
        };
        let warnings = self.conversation.warnings().to_vec();
        for warning in &warnings {
            warn!("{warning}");
        }
        if stop != Stop::Done {
            warn!("{reason}");
        }
        let mut replies = self.history.iter().rev().filter_map(|message| match message {
            Message::Assistant { reply, .. } => Some(reply),
            _ => None,
        });
        let is_whole = |reply: &&Reply| !matches!(reply.finish, Finish::Broken | Finish::Malformed);
        let answer = replies.clone().next().filter(is_whole).map(|reply| reply.text.clone());
        let usage = self.ledger.usage();
        Episode {
            stop,
            failure,
            reason,
            warnings,
            answer: answer.unwrap_or_default(),
            revision: replies.find_map(|reply| reply.revision.clone()),
            turns: self.ledger.turns,
            calls: self.ledger.calls,
            invalid_calls: self.ledger.invalid_calls,
            input_tokens: usage.map(|usage| usage.input_tokens),
            output_tokens: usage.map(|usage| usage.output_tokens),
            cost: usage.and_then(|usage| self.ledger.price(usage)),
            truncation: self.truncation,
            messages: self.history,
        }
    }
}
