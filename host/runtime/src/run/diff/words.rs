//! The parts of a record, each in the few words that a difference quotes.

use std::fmt::Display;

use fumehood_record::{Answer, BlobRef, Change, Exchange, HttpAnswer, Kind, Lookup};

pub(super) fn or_none(value: Option<impl Display>) -> String {
    value.map_or("none".into(), |value| value.to_string())
}

pub(super) fn blob(blob: BlobRef) -> String {
    format!("{} bytes with digest {:.12}", blob.size, blob.digest)
}

pub(super) fn optional_blob(found: Option<BlobRef>) -> String {
    found.map_or("empty".into(), blob)
}

pub(super) fn answer<T>(answer: &Answer<T>, found: impl Fn(&T) -> String) -> String {
    match answer {
        Answer::Found(contents) => found(contents),
        Answer::Unreadable => "unreadable".into(),
        Answer::TooLarge => "too large".into(),
    }
}

pub(super) fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::File => "a file",
        Kind::Dir => "a folder",
        Kind::Symlink => "a link",
        Kind::Other => "a special file",
    }
}

pub(super) fn lookup(lookup: &Lookup) -> String {
    match lookup {
        Lookup::Absent => "absent".into(),
        Lookup::File(size) => format!("a file of {size} bytes"),
        Lookup::Dir => noun(Kind::Dir).into(),
        Lookup::Symlink(target) => format!("a link to {target}"),
        Lookup::Escape => "a link out of its mount".into(),
        Lookup::Other => noun(Kind::Other).into(),
        Lookup::Unreadable => "unreadable".into(),
    }
}

pub(super) fn exchange(exchange: &Exchange) -> String {
    let answer = match &exchange.answer {
        HttpAnswer::Response(response) => {
            format!("{}, {}, {:?}", response.status, blob(response.body), response.headers)
        }
        failure => format!("{failure:?}"),
    };
    format!(
        "{} {} ({}) answered by {answer}",
        exchange.method,
        exchange.url,
        optional_blob(exchange.body)
    )
}

pub(super) fn change(change: &Change) -> String {
    match change {
        Change::File { content, from: None } => blob(*content),
        Change::File { content, from: Some(from) } => format!("{}, from {from}", blob(*content)),
        Change::Dir => noun(Kind::Dir).into(),
        Change::Symlink(target) => format!("a link to {target}"),
        Change::Removed => "removed".into(),
    }
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "it shows the values of a map")]
pub(super) fn mode(is_executable: &bool) -> String {
    if *is_executable { "executable" } else { "not executable" }.to_owned()
}
