//! Serves Pulumi's provider protocol.

mod carried;
pub mod codec;
pub mod component;
mod engine;
mod failure;
mod marks;
mod service;
mod settings;

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};

use tonic::transport::server::TcpIncoming;

use crate::process::{self, MAX_MESSAGE_BYTES, Signals};
use crate::readiness::Connect;
use crate::resource::Provider;
use crate::wording::Spelling;

pub use settings::SETTINGS;

pub const RESOURCE_TOKEN: &str = "iamready:index:RoleReadiness";
pub const COMPONENT_TOKEN: &str = "iamready:index:ReadyRole";

const SCHEMA: &str = include_str!("../../schema.json");

#[allow(clippy::all, dead_code)]
mod proto {
    tonic::include_proto!("pulumirpc");
}

/// Serves until a signal comes, which is how newer engines say to exit, or the engine dies.
pub async fn serve(connect: Connect) -> io::Result<()> {
    // The engine's address is the last argument. There is none when someone has started the
    // provider by hand for the engine to attach to, and then its parent is not the engine.
    let address = std::env::args_os()
        .skip(1)
        .last()
        .and_then(|last| last.into_string().ok())
        .filter(|last| !last.starts_with('-'));
    let orphaned = process::orphaned();
    let mut signals = Signals::new()?;
    let incoming =
        TcpIncoming::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, 0)))?.with_nodelay(Some(true));
    writeln!(io::stdout(), "{}", incoming.local_addr()?.port())?;

    let service = service::Service::new(Provider::new(Spelling::Pulumi, connect));
    address.iter().for_each(|address| service.engine.attach(address));
    let service = proto::resource_provider_server::ResourceProviderServer::new(service)
        .max_decoding_message_size(MAX_MESSAGE_BYTES);
    tokio::select! {
        result = tonic::transport::Server::builder().add_service(service).serve_with_incoming(incoming) => result.map_err(io::Error::other),
        () = signals.next() => Ok(()),
        () = orphaned, if address.is_some() => Ok(()),
    }
}
