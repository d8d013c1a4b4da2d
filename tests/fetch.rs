//! The `fetch` plugin, against servers on loopback that each test starts.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use crate::common::Lab;

const PAGE: &str = r##"<!DOCTYPE html><title> A &amp; B </title><style>p {}</style>
<h1>Hello<a href="#top"></a></h1><script>alert("<p>")</script>
<p><img alt="A cat" src="data:image/png;base64,AAAA"> See <a href="../x?a=1&amp;b=2">the <b>rest</b></a>.
<ul><li>one<li>two</ul><pre><code>if a &lt; b:
    <a href="go">go</a>()</code></pre>
<table><tr><th>Name<th>N<tr><td>a long name<td>1</table>"##;

/// Starts a server, and returns its origin.
fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| answer(&stream)));
    origin
}

fn long_text() -> String {
    "é \"quoted\"\n".repeat(6000)
}

/// Echoes each request, except at a few paths.
fn answer(mut stream: &TcpStream) {
    let (mut reader, mut request) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut request).unwrap() > 2 {}
    let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
    let length = length.unwrap_or("0").parse().unwrap();
    reader.take(length).read_to_string(&mut request).unwrap();
    let typed =
        |media: &str, body: &[u8]| (format!("200 OK\r\ncontent-type: {media}"), body.into());
    let moved = |to: &str| (format!("302 Found\r\nlocation: {to}"), Vec::new());
    let (head, body): (String, Vec<u8>) = match request.split(' ').nth(1).unwrap() {
        "/docs/a/page" => typed("Text/HTML", PAGE.as_bytes()),
        "/docs/old" => moved("a/page#part"),
        "/loop" => moved("/loop"),
        "/header" => typed("text/plain; Charset=\"Shift_JIS\"", b"\x93\xfa\x96\x7b"),
        "/meta" => typed("text/html", b"<meta charset='koi8-r'><p>\xc4\xc1"),
        "/bom" => typed("text/plain; charset=utf-8", b"\xff\xfe\xe9\0"),
        "/latin" => typed("text/csv", b"caf\xe9"),
        "/png" => typed("image/png", b"\x89PNG\r\n"),
        "/long" => typed("text/plain", long_text().as_bytes()),
        "/huge" => typed("text/plain", long_text().repeat(60).as_bytes()),
        "/deep" => typed("text/html", ("<div>".repeat(2000) + "deep").as_bytes()),
        "/deeper" => typed("text/html", "<div>".repeat(100_000).as_bytes()),
        "/gone" => ("404 Not Found\r\nx-a: 1\r\nx-a: 2".to_owned(), b"no".into()),
        path if path.starts_with("/to?") => moved(&path[4..]),
        _ => typed("text/plain", request.as_bytes()),
    };
    let head =
        format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
    drop(stream.write_all(&[head.as_bytes(), &body].concat()));
}

struct Site {
    lab: Lab,
    origin: String,
}

impl Site {
    fn new() -> Self {
        Self { lab: Lab::new(), origin: serve() }
    }

    fn run(&self, tool: &str, path: &str, fields: &[&str]) -> Value {
        let origin = &self.origin;
        let (url, grant) = (format!("url={origin}{path}"), format!("--allow-http=POST {origin}"));
        self.lab.json(&[&["run", "fetch", tool, &url, &grant], fields].concat())
    }

    #[track_caller]
    fn call(&self, tool: &str, path: &str, fields: &[&str]) -> Value {
        let mut report = self.run(tool, path, fields);
        assert_eq!(report["outcome"], "ok", "{path}: {}", report["error"]);
        report["output"].take()
    }

    #[track_caller]
    fn refused(&self, tool: &str, path: &str, fields: &[&str], message: &str) {
        let report = self.run(tool, path, fields);
        assert_eq!(report["outcome"], "error", "{path}: {report}");
        assert!(report["error"].as_str().unwrap().contains(message), "{}", report["error"]);
    }
}

#[test]
fn a_page_becomes_markdown_with_links_from_where_it_was_found() {
    let site = Site::new();
    let origin = &site.origin;
    let content = format!(
        "# Hello\n\n(image: A cat) See [the **rest**]({origin}/docs/x?a=1&b=2). \n\n- one\n- two\n\n\
         ```\nif a < b:\n    go()\n```\n\n| Name | N |\n|---|---|\n| a long name | 1 |"
    );
    assert_eq!(
        site.call("get", "/docs/old", &[]),
        json!({"url": format!("{origin}/docs/a/page"), "status": 200, "content_type": "Text/HTML",
               "title": "A & B", "content": content})
    );
    assert_eq!(site.lab.replay_elsewhere(), "identical");
    assert_eq!(site.call("get", "/docs/a/page", &["raw=true"])["content"], PAGE);
}

#[test]
fn a_body_is_decoded_or_described() {
    let site = Site::new();
    for (path, text) in [("/header", "日本"), ("/meta", "да"), ("/bom", "é")] {
        assert_eq!(site.call("get", path, &[])["content"], text);
    }
    assert_eq!(
        site.call("get", "/latin", &[])["binary"],
        "4 bytes of text/csv, not shown: it is not UTF-8, and the server names no charset"
    );
    let image = site.call("get", "/png", &[]);
    assert_eq!(image["binary"], "6 bytes of image/png, not shown");
    assert_eq!(image["content"], "");
    assert_eq!(site.call("get", "/deep", &[])["content"], "deep");
    site.refused("get", "/deeper", &[], "unclosed elements; set raw");
}

#[test]
fn a_long_body_comes_in_pages_of_whole_lines() {
    let site = Site::new();
    let (mut text, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let page = site.call("get", "/long", &[&format!("offset={offset}")]);
        assert!(page.to_string().len() < 50_000);
        text += page["content"].as_str().unwrap();
        assert!(text.ends_with('\n'));
        offset = page["next"]["offset"].clone();
    }
    assert_eq!(text, long_text());
}

#[test]
fn the_response_to_a_post_comes_whole_and_is_never_asked_for_again() {
    let site = Site::new();
    let whole = site.call("request", "/long", &["method=post"]);
    assert_eq!((&whole["content"], &whole["next"]), (&json!(long_text()), &Value::Null));

    let huge = site.call("request", "/huge", &["method=POST"]);
    assert_eq!((&huge["file"], &huge["next"]), (&json!("/out/response.txt"), &Value::Null));
    let file = site.lab.fumehood(&["cat", "last", "/out/response.txt"]).expect(0).stdout;
    assert!(file == long_text().repeat(60) && file.starts_with(huge["content"].as_str().unwrap()));

    // Only POST is granted, so any other that got as far as the host would be refused differently.
    for method in ["method=POST", "method=put", "method=PATCH", "method=DELETE"] {
        site.refused("request", "/long", &[method, "offset=39000"], "nothing was sent");
    }
    assert!(site.call("request", "/long", &[])["next"]["offset"].is_number());
}

#[test]
fn each_redirect_needs_its_own_grant() {
    let (site, other) = (Site::new(), serve());
    let path = format!("/to?{other}/latin");
    site.refused("get", &path, &[], &format!("redirect: GET {other}/latin: this origin or method"));
    assert_eq!(site.call("get", &path, &["--allow-http", &other])["url"], format!("{other}/latin"));
    site.refused("get", "/loop", &[], "gave up after 10 redirects");
    site.refused("get", "/to?about:blank", &[], "must start with https://");
}

#[test]
fn request_sends_what_it_is_given_and_follows_nothing() {
    let site = Site::new();
    let fields = ["method=post", r#"headers={"X-Key": "v"}"#, "body=é"];
    let echo = site.call("request", "/a b/é?q=1#no", &fields);
    let echo = echo["content"].as_str().unwrap();
    assert!(echo.starts_with("POST /a%20b/%C3%A9?q=1 HTTP/1.1\r\n"), "{echo}");
    assert!(echo.contains("\r\nx-key: v\r\n") && echo.ends_with("\r\n\r\né"), "{echo}");
    assert_eq!(site.call("request", "/loop", &[])["headers"]["location"], "/loop");
    let gone = site.call("request", "/gone", &[]);
    assert_eq!((&gone["status"], &gone["headers"]["x-a"]), (&json!(404), &json!("1\n2")));
    site.refused("request", "/", &["method=DELETE"], "only the user can allow it");
    site.refused("request", "/", &[r#"headers={"Connection": "close"}"#], "sets itself");
    site.refused("request", "/", &[r#"headers={"a": "1\n2"}"#], "a character that is not allowed");
}
