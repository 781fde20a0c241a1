//! The files of one release, under the names that the registries and engines look for.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::archive::{Entry, tar_gz, zip};
use super::notices::Notices;
use super::{Executable, Key, Platform};
use crate::names::VERSION;
use crate::workspace::root;

/// The Terraform plugin protocol. A registry assumes 5.0 unless the manifest says otherwise.
pub const PROTOCOLS: [&str; 1] = ["6.0"];

pub struct Assets {
    pub archives: Vec<Archives>,
    manifest: Asset,
    /// Of the Terraform zips and the manifest alone, as that is what the registry expects.
    pub terraform_sums: Sums,
    other_sums: Sums,
}

/// One platform's.
pub struct Archives {
    pub platform: Platform,
    pub terraform: Asset,
    pub pulumi: Asset,
    cli: Asset,
}

pub struct Sums {
    pub list: Asset,
    pub signature: Option<Asset>,
}

pub struct Asset {
    pub name: String,
    pub bytes: Vec<u8>,
    pub sha256: String,
}

impl Assets {
    pub fn make(
        executables: &[Executable],
        notices: &Notices,
        key: Option<&Key>,
        compression: u8,
    ) -> Result<Self> {
        let license = std::fs::read(root().join("LICENSE")).context("cannot read LICENSE")?;
        let mut texts = notices.clone();
        texts.insert("LICENSE".to_owned(), license);
        let archives = executables.iter().map(|each| Archives::make(each, &texts, compression));
        let archives: Vec<_> = archives.collect::<Result<_>>()?;
        let [manifest_name, terraform_sums, other_sums] = shared_names();
        let manifest = json!({"version": 1, "metadata": {"protocol_versions": PROTOCOLS}});
        let manifest = Asset::new(manifest_name, format!("{manifest:#}\n").into());
        let for_terraform = archives.iter().map(|each| &each.terraform).chain([&manifest]);
        let others = archives.iter().flat_map(|each| [&each.cli, &each.pulumi]);
        Ok(Self {
            terraform_sums: Sums::make(terraform_sums, for_terraform, key)?,
            other_sums: Sums::make(other_sums, others, key)?,
            archives,
            manifest,
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &Asset> {
        let archives =
            self.archives.iter().flat_map(|each| [&each.terraform, &each.pulumi, &each.cli]);
        let sums = self.terraform_sums.files().chain(self.other_sums.files());
        archives.chain([&self.manifest]).chain(sums)
    }

    /// Removes what an earlier run may have left, such as a signature of other bytes, and no more.
    pub fn remove_from(folder: &Path) -> Result<()> {
        let signatures = shared_names().map(|name| signature_name(&name));
        let names = Platform::all().flat_map(archive_names).chain(shared_names()).chain(signatures);
        for path in names.map(|name| folder.join(name)).filter(|path| path.exists()) {
            std::fs::remove_file(&path)
                .with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(())
    }
}

/// The manifest, and the two lists of checksums.
fn shared_names() -> [String; 3] {
    [
        format!("terraform-provider-iamready_{VERSION}_manifest.json"),
        format!("terraform-provider-iamready_{VERSION}_SHA256SUMS"),
        format!("iamready-v{VERSION}-checksums.txt"),
    ]
}

/// For Terraform, Pulumi and the command line.
fn archive_names(platform: Platform) -> [String; 3] {
    let extension = if platform.os == "windows" { "zip" } else { "tar.gz" };
    [
        format!("terraform-provider-iamready_{VERSION}_{}.zip", platform.key()),
        format!("pulumi-resource-iamready-v{VERSION}-{platform}.tar.gz"),
        format!("iamready-v{VERSION}-{platform}.{extension}"),
    ]
}

fn signature_name(name: &str) -> String {
    format!("{name}.sig")
}

impl Archives {
    fn make(executable: &Executable, texts: &Notices, compression: u8) -> Result<Self> {
        let pack = |name: String, program: String| -> Result<Asset> {
            let program = Entry { name: program, mode: 0o755, bytes: &executable.bytes };
            let texts =
                texts.iter().map(|(name, bytes)| Entry { name: name.clone(), mode: 0o644, bytes });
            let entries: Vec<_> = [program].into_iter().chain(texts).collect();
            let format = if name.ends_with(".zip") { zip } else { tar_gz };
            Ok(Asset::new(name, format(&entries, compression)?))
        };
        let platform = executable.platform;
        let [terraform, pulumi, cli] = archive_names(platform);
        Ok(Self {
            platform,
            terraform: pack(terraform, platform.terraform_program())?,
            pulumi: pack(pulumi, platform.pulumi_program())?,
            cli: pack(cli, platform.program("iamready"))?,
        })
    }
}

impl Sums {
    fn make<'a>(
        name: String,
        assets: impl Iterator<Item = &'a Asset>,
        key: Option<&Key>,
    ) -> Result<Self> {
        let lines = assets.map(|asset| format!("{}  {}\n", asset.sha256, asset.name));
        let list = Asset::new(name, lines.collect::<String>().into());
        let signature = key.map(|key| key.sign(&list.bytes)).transpose()?;
        let signature = signature.map(|bytes| Asset::new(signature_name(&list.name), bytes));
        Ok(Self { list, signature })
    }

    pub fn files(&self) -> impl Iterator<Item = &Asset> {
        [&self.list].into_iter().chain(&self.signature)
    }
}

impl Asset {
    fn new(name: String, bytes: Vec<u8>) -> Self {
        Self { name, sha256: hex::encode(Sha256::digest(&bytes)), bytes }
    }
}
