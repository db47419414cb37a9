//! The error for a job that cannot be formed.

use crate::base::error::{Error, ErrorKind};

pub(super) fn launch_error(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Launch, message)
}
