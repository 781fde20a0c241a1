//! Gives the project to an owner on GitHub: every name in `names.rs`, and then all that holds one.

use anyhow::{Context, Result, ensure};

use crate::names::identifier;
use crate::workspace::{self, rig, root, write};

const NAMES: &str = "dev/xtask/src/names.rs";

#[derive(clap::Args)]
pub struct Arguments {
    /// The GitHub user or organisation that has the repository terraform-provider-iamready
    owner: String,
}

pub fn run(Arguments { owner }: Arguments) -> Result<()> {
    let names = names_for(&owner)?;
    let path = root().join(NAMES);
    let mut text =
        std::fs::read_to_string(&path).with_context(|| format!("cannot read {NAMES}"))?;
    for (constant, value) in &names {
        let start = format!("pub const {constant}: &str =");
        let parts = text.split_once(&start);
        let parts = parts.and_then(|(before, rest)| Some((before, rest.split_once(';')?.1)));
        let (before, after) = parts.with_context(|| format!("{NAMES} does not set {constant}"))?;
        text = format!("{before}{start} {value:?};{after}");
    }
    write(&path, text)?;
    for (constant, value) in &names {
        println!("{constant} = {value}");
    }
    eprintln!("Building the generator with these names. A first build takes some minutes.");
    workspace::run(workspace::cargo().args(["fmt", "--package", "xtask"]))?;
    workspace::run(rig()?.arg("codegen"))
}

fn names_for(owner: &str) -> Result<[(&'static str, String); 6]> {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric());
    ensure!(
        owner.len() <= 39 && owner.split('-').all(is_word),
        "{owner:?} is not a name on GitHub: give only the user or organisation, which has up to \
         39 letters, digits and single hyphens"
    );
    let lower = owner.to_lowercase();
    let capitalised = owner.split('-').map(|word| word[..1].to_uppercase() + &word[1..]);
    Ok([
        ("TERRAFORM_SOURCE", format!("{lower}/iamready")),
        ("REPOSITORY", format!("https://github.com/{owner}/terraform-provider-iamready")),
        ("PUBLISHER", owner.to_owned()),
        ("NPM_PACKAGE", format!("@{lower}/iamready")),
        ("PYTHON_PACKAGE", format!("pulumi_{}_iamready", lower.replace('-', "_"))),
        ("DOTNET_NAMESPACE", identifier(&capitalised.collect::<String>())),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_is_one_that_its_language_can_spell() {
        let expected = [
            "3d-works/iamready",
            "https://github.com/3d-Works/terraform-provider-iamready",
            "3d-Works",
            "@3d-works/iamready",
            "pulumi_3d_works_iamready",
            "_3dWorks",
        ];
        assert_eq!(names_for("3d-Works").unwrap().map(|(_, value)| value), expected);
    }

    #[test]
    fn what_github_would_not_take_as_an_owner_is_refused() {
        for owner in ["", "a/b", "-a", "a--b", "a\"b", "é", &"a".repeat(40)] {
            assert!(names_for(owner).unwrap_err().to_string().contains("is not a name on GitHub"));
        }
    }
}
