//! Who may use the server over HTTP.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::common::Lab;

pub(super) struct Listening {
    server: Child,
    pub(super) url: String,
    pub(super) token: String,
}

impl Listening {
    pub(super) fn start(mut command: Command) -> Self {
        command.args(["--http=0", "--json"]).stdout(Stdio::piped()).stderr(Stdio::null());
        let (mut server, mut line) = (command.spawn().unwrap(), String::new());
        BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let said: Value = line.parse().unwrap();
        let [url, token] = ["url", "token"].map(|key| said[key].as_str().unwrap().to_owned());
        Self { server, url, token }
    }

    /// The status of an `initialize` with these headers.
    fn status(&self, headers: &[String]) -> u16 {
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "0"}});
        let body =
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}).to_string();
        let mut stream = TcpStream::connect(self.url.split('/').nth(2).unwrap()).unwrap();
        let request = format!(
            "POST /mcp HTTP/1.1\r\n{}\r\nContent-Type: application/json\r\n\
             Accept: application/json, text/event-stream\r\nContent-Length: {}\r\n\r\n{body}",
            headers.join("\r\n"),
            body.len()
        );
        stream.write_all(request.as_bytes()).unwrap();
        let mut start = [0; 12];
        stream.read_exact(&mut start).unwrap();
        str::from_utf8(&start[9..]).unwrap().parse().unwrap()
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

#[test]
fn a_request_needs_the_token_and_an_expected_host_and_origin() {
    let lab = Lab::new();
    let server = Listening::start(lab.command(&["serve", "--allow-host=tools.example"]));
    assert!(server.url.starts_with("http://127.0.0.1:"));
    let token = &format!("Authorization: Bearer {}", server.token);
    for (headers, status) in [
        (&["Host: localhost:1", token][..], 200),
        (&["Host: tools.example", token, "Origin: http://localhost:5173"], 200),
        (&["Host: localhost"], 401),
        (&["Host: localhost", &token[..token.len() - 1]], 401),
        (&["Host: localhost", "Authorization: Bearer "], 401),
        (&["Host: rebound.example", token], 403),
        (&["Host: localhost", token, "Origin: https://page.example"], 403),
        (&["Host: localhost", token, "Origin: null"], 403),
    ] {
        let headers: Vec<String> = headers.iter().map(ToString::to_string).collect();
        assert_eq!(server.status(&headers), status, "{headers:?}");
    }
    assert_eq!(Listening::start(lab.command(&["serve"])).token, server.token);
    assert_ne!(Listening::start(Lab::new().command(&["serve"])).token, server.token);
    lab.fumehood(&["serve", "--http=0.0.0.0:0"]).expect(125).says("other machines");
    lab.shell("FUMEHOOD_TOKEN=short $FUMEHOOD serve --http=0").expect(125).says("16 to 1024");
}
