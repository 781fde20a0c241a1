//! The provider's settings as Pulumi has them: Terraform's, and one for `ReadyRole`.

use prost_types::Struct;

use super::codec;
use crate::resource::{self, Attribute, Inputs, Kind};

pub const INHERIT: Attribute = Attribute::new(
    "inherit_aws_settings",
    Kind::Bool,
    "Whether a `ReadyRole` that is given this provider still takes the AWS provider's settings. This provider's own settings win over those. Defaults to `false`.",
);

pub const SETTINGS: &[Attribute] = &{
    let mut table = [INHERIT; resource::SETTINGS.len() + 1];
    table.split_at_mut(resource::SETTINGS.len()).0.copy_from_slice(resource::SETTINGS);
    table
};

/// The settings, and the keys that are ignored. Engines add keys of their own, so only a slip for
/// one of ours is refused: to ignore `assumeRole` would be to check as another identity.
pub fn read(config: &Struct) -> (Inputs, Vec<String>) {
    let mut inputs = codec::decode(SETTINGS, config);
    let plain = |name: &str| name.replace('_', "").to_lowercase();
    let is_near = |key: &str, ours: &Attribute| {
        strsim::damerau_levenshtein(&plain(key), &plain(&codec::name(ours.name))) <= 2
    };
    let strays =
        inputs.strays.drain(..).filter(|key| key != "version" && key != "pluginDownloadURL");
    let (slips, ignored) =
        strays.partition(|key| key.contains('.') || SETTINGS.iter().any(|ours| is_near(key, ours)));
    (Inputs { strays: slips, ..inputs }, ignored)
}
