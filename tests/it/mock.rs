//! Loopback stand-ins for what is not an AWS API: metadata endpoints, and places that no call
//! may reach.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use iamready_sim::Server;
use rig::engine::{Output, Sandbox};

use crate::support::{sandbox, seconds};

/// Answers each request from its head: the request line and the headers, in lower case.
pub struct Mock {
    pub url: String,
    heads: Arc<Mutex<Vec<String>>>,
    stop: Arc<AtomicBool>,
}

impl Mock {
    pub fn start(answer: impl Fn(&str) -> (u16, String) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            heads: Arc::default(),
            stop: Arc::default(),
        };
        let (heads, stop) = (mock.heads.clone(), mock.stop.clone());
        std::thread::spawn(move || {
            for mut stream in
                listener.incoming().flatten().take_while(|_| !stop.load(Ordering::SeqCst))
            {
                stream.set_read_timeout(Some(seconds(5))).unwrap();
                let lines = BufReader::new(&stream)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty());
                let head = lines.take(100).collect::<Vec<_>>().join("\n").to_lowercase();
                let (status, body) = answer(&head);
                heads.lock().unwrap().push(head);
                let headers = format!(
                    "content-length: {}\r\nconnection: close\r\nx-aws-ec2-metadata-token-ttl-seconds: 21600",
                    body.len()
                );
                let _ = write!(stream, "HTTP/1.1 {status} Mock\r\n{headers}\r\n\r\n{body}");
                // Closing on an unread body would reset the connection.
                let _ = stream.read_to_end(&mut Vec::new());
            }
        });
        mock
    }

    pub fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.url.trim_start_matches("http://"));
    }
}

/// A listener that must receive nothing. It checks that when it is dropped.
pub struct Decoy(TcpListener);

impl Decoy {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.0.local_addr().unwrap())
    }

    /// A sandbox with no keys, in which every default leads here: the environment's endpoint,
    /// any public endpoint (by way of the proxy), and the instance's metadata. Only KMS has its own.
    pub fn sandbox(&self, server: &Server) -> Sandbox {
        let mut sandbox = sandbox(server);
        sandbox.without_keys().unset(&["AWS_EC2_METADATA_DISABLED"]);
        for name in [
            "AWS_ENDPOINT_URL",
            "AWS_ENDPOINT_URL_STS",
            "HTTPS_PROXY",
            "AWS_EC2_METADATA_SERVICE_ENDPOINT",
        ] {
            sandbox.set(name, self.url());
        }
        sandbox.set("AWS_ENDPOINT_URL_KMS", server.url());
        // Engines talk to their own plugins through the same variables.
        sandbox.set("NO_PROXY", "127.0.0.1");
        sandbox
    }
}

impl Drop for Decoy {
    fn drop(&mut self) {
        assert!(
            std::thread::panicking() || self.0.accept().is_err(),
            "a call went where it must not"
        );
    }
}

/// Runs the command line with both endpoints set to `server`.
pub fn through(server: &Server, sandbox: &Sandbox, arguments: &[&str]) -> Output {
    sandbox
        .iamready(
            &[arguments, &["--sts-endpoint", &server.url(), "--iam-endpoint", &server.url()]]
                .concat(),
        )
        .unwrap()
}
