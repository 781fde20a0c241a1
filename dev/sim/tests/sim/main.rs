//! The simulator's own tests, in one binary so that it links once.

mod access;
mod client;
mod http;
mod kms;
mod lag;
mod simulation;

use std::time::Duration;

use iamready_sim::{AssumeRequest, DEPLOYER_ARN};
use serde_json::{Value, json};

const REGION: &str = "eu-west-1";
const APP: &str = "arn:aws:iam::111122223333:role/app";
const START: Duration = Duration::ZERO;

fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn document(statements: Value) -> String {
    json!({ "Version": "2012-10-17", "Statement": statements }).to_string()
}

fn allowing(action: &str) -> String {
    document(json!({ "Effect": "Allow", "Action": action, "Resource": "*" }))
}

fn trusting(principal: Value) -> String {
    document(json!({ "Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principal }))
}

fn trusting_the_deployer() -> String {
    trusting(json!({ "AWS": DEPLOYER_ARN }))
}

fn assume_app() -> AssumeRequest {
    AssumeRequest {
        role_arn: APP.to_owned(),
        session_name: "test".to_owned(),
        ..AssumeRequest::default()
    }
}
