//! One customer of the shop in `testdata/bench/service`, who works out each answer for itself.

use std::time::Instant;

use anyhow::Result;

use crate::load::http::Connection;

const MAX_REQUESTS: u32 = 1_000_000;
/// As in `Shop.java`.
const PRODUCTS: u32 = 1000;
const CATEGORIES: u32 = 50;

/// A [`Client`](crate::load::Client). It cancels each order before the next, so the database does not grow.
pub fn run(port: u16, seed: u64, start: Instant, seconds: usize) -> Result<Vec<u64>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut connection = Connection::open(port)?;
    let mut answers = vec![0; seconds];
    let mut open_order: Option<String> = None;
    let order_path = format!("/orders/{seed}");
    for _ in 0..MAX_REQUESTS {
        let Some(count) = answers.get_mut(start.elapsed().as_secs() as usize) else { break };
        let id = random.u32(0..PRODUCTS);
        match (random.u8(0..10), &open_order) {
            (0..4, _) => connection.expect(&format!("GET /products/{id}"), "", &product(id))?,
            (4..6, _) => {
                let category = id % CATEGORIES;
                let page = list((0..10).map(|index| product(category + index * CATEGORIES)));
                connection.expect(&format!("GET /products?category=c{category}&size=10"), "", &page)?;
            }
            (_, None) => {
                let items = Vec::from_iter((0..random.u8(1..6)).map(|_| (random.u32(0..PRODUCTS), random.u32(1..9))));
                let lines = list(items.iter().map(|(id, count)| format!(r#"{{"product":{id},"count":{count}}}"#)));
                let total: u32 = items.iter().map(|&(id, count)| price(id) * count).sum();
                let receipt = format!(r#"{{"lines":{lines},"total":{total}}}"#);
                connection.expect(&format!("PUT {order_path}"), &format!(r#"{{"lines":{lines}}}"#), &receipt)?;
                open_order = Some(receipt);
            }
            (6..8, Some(receipt)) => connection.expect(&format!("GET {order_path}"), "", receipt)?,
            (_, Some(receipt)) => {
                connection.expect(&format!("DELETE {order_path}"), "", receipt)?;
                open_order = None;
            }
        }
        *count += 1;
    }
    Ok(answers)
}

fn price(id: u32) -> u32 {
    100 + id * 37 % 900
}

fn product(id: u32) -> String {
    format!(r#"{{"id":{id},"name":"Product {id}","category":"c{}","price":{}}}"#, id % CATEGORIES, price(id))
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(","))
}
