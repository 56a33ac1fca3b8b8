//! 50 clients on 1,000 relations, with `terrace serve` killed and restarted midway.
//!
//! It runs on `sqlite` and on `postgres`, or only on the one named as an argument.

mod load;
mod served;

use terrace_testkit::{Postgres, Repo};

const SIZE: load::Size = load::Size { clients: 50, offers: 20, rounds: 2 };

fn main() {
    let named = |name| std::env::args().any(|arg| arg == name);
    if !named("postgres") {
        println!("SQLite: {}", load::run(&Repo::new(), "registry.db", SIZE));
    }
    if !named("sqlite") {
        let postgres = Postgres::start();
        println!("PostgreSQL: {}", load::run(&Repo::new(), &postgres.url(), SIZE));
    }
}
