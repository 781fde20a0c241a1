//! The flags of `iamready scan` and `iamready explain`. Their doc comments are their help.

use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Parser, ValueEnum};
use strum::{ParseError, VariantNames};

use crate::scan::fix::{Gates, ProviderAddress, Settings};
use crate::scan::{Baseline, Engine, Ignore, Options, Rule, Severity, exclusions, rules};

const AFTER_HELP: &str = "Examples:
  iamready scan infra/
  iamready scan --fix
  iamready scan --baseline iamready-baseline.json --fail-on warning
  pulumi preview --json --show-sames | iamready scan -

`iamready explain RULE` prints a rule's page. Silence a finding with
`# iamready-ignore: RULE # why` above or inside a block.

Exit codes:
  0    No finding at or above --fail-on
  1    Such a finding
  2    Input that cannot be parsed or is over a limit; the rest is still reported
  4    The result or an edit could not be written";

/// Find races between roles and what uses them, in Terraform, OpenTofu or Pulumi
#[derive(Parser)]
#[command(name = "scan", after_help = after_help())]
#[command(group = ArgGroup::new("edits").args(["fix", "diff"]).multiple(true))]
pub struct Arguments {
    /// Folders to search for modules, or a file with Pulumi's preview or stack export; - is stdin
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// How to print the findings; github is for workflow annotations
    #[arg(long, default_value = "text", default_value_if("json", "true", "json"))]
    pub format: Format,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Exit 1 for a finding at or above this
    #[arg(long, value_name = "SEVERITY", default_value = "error")]
    pub fail_on: FailOn,
    /// Whose files to read [default: opentofu for a folder with a .tofu file]
    #[arg(long, value_parser = choice::<Engine>())]
    engine: Option<Engine>,
    /// Silence a rule, or only for one resource, module or URN (repeatable)
    #[arg(long, value_name = "RULE[:ADDRESS]")]
    ignore: Vec<Ignore>,
    /// Leave out matching folders, as in .gitignore (repeatable)
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    exclude: Vec<String>,
    /// Report only the findings that are not in this file
    #[arg(long, value_name = "FILE", conflicts_with = "edits")]
    pub baseline: Option<PathBuf>,
    /// Save today's findings in this file, and exit 0
    #[arg(long, value_name = "FILE", conflicts_with_all = ["edits", "baseline"])]
    pub write_baseline: Option<PathBuf>,
    /// Write the gates, or else the depends_on, that fix the findings, for Terraform and OpenTofu
    #[arg(long)]
    pub fix: bool,
    /// Print those edits as a patch, and write nothing
    #[arg(long, conflicts_with_all = ["json", "format"])]
    pub diff: bool,
    /// Write gates where they are safe, also in a module with no caller in sight, or nowhere
    #[arg(long, value_name = "WHEN", requires = "edits", default_value = "auto")]
    #[arg(value_parser = choice::<Gates>())]
    gates: Gates,
    /// The provider's source in required_providers [default: the one in use, or the built-in one]
    #[arg(long, value_name = "ADDRESS", requires = "edits")]
    provider_source: Option<ProviderAddress>,
}

/// Print what a rule of scan finds and why, with a bad and a good example
#[derive(Parser)]
#[command(name = "explain")]
pub struct Explain {
    /// A rule's name, such as unordered
    #[arg(value_parser = rules::named)]
    pub rule: &'static Rule,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FailOn {
    Error,
    Warning,
    Never,
}

impl Arguments {
    pub fn options(&self, baseline: Option<Baseline>) -> Options {
        let data_folder = std::env::var_os("TF_DATA_DIR").filter(|it| !it.is_empty());
        Options {
            engine: self.engine,
            ignores: self.ignore.clone(),
            data_folder: data_folder.map(PathBuf::from),
            exclude: exclusions(self.exclude.iter().map(String::as_str)).ok(),
            baseline,
        }
    }

    pub fn settings(&self) -> Settings {
        Settings { gates: self.gates, provider_source: self.provider_source.clone() }
    }
}

impl FailOn {
    pub fn is_reached_by(self, severity: Severity) -> bool {
        match self {
            Self::Error => severity >= Severity::Error,
            Self::Warning => severity >= Severity::Warning,
            Self::Never => false,
        }
    }
}

fn after_help() -> String {
    let rule = |rule: &Rule| format!("  {:<18}  {}\n", rule.name, rule.summary);
    format!("Rules:\n{}\n{AFTER_HELP}", String::from_iter(rules::all().map(rule)))
}

/// For an enum of `scan`, which knows nothing of the command line.
fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}

fn glob(text: &str) -> Result<String, String> {
    exclusions([text]).map(|_| text.to_owned()).map_err(|error| error.to_string())
}
