//! A bare signing client that keeps to one connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use aws_lc_rs::{digest, hmac};
use iamready_sim::{ACCESS_KEY, SECRET_KEY, Server};
use serde_json::Value;

use crate::secs;

pub struct Client {
    stream: BufReader<TcpStream>,
    pub region: &'static str,
    pub secret: &'static str,
}

impl Client {
    pub fn connect(server: &Server) -> Client {
        let stream = TcpStream::connect(server.url().trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(secs(20))).unwrap();
        Client { stream: BufReader::new(stream), region: "us-east-1", secret: SECRET_KEY }
    }

    pub fn query(&mut self, service: &str, form: &str) -> io::Result<String> {
        self.post(service, "content-type: application/x-www-form-urlencoded", form)
    }

    pub fn json(&mut self, service: &str, action: &str, body: Value) -> String {
        self.post(service, &format!("x-amz-target: Service.{action}"), &body.to_string()).unwrap()
    }

    /// Sends the target in absolute form, as to a proxy, and gives the answer's body.
    fn post(&mut self, service: &str, header: &str, body: &str) -> io::Result<String> {
        let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        let hash = |text: &str| hex(digest::digest(&digest::SHA256, text.as_bytes()).as_ref());
        let date = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ").to_string();
        let scope = format!("{}/{}/{service}/aws4_request", &date[..8], self.region);
        let canonical = format!("POST\n/\n\nhost:aws.invalid\n\nhost\n{}", hash(body));
        let to_sign = format!("AWS4-HMAC-SHA256\n{date}\n{scope}\n{}", hash(&canonical));
        let first_key = format!("AWS4{}", self.secret).into_bytes();
        let signature = scope.split('/').chain([to_sign.as_str()]).fold(first_key, |key, part| {
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), part.as_bytes()).as_ref().to_vec()
        });
        let request = format!(
            "POST http://aws.invalid/ HTTP/1.1\r\nhost: aws.invalid\r\n{header}\r\nx-amz-date: {date}\r\n\
             authorization: AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/{scope}, SignedHeaders=host, \
             Signature={}\r\ncontent-length: {}\r\n\r\n{body}",
            hex(&signature),
            body.len(),
        );
        self.stream.get_mut().write_all(request.as_bytes())?;

        let mut length = 0;
        for line in self.stream.by_ref().lines().take(100) {
            match line?.split_once(": ") {
                Some(("content-length", value)) => length = value.parse().unwrap(),
                None if length > 0 => break,
                _ => {}
            }
        }
        let mut answer = vec![0; length];
        self.stream.read_exact(&mut answer)?;
        Ok(String::from_utf8(answer).unwrap())
    }
}
