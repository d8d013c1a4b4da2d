//! A bare MCP client over stdio, for tests that must choose every byte and the order of events.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub(super) struct Client {
    pub(super) server: Child,
    replies: BufReader<ChildStdout>,
    sent: u64,
    pub(super) name: &'static str,
    pub(super) capabilities: Value,
}

impl Client {
    pub(super) fn start(mut command: Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = command.spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        Self { server, replies, sent: 0, name: "tests", capabilities: json!({}) }
    }

    pub(super) fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    /// Sends a request in the revision of 2026-07-28, and returns its id.
    pub(super) fn send(&mut self, method: &str, mut params: Value) -> u64 {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": self.name, "version": "0"},
            "io.modelcontextprotocol/clientCapabilities": self.capabilities,
        });
        self.sent += 1;
        self.write(json!({"id": self.sent, "method": method, "params": params}));
        self.sent
    }

    #[track_caller]
    pub(super) fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        line.parse().expect("the server has ended")
    }

    /// A request's result, or else its error.
    #[track_caller]
    pub(super) fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let reply = self.receive();
        assert_eq!(reply["id"], id, "{reply}");
        reply.get("result").unwrap_or(&reply["error"]).clone()
    }

    #[track_caller]
    pub(super) fn call(&mut self, tool: &str, input: Value) -> Value {
        self.ask("tools/call", json!({"name": tool, "arguments": input}))
    }

    /// The structured result of a call that succeeds.
    #[track_caller]
    pub(super) fn ok(&mut self, tool: &str, input: Value) -> Value {
        let result = self.call(tool, input);
        assert_eq!(result["isError"], false, "{result:.2000}");
        result["structuredContent"].clone()
    }

    /// The text of a call that fails.
    #[track_caller]
    pub(super) fn fails(&mut self, tool: &str, input: Value) -> String {
        let result = self.call(tool, input);
        assert_eq!(result["isError"], true, "{result}");
        text(&result)
    }

    /// What the probe's steps gave.
    #[track_caller]
    pub(super) fn steps(&mut self, steps: &[&str]) -> Value {
        self.ok("probe_steps", json!({"steps": steps}))["output"].clone()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

pub(super) fn text(result: &Value) -> String {
    let blocks = result["content"].as_array().unwrap().iter();
    blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
}
