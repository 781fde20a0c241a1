//! A SOCKS 5 proxy (RFC 1928) that takes hosts by name, and sends every one to the simulator.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread::spawn;

use iamready_sim::Server;

const MAX_CONNECTIONS: usize = 100;

pub struct Socks {
    pub address: SocketAddr,
    hosts: Arc<Mutex<Vec<String>>>,
}

impl Socks {
    pub fn to(server: &Server) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { address: listener.local_addr().unwrap(), hosts: Arc::default() };
        let (hosts, upstream) = (proxy.hosts.clone(), server.url().replace("http://", ""));
        spawn(move || {
            for mut client in listener.incoming().take(MAX_CONNECTIONS).flatten() {
                hosts.lock().unwrap().push(greet(&mut client));
                let server = TcpStream::connect(&upstream).unwrap();
                relay(client.try_clone().unwrap(), server.try_clone().unwrap());
                relay(server, client);
            }
        });
        proxy
    }

    /// The one that each connection asked for.
    pub fn hosts(&self) -> Vec<String> {
        self.hosts.lock().unwrap().clone()
    }
}

fn greet(client: &mut TcpStream) -> String {
    let read = |mut from: &TcpStream, count: u8| {
        let mut bytes = vec![0; count.into()];
        from.read_exact(&mut bytes).unwrap();
        bytes
    };
    read(client, read(client, 2)[1]);
    client.write_all(&[5, 0]).unwrap();
    assert_eq!(read(client, 4), [5, 1, 0, 3], "it is no request to connect to a name");
    let host = read(client, read(client, 1)[0]);
    let _port = read(client, 2);
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
    String::from_utf8(host).unwrap()
}

fn relay(mut from: TcpStream, mut to: TcpStream) {
    spawn(move || io::copy(&mut from, &mut to).and_then(|_| to.shutdown(Shutdown::Write)));
}
