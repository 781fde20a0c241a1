//! Where iamready is published. `cargo xtask rename` sets these names; after changing one by hand,
//! run `cargo xtask codegen`.
//!
//! A name that nobody owns could be claimed by someone who would then run with our users'
//! credentials. So a clone with no owner has addresses on `.invalid`, which can never resolve.

/// The provider's source address in `required_providers`.
pub const TERRAFORM_SOURCE: &str = "local.invalid/iamready/iamready";

/// The repository. Its releases hold the Pulumi plugin's archives.
pub const REPOSITORY: &str = "https://local.invalid/iamready/terraform-provider-iamready";

/// The publisher in Pulumi's registry, and the author of the .NET package.
pub const PUBLISHER: &str = "iamready";

pub const NPM_PACKAGE: &str = "@pulumi/iamready";

pub const PYTHON_PACKAGE: &str = "pulumi_iamready";

/// The .NET package is `Iamready` under this namespace.
pub const DOTNET_NAMESPACE: &str = "Pulumi";

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Where Pulumi gets the plugin. Its registry refuses `${VERSION}`, which Pulumi itself fills in,
/// so that form is only for hosts other than GitHub.
pub fn plugin_download_url() -> String {
    match REPOSITORY.strip_prefix("https://github.com/") {
        Some(repository) => format!("github://api.github.com/{repository}"),
        None => format!("{REPOSITORY}/releases/download/v${{VERSION}}"),
    }
}

/// What the Go SDK's import path starts with.
pub fn go_repository() -> &'static str {
    REPOSITORY.trim_start_matches("https://")
}

/// The repository's host, reversed, and its owner. The Java SDK is `iamready` under this package.
pub fn java_base_package() -> String {
    let mut parts = go_repository().split('/');
    let (host, owner) = (parts.next().unwrap_or_default(), parts.next());
    let parts = host.rsplit('.').chain(owner).map(identifier);
    parts.collect::<Vec<_>>().join(".").to_lowercase()
}

/// A host's label or an owner, as Java and C# can spell it.
pub fn identifier(name: &str) -> String {
    let prefix = if name.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
    format!("{prefix}{}", name.replace('-', "_"))
}

/// Each `HOST/NAMESPACE/TYPE` that [`TERRAFORM_SOURCE`] stands for. With no host it stands for
/// two, as each engine supplies its own registry's.
pub fn provider_addresses() -> Vec<String> {
    if TERRAFORM_SOURCE == provider_path() {
        let hosts = ["registry.terraform.io", "registry.opentofu.org"];
        hosts.map(|host| format!("{host}/{TERRAFORM_SOURCE}")).into()
    } else {
        vec![TERRAFORM_SOURCE.to_owned()]
    }
}

/// The `NAMESPACE/TYPE` of [`TERRAFORM_SOURCE`].
pub fn provider_path() -> &'static str {
    let mut slashes = TERRAFORM_SOURCE.rmatch_indices('/');
    slashes.nth(1).map_or(TERRAFORM_SOURCE, |(at, _)| &TERRAFORM_SOURCE[at + 1..])
}
