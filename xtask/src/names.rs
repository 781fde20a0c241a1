//! Where iamready is published. This is the one place to change; then run `cargo xtask codegen`.
//!
//! Nobody owns a public namespace for it yet, and whoever claimed one would run with our users'
//! credentials. So both names are on `.invalid`, which can never resolve.

/// The provider's source address in `required_providers`.
pub const TERRAFORM_SOURCE: &str = "local.invalid/iamready/iamready";

/// The repository. Its releases hold the Pulumi plugin's archives.
pub const REPOSITORY: &str = "https://local.invalid/iamready/terraform-provider-iamready";

pub const VERSION: &str = iamready::VERSION;

/// Pulumi substitutes `${VERSION}` and appends the archive's name.
pub fn plugin_download_url() -> String {
    format!("{REPOSITORY}/releases/download/v${{VERSION}}")
}
