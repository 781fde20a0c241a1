//! Ends a process group if this process dies first. Ctrl-C reaches only the terminal's own group,
//! and a process that it ends runs no destructor.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

/// The second `read` returns when the pipe closes, however this process ends. Two interrupts come
/// before the kill, as only Pulumi can end its plugins, which have groups of their own.
const SCRIPT: &str = r#"
read -r group || exit
read -r _
for signal in INT INT KILL; do
    kill -s "$signal" -- "-$group" || exit
    sleep 1
done"#;

pub struct Warden(Child);

impl Warden {
    pub fn start() -> Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT]).process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        shell.spawn().map(Self).context("cannot start /bin/sh")
    }

    pub fn watch(&mut self, group: u32) {
        if let Some(pipe) = &mut self.0.stdin {
            // It fails only if the shell was killed, and the group still ends in the usual way.
            let _ = pipe.write_all(format!("{group}\n").as_bytes());
        }
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
