//! Says what a step is and about how long it takes, and then that it is still going.

use std::io::Write;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

/// The longest that a step stays silent.
const PULSE: Duration = Duration::from_secs(20);

/// Runs `work`. `usual` is how long that takes on two cores, such as "about 2 minutes".
pub fn step<T>(title: &str, usual: &str, work: impl FnOnce() -> T) -> T {
    // Not `eprintln!`, which is held back inside a test, where some tools are first installed.
    report(std::io::stderr(), PULSE, title, usual, work)
}

fn report<T>(
    mut out: impl Write + Send,
    pulse: Duration,
    title: &str,
    usual: &str,
    work: impl FnOnce() -> T,
) -> T {
    let mut say = move |line: String| drop(out.write_all(line.as_bytes()));
    say(format!("==> {title} ({usual})\n"));
    let started = Instant::now();
    std::thread::scope(|scope| {
        // Dropped when the work returns or panics, which ends the loop.
        let (_working, ended) = channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(pulse) == Err(RecvTimeoutError::Timeout) {
                say(format!("    {title}: {} s so far\n", started.elapsed().as_secs()));
            }
        });
        work()
    })
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    #[test]
    fn a_step_names_itself_before_its_work_and_again_while_that_goes_on() {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut lines = BufReader::new(reader).lines().map(Result::unwrap);
        let said: Vec<_> = report(writer, Duration::from_millis(5), "Baking", "an hour", || {
            lines.by_ref().take(2).collect()
        });
        assert_eq!(said[0], "==> Baking (an hour)");
        assert!(said[1].starts_with("    Baking: ") && said[1].ends_with(" s so far"), "{said:?}");
    }
}
