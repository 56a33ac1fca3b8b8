//! The values that cross from upstream instances into a member.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;
use terrace_config::{Instance, InstanceId, ReadInstance, Target, clean, relative};
use terrace_hcl::eval::quote;

use super::variables::Flags;
use super::{Root, typed};
use crate::lines::Place;
use crate::wiring::{self, WiredRead};
use crate::{Error, Feed, MemberSpec, hcl, names};

impl Root<'_> {
    /// The outputs behind each wired read, by read, module keys and instance key.
    pub(super) fn reads(
        &mut self,
        member: &MemberSpec,
        wired: &[WiredRead],
    ) -> Result<String, Error> {
        let mut table = Vec::new();
        for read in wired {
            for instance in &read.read.instances {
                let outputs =
                    match self.fed_outputs(member, instance, read.read.outputs_used.as_ref())? {
                        Some(outputs) => hcl::object(outputs),
                        None => self.stored(member.instance, read, instance)?,
                    };
                table.push((read.keys(instance), outputs));
            }
        }
        Ok(nest(table.iter().map(|(keys, value)| (keys.as_slice(), value.as_str())).collect()))
    }

    /// An expression for each wanted output that a feed has, or `None` if the state is to be read.
    pub(super) fn fed_outputs(
        &mut self,
        member: &MemberSpec,
        read: &ReadInstance,
        wanted: Option<&BTreeSet<String>>,
    ) -> Result<Option<Vec<(String, String)>>, Error> {
        let (Some(feed), Target::Instance(id)) = (wiring::feed(member, read), &read.target) else {
            return Ok(None);
        };
        let names: Vec<&str> = match feed {
            Feed::Planned(outputs) => {
                let stored =
                    outputs.iter().filter(|(_, o)| !o.value.is_null() || o.unknown == true);
                stored.map(|(name, _)| name.as_str()).collect()
            }
            _ => {
                let upstream = self.upstream(member, id)?;
                upstream.tree.root().blocks("output").map(|o| o.label(0)).collect()
            }
        };
        let names =
            names.into_iter().filter(|name| wanted.is_none_or(|wanted| wanted.contains(*name)));
        names
            .map(|name| Ok((name.to_owned(), self.output(member, id, name)?)))
            .collect::<Result<_, _>>()
            .map(Some)
    }

    /// One output of an upstream instance, as a state would give it.
    pub(super) fn output(
        &mut self,
        member: &MemberSpec,
        id: &InstanceId,
        name: &str,
    ) -> Result<String, Error> {
        let missing = || {
            let problem = format!(
                "{id} has no output `{name}`; apply {id} first, or correct `inputs` in terrace.toml"
            );
            Error::of(&member.instance.id, problem)
        };
        let (value, unknown, ty) = match member.feeds.get(id).ok_or_else(missing)? {
            Feed::Member => {
                let upstream = self.upstream(member, id)?.tree.root();
                upstream.block("output", &[name]).ok_or_else(missing)?;
                return Ok(hcl::unmarked(&format!("module.{}.{name}", names::member(id))));
            }
            Feed::Planned(outputs) => {
                let output = outputs.get(name).ok_or_else(missing)?;
                (&output.value, &output.unknown, output.ty.as_ref().unwrap_or(&Json::Null))
            }
            Feed::Stored(outputs) => {
                let output = outputs.get(name).ok_or_else(missing)?;
                (&output.value, &Json::Null, &output.ty)
            }
        };
        if unknown == true {
            return Ok(typed::UNKNOWN.to_owned());
        }
        let literal = hcl::literal(value);
        let variables = &mut self.variables;
        let reference = self
            .carried
            .entry(literal)
            .or_insert_with_key(|literal| variables.add(literal, Flags::default()));
        Ok(typed::expression(reference, value, unknown, ty))
    }

    fn upstream<'s>(&self, member: &MemberSpec, id: &InstanceId) -> Result<&'s Instance, Error>
    where
        Self: 's,
    {
        let stranger = || {
            Error::of(
                &member.instance.id,
                format!("it is wired to {id}, which is not in its group"),
            )
        };
        self.specs.get(id).map(|spec| spec.instance).ok_or_else(stranger)
    }

    /// The outputs of a stored state, which the generated root reads once for all members.
    fn stored(
        &mut self,
        member: &Instance,
        read: &WiredRead,
        instance: &ReadInstance,
    ) -> Result<String, Error> {
        let unknown = || {
            Error::of(
                &member.id,
                format!("the settings of {} are not known; run it alone", read.key),
            )
        };
        let (kind, mut config) =
            instance.kind.as_deref().zip(instance.config.to_json()).ok_or_else(unknown)?;
        let workspace = instance.workspace.as_deref().ok_or_else(unknown)?;
        if wiring::is_relative_read(instance) {
            let (setting, default) = wiring::local_setting(instance);
            let real = member.dir.canonicalize().map_err(|error| Error::of(&member.id, error))?;
            let path = match config[setting].as_str().unwrap_or(default) {
                // Terragrunt's working directory may not exist yet.
                path if member.unit.is_some() => clean(&member.working_dir().join(path)),
                // Spelling `../net` alike for all its readers lets them share one block.
                path if path.starts_with("../") => real.parent().unwrap_or(&real).join(&path[3..]),
                path => real.join(path),
            };
            config = serde_json::json!({ setting: relative(self.dir, &path).to_string_lossy() });
        }
        let key = (kind.to_owned(), workspace.to_owned(), hcl::literal(&config));
        let next = self.stored.len();
        let (index, places) = self.stored.entry(key).or_insert((next, Vec::new()));
        let place = Place::at(member, read.node, &read.block.file, read.block.line);
        if !places.contains(&place) {
            places.push(place);
        }
        Ok(format!("data.terraform_remote_state.terrace_{index}.outputs"))
    }

    pub(super) fn write_stored(&mut self) {
        for ((kind, workspace, config), (index, places)) in std::mem::take(&mut self.stored) {
            // The settings of other backends may hold credentials.
            let config = if kind == "local" {
                config
            } else {
                self.variables.add(&config, Flags::default())
            };
            let (kind, workspace) = (quote(&kind), quote(&workspace));
            let body =
                format!("  backend = {kind}\n  workspace = {workspace}\n  config = {config}");
            self.calls.add(
                &places,
                format!("data \"terraform_remote_state\" \"terrace_{index}\" {{\n{body}\n}}"),
            );
        }
    }
}

/// Objects nested by the keys of each row. Of rows with equal keys, the first counts.
pub(super) fn nest(rows: Vec<(&[String], &str)>) -> String {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (keys, value) in rows {
        match keys.split_first() {
            Some((first, rest)) => groups.entry(first).or_default().push((rest, value)),
            None => return value.to_owned(),
        }
    }
    hcl::object(groups.into_iter().map(|(key, rows)| (key, nest(rows))))
}
