//! The shared AWS files in many forms, read by us and by botocore, the AWS CLI's library.

mod form;
mod identities;
mod spellings;

use std::collections::BTreeMap;
use std::process::Command;

use iamready_sim::{ACCESS_KEY, ACCOUNT, AssumeRequest, Server, Session};
use rig::engine::{Output, REGION, Sandbox};
use serde_json::{Value, json};
use xtask::workspace::root;

use self::form::{Form, REFUSED};
use crate::mock::{Decoy, Mock};
use crate::support::*;

/// The SHA-1 of `corp`, under which the token of that `sso-session` is cached.
const SSO_CACHE: &str = "home/.aws/sso/cache/ee0bfd2552fbd840c02cc48b6e823320543c450f.json";

/// The users `alice` and `bob`, and the role `ci`, with the sessions `temporary` and `sso`.
struct Account {
    server: Server,
    temporary: Session,
    portal: Mock,
    /// As the proxy, it catches any call to a public endpoint.
    decoy: Decoy,
}

impl Account {
    fn new() -> Self {
        let (server, _) = with_role(&trusting_service("lambda"));
        let web = json!({"Federated": "accounts.google.com"});
        let trust = policy(json!([
            {"Effect": "Allow", "Principal": {"AWS": ACCOUNT}, "Action": "sts:AssumeRole"},
            {"Effect": "Allow", "Principal": web, "Action": "sts:AssumeRoleWithWebIdentity"},
        ]));
        let [temporary, sso] = server.world(|world, now| {
            for name in ["alice", "bob"] {
                let (key, secret) = (format!("AKIA{}", name.to_uppercase()), "SIMSECRET");
                world.add_user(name, ACCOUNT, &key, secret, &allowing("*", "*"));
            }
            let role_arn = world.create_role(now, "ci", &trust).arn;
            world.put_inline_policy(now, "ci", "all", &allowing("*", "*"));
            ["temporary", "sso"].map(|name| {
                let (role_arn, session_name) = (role_arn.clone(), name.to_owned());
                let request = AssumeRequest { role_arn, session_name, ..AssumeRequest::default() };
                let host = world.pick_host(REGION);
                world.assume_role(now, host, ACCESS_KEY, &request).unwrap()
            })
        });
        server.allow_web_identity("oidc-token");
        let issued = json!({"roleCredentials": {
            "accessKeyId": sso.access_key,
            "secretAccessKey": sso.secret_key,
            "sessionToken": sso.token,
            "expiration": 4070908800000u64,
        }});
        let portal = Mock::start(move |_| (200, issued.to_string()));
        Self { server, temporary, portal, decoy: Decoy::new() }
    }

    /// Replaces the placeholders that forms use.
    fn fill(&self, text: &str) -> String {
        let keys = |id: &str, secret: &str| {
            format!("aws_access_key_id = {id}\naws_secret_access_key = {secret}")
        };
        let Session { access_key, secret_key, token, .. } = &self.temporary;
        let sso = "sso_session = corp\nsso_account_id = 111122223333\nsso_role_name = ci";
        let corp =
            "[sso-session corp]\nsso_start_url = https://sso.invalid\nsso_region = eu-west-1";
        let role = format!("role_arn = arn:aws:iam::{ACCOUNT}:role/ci\nrole_session_name = chain");
        [
            ("<alice>", keys("AKIAALICE", "SIMSECRET")),
            ("<bob>", keys("AKIABOB", "SIMSECRET")),
            ("<temporary>", keys(access_key, secret_key)),
            ("<id>", access_key.clone()),
            ("<secret>", secret_key.clone()),
            ("<token>", token.clone()),
            ("<role>", role),
            ("<sso>", sso.to_owned()),
            ("<corp>", corp.to_owned()),
            ("<url>", self.server.url()),
            ("<other url>", self.server.url().replace("127.0.0.1", "localhost")),
        ]
        .iter()
        .fold(text.to_owned(), |text, (name, value)| text.replace(name, value))
    }

    fn sandbox(&self, form: &Form) -> Sandbox {
        let mut sandbox = sandbox(&self.server);
        sandbox.without_keys().unset(&["AWS_REGION"]).set("HTTPS_PROXY", self.decoy.url());
        sandbox.set("AWS_ENDPOINT_URL_SSO", &self.portal.url).set("LC_ALL", "C.UTF-8");
        let bob = json!({"Version": 1, "AccessKeyId": "AKIABOB", "SecretAccessKey": "SIMSECRET"});
        let token = json!({"accessToken": "sso-token", "expiresAt": "2099-01-01T00:00:00Z"});
        for name in ["work/bob.json", "work/b ;#  #b.json"] {
            sandbox.write(name, bob.to_string()).unwrap();
        }
        sandbox.write(SSO_CACHE, token.to_string()).unwrap();
        sandbox.write("work/token", "oidc-token").unwrap();
        for (name, text) in &form.files {
            sandbox.write(name, (form.encode)(&self.fill(text))).unwrap();
        }
        for (name, value) in &form.variables {
            match value.to_str() {
                Some("<unset>") => sandbox.unset(&[name]),
                Some(text) => sandbox.set(name, self.fill(text)),
                None => sandbox.set(name, value),
            };
        }
        sandbox
    }

    fn ours(&self, sandbox: &Sandbox) -> String {
        self.server.clear_calls();
        let output = sandbox.iamready(&["check", "app", "--json"]).unwrap();
        assert!(!output.text().contains("SIMSECRET"), "{}", output.text());
        let json = output.json().unwrap();
        if output.code != Some(0) {
            assert_eq!(output.code, Some(4), "{json}");
            return format!("{REFUSED} {}", json["error"]["message"].as_str().unwrap());
        }
        let region = &calls(&self.server, "GetCallerIdentity")[0].region;
        let sts = json["endpoints"].as_array().unwrap().iter().find(|e| e["service"] == "sts");
        outcome(&json["caller"], region, &sts.unwrap()["url"])
    }
}

/// The user's or the session's name, then the region and the host unless they are the usual ones.
fn outcome(caller: &Value, region: &str, url: &Value) -> String {
    let words = [
        caller.as_str().unwrap().rsplit('/').next(),
        Some(region).filter(|region| *region != "us-east-1"),
        Some("elsewhere").filter(|_| url.as_str().unwrap().contains("localhost")),
    ];
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// One Python serves every sandbox, as it is slow to start.
fn botocores(sandboxes: &[Sandbox]) -> Vec<String> {
    let variables = |sandbox: &Sandbox| -> BTreeMap<String, Vec<u8>> {
        let command = sandbox.command("python");
        let set = command.get_envs().filter_map(|(name, value)| Some((name.to_str()?, value?)));
        set.map(|(name, value)| (name.to_owned(), value.as_encoded_bytes().to_vec())).collect()
    };
    let all: Vec<_> = sandboxes.iter().map(variables).collect();
    let file = sandboxes[0].write("forms.json", json!(all).to_string()).unwrap();
    let mut python = Command::new(xtask::tools::python().unwrap().join("python"));
    // botocore finds the SSO cache once, as it is imported.
    python.env_clear().env("HOME", sandboxes[0].path("home")).env("LC_ALL", "C.UTF-8");
    python.arg(root().join("tests/it/shared_files/ask_botocore.py")).arg(file);
    let answers = Output::of(&mut python).unwrap().ok().unwrap().json().unwrap();
    let read = |answer: &Value| match answer["region"].as_str() {
        Some(region) => outcome(&answer["caller"], region, &answer["url"]),
        None => format!("{REFUSED} {}", answer["error"]),
    };
    answers.as_array().unwrap().iter().map(read).collect()
}

fn compare(forms: &[Form]) {
    let account = Account::new();
    let sandboxes: Vec<Sandbox> = forms.iter().map(|form| account.sandbox(form)).collect();
    let botocores = botocores(&sandboxes);
    assert_eq!(botocores.len(), forms.len());
    let guide = std::fs::read_to_string(root().join("docs/guides/credentials.md")).unwrap();
    let is = |outcome: &str, expected: &str| match expected.strip_prefix(REFUSED) {
        Some(cause) => outcome.starts_with(REFUSED) && outcome.contains(cause.trim()),
        None => outcome == expected,
    };
    let mut wrong = Vec::new();
    for ((form, sandbox), botocores) in forms.iter().zip(&sandboxes).zip(botocores) {
        let ours = account.ours(sandbox);
        println!("{}: {ours:?}; botocore: {botocores}", form.name);
        for (who, outcome, expected) in
            [("we", &ours, &form.ours), ("botocore", &botocores, &form.botocores)]
        {
            if !is(outcome, expected) {
                wrong.push(format!("{}: {who} gave {outcome:?}, not {expected:?}", form.name));
            }
        }
        if form.listed_as.is_some_and(|words| !guide.contains(words)) {
            wrong.push(format!("{}: the guide does not list the difference", form.name));
        }
    }
    let listed = forms.iter().filter(|form| form.listed_as.is_some()).count();
    println!("{} forms, of which {listed} are listed differences", forms.len());
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_way_to_write_the_files_gives_botocores_identity_or_a_listed_difference() {
    compare(&spellings::forms());
}

#[test]
fn each_mix_of_sources_gives_botocores_identity_or_a_listed_difference() {
    compare(&identities::forms());
}

#[test]
fn a_service_with_two_words_in_its_name_has_its_endpoint_under_services() {
    let (server, _) = with_role(&trusting_deployer());
    server.world(|world, now| world.put_inline_policy(now, "app", "all", &allowing("*", "*")));
    let (url, decoy) = (server.url(), Decoy::new());
    let mut sandbox = decoy.sandbox(&server);
    sandbox.unset(&["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_STS"]);
    for keys in [["secrets_manager", "cloudwatch_logs"], ["secrets-manager", "cloudwatch-logs"]] {
        let services = keys.iter().chain(&["sts", "iam"]);
        let services = services.map(|key| format!("{key} =\n  endpoint_url = {url}\n"));
        let config = format!(
            "[default]\naws_access_key_id = {ACCESS_KEY}\naws_secret_access_key = {}\n\
             services = own\n[services own]\n{}",
            iamready_sim::SECRET_KEY,
            services.collect::<String>()
        );
        sandbox.write("home/.aws/config", config).unwrap();
        server.clear_calls();
        let arguments = format!(
            "check app --min-evidence exercised \
             --permission secretsmanager:DescribeSecret=arn:aws:secretsmanager:{REGION}:{ACCOUNT}:secret:db-AbCdEf \
             --permission logs:DescribeLogStreams=arn:aws:logs:{REGION}:{ACCOUNT}:log-group:app"
        );
        sandbox.iamready(&arguments.split(' ').collect::<Vec<_>>()).unwrap().ok().unwrap();
        let actions = ["DescribeSecret", "DescribeLogStreams"];
        assert!(actions.iter().all(|action| !calls(&server, action).is_empty()));
    }
}
