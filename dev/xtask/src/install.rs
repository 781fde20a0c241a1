//! Installs iamready where the engines look with no settings, so no file of the user's is edited.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::dist::{Executable, Platform, release_binary};
use crate::names::{TERRAFORM_SOURCE, VERSION, provider_addresses};
use crate::workspace::read;

#[derive(clap::Args)]
pub struct Arguments {
    /// Install this executable [default: build one]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// The folder for the `iamready` command [default: Cargo's bin folder]
    #[arg(long, value_name = "DIR")]
    bin_dir: Option<PathBuf>,
    /// Remove this version instead
    #[arg(long, conflicts_with = "binary")]
    uninstall: bool,
}

/// A copy of the executable, and the folder above it that is not ours alone.
struct Place {
    user: &'static str,
    base: PathBuf,
    file: PathBuf,
}

pub fn run(Arguments { binary, bin_dir, uninstall }: Arguments) -> Result<()> {
    let home = std::env::home_dir().context("cannot find your home folder; set HOME")?;
    let cargo_bin = || variable("CARGO_HOME").unwrap_or_else(|| home.join(".cargo")).join("bin");
    let bin = std::path::absolute(bin_dir.unwrap_or_else(cargo_bin))?;
    let places = places(&home, &bin);
    if uninstall {
        return places.iter().try_for_each(Place::remove);
    }

    let executable = Executable::read(&binary.map_or_else(release_binary, Ok)?)?;
    ensure!(
        executable.platform == Platform::host(),
        "{} is for {}, and this machine is {}",
        executable.path.display(),
        executable.platform,
        Platform::host()
    );
    for place in &places {
        executable.write(&place.file)?;
        println!("Installed for {}: {}", place.user, place.file.display());
    }
    println!("\nIn `required_providers`, write: iamready = {{ source = \"{TERRAFORM_SOURCE}\" }}");
    if !std::env::split_paths(&variable("PATH").unwrap_or_default()).any(|folder| folder == bin) {
        eprintln!("\nTo run `iamready`, add {} to PATH.", bin.display());
    }
    warn_of_explicit_installation(&home);
    Ok(())
}

fn places(home: &Path, bin: &Path) -> Vec<Place> {
    let platform = Platform::host();
    let place = |user, base: &Path, file: String| Place {
        user,
        base: base.to_owned(),
        file: base.join(file),
    };
    let terraform = provider_addresses().into_iter().map(|address| {
        let file =
            format!("{address}/{VERSION}/{}/{}", platform.key(), platform.terraform_program());
        place("Terraform and OpenTofu", &mirror(home), file)
    });
    let usual = || account_home().as_deref().unwrap_or(home).join(".pulumi");
    let pulumi = variable("PULUMI_HOME").unwrap_or_else(usual).join("plugins");
    let plugin = format!("resource-iamready-v{VERSION}/{}", platform.pulumi_program());
    let cli = place("the command line", bin, platform.program("iamready"));
    terraform.chain([place("Pulumi", &pulumi, plugin), cli]).collect()
}

/// The home folder in the user database. Pulumi takes that one, even where `HOME` names another,
/// as it does in many CI containers.
fn account_home() -> Option<PathBuf> {
    let name = cfg!(unix).then(|| read(Command::new("id").arg("-un")).ok())??;
    let name = name.trim();
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let script = is_plain.then(|| format!("printf %s ~{name}"))?;
    let home = PathBuf::from(read(Command::new("sh").args(["-c", &script])).ok()?);
    home.is_absolute().then_some(home)
}

/// A local mirror that both engines imply. `~/.terraform.d/plugins` is another, but creating
/// that would make OpenTofu stop reading its settings and credentials from `XDG_CONFIG_HOME`.
fn mirror(home: &Path) -> PathBuf {
    let data = if cfg!(windows) {
        app_data(home).join("HashiCorp/Terraform")
    } else if cfg!(target_os = "macos") {
        home.join("Library/Application Support/io.terraform")
    } else {
        let data = variable("XDG_DATA_HOME").filter(|folder| folder.is_absolute());
        data.unwrap_or_else(|| home.join(".local/share")).join("terraform")
    };
    data.join("plugins")
}

/// A `provider_installation` block switches the implied mirrors off.
fn warn_of_explicit_installation(home: &Path) {
    let usual = [
        home.join(".terraformrc"),
        home.join(".tofurc"),
        variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("opentofu/tofurc"),
        app_data(home).join("terraform.rc"),
        app_data(home).join("tofu.rc"),
    ];
    let has_block = |file: &&PathBuf| {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        text.lines().any(|line| line.trim_start().starts_with("provider_installation"))
    };
    let files = variable("TF_CLI_CONFIG_FILE").map_or(usual.into(), |file| vec![file]);
    for file in files.iter().filter(has_block) {
        let (path, addresses) = (mirror(home), provider_addresses());
        eprintln!(
            "\n{} has a `provider_installation` block, so `init` looks only where that says. \
             Add this to the block, and `exclude = {addresses:?}` to any `direct` block in it:\n\n  \
             filesystem_mirror {{\n    path    = {path:?}\n    include = {addresses:?}\n  }}",
            file.display()
        );
    }
}

impl Place {
    /// The folders go too: an engine takes an empty one for a broken plugin.
    fn remove(&self) -> Result<()> {
        if !self.file.exists() {
            println!("Not installed for {}: {}", self.user, self.file.display());
            return Ok(());
        }
        std::fs::remove_file(&self.file)
            .with_context(|| format!("cannot remove {}", self.file.display()))?;
        println!("Removed for {}: {}", self.user, self.file.display());
        for folder in self.file.ancestors().skip(1).take_while(|folder| *folder != self.base) {
            // Only an empty folder can be removed, so other versions stay.
            if std::fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
    }
}

fn app_data(home: &Path) -> PathBuf {
    variable("APPDATA").unwrap_or_else(|| home.join("AppData/Roaming"))
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_account_home_is_the_one_in_the_user_database() {
        let user = rustix::process::getuid().as_raw().to_string();
        let entry = read(Command::new("getent").args(["passwd", &user])).unwrap();
        assert_eq!(account_home(), entry.split(':').nth(5).map(PathBuf::from));
    }
}
