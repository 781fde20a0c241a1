//! A role, a caller and a spec for the tests of the checks to vary.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::policy::{Document, IamArn};
use crate::readiness::snapshot::{CallerContext, Incidental, Snapshot};
use crate::readiness::{Caller, Spec, Target};

pub const ROLE_ARN: &str = "arn:aws:iam::111122223333:role/app";
pub const ROLE_ID: &str = "AROAEXAMPLEROLE000001";
pub const CALLER_ARN: &str = "arn:aws:iam::111122223333:user/deployer";

pub fn spec() -> Spec {
    Spec::new(Target::Arn(IamArn::parse(ROLE_ARN, "role").unwrap()))
}

pub fn caller(arn: &str) -> Caller {
    Caller { arn: arn.to_owned(), account: "111122223333".to_owned(), user_id: "AIDA".to_owned() }
}

pub fn document(statements: Value) -> Document {
    Document::parse(&json!({"Version": "2012-10-17", "Statement": statements}).to_string()).unwrap()
}

/// A role with no policies that trusts `principal`.
pub fn role_trusting(principal: Value) -> Snapshot {
    let trust = json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principal});
    Snapshot {
        arn: ROLE_ARN.to_owned(),
        id: ROLE_ID.to_owned(),
        created: None,
        trust: Ok(document(trust)),
        boundary: None,
        boundary_document: None,
        attached: Some(BTreeSet::new()),
        inline: Some(BTreeSet::new()),
        policies: Vec::new(),
        read_all: true,
        rulings: Vec::new(),
        profile: None,
        longest_session: None,
        nonexistent: BTreeMap::new(),
        allowed_on_any: BTreeSet::new(),
        tested_keys: None,
        providers: BTreeMap::new(),
        caller_context: CallerContext {
            region: "eu-west-1".to_owned(),
            ..CallerContext::default()
        },
        taken: Incidental::default(),
        presumed_providers: Incidental::default(),
    }
}

pub fn role() -> Snapshot {
    role_trusting(json!({"Service": "lambda.amazonaws.com"}))
}
