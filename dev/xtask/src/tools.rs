//! The pinned programs that tests need, installed on first use into a cache outside the clone.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::workspace::{on_path, read, root, run};

/// `IAMREADY_CACHE`, or `iamready` in the user's cache folder.
pub fn cache() -> Result<PathBuf> {
    let variable =
        |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user_cache =
        variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    variable("IAMREADY_CACHE")
        .or(user_cache.map(|folder| folder.join("iamready")))
        .context("set IAMREADY_CACHE to a folder for tools")
}

/// The folder that `install` fills, once for each value of `pins`, however many processes ask.
pub fn cached(
    name: &str,
    pins: &[u8],
    install: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let tools = cache()?.join("tools");
    let folder = tools.join(format!("{name}-{}", hex::encode(&Sha256::digest(pins)[..6])));
    let done = folder.join(".installed");
    if !done.exists() {
        fs::create_dir_all(&tools)?;
        let lock = File::create(tools.join(format!("{name}.lock")))?;
        lock.lock()?;
        if !done.exists() {
            eprintln!("Installing {name} into {}", folder.display());
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            install(&folder).with_context(|| format!("cannot install {name}"))?;
            fs::write(done, "")?;
        }
    }
    Ok(folder)
}

/// A prefix that holds these conda-forge packages.
pub fn conda(name: &str, packages: &[&str]) -> Result<PathBuf> {
    cached(name, packages.join(" ").as_bytes(), |prefix| conda_create(prefix, packages))
}

fn conda_create(prefix: &Path, packages: &[&str]) -> Result<()> {
    let client = ["micromamba", "mamba", "conda"].into_iter().find_map(on_path);
    let client = client.context("no conda client is on PATH: install micromamba, mamba or conda, which is used to fetch pinned tools from conda-forge")?;
    run(Command::new(client)
        .args([
            "create",
            "--yes",
            "--quiet",
            "--override-channels",
            "--channel",
            "conda-forge",
            "--prefix",
        ])
        .arg(prefix)
        .args(packages))
}

pub fn terraform() -> Result<PathBuf> {
    Ok(conda("terraform", &["terraform=1.15.5"])?.join("bin/terraform"))
}

pub fn tofu() -> Result<PathBuf> {
    Ok(conda("opentofu", &["opentofu=1.11.5"])?.join("bin/tofu"))
}

/// The executable of HashiCorp's `aws` provider. It is 1.3 GB: link to it, never copy it.
pub fn aws_provider() -> Result<PathBuf> {
    provider("aws", "6.46.0")
}

pub fn time_provider() -> Result<PathBuf> {
    provider("time", "0.14.0")
}

fn provider(name: &str, version: &str) -> Result<PathBuf> {
    let package = format!("terraform-provider-{name}");
    let prefix = conda(&package, &[&format!("{package}={version}")])?;
    let mut files = crate::workspace::files(&prefix.join("plugins"))?.into_iter();
    files
        .find(|file| {
            file.file_name().is_some_and(|file| file.to_string_lossy().starts_with(&package))
        })
        .context("the package holds no provider")
}

/// The `bin` folder of the oldest supported Pulumi, with its Python host and SDK, moto (for its
/// copy of AWS's managed policies, and botocore) and the Python linters.
pub fn python() -> Result<PathBuf> {
    // Despite its name, `pulumi-sdk-python` is only the host.
    let packages = [
        "python=3.12",
        "pulumi-core=3.125.0",
        "pulumi-sdk-python=3.125.0",
        "pip",
        "moto=5.1.22",
        "ruff=0.16.9",
        "mypy=1.20.0",
    ];
    let prefix = cached("python", packages.join(" ").as_bytes(), |prefix| {
        conda_create(prefix, &packages)?;
        run(Command::new(prefix.join("bin/python")).args([
            "-m",
            "pip",
            "install",
            "--quiet",
            "--root-user-action=ignore",
            "pulumi==3.125.0",
        ]))
    });
    Ok(prefix?.join("bin"))
}

/// The folder of the newest Pulumi CLI.
pub fn current_pulumi() -> Result<PathBuf> {
    go_tool(
        "pulumi",
        "github.com/pulumi/pulumi/pkg/v3",
        "github.com/pulumi/pulumi/sdk/v3/go/common/version.Version",
    )
}

/// The folder of Pulumi's YAML host. It has its own module, as it needs an older Pulumi to compile.
pub fn yaml_host() -> Result<PathBuf> {
    go_tool(
        "pulumi-yaml",
        "github.com/pulumi/pulumi-yaml",
        "github.com/pulumi/pulumi-yaml/pkg/version.Version",
    )
}

/// Builds the tool that `dev/tools/<name>/go.mod` pins, and stamps `symbol` with `module`'s version.
fn go_tool(name: &str, module: &str, symbol: &str) -> Result<PathBuf> {
    let source = root().join("dev/tools").join(name);
    cached(name, &fs::read(source.join("go.mod"))?, |folder| {
        let go = on_path("go").context("Go is not on PATH; the current Pulumi is built with it")?;
        let version = read(Command::new(&go).current_dir(&source).args([
            "list",
            "-m",
            "-f",
            "{{.Version}}",
            module,
        ]))?;
        fs::create_dir_all(folder)?;
        let flags = format!("-s -w -X {symbol}={}", version.trim());
        run(Command::new(&go)
            .current_dir(&source)
            .env("CGO_ENABLED", "0")
            .args(["build", "-trimpath", "-ldflags", &flags, "-o"])
            .arg(folder)
            .arg("tool"))
    })
}

/// A real forward proxy: the one on `PATH`, or else Debian's, which takes root to install.
pub fn tinyproxy() -> Result<PathBuf> {
    static INSTALLING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = INSTALLING.lock();
    if on_path("tinyproxy").is_none() {
        let apt = || Command::new("apt-get");
        let installed = run(apt().args(["update", "-qq"])).and_then(|()| {
            run(apt().args(["install", "-y", "-qq", "--no-install-recommends", "tinyproxy-bin"]))
        });
        installed.context("install tinyproxy with this system's package manager")?;
    }
    on_path("tinyproxy").context("tinyproxy is not on PATH")
}
