//! `curl`, for the origins that the run was granted.

use base64::prelude::{BASE64_STANDARD, Engine};
use fumehood_sdk::http::{Request, Response};
use url::Url;

use crate::call::{Call, Result};
use crate::files::base_name;
use crate::options::Options;

/// The options after `url` change nothing: the host decides on time, retries and encodings.
const OPTIONS: &str = "X|request= H|header= d|data= data-raw= data-binary= data-urlencode= json= \
    G|get I|head i|include L|location f|fail fail-with-body o|output= O|remote-name D|dump-header= \
    w|write-out= u|user= A|user-agent= T|upload-file= s|silent S|show-error url= v|verbose compressed \
    m|max-time= connect-timeout= retry= retry-delay= g|globoff N|no-buffer no-progress-meter";
const MOST_REDIRECTS: usize = 50;

const NOT_GRANTED: &str =
    "its origin or method is not granted; the user can add it with --allow-http";
const CANNOT_CONNECT: u8 = 7;
const HTTP_ERROR: u8 = 22;

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, OPTIONS)?;
    let urls: Vec<&str> =
        options.operands.iter().map(String::as_str).chain(options.values("url")).collect();
    if urls.is_empty() {
        return Err("no URL specified".into());
    }
    let mut outputs = options.values("o");
    let mut status = 0;
    for url in urls {
        let request = request(call, &options, url).await?;
        let remote_name = options.has("O").then(|| base_name(url.split('?').next().unwrap_or(url)));
        status = transfer(call, &options, request, outputs.next().or(remote_name).unwrap_or("-"))
            .await?;
    }
    Ok(status)
}

async fn body(call: &Call<'_>, options: &Options) -> Result<Option<Vec<u8>>> {
    let mut parts = Vec::new();
    for (key, value) in &options.given {
        parts.push(match (*key, value.strip_prefix('@')) {
            ("T", _) => call.read(value).await?,
            ("d", Some(file)) => {
                call.read(file).await?.into_iter().filter(|byte| !b"\r\n".contains(byte)).collect()
            }
            ("data-binary" | "json", Some(file)) => call.read(file).await?,
            ("d" | "data-raw" | "data-binary" | "json", _) => value.clone().into_bytes(),
            ("data-urlencode", _) => {
                let (name, text) = value.split_at(value.find('=').map_or(0, |index| index + 1));
                let encoded: String =
                    url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
                format!("{}{encoded}", name.trim_start_matches('=')).into_bytes()
            }
            _ => continue,
        });
    }
    Ok((!parts.is_empty()).then(|| parts.join(&b'&')))
}

async fn request(call: &Call<'_>, options: &Options, text: &str) -> Result<Request> {
    let whole = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    let mut url = Url::parse(&whole).map_err(|error| format!("{text}: {error}"))?;
    let mut body = body(call, options).await?;
    if let Some(data) = body.take_if(|_| options.has("G")) {
        let start = url.query().map(|query| format!("{query}&")).unwrap_or_default();
        url.set_query(Some(&(start + &String::from_utf8_lossy(&data))));
    }
    let method = match options.last_of(&["I", "T"]) {
        Some("I") => "HEAD",
        Some(_) => "PUT",
        None if body.is_some() => "POST",
        None => "GET",
    };
    let mut headers = vec![("user-agent", options.value("A").unwrap_or("curl").to_owned())];
    if options.has("json") {
        headers
            .extend(["content-type", "accept"].map(|name| (name, "application/json".to_owned())));
    } else if body.is_some() && !options.has("T") {
        headers.push(("content-type", "application/x-www-form-urlencoded".to_owned()));
    }
    if let Some(user) = options.value("u") {
        headers.push(("authorization", format!("Basic {}", BASE64_STANDARD.encode(user))));
    }
    for header in options.values("H") {
        let (name, value) =
            header.split_once(':').ok_or_else(|| format!("the header {header:?} has no colon"))?;
        headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        headers.push((name, value.trim().to_owned()));
    }
    url.set_fragment(None);
    let request =
        Request::new(options.value("X").unwrap_or(method), url).body(body.unwrap_or_default());
    Ok(headers.into_iter().fold(request, |request, (name, value)| request.header(name, value)))
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
}

/// The request that a response redirects to. Another origin is not told the first one's credentials.
fn redirected(request: &Request, response: &Response) -> Option<Request> {
    let location =
        header(response, "location").filter(|_| (300..400).contains(&response.status))?;
    let from = Url::parse(&request.url).ok()?;
    let to = from.join(location).ok()?;
    let mut next = request.clone();
    if to.origin() != from.origin() {
        next.headers.retain(|(name, _)| {
            !matches!(name.to_lowercase().as_str(), "authorization" | "cookie")
        });
    }
    if response.status <= 303 && request.method == "POST" {
        next.method = "GET".to_owned();
        next.body.clear();
    }
    next.url = to.into();
    Some(next)
}

async fn transfer(
    call: &mut Call<'_>,
    options: &Options,
    mut request: Request,
    output: &str,
) -> Result<u8> {
    let mut heads = Vec::new();
    let response = loop {
        let response = match request.send() {
            Ok(response) => response,
            // This is said even with -s, since a missing grant is no passing fault.
            Err(error) => {
                let why = match error.root_cause().to_string() {
                    cause if cause.contains("Denied") => NOT_GRANTED.to_owned(),
                    cause => cause,
                };
                call.warn(format!("({CANNOT_CONNECT}) {}: {why}", request.url)).await?;
                return Ok(CANNOT_CONNECT);
            }
        };
        let lines: String =
            response.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        heads.push(format!("HTTP/1.1 {} \r\n{lines}\r\n", response.status));
        match redirected(&request, &response).filter(|_| options.has("L")) {
            Some(_) if heads.len() > MOST_REDIRECTS => return Err("too many redirects".into()),
            Some(next) => request = next,
            None => break response,
        }
    };
    let heads = heads.concat().into_bytes();
    if let Some(file) = options.value("D") {
        call.write(file, &heads).await?;
    }
    let is_error = response.status >= 400;
    if !(is_error && options.has("f")) {
        let heads = if options.has("i") || options.has("I") { heads } else { Vec::new() };
        call.write(output, &[heads.as_slice(), &response.body].concat()).await?;
    }
    if let Some(format) = options.value("w") {
        call.print(write_out(format, &request, &response)?);
    }
    if !is_error || options.last_of(&["f", "fail-with-body"]).is_none() {
        return Ok(0);
    }
    if !options.has("s") || options.has("S") {
        call.warn(format!("({HTTP_ERROR}) The requested URL returned error: {}", response.status))
            .await?;
    }
    Ok(HTTP_ERROR)
}

fn write_out(format: &str, request: &Request, response: &Response) -> Result<String> {
    let format = format.replace(r"\n", "\n").replace(r"\t", "\t");
    let mut parts = format.split("%{");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once('}').unwrap_or((part, ""));
        text += &match name {
            "http_code" | "response_code" => response.status.to_string(),
            "content_type" => header(response, "content-type").unwrap_or_default().to_owned(),
            "size_download" => response.body.len().to_string(),
            "url_effective" => request.url.clone(),
            _ => return Err(format!("there is no %{{{name}}} here").into()),
        };
        text += rest;
    }
    Ok(text)
}
