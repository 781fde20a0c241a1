//! Turns executables into everything that a release publishes.

mod archive;
mod assets;
mod build;
mod executable;
mod notices;
mod sdks;
mod signing;
mod site;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::names::VERSION;
use crate::workspace::{root, write};
use assets::Assets;
pub use build::{release_arguments, release_binary};
pub use executable::{Executable, Platform};
use signing::Key;
pub use signing::gpg;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    part: Option<Part>,
    /// Package these executables, one for each platform [default: build this machine's]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    binary: Vec<PathBuf>,
    /// Sign with this RSA or DSA key from your GPG keyring. The private registry needs one
    #[arg(long, value_name = "FINGERPRINT")]
    key: Option<String>,
    /// Read the key's passphrase from this file, instead of asking
    #[arg(long, value_name = "FILE", requires = "key")]
    passphrase_file: Option<PathBuf>,
    /// Take the licence notices from this output of `dist notices` [default: generate them]
    #[arg(long, value_name = "DIR")]
    notices: Option<PathBuf>,
    /// Accept a Linux executable that needs shared libraries, and so does not start on Alpine
    #[arg(long)]
    allow_dynamic: bool,
    /// From 0, which is quickest, to 9, which is smallest
    #[arg(long, value_name = "LEVEL", default_value_t = 6, value_parser = clap::value_parser!(u8).range(..=9))]
    compression: u8,
    /// Where to write [default: dist]
    #[arg(long, value_name = "DIR", global = true)]
    out: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Part {
    /// Only build this machine's executable, into bin/, to be packaged elsewhere with --binary
    Binary,
    /// Only generate the licence notices, into notices/, to be packaged with --notices
    Notices,
    /// Only package the Pulumi SDKs, into sdks/
    Sdks {
        /// Package this language's SDK; repeat it for several [default: all]
        #[arg(long, value_parser = crate::sdk::LANGUAGES)]
        language: Vec<String>,
    },
}

pub fn run(arguments: Arguments) -> Result<()> {
    let out = std::path::absolute(arguments.out.clone().unwrap_or_else(|| root().join("dist")))?;
    match &arguments.part {
        None => package(&arguments, &out),
        Some(Part::Sdks { language }) => sdks::package(language, &out.join("sdks")),
        Some(Part::Notices) => notices::generate()?.iter().try_for_each(|(name, bytes)| {
            let path = out.join("notices").join(name);
            println!("{}", path.display());
            write(&path, bytes)
        }),
        Some(Part::Binary) => {
            let executable = Executable::read(&release_binary()?)?;
            executable.require_static()?;
            let platform = executable.platform;
            let path = out.join("bin").join(platform.program(&format!("iamready-{platform}")));
            executable.write(&path)?;
            println!("{}", path.display());
            Ok(())
        }
    }
}

/// Nothing is written until every input has been accepted and the signatures are made.
fn package(arguments: &Arguments, out: &Path) -> Result<()> {
    let key = arguments.key.as_ref();
    let key = key.map(|name| Key::find(name, arguments.passphrase_file.clone())).transpose()?;
    let executables = executables(arguments)?;
    let notices = arguments.notices.as_deref().map_or_else(notices::generate, notices::load)?;
    let assets = Assets::make(&executables, &notices, key.as_ref(), arguments.compression)?;

    let release = out.join(format!("v{VERSION}"));
    Assets::remove_from(&release)?;
    for asset in assets.all() {
        write(&release.join(&asset.name), &asset.bytes)?;
        println!("{}", release.join(&asset.name).display());
    }
    site::add(&out.join("site"), &assets, key.as_ref())?;
    println!("{}", out.join("site").display());
    if key.is_none() {
        eprintln!("With no --key nothing was signed, so the site is a mirror and not a registry.");
    }
    Ok(())
}

/// In order of platform, so that the order of the arguments changes no output.
fn executables(arguments: &Arguments) -> Result<Vec<Executable>> {
    let paths =
        if arguments.binary.is_empty() { &vec![release_binary()?] } else { &arguments.binary };
    let mut executables: Vec<_> =
        paths.iter().map(|path| Executable::read(path)).collect::<Result<_>>()?;
    if !arguments.allow_dynamic {
        executables.iter().try_for_each(Executable::require_static)?;
    }
    executables.sort_by_key(|executable| executable.platform);
    for pair in executables.windows(2) {
        ensure!(
            pair[0].platform != pair[1].platform,
            "{} and {} are both for {}; give one executable for each platform",
            pair[0].path.display(),
            pair[1].path.display(),
            pair[0].platform
        );
    }
    Ok(executables)
}
