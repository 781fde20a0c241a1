//! Serves a folder on loopback, as a static web server would.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustls::crypto::aws_lc_rs;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub struct FileServer {
    pub port: u16,
    /// For `SSL_CERT_FILE`. It names `localhost`.
    pub certificate: String,
    site: Arc<Site>,
}

struct Site {
    folder: PathBuf,
    tls: Arc<ServerConfig>,
    served: Mutex<Vec<String>>,
}

impl FileServer {
    /// The one port answers both HTTPS and HTTP.
    pub fn start(folder: &Path) -> Self {
        let identity = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        let tls = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = tls.with_single_cert(vec![identity.cert.der().clone()], key.into()).unwrap();
        let site =
            Arc::new(Site { folder: folder.into(), tls: tls.into(), served: Mutex::default() });
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let (port, weak) = (listener.local_addr().unwrap().port(), Arc::downgrade(&site));
        std::thread::spawn(move || {
            while let (Ok((socket, _)), Some(site)) = (listener.accept(), weak.upgrade()) {
                std::thread::spawn(move || site.connect(socket));
            }
        });
        Self { port, certificate: identity.cert.pem(), site }
    }

    pub fn has_served(&self, suffix: &str) -> bool {
        self.site.served.lock().unwrap().iter().any(|path| path.ends_with(suffix))
    }
}

impl Site {
    fn connect(&self, socket: TcpStream) -> io::Result<()> {
        const TLS_HANDSHAKE: u8 = 22;
        socket.set_read_timeout(Some(Duration::from_secs(300)))?;
        let mut first = [0];
        socket.peek(&mut first)?;
        if first != [TLS_HANDSHAKE] {
            return self.answer(socket);
        }
        let connection = ServerConnection::new(self.tls.clone()).map_err(io::Error::other)?;
        self.answer(StreamOwned::new(connection, socket))
    }

    fn answer(&self, mut stream: impl Read + Write) -> io::Result<()> {
        let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
        let (status, body) = match std::fs::read(self.folder.join(path.trim_start_matches('/'))) {
            Ok(body) => {
                self.served.lock().unwrap().push(path.to_owned());
                ("200 OK", body)
            }
            Err(_) => ("404 Not Found", Vec::new()),
        };
        // Only by extension, so that the tree is shown to need no special settings.
        let kind = if path.ends_with(".json") { "json" } else { "octet-stream" };
        let head = format!(
            "HTTP/1.1 {status}\r\nContent-Type: application/{kind}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
            body.len()
        );
        stream.write_all(&[head.into_bytes(), body].concat())?;
        stream.flush()
    }
}
