//! Building and handing over a request.

use wasmtime::component::{Lift, Lower, Resource};

use super::super::io::OutputStream;
use super::fields;
use super::response::FutureResponse;
use super::types::{ErrorCode, Method, Scheme};
use super::{HttpHandle, Interface, derive, give, http, reweigh};
use crate::http::origin_of;
use fumehood_machine::profile::{MAX_HEADERS, price};
use fumehood_machine::world::Outgoing;
use fumehood_machine::{Halt, Handle, Machine, Sink};
use fumehood_machine::{RequestHead, Word};

pub(super) enum OutgoingRequest {}
pub(super) enum RequestOptions {}
enum OutgoingBody {}

type This = Resource<OutgoingRequest>;

/// A request's method, scheme, authority and path.
fn texts(head: &RequestHead) -> [&str; 4] {
    [
        head.method.as_str(),
        head.scheme.as_ref().map_or("https", Word::as_str),
        head.authority.as_deref().unwrap_or(""),
        head.path.as_deref().unwrap_or(""),
    ]
}

pub(super) fn size(head: &RequestHead) -> usize {
    fields::size(&head.headers) + texts(head).map(str::len).iter().sum::<usize>()
}

fn is_well_formed(head: &RequestHead) -> bool {
    let fits = |text: &&str| text.len() <= MAX_HEADERS;
    texts(head).iter().all(|text| fits(text) && text.bytes().all(|byte| byte.is_ascii_graphic()))
}

pub(super) fn link(types: &mut Interface<'_>) -> wasmtime::Result<()> {
    types.resource::<OutgoingRequest>("outgoing-request")?;
    types.func("[constructor]outgoing-request", |machine, (given,): (fields::This,)| {
        let (headers, request) = (fields::entries(machine, &given)?, machine.begin_request()?);
        machine.close_handle(given.rep());
        let head = RequestHead {
            request,
            taken: false,
            method: Method::Get.into(),
            scheme: None,
            authority: None,
            path: None,
            headers,
        };
        give::<OutgoingRequest>(machine, HttpHandle::Request(Box::new(head)))
    })?;
    property(
        types,
        "method",
        |head| head.method.into(),
        |head, to: Method| head.method = to.into(),
    )?;
    property(
        types,
        "scheme",
        |head| head.scheme.map(Scheme::from),
        |head, to| head.scheme = to.map(Word::from),
    )?;
    property(types, "authority", |head| head.authority, |head, to| head.authority = to)?;
    property(types, "path-with-query", |head| head.path, |head, to| head.path = to)?;
    types.func("[method]outgoing-request.headers", |machine, (this,)| {
        let headers = head(machine, &this)?.headers;
        fields::make(machine, headers, false)
    })?;
    types.func("[method]outgoing-request.body", |machine, (this,): (This,)| {
        let request = head(machine, &this)?.request;
        machine.write_request(request, &[])?;
        derive::<_, OutgoingBody>(machine, &this, |request| {
            Handle::Http(HttpHandle::OutgoingBody { request, taken: false })
        })
    })?;

    types.resource::<OutgoingBody>("outgoing-body")?;
    types.func("[method]outgoing-body.write", |machine, (this,): (Resource<OutgoingBody>,)| {
        derive::<_, OutputStream>(machine, &this, |request| Handle::Output(Sink::Request(request)))
    })?;
    types.func(
        "[static]outgoing-body.finish",
        |machine, (this, trailers): (Resource<OutgoingBody>, Option<fields::This>)| {
            let &mut HttpHandle::OutgoingBody { request, .. } = http(machine, &this)? else {
                return Err(Halt::Abi);
            };
            machine.http.finish_body(request);
            machine.close_handle(this.rep());
            // A buffered request has a length, and so no place for trailers.
            Ok(match trailers.map(|trailers| machine.close_handle(trailers.rep())) {
                Some(_) => Err(ErrorCode::HttpRequestTrailerSectionSize(None)),
                None => Ok(()),
            })
        },
    )?;

    types.resource::<RequestOptions>("request-options")?;
    types.func("[constructor]request-options", |machine, ()| {
        give::<RequestOptions>(machine, HttpHandle::Options([None; 3]))
    })?;
    for (index, name) in ["connect", "first-byte", "between-bytes"].into_iter().enumerate() {
        types
            .func(&format!("[method]request-options.{name}-timeout"), move |machine, (this,)| {
                Ok(timeouts(machine, &this)?[index])
            })?;
        types.func(
            &format!("[method]request-options.set-{name}-timeout"),
            move |machine, (this, time)| {
                timeouts(machine, &this)?[index] = time;
                Ok(Ok::<(), ()>(()))
            },
        )?;
    }
    Ok(())
}

fn timeouts<'h>(
    machine: &'h mut Machine,
    this: &Resource<RequestOptions>,
) -> Result<&'h mut [Option<u64>; 3], Halt> {
    match http(machine, this)? {
        HttpHandle::Options(timeouts) => Ok(timeouts),
        _ => Err(Halt::Abi),
    }
}

fn head(machine: &mut Machine, this: &This) -> Result<RequestHead, Halt> {
    let HttpHandle::Request(head) = http(machine, this)? else {
        return Err(Halt::Abi);
    };
    let head = (**head).clone();
    machine.charge(price::BYTE * size(&head) as u64);
    Ok(head)
}

/// Defines the getter and the setter of one part of a request.
fn property<T: Lift + Lower + 'static>(
    types: &mut Interface<'_>,
    name: &str,
    get: fn(RequestHead) -> T,
    set: fn(&mut RequestHead, T),
) -> wasmtime::Result<()> {
    types.func(&format!("[method]outgoing-request.{name}"), move |machine, (this,)| {
        head(machine, &this).map(get)
    })?;
    types.func(
        &format!("[method]outgoing-request.set-{name}"),
        move |machine, (this, value): (This, T)| {
            let mut head = head(machine, &this)?;
            set(&mut head, value);
            machine.charge(price::BYTE * size(&head) as u64);
            if !is_well_formed(&head) {
                return Ok(Err(()));
            }
            *http(machine, &this)? = HttpHandle::Request(Box::new(head));
            reweigh(machine, &this).map(Ok)
        },
    )
}

pub(super) fn handle(
    machine: &mut Machine,
    (this, options): (This, Option<Resource<RequestOptions>>),
) -> Result<Result<Resource<FutureResponse>, ErrorCode>, Halt> {
    let head = head(machine, &this)?;
    machine.close_handle(this.rep());
    options.map(|options| machine.close_handle(options.rep()));
    let [method, scheme, authority, path] = texts(&head);
    let path = path.split('#').next().unwrap_or_default();
    let rooted = path.is_empty() || path.starts_with(['/', '?']);
    let Some(origin) = origin_of(scheme, authority).filter(|_| rooted) else {
        return Ok(Err(ErrorCode::HttpRequestUriInvalid));
    };
    let url = format!("{origin}/{}", path.strip_prefix('/').unwrap_or(path));
    let outgoing = Outgoing {
        method: method.to_owned(),
        origin,
        url,
        headers: head.headers.clone(),
        body: Vec::new(),
    };
    machine.address_request(head.request, outgoing)?;
    give(machine, HttpHandle::Future { request: head.request, taken: false }).map(Ok)
}
