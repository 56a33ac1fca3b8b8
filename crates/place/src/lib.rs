#![doc = include_str!("../README.md")]

mod aws;
mod backends;
mod checkout;
mod keys;
mod options;
mod place;
mod postgres;
mod url;
mod workspace;

pub use aws::{Endpoints, Origin, Profiles, Section, Service, SignIn, partition};
pub use backends::{
    BackendType, Lock, Placeholder, http_address, is_secret_option, local_file, s3_key,
};
pub use checkout::Checkout;
pub use options::Options;
pub use place::{Place, Server};
pub use postgres::Postgres;
pub use workspace::{check_workspace, is_workspace_name};
