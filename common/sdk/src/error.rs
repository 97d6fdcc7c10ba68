//! Why a sample did not pass.

use cust::{error::CudaError, sys::CUresult};
use std::{fmt, io};

/// A result whose error ends the sample with a message.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Why a sample did not pass. `?` makes one from any `cust` error.
#[derive(Debug)]
pub struct Error {
    pub(crate) verdict: Verdict,
    message: String,
    code: Option<driver::Code>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    Pass,
    Fail,
    Waived,
    NoGpu,
}

impl Error {
    /// Bad input or a wrong result. The sample exits with 1.
    pub fn new(message: impl Into<String>) -> Self {
        Self { verdict: Verdict::Fail, message: message.into(), code: None }
    }

    /// The device lacks a feature, which the message names. The sample exits with 2.
    pub fn waived(message: impl Into<String>) -> Self {
        Self { verdict: Verdict::Waived, message: message.into(), code: None }
    }

    /// The machine has no GPU, and nothing is wrong with it. The sample exits with 2.
    pub(crate) fn no_gpu(message: impl Into<String>) -> Self {
        Self { verdict: Verdict::NoGpu, message: message.into(), code: None }
    }

    /// Whether it is a driver call's failure with this code.
    pub fn has_code(&self, code: CUresult) -> bool {
        self.code == Some(code.into())
    }

    fn from_driver(fallback: impl fmt::Debug) -> Self {
        let failure = driver::take_failure();
        let code = failure.as_ref().map(|failure| failure.code);
        let error = Self::new(match failure {
            Some(failure)
                if failure.detail.is_none()
                    && failure.code == CUresult::CUDA_ERROR_LAUNCH_FAILED.into() =>
            {
                format!(
                    "{failure}\nA kernel may have panicked. --device=cpu names the line, and a \
                     rebuild with CUDA_SAMPLES_DEBUG=1 in the environment prints the message."
                )
            }
            Some(failure) => match failure.advice() {
                Some(advice) => format!("{failure}\n{advice}\n{}", crate::choice::WAY_OUT),
                None => failure.to_string(),
            },
            None => format!("CUDA error: {fallback:?}"),
        });
        let is_waived = code == Some(driver::Code::NEEDS_NEWER_DRIVER);
        Self { code, verdict: if is_waived { Verdict::Waived } else { Verdict::Fail }, ..error }
    }
}

/// Checks the result of a call made through `cust::sys`.
pub fn raw(result: CUresult) -> Result {
    if result == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(Error::from_driver(result)) }
}

impl From<CudaError> for Error {
    fn from(error: CudaError) -> Self {
        Self::from_driver(error)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
