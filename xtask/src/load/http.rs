//! A client's connection. It shares the machine with the server that is measured, so it speaks just enough HTTP/1.1
//! and stays cheap.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

/// A server that is silent for this long hangs.
const READ_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Connection {
    stream: BufReader<TcpStream>,
    /// The header line that names the session, once there is one.
    cookie: String,
}

impl Connection {
    pub fn open(port: u16) -> Result<Self> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        stream.set_read_timeout(Some(READ_TIMEOUT))?;
        stream.set_nodelay(true)?;
        Ok(Self { stream: BufReader::new(stream), cookie: String::new() })
    }

    pub fn expect(&mut self, request: &str, body: &str, expected: &str) -> Result<()> {
        let answer = self.exchange(request, body).with_context(|| request.to_owned())?;
        ensure!(answer == expected.as_bytes(), "{request}: got {}, not {expected}", String::from_utf8_lossy(&answer));
        Ok(())
    }

    fn exchange(&mut self, request: &str, body: &str) -> Result<Vec<u8>> {
        let cookie = &self.cookie;
        let length = body.len();
        let content_type = if body.starts_with('{') { "Content-Type: application/json\r\n" } else { "" };
        let message = format!(
            "{request} HTTP/1.1\r\nHost: localhost\r\n{cookie}{content_type}Content-Length: {length}\r\n\r\n{body}"
        );
        self.stream.get_mut().write_all(message.as_bytes())?;
        let mut line = String::new();
        let mut length = None;
        let mut is_chunked = false;
        self.stream.read_line(&mut line)?;
        ensure!(line.starts_with("HTTP/1.1 200"), "the status is {line:?}");
        while line.len() > "\r\n".len() {
            line.clear();
            self.stream.read_line(&mut line)?;
            if let Some(value) = line.strip_prefix("Content-Length: ") {
                length = Some(value.trim_end().parse()?);
            } else if line.starts_with("Transfer-Encoding: chunked") {
                is_chunked = true;
            } else if let Some(value) = line.strip_prefix("Set-Cookie: ") {
                self.cookie = format!("Cookie: {}\r\n", value.split(';').next().unwrap_or_default());
            }
        }
        if is_chunked {
            return self.read_chunks();
        }
        let mut answer = vec![0; length.context("the answer has no length")?];
        self.stream.read_exact(&mut answer)?;
        Ok(answer)
    }

    fn read_chunks(&mut self) -> Result<Vec<u8>> {
        let mut answer = Vec::new();
        loop {
            let mut line = String::new();
            self.stream.read_line(&mut line)?;
            let length = usize::from_str_radix(line.trim_end(), 16).context("a chunk has no length")?;
            let start = answer.len();
            answer.resize(start + length, 0);
            self.stream.read_exact(&mut answer[start..])?;
            self.stream.skip_until(b'\n')?;
            if length == 0 {
                return Ok(answer);
            }
        }
    }
}
