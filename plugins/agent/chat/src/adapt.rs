//! Giving way when a server refuses something that the user did not ask for.
//!
//! No list of models says which take what, so the first request has what suits current ones. Each
//! change here removes or lowers something, so there are only a few of them.

use fumehood_providers::Complaint;
use fumehood_sdk::Value;

use crate::types::Sampling;

/// Where each protocol has the most tokens of a reply.
const CAPS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
/// What older and smaller models allow in a reply.
const LOWER_CAPS: [u64; 2] = [8192, 4096];
/// The members that a request can do without, each with the word by which a server refuses it.
const OPTIONAL: [(&str, &str); 2] = [("cache_control", "cache_control"), ("include", "encrypted")];

/// Changes the first request to meet a complaint. False if it cannot.
pub(crate) fn adapt(request: &mut Value, sampling: &Sampling, complaint: &Complaint) -> bool {
    let words = complaint.message.to_lowercase();
    let Some(members) = request.as_object_mut().filter(|_| matches!(complaint.status, 400 | 422))
    else {
        return false;
    };
    let is_own = |name: &str| !sampling.extra.contains_key(name);
    for (name, word) in OPTIONAL {
        if words.contains(word) && is_own(name) && members.remove(name).is_some() {
            return true;
        }
    }
    if is_own("max_tokens")
        && words.contains("unsupported")
        && words.contains("max_completion_tokens")
    {
        let Some(cap) = members.remove("max_tokens") else { return false };
        members.insert("max_completion_tokens".to_owned(), cap);
        return true;
    }
    lower_cap(request, sampling, complaint)
}

/// Asks for a shorter reply, if the user set no limit and the server objects to ours.
pub(crate) fn lower_cap(request: &mut Value, sampling: &Sampling, complaint: &Complaint) -> bool {
    let words = complaint.message.to_lowercase();
    let is_own = sampling.max_tokens.is_none() && !sampling.extra.contains_key("max_tokens");
    let is_blamed = ["max_tokens", "in the completion"].iter().any(|phrase| words.contains(phrase))
        || leaves_no_room(request, complaint);
    let cap = request["max_tokens"].as_u64().filter(|_| is_own && is_blamed);
    let Some(lower) = cap.and_then(|cap| LOWER_CAPS.into_iter().find(|lower| *lower < cap)) else {
        return false;
    };
    request["max_tokens"] = lower.into();
    true
}

/// Whether a server says that the tokens asked for the reply would fill its whole context.
pub(crate) fn leaves_no_room(request: &Value, complaint: &Complaint) -> bool {
    let words = complaint.message.to_lowercase();
    let after =
        ["maximum context length", "max_model_len"].iter().find_map(|lead| words.split_once(lead));
    let mut numbers = after.unwrap_or_default().1.split(|c: char| !c.is_ascii_digit() && c != ',');
    let context = numbers.find_map(|number| number.replace(',', "").parse::<u64>().ok());
    let cap = CAPS.iter().find_map(|name| request[name].as_u64());
    cap.zip(context).is_some_and(|(cap, context)| cap >= context)
}
