//! `iamready-sim [LAG_SECONDS]`: serves the simulator for manual use.
//!
//! It prints its URL, and stops when standard input closes or an hour has passed.

use std::io;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use iamready_sim::{ACCESS_KEY, Lag, SECRET_KEY, Server, World};

const LONGEST_RUN: Duration = Duration::from_secs(3600);

fn main() -> io::Result<ExitCode> {
    let Some(lag) = std::env::args().nth(1).map_or(Some(Lag::None), |text| parse_lag(&text)) else {
        eprintln!("usage: iamready-sim [LAG_SECONDS]");
        return Ok(ExitCode::from(2));
    };
    let server = Server::start(World::new(0, lag))?;
    println!("{}", server.url());
    eprintln!("export AWS_ENDPOINT_URL={} AWS_REGION=eu-west-1", server.url());
    eprintln!("export AWS_ACCESS_KEY_ID={ACCESS_KEY} AWS_SECRET_ACCESS_KEY={SECRET_KEY}");

    let (closed, on_close) = mpsc::channel();
    std::thread::spawn(move || closed.send(io::copy(&mut io::stdin(), &mut io::sink())));
    let _ = on_close.recv_timeout(LONGEST_RUN);
    for call in server.calls() {
        let outcome = call.error.as_deref().unwrap_or("ok");
        eprintln!("{:8.3} {} {} {outcome}", call.at.as_secs_f64(), call.service, call.action);
    }
    Ok(ExitCode::SUCCESS)
}

fn parse_lag(seconds: &str) -> Option<Lag> {
    let lag = Duration::try_from_secs_f64(seconds.parse().ok()?).ok()?;
    (lag <= LONGEST_RUN).then_some(if lag.is_zero() { Lag::None } else { Lag::Fixed(lag) })
}
