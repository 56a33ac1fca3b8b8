//! `terrace fmt`: the formatting of the engine and of Terragrunt, for many roots' files at once.
//!
//! Each program formats plainly named copies in a temporary directory. So one start serves any
//! number of files, whatever their names, and a check cannot write to the user's.

mod files;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use terrace_apply_output::Diagnostic;
use terrace_config::terragrunt::{PROGRAM, is_generated};
use terrace_config::{Instance, InstanceId, Project};
use terrace_engine::Command;

use self::files::Language;
use crate::workdir::files::write_private;
use crate::workdir::{FileError, engine_errors, error_of, errors_of, neutral_environment};
use crate::{Error, Tools};

/// What formatting some roots' files would change. Nothing is written yet.
#[derive(Debug, Default)]
pub struct Formatting {
    /// How many files were looked at.
    pub files: usize,
    /// The files that are not formatted, by name.
    pub untidy: Vec<UntidyFile>,
    /// Syntax errors and other failures, each with the first instance that has the file, or else
    /// with the file's directory.
    pub errors: Vec<(InstanceId, Diagnostic)>,
}

/// A file that is not formatted. `Debug` leaves out its text, which may hold secrets.
pub struct UntidyFile {
    /// Its name from the top, with links resolved.
    pub name: String,
    path: PathBuf,
    before: Vec<u8>,
    after: Vec<u8>,
}

impl UntidyFile {
    /// Whether it starts with a byte order mark, which formatting removes and editors hide.
    pub fn has_byte_order_mark(&self) -> bool {
        self.before.starts_with("\u{feff}".as_bytes())
    }

    /// Writes the formatted text in place, so that the file keeps its owner, mode and links.
    pub fn write(&self) -> Result<(), FileError> {
        let write = || {
            if fs::read(&self.path)? != self.before {
                return Err(io::Error::other("it was edited meanwhile; run the command again"));
            }
            let mut file = File::options().write(true).open(&self.path)?;
            file.write_all(&self.after)?;
            file.set_len(self.after.len() as u64)
        };
        write().map_err(FileError::at(&self.path))
    }
}

impl std::fmt::Debug for UntidyFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("UntidyFile").field("name", &self.name).finish_non_exhaustive()
    }
}

/// A file of the user's, as it was read.
struct Source<'a> {
    /// The instance whose programs format it.
    instance: &'a Instance,
    /// What its errors are listed under.
    owner: InstanceId,
    path: PathBuf,
    bytes: Vec<u8>,
}

impl Tools {
    /// Formats the files of these instances' roots and local modules, and their variable files.
    /// Of the `others`, it formats those that an engine takes, with the first instance's engine.
    pub fn format(
        &self,
        project: &Project,
        ids: &[InstanceId],
        others: &[PathBuf],
    ) -> Result<Formatting, Error> {
        let scratch = self.scratch(project)?;
        let cache = scratch.cache().canonicalize().unwrap_or(scratch.cache().to_owned());
        let instances: Vec<_> = ids.iter().filter_map(|id| project.instances.get(id)).collect();
        let mut wanted = Vec::new();
        for &instance in &instances {
            let files = files::of_instance(project, instance, &cache).into_iter();
            wanted.extend(files.map(|file| (instance, instance.id.clone(), file)));
        }
        if let Some(instance) = instances.first().copied().or(project.instances.values().next()) {
            for file in files::among(project, others, &cache) {
                let dir = project.name_of(file.0.parent().unwrap_or(&project.top));
                wanted.push((instance, dir.as_str().into(), file));
            }
        }

        let (mut formatting, mut seen) = (Formatting::default(), BTreeSet::new());
        let (mut by_program, mut engines) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for (instance, owner, (path, language)) in wanted {
            let mut fail = |error| formatting.errors.push((owner.clone(), error));
            let engine = engines.entry(&instance.id).or_insert_with(|| {
                self.engine_of(project, instance).map_err(|error| fail(error_of(error))).ok()
            });
            let Some(engine) = engine else { continue };
            if !seen.insert(path.clone()) {
                continue;
            }
            let program = match language {
                Language::Engine => (engine.path.clone(), Some(engine.version.clone())),
                Language::Terragrunt => (PROGRAM.into(), None),
            };
            match fs::read(&path).map_err(FileError::at(&path)) {
                Ok(bytes) if is_generated(bytes.as_slice()) => {}
                Ok(bytes) => {
                    let source = Source { instance, owner, path, bytes };
                    by_program.entry((language, program)).or_default().push(source);
                }
                Err(error) => fail(error_of(error)),
            }
        }
        for ((language, _), sources) in by_program {
            self.format_copies(project, language, sources, &mut formatting)?;
        }
        formatting.untidy.sort_by(|a, b| a.name.cmp(&b.name));
        self.go_on().map(|()| formatting)
    }

    fn format_copies(
        &self,
        project: &Project,
        language: Language,
        sources: Vec<Source<'_>>,
        formatting: &mut Formatting,
    ) -> Result<(), Error> {
        let (dir, first) = (self.scratch(project)?.brief_dir()?, sources[0].instance);
        let extension = if language == Language::Engine { "tf" } else { "hcl" };
        let named = |(number, source)| (format!("terrace-copy-{number:06}.{extension}"), source);
        let copies: BTreeMap<_, Source<'_>> = sources.into_iter().enumerate().map(named).collect();
        for (name, source) in &copies {
            write_private(&dir.path().join(name), &source.bytes)?;
        }
        let errors = match language {
            Language::Engine => self.run_engine(project, first, dir.path()),
            Language::Terragrunt => self.run_terragrunt(project, first, dir.path()),
        };
        for error in errors {
            let copy = error.file.as_ref().and_then(|file| Path::new(file).file_name()?.to_str());
            let Some((copy, source)) = copy.and_then(|copy| copies.get_key_value(copy)) else {
                formatting.errors.push((first.id.clone(), error));
                continue;
            };
            let name = project.name_of(&source.path);
            let detail = error.detail.replace(error.file.as_ref().unwrap_or(copy), &name);
            let error = Diagnostic { detail, file: Some(name), ..error };
            formatting.errors.push((source.owner.clone(), error));
        }
        formatting.files += copies.len();
        for (name, Source { path, bytes: before, .. }) in copies {
            let copy = dir.path().join(name);
            let after = fs::read(&copy).map_err(FileError::at(&copy))?;
            if after != before {
                let name = project.name_of(&path);
                formatting.untidy.push(UntidyFile { name, path, before, after });
            }
        }
        Ok(())
    }

    /// A version manager chooses by the working directory, so that is the root's.
    fn run_engine(&self, project: &Project, instance: &Instance, dir: &Path) -> Vec<Diagnostic> {
        let env = neutral_environment(&project.environment(instance));
        let args = ["fmt", "-no-color", "-list=false", &dir.to_string_lossy()];
        let ended = self.engine_of(project, instance).and_then(|engine| {
            engine.command(instance.own_dir(), &env, args).run(self.interrupt())
        });
        match ended {
            Ok(output) if output.success() => Vec::new(),
            Ok(output) => engine_errors(&output),
            Err(error) => errors_of(error),
        }
    }

    fn run_terragrunt(
        &self,
        project: &Project,
        instance: &Instance,
        dir: &Path,
    ) -> Vec<Diagnostic> {
        let mut env = project.environment_of_terragrunt(instance);
        // Its settings could choose other files, or keep it from writing the copies.
        env.retain(|name, _| {
            name.contains("VERSION") || !name.starts_with("TG_") && !name.starts_with("TERRAGRUNT_")
        });
        let dir = dir.to_string_lossy();
        let args = ["hcl", "fmt", "--no-color", "--log-custom-format=%msg", "--working-dir", &dir];
        let command = Command::new(PROGRAM.as_ref(), instance.own_dir(), &env, args);
        let output = match command.run(self.interrupt()) {
            Ok(output) if output.success() => return Vec::new(),
            Ok(output) => output,
            Err(error) => return errors_of(format!("Terragrunt formats a unit's files\n{error}")),
        };
        let errors: Vec<_> = output.stderr.lines().filter_map(syntax_error).collect();
        if errors.is_empty() {
            return errors_of(format!("Terragrunt failed\n{}", output.stderr.trim()));
        }
        errors
    }
}

/// Reads Terragrunt's `FILE:LINE,COLUMNS: SUMMARY; DETAIL`.
fn syntax_error(line: &str) -> Option<Diagnostic> {
    let (stem, rest) = line.split_once(".hcl:")?;
    let (number, rest) = rest.split_once(',')?;
    let (summary, detail) = rest.split_once(": ")?.1.split_once("; ")?;
    let file = format!("{}.hcl", &stem[stem.find('/')?..]);
    let error = error_of(format!("{summary}\n{detail}"));
    Some(Diagnostic { file: Some(file), line: Some(number.parse().ok()?), ..error })
}
