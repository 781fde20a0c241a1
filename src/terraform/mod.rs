//! Serves Terraform's plugin protocol 6, to Terraform and OpenTofu.

pub mod codec;
mod schema;
mod service;
mod tls;

use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use futures_util::stream;
use tokio::io::DuplexStream;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use crate::process::{self, MAX_MESSAGE_BYTES, Signals};
use crate::readiness::{Connect, Spelling};
use crate::resource::Provider;

pub const RESOURCE_TYPE: &str = "iamready_role_readiness";

/// Not a secret: it only tells a launch by an engine from one by hand.
pub const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const TLS_HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);

#[allow(clippy::all, dead_code)]
mod proto {
    tonic::include_proto!("tfplugin6");
    pub mod controller {
        tonic::include_proto!("plugin");
    }
}

/// Serves until the engine says to shut down, or dies.
pub async fn serve(connect: Connect) -> io::Result<()> {
    if std::env::var("TF_PLUGIN_MAGIC_COOKIE").as_deref() != Ok(COOKIE) {
        return Err(io::Error::other(
            "this is a Terraform plugin, which Terraform or OpenTofu starts; for the command line, run it as `iamready`",
        ));
    }
    let orphaned = process::orphaned();
    let mut signals = Signals::new()?;
    // The engine sends no certificate only when its user has switched TLS off.
    let tls = std::env::var("PLUGIN_CLIENT_CERT")
        .ok()
        .map(|pem| tls::acceptor(&pem))
        .transpose()
        .map_err(io::Error::other)?;
    let (acceptor, certificate) = tls.unzip();
    // TCP rather than a Unix socket: it works on every system, and with any length of TMPDIR.
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    writeln!(
        io::stdout(),
        "1|6|tcp|{}|grpc|{}",
        listener.local_addr()?,
        certificate.unwrap_or_default()
    )?;

    let provider = Arc::new(Provider::new(Spelling::Terraform, connect));
    let shutdown = CancellationToken::new();
    let (accepted, mut incoming) = mpsc::channel(1);
    let server = tonic::transport::Server::builder()
        .add_service(
            proto::provider_server::ProviderServer::new(service::Service(provider.clone()))
                .max_decoding_message_size(MAX_MESSAGE_BYTES),
        )
        .add_service(proto::controller::grpc_controller_server::GrpcControllerServer::new(
            service::Controller(shutdown.clone()),
        ))
        .serve_with_incoming_shutdown(
            stream::poll_fn(move |cx| incoming.poll_recv(cx)),
            shutdown.cancelled(),
        );
    // The engine gets the same signal, and needs the provider alive to end the run cleanly.
    let stop_on_signal = async {
        loop {
            signals.next().await;
            provider.stop();
        }
    };
    // A connection that lingers must not keep the process alive.
    let overdue = async {
        shutdown.cancelled().await;
        tokio::time::sleep(Duration::from_millis(500)).await;
    };
    tokio::select! {
        result = server => result.map_err(io::Error::other),
        result = accept(listener, acceptor, accepted) => result,
        () = stop_on_signal => Ok(()),
        () = overdue => Ok(()),
        () = orphaned => Ok(()),
    }
}

type Accepted = mpsc::Sender<io::Result<DuplexStream>>;

async fn accept(
    listener: TcpListener,
    acceptor: Option<TlsAcceptor>,
    accepted: Accepted,
) -> io::Result<()> {
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            // Such as a client that has already gone, or a lack of file handles: both pass.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let relay = relay(socket, acceptor.clone(), accepted.clone());
        tokio::spawn(async {
            // The engine reports a TLS failure only as a schema that would not load.
            if let Err(error) = relay.await {
                tracing::warn!("refused a connection: {error}");
            }
        });
    }
}

/// Hands a connection to the gRPC server, once its client has proved to be the engine.
async fn relay(
    mut socket: TcpStream,
    acceptor: Option<TlsAcceptor>,
    accepted: Accepted,
) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let (mut near, far) = tokio::io::duplex(64 * 1024);
    let hand_over = async {
        accepted.send(Ok(far)).await.map_err(|_| io::Error::other("the server has stopped"))
    };
    // However the connection then ends, the engine knows.
    let _ = match acceptor {
        Some(acceptor) => {
            let mut stream =
                tokio::time::timeout(TLS_HANDSHAKE_TIMEOUT, acceptor.accept(socket)).await??;
            hand_over.await?;
            tokio::io::copy_bidirectional(&mut stream, &mut near).await
        }
        None => {
            hand_over.await?;
            tokio::io::copy_bidirectional(&mut socket, &mut near).await
        }
    };
    Ok(())
}
