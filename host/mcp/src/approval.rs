//! Asking the user before a call, in the way of the client's revision of MCP.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use fumehood_record::{BlobId, terminal};
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationSchema, InputRequest, InputRequiredResult, ProtocolVersion,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::Value;

use crate::{cut, token};

/// How long the user has to answer.
const LIFETIME: Duration = Duration::from_secs(3600);
/// How many questions may be open. One more closes the oldest.
const OPEN: usize = 1024;
/// How many bytes of a call's input the user is shown.
const SHOWN: usize = 16 << 10;
const KEY: &str = "approval";

pub(crate) enum Answer {
    Approved,
    Refused {
        why: String,
        /// Whether the user was asked.
        asked: bool,
    },
    /// The client is to ask, and then to make the call again with the answer.
    Pending(InputRequiredResult),
}

/// The open questions. Each is about one tool and one input, and can be answered once. They end with
/// the process, as the grants that they were asked under do.
#[derive(Default)]
pub(crate) struct Approvals(Mutex<VecDeque<Question>>);

struct Question {
    ticket: String,
    call: BlobId,
    asked: Instant,
}

impl Approvals {
    pub(crate) async fn ask(
        &self,
        request: &CallToolRequestParams,
        input: &Value,
        context: &RequestContext<RoleServer>,
    ) -> Result<Answer, ErrorData> {
        let elicitation = context.client_capabilities().and_then(|client| client.elicitation);
        if !elicitation.is_some_and(|modes| modes.supports_form()) {
            let why =
                "it needs the user's approval, and this client cannot ask for it (MCP elicitation)";
            return Ok(Answer::Refused { why: why.to_owned(), asked: false });
        }
        let Some(shown) = cut::value(input, SHOWN) else {
            let why = "its input is too large to show for approval".to_owned();
            return Ok(Answer::Refused { why, asked: false });
        };
        let more = if shown == *input { "" } else { "\n(This is cut. The whole input is longer.)" };
        let question = ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: terminal::plain(&format!(
                "Allow {} with this input?\n{shown:#}{more}",
                request.name
            )),
            requested_schema: ElicitationSchema::new(Default::default()),
        };
        let stateless = context
            .protocol_version()
            .is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str());
        if !stateless {
            let asking = context.peer.create_elicitation_with_timeout(question, Some(LIFETIME));
            let answer = context.ct.run_until_cancelled(asking).await;
            return Ok(decide(answer.and_then(Result::ok)));
        }

        let call = BlobId::of(format!("{}\n{input}", request.name).as_bytes());
        if request.request_state.as_ref().is_some_and(|ticket| self.close(ticket, call)) {
            let answer = request.input_responses.as_ref().and_then(|answers| answers.get(KEY));
            return Ok(decide(
                answer.and_then(|answer| serde_json::from_value(answer.clone()).ok()),
            ));
        }
        let requests = [(KEY.to_owned(), InputRequest::Elicitation(ElicitRequest::new(question)))];
        Ok(Answer::Pending(InputRequiredResult::new(Some(requests.into()), Some(self.open(call)?))))
    }

    fn open(&self, call: BlobId) -> Result<String, ErrorData> {
        let ticket =
            token::random().map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if open.len() == OPEN {
            open.pop_front();
        }
        open.push_back(Question { ticket: ticket.clone(), call, asked: Instant::now() });
        Ok(ticket)
    }

    /// Whether this was an open question about this call.
    fn close(&self, ticket: &str, call: BlobId) -> bool {
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = open.iter().position(|question| question.ticket == ticket);
        (found.and_then(|at| open.remove(at)))
            .is_some_and(|question| question.call == call && question.asked.elapsed() < LIFETIME)
    }
}

fn decide(answer: Option<ElicitResult>) -> Answer {
    let why = match answer.map(|answer| answer.action) {
        Some(ElicitationAction::Accept) => return Answer::Approved,
        Some(ElicitationAction::Decline) => "the user declined it".to_owned(),
        _ => "the user did not approve it".to_owned(),
    };
    Answer::Refused { why, asked: true }
}
