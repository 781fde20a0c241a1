//! Signs with a key from the user's GPG keyring, if it is one that the Terraform registry accepts.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::tools;
use crate::workspace::{on_path, read, run};

/// OpenPGP's numbers for RSA, signing-only RSA and DSA.
const ACCEPTED_ALGORITHMS: [&str; 3] = ["1", "3", "17"];

// Fields of a record in `gpg --with-colons`.
const VALIDITY: usize = 1;
const ALGORITHM: usize = 3;
const KEY_ID: usize = 4;
const CAPABILITIES: usize = 11;

pub struct Key {
    pub id: String,
    /// The public key, armoured.
    pub public: String,
    passphrase_file: Option<PathBuf>,
}

impl Key {
    /// The engines accept any type of key, so a wrong one would otherwise show only on publishing.
    pub fn find(name: &str, passphrase_file: Option<PathBuf>) -> Result<Self> {
        let listing = read(batch()?.args(["--with-colons", "--list-secret-keys", "--", name]))
            .with_context(|| format!("the GPG keyring has no secret key `{name}`"))?;
        let records: Vec<Vec<&str>> = listing
            .lines()
            .map(|line| line.split(':').collect::<Vec<_>>())
            .filter(|record| record.len() > CAPABILITIES)
            .collect();
        let primaries: Vec<_> = records.iter().filter(|record| record[0] == "sec").collect();
        let [primary] = primaries[..] else {
            bail!("`{name}` matches {} secret keys; give one key's fingerprint", primaries.len());
        };
        // GPG prefers a signing subkey that is neither expired nor revoked.
        let signing_subkeys = records.iter().filter(|record| {
            record[0] == "ssb"
                && record[CAPABILITIES].contains('s')
                && !["e", "r"].contains(&record[VALIDITY])
        });
        for record in signing_subkeys.chain([primary]) {
            ensure!(
                ACCEPTED_ALGORITHMS.contains(&record[ALGORITHM]),
                "the key {} is neither RSA nor DSA, so the Terraform registry would refuse it; make one with `gpg --quick-generate-key NAME rsa4096 sign`",
                record[KEY_ID]
            );
        }
        let id = primary[KEY_ID].to_owned();
        let public = read(batch()?.args(["--armor", "--export", &id]))?;
        let key = Self { id, public, passphrase_file };
        // An expired key or a wrong passphrase should not wait for a long build to show.
        key.sign(b"")?;
        Ok(key)
    }

    /// A detached signature. It is binary, as the engines refuse an armoured one.
    pub fn sign(&self, bytes: &[u8]) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let (message, signature) = (folder.path().join("message"), folder.path().join("signature"));
        std::fs::write(&message, bytes)?;
        let mut gpg = batch()?;
        if let Some(file) = &self.passphrase_file {
            gpg.args(["--pinentry-mode", "loopback", "--passphrase-file"]).arg(file);
        }
        gpg.args(["--no-armor", "--local-user", &self.id, "--output"]).arg(&signature);
        run(gpg.arg("--detach-sign").arg(message))
            .with_context(|| format!("cannot sign with the key {}", self.id))?;
        Ok(std::fs::read(signature)?)
    }
}

/// The user's own GPG, which knows their agent and any smart card, or else a pinned one.
pub fn gpg() -> Result<PathBuf> {
    match on_path("gpg") {
        Some(gpg) => Ok(gpg),
        None => Ok(tools::conda("gnupg", &["gnupg=2.5.18"])?.join("bin/gpg")),
    }
}

fn batch() -> Result<Command> {
    let mut command = Command::new(gpg()?);
    command.args(["--batch", "--quiet"]);
    Ok(command)
}
