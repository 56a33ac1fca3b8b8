//! What a data source asks for.

use std::path::Path;

use serde_json::{Value as Json, json};

use super::object::{Fields, TAG};
use super::place::{Place, Provider, Sameness, family};
use super::reader::{Reader, Site, argument_names};
use super::table::{self, Kind, UpdateVisibility};
use super::term::{Fit, Secret, Term};
use crate::eval::Value;

/// The conditions that an object must meet for a data source to give it.
pub(super) struct Query {
    /// The data source's type.
    pub(super) type_name: String,
    place: Place,
    /// The conditions that name the object. Each has known values, and there is at least one.
    pub(super) names: Vec<Condition>,
    /// The conditions that narrow the choice further.
    pub(super) others: Vec<Condition>,
    /// The data source's arguments, whose values it gives back.
    pub(super) arguments: Vec<String>,
    /// Whether it asks for the value as it is now, in clear: not for an older version.
    pub(super) takes_current_value: bool,
    pub(super) is_plural: bool,
}

/// A field of the resource, and the values of which it must have one.
pub(super) struct Condition {
    pub(super) field: String,
    pub(super) values: Vec<Term>,
    pub(super) test: Test,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Test {
    Equals,
    /// As in EC2's filters, `*` stands for any text and `?` for any character.
    Pattern,
    /// The field is the value and one more part of a path.
    Child,
}

impl Query {
    /// `None` if the data source names nothing, or if the name is not known.
    pub(super) fn of(reader: &Reader<'_>, site: &Site<'_>) -> Option<Self> {
        let type_name = site.block.label(0);
        let (kind, provider) = (table::kind(type_name)?, Provider::of(reader, site));
        let target = table::targets(type_name).first()?.0;
        let arguments = argument_names(site.block);
        let mut builder = Builder { reader, site, kind, target, conditions: Vec::new() };
        let mut place = Place::of(reader, &provider, type_name, &|name| reader.term(site, name));

        let general = table::NAMES.map(|name| (name, name));
        let mut names = if kind.names.is_empty() { &general[..] } else { kind.names }.iter();
        let named = names.find(|(argument, _)| !reader.term(site, argument).is_absent());
        if type_name == table::OUTPUTS {
            builder.add_workspace(&provider)?;
        } else {
            if let Some((argument, field)) = named {
                builder.add_name(argument, field, &mut place);
            }
            builder.add_others(&arguments, named.map(|(argument, _)| *argument));
        }
        let (names, others) = split(builder.conditions, named.is_some())?;

        let is = |name: &str, usual: &str| match reader.term(site, name) {
            Term::Absent => true,
            other => other.text() == Some(usual),
        };
        Some(Self {
            type_name: type_name.to_owned(),
            place,
            names,
            others,
            arguments: arguments.into_iter().map(str::to_owned).collect(),
            takes_current_value: is("version_stage", "AWSCURRENT")
                && is("version_id", "")
                && is("with_decryption", "true"),
            is_plural: kind.is_plural,
        })
    }

    /// The secret that it asks for by an ARN or a full name which another block gives.
    pub(super) fn secret(&self) -> Option<&Secret> {
        if !table::lies_with_secret(&self.type_name) {
            return None;
        }
        self.names.first()?.values.first()?.secret()
    }

    pub(super) fn place(&self) -> &Place {
        self.secret().map_or(&self.place, |secret| &secret.place)
    }

    pub(super) fn targets(&self) -> Vec<(&str, UpdateVisibility)> {
        table::targets(&self.type_name)
    }

    pub(super) fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.names.iter().chain(&self.others)
    }

    /// Whether the data source would give an object with these attributes, of a root in `dir`.
    /// An id that it gets from another object cannot be compared, and counts as equal.
    pub(super) fn fit_stored(&self, type_name: &str, attributes: &Json, dir: &Path) -> Fit {
        if attributes.is_null() {
            return Fit::No;
        }
        let wanted = self.conditions().map(|condition| condition.field.as_str());
        let fields = Fields::stored(type_name, &Value::from_json(attributes), wanted, dir);
        let is_text =
            |condition: &&Condition| condition.values.iter().all(|it| it.text().is_some());
        self.conditions().filter(is_text).map(|it| it.fit(&fields)).min().unwrap_or(Fit::Yes)
    }

    /// Whether two data sources surely ask the same, in places that nothing tells apart.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        let is_same = |(ours, theirs): (&Condition, &Condition)| {
            (&ours.field, ours.values.len()) == (&theirs.field, theirs.values.len())
                && ours.values.iter().zip(&theirs.values).all(|(a, b)| a.fit(b) == Fit::Yes)
        };
        self.type_name == other.type_name
            && matches!(self.place().compare(other.place()), Sameness::Alike | Sameness::Same)
            && self.conditions().count() == other.conditions().count()
            && self.conditions().zip(other.conditions()).all(is_same)
    }
}

impl Condition {
    pub(super) fn fit(&self, fields: &Fields) -> Fit {
        let actual = fields.get(&self.field);
        if actual.is_absent() {
            // The provider may have a default for an argument, but has none for a tag.
            return if self.field.starts_with(TAG) { Fit::No } else { Fit::Maybe };
        }
        let fit = |wanted: &Term| match (self.test, wanted.text(), actual.text()) {
            (Test::Pattern, Some(pattern), Some(text)) => matches_pattern(pattern, text).into(),
            (Test::Child, Some(parent), Some(text)) => {
                text.strip_prefix(parent).is_some_and(|rest| !rest.contains('/')).into()
            }
            _ => wanted.fit(actual),
        };
        self.values.iter().map(fit).max().unwrap_or(Fit::No)
    }

    /// The argument as a user would call it.
    pub(super) fn subject(&self) -> &str {
        if self.field.starts_with(TAG) { "tags" } else { &self.field }
    }
}

/// The conditions that name the object, and the others. `has_name` says that the first one does.
fn split(mut all: Vec<Condition>, has_name: bool) -> Option<(Vec<Condition>, Vec<Condition>)> {
    let is_known = |condition: &Condition| {
        condition.values.iter().all(|value| !matches!(value, Term::Unknown))
    };
    let is_tag = |condition: &Condition| condition.field.starts_with(TAG) && is_known(condition);
    if !has_name && all.iter().any(is_tag) {
        return Some(all.into_iter().partition(is_tag));
    }
    // A filter may ask for a name or a range, and else the object goes by what holds it.
    let mut endings = ["name", "cidr_block"].into_iter().chain(table::NAME_ENDINGS);
    let position = match has_name {
        true => 0,
        false => endings.find_map(|ending| all.iter().position(|it| it.field.ends_with(ending)))?,
    };
    let name = all.remove(position);
    is_known(&name).then(|| (vec![name], all))
}

struct Builder<'a> {
    reader: &'a Reader<'a>,
    site: &'a Site<'a>,
    kind: &'a Kind,
    /// The type of resource whose spelling the values get.
    target: &'a str,
    conditions: Vec<Condition>,
}

impl Builder<'_> {
    fn add(&mut self, field: &str, values: Vec<Term>, test: Test) {
        let normal = |term| table::normal(self.target, field, term, &self.reader.instance.dir);
        let values = values.into_iter().map(normal).collect();
        self.conditions.push(Condition { field: field.to_owned(), values, test });
    }

    fn add_name(&mut self, argument: &str, field: &str, place: &mut Place) {
        let name = self.reader.term(self.site, argument);
        if self.site.block.label(0) == "aws_ssm_parameters_by_path" {
            let parent = name.map(|path| format!("{}/", path.trim_end_matches('/')));
            return match self.reader.term(self.site, "recursive").text() {
                Some("true") => {
                    self.add(field, vec![parent.map(|it| format!("{it}*"))], Test::Pattern)
                }
                _ => self.add(field, vec![parent], Test::Child),
            };
        }
        let names = match name.text().and_then(|text| table::full_name(self.target, text)) {
            Some(full) => {
                place.follow(&full);
                full.names.iter().map(|name| Term::Text((*name).to_owned())).collect()
            }
            None => vec![name],
        };
        self.add(field, names, Test::Equals);
    }

    /// Every argument but the one that is `named`.
    fn add_others(&mut self, arguments: &[&str], named: Option<&str>) {
        let (reader, site) = (self.reader, self.site);
        let of_the_place = match family(self.target) {
            "aws" => &["region"][..],
            "google" => &["project", "region"],
            _ => &[],
        };
        for &argument in arguments {
            let renamed = self.kind.renamed.iter().find(|(name, _)| *name == argument);
            match argument {
                _ if Some(argument) == named
                    || self.kind.ignored.contains(&argument)
                    || of_the_place.contains(&argument) => {}
                "metadata" if family(self.target) == "kubernetes" => {
                    let field = "metadata.namespace";
                    self.add(field, vec![reader.term(site, field)], Test::Equals);
                }
                "private_zone" => {}
                "tags" => self.add_tags(),
                "filter" if family(self.target) == "aws" => self.add_filters(),
                _ => self.add_argument(argument, renamed.map_or(argument, |(_, field)| field)),
            }
        }
        if self.target == "aws_route53_zone" {
            let is_private = match reader.term(site, "vpc_id") {
                Term::Absent => {
                    reader.term(site, "private_zone").or_else(|| Term::Text("false".into()))
                }
                _ => Term::Text("true".into()),
            };
            self.add("vpc", vec![is_private], Test::Equals);
        }
    }

    fn add_argument(&mut self, argument: &str, field: &str) {
        let value = self.reader.value(self.site, argument);
        // Where the table renames a list, the resource has one of its elements.
        let values = match value.elements() {
            Some(choices) if field != argument => choices.iter().map(Term::of).collect(),
            _ => vec![self.reader.term(self.site, argument)],
        };
        if !values.iter().all(Term::is_absent) {
            self.add(field, values, Test::Equals);
        }
    }

    fn add_tags(&mut self) {
        let tags = self.reader.value(self.site, "tags");
        let Some(entries) = tags.entries() else {
            return self.add_argument("tags", "tags");
        };
        for (key, value) in entries.iter().filter(|(_, value)| !value.is_null()) {
            self.add(&format!("{TAG}{key}"), vec![Term::of(value)], Test::Pattern);
        }
    }

    fn add_filters(&mut self) {
        let (reader, site) = (self.reader, self.site);
        let filters = reader.value(site, "filter");
        if filters.is_null() {
            return;
        }
        for (position, filter) in as_blocks(&filters).iter().enumerate() {
            let name = filter.get("name").and_then(Value::as_str).unwrap_or("filter");
            let count = filter.get("values").and_then(Value::elements).map_or(1, <[_]>::len);
            let values = (0..count).map(|index| {
                reader.term_in(site, "filter", &filters, |filters| {
                    as_blocks(filters).get(position)?.get("values")?.elements()?.get(index)
                })
            });
            let values: Vec<_> = values.collect();
            match (name, &values[..]) {
                ("state", _) => {}
                ("tag-key", [Term::Text(key)]) => {
                    self.add(&format!("{TAG}{key}"), vec![Term::Text("*".into())], Test::Pattern);
                }
                _ => {
                    let field = table::FILTERS.iter().find(|(filter, _)| *filter == name);
                    self.add(field.map_or(name, |(_, field)| field), values, Test::Pattern);
                }
            }
        }
    }

    /// The location of the state whose outputs a `tfe_outputs` reads.
    fn add_workspace(&mut self, provider: &Provider<'_>) -> Option<()> {
        let (reader, site) = (self.reader, self.site);
        let setting = |name: &str, variable: &str| {
            let variable = || reader.env().get(variable).map(|it| Term::Text(it.to_owned()));
            provider.term(reader, name).or_else(|| variable().unwrap_or_default())
        };
        let host =
            setting("hostname", "TFE_HOSTNAME").or_else(|| Term::Text("app.terraform.io".into()));
        let organization = reader
            .term(site, "organization")
            .or_else(|| setting("organization", "TFE_ORGANIZATION"));
        let options = json!({
            "hostname": host.text()?,
            "organization": organization.text()?,
            "workspaces": { "name": reader.term(site, "workspace").text()? },
        });
        let location =
            reader.repository.project.locate_in(reader.instance, "default", "remote", &options)?;
        self.add("workspace", vec![Term::Text(location.to_string())], Test::Equals);
        Some(())
    }
}

/// In JSON, one nested block may be written without a list around it.
fn as_blocks(value: &Value) -> &[Value] {
    value.elements().unwrap_or(std::slice::from_ref(value))
}

/// The characters of a pattern that stand for others.
pub(super) const WILDCARDS: [char; 2] = ['*', '?'];

fn matches_pattern(pattern: &str, text: &str) -> bool {
    if !pattern.contains(WILDCARDS) {
        return pattern == text;
    }
    // The lengths of the starts of `text` that the pattern so far can match.
    let text: Vec<_> = text.chars().collect();
    let mut ends = vec![0];
    for wanted in pattern.chars() {
        if wanted == '*' {
            ends = ends.first().map(|&first| (first..=text.len()).collect()).unwrap_or_default();
        } else {
            ends.retain(|&end| text.get(end).is_some_and(|&next| wanted == '?' || wanted == next));
            ends.iter_mut().for_each(|end| *end += 1);
        }
    }
    ends.last() == Some(&text.len())
}
