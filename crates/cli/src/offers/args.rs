//! The command lines of `offers`, `registry`, `serve` and `inputs`.

use std::time::Duration;

use clap::{Args, Subcommand};
use terrace_crossmodel::{
    AppName, Cidr, EndpointRef, Interface, OfferAccess, OfferFilter, OfferName, OfferUrl,
    ProjectName, RegistryAccess, Removal, Token, UserName,
};

use crate::spelling;

#[derive(Args)]
pub(crate) struct Offers {
    #[command(subcommand)]
    pub(super) verb: Option<Verb>,
    /// Print JSON
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

#[derive(Subcommand)]
pub(super) enum Verb {
    /// List this project's offers and their connections [default]
    List,
    /// Show both ends of this project's relations
    Status,
    /// Search the offers that you may read
    #[command(alias = "find-offers")]
    Find {
        /// A URL with parts left out, such as acme/ or .platform
        filter: Option<OfferFilter>,
        /// Only offers with an endpoint of this interface
        #[arg(long)]
        interface: Option<Interface>,
    },
    /// Show an offer's keys, types and status
    #[command(alias = "show-offer")]
    Show {
        /// The offer, as owner/project.offer
        url: OfferUrl,
    },
    /// Create or update an offer, here and in terrace.toml
    Offer {
        /// A root and some of the endpoints that it provides
        #[arg(value_name = "ROOT:ENDPOINT[,ENDPOINT]")]
        endpoints: String,
        /// The offer's name [default: the root's]
        name: Option<OfferName>,
    },
    /// Publish a root's outputs from its state, as after a run of the stock engine
    Publish {
        /// Its name under [roots]
        root: AppName,
        /// Publish although consumers break
        #[arg(long)]
        allow_breaking: bool,
        /// Accept a state of another lineage
        #[arg(long)]
        force: bool,
    },
    /// Raise a user's access to an offer
    Grant(Change),
    /// Take a level of access away, which may suspend connections
    Revoke(Change),
    /// Add a saas for an offer, here and in terrace.toml
    Consume {
        /// The offer, as owner/project.offer
        url: OfferUrl,
        /// Its name in this project [default: the offer's]
        alias: Option<AppName>,
    },
    /// Relate a root to a saas, here and in terrace.toml
    Relate {
        /// The requirer
        #[arg(value_name = "ROOT:ENDPOINT")]
        requirer: EndpointRef,
        /// The saas, or the URL of an offer to consume
        #[arg(value_name = "ALIAS[:ENDPOINT]")]
        provider: String,
        /// The networks that the root's traffic comes from
        #[arg(long, value_name = "CIDR", value_delimiter = ',')]
        via: Vec<Cidr>,
    },
    /// Stop delivering values over a connection
    Suspend {
        /// Its id in `terrace offers list`
        id: u64,
        /// The reason, which the consumer sees
        #[arg(long, default_value = "")]
        message: String,
    },
    /// Deliver values over a suspended connection again
    Resume {
        /// Its id in `terrace offers list`
        id: u64,
    },
    /// Remove a relation, once no instance uses it
    RemoveRelation {
        /// Its id in `terrace offers status`
        id: u64,
        #[command(flatten)]
        force: Force,
    },
    /// Remove a saas and its relations
    RemoveSaas {
        /// Its name in this project
        alias: AppName,
        #[command(flatten)]
        force: Force,
    },
    /// Remove an offer that has no connections
    RemoveOffer {
        /// The offer, as owner/project.offer
        url: OfferUrl,
        #[command(flatten)]
        force: Force,
    },
    /// Exchange news with the producers now
    Sync,
    /// Print this project's status, or an offer, each time it changes
    Watch {
        /// An offer, which need not exist yet
        url: Option<OfferUrl>,
    },
}

#[derive(Args)]
pub(super) struct Change {
    /// A user, or `everyone`
    pub(super) user: UserName,
    /// read, consume or admin
    pub(super) level: OfferAccess,
    /// The offer, as owner/project.offer
    pub(super) url: OfferUrl,
}

#[derive(Args)]
pub(super) struct Force {
    /// Evict the instances that still use it; their objects and states are not touched
    #[arg(long)]
    force: bool,
    /// With --force, first give them this long to leave
    #[arg(long, value_name = "TIME", value_parser = spelling::duration)]
    max_wait: Option<Duration>,
}

impl Force {
    pub(super) fn removal(&self) -> terrace_crossmodel::Result<Removal> {
        Removal::from_flags(self.force, self.max_wait)
    }
}

#[derive(Args)]
pub(crate) struct Admin {
    #[command(subcommand)]
    pub(super) verb: AdminVerb,
    /// Print JSON
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

#[derive(Subcommand)]
pub(super) enum AdminVerb {
    /// Show who you are in the registry
    Whoami,
    /// List the users and their tokens
    Users,
    /// Add a user, or change their level
    AddUser {
        /// A person or a service account
        name: UserName,
        /// login, add-project or superuser
        #[arg(long, default_value = "add-project")]
        level: RegistryAccess,
    },
    /// Remove a user, and suspend the connections that they made
    RemoveUser {
        /// The user
        name: UserName,
    },
    /// Make a token for a user, and print it once
    Token {
        /// The user
        name: UserName,
        /// How many days it lasts
        #[arg(long, default_value = "90", value_parser = clap::value_parser!(u32).range(1..))]
        days: u32,
    },
    /// End a token
    RevokeToken {
        /// Its id in `terrace registry users`
        id: Token,
    },
    /// Set a user's role in this project
    Role {
        /// The user
        name: UserName,
        /// The role
        #[arg(value_parser = ["none", "read", "write", "admin"])]
        level: String,
    },
    /// Give a project the name that terrace.toml now has
    RenameProject {
        /// Its old name, as owner/project
        from: ProjectName,
    },
    /// Forget a root of this project, with its offers
    RemoveRoot {
        /// Its name
        root: AppName,
        /// Evict its consumers too
        #[arg(long)]
        force: bool,
    },
    /// Forget a project, with its offers
    RemoveProject {
        /// Its name, as owner/project
        name: ProjectName,
        /// Evict its consumers too
        #[arg(long)]
        force: bool,
    },
    /// Encrypt every stored secret with the first key
    Reencrypt,
    /// Look for rows that refer to something that is gone
    Check,
}

#[derive(Args)]
pub(crate) struct Serve {
    /// Where to listen; put a TLS proxy in front of anything but loopback
    #[arg(
        long,
        value_name = "HOST:PORT",
        env = "TERRACE_LISTEN",
        default_value = "127.0.0.1:8700"
    )]
    pub(super) listen: String,
    /// The calls that one user may make each second
    #[arg(long, value_name = "N", default_value = "200", value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) rate: u32,
    /// The largest request
    #[arg(long, value_name = "MIB", default_value = "8", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub(super) max_request: u16,
    /// The most open connections
    #[arg(long, value_name = "N", default_value = "512", value_parser = clap::value_parser!(u16).range(1..))]
    pub(super) max_connections: u16,
}

#[derive(Args)]
pub(crate) struct Inputs {
    /// The root, or path@instance
    pub(super) root: String,
    /// Print secrets too
    #[arg(long)]
    pub(super) reveal: bool,
}
