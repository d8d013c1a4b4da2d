//! Which responses are worth another try.

use serde_json::Value;

use crate::complaint::{error_in, may_pass};
use crate::finish::is_aborted;
use crate::{Cause, Complaint, Finish, Protocol};

/// The largest body that is searched for an error.
const MAX_SEARCHED: usize = 1 << 20;

/// Whether the same request may get a better response than this one. For most URLs the status
/// decides, or that of an error under 200. A model's server has more ways to say so.
pub fn is_worth_retrying(url: &str, status: u16, body: &[u8]) -> bool {
    let protocol = Protocol::of_url(url);
    let succeeded = (200..300).contains(&status);
    if body.len() > MAX_SEARCHED || !succeeded && protocol.is_none() {
        return may_pass(status);
    }
    if !succeeded {
        return Complaint::read(status, body).cause == Cause::Passing;
    }
    let is_chat = protocol == Some(Protocol::Chat);
    let Ok(reply) = serde_json::from_slice::<Value>(body) else {
        // A gateway sends only white space while a model warms up.
        return is_chat && body.trim_ascii().is_empty();
    };
    if error_in(&reply).is_some() {
        return Complaint::of(status, &reply).cause == Cause::Passing;
    }
    let choice = &reply["choices"][0];
    let aborted = Finish::of_choice(choice).is_some_and(|(_, reason)| is_aborted(reason));
    is_chat && (choice.is_null() || aborted)
}
