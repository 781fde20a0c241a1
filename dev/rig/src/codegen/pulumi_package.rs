//! What Pulumi's schema says of the package itself: its name, where it is, and each SDK's settings.

use serde_json::{Map, Value, json};
use xtask::names::{
    DOTNET_NAMESPACE, NPM_PACKAGE, PUBLISHER, PYTHON_PACKAGE, REPOSITORY, VERSION, go_repository,
    java_base_package, plugin_download_url,
};

pub fn metadata() -> Map<String, Value> {
    let metadata = json!({
        "name": "iamready",
        "displayName": "iamready",
        "version": VERSION,
        "description": "Waits until an AWS IAM role and its policies are usable.",
        "keywords": ["pulumi", "aws", "iam", "category/utility", "kind/native"],
        "license": "Apache-2.0",
        "publisher": PUBLISHER,
        "repository": REPOSITORY,
        "pluginDownloadURL": plugin_download_url(),
        "language": languages(),
    });
    metadata.as_object().cloned().unwrap_or_default()
}

fn languages() -> Value {
    json!({
        "csharp": {
            "respectSchemaVersion": true,
            "rootNamespace": DOTNET_NAMESPACE,
            "packageReferences": {"Pulumi": "3.*"},
        },
        "go": {
            "respectSchemaVersion": true,
            "importBasePath": format!("{}/sdk/go/iamready", go_repository()),
        },
        "java": {
            "basePackage": java_base_package(),
            "buildFiles": "gradle",
            "dependencies": {
                "com.google.code.findbugs:jsr305": "3.0.2",
                "com.google.code.gson:gson": "2.8.9",
                "com.pulumi:pulumi": "1.0.0",
            },
        },
        "nodejs": {"respectSchemaVersion": true, "packageName": NPM_PACKAGE},
        "python": {
            "respectSchemaVersion": true,
            "packageName": PYTHON_PACKAGE,
            "pyproject": {"enabled": true},
        },
    })
}
