//! A root's composed plan is its own plan, or the root is set aside.
