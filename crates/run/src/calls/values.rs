//! The values of variables, on their way into an engine and back out in its plan.

use std::path::{Path, PathBuf};

use terrace_config::Instance;
use terrace_plan_slice::Slice;

use crate::Error;
use crate::scratch::write_private;

/// Variable values in a private file, which lasts only as long as this does.
pub struct VarFile(Option<PathBuf>);

impl VarFile {
    /// Writes the file into `dir`, unless there are no values.
    pub fn write(dir: &Path, text: &str) -> Result<Self, Error> {
        if text.is_empty() {
            return Ok(Self(None));
        }
        let path = dir.join("values.tfvars");
        write_private(&path, text.as_bytes())?;
        Ok(Self(Some(path)))
    }

    /// The argument that names it.
    pub fn flag(&self) -> Option<String> {
        self.0.as_ref().map(|path| format!("-var-file={}", path.display()))
    }
}

impl Drop for VarFile {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            let _ = std::fs::remove_file(path);
        }
    }
}

/// The values that an engine in the root's directory would not find by itself, as a variable file.
pub fn given_values(instance: &Instance) -> String {
    let given = instance.inputs.iter().filter(|(_, input)| !input.origin.is_automatic());
    given.map(|(name, input)| format!("{name} = {}\n", input.hcl)).collect()
}

/// A lone plan without the variables listed as `credentials`: it must not depend on who made it.
pub fn without_credentials(instance: &Instance, slice: Slice) -> Slice {
    let inputs = &instance.inputs;
    if !inputs.values().any(|input| input.credential) {
        return slice;
    }
    let mut json = slice.json().clone();
    if let Some(variables) = json.get_mut("variables").and_then(|all| all.as_object_mut()) {
        variables.retain(|name, _| !inputs.get(name).is_some_and(|input| input.credential));
    }
    serde_json::from_value(json).unwrap_or(slice)
}
