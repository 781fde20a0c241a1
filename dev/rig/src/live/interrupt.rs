//! Ctrl-C, which this process must outlive in order to clean up.

use anyhow::Result;
use tokio_util::sync::CancellationToken;

/// Cancelled by the first Ctrl-C. Later ones do not end this process either.
pub type Interrupt = CancellationToken;

/// Call it inside a runtime. The handler is in place when it returns, and so before any write.
pub fn catch() -> Result<Interrupt> {
    #[cfg(unix)]
    let mut signals = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt())?;
    #[cfg(windows)]
    let mut signals = tokio::signal::windows::ctrl_c()?;
    let interrupt = Interrupt::new();
    let trigger = interrupt.clone();
    tokio::spawn(async move {
        signals.recv().await;
        trigger.cancel();
    });
    Ok(interrupt)
}
