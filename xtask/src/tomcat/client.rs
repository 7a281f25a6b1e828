//! One visitor of the shop in `Serve.java`, who works out each answer for itself.

use std::time::Instant;

use anyhow::Result;

use crate::load::http::Connection;

/// Each visit has its own connection and session.
const REQUESTS_IN_VISIT: u32 = 500;

/// The right answers in each of `seconds` from `start`. The first wrong one is an error.
pub fn run(port: u16, seed: u64, start: Instant, seconds: usize) -> Result<Vec<u64>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut answers = vec![0; seconds];
    loop {
        let mut visit = Connection::open(port)?;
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
