//! The engine's check of a root's configuration, which needs no values and no upstream state.

use terrace_apply_output::Diagnostic;
use terrace_engine::Kind;

use super::Job;
use super::attribution::placed;
use crate::workdir::errors_of;

pub(super) fn validate(job: &Job<'_>) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
    let instance = job.members[0];
    let mut workdir = job.workdir().map_err(errors_of)?;
    workdir.use_private_data_dir();
    workdir.init().map_err(|errors| placed(instance, errors))?;
    // A plan does not look at test files, which `validate` does from Terraform 1.6 on.
    let version = (job.engine.version.major, job.engine.version.minor);
    let mut args = vec!["validate", "-no-color"];
    if job.engine.kind != Kind::Terraform || version >= (1, 6) {
        args.push("-no-tests");
    }
    match workdir.read(&args, None) {
        Ok(_) => Ok(Vec::new()),
        Err(errors) if errors.iter().any(|error| error.file.is_some()) => {
            Ok(placed(instance, errors))
        }
        Err(errors) => Err(errors),
    }
}
