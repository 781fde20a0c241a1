//! A command in the system's shell, which is ended with its children if it is dropped unfinished.

use std::io;
use std::process::{Command, Stdio};

use tokio::process::Child;

pub struct Shell {
    pub child: Child,
    guard: system::Guard,
}

impl Shell {
    /// Its standard output is piped, and its errors are discarded.
    pub fn start(line: &str) -> io::Result<Self> {
        let mut command = tokio::process::Command::from(system::shell(line));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let guard = system::Guard::over(child.id().ok_or(io::ErrorKind::NotFound)?);
        let guard = guard.inspect_err(|_| drop(child.start_kill()))?;
        Ok(Self { child, guard })
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        // A child that was waited for has no id, so an agent that it started lives on.
        self.guard.finish(self.child.id().is_some());
    }
}

#[cfg(unix)]
mod system {
    use std::os::unix::process::CommandExt;
    use std::process::Child;

    use super::{Command, Stdio, io};

    /// Waits for the end of its input. It then kills the process group `$1`, or else that process
    /// and its descendants. Each is stopped first, so that it cannot start another child meanwhile.
    const GUARD: &str = r#"
        end() {
            kill -STOP "$1"
            for child in $(cat /proc/"$1"/task/*/children || pgrep -P "$1"); do end "$child"; done
            kill -KILL "$1"
        }
        read -r line
        kill -KILL "-$1" || end "$1"
    "#;

    pub fn shell(line: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", line]);
        // A process group is the surest way to end every child. But only the group in the
        // foreground may read the terminal, where the command may ask for a password.
        if std::fs::File::open("/dev/tty").is_err() {
            command.process_group(0);
        }
        command
    }

    /// A second shell, which reads a pipe from this process. The system closes that pipe however
    /// this process ends, so no signal needs a handler, and `nohup` keeps its meaning.
    pub struct Guard(Child);

    impl Guard {
        pub fn over(id: u32) -> io::Result<Self> {
            let mut guard = Command::new("sh");
            guard.args(["-c", GUARD, "sh", &id.to_string()]).process_group(0);
            guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            guard.spawn().map(Self)
        }

        pub fn finish(&mut self, is_running: bool) {
            if !is_running {
                let _ = self.0.kill();
            }
            // This closes the pipe first.
            let _ = self.0.wait();
        }
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::process::CommandExt;

    use super::Command;

    pub fn shell(line: &str) -> Command {
        let mut command = Command::new("cmd.exe");
        // `cmd.exe` strips one pair of quotes, and does not understand Rust's escaping.
        command.arg("/C").raw_arg(format!("\"{line}\""));
        command
    }

    pub struct Guard(String);

    impl Guard {
        pub fn over(id: u32) -> std::io::Result<Self> {
            Ok(Self(id.to_string()))
        }

        pub fn finish(&mut self, is_running: bool) {
            if is_running {
                let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &self.0]).output();
            }
        }
    }
}
