//! Ways to encode, lay out and name the files.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use super::form::{Form, gives, refused};

fn latin_1(text: &str) -> Vec<u8> {
    text.chars().map(|c| u8::try_from(c).unwrap()).collect()
}

fn utf_16le(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn utf_16be(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_be_bytes).collect()
}

pub fn forms() -> Vec<Form> {
    [encodings(), layouts(), names(), places()].into_iter().flatten().collect()
}

#[rustfmt::skip]
fn encodings() -> Vec<Form> {
    let not_utf_8 = || OsString::from_vec(b"caf\xe9".to_vec());
    vec![
        gives("plain", "alice", "[default]\n<alice>\n"),
        gives("CRLF", "alice", "[default]\n<alice>\n").encoded(|text| text.replace('\n', "\r\n").into()),
        gives("CR", "alice", "[default]\n<alice>\n").encoded(|text| text.replace('\n', "\r").into()),
        gives("UTF-8 comment", "alice", "# café\n[default]\n<alice>"),
        gives("marked config", "alice", "\u{feff}[default]\n<alice>").only_here("byte-order mark"),
        gives("marked credentials", "bob", "").credentials("\u{feff}[default]\n<bob>").only_here("byte-order mark"),
        gives("joined marked files", "alice", "[profile b]\n<bob>\n\u{feff}[default]\n<alice>").only_here("byte-order mark"),
        gives("UTF-16LE", "alice", "\u{feff}[default]\r\n<alice>").encoded(utf_16le).only_here("UTF-16"),
        gives("UTF-16BE", "alice", "\u{feff}[default]\n<alice>").encoded(utf_16be).only_here("UTF-16"),
        refused("UTF-16, no mark", "save the file as UTF-8", "[default]\n<alice>").encoded(utf_16le),
        gives("Latin-1 comment", "alice", "# café\n[default]\n<alice>").encoded(latin_1).only_here("Latin-1"),
        refused("Latin-1 value", "line 2 of `~/.aws/config` is not valid UTF-8", "[default]\ncredential_process = cat é").encoded(latin_1),
        refused("Latin-1 space", "line 2 of", "[default]\n\u{a0}<alice>").encoded(latin_1),
        refused("Latin-1 profile variable", "`AWS_PROFILE` is set, but is not valid UTF-8", "[default]\n<alice>").set("AWS_PROFILE", not_utf_8()),
        refused("Latin-1 keys", "`AWS_ACCESS_KEY_ID` is set, but", "[default]\n<alice>").set("AWS_ACCESS_KEY_ID", not_utf_8()).set("AWS_SECRET_ACCESS_KEY", not_utf_8()),
        refused("Latin-1 endpoint", "`AWS_ENDPOINT_URL_STS` is set, but", "[default]\n<alice>").set("AWS_ENDPOINT_URL_STS", not_utf_8()),
        refused("Latin-1 file name", "`AWS_CONFIG_FILE` is set, but", "").credentials("[default]\n<bob>").set("AWS_CONFIG_FILE", not_utf_8()).but("bob", "not valid UTF-8"),
        gives("Latin-1 in an unread variable", "alice", "[default]\n<alice>").set("AWS_PAGER", not_utf_8()),
    ]
}

#[rustfmt::skip]
fn layouts() -> Vec<Form> {
    vec![
        gives("no spaces", "alice", "[default]\naws_access_key_id=AKIAALICE\naws_secret_access_key=SIMSECRET"),
        gives("tabs and trailing space", "alice", "[default] \naws_access_key_id\t=\tAKIAALICE \naws_secret_access_key = SIMSECRET\t\n\n"),
        gives("colons", "alice", "[default]\naws_access_key_id: AKIAALICE\naws_secret_access_key:SIMSECRET"),
        gives("capital keys", "alice", "[default]\nAWS_ACCESS_KEY_ID=AKIAALICE\nAWS_SECRET_ACCESS_KEY=SIMSECRET"),
        gives("indented keys", "alice", "[default]\n  aws_access_key_id = AKIAALICE\n  aws_secret_access_key = SIMSECRET"),
        gives("keys after tabs", "alice eu-west-2", "[default]\n\taws_access_key_id = AKIAALICE\n\taws_secret_access_key = SIMSECRET\n\tregion = eu-west-2"),
        gives("all indented", "alice", "  [default]\n  aws_access_key_id = AKIAALICE\n  aws_secret_access_key = SIMSECRET"),
        gives("indented first header", "alice", " [default]\n<alice>"),
        gives("indented later header", "alice", "[default]\n<alice>\n  [profile b]\n<bob>").only_here("indented further"),
        gives("secret under its id", "alice", "[default]\naws_access_key_id = AKIAALICE\n  aws_secret_access_key = SIMSECRET").only_here("indented further"),
        gives("token under the region", "temporary eu-west-2", "[default]\n<temporary>\nregion = eu-west-2\n  aws_session_token = <token>").only_here("indented further"),
        refused("bare secret under the region", "line 4 of `~/.aws/config` sets `region`", "[default]\n<alice>\nregion = eu-west-2\n  SIMSECRET"),
        refused("bare secret under a role", "sets `role_arn`", "[default]\nsource_profile = default\n<alice>\nrole_arn = x\n  SIMSECRET"),
        refused("secret on the region's line", "could be a secret", "[default]\n<alice>\nregion = eu-west-2 aws_session_token = SIMSECRET"),
        gives("run-on value that is not read", "alice", "[default]\n<alice>\ncli_pager = less\n  -R"),
        gives("comments", "alice", "; one\n[default]\n# two\n<alice>\n;three"),
        gives("indented comments", "alice", "  # one\n[default]\n  ; two\n<alice>\n  # three"),
        gives("comment after a header", "alice", "[default] # mine\n<alice>"),
        gives("comment after a value", "alice eu-west-2", "[default]\n<alice>\nregion = eu-west-2 # London").only_here("after a value"),
        gives("nested settings", "alice", "[default]\ns3 =\n  region = eu-west-2\n  addressing_style = path\n<alice>"),
        gives("nested in indented keys", "alice eu-west-3", "[default]\n  s3 =\n    region = eu-west-2\n  region = eu-west-3\n<alice>"),
        gives("empty value", "alice", "[default]\nregion =\n<alice>"),
        gives("colon in an unused profile", "alice", "[default]\n<alice>\n[profile b]\nnote: ask Bob"),
        gives("odd line in an unused profile", "alice", "[default]\n<alice>\n[profile b]\nask Bob\n= x").only_here("profile that is not used"),
        refused("odd line in the profile", "line 2 of `~/.aws/config` is not `key = value`", "[default]\nask Bob\n<alice>"),
        refused("token with no sign", "line 4 of", "[default]\n<temporary>\naws_session_token SIMSECRET=="),
        refused("odd line in a source profile", "line 6 of", "[default]\n<role>\nsource_profile = b\n[profile b]\nask Bob\n<bob>"),
        refused("key before any header", "line 1 of `~/.aws/config` comes before any header", "region = eu-west-2\n[default]\n<alice>"),
        refused("unclosed header", "line 4 of", "[default]\n<alice>\n[profile b\n<bob>"),
        gives("text after an unused header", "alice", "[default]\n<alice>\n[profile b] old\n<bob>"),
        refused("text after the header", "line 1 of", "[default] region = eu-west-2\n<alice>").but("alice", "Text follows"),
        gives("unknown key with spaces", "alice", "[default]\n<alice>\nmy_own note = x"),
        gives("quoted values", "alice eu-west-2", "[default]\naws_access_key_id = 'AKIAALICE'\naws_secret_access_key = \"SIMSECRET\"\nregion = \"eu-west-2\"").only_here("Quotes around"),
        gives("repeated key", "bob", "[default]\n<alice>\n<bob>").only_here("repeated"),
        gives("repeated section", "alice eu-west-2", "[default]\n<alice>\n[default]\nregion = eu-west-2").only_here("repeated"),
    ]
}

#[rustfmt::skip]
fn names() -> Vec<Form> {
    vec![
        gives("named", "bob", "[default]\n<alice>\n[profile b]\n<bob>").profile("b"),
        gives("double quotes", "bob", "[profile \"b\"]\n<bob>").profile("b"),
        gives("quoted spaces", "bob", "[profile 'my team']\n<bob>").profile("my team"),
        gives("bare spaces", "bob", "[profile my team]\n<bob>").profile("my team").only_here("[profile my team]"),
        gives("spaces in credentials", "bob", "").credentials("[my team]\n<bob>").profile("my team"),
        gives("non-ASCII", "bob", "[profile équipe-東京]\n<bob>").profile("équipe-東京"),
        gives("punctuation", "bob", "[profile a@b.c/d+e=f,g#h]\n<bob>").profile("a@b.c/d+e=f,g#h"),
        gives("wide header", "bob", "[profile   b ]\n<bob>").profile("b"),
        gives("padded default", "alice", "[ default ]\n<alice>").only_here("[ default ]"),
        gives("source with spaces", "chain", "[default]\n<role>\nsource_profile = my team\n[profile \"my team\"]\n<bob>"),
        refused("letter case", "`B`, named by the environment", "[profile b]\n<bob>").profile("B"),
        refused("no prefix in config", "is not in the shared files", "[b]\n<bob>").profile("b"),
        refused("prefix in credentials", "which have: `profile b`", "").credentials("[profile b]\n<bob>").profile("b"),
        gives("prefixed default", "alice", "[profile default]\n<alice>"),
        gives("prefixed default last", "bob", "[default]\n<alice>\n[profile default]\n<bob>"),
        gives("prefixed default first", "bob", "[profile default]\n<bob>\n[default]\n<alice>").but("alice", "[profile default]"),
        gives("DEFAULT", "alice", "[DEFAULT]\nregion = eu-west-2\n[default]\n<alice>").but("alice eu-west-2", "[DEFAULT]"),
        gives("old profile variable", "bob", "[profile b]\n<bob>").set("AWS_DEFAULT_PROFILE", "b"),
        gives("both profile variables", "alice", "[profile a]\n<alice>\n[profile b]\n<bob>").profile("a").set("AWS_DEFAULT_PROFILE", "b").but("bob", "AWS_DEFAULT_PROFILE` are both set"),
        gives("empty profile variable", "alice", "[default]\n<alice>").profile("").only_here("empty"),
    ]
}

#[rustfmt::skip]
fn places() -> Vec<Form> {
    let elsewhere = |name, path: &str| {
        gives(name, "bob", "[default]\n<alice>").file("home/other", "[default]\n<bob>").set("AWS_CONFIG_FILE", path)
    };
    vec![
        elsewhere("tilde", "~/other"),
        elsewhere("$HOME", "$HOME/other"),
        elsewhere("${HOME}", "${HOME}/other"),
        elsewhere("relative", "../home/other"),
        elsewhere("another variable", "~/$NAME").set("NAME", "other"),
        gives("$HOME for credentials", "bob", "[default]\n<alice>").file("home/other", "[default]\n<bob>").set("AWS_SHARED_CREDENTIALS_FILE", "$HOME/other"),
        gives("missing config", "bob", "[default]\nregion = eu-west-2").credentials("[default]\n<bob>").set("AWS_CONFIG_FILE", "missing"),
        gives("null config", "bob", "[default]\nregion = eu-west-2").credentials("[default]\n<bob>").set("AWS_CONFIG_FILE", "/dev/null"),
        gives("empty config variable", "bob", "[default]\nregion = eu-west-2").credentials("[default]\n<bob>").set("AWS_CONFIG_FILE", ""),
        gives("empty credentials variable", "bob", "[default]\n<alice>").credentials("[default]\n<bob>").set("AWS_SHARED_CREDENTIALS_FILE", "").but("alice", "empty"),
        refused("folder as config", "the config file `~/.aws`", "").credentials("[default]\n<bob>").set("AWS_CONFIG_FILE", "~/.aws").but("bob", "cannot be read"),
        refused("another user's home", "`~nobody/config`", "").credentials("[default]\n<bob>").set("AWS_CONFIG_FILE", "~nobody/config").but("bob", "`~user`"),
    ]
}
