//! Outgoing HTTP, against servers on loopback that each test starts.

mod proxy;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};

use crate::common::{Lab, Output, files_in, holds, steps};

struct Server {
    origin: String,
    /// Each request that it got, head and body.
    seen: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Echoes each request, except at a few paths.
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            origin: format!("http://{}", listener.local_addr().unwrap()),
            seen: Arc::default(),
        };
        let seen = Arc::clone(&server.seen);
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|stream| answer(&stream, &seen))
        });
        server
    }

    fn seen(&self) -> Vec<String> {
        self.seen.lock().unwrap().clone()
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn answer(mut stream: &TcpStream, seen: &Mutex<Vec<String>>) {
    let (mut reader, mut request) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut request).unwrap() > 2 {}
    let header = |name: &str| {
        request.lines().find_map(|line| line.strip_prefix(name)).unwrap_or("0").to_owned()
    };
    let (length, echo) = (header("content-length: ").parse().unwrap(), header("authorization: "));
    reader.by_ref().take(length).read_to_string(&mut request).unwrap();
    seen.lock().unwrap().push(request.clone());
    let (head, body) = match request.split(' ').nth(1).unwrap() {
        "/stall" => return drop(reader.read(&mut [0])),
        "/gzip" => (
            format!("200 OK\r\ncontent-encoding: gzip\r\nx-echo: {echo}"),
            gzip(request.as_bytes()),
        ),
        "/escaped" => {
            let (in_json, in_url) = (echo.replace('-', r"\u002d"), echo.replace('-', "%2D"));
            (format!("200 OK\r\nx-echo: {in_url}"), in_json.into_bytes())
        }
        "/encoded" => {
            let hex: String = echo.bytes().map(|byte| format!("{byte:02X}")).collect();
            let encoded =
                ["", "a", "ab"].map(|before| BASE64_STANDARD.encode(format!("{before}{echo}")));
            ("200 OK".to_owned(), format!("{hex} {}", encoded.join(" ")).into_bytes())
        }
        "/decoded" => {
            ("200 OK".to_owned(), BASE64_STANDARD.decode(&echo["Basic ".len()..]).unwrap())
        }
        "/count" => ("200 OK".to_owned(), seen.lock().unwrap().len().to_string().into_bytes()),
        "/brotli" => ("200 OK\r\ncontent-encoding: br".to_owned(), request.clone().into_bytes()),
        "/bomb" => {
            ("200 OK\r\ncontent-encoding: gzip".to_owned(), gzip(&vec![0; 1 << 20]).repeat(65))
        }
        path if path.starts_with("/to?") => {
            (format!("302 Found\r\nlocation: {}", &path[4..]), Vec::new())
        }
        _ => ("200 OK".to_owned(), request.clone().into_bytes()),
    };
    let head =
        format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
    drop(stream.write_all(&[head.as_bytes(), &body].concat()));
}

fn fetch(lab: &Lab, requests: &[String], options: &[&str]) -> Value {
    let script: Vec<String> = requests.iter().map(|request| format!("http {request}")).collect();
    let script: Vec<&str> = script.iter().map(String::as_str).collect();
    let mut command = lab.command(&steps(&script, &[options, &["--json"]].concat()));
    let output = Output::of(command.env("TOKEN", "s3cret-value").env("FUMEHOOD_LOG", "trace"));
    assert!(!output.stderr.contains("s3cret"));
    output.json()
}

#[test]
fn an_exchange_is_recorded_whole_and_replays_offline() {
    let (lab, server) = (Lab::new(), Server::start());
    let (origin, body) = (&server.origin, "x".repeat(10_000));
    let requests = [format!("GET {origin}/a?b=1"), format!("POST {origin}/p {body}")];
    let report = fetch(&lab, &requests, &["--allow-http", &format!("POST {origin}")]);
    let echoes = [0, 1].map(|n| report["output"][n]["body"].as_str().unwrap().to_owned());
    assert_eq!(server.seen(), echoes);
    assert!(echoes[0].starts_with("GET /a?b=1 HTTP/1.1") && echoes[0].contains("x-probe: 1"));
    assert!(echoes[1].ends_with(&format!("\r\n\r\n{body}")));
    assert_eq!(lab.replay_elsewhere(), "identical");
    assert_eq!(server.seen().len(), 2);
    assert!(
        lab.fumehood(&["export", "last", "--dry-run"]).stdout.contains(&format!("POST {origin}/p"))
    );
}

#[test]
fn another_origin_or_method_is_denied_with_its_grant() {
    let (lab, granted, other) = (Lab::new(), Server::start(), Server::start());
    let (here, there) = (&granted.origin, &other.origin);
    let requests =
        [format!("GET {there}/"), format!("POST {here}/ x"), format!("GET {here}/to?{there}/")];
    let report = fetch(&lab, &requests, &["--allow-http", here]);
    let hints = [0, 1].map(|n| report["denied"][n]["hint"].as_str().unwrap());
    assert_eq!(
        hints,
        [
            format!("grant it with --allow-http {there}"),
            format!("grant it with --allow-http 'POST {here}'")
        ]
    );
    assert_eq!(report["output"][2]["status"], 302);
    assert_eq!((granted.seen().len(), other.seen().len()), (1, 0));
    assert_eq!(lab.replay_elsewhere(), "identical");
}

#[test]
fn a_secret_reaches_its_origin_and_nothing_else() {
    let (lab, trusted, other) = (Lab::new(), Server::start(), Server::start());
    let (here, there) = (&trusted.origin, &other.origin);
    let requests = ["", "gzip", "brotli", "escaped"].map(|path| format!("GET {here}/{path}"));
    let secret = format!("{here} Authorization: Bearer {{TOKEN}}");
    let options = ["--allow-http", here, "--allow-http", there, "--secret", &secret];
    let report = fetch(&lab, &[&requests[..], &[format!("GET {there}/")]].concat(), &options);

    assert!(
        trusted.seen().iter().all(|request| request.contains("authorization: Bearer s3cret-value"))
    );
    assert!(!other.seen()[0].contains("authorization"));
    for echo in [
        &report["output"][0]["body"],
        &report["output"][1]["body"],
        &report["output"][1]["headers"]["x-echo"],
        &report["output"][3]["body"],
        &report["output"][3]["headers"]["x-echo"],
    ] {
        assert!(echo.as_str().unwrap().contains("Bearer [secret]"), "{echo}");
    }
    assert!(report["output"][2]["error"].is_string());
    assert!(!report.to_string().contains("s3cret"));
    assert!(!files_in(&lab.store()).iter().any(|(_, bytes)| holds(bytes, "s3cret")));
    assert_eq!(lab.replay_elsewhere(), "identical");
    lab.fumehood(&steps(&["now"], &options)).expect(125).says("unset or empty");
}

#[test]
fn an_echo_that_is_encoded_or_decoded_is_replaced_too() {
    let (lab, server) = (Lab::new(), Server::start());
    let origin = &server.origin;
    let echo = |path: &str, scheme: &str, token: &str| {
        let secret = format!("{origin} Authorization: {scheme} {{TOKEN}}");
        let options = ["--allow-http", origin, "--secret", &secret, "--json"];
        let mut command = lab.command(&steps(&[&format!("http GET {origin}/{path}")], &options));
        Output::of(command.env("TOKEN", token)).json()["output"][0]["body"].clone()
    };
    assert_eq!(
        echo("encoded", "Bearer", "s3cret-value"),
        "42656172657220[secret] QmVhcmVyI[secret]== YUJlYXJlci[secret]= YWJCZWFyZXIg[secret]"
    );
    assert_eq!(echo("decoded", "Basic", &BASE64_STANDARD.encode("alice:sesame")), "[secret]");
}

#[test]
fn fixtures_answer_by_method_url_and_body() {
    let (lab, server) = (Lab::new(), Server::start());
    let origin = &server.origin;
    let [a, b, unknown] = ["a", "b", "c"].map(|body| format!("POST {origin}/ {body}"));
    let recorded =
        fetch(&lab, &[a.clone(), b.clone()], &["--allow-http", &format!("POST {origin}")]);
    lab.fumehood(&["export", "last", "-o", "f.fume"]).expect(0);

    assert_eq!(
        fetch(&lab, &[a.clone(), b.clone()], &["--fixtures", "f.fume"])["run"],
        recorded["run"]
    );
    let report = fetch(&lab, &[b, unknown, a], &["--fixtures", "f.fume"]);
    assert_eq!(
        [&report["output"][2], &report["output"][0]],
        [&recorded["output"][0], &recorded["output"][1]]
    );
    assert_eq!(report["denied"][0]["reason"], "no-fixture");
    assert_eq!(server.seen().len(), 2);
    assert_eq!(lab.replay_elsewhere(), "identical");
}

#[test]
fn a_family_shares_its_fixtures_and_not_its_grants() {
    let (lab, server) = (Lab::new(), Server::start());
    let (get, probe) = (format!("http GET {}/count", server.origin), crate::common::probe());
    lab.write(
        "box.toml",
        format!("[tools.a]\nguest = {probe:?}\nallow-http = [{:?}]", server.origin),
    );
    let child = format!("call a_steps {}", json!({"input": {"steps": [get]}}));
    let live = lab.json(&steps(&[&child, &child, &get], &["--toolbox=box.toml"]));
    assert_eq!([0, 1].map(|n| &live["output"][n]["output"][0]["body"]), ["1", "2"]);
    lab.fumehood(&["export", "last", "-o", "f.fume"]).expect(0);
    let fixed =
        lab.json(&steps(&[&child, &child, &get], &["--toolbox=box.toml", "--fixtures=f.fume"]));
    assert_eq!((&fixed["run"], server.seen().len()), (&live["run"], 2));
}

#[test]
fn a_server_cannot_outlast_the_deadline_or_flood_the_host() {
    let (lab, server) = (Lab::new(), Server::start());
    let (origin, grant) = (&server.origin, format!("--allow-http={}", server.origin));
    let bomb = fetch(&lab, &[format!("GET {origin}/bomb")], &[&grant]);
    assert!(bomb["output"][0]["error"].as_str().unwrap().contains("BodySize"), "{bomb}");
    let stalled = fetch(&lab, &[format!("GET {origin}/stall")], &[&grant, "--timeout=500ms"]);
    assert_eq!(stalled["outcome"], "timeout");
    assert_eq!(lab.replay_elsewhere(), "identical-until-stop");
}

#[test]
fn https_needs_a_certificate_that_this_machine_trusts() {
    let lab = Lab::new();
    let make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
        -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    lab.shell(make).expect(0);
    let mut server = lab.program("openssl");
    server.args("s_server -www -accept 127.0.0.1:0 -key key.pem -cert cert.pem".split(' '));
    let mut server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map_while(Result::ok);
    let origin =
        lines.find_map(|line| Some(format!("https://{}", line.strip_prefix("ACCEPT ")?))).unwrap();

    let args = steps(&[&format!("http GET {origin}/")], &["--allow-http", &origin, "--json"]);
    let untrusted = lab.fumehood(&args);
    let trusted = Output::of(lab.command(&args).env("SSL_CERT_FILE", lab.path("cert.pem")));
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(untrusted.json()["output"][0]["error"].as_str().unwrap().contains("Tls"));
    assert_eq!(trusted.json()["output"][0]["status"], json!(200));
}
