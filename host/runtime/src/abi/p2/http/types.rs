//! The value types of `wasi:http`. wasmtime-wasi-http has them too, but would bring a second HTTP
//! client with it.

use fumehood_machine::Word;
use wasmtime::component::{ComponentType, Lift, Lower};

macro_rules! variant {
    ($name:ident { $($case:ident $(($payload:ty))? = $wit:tt,)* }) => {
        #[derive(Clone, ComponentType, Lift, Lower)]
        #[component(variant)]
        pub(crate) enum $name {
            $(#[component(name = $wit)] $case $(($payload))?,)*
        }
    };
}

variant! {
    Method {
        Get = "get",
        Head = "head",
        Post = "post",
        Put = "put",
        Delete = "delete",
        Connect = "connect",
        Options = "options",
        Trace = "trace",
        Patch = "patch",
        Other(String) = "other",
    }
}

variant! {
    Scheme {
        Http = "HTTP",
        Https = "HTTPS",
        Other(String) = "other",
    }
}

variant! {
    HeaderError {
        InvalidSyntax = "invalid-syntax",
        Forbidden = "forbidden",
        Immutable = "immutable",
    }
}

variant! {
    ErrorCode {
        DnsTimeout = "DNS-timeout",
        DnsError(Dns) = "DNS-error",
        DestinationNotFound = "destination-not-found",
        DestinationUnavailable = "destination-unavailable",
        DestinationIpProhibited = "destination-IP-prohibited",
        DestinationIpUnroutable = "destination-IP-unroutable",
        ConnectionRefused = "connection-refused",
        ConnectionTerminated = "connection-terminated",
        ConnectionTimeout = "connection-timeout",
        ConnectionReadTimeout = "connection-read-timeout",
        ConnectionWriteTimeout = "connection-write-timeout",
        ConnectionLimitReached = "connection-limit-reached",
        TlsProtocolError = "TLS-protocol-error",
        TlsCertificateError = "TLS-certificate-error",
        TlsAlertReceived(Alert) = "TLS-alert-received",
        HttpRequestDenied = "HTTP-request-denied",
        HttpRequestLengthRequired = "HTTP-request-length-required",
        HttpRequestBodySize(Option<u64>) = "HTTP-request-body-size",
        HttpRequestMethodInvalid = "HTTP-request-method-invalid",
        HttpRequestUriInvalid = "HTTP-request-URI-invalid",
        HttpRequestUriTooLong = "HTTP-request-URI-too-long",
        HttpRequestHeaderSectionSize(Option<u32>) = "HTTP-request-header-section-size",
        HttpRequestHeaderSize(Option<FieldSize>) = "HTTP-request-header-size",
        HttpRequestTrailerSectionSize(Option<u32>) = "HTTP-request-trailer-section-size",
        HttpRequestTrailerSize(FieldSize) = "HTTP-request-trailer-size",
        HttpResponseIncomplete = "HTTP-response-incomplete",
        HttpResponseHeaderSectionSize(Option<u32>) = "HTTP-response-header-section-size",
        HttpResponseHeaderSize(FieldSize) = "HTTP-response-header-size",
        HttpResponseBodySize(Option<u64>) = "HTTP-response-body-size",
        HttpResponseTrailerSectionSize(Option<u32>) = "HTTP-response-trailer-section-size",
        HttpResponseTrailerSize(FieldSize) = "HTTP-response-trailer-size",
        HttpResponseTransferCoding(Option<String>) = "HTTP-response-transfer-coding",
        HttpResponseContentCoding(Option<String>) = "HTTP-response-content-coding",
        HttpResponseTimeout = "HTTP-response-timeout",
        HttpUpgradeFailed = "HTTP-upgrade-failed",
        HttpProtocolError = "HTTP-protocol-error",
        LoopDetected = "loop-detected",
        ConfigurationError = "configuration-error",
        InternalError(Option<String>) = "internal-error",
    }
}

#[derive(Clone, Default, ComponentType, Lift, Lower)]
#[component(record)]
pub(crate) struct Dns {
    rcode: Option<String>,
    #[component(name = "info-code")]
    info_code: Option<u16>,
}

#[derive(Clone, ComponentType, Lift, Lower)]
#[component(record)]
pub(crate) struct Alert {
    #[component(name = "alert-id")]
    id: Option<u8>,
    #[component(name = "alert-message")]
    message: Option<String>,
}

#[derive(Clone, ComponentType, Lift, Lower)]
#[component(record)]
pub(crate) struct FieldSize {
    #[component(name = "field-name")]
    name: Option<String>,
    #[component(name = "field-size")]
    size: Option<u32>,
}

/// Converts a method or a scheme to and from the machine's word for it.
macro_rules! words {
    ($name:ident { $($case:ident = $word:literal),* }) => {
        impl From<$name> for Word {
            fn from(given: $name) -> Self {
                match given {
                    $($name::$case => Self::Standard($word),)*
                    $name::Other(word) => Self::Other(word),
                }
            }
        }

        impl From<Word> for $name {
            fn from(word: Word) -> Self {
                match word {
                    $(Word::Standard($word) => Self::$case,)*
                    other => Self::Other(other.as_str().to_owned()),
                }
            }
        }
    };
}

words!(Scheme { Http = "http", Https = "https" });
words!(Method {
    Get = "GET",
    Head = "HEAD",
    Post = "POST",
    Put = "PUT",
    Delete = "DELETE",
    Connect = "CONNECT",
    Options = "OPTIONS",
    Trace = "TRACE",
    Patch = "PATCH"
});
