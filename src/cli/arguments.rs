//! The flags, and the same inputs that an engine would send for them. A gate's flags come from the
//! rows of its inputs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Arg, ArgAction, ArgMatches, Command, CommandFactory, value_parser};
use clap_complete::Shell;

use super::files::read_policy;
use super::scan;
use crate::readiness::{Input, Setting};
use crate::resource::{Inputs, Kind, MAX_ENTRIES, Object, Row, Value, row};
use crate::wording::Failure;

const EXIT_CODES: &str = "Exit codes:
  0    Ready
  1    Contradicted, or --min-evidence is out of reach
  2    Invalid or over-limit input
  3    Timed out with something pending or not yet confirmed (for check: not yet)
  4    Cannot check: bad credentials, no usable answer, or IAM cannot be read
  130  Interrupted";

const WAIT_EXAMPLES: &str = "Examples:
  Wait until ECS can use a new role and its policy:
    iamready wait app --trusted-service ecs-tasks --policy-document app.json
  Wait until you can assume a role in two regions:
    iamready wait deploy --min-evidence assumed --region eu-west-1 --region us-east-1";

const CHECK_EXAMPLES: &str = "Examples:
  What is the role in this error message?
    iamready check arn:aws:sts::111122223333:assumed-role/app/session
  May it send to a queue from inside a VPC?
    iamready check app --permission sqs:SendMessage=arn:aws:sqs:eu-west-1:111122223333:jobs \\
      --permission-context aws:SourceVpc=vpc-0123abcd
  May a GitHub workflow assume it?
    iamready check deploy --trust-context sub=repo:acme/shop:ref:refs/heads/main \\
      --trusted-principal arn:aws:iam::111122223333:oidc-provider/token.actions.githubusercontent.com";

const COMPLETIONS_EXAMPLES: &str = "Examples:
  source <(iamready completions bash)
  iamready completions fish > ~/.config/fish/completions/iamready.fish";

const PERMISSION_CONTEXT: &str = "permission-context";

pub fn command() -> Command {
    let subcommand = |name, about, examples, left_out: &[Input]| {
        let inputs = Input::ALL.iter().filter(|input| !left_out.contains(input));
        let command =
            Command::new(name).about(about).after_help(format!("{examples}\n\n{EXIT_CODES}"));
        command.args(inputs.filter_map(|input| flag(*input))).args(other_flags())
    };
    let look = "Look once, and print what the role is, each check, the caller and the endpoints";
    let shell = Arg::new("shell").value_name("SHELL").required(true);
    let completions = Command::new("completions")
        .about("Print a script that completes iamready's commands and flags in a shell")
        .after_help(COMPLETIONS_EXAMPLES)
        .arg(shell.value_parser(value_parser!(Shell)).help("The shell to write it for"));
    Command::new("iamready")
        .bin_name("iamready")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Waits until an AWS IAM role and its policies are usable, and says why when they are not")
        .after_help(EXIT_CODES)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommand(subcommand("wait", "Wait until the role is ready", WAIT_EXAMPLES, &[]))
        .subcommand(subcommand("check", look, CHECK_EXAMPLES, &[Input::Settle]))
        .subcommand(scan::Arguments::command())
        .subcommand(scan::Explain::command())
        .subcommand(completions)
}

fn flag(input: Input) -> Option<Arg> {
    let Row { attribute, placeholder, help, .. } = row(input);
    let flag = Arg::new(input.name()).value_name(placeholder).help(help);
    let flag = match input.flag()?.strip_prefix("--") {
        // A secret may begin with a hyphen, and a mistake about it would repeat it.
        Some(name) => flag.long(name).allow_hyphen_values(attribute.sensitive),
        None => flag.required(true),
    };
    let repeated = |flag: Arg| flag.action(ArgAction::Append).help(format!("{help} (repeatable)"));
    Some(match attribute.kind {
        Kind::Document => flag.value_parser(value_parser!(PathBuf)),
        Kind::Documents => repeated(flag.value_parser(value_parser!(PathBuf))),
        Kind::Set | Kind::List | Kind::MapOfLists | Kind::Objects(..) => repeated(flag),
        _ => flag,
    })
}

fn other_flags() -> [Arg; 5] {
    let setting = |name, placeholder, help| {
        let flag = Arg::new(name).long(name).value_name(placeholder).help(help);
        flag.value_parser(NonEmptyStringValueParser::new())
    };
    let json = Arg::new("json").long("json").action(ArgAction::SetTrue);
    let context = "A condition key's value in the requests of every --permission (repeatable)";
    [
        setting(PERMISSION_CONTEXT, "KEY=VALUE", context)
            .action(ArgAction::Append)
            .requires(Input::Permissions.name()),
        setting("profile", "PROFILE", "The AWS profile to use; it beats keys in the environment"),
        setting("sts-endpoint", "URL", "The URL for every STS call"),
        setting("iam-endpoint", "URL", "The URL for IAM"),
        json.help("Print one JSON object: the outputs, or an error"),
    ]
}

/// The flags of `wait` or `check`.
pub struct Gate(pub ArgMatches);

impl Gate {
    pub fn as_json(&self) -> bool {
        self.0.get_flag("json")
    }

    pub fn timeout(&self) -> Option<String> {
        self.given(Input::Timeout.name()).pop()
    }

    pub fn settings(&self) -> Inputs {
        let first = |name| one(self.given(name));
        let endpoints = object([("sts", first("sts-endpoint")), ("iam", first("iam-endpoint"))]);
        object([
            (Setting::Region.name(), first(Input::Regions.name())),
            (Setting::Profile.name(), first("profile")),
            (Setting::Endpoints.name(), Value::List(vec![Value::Map(endpoints)])),
        ])
        .into()
    }

    /// The inputs, and what was wrong with any file, which is then left out of them.
    pub fn inputs(&self) -> (Inputs, Vec<Failure>) {
        let mut failures = Vec::new();
        let context = keyed(&self.given(PERMISSION_CONTEXT));
        let value = |input: &Input| {
            let texts = || self.given::<String>(input.name());
            let value = match row(*input).attribute.kind {
                Kind::Document => one(self.documents(*input, &mut failures)),
                Kind::Documents => Value::texts(self.documents(*input, &mut failures)),
                Kind::Set | Kind::List => Value::texts(texts()),
                Kind::MapOfLists => keyed(&texts()),
                Kind::Objects(..) => {
                    Value::List(texts().iter().map(|flag| permission(flag, &context)).collect())
                }
                _ => one(texts()),
            };
            (input.name().to_owned(), value)
        };
        let values: Object = Input::ALL.iter().map(value).collect();
        (values.into(), failures)
    }

    fn documents(&self, input: Input, failures: &mut Vec<Failure>) -> Vec<String> {
        let paths: Vec<PathBuf> = self.given(input.name());
        // So many are refused by their count alone, without being read.
        if paths.len() > MAX_ENTRIES {
            return vec![String::new(); paths.len()];
        }
        let read = paths.iter().map(|path| read_policy(path, input));
        read.filter_map(|text| text.map_err(|failure| failures.push(failure)).ok()).collect()
    }

    /// Nothing for a flag that this command lacks.
    fn given<T: Clone + Send + Sync + 'static>(&self, id: &str) -> Vec<T> {
        self.0.try_get_many(id).ok().flatten().into_iter().flatten().cloned().collect()
    }
}

fn permission(flag: &str, context: &Value) -> Value {
    let (action, resource) = flag.split_once('=').unwrap_or((flag, "*"));
    Value::Map(object([
        ("actions", Value::texts([action])),
        ("resources", Value::texts([resource])),
        ("context", context.clone()),
    ]))
}

/// Gathers flags of the form `KEY=VALUE`. One without `=` has no value, which is refused later.
fn keyed(flags: &[String]) -> Value {
    let mut lists = BTreeMap::<&str, Vec<&str>>::new();
    for flag in flags {
        let (key, value) = flag.split_once('=').unzip();
        lists.entry(key.unwrap_or(flag)).or_default().extend(value);
    }
    Value::Map(lists.into_iter().map(|(key, list)| (key.to_owned(), Value::texts(list))).collect())
}

fn one(texts: Vec<String>) -> Value {
    texts.into_iter().next().map_or(Value::Null, Value::Text)
}

fn object<const N: usize>(fields: [(&str, Value); N]) -> Object {
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}
