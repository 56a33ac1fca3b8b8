//! Files that terrace cannot parse, though a later engine may.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Project;
use crate::settings::Settings;
use crate::syntax::{self, File, Tolerance};
use crate::{Error, Instance, parallel};

impl Project {
    /// The files that could be used if the engine found no syntax error in them, each with an
    /// instance that needs it.
    pub fn unparsed_files(&self) -> Vec<(&Instance, Arc<File>)> {
        let mut suspects = BTreeMap::new();
        for instance in self.instances.values() {
            let named = instance.problems.iter().filter_map(|problem| problem.file.as_ref());
            let modules = instance.tree.modules().flat_map(|(_, module)| &module.diagnostics);
            for file in named.chain(modules.filter_map(|problem| problem.file.as_ref())) {
                suspects.entry(self.top.join(file)).or_insert(instance);
            }
        }
        // A pipe can be read only once.
        suspects.retain(|path, _| path.is_file());
        let found = parallel::map(&Vec::from_iter(suspects), |(path, instance)| {
            let file = File::read_source(path).ok()?;
            let parses = |tolerance| syntax::parse_body_with(&file, tolerance).is_ok();
            let is_in_doubt = !parses(Tolerance::of(&file, &self.loader.accepted))
                && parses(Tolerance::AnyExpression);
            is_in_doubt.then_some((*instance, file))
        });
        found.into_iter().flatten().collect()
    }

    /// Loads the project again, on the engine's word that the files with these SHA-256 hashes parse.
    /// What terrace cannot parse in them is unknown. Downloaded modules must be fetched again.
    pub fn accept_syntax(&mut self, hashes: BTreeSet<String>) -> Result<(), Error> {
        let mut loader = self.loader.renewed();
        loader.accepted.extend(hashes);
        let settings = Settings::load(&self.top).map_err(Error::Settings)?;
        *self = Self::with_loader(self.top.clone(), self.options.clone(), &settings, loader)?;
        self.check_flags()
    }
}
