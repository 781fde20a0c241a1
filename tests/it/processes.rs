//! Signals, dead engines, panics, and who may talk to the Terraform server.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine as _;
use iamready_sim::Server;
use rig::engine::{Running, Sandbox};
use rustls::pki_types::PrivatePkcs8KeyDer;
use serde_json::{Value, json};

use crate::stack::{Engine, Program, Stack};
use crate::support::*;

under_every_engine!(
    an_interrupt_ends_the_wait_and_leaves_no_open_gate,
    a_killed_engine_leaves_no_orphan,
);
under_terraform_first!(a_panic_becomes_a_diagnostic, a_long_tmpdir_works);

/// Signals the process, or its whole group as a terminal does.
fn signal(running: &Running, name: &str, whole_group: bool) -> Instant {
    let command =
        format!("kill -s {name} -- {}{}", if whole_group { "-" } else { "" }, running.id());
    xtask::workspace::run(std::process::Command::new("sh").args(["-c", &command])).unwrap();
    Instant::now()
}

/// A gate that has begun an hour's wait for a role that never comes.
fn waiting(engine: Engine) -> (Server, Stack, Running) {
    let server = simulator(0);
    let stack = Stack::new(engine, &server);
    let mut up = Running::start(
        &mut stack.write(&Program::of(json!({"role_arn": ROLE_ARN, "timeout": "1h"}))).up_command(),
    )
    .unwrap();
    up.until(|_| !calls(&server, "GetRole").is_empty()).unwrap();
    (server, stack, up)
}

#[track_caller]
fn assert_plugins_exit(sandbox: &Sandbox) {
    let is_gone = |_| {
        std::thread::sleep(Duration::from_millis(50));
        sandbox.plugins().is_empty()
    };
    assert!((0..1200).any(is_gone), "a provider outlived its engine");
}

fn an_interrupt_ends_the_wait_and_leaves_no_open_gate(engine: Engine) {
    for (name, whole_group) in [("INT", true), ("TERM", false), ("TERM", true)] {
        // That Pulumi has no handler for it and just dies, which is the next test.
        if engine == Engine::OldestPulumi && name == "TERM" {
            continue;
        }
        let (_server, mut stack, mut up) = waiting(engine);
        let sent = signal(&up, name, whole_group);
        let output = up.finish().unwrap();
        println!("{engine:?} ended {:?} after SIG{name}", sent.elapsed());
        assert_says(&output, "The wait was interrupted");
        assert_eq!(stack.gate("evidence"), Value::Null);
        assert!(!stack.state().to_string().contains("\"pending_operations\":[{"));
        assert_plugins_exit(stack.sandbox());
    }
}

#[test]
fn an_interrupt_ends_the_command_line_with_130() {
    for name in ["INT", "TERM"] {
        let server = simulator(0);
        server.inject(|_| Some(iamready_sim::Fault::Hang));
        let sandbox = sandbox(&server);
        let mut wait = Running::start(sandbox.command("iamready").args([
            "wait",
            "app",
            "--timeout",
            "1h",
            "--json",
        ]))
        .unwrap();
        wait.until(|_| server.connections() > 0).unwrap();
        let sent = signal(&wait, name, false);
        let output = wait.finish().unwrap();
        println!("the command line ended {:?} after SIG{name}", sent.elapsed());
        assert_eq!(
            (output.code, &output.json().unwrap()["error"]["kind"]),
            (Some(130), &json!("interrupted"))
        );
    }
}

fn a_killed_engine_leaves_no_orphan(engine: Engine) {
    let (_server, mut stack, mut up) = waiting(engine);
    assert!(!stack.sandbox().plugins().is_empty());
    signal(&up, "KILL", false);
    up.finish().unwrap();
    assert_plugins_exit(stack.sandbox());
}

fn panicking(server: &Server) -> Sandbox {
    static BUILT: std::sync::LazyLock<std::path::PathBuf> =
        std::sync::LazyLock::new(|| built("panicking"));
    Sandbox::new(&BUILT, server).unwrap()
}

fn a_panic_becomes_a_diagnostic(engine: Engine) {
    let server = simulator(0);
    let stack = Stack::inside(engine, panicking(&server));
    let output = stack.write(&Program::of(json!({"role_arn": ROLE_ARN}))).try_up();
    assert_says(&output, "iamready failed internally");
    assert!(!output.text().contains("a secret in a panic"));
    assert_eq!(stack.gate("evidence"), Value::Null);
}

#[test]
fn a_panic_on_the_command_line_is_an_error_with_its_place() {
    let output = panicking(&simulator(0)).iamready(&["wait", "app"]).unwrap();
    assert_fails(&output, 4, "iamready failed internally");
    assert_says(&output, "panicking.rs:");
}

fn a_long_tmpdir_works(engine: Engine) {
    let (server, _) = with_role(&trusting_service("lambda"));
    let mut stack = Stack::new(engine, &server);
    let folder = stack
        .sandbox()
        .write(&format!("tmp/{}/.keep", "long".repeat(50)), "")
        .unwrap()
        .with_file_name("");
    stack.sandbox().set("TMPDIR", folder);
    stack.write(&Program::of(json!({"role_arn": ROLE_ARN, "settle": "0s"}))).up();
    assert_eq!(stack.gate("evidence"), "configured");
}

#[test]
fn the_terraform_server_admits_only_the_engines_certificate() {
    let [engine, stranger] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap());
    let server = simulator(0);
    let mut sandbox = sandbox(&server);
    assert_fails(
        &rig::engine::Output::of(&mut sandbox.command("terraform-provider-iamready")).unwrap(),
        4,
        "this is a Terraform plugin",
    );
    let mut plugin = Running::start(
        &mut sandbox.as_terraform_plugin(&engine.cert.pem()).command("terraform-provider-iamready"),
    )
    .unwrap();
    plugin.until(|plugin| plugin.stdout().ends_with('\n')).unwrap();
    let line = plugin.stdout();
    let ["1", "6", "tcp", address, "grpc", certificate] =
        line.trim().split('|').collect::<Vec<_>>()[..]
    else {
        panic!("{line}")
    };
    let mut roots = rustls::RootCertStore::empty();
    roots.add(base64::prelude::BASE64_STANDARD_NO_PAD.decode(certificate).unwrap().into()).unwrap();

    // An HTTP/2 server that has admitted a client answers its preface with a SETTINGS frame.
    fn is_served(mut stream: impl Read + Write) -> bool {
        let mut frame = [0; 9];
        stream
            .write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
            .and_then(|()| stream.read_exact(&mut frame))
            .is_ok()
            && frame[3] == 4
    }
    let socket = || {
        TcpStream::connect(address)
            .inspect(|socket| socket.set_read_timeout(Some(seconds(60))).unwrap())
            .unwrap()
    };
    let is_admitted = |identity: Option<(&rcgen::Certificate, &rcgen::KeyPair)>| {
        let builder = rustls::ClientConfig::builder_with_provider(
            rustls::crypto::aws_lc_rs::default_provider().into(),
        )
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots.clone());
        let config = match identity {
            Some((certificate, key)) => {
                let key = rustls::crypto::aws_lc_rs::sign::any_supported_type(
                    &PrivatePkcs8KeyDer::from(key.serialize_der()).into(),
                )
                .unwrap();
                let pair = rustls::sign::CertifiedKey::new(vec![certificate.der().clone()], key);
                builder
                    .with_client_cert_resolver(Arc::new(rustls::sign::SingleCertAndKey::from(pair)))
            }
            None => builder.with_no_client_auth(),
        };
        let client =
            rustls::ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap())
                .unwrap();
        is_served(rustls::StreamOwned::new(client, socket()))
    };
    assert!(!is_served(socket()));
    assert!(!is_admitted(None));
    assert!(!is_admitted(Some((&stranger.cert, &stranger.signing_key))));
    assert!(!is_admitted(Some((&engine.cert, &stranger.signing_key))));
    assert!(is_admitted(Some((&engine.cert, &engine.signing_key))));
}

#[test]
fn an_interrupt_ends_the_command_line_while_a_file_is_being_read() {
    let server = simulator(0);
    let sandbox = sandbox(&server);
    rig::engine::Output::of(sandbox.command("mkfifo").arg("pipe")).unwrap().ok().unwrap();
    let mut wait = Running::start(sandbox.command("iamready").args([
        "wait",
        "app",
        "--policy-document",
        "pipe",
    ]))
    .unwrap();
    // Opening a pipe returns once its reader has it open.
    let _writer = std::fs::File::create(sandbox.path("work/pipe")).unwrap();
    signal(&wait, "INT", false);
    assert_fails(&wait.finish().unwrap(), 130, "interrupted");
}
