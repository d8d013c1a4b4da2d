//! The guard against messages that would take gigabytes once they were parsed.
//!
//! The MCP library parses a message whole before the server sees it. So the arguments of one that is
//! too heavy are replaced on their way in, by a mark for which the call is refused.

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use fumehood_record::json;
use rmcp::transport::async_rw::DEFAULT_MAX_LINE_LENGTH as MAX_MESSAGE;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};

/// The only key of the arguments that stand in for heavy ones.
const MARK: &str = "fumehood/too-heavy";
const BUFFER: usize = 64 << 10;

/// Why a call is refused, if its arguments were replaced.
pub(crate) fn refusal(arguments: &Value) -> Option<String> {
    arguments.get(MARK)?;
    Some(format!("the input {}; put bulk data in a file", json::TOO_HEAVY))
}

/// What to parse in place of a message, if it is too heavy.
fn lightened(message: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(message);
    if !json::is_too_heavy(&text) {
        return None;
    }
    let mut members = json::members(&text);
    let mark = json::object([(MARK, true)]);
    let mut params = json::members(members.get("params").copied().unwrap_or_default());
    params.insert("arguments".to_owned(), &mark);
    let params = json::object(params);
    members.insert("params".to_owned(), &params);
    let lighter = json::object(&members);
    if !json::is_too_heavy(&lighter) {
        return Some(lighter);
    }
    // The weight is elsewhere, so the request is left with only what an error needs to answer it.
    members
        .retain(|key, value| ["jsonrpc", "id", "method"].contains(&&**key) && value.len() < BUFFER);
    Some(json::object(members))
}

/// Guards a stream of lines.
pub(crate) fn guard_lines(
    source: impl AsyncRead + Unpin + Send + 'static,
) -> impl AsyncRead + Unpin {
    let (mut sink, guarded) = tokio::io::duplex(BUFFER);
    tokio::spawn(async move {
        let mut source = BufReader::with_capacity(BUFFER, source);
        // The library skips a line that is too long, so such a line's pieces pass as they are.
        let mut is_piece = false;
        loop {
            let mut line = Vec::new();
            let mut limited = (&mut source).take(MAX_MESSAGE as u64 + 2);
            if limited.read_until(b'\n', &mut line).await? == 0 {
                return std::io::Result::Ok(());
            }
            let goes_on = line.len() > MAX_MESSAGE + 1 && !line.ends_with(b"\n");
            if !is_piece
                && !goes_on
                && let Some(lighter) = lightened(&line)
            {
                line = format!("{lighter}\n").into_bytes();
            }
            is_piece = goes_on;
            sink.write_all(&line).await?;
        }
    });
    guarded
}

/// Guards the body of an HTTP request.
pub(crate) async fn guard_body(request: Request, next: Next) -> Response {
    let (mut head, body) = request.into_parts();
    let Ok(mut message) = to_bytes(body, MAX_MESSAGE).await else {
        return (StatusCode::PAYLOAD_TOO_LARGE, "a message may have 16MiB\n").into_response();
    };
    if let Some(lighter) = lightened(&message) {
        head.headers.remove(header::CONTENT_LENGTH);
        message = lighter.into();
    }
    next.run(Request::from_parts(head, Body::from(message))).await
}
