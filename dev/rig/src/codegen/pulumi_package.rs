//! What Pulumi's schema says of the package itself: its name, where it is, and each SDK's settings.

use serde_json::{Map, Value, json};
use xtask::names::{REPOSITORY, VERSION, plugin_download_url};

pub fn metadata() -> Map<String, Value> {
    let metadata = json!({
        "name": "iamready",
        "displayName": "iamready",
        "version": VERSION,
        "description": "Waits until an AWS IAM role and its policies are usable.",
        "keywords": ["pulumi", "aws", "iam", "category/utility", "kind/native"],
        "license": "Apache-2.0",
        "repository": REPOSITORY,
        "pluginDownloadURL": plugin_download_url(),
        "language": languages(),
    });
    metadata.as_object().cloned().unwrap_or_default()
}

/// No SDK is in a registry: each is generated, and used by its path. The Go and Java names follow
/// the repository's host, and the others are the ones that `pulumi package add` gives by default.
fn languages() -> Value {
    let repository = REPOSITORY.trim_start_matches("https://");
    let mut parts = repository.split('/');
    let (host, owner) = (parts.next().unwrap_or_default(), parts.next());
    let java_package = host.rsplit('.').chain(owner).collect::<Vec<_>>().join(".");
    json!({
        "csharp": {"respectSchemaVersion": true, "packageReferences": {"Pulumi": "3.*"}},
        "go": {"respectSchemaVersion": true, "importBasePath": format!("{repository}/sdk/go/iamready")},
        "java": {
            "basePackage": java_package.replace('-', "_"),
            "buildFiles": "gradle",
            "dependencies": {
                "com.google.code.findbugs:jsr305": "3.0.2",
                "com.google.code.gson:gson": "2.8.9",
                "com.pulumi:pulumi": "1.0.0",
            },
        },
        "nodejs": {"respectSchemaVersion": true},
        "python": {"respectSchemaVersion": true, "pyproject": {"enabled": true}},
    })
}
