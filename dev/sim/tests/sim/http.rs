//! What the server adds to the world.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::TcpStream;
use std::sync::Arc;

use iamready_sim::{Fault, Lag, Server, World};
use serde_json::json;
use tokio_rustls::rustls::{
    self,
    pki_types::{CertificateDer, pem::PemObject},
};

use crate::client::Client;
use crate::*;

const GET_ROLE: &str = "Action=GetRole&RoleName=app";

fn serve_app(lag: Lag, trust: &str) -> Server {
    let mut world = World::new(1, lag);
    world.create_role(START, "app", trust);
    Server::start(world).unwrap()
}

#[track_caller]
fn check(answer: &str, expected: &str) {
    assert!(answer.contains(expected), "no `{expected}` in {answer}");
}

#[test]
fn a_reused_connection_repeats_its_first_denial() {
    let server = Server::start(World::new(1, Lag::None)).unwrap();
    let assume = format!("Action=AssumeRole&RoleArn={APP}&RoleSessionName=test");
    let mut reused = Client::connect(&server);
    check(&reused.query("sts", &assume).unwrap(), "AccessDenied");
    server.world(|world, now| world.create_role(now, "app", &trusting_the_deployer()));
    check(&reused.query("sts", &assume).unwrap(), "AccessDenied");
    check(&Client::connect(&server).query("sts", &assume).unwrap(), "SIMSECRET");
    let connections: Vec<_> = server.calls().iter().map(|call| call.connection).collect();
    assert_eq!((connections, server.connections()), (vec![1, 1, 2], 2));
}

#[test]
fn iam_refuses_a_wrong_secret_or_signing_region() {
    let server = serve_app(Lag::None, &trusting_the_deployer());
    let mut client = Client::connect(&server);
    check(&client.query("iam", GET_ROLE).unwrap(), "%22sts%3AAssumeRole%22");
    client.secret = "wrong";
    check(&client.query("iam", GET_ROLE).unwrap(), "does not match the signature");
    client.region = REGION;
    check(&client.query("iam", GET_ROLE).unwrap(), "scoped to a valid region");
}

#[test]
fn a_list_continues_from_its_marker() {
    let server = serve_app(Lag::None, &trusting_the_deployer());
    for name in ["a", "b"] {
        server.world(|world, now| world.put_inline_policy(now, "app", name, &allowing("s3:*")));
    }
    server.set_page_size(1);
    let mut client = Client::connect(&server);
    let mut list =
        |more| client.query("iam", &format!("Action=ListRolePolicies&RoleName=app{more}")).unwrap();
    check(&list(""), "a</member></PolicyNames><IsTruncated>true</IsTruncated><Marker>1<");
    check(&list("&Marker=1"), "<PolicyNames><member>b</member></PolicyNames><IsTruncated>false");
}

#[test]
fn connection_faults_reach_the_socket() {
    let server = serve_app(Lag::None, &trusting_the_deployer());
    for (fault, expected) in
        [(Fault::Reset, ErrorKind::ConnectionReset), (Fault::Truncated, ErrorKind::UnexpectedEof)]
    {
        server.inject(move |_| Some(fault.clone()));
        assert_eq!(Client::connect(&server).query("iam", GET_ROLE).unwrap_err().kind(), expected);
    }
}

#[test]
fn probes_answer_by_permission_unless_the_service_is_set_to_misbehave() {
    let server = Server::start(World::new(1, Lag::None)).unwrap();
    let mut client = Client::connect(&server);
    let decrypt = json!({ "KeyId": "k", "DryRun": true, "DryRunModifiers": ["IGNORE_CIPHERTEXT"] });
    check(&client.json("kms", "Decrypt", decrypt.clone()), "DryRunOperationException");
    server.ignore_dry_run(true);
    check(&client.json("kms", "Decrypt", decrypt), "SIMSECRET");

    server.world(|world, _| world.set_organization_denies(&["ssm:*"]));
    let version = json!({ "Name": "/app/key:999999" });
    let denial = client.json("ssm", "GetParameter", version.clone());
    check(&denial, "AccessDeniedException");
    check(&denial, "arn:aws:ssm:us-east-1:111122223333:parameter/app/key ");
    server.authorize_after_lookup(true);
    check(&client.json("ssm", "GetParameter", version), "ParameterVersionNotFound");
}

#[test]
fn app_runner_refuses_a_late_role() {
    let trust = trusting(json!({ "Service": "build.apprunner.amazonaws.com" }));
    let source = json!({ "AuthenticationConfiguration": { "AccessRoleArn": APP } });
    for (lag, expected) in
        [(Lag::Fixed(secs(600)), "Error in assuming access role"), (Lag::None, "RUNNING")]
    {
        let server = serve_app(lag, &trust);
        let request = json!({ "ServiceName": "web", "SourceConfiguration": source });
        check(&Client::connect(&server).json("apprunner", "CreateService", request), expected);
    }
}

#[test]
fn a_task_is_ready_only_with_a_policy_and_none_on_the_way() {
    let server = serve_app(Lag::None, &trusting(json!({ "Service": "ecs-tasks.amazonaws.com" })));
    let mut client = Client::connect(&server);
    client.json("ecs", "CreateCluster", json!({}));
    client.json("ecs", "RegisterTaskDefinition", json!({ "family": "app", "taskRoleArn": APP }));
    let mut start = |name| {
        client.json(
            "ecs",
            "CreateService",
            json!({ "serviceName": name, "taskDefinition": "app", "desiredCount": 1 }),
        );
        server
            .events()
            .pop()
            .filter(|event| event.action == "StartTask")
            .and_then(|event| event.ready)
    };
    assert_eq!(start("bare"), Some(false));
    server.world(|world, now| world.put_inline_policy(now, "app", "first", &allowing("s3:*")));
    assert_eq!(start("granted"), Some(true));
    server.world(|world, now| {
        world.set_lag(Lag::Fixed(secs(600)));
        world.put_inline_policy(now, "app", "second", &allowing("sqs:*"));
    });
    assert_eq!(start("early"), Some(false));
}

#[test]
fn the_private_ca_vouches_for_both_loopback_names() {
    let server = Server::start_tls(World::new(1, Lag::None)).unwrap();
    let mut roots = rustls::RootCertStore::empty();
    roots
        .add(CertificateDer::from_pem_slice(server.ca_pem().unwrap().as_bytes()).unwrap())
        .unwrap();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config = Arc::new(
        rustls::ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth(),
    );
    for name in ["localhost", "127.0.0.1"] {
        let socket = TcpStream::connect(server.url().trim_start_matches("https://")).unwrap();
        socket.set_read_timeout(Some(secs(20))).unwrap();
        let tls = rustls::ClientConnection::new(config.clone(), name.try_into().unwrap()).unwrap();
        let mut stream = rustls::StreamOwned::new(tls, socket);
        stream.write_all(b"GET / HTTP/1.1\r\nhost: localhost\r\n\r\n").unwrap();
        check(&BufReader::new(stream).lines().next().unwrap().unwrap(), "403");
    }
}
