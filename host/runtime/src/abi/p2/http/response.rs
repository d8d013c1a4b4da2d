//! Awaiting and reading a response.

use fumehood_record::HttpAnswer;
use wasmtime::component::Resource;

use super::super::io::{InputStream, IoError, Pollable, ready};
use super::types::{Dns, ErrorCode};
use super::{HttpHandle, Interface, derive, fields, give, http, take_once};
use fumehood_machine::{Halt, Handle, Machine, Stream};

pub(super) enum FutureResponse {}
enum IncomingResponse {}
enum IncomingBody {}
enum FutureTrailers {}

/// Not ready; or ready, and either taken before or the result.
type Awaited<T> = Option<Result<Result<T, ErrorCode>, ()>>;

pub(super) fn link(types: &mut Interface<'_>) -> wasmtime::Result<()> {
    types.func("http-error-code", |_, _: (Resource<IoError>,)| Ok(None::<ErrorCode>))?;

    types.resource::<FutureResponse>("future-incoming-response")?;
    types.func("[method]future-incoming-response.subscribe", |machine, (this,)| {
        let request = awaited(machine, &this)?;
        give::<Pollable>(machine, HttpHandle::Future { request, taken: true })
    })?;
    types.func("[method]future-incoming-response.get", get)?;

    types.resource::<IncomingResponse>("incoming-response")?;
    types.func(
        "[method]incoming-response.status",
        |machine, (this,): (Resource<IncomingResponse>,)| match http(machine, &this)? {
            HttpHandle::Response { status, .. } => Ok(*status),
            _ => Err(Halt::Abi),
        },
    )?;
    types.func(
        "[method]incoming-response.headers",
        |machine, (this,): (Resource<IncomingResponse>,)| {
            let HttpHandle::Response { headers, .. } = http(machine, &this)? else {
                return Err(Halt::Abi);
            };
            let headers = headers.clone();
            machine.charge(fumehood_machine::profile::price::BYTE * fields::size(&headers) as u64);
            fields::make(machine, headers, false)
        },
    )?;
    types.func(
        "[method]incoming-response.consume",
        |machine, (this,): (Resource<IncomingResponse>,)| {
            derive::<_, IncomingBody>(machine, &this, |request| {
                Handle::Http(HttpHandle::IncomingBody { request, taken: false })
            })
        },
    )?;

    types.resource::<IncomingBody>("incoming-body")?;
    types.func("[method]incoming-body.stream", |machine, (this,): (Resource<IncomingBody>,)| {
        derive::<_, InputStream>(machine, &this, |request| {
            Handle::Input(Stream::Response { request, offset: 0 })
        })
    })?;
    types.func("[static]incoming-body.finish", |machine, (this,): (Resource<IncomingBody>,)| {
        machine.close_handle(this.rep());
        give::<FutureTrailers>(machine, HttpHandle::Trailers { taken: false })
    })?;

    types.resource::<FutureTrailers>("future-trailers")?;
    types
        .func("[method]future-trailers.subscribe", |machine, _: (Resource<FutureTrailers>,)| {
            ready(machine)
        })?;
    types.func("[method]future-trailers.get", |machine, (this,): (Resource<FutureTrailers>,)| {
        let none: Awaited<Option<fields::This>> =
            Some(take_once(machine, &this)?.map(|_| Ok(None)));
        Ok(none)
    })
}

fn awaited(machine: &mut Machine, this: &Resource<FutureResponse>) -> Result<usize, Halt> {
    match http(machine, this)? {
        HttpHandle::Future { request, .. } => Ok(*request),
        _ => Err(Halt::Abi),
    }
}

fn get(
    machine: &mut Machine,
    (this,): (Resource<FutureResponse>,),
) -> Result<Awaited<Resource<IncomingResponse>>, Halt> {
    let request = awaited(machine, &this)?;
    if machine.http.due(request) > machine.monotonic_now() {
        return Ok(None);
    }
    if take_once(machine, &this)?.is_err() {
        return Ok(Some(Err(())));
    }
    if !machine.http.is_granted(request) {
        return Ok(Some(Ok(Err(ErrorCode::HttpRequestDenied))));
    }
    Ok(Some(Ok(match machine.send_request(request)? {
        HttpAnswer::Response(response) => {
            let headers = response
                .headers
                .into_iter()
                .map(|(name, value)| (name, value.into_bytes()))
                .collect();
            Ok(give(
                machine,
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
