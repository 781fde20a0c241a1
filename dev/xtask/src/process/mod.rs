//! A child process with a time limit, which takes its process group with it when it goes.

#[cfg(unix)]
mod warden;

use std::fs::File;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

/// Only a hang reaches this, even on a busy machine.
const LIMIT: Duration = Duration::from_secs(900);
const POLL: Duration = Duration::from_millis(10);

pub struct Running {
    child: Child,
    #[cfg(unix)]
    _warden: warden::Warden,
    /// Files rather than pipes, so that a grandchild that holds them open blocks nothing.
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    started: Instant,
}

#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub took: Duration,
}

impl Running {
    pub fn start(command: &mut Command) -> Result<Self> {
        let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
        let append = |file: &NamedTempFile| File::options().append(true).open(file);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        #[cfg(unix)]
        let mut warden = warden::Warden::start()?;
        let child =
            command.stdin(Stdio::null()).stdout(append(&stdout)?).stderr(append(&stderr)?).spawn();
        let child = child.with_context(|| format!("cannot start {:?}", command.get_program()))?;
        #[cfg(unix)]
        warden.watch(child.id());
        Ok(Self {
            child,
            #[cfg(unix)]
            _warden: warden,
            stdout,
            stderr,
            started: Instant::now(),
        })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// What it has written to stdout so far.
    pub fn stdout(&self) -> String {
        text(&self.stdout)
    }

    /// What it has written to stderr so far.
    pub fn stderr(&self) -> String {
        text(&self.stderr)
    }

    /// Like [`Self::finish`], and gives `show` each line of both streams as it is written.
    pub fn follow(&mut self, mut show: impl FnMut(&str)) -> Result<Output> {
        let mut shown = [0, 0];
        loop {
            let is_over = self.child.try_wait()?.is_some() || self.started.elapsed() > LIMIT;
            for (text, shown) in [self.stdout(), self.stderr()].iter().zip(&mut shown) {
                let lines = text.split_inclusive('\n').skip(*shown);
                for line in lines.filter(|line| is_over || line.ends_with('\n')) {
                    show(line.trim_end());
                    *shown += 1;
                }
            }
            if is_over {
                return self.finish();
            }
            std::thread::sleep(POLL);
        }
    }

    /// Waits until `is_so`, and fails if the process ends first.
    pub fn until(&mut self, mut is_so: impl FnMut(&Self) -> bool) -> Result<()> {
        while !is_so(self) {
            if self.child.try_wait()?.is_some() && !is_so(self) || self.started.elapsed() > LIMIT {
                bail!("what was awaited never came:\n{}{}", self.stdout(), text(&self.stderr));
            }
            std::thread::sleep(POLL);
        }
        Ok(())
    }

    /// Waits for the process itself. What it leaves behind lives until this is dropped.
    pub fn finish(&mut self) -> Result<Output> {
        loop {
            if let Some(status) = self.child.try_wait()? {
                return Ok(Output {
                    code: status.code(),
                    stdout: self.stdout(),
                    stderr: text(&self.stderr),
                    took: self.started.elapsed(),
                });
            }
            ensure!(
                self.started.elapsed() < LIMIT,
                "it did not end:\n{}{}",
                self.stdout(),
                text(&self.stderr)
            );
            std::thread::sleep(POLL);
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.child),
            rustix::process::Signal::KILL,
        );
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Output {
    pub fn of(command: &mut Command) -> Result<Self> {
        Running::start(command)?.finish()
    }

    /// Itself if the process succeeded, and else an error with all that it printed.
    pub fn ok(self) -> Result<Self> {
        ensure!(
            self.code == Some(0),
            "it exited with {:?}:\n{}{}",
            self.code,
            self.stdout,
            self.stderr
        );
        Ok(self)
    }

    /// Both streams as one line, since engines wrap and frame their messages.
    pub fn text(&self) -> String {
        let words = self.stdout.split_whitespace().chain(self.stderr.split_whitespace());
        words.filter(|word| *word != "│").collect::<Vec<_>>().join(" ")
    }

    pub fn json(&self) -> Result<serde_json::Value> {
        serde_json::from_str(&self.stdout)
            .with_context(|| format!("stdout is not JSON:\n{}{}", self.stdout, self.stderr))
    }
}

fn text(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).into_owned()
}
