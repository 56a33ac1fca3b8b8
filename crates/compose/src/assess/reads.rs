//! Reads that cannot be wired, or cannot be made from another directory.

use terrace_config::{Project, Read, Target};

use super::{Assessor, Reason};
use crate::{tree, wiring};

impl Assessor<'_> {
    pub(super) fn reads(&mut self, project: &Project) {
        for read in &self.instance.reads {
            if let Some(problem) = self.read_problem(project, read) {
                let text = format!("{} {problem}", read.address());
                self.add(Reason { text, file: Some(read.file.clone()), line: Some(read.line) });
            }
            // An ancestor could write that state, and no edge delays the reading.
            if read.instances.iter().any(|one| matches!(one.target, Target::Outside(_))) {
                self.assessment.gateable = false;
            }
        }
    }

    fn read_problem(&self, project: &Project, read: &Read) -> Option<String> {
        let (mut outside, mut inside) = (false, false);
        for instance in &read.instances {
            match &instance.target {
                Target::Unknown(why) => return Some(format!("cannot be resolved: {why}")),
                Target::Outside(_) => outside = true,
                Target::Instance(id) | Target::LastApplied(id) => {
                    if project.instances.get(id).is_some_and(|other| other.encrypted) {
                        return Some(format!("reads the encrypted state of {id}"));
                    }
                    inside |= matches!(instance.target, Target::Instance(_));
                }
            }
        }
        let relative = read.instances.iter().any(wiring::is_relative_read);
        if !inside && !relative {
            return None;
        }
        // From here on, the block may be replaced.
        let Some((_, block)) = tree::read_block(self.instance, read) else {
            return Some("is inside a `check` block".to_owned());
        };
        if !block.blocks.is_empty() {
            return Some(format!("has a `{}` block", block.blocks[0].kind));
        }
        if outside && block.expr("depends_on").is_some() {
            return Some("waits for other objects before it reads an outside state".to_owned());
        }
        // Where only some instances are wired, the generated root reads for the others.
        let mixed = read.instances.windows(2).any(|pair| pair[0].target != pair[1].target);
        if !mixed && !relative {
            return None;
        }
        let why = read.instances.iter().find_map(|instance| instance.config.unknown_reason())?;
        Some(format!("has a `config` that is not known: {why}"))
    }
}
