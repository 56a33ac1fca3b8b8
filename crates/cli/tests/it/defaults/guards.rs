//! A guard that cannot tell fails closed.
