//! Awaiting and reading a response.

use fumehood_record::internal::HttpAnswer;
use wasmtime::component::Resource;

use super::super::io::{InputStream, IoError, Pollable, ready};
use super::types::{Dns, ErrorCode};
use super::{HttpHandle, Interface, derive, fields, give, http, take_once};
use crate::host::{Halt, Handle, Host, Stream};

pub(super) enum FutureResponse {}
enum IncomingResponse {}
enum IncomingBody {}
enum FutureTrailers {}

/// Not ready; or ready, and either taken before or the result.
type Awaited<T> = Option<Result<Result<T, ErrorCode>, ()>>;

pub(super) fn link(types: &mut Interface<'_>) -> wasmtime::Result<()> {
    types.func("http-error-code", |_, _: (Resource<IoError>,)| Ok(None::<ErrorCode>))?;

    types.resource::<FutureResponse>("future-incoming-response")?;
    types.func("[method]future-incoming-response.subscribe", |host, (this,)| {
        let request = awaited(host, &this)?;
        give::<Pollable>(host, HttpHandle::Future { request, taken: true })
    })?;
    types.func("[method]future-incoming-response.get", get)?;

    types.resource::<IncomingResponse>("incoming-response")?;
    types.func(
        "[method]incoming-response.status",
        |host, (this,): (Resource<IncomingResponse>,)| match http(host, &this)? {
            HttpHandle::Response { status, .. } => Ok(*status),
            _ => Err(Halt::Abi),
        },
    )?;
    types.func(
        "[method]incoming-response.headers",
        |host, (this,): (Resource<IncomingResponse>,)| {
            let HttpHandle::Response { headers, .. } = http(host, &this)? else {
                return Err(Halt::Abi);
            };
            let headers = headers.clone();
            host.charge(crate::profile::price::BYTE * fields::size(&headers) as u64);
            fields::make(host, headers, false)
        },
    )?;
    types.func(
        "[method]incoming-response.consume",
        |host, (this,): (Resource<IncomingResponse>,)| {
            derive::<_, IncomingBody>(host, &this, |request| {
                Handle::Http(HttpHandle::IncomingBody { request, taken: false })
            })
        },
    )?;

    types.resource::<IncomingBody>("incoming-body")?;
    types.func("[method]incoming-body.stream", |host, (this,): (Resource<IncomingBody>,)| {
        derive::<_, InputStream>(host, &this, |request| {
            Handle::Input(Stream::Response { request, offset: 0 })
        })
    })?;
    types.func("[static]incoming-body.finish", |host, (this,): (Resource<IncomingBody>,)| {
        host.close_handle(this.rep());
        give::<FutureTrailers>(host, HttpHandle::Trailers { taken: false })
    })?;

    types.resource::<FutureTrailers>("future-trailers")?;
    types.func("[method]future-trailers.subscribe", |host, _: (Resource<FutureTrailers>,)| {
        ready(host)
    })?;
    types.func("[method]future-trailers.get", |host, (this,): (Resource<FutureTrailers>,)| {
        let none: Awaited<Option<fields::This>> = Some(take_once(host, &this)?.map(|_| Ok(None)));
        Ok(none)
    })
}

fn awaited(host: &mut Host, this: &Resource<FutureResponse>) -> Result<usize, Halt> {
    match http(host, this)? {
        HttpHandle::Future { request, .. } => Ok(*request),
        _ => Err(Halt::Abi),
    }
}

fn get(
    host: &mut Host,
    (this,): (Resource<FutureResponse>,),
) -> Result<Awaited<Resource<IncomingResponse>>, Halt> {
    let request = awaited(host, &this)?;
    if host.http.due(request) > host.monotonic_now() {
        return Ok(None);
    }
    if take_once(host, &this)?.is_err() {
        return Ok(Some(Err(())));
    }
    if !host.http.is_granted(request) {
        return Ok(Some(Ok(Err(ErrorCode::HttpRequestDenied))));
    }
    Ok(Some(Ok(match host.send_request(request)? {
        HttpAnswer::Response(response) => {
            let headers = response
                .headers
                .into_iter()
                .map(|(name, value)| (name, value.into_bytes()))
                .collect();
            Ok(give(
                host,
                HttpHandle::Response { request, status: response.status, headers, taken: false },
            )?)
        }
        HttpAnswer::Private => Err(ErrorCode::DestinationIpProhibited),
        HttpAnswer::NoFixture => Err(ErrorCode::HttpRequestDenied),
        HttpAnswer::Dns => Err(ErrorCode::DnsError(Dns::default())),
        HttpAnswer::Connect => Err(ErrorCode::ConnectionRefused),
        HttpAnswer::Stalled => Err(ErrorCode::HttpResponseTimeout),
        HttpAnswer::Tls => Err(ErrorCode::TlsProtocolError),
        HttpAnswer::Protocol => Err(ErrorCode::HttpProtocolError),
        HttpAnswer::TooLarge => Err(ErrorCode::HttpResponseBodySize(None)),
    })))
}
