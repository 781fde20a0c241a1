//! The `xtask` program, executables for other platforms, a keyring, and a gate to open.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use iamready_sim::Server;
use rig::engine::{Output, Sandbox};
use serde_json::json;
use tempfile::TempDir;
use xtask::dist::{Platform, gpg, release_arguments, release_binary};
use xtask::workspace::{self, root, run};

use crate::stack::{Engine, Program, Stack};
use crate::support::{ROLE_ARN, built, calls, trusting_deployer, with_role};

pub const LINUX: Platform = Platform { os: "linux", arch: "amd64" };

static XTASK: LazyLock<PathBuf> = LazyLock::new(|| built("xtask"));

/// `cargo xtask`, with the sandbox's home and environment.
pub fn xtask(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = sandbox.command(&*XTASK);
    command.env("CARGO_MANIFEST_DIR", root()).args(arguments);
    command
}

/// The same with this machine's environment, for what compiles or installs tools.
pub fn xtask_on_this_machine(arguments: &[&str]) -> Command {
    let mut command = Command::new(&*XTASK);
    command.env("CARGO_MANIFEST_DIR", root()).args(arguments);
    command
}

/// An account with a role that the caller may assume, and a sandbox with no iamready in it.
pub fn empty_machine() -> (Server, Sandbox) {
    let (server, _) = with_role(&trusting_deployer());
    let sandbox = Sandbox::bare(&server).unwrap();
    (server, sandbox)
}

/// A stack with one gate, whose engine is not told where any provider is.
pub fn stack(engine: Engine, sandbox: Sandbox) -> Stack {
    let mut stack = Stack::inside(engine, sandbox);
    stack.sandbox().unset(&["TF_CLI_CONFIG_FILE"]);
    stack.write(&Program::of(json!({"role_arn": ROLE_ARN, "settle": "0s"})));
    stack
}

#[track_caller]
pub fn assert_opens(stack: &Stack, server: &Server) {
    stack.up();
    assert_eq!(stack.gate("evidence"), "assumed");
    assert!(!calls(server, "AssumeRole").is_empty());
}

#[track_caller]
pub fn assert_command_opens(command: &mut Command) {
    let output = Output::of(command.args(["wait", ROLE_ARN, "--settle", "0s", "--json"]));
    assert_eq!(output.unwrap().ok().unwrap().json().unwrap()["evidence"], "assumed");
}

/// A platform's executable header, followed by the schema that a real build embeds.
pub fn stand_in(platform: Platform) -> Vec<u8> {
    let pick = |amd64: u16, arm64: u16| if platform.arch == "amd64" { amd64 } else { arm64 };
    let mut bytes = vec![0; 512];
    let mut put = |at: usize, field: &[u8]| bytes[at..at + field.len()].copy_from_slice(field);
    match platform.os {
        "linux" => {
            put(0, b"\x7fELF\x02\x01\x01");
            put(18, &pick(62, 183).to_le_bytes());
        }
        "darwin" => {
            put(0, b"\xcf\xfa\xed\xfe\0\0\0\x01");
            put(4, &pick(7, 12).to_le_bytes());
        }
        _ => {
            put(0, b"MZ");
            put(60, &[64]);
            put(64, b"PE");
            put(68, &pick(0x8664, 0xaa64).to_le_bytes());
            // The optional header's size, and its mark for 64 bits.
            put(84, &[112, 0, 0, 0, 0x0b, 0x02]);
        }
    }
    [bytes, std::fs::read(root().join("schema.json")).unwrap()].concat()
}

/// `cargo xtask dist` on these executables, into `work/dist`.
pub fn dist(sandbox: &Sandbox, executables: impl IntoIterator<Item = Vec<u8>>) -> Command {
    sandbox.write("work/notices/NOTICES-crates.txt", "Made-up notices").unwrap();
    let mut command = xtask(sandbox, &["dist", "--out", "dist", "--notices", "notices"]);
    for (index, bytes) in executables.into_iter().enumerate() {
        command.arg("--binary").arg(sandbox.write(&format!("built/{index}"), bytes).unwrap());
    }
    command
}

/// The paths of the files under a folder, from that folder.
pub fn listing(folder: &Path) -> Vec<String> {
    let files = workspace::files(folder).unwrap();
    files.iter().map(|file| file.strip_prefix(folder).unwrap().display().to_string()).collect()
}

/// Copies the clone as it is now, committed or not.
pub fn copy_clone(to: &Path) {
    let is_output = |file: &&String| ["dist/", "sdk/"].iter().any(|out| file.starts_with(out));
    for file in listing(&root()).iter().filter(|file| !is_output(file) && *file != ".git") {
        // Copying keeps a script's mode.
        std::fs::create_dir_all(to.join(file).parent().unwrap()).unwrap();
        std::fs::copy(root().join(file), to.join(file)).unwrap();
    }
}

/// Makes a folder a Git repository, with one commit on `main`.
pub fn commit_all(sandbox: &Sandbox, folder: &Path) {
    for arguments in [
        "init --quiet --initial-branch=main",
        "add --all",
        "-c user.name=test -c user.email=test@local.invalid commit --quiet --message=Snapshot",
    ] {
        run(sandbox.command("git").current_dir(folder).args(arguments.split(' '))).unwrap();
    }
}

/// Cargo's arguments for starting from a copy of the release build, so that the dependencies are not
/// compiled again. There iamready has another optimisation level, or Cargo would take the clone's
/// build for its.
pub fn warm_build(sandbox: &Sandbox) -> Vec<String> {
    let (release, target) = (release_binary().unwrap(), sandbox.path("target"));
    let for_target = release.ancestors().nth(2).unwrap();
    std::fs::create_dir(&target).unwrap();
    let mut copy = sandbox.command("cp");
    run(copy.arg("-a").args([for_target, &for_target.with_file_name("release"), &target])).unwrap();
    let mut arguments = release_arguments().unwrap();
    arguments.push("--config=profile.release.package.iamready.opt-level=0".to_owned());
    arguments.push(format!("--target-dir={}", target.display()));
    arguments
}

/// A GPG home of its own. Its agent ends with it.
pub struct Keyring(TempDir);

impl Keyring {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir().unwrap())
    }

    /// Makes a signing key, and gives its fingerprint.
    pub fn generate(&self, name: &str, algorithm: &str, passphrase: &str) -> String {
        self.gpg(&["--passphrase", passphrase, "--quick-generate-key", name, algorithm, "sign"]);
        let listing = self.gpg(&["--with-colons", "--list-keys", &format!("={name}")]).stdout;
        let fingerprint = listing.lines().find_map(|line| line.strip_prefix("fpr:"));
        fingerprint.unwrap().trim_matches(':').to_owned()
    }

    #[track_caller]
    pub fn gpg(&self, arguments: &[&str]) -> Output {
        let mut command = Command::new(gpg().unwrap());
        command.env("GNUPGHOME", self.0.path()).args(["--batch", "--pinentry-mode", "loopback"]);
        Output::of(command.args(arguments)).unwrap().ok().unwrap()
    }

    /// Has `cargo xtask dist` sign with this key.
    pub fn sign<'a>(&self, dist: &'a mut Command, key: &str) -> &'a mut Command {
        let usual = dist.get_envs().find(|(name, _)| *name == "PATH").and_then(|(_, path)| path);
        let usual = usual.map(Into::into).or(std::env::var_os("PATH")).unwrap();
        let gpg = gpg().unwrap().parent().map(PathBuf::from);
        let path = std::env::join_paths(std::env::split_paths(&usual).chain(gpg)).unwrap();
        dist.env("PATH", path).env("GNUPGHOME", self.0.path()).args(["--key", key])
    }
}

impl Drop for Keyring {
    fn drop(&mut self) {
        let mut gpgconf = Command::new(gpg().unwrap().with_file_name("gpgconf"));
        let _ = Output::of(gpgconf.env("GNUPGHOME", self.0.path()).args(["--kill", "gpg-agent"]));
    }
}
