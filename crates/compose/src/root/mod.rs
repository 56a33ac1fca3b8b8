//! The generated root: a call of each member, with its inputs, providers, gate and outputs.

mod feeds;
mod shared;
mod typed;
mod variables;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use terrace_config::eval::quote;
use terrace_config::module::{Module, provider_key};
use terrace_config::{Instance, InstanceId, LOCK_FILE};

use self::shared::Providers;
use self::variables::{Flags, Variables};
use crate::copy::{self, Copy, Decisions};
use crate::lines::{Place, Text, Written};
use crate::providers::{self, Configuration, Sharing};
use crate::states::{MemberMap, ProviderMap};
use crate::{ComposedMember, Composition, Error, Feed, MemberSpec, StateMap, hcl, names, wiring};

/// The generated root in the making.
pub(crate) struct Root<'a> {
    dir: &'a Path,
    specs: HashMap<&'a InstanceId, &'a MemberSpec<'a>>,
    /// The members that another member has an edge to.
    upstream: HashSet<&'a InstanceId>,
    providers: Providers,
    variables: Variables,
    /// The variable that carries each upstream value.
    carried: HashMap<String, String>,
    /// The states that the root reads for its members, by backend, workspace and settings.
    stored: BTreeMap<(String, String, String), (usize, Vec<Place>)>,
    calls: Text,
    has_guard: bool,
    members: Vec<ComposedMember>,
    maps: BTreeMap<InstanceId, MemberMap>,
}

/// The provider configurations that one member gets from the generated root.
#[derive(Default)]
struct Passed {
    /// The entries of the call's `providers`, as the generated root's name and the member's.
    explicit: Vec<(String, String)>,
    /// Those that it, or its modules, inherit.
    inherited: Vec<(String, String)>,
    /// The local names among `explicit` that have no block behind them.
    implied: BTreeSet<String>,
    maps: Vec<ProviderMap>,
}

impl<'a> Root<'a> {
    pub(crate) fn new(dir: &'a Path, members: &'a [MemberSpec<'a>]) -> Self {
        let upstream = members.iter().flat_map(|member| {
            let wired = member.feeds.iter().filter(|(_, feed)| matches!(feed, Feed::Member));
            wired.map(|(id, _)| id).chain(&member.gate)
        });
        Self {
            dir,
            specs: members.iter().map(|member| (&member.instance.id, member)).collect(),
            upstream: upstream.collect(),
            providers: Providers::default(),
            variables: Variables::default(),
            carried: HashMap::new(),
            stored: BTreeMap::new(),
            calls: Text::default(),
            has_guard: false,
            members: Vec::new(),
            maps: BTreeMap::new(),
        }
    }

    /// Adds the call of a member, and returns its copy.
    pub(crate) fn add(&mut self, member: &MemberSpec) -> Result<Copy, Error> {
        let instance = member.instance;
        let module = instance.tree.root();
        let (name, whole) = (names::member(&instance.id), Place::whole(instance));
        let (wired, configurations) = (wiring::wired(member)?, providers::configurations(instance));
        let provider_sources = providers::sources(instance);
        let passed = self.pass_providers(instance, module, &configurations, &provider_sources);
        self.providers.lock(instance)?;

        let guard = self.guard(member, &wired)?;
        let guarded =
            |value: String| guard.as_ref().map_or(value.clone(), |guard| hcl::after(guard, &value));
        let gate = self.gate(member);
        let mut call = Text::default();
        call.add([&whole], format!("module \"{name}\" {{\n  source = \"./{}\"", copy::dir(&name)));
        if !passed.explicit.is_empty() {
            let pairs: Vec<_> =
                passed.explicit.iter().map(|(outer, inner)| format!("{inner} = {outer}")).collect();
            call.add([&whole], format!("  providers = {{ {} }}", pairs.join(", ")));
        }
        let mut arguments = self.inputs(instance);
        for (variable, (id, output)) in &instance.fed_inputs {
            arguments.insert(variable, guarded(self.output(member, id, output)?));
        }
        if !wired.is_empty() {
            arguments.insert("terrace_reads", guarded(self.reads(member, &wired)?));
        }
        if let Some(gate) = &gate {
            self.calls.add([&whole], format!("locals {{\n  terrace_after_{name} = {gate}\n}}"));
            arguments.insert("terrace_after", format!("local.terrace_after_{name}"));
        }
        for (variable, value) in arguments {
            let block = module.block("variable", &[variable]);
            let place = block
                .map_or(whole.clone(), |block| Place::at(instance, 0, &block.file, block.line));
            call.add([&place], format!("  {variable} = {value}"));
        }
        call.add([&whole], "}");
        self.calls.append(call);
        self.export(instance, module, &name);

        let decisions = Decisions {
            instance,
            name: &name,
            wired: &wired,
            configurations: &configurations,
            implied: &passed.implied,
            gated: gate.is_some(),
        };
        let mut copy = copy::copy(decisions, self.dir)?;
        self.calls.append(std::mem::take(&mut copy.imports));
        let is_upstream = self.upstream.contains(&instance.id);
        self.maps.insert(
            instance.id.clone(),
            MemberMap::new(instance, &name, passed.maps, &wired, is_upstream),
        );
        let providers = [passed.explicit, passed.inherited].concat();
        self.members.push(ComposedMember {
            id: instance.id.clone(),
            name,
            providers,
            provider_sources,
        });
        Ok(copy)
    }

    fn pass_providers(
        &mut self,
        instance: &Instance,
        module: &Module,
        configurations: &[Configuration],
        sources: &BTreeSet<String>,
    ) -> Passed {
        let (mut passed, mut unconfigured) = (Passed::default(), sources.clone());
        sources.iter().for_each(|source| _ = self.providers.name(source));
        for configuration in configurations {
            let shared = match &configuration.sharing {
                Sharing::Implied => continue,
                Sharing::Own => None,
                Sharing::Shared { settings, identity } => {
                    let alias = self.providers.share(
                        instance,
                        configuration,
                        (identity, settings),
                        &mut self.variables,
                    );
                    let outer = format!("{}.{alias}", self.providers.name(&configuration.source));
                    passed.explicit.push((outer, provider_key(configuration.block)));
                    Some(alias)
                }
            };
            if configuration.alias.is_none() {
                unconfigured.remove(&configuration.source);
            }
            passed.maps.push(ProviderMap {
                source: configuration.source.clone(),
                alias: configuration.alias.clone(),
                shared,
            });
        }
        let mut inherited = unconfigured.clone();
        for local_name in providers::defaults_used(module) {
            let source = providers::source(instance, module, &local_name);
            if unconfigured.contains(&source) {
                inherited.remove(&source);
                passed.explicit.push((self.providers.name(&source), local_name.clone()));
                passed.implied.insert(local_name);
            }
        }
        let pair =
            |source: &String| (self.providers.name(source), providers::type_of(source).to_owned());
        passed.inherited = inherited.iter().map(pair).collect();
        passed
    }

    /// The argument for each variable that is set. One variable carries all that have the same
    /// flags, which keeps the engine's graph small.
    fn inputs<'i>(&mut self, instance: &'i Instance) -> BTreeMap<&'i str, String> {
        let mut by_flags = BTreeMap::<_, Vec<_>>::new();
        for (name, input) in &instance.inputs {
            let flags = Flags { sensitive: input.sensitive, ephemeral: input.ephemeral };
            by_flags.entry(flags).or_default().push((name.as_str(), input.hcl.trim_end()));
        }
        let mut arguments = BTreeMap::new();
        for (flags, inputs) in by_flags {
            let lines: String = inputs
                .iter()
                .map(|(name, value)| format!("  {} = {value}\n", quote(name)))
                .collect();
            let variable = self.variables.add(&format!("{{\n{lines}}}"), flags);
            arguments.extend(inputs.iter().map(|(name, _)| (*name, format!("{variable}.{name}"))));
        }
        arguments
    }

    /// A known value that is only evaluated once the members that this one waits for are complete.
    /// An ancestor's own gate stands in for all that it waits for, so a chain needs few edges.
    fn gate(&self, member: &MemberSpec) -> Option<String> {
        let members = |ids: &[InstanceId]| -> Vec<&MemberSpec> {
            ids.iter().filter_map(|id| self.specs.get(id).copied()).collect()
        };
        let mut ancestors = members(&member.gate);
        ancestors.sort_by_key(|ancestor| {
            (std::cmp::Reverse(ancestor.gate.len()), &ancestor.instance.id)
        });
        let wanted: HashSet<_> = member.gate.iter().collect();
        let (mut covered, mut first) = (HashSet::new(), Vec::new());
        for ancestor in ancestors {
            if !covered.insert(&ancestor.instance.id) {
                continue;
            }
            let (name, theirs) = (names::member(&ancestor.instance.id), members(&ancestor.gate));
            first.push(format!("module.{name}"));
            if !theirs.is_empty() && theirs.iter().all(|other| wanted.contains(&other.instance.id))
            {
                first.push(format!("local.terrace_after_{name}"));
                covered.extend(&ancestor.gate);
            }
        }
        (!first.is_empty()).then(|| hcl::after(&hcl::tuple(first), "true"))
    }

    /// A state holds no outputs of a module, so each becomes one of the root, with its declared flag.
    fn export(&mut self, instance: &Instance, module: &Module, name: &str) {
        for block in module.blocks("output") {
            let (output, place) = (block.label(0), Place::at(instance, 0, &block.file, block.line));
            let flag = if block.flag("sensitive") { "  sensitive = true\n" } else { "" };
            let body = format!("  value = module.{name}.{output}\n{flag}");
            self.calls
                .add([&place], format!("output \"{}\" {{\n{body}}}", names::output(name, output)));
        }
    }

    /// The root's own files, and the composition without its line map.
    pub(crate) fn finish(mut self) -> (Vec<Written>, Composition) {
        self.write_stored();
        let mut main = self.providers.text();
        main.append(self.variables.declarations);
        main.append(self.calls);
        let mut files = vec![main.into_file("main.tf")];
        if self.has_guard {
            files.push(Text::default().into_file("empty/main.tf"));
        }
        let lock_file = self.providers.lock_file();
        let has_lock_file = !lock_file.is_empty();
        files.extend(has_lock_file.then(|| lock_file.into_file(LOCK_FILE)));
        let composition = Composition {
            members: self.members,
            var_file: self.variables.values,
            ephemeral_var_file: self.variables.ephemeral_values,
            has_lock_file,
            states: StateMap::new(self.maps),
            dir: self.dir.to_owned(),
            lines: HashMap::new(),
        };
        (files, composition)
    }
}
