//! Requests through a proxy. The name `model.invalid` leads nowhere, and the proxy connects to nothing.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;

use serde_json::Value;

use super::{Server, answer};
use crate::common::{Lab, Output, files_in, holds, steps};

/// A proxy that notes each CONNECT, and is itself the server at the other end of the tunnel.
fn proxy() -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://me:pr0xy-word@{}", listener.local_addr().unwrap());
    let proxy = Server { origin, seen: Arc::default() };
    let seen = Arc::clone(&proxy.seen);
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut head = String::new();
            let mut reader = BufReader::new(&stream);
            while reader.read_line(&mut head).unwrap() > 2 {}
            seen.lock().unwrap().push(head);
            stream.write_all(b"HTTP/1.1 200 Tunnel\r\n\r\n").unwrap();
            let mut first = [0];
            stream.peek(&mut first).unwrap();
            match first {
                [0x16] => seen.lock().unwrap().push("a TLS handshake".to_owned()),
                _ => answer(&stream, &seen),
            }
        }
    });
    proxy
}

/// Gets the origin that ends a grant, with a secret or without.
fn get(lab: &Lab, grant: &str, has_secret: bool, variables: &[(&str, &str)]) -> Output {
    let origin = grant.rsplit(' ').next().unwrap();
    let mut command =
        lab.command(&steps(&[&format!("http GET {origin}/a")], &["--json", "--allow-http", grant]));
    if has_secret {
        command.args(["--secret", &format!("{origin} Authorization: {{TOKEN}}")]);
    }
    Output::of(command.env("TOKEN", "s3cret").envs(variables.iter().copied()))
}

#[test]
fn a_proxy_is_asked_for_a_tunnel_and_learns_no_secret() {
    for variable in ["HTTPS_PROXY", "https_proxy"] {
        let (lab, proxy) = (Lab::new(), proxy());
        get(&lab, "https://model.invalid", true, &[(variable, &proxy.origin)]);
        let seen = proxy.seen();
        assert!(seen[0].starts_with("CONNECT model.invalid:443 ") && !seen[0].contains("s3cret"));
        assert!(seen[0].contains("Proxy-Authorization: Basic "));
        assert_eq!(seen[1..], ["a TLS handshake"]);
    }
}

#[test]
fn a_run_through_a_proxy_keeps_no_trace_of_it_and_replays_without_it() {
    let (lab, proxy) = (Lab::new(), proxy());
    let variables = [("http_proxy", proxy.origin.as_str())];
    let report: Value = get(&lab, "private http://model.invalid", false, &variables).json();
    let echo = report["output"][0]["body"].as_str().unwrap();
    assert!(echo.starts_with("GET /a ") && !echo.to_lowercase().contains("proxy"), "{echo}");
    assert!(!files_in(&lab.store()).iter().any(|(_, bytes)| holds(bytes, "pr0xy")));
    assert_eq!(lab.replay_elsewhere(), "identical");
}

#[test]
fn a_proxy_is_not_used_where_it_would_widen_a_grant_or_is_not_wanted() {
    let (lab, proxy, local) = (Lab::new(), proxy(), Server::start());
    for (grant, has_secret, exempt) in [
        (local.origin.as_str(), false, ""),
        (&local.origin.replace("127.0.0.1", "localhost"), false, ""),
        ("private http://model.invalid", true, ""),
        ("http://model.invalid", false, ""),
        ("https://model.invalid", false, "other.invalid, MODEL.invalid"),
    ] {
        let variables =
            [("HTTP_PROXY", &*proxy.origin), ("HTTPS_PROXY", &proxy.origin), ("NO_PROXY", exempt)];
        assert_eq!(get(&lab, grant, has_secret, &variables).json()["outcome"], "ok");
        assert_eq!(proxy.seen(), [""; 0], "{grant}");
    }
    assert_eq!(local.seen().len(), 2);
}

#[test]
fn a_proxy_that_cannot_be_used_is_not_passed_over() {
    let (lab, local) = (Lab::new(), Server::start());
    let socks = "socks5://me:pr0xy-word@127.0.0.1:1";
    let variables = [("HTTPS_PROXY", socks), ("HTTP_PROXY", socks)];
    let refused = get(&lab, "https://model.invalid", false, &variables).expect(125);
    let said = refused.stdout + &refused.stderr;
    assert!(said.contains("HTTPS_PROXY is not the URL of") && !said.contains("pr0xy"), "{said}");
    get(&lab, &local.origin, false, &variables).expect(0);
}
