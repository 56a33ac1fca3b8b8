//! 50 clients on 1,000 relations, with `terrace serve` killed and restarted midway.

mod load;
mod served;

use terrace_testkit::{Postgres, Repo};

fn main() {
    let size = load::Size { clients: 50, offers: 20, rounds: 4 };
    let (repo, postgres) = (Repo::new(), Postgres::start());
    for (name, registry) in [("SQLite", "registry.db".to_owned()), ("PostgreSQL", postgres.url())] {
        println!("{name}: {}", load::run(&repo, &registry, size));
    }
}
