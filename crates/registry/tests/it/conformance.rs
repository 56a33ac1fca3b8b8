//! The one suite, on SQLite, on PostgreSQL, and through HTTP on PostgreSQL.

use std::sync::Arc;

use terrace_crossmodel::conformance::Host;
use terrace_crossmodel::{ManualClock, Registry, Service, UserName};
use terrace_registry::{Address, Limits, Server, ServerOptions};

use crate::support::*;

struct Direct {
    service: Service,
    clock: Arc<ManualClock>,
    database: Database,
}

impl Direct {
    fn new(database: Database, clock: Arc<ManualClock>) -> Self {
        Self {
            service: database.address.open_with(&keyed(KEY), clock.clone()).unwrap(),
            clock,
            database,
        }
    }
}

impl Host for Direct {
    fn connect(&self, user: &UserName) -> Registry {
        self.service.connect(user.clone())
    }

    fn restart(&mut self) {
        self.service = self.database.address.open_with(&keyed(KEY), self.clock.clone()).unwrap();
    }
}

struct Served(Server, Direct);

fn serve(direct: &Direct) -> Server {
    let limits = Limits { calls_per_second: u32::MAX, ..Limits::default() };
    Server::start(direct.service.clone(), "127.0.0.1:0", ServerOptions { limits, log: None })
        .unwrap()
}

impl Host for Served {
    fn connect(&self, user: &UserName) -> Registry {
        let token = self.1.connect(&UserName::admin()).issue_token(user, YEAR).unwrap();
        Address::Http(self.0.url())
            .connect_with(&bearer(&token.secret), self.1.clock.clone())
            .unwrap()
    }

    fn restart(&mut self) {
        self.1.restart();
        self.0 = serve(&self.1);
    }
}

mod sqlite {
    use super::*;
    terrace_crossmodel::conformance_tests!(|clock| Direct::new(Database::sqlite(), clock));
}

mod postgres {
    use super::*;
    terrace_crossmodel::conformance_tests!(|clock| Direct::new(Database::postgres(), clock));
}

mod http {
    use super::*;
    terrace_crossmodel::conformance_tests!(|clock| {
        let direct = Direct::new(Database::postgres(), clock);
        Served(serve(&direct), direct)
    });
}
