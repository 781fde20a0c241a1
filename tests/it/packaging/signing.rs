//! Which keys `cargo xtask dist` signs with, and what it then writes.

use std::fs;

use rig::engine::Output;
use serde_json::{Value, json};
use xtask::names::{VERSION, provider_path};

use super::fixtures::*;
use crate::support::assert_fails;

#[test]
#[ignore = "slow: runs with --full"]
fn a_key_with_a_passphrase_gives_binary_signatures_and_a_registry() {
    let ((_server, sandbox), keyring) = (empty_machine(), Keyring::new());
    let key = keyring.generate("release", "rsa2048", "made-up");
    let versions = format!("work/dist/site/v1/providers/{}/versions", provider_path());
    let earlier = json!({"version": "0.0.1", "protocols": ["6.0"], "platforms": []});
    let versions = sandbox.write(&versions, json!({"versions": [earlier]}).to_string()).unwrap();
    let sign = |passphrase: &str| {
        let mut dist = dist(&sandbox, [stand_in(LINUX)]);
        dist.arg("--passphrase-file").arg(sandbox.write("passphrase", passphrase).unwrap());
        Output::of(keyring.sign(&mut dist, &key)).unwrap()
    };
    assert_fails(&sign("wrong"), 1, "cannot sign with the key");
    sign("made-up").ok().unwrap();
    sign("made-up").ok().unwrap();

    let lists = [
        format!("terraform-provider-iamready_{VERSION}_SHA256SUMS"),
        format!("iamready-v{VERSION}-checksums.txt"),
    ];
    let release = sandbox.path(&format!("work/dist/v{VERSION}"));
    for list in lists.map(|name| release.join(name).display().to_string()) {
        let signature = format!("{list}.sig");
        keyring.gpg(&["--verify", &signature, &list]);
        assert!(!fs::read(signature).unwrap().starts_with(b"-----"));
    }
    let listed: Value = serde_json::from_slice(&fs::read(versions).unwrap()).unwrap();
    let platforms = json!([{"os": "linux", "arch": "amd64"}]);
    let current = json!({"version": VERSION, "protocols": ["6.0"], "platforms": platforms});
    assert_eq!(listed, json!({"versions": [earlier, current]}));

    Output::of(&mut dist(&sandbox, [stand_in(LINUX)])).unwrap().ok().unwrap();
    assert!(!listing(&release).iter().any(|name| name.ends_with(".sig")));
}

#[test]
#[ignore = "slow: runs with --full"]
fn a_key_that_the_registry_would_refuse_or_that_is_not_one_key_is_refused() {
    let ((_server, sandbox), keyring) = (empty_machine(), Keyring::new());
    let curve = keyring.generate("release one", "ed25519", "");
    let curve_subkey = keyring.generate("release two", "rsa2048", "");
    keyring.gpg(&["--passphrase", "", "--quick-add-key", &curve_subkey, "ed25519", "sign"]);
    for (key, message) in [
        (curve.as_str(), "is neither RSA nor DSA"),
        (&curve_subkey, "is neither RSA nor DSA"),
        ("release", "matches 2 secret keys"),
        ("absent", "has no secret key `absent`"),
    ] {
        let output = Output::of(keyring.sign(&mut dist(&sandbox, [stand_in(LINUX)]), key));
        assert_fails(&output.unwrap(), 1, message);
        assert!(!sandbox.path("work/dist").exists());
    }
}
