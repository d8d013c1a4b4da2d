//! A whole exchange over `wasi:http`.

use anyhow::{Context, Result, anyhow};

use super::bindings::wasi::http::outgoing_handler;
use super::bindings::wasi::http::types::{Fields, Method, OutgoingBody, OutgoingRequest, Scheme};
use super::{READ_CHUNK, WRITE_CHUNK};
use crate::types::{Request, Response};

pub(crate) fn send(request: &Request) -> Result<Response> {
    let (scheme, rest) = request.url.split_once("://").context("the URL has no scheme")?;
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let headers: Vec<_> = request
        .headers
        .iter()
        .map(|(name, value)| (name.clone(), value.clone().into_bytes()))
        .collect();
    let outgoing =
        OutgoingRequest::new(Fields::from_list(&headers).context("a header is not allowed")?);
    let body = (outgoing.set_method(&Method::Other(request.method.clone())))
        .and(outgoing.set_scheme(Some(&Scheme::Other(scheme.to_owned()))))
        .and(outgoing.set_authority(Some(authority)))
        .and(outgoing.set_path_with_query(Some(path)))
        .and(outgoing.body())
        .map_err(|()| {
            anyhow!("the method or the URL is malformed; percent-encode spaces and accents")
        })?;

    let future = outgoing_handler::handle(outgoing, None)?;
    let stream = body.write().ok().context("the body is taken")?;
    for chunk in request.body.chunks(WRITE_CHUNK) {
        stream.blocking_write_and_flush(chunk)?;
    }
    drop(stream);
    OutgoingBody::finish(body, None)?;
    future.subscribe().block();
    let incoming = future.get().and_then(Result::ok).context("there is no response")??;

    let text =
        |(name, value): (String, Vec<u8>)| (name, String::from_utf8_lossy(&value).into_owned());
    let headers = incoming.headers().entries().into_iter().map(text).collect();
    let mut response = Response { status: incoming.status(), headers, body: Vec::new() };
    let body = incoming.consume().ok().context("the response is taken")?;
    let stream = body.stream().ok().context("the response is taken")?;
    // The host holds the whole body, so the only error is its end.
    while let Ok(chunk) = stream.blocking_read(READ_CHUNK as u64) {
        response.body.extend(chunk);
    }
    Ok(response)
}
