//! One visitor of the shop in `Serve.java`, who works out each answer for itself.
//!
//! It shares the machine with the server that is measured, so it speaks just enough HTTP/1.1 and stays cheap.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// A server that is silent for this long hangs.
const READ_TIMEOUT: Duration = Duration::from_secs(120);
/// Each visit has its own connection and session.
const REQUESTS_IN_VISIT: u32 = 500;

/// The right answers in each of `seconds` from `start`. The first wrong one is an error.
pub fn run(port: u16, seed: u64, start: Instant, seconds: usize) -> Result<Vec<u64>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut answers = vec![0; seconds];
    loop {
        let mut visit = Visit::start(port)?;
        let mut in_cart = 0;
        for _ in 0..REQUESTS_IN_VISIT {
            let Some(count) = answers.get_mut(start.elapsed().as_secs() as usize) else { return Ok(answers) };
            let number = random.u32(1..1000);
            match random.u8(0..4) {
                0 => {
                    visit.expect(&format!("GET /shop/hello?name=n%C3%A9{number}"), "", &format!("Hello, né{number}"))?
                }
                1 => {
                    let items = (number..number + 20).map(|id| format!(r#"{{"id":{id},"price":{}}}"#, id * 7 % 100));
                    let list = format!("[{}]", items.collect::<Vec<_>>().join(","));
                    visit.expect(&format!("GET /shop/list?from={number}"), "", &list)?;
                }
                2 => {
                    let text = format!("word{number} ").repeat(number as usize);
                    visit.expect("POST /shop/shout", &text, &format!("WORD{number} ").repeat(number as usize))?;
                }
                _ => {
                    in_cart += number;
                    visit.expect(&format!("GET /shop/cart?add={number}"), "", &in_cart.to_string())?;
                }
            }
            *count += 1;
        }
        visit.expect("GET /shop/leave", "", &in_cart.to_string())?;
    }
}

struct Visit {
    connection: BufReader<TcpStream>,
    /// The header line that names the session, once there is one.
    cookie: String,
}

impl Visit {
    fn start(port: u16) -> Result<Self> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        stream.set_read_timeout(Some(READ_TIMEOUT))?;
        stream.set_nodelay(true)?;
        Ok(Self { connection: BufReader::new(stream), cookie: String::new() })
    }

    fn expect(&mut self, request: &str, body: &str, expected: &str) -> Result<()> {
        let answer = self.exchange(request, body).with_context(|| request.to_owned())?;
        ensure!(answer == expected.as_bytes(), "{request}: got {}, not {expected}", String::from_utf8_lossy(&answer));
        Ok(())
    }

    fn exchange(&mut self, request: &str, body: &str) -> Result<Vec<u8>> {
        let cookie = &self.cookie;
        let length = body.len();
        let message =
            format!("{request} HTTP/1.1\r\nHost: localhost\r\n{cookie}Content-Length: {length}\r\n\r\n{body}");
        self.connection.get_mut().write_all(message.as_bytes())?;
        let mut line = String::new();
        let mut length = None;
        self.connection.read_line(&mut line)?;
        ensure!(line.starts_with("HTTP/1.1 200"), "the status is {line:?}");
        while line.len() > "\r\n".len() {
            line.clear();
            self.connection.read_line(&mut line)?;
            if let Some(value) = line.strip_prefix("Content-Length: ") {
                length = Some(value.trim_end().parse()?);
            } else if let Some(value) = line.strip_prefix("Set-Cookie: ") {
                self.cookie = format!("Cookie: {}\r\n", value.split(';').next().unwrap_or_default());
            }
        }
        let mut answer = vec![0; length.context("the answer has no length")?];
        self.connection.read_exact(&mut answer)?;
        Ok(answer)
    }
}
