//! An empty home, a cleared environment and made-up keys: nothing run here can reach AWS.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use iamready_sim::{ACCESS_KEY, SECRET_KEY, Server};
use tempfile::TempDir;

use super::Output;
use xtask::workspace;

pub const REGION: &str = "eu-west-1";

pub struct Sandbox {
    folder: TempDir,
    variables: BTreeMap<String, OsString>,
    path: Vec<PathBuf>,
}

impl Sandbox {
    /// Sends every AWS call to `simulator`. `executable` goes on `PATH` under its three names.
    pub fn new(executable: &Path, simulator: &Server) -> Result<Self> {
        let sandbox = Self::bare(simulator)?;
        for name in ["iamready", "terraform-provider-iamready", "pulumi-resource-iamready"] {
            sandbox.link(executable, &format!("bin/{name}{}", std::env::consts::EXE_SUFFIX))?;
        }
        Ok(sandbox)
    }

    /// The same with no iamready in it, for installing one.
    pub fn bare(simulator: &Server) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("iamready-").tempdir()?;
        let path = vec![folder.path().join("bin"), "/usr/bin".into(), "/bin".into()];
        let mut sandbox = Self { folder, variables: BTreeMap::new(), path };
        for (name, folder) in [("HOME", "home"), ("TMPDIR", "tmp"), ("PWD", "work")] {
            std::fs::create_dir(sandbox.path(folder))?;
            sandbox.set(name, sandbox.path(folder));
        }
        // Pulumi finds the home folder in the password file, whatever `HOME` says.
        sandbox.set("PULUMI_HOME", sandbox.path("home/.pulumi"));
        let fixed = [
            ("AWS_ACCESS_KEY_ID", ACCESS_KEY),
            ("AWS_SECRET_ACCESS_KEY", SECRET_KEY),
            ("AWS_REGION", REGION),
            ("AWS_ENDPOINT_URL", &simulator.url()),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("CHECKPOINT_DISABLE", "1"),
            ("PULUMI_SKIP_UPDATE_CHECK", "true"),
            ("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true"),
        ];
        for (name, value) in fixed {
            sandbox.set(name, value);
        }
        // Windows cannot open a socket without it.
        sandbox
            .variables
            .extend(std::env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT".to_owned(), root)));
        Ok(sandbox)
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    pub fn unset(&mut self, names: &[&str]) -> &mut Self {
        self.variables.retain(|name, _| !names.contains(&name.as_str()));
        self
    }

    pub fn without_keys(&mut self) -> &mut Self {
        self.unset(&["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"])
    }

    /// Puts a folder on `PATH`, after the sandbox's own `bin` and before all others.
    pub fn add_to_path(&mut self, folder: impl Into<PathBuf>) -> &mut Self {
        self.path.insert(1, folder.into());
        self
    }

    /// Commands run in `work`; `home` and `bin` are beside it.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        workspace::write(&self.path(relative), contents)?;
        Ok(self.path(relative))
    }

    pub fn link(&self, target: &Path, relative: &str) -> Result<PathBuf> {
        let link = self.path(relative);
        std::fs::create_dir_all(link.parent().unwrap_or(&link))?;
        #[cfg(unix)]
        std::os::unix::fs::symlink(target, &link)?;
        #[cfg(not(unix))]
        std::fs::hard_link(target, &link).or_else(|_| std::fs::copy(target, &link).map(drop))?;
        Ok(link)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables).current_dir(self.path("work"));
        command.env("PATH", std::env::join_paths(&self.path).unwrap_or_default());
        command
    }

    /// Sets what Terraform gives a provider that it launches, with this PEM as its certificate.
    pub fn as_terraform_plugin(&mut self, certificate: &str) -> &mut Self {
        self.set("TF_PLUGIN_MAGIC_COOKIE", iamready::terraform::COOKIE)
            .set("PLUGIN_PROTOCOL_VERSIONS", "5,6")
            .set("PLUGIN_CLIENT_CERT", certificate)
    }

    /// The ids of the iamready providers now running from this sandbox. Linux only.
    pub fn plugins(&self) -> Vec<u32> {
        let names = ["bin/terraform-provider-iamready", "bin/pulumi-resource-iamready"]
            .map(|name| self.path(name));
        let is_ours = |id: &u32| {
            let command =
                std::fs::read_to_string(format!("/proc/{id}/cmdline")).unwrap_or_default();
            names.iter().any(|name| command.split('\0').next().map(Path::new) == Some(name))
        };
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        entries
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
            .filter(is_ours)
            .collect()
    }

    /// Runs the command line.
    pub fn iamready(&self, arguments: &[&str]) -> Result<Output> {
        Output::of(self.command(self.path("bin/iamready")).args(arguments))
    }
}
