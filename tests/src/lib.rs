//! The engines, providers and servers that the tests of terrace run against.
