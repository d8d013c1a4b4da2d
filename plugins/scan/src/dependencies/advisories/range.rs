//! Whether a version is in one of an advisory's ranges.

use serde::Deserialize;

use crate::dependencies::ecosystem::Ecosystem;
use crate::dependencies::versions::Version;
use crate::problem::clip;

pub(crate) enum Standing {
    Affected { fixed: Option<String> },
    Unaffected,
    Unknown(String),
}

#[derive(Deserialize)]
pub(super) struct Range {
    #[serde(rename = "type")]
    kind: String,
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Event {
    introduced: Option<String>,
    fixed: Option<String>,
    last_affected: Option<String>,
    limit: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Introduced,
    Fixed,
    LastAffected,
}

/// A version at which a span of affected versions opens or closes.
struct Edge<'a> {
    at: Version,
    kind: Kind,
    text: &'a str,
}

impl Range {
    pub(super) fn is_of_versions(&self) -> bool {
        self.kind != "GIT"
    }

    /// Whether the range has no bounds, as one for malware has none.
    pub(super) fn is_everything(&self) -> bool {
        let is_open =
            |event: &Event| event.limit.is_none() && event.edges().eq([(Kind::Introduced, "0")]);
        !self.events.is_empty() && self.events.iter().all(is_open)
    }

    /// Evaluates the range. `last_known` is GitHub's bound, such as `< 2.0`, for one with no end.
    pub(super) fn standing(
        &self,
        ecosystem: Ecosystem,
        version: &Version,
        last_known: Option<&str>,
    ) -> Standing {
        match self.evaluate(ecosystem, version, last_known) {
            Ok(standing) => standing,
            Err(reason) => Standing::Unknown(reason),
        }
    }

    fn evaluate(
        &self,
        ecosystem: Ecosystem,
        version: &Version,
        last_known: Option<&str>,
    ) -> Result<Standing, String> {
        let parse = |text: &str| {
            Version::parse(ecosystem, text)
                .ok_or_else(|| format!("has the invalid version `{text}`"))
        };
        let mut edges = Vec::new();
        for (kind, text) in self.events.iter().flat_map(Event::edges) {
            let from_start = kind == Kind::Introduced && text == "0";
            let at = if from_start { Version::Earliest } else { parse(text)? };
            edges.push(Edge { at, kind, text });
        }
        if !edges.iter().any(Edge::opens) {
            return Err("has a range with no `introduced` event".to_owned());
        }

        let mut under_limits = Vec::new();
        for limit in self.events.iter().filter_map(|event| event.limit.as_deref()) {
            under_limits.push(limit == "*" || *version < parse(limit)?);
        }
        let is_limited = !under_limits.is_empty() && !under_limits.contains(&true);
        let is_past_known = edges.iter().all(Edge::opens)
            && last_known.is_some_and(|bound| exceeds(ecosystem, version, bound));
        if is_limited || is_past_known || !is_within(&edges, version) {
            return Ok(Standing::Unaffected);
        }
        let fixes = edges.iter().filter(|edge| edge.kind == Kind::Fixed && edge.at > *version);
        let fixed = fixes.min_by_key(|edge| &edge.at).map(|edge| clip(edge.text, 100));
        Ok(Standing::Affected { fixed })
    }
}

/// Whether the last edge that a version has passed opens a span.
///
/// The edges are not sorted, since Maven's order of odd versions is not transitive.
fn is_within(edges: &[Edge], version: &Version) -> bool {
    let passed = || edges.iter().filter(|edge| edge.is_passed_by(version));
    let Some(last) = passed().map(|edge| &edge.at).max() else { return false };
    let tied = || passed().filter(|edge| edge.at == *last);
    let opening = tied().filter(|edge| edge.opens()).count();
    let closing = tied().count() - opening;
    if opening == 0 || opening > closing {
        return opening > 0;
    }
    // One span closes where another opens, unless the two edges have only each other to pair with.
    let before = edges.iter().filter(|edge| edge.at < *last);
    let before = before.max_by_key(|edge| (&edge.at, !edge.opens()));
    let after = edges.iter().filter(|edge| edge.at > *last);
    let after = after.min_by_key(|edge| (&edge.at, !edge.opens()));
    before.is_some_and(Edge::opens) || after.is_some_and(|edge| !edge.opens())
}

/// Whether a version is beyond a bound such as `< 2.0` or `<= 1.9`.
fn exceeds(ecosystem: Ecosystem, version: &Version, bound: &str) -> bool {
    let parse = |text| Version::parse(ecosystem, text);
    match bound.strip_prefix("<=") {
        Some(last) => parse(last).is_some_and(|last| *version > last),
        None => bound.strip_prefix('<').and_then(parse).is_some_and(|end| *version >= end),
    }
}

impl Edge<'_> {
    fn opens(&self) -> bool {
        self.kind == Kind::Introduced
    }

    fn is_passed_by(&self, version: &Version) -> bool {
        match self.kind {
            Kind::Introduced | Kind::Fixed => *version >= self.at,
            Kind::LastAffected => *version > self.at,
        }
    }
}

impl Event {
    fn edges(&self) -> impl Iterator<Item = (Kind, &str)> {
        [
            (Kind::Introduced, &self.introduced),
            (Kind::Fixed, &self.fixed),
            (Kind::LastAffected, &self.last_affected),
        ]
        .into_iter()
        .filter_map(|(kind, text)| Some((kind, text.as_deref()?)))
    }
}
