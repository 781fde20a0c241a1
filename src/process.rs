//! What every front end needs of its process: logs, signals, and noticing that the engine is gone.

use std::io;

use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

/// The most that a gate within its limits can send, with room to refuse one past them clearly.
pub const MAX_MESSAGE_BYTES: usize = 256 * 1024 * 1024;

/// Logs our own events to stderr, at the level that the first of `variables` to be set names.
///
/// No level lets a dependency's events through: the SDK logs tokens and external ids. A panic
/// logs only its place, for the same reason.
pub fn start_logs(variables: &[&str]) {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let _ = io::Write::write_all(
            &mut io::stderr(),
            format!("[ERROR] iamready panicked at {place}\n").as_bytes(),
        );
    }));
    if let Some(level) =
        variables.iter().find_map(|name| std::env::var(name).ok().filter(|level| !level.is_empty()))
    {
        let ours =
            Targets::new().with_target("iamready", level.parse().unwrap_or(LevelFilter::TRACE));
        let _ = tracing_subscriber::registry()
            .with(ours)
            .with(tracing_subscriber::fmt::layer().with_writer(io::stderr).event_format(Bracketed))
            .try_init();
    }
}

/// `[LEVEL] text`, from which Terraform reads a line's level.
struct Bracketed;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for Bracketed
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> std::fmt::Result {
        write!(writer, "[{}] ", event.metadata().level())?;
        context.format_fields(writer.by_ref(), event)?;
        writeln!(writer)
    }
}

/// Ctrl-C and requests to terminate. Once this exists they no longer end the process.
#[cfg(unix)]
pub struct Signals(tokio::signal::unix::Signal, tokio::signal::unix::Signal);

#[cfg(windows)]
pub struct Signals(tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlBreak);

impl Signals {
    #[cfg(unix)]
    pub fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self(signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?))
    }

    #[cfg(windows)]
    pub fn new() -> io::Result<Self> {
        Ok(Self(tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?))
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}

/// Ends once the process that is the parent now has died. A killed engine tells nobody.
#[cfg(unix)]
pub fn orphaned() -> impl Future<Output = ()> {
    use std::os::unix::process::parent_id;
    let engine = parent_id();
    async move {
        while parent_id() == engine {
            tokio::time::sleep(std::time::Duration::from_millis(250)).await;
        }
    }
}

/// Windows does not change a process's parent when that dies, so it is not noticed there.
#[cfg(windows)]
pub fn orphaned() -> impl Future<Output = ()> {
    std::future::pending()
}
