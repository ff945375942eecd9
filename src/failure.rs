//! Why a command did not finish, and the exit status that says so.

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// A wrong call or bad input.
    #[error("{0:#}")]
    Usage(anyhow::Error),
    /// Stopped by a signal. The same command goes on from here.
    #[error("{0}")]
    Interrupted(String),
    #[error("{0:#}")]
    Other(#[from] anyhow::Error),
}

impl Failure {
    pub fn usage(error: impl Into<anyhow::Error>) -> Self {
        Self::Usage(error.into())
    }

    /// Ends the log with the reason, and the process with the status.
    pub fn exit(&self) -> ! {
        let word = if matches!(self, Self::Interrupted(_)) { "interrupted" } else { "error" };
        crate::logging::last_words(word, &self.to_string());
        std::process::exit(match self {
            Self::Usage(_) => 2,
            Self::Interrupted(_) => 75,
            Self::Other(_) => 1,
        })
    }
}
