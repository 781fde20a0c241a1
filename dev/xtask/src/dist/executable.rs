//! A built iamready. Its platform is read from the file, so that no archive can be mislabelled.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use object::read::elf::ProgramHeader;
use object::{Architecture, File, Object};

use crate::names::VERSION;

pub struct Executable {
    pub path: PathBuf,
    pub platform: Platform,
    pub bytes: Vec<u8>,
    /// It is for Linux, and asks for a dynamic loader.
    needs_loader: bool,
}

/// In Go's names, which both ecosystems use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Platform {
    pub os: &'static str,
    pub arch: &'static str,
}

impl Executable {
    /// Refuses a file that is not this version of iamready, for a supported platform.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
        let (platform, needs_loader) = inspect(&bytes).with_context(|| {
            format!("{name} is not an executable for Linux, macOS or Windows on amd64 or arm64")
        })?;
        // It may not run here to be asked, but it embeds schema.json.
        let holds = |text: &str| memchr::memmem::find(&bytes, text.as_bytes()).is_some();
        ensure!(
            holds("iamready:index:RoleReadiness") && holds(&format!(r#""version": "{VERSION}""#)),
            "{name} is not iamready {VERSION}; run `cargo xtask codegen`, and build it again from this commit"
        );
        Ok(Self { path: path.to_owned(), platform, bytes, needs_loader })
    }

    pub fn require_static(&self) -> Result<()> {
        ensure!(
            !self.needs_loader,
            "{} needs shared libraries, so it would not start on Alpine; install Rust's musl target and `musl-gcc`, unset RUSTFLAGS and build it again, or package it with --allow-dynamic",
            self.path.display()
        );
        Ok(())
    }

    /// Replaces the file in one step, so a failure or a running engine never sees half of it.
    pub fn write(&self, path: &Path) -> Result<()> {
        let replace = || -> Result<()> {
            let folder = path.parent().context("it has no folder")?;
            std::fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&self.bytes)?;
            #[cfg(unix)]
            file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
            file.persist(path)?;
            Ok(())
        };
        replace().with_context(|| format!("cannot write {}", path.display()))
    }
}

fn inspect(bytes: &[u8]) -> Result<(Platform, bool)> {
    let file = File::parse(bytes).map_err(anyhow::Error::msg)?;
    let arch = match file.architecture() {
        Architecture::X86_64 => "amd64",
        Architecture::Aarch64 => "arm64",
        other => bail!("its processor is {other:?}"),
    };
    let (os, needs_loader) = match &file {
        File::Elf64(elf) => {
            let mut segments = elf.elf_program_headers().iter();
            ("linux", segments.any(|each| each.p_type(elf.endian()) == object::elf::PT_INTERP))
        }
        File::MachO64(_) => ("darwin", false),
        File::Pe64(_) => ("windows", false),
        other => bail!("its format is {:?}", other.format()),
    };
    Ok((Platform { os, arch }, needs_loader))
}

impl Platform {
    pub fn all() -> impl Iterator<Item = Self> {
        let systems = ["darwin", "linux", "windows"].into_iter();
        systems.flat_map(|os| ["amd64", "arm64"].map(|arch| Self { os, arch }))
    }

    /// This machine's.
    pub fn host() -> Self {
        use std::env::consts::{ARCH, OS};
        let arch = match ARCH {
            "x86_64" => "amd64",
            "aarch64" => "arm64",
            other => other,
        };
        Self { os: if OS == "macos" { "darwin" } else { OS }, arch }
    }

    /// As Terraform spells it.
    pub fn key(self) -> String {
        format!("{}_{}", self.os, self.arch)
    }

    /// The file name of a program there.
    pub fn program(self, name: &str) -> String {
        format!("{name}{}", if self.os == "windows" { ".exe" } else { "" })
    }

    pub fn terraform_program(self) -> String {
        self.program(&format!("terraform-provider-iamready_v{VERSION}"))
    }

    pub fn pulumi_program(self) -> String {
        self.program("pulumi-resource-iamready")
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.os, self.arch)
    }
}
