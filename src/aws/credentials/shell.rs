//! A command in the system's shell, which is ended with its children if it is dropped unfinished.

use std::io;
use std::process::{Command, Stdio};

use tokio::process::Child;

pub struct Shell {
    pub child: Child,
}

impl Shell {
    /// Its standard output is piped, and its errors are discarded.
    pub fn start(line: &str) -> io::Result<Self> {
        let mut command = tokio::process::Command::from(system::shell(line));
        Ok(Self { child: command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()? })
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        // A child that was waited for has no id, so an agent that it started lives on.
        if let Some(id) = self.child.id() {
            system::end(id);
        }
    }
}

#[cfg(unix)]
mod system {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Pid, Signal, kill_process, kill_process_group};

    use super::Command;

    const MAX_DESCENDANTS: usize = 1000;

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

    pub fn end(id: u32) {
        let Some(shell) = id.try_into().ok().and_then(Pid::from_raw) else { return };
        if kill_process_group(shell, Signal::KILL).is_ok() {
            return;
        }
        let mut left = vec![shell];
        for _ in 0..MAX_DESCENDANTS {
            let Some(process) = left.pop() else { break };
            // Once stopped, it cannot start another child between the listing and its end.
            let _ = kill_process(process, Signal::STOP);
            let listed = children(process.as_raw_pid());
            left.extend(listed.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?)));
            let _ = kill_process(process, Signal::KILL);
        }
    }

    /// The ids of a process's children, from `/proc` where there is one.
    fn children(id: i32) -> String {
        let threads = std::fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten();
        let lists = threads.map(|thread| std::fs::read_to_string(thread.path().join("children")));
        lists.flatten().reduce(|all, more| all + " " + &more).unwrap_or_else(|| {
            let output = Command::new("pgrep").args(["-P", &id.to_string()]).output();
            output.map(|output| String::from_utf8_lossy(&output.stdout).into()).unwrap_or_default()
        })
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

    pub fn end(id: u32) {
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &id.to_string()]).output();
    }
}
