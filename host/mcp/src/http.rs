//! Streamable HTTP, for one user: every request needs the token, and a Host and an Origin that are
//! expected.

use std::io;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use fumehood_record::BlobId;
use fumehood_runtime::{Error, Result};
use rmcp::ServerHandler;
use rmcp::transport::async_rw::DEFAULT_MAX_LINE_LENGTH;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use crate::{token, weight};

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];
const TOKEN_LENGTH: std::ops::RangeInclusive<usize> = 16..=1024;
/// How long an earlier revision's session lasts with no request.
const IDLE: Duration = Duration::from_secs(7 * 86_400);

/// A socket that is bound, and who may use it.
pub struct Endpoint {
    listener: TcpListener,
    /// Where it listens.
    pub address: SocketAddr,
    /// What every request must bear.
    pub token: String,
    /// Whether the token is the store's, and not one that the user chose.
    pub generated: bool,
    hosts: Vec<String>,
}

impl Endpoint {
    /// Binds `address`, a port or `HOST:PORT`. `hosts` are the names besides loopback's that clients
    /// use. With no `chosen` token, it takes the one that is kept in `store`.
    pub fn bind(
        address: &str,
        mut hosts: Vec<String>,
        chosen: Option<String>,
        store: &Path,
    ) -> Result<Self> {
        let refuse = |message, hint: &str| Error::Call { message, hint: hint.into() };
        let wanted = match address.trim_start_matches(':').parse::<u16>() {
            Ok(port) => Some(SocketAddr::from(([127, 0, 0, 1], port))),
            Err(_) => address.to_socket_addrs().ok().and_then(Iterator::min),
        };
        let wanted = wanted.ok_or_else(|| {
            refuse(format!("{address:?} is not an address"), "give a port, or HOST:PORT")
        })?;
        if !wanted.ip().is_loopback() && hosts.is_empty() {
            return Err(refuse(
                format!("{wanted} can be reached from other machines, and the server has no TLS"),
                "use 127.0.0.1; or put it behind a TLS proxy, and give the name that clients use to --allow-host",
            ));
        }
        let generated = chosen.is_none();
        let token =
            chosen.map_or_else(|| token::stored(&store.join("token")), Ok)?.trim().to_owned();
        if !TOKEN_LENGTH.contains(&token.len())
            || !token.bytes().all(|byte| byte.is_ascii_graphic())
        {
            return Err(refuse(
                "the token is not 16 to 1024 letters, digits and punctuation marks".into(),
                "mend FUMEHOOD_TOKEN, or unset it and delete `token` in the store to get a new one",
            ));
        }
        let bound = TcpListener::bind(wanted).and_then(|socket| Ok((socket.local_addr()?, socket)));
        let (address, listener) = bound.map_err(|error| {
            let message = format!("cannot listen on {wanted}: {error}");
            refuse(message, "give --http another port, or 0 for any")
        })?;
        hosts.extend(LOOPBACK.map(String::from));
        if address.is_ipv4() && address.ip().is_loopback() {
            hosts.push(address.ip().to_string());
        }
        Ok(Self { listener, address, token, generated, hosts })
    }

    /// Any free port of loopback, with a token that lasts only as long as it does.
    pub(crate) fn private() -> io::Result<Self> {
        let listener = TcpListener::bind(("127.0.0.1", 0))?;
        let (address, hosts) = (listener.local_addr()?, LOOPBACK.map(String::from).into());
        Ok(Self { listener, address, token: token::random()?, generated: true, hosts })
    }

    pub(crate) async fn serve(self, server: impl ServerHandler + Clone) -> io::Result<()> {
        let origins = self.hosts.iter().flat_map(|host| {
            let has_port =
                host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
            ["http", "https"]
                .map(|scheme| format!("{scheme}://{host}{}", if has_port { "" } else { ":*" }))
        });
        let config = StreamableHttpServerConfig::default()
            .with_allowed_origins(origins)
            .with_allowed_hosts(&self.hosts)
            .with_json_response(true)
            .with_max_request_body_bytes(DEFAULT_MAX_LINE_LENGTH);
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(IDLE);
        let service =
            StreamableHttpService::new(move || Ok(server.clone()), Arc::new(sessions), config);
        let guard = middleware::from_fn_with_state(BlobId::of(self.token.as_bytes()), check_token);
        let router = axum::Router::new()
            .route_service("/mcp", service)
            .route_layer(middleware::from_fn(weight::guard_body))
            .route_layer(guard);

        self.listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(self.listener)?;
        axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await
    }
}

/// Digests are compared, so the time taken says nothing about the token.
async fn check_token(State(token): State<BlobId>, request: Request, next: Next) -> Response {
    let given = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    match given.and_then(|value| value.split_once(' ')) {
        Some((scheme, given))
            if scheme.eq_ignore_ascii_case("bearer")
                && BlobId::of(given.trim().as_bytes()) == token =>
        {
            next.run(request).await
        }
        _ => {
            let why = "send `Authorization: Bearer TOKEN`, with the token that `fumehood serve` printed\n";
            (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], why).into_response()
        }
    }
}
