//! The provider host as a program of its own, for callers that do not run it themselves.

fn main() -> std::io::Result<()> {
    terrace_host::serve()
}
