//! The MessagePack of the values in a transcript's steps. Each number takes its shortest form.

use fumehood_format::{BlobId, Called, HttpAnswer, RunId};
use rmp::encode;

use crate::file::{Errno, NewTime, NodeId, OpenOptions, Stat};

const INFALLIBLE: &str = "a vector takes any bytes";

pub(crate) trait Encode {
    fn encode(&self, out: &mut Vec<u8>);
}

/// Encodes values as an array.
macro_rules! array {
    ($out:ident: $($item:expr),*) => {
        <[&dyn $crate::transcript::Encode]>::encode(&[$(&$item),*], $out)
    };
}
pub(super) use array;

/// Encodes a map of one entry.
fn tagged(tag: &str, value: &dyn Encode, out: &mut Vec<u8>) {
    encode::write_map_len(out, 1).expect(INFALLIBLE);
    tag.encode(out);
    value.encode(out);
}

/// Implements [`Encode`] for each type, by an expression of a value and the output.
macro_rules! encodings {
    ($($type:ty: |$value:pat_param, $out:ident| $body:expr;)*) => {$(
        impl Encode for $type {
            fn encode(&self, $out: &mut Vec<u8>) {
                let $value = self;
                $body;
            }
        }
    )*};
}

encodings! {
    (): |_, out| encode::write_nil(out).expect(INFALLIBLE);
    bool: |value, out| encode::write_bool(out, *value).expect(INFALLIBLE);
    u64: |number, out| encode::write_uint(out, *number).expect(INFALLIBLE);
    u8: |number, out| u64::from(*number).encode(out);
    u16: |number, out| u64::from(*number).encode(out);
    u32: |number, out| u64::from(*number).encode(out);
    usize: |number, out| (*number as u64).encode(out);
    str: |text, out| encode::write_str(out, text).expect(INFALLIBLE);
    String: |text, out| text.as_str().encode(out);
    BlobId: |digest, out| encode::write_bin(out, digest.as_ref()).expect(INFALLIBLE);
    RunId: |digest, out| encode::write_bin(out, digest.as_ref()).expect(INFALLIBLE);
    NodeId: |node, out| node.0.encode(out);
    Errno: |errno, out| errno.code().encode(out);
    Stat: |Stat { kind, inode, links, size, accessed, modified, changed }, out| {
        array!(out: kind.code(), inode, links, size, accessed, modified, changed)
    };
    OpenOptions: |OpenOptions { follow, create, exclusive, truncate, directory, read, write }, out| {
        array!(out: follow, create, exclusive, truncate, directory, read, write)
    };
    NewTime: |time, out| match time {
        NewTime::Keep => "keep".encode(out),
        NewTime::Now => "now".encode(out),
        NewTime::At(time) => tagged("at", time, out),
    };
    Called: |called, out| match called {
        Called::Run(run) => tagged("run", run, out),
        Called::Refused(why) => tagged("refused", why, out),
    };
    HttpAnswer: |answer, out| match answer {
        HttpAnswer::Response(response) => {
            let body = (response.body.digest, response.body.size);
            let parts: [&dyn Encode; 3] = [&body, &response.headers, &response.status];
            tagged("response", &parts, out);
        }
        HttpAnswer::Private => "private".encode(out),
        HttpAnswer::NoFixture => "no-fixture".encode(out),
        HttpAnswer::Dns => "dns".encode(out),
        HttpAnswer::Connect => "connect".encode(out),
        HttpAnswer::Stalled => "stalled".encode(out),
        HttpAnswer::Tls => "tls".encode(out),
        HttpAnswer::Protocol => "protocol".encode(out),
        HttpAnswer::TooLarge => "too-large".encode(out),
    };
}

impl<T: Encode + ?Sized> Encode for &T {
    fn encode(&self, out: &mut Vec<u8>) {
        T::encode(self, out);
    }
}

impl<T: Encode> Encode for [T] {
    fn encode(&self, out: &mut Vec<u8>) {
        encode::write_array_len(out, self.len() as u32).expect(INFALLIBLE);
        self.iter().for_each(|item| item.encode(out));
    }
}

impl<T: Encode, const N: usize> Encode for [T; N] {
    fn encode(&self, out: &mut Vec<u8>) {
        self.as_slice().encode(out);
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self.as_slice().encode(out);
    }
}

impl<A: Encode, B: Encode> Encode for (A, B) {
    fn encode(&self, out: &mut Vec<u8>) {
        array!(out: self.0, self.1);
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.encode(out),
            None => ().encode(out),
        }
    }
}

impl<T: Encode> Encode for Result<T, Errno> {
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Ok(value) => tagged("Ok", value, out),
            Err(errno) => tagged("Err", errno, out),
        }
    }
}
