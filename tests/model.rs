//! A scripted model server on loopback. It speaks chat, responses and messages, refuses the
//! conversations that their providers refuse, and fails on request.
//!
//! ```ignore
//! let model = Model::script([Reply::call("files_read", json!({"path": "a"})), Reply::say("42")]);
//! let flaky = Model::start(|asked| match asked.attempt {
//!     0 => Reply::status(429).header("retry-after", "0"),
//!     _ => Reply::say(asked.prompt()),
//! });
//! // --model openai/any --base-url {model.url()}. Dropping a server stops it.
//! ```

mod protocols;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Instant;

use serde_json::{Value, json};

/// What each reply reports as its input and output tokens.
pub(crate) const TOKENS: [u64; 2] = [100, 10];

pub(crate) struct Model {
    address: SocketAddr,
    shared: Arc<Shared>,
    listener: Option<JoinHandle<()>>,
}

struct Shared {
    script: Box<dyn Fn(&Asked) -> Reply + Send + Sync>,
    asked: Mutex<Vec<Asked>>,
    stopped: AtomicBool,
}

/// A request that the server got.
#[derive(Clone)]
pub(crate) struct Asked {
    pub(crate) path: String,
    /// By their names in lower case.
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: Value,
    /// How often the same body came before.
    pub(crate) attempt: usize,
    pub(crate) at: Instant,
}

#[derive(Clone)]
pub(crate) enum Reply {
    /// Text, and calls as names with inputs, in the protocol that was asked in.
    Message(String, Vec<(String, Value)>),
    /// A status, header lines and a body, as they are.
    Raw(u16, String, String),
    /// Closes the connection with no answer.
    Hangup,
    /// Never answers.
    Stall,
}

impl Reply {
    pub(crate) fn say(text: impl Into<String>) -> Self {
        Self::Message(text.into(), Vec::new())
    }

    pub(crate) fn call(tool: &str, input: Value) -> Self {
        Self::Message(String::new(), vec![(tool.to_owned(), input)])
    }

    pub(crate) fn json(status: u16, body: Value) -> Self {
        Self::Raw(status, String::new(), body.to_string())
    }

    pub(crate) fn status(status: u16) -> Self {
        Self::json(status, json!({"error": {"message": "a scripted fault"}}))
    }

    /// Adds a header to a raw reply.
    pub(crate) fn header(self, name: &str, value: &str) -> Self {
        let Self::Raw(status, headers, body) = self else { panic!("the reply is not raw") };
        Self::Raw(status, format!("{headers}{name}: {value}\r\n"), body)
    }
}

impl Model {
    /// Answers each request by a function of it, so conversations may run side by side.
    pub(crate) fn start(script: impl Fn(&Asked) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let (asked, stopped) = Default::default();
        let shared = Arc::new(Shared { script: Box::new(script), asked, stopped });
        let state = Arc::clone(&shared);
        let listener = std::thread::spawn(move || {
            let running = |_: &TcpStream| !state.stopped.load(Ordering::SeqCst);
            for stream in listener.incoming().flatten().take_while(running) {
                let state = Arc::clone(&state);
                std::thread::spawn(move || serve(&stream, &state));
            }
        });
        Self { address, shared, listener: Some(listener) }
    }

    /// Gives each conversation these replies in turn, and then the last one again.
    pub(crate) fn script(replies: impl Into<Vec<Reply>>) -> Self {
        let replies = replies.into();
        Self::start(move |asked| replies[asked.turn().min(replies.len() - 1)].clone())
    }

    pub(crate) fn origin(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Its base URL.
    pub(crate) fn url(&self) -> String {
        format!("{}/v1", self.origin())
    }

    /// Every request so far.
    pub(crate) fn asked(&self) -> Vec<Asked> {
        self.shared.asked.lock().unwrap().clone()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::SeqCst);
        if TcpStream::connect(self.address).is_ok() {
            drop(self.listener.take().map(JoinHandle::join));
        }
    }
}

fn read(stream: &TcpStream) -> Option<Asked> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok);
    let path = lines.next()?.split(' ').nth(1)?.to_owned();
    let header = |line: String| {
        line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
    };
    let headers: BTreeMap<_, _> = lines.map_while(header).collect();
    let mut body = vec![0; headers.get("content-length")?.parse().ok()?];
    reader.read_exact(&mut body).ok()?;
    let body = serde_json::from_slice(&body).ok()?;
    Some(Asked { path, headers, body, attempt: 0, at: Instant::now() })
}

fn serve(mut stream: &TcpStream, shared: &Shared) {
    let Some(mut asked) = read(stream) else { return };
    let mut all = shared.asked.lock().unwrap();
    asked.attempt = all.iter().filter(|earlier| earlier.body == asked.body).count();
    all.push(asked.clone());
    drop(all);
    let reply = match asked.fault() {
        _ if asked.protocol().is_empty() => Reply::status(404),
        Some(rule) => Reply::json(400, json!({"error": {"message": rule}})),
        None => (shared.script)(&asked),
    };
    let (status, headers, body) = match reply {
        Reply::Message(said, calls) => (200, String::new(), asked.spell(&said, &calls).to_string()),
        Reply::Raw(status, headers, body) => (status, headers, body),
        Reply::Hangup => return,
        Reply::Stall => return drop(stream.read(&mut [0])),
    };
    let head = format!("HTTP/1.1 {status} Scripted\r\n{headers}content-length: {}", body.len());
    let whole =
        format!("{head}\r\ncontent-type: application/json\r\nconnection: close\r\n\r\n{body}");
    drop(stream.write_all(whole.as_bytes()));
}
