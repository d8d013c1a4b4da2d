//! Failures, by the names that Node gives them.

use super::wasi::files::ErrorCode;
use super::wasi::processes::StartError;
use super::wasi::streams::StreamError;

/// An error's `code`, such as `ENOENT`.
#[derive(Clone, Copy)]
pub(crate) struct Code(pub(crate) &'static str);

pub(super) type Result<T> = std::result::Result<T, Code>;

impl From<ErrorCode> for Code {
    fn from(error: ErrorCode) -> Self {
        Self(match error {
            ErrorCode::Access => "EACCES",
            ErrorCode::BadDescriptor => "EBADF",
            ErrorCode::Busy => "EBUSY",
            ErrorCode::CrossDevice => "EXDEV",
            ErrorCode::Exist => "EEXIST",
            ErrorCode::FileTooLarge => "EFBIG",
            ErrorCode::InsufficientSpace | ErrorCode::Quota => "ENOSPC",
            ErrorCode::Invalid => "EINVAL",
            ErrorCode::IsDirectory => "EISDIR",
            ErrorCode::Loop => "ELOOP",
            ErrorCode::NameTooLong => "ENAMETOOLONG",
            ErrorCode::NoEntry => "ENOENT",
            ErrorCode::NotDirectory => "ENOTDIR",
            ErrorCode::NotEmpty => "ENOTEMPTY",
            ErrorCode::NotPermitted => "EPERM",
            ErrorCode::ReadOnly => "EROFS",
            ErrorCode::Unsupported => "ENOTSUP",
            _ => "EIO",
        })
    }
}

impl From<StreamError> for Code {
    fn from(error: StreamError) -> Self {
        Self(match error {
            StreamError::Closed => "EPIPE",
            StreamError::LastOperationFailed(_) => "EIO",
        })
    }
}

impl From<StartError> for Code {
    fn from(error: StartError) -> Self {
        Self(match error {
            StartError::Invalid => "EINVAL",
            StartError::NotFound => "ENOENT",
            StartError::Denied => "EPERM",
            StartError::NotAProgram => "ENOEXEC",
            StartError::NoMemory => "ENOMEM",
        })
    }
}
