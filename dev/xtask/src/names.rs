//! Where iamready is published. This is the one place to change; then run `cargo xtask codegen`.
//!
//! Nobody owns a public namespace for it yet, and whoever claimed one would run with our users'
//! credentials. So both names are on `.invalid`, which can never resolve.

/// The provider's source address in `required_providers`.
pub const TERRAFORM_SOURCE: &str = "local.invalid/iamready/iamready";

/// The repository. Its releases hold the Pulumi plugin's archives.
pub const REPOSITORY: &str = "https://local.invalid/iamready/terraform-provider-iamready";

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Pulumi substitutes `${VERSION}` and appends the archive's name.
pub fn plugin_download_url() -> String {
    format!("{REPOSITORY}/releases/download/v${{VERSION}}")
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
