//! Sources of credentials, regions and endpoints, alone and side by side.

use super::form::{Form, gives, refused};

pub fn forms() -> Vec<Form> {
    [keys(), commands(), roles(), routes()].into_iter().flatten().collect()
}

fn with_keys(form: Form, id: &str, secret: &str) -> Form {
    form.set("AWS_ACCESS_KEY_ID", id).set("AWS_SECRET_ACCESS_KEY", secret)
}

#[rustfmt::skip]
fn keys() -> Vec<Form> {
    vec![
        gives("credentials beat config", "bob", "[default]\n<alice>").credentials("[default]\n<bob>"),
        gives("region from config", "bob eu-west-2", "[default]\nregion = eu-west-2").credentials("[default]\n<bob>"),
        gives("session token", "temporary", "[default]\n<temporary>\naws_session_token = <token>"),
        gives("security token", "temporary", "").credentials("[default]\n<temporary>\naws_security_token = <token>"),
        gives("two tokens that agree", "temporary", "[default]\n<temporary>\naws_security_token = <token>\naws_session_token = <token>"),
        gives("two tokens that differ", "temporary", "[default]\n<temporary>\naws_security_token = stale\naws_session_token = <token>").only_here("`aws_security_token`"),
        gives("security token, long-term key", "alice", "[default]\n<alice>\naws_security_token = stale").only_here("`aws_security_token`"),
        gives("stale session in config", "bob", "[default]\n<temporary>\naws_session_token = stale").credentials("[default]\n<bob>"),
        gives("stale token in config", "bob", "[default]\naws_session_token = stale").credentials("[default]\n<bob>"),
        gives("stale token in credentials", "alice", "[default]\n<alice>").credentials("[default]\naws_session_token = stale"),
        gives("stale token beside a security token", "temporary", "[default]\naws_session_token = stale").credentials("[default]\n<temporary>\naws_security_token = <token>"),
        gives("token in the other file", "temporary", "[default]\naws_session_token = <token>").credentials("[default]\n<temporary>").only_here("split between"),
        gives("keys split", "alice", "[default]\naws_access_key_id = AKIAALICE").credentials("[default]\naws_secret_access_key = SIMSECRET").only_here("split between"),
        refused("half a pair", "needs both", "[default]\naws_access_key_id = AKIAALICE"),
        refused("a token alone", "needs both", "[default]\naws_session_token = <token>"),
        with_keys(gives("variables beat the profile", "bob", "[profile a]\n<alice>").profile("a"), "AKIABOB", "SIMSECRET"),
        with_keys(gives("security token variable", "temporary", ""), "<id>", "<secret>").set("AWS_SECURITY_TOKEN", "<token>"),
        refused("secret variable alone", "`AWS_ACCESS_KEY_ID` is not", "[default]\n<alice>").set("AWS_SECRET_ACCESS_KEY", "SIMSECRET").but("alice", "Half a source"),
        gives("SSO", "sso", "[default]\n<sso>\n<corp>"),
        gives("keys beside SSO", "sso", "[default]\n<sso>\n<corp>").credentials("[default]\n<bob>"),
        gives("keys beside part of SSO", "bob", "[default]\nsso_session = corp\n<bob>\n<corp>"),
    ]
}

#[rustfmt::skip]
fn commands() -> Vec<Form> {
    vec![
        gives("command", "bob", "[default]\ncredential_process = cat bob.json"),
        gives("comment signs in double quotes", "bob", "[default]\ncredential_process = cat \"b ;#  #b.json\""),
        gives("comment signs in single quotes", "bob", "[default]\ncredential_process = sh -c 'true ; cat bob.json # it'"),
        gives("every word quoted", "bob", "[default]\ncredential_process = \"cat\" \"bob.json\""),
        gives("escaped quotes", "bob", "[default]\ncredential_process = sh -c \"cat \\\"b ;#  #b.json\\\"\""),
        gives("comment after a command", "bob", "[default]\ncredential_process = cat 'bob.json' ; Bob's keys").only_here("after a value"),
        gives("command on two lines", "bob", "[default]\ncredential_process = true\n  cat bob.json").only_here("several lines"),
        gives("command with a pipe", "bob", "[default]\ncredential_process = cat bob.json | cat").only_here("`sh -c`"),
        gives("credentials file beside a command", "alice", "[default]\ncredential_process = cat bob.json").credentials("[default]\n<alice>"),
        gives("config's keys beside a command", "alice", "[default]\ncredential_process = cat bob.json\n<alice>").but("bob", "beside `credential_process`"),
        gives("stale token beside a command", "bob", "[default]\ncredential_process = cat bob.json\naws_session_token = stale"),
        gives("part of SSO beside a command", "bob", "[default]\nsso_start_url = https://sso.invalid\ncredential_process = cat bob.json"),
        refused("failing command", "exit status: 1", "[default]\ncredential_process = false"),
        refused("command that prints no JSON", "did not print one JSON object", "[default]\ncredential_process = echo SIMSECRET"),
    ]
}

#[rustfmt::skip]
fn roles() -> Vec<Form> {
    vec![
        gives("chain", "chain", "[default]\n<role>\nsource_profile = b").credentials("[b]\n<bob>"),
        gives("own source", "chain", "[default]\n<role>\nsource_profile = default\n<bob>"),
        gives("chain from a command", "chain", "[default]\n<role>\nsource_profile = b\n[profile b]\ncredential_process = cat bob.json"),
        gives("half a pair beside a role", "chain", "[default]\n<role>\nsource_profile = b\naws_access_key_id = old\n[profile b]\n<bob>"),
        gives("web identity", "chain", "[default]\n<role>\nweb_identity_token_file = token"),
        gives("token file with a variable", "chain", "[default]\n<role>\nweb_identity_token_file = $PWD/token").only_here("token file's name"),
        refused("token for a file's name", "could be a secret", "[default]\n<role>\nweb_identity_token_file = <token>"),
        refused("token for a role", "not an ARN", "[default]\nrole_arn = <token>\nsource_profile = b\n[profile b]\n<bob>"),
        refused("missing source", "`b`, which does not exist", "[default]\n<role>\nsource_profile = b"),
        refused("loop", "loop", "[default]\n<role>\nsource_profile = b\n[profile b]\n<role>\nsource_profile = default"),
        refused("source with no role", "no `role_arn`", "[default]\nsource_profile = b\n<alice>").but("alice", "Half a source"),
        refused("duration in words", "`duration_seconds`", "[default]\n<role>\nsource_profile = default\n<bob>\nduration_seconds = 1h").but("chain", "`duration_seconds`"),
    ]
}

#[rustfmt::skip]
fn routes() -> Vec<Form> {
    vec![
        gives("global region", "alice", "[default]\n<alice>\nregion = aws-global").but("alice aws-global", "`region = aws-global`"),
        gives("region variable", "alice eu-west-3", "[default]\n<alice>\nregion = eu-west-2").set("AWS_DEFAULT_REGION", "eu-west-3"),
        gives("profile's endpoint", "alice elsewhere", "[default]\n<alice>\nendpoint_url = <other url>").unrouted(),
        gives("variable beats the profile's endpoint", "alice", "[default]\n<alice>\nendpoint_url = <other url>"),
        gives("nested endpoint", "alice", "[default]\n<alice>\nendpoint_url = <url>\ns3 =\n  endpoint_url = <other url>").unrouted(),
        gives("services", "alice elsewhere", "[default]\n<alice>\nendpoint_url = <url>\nservices = s\n[services s]\nsts =\n  endpoint_url = <other url>").unrouted(),
        gives("indented, quoted services", "alice elsewhere", "[default]\n<alice>\nendpoint_url = <url>\nservices = my s\n[services 'my s']\n  s3 =\n    endpoint_url = <url>\n  sts =\n    # private\n    endpoint_url=<other url>").unrouted(),
        gives("another service's endpoint", "alice", "[default]\n<alice>\nendpoint_url = <url>\nservices = s\n[services s]\ns3 =\n  endpoint_url = <other url>").unrouted(),
        gives("missing services", "alice", "[default]\n<alice>\nendpoint_url = <url>\nservices = s").unrouted().only_here("`services` names"),
        refused("flag in other words", "must be `true` or `false`", "[default]\n<alice>\nuse_fips_endpoint = no").but("alice", "neither `true` nor `false`"),
    ]
}
