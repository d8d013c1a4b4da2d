//! How each ecosystem spells its names and orders its versions.

use fumehood_sdk::output;

#[output]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ecosystem {
    #[serde(rename = "crates.io")]
    Cargo,
    #[serde(rename = "npm")]
    Npm,
    #[serde(rename = "PyPI")]
    PyPi,
}

/// A version without its build or local label, which names another build of the same source.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Version {
    /// What OSV writes as `0`: before every version, prereleases of 0.0.0 included.
    Earliest,
    Semantic(semver::Version),
    Python(pep440_rs::Version),
}

impl Ecosystem {
    /// Its name in OSV.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Cargo => "crates.io",
            Self::Npm => "npm",
            Self::PyPi => "PyPI",
        }
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        let all = [Self::Cargo, Self::Npm, Self::PyPi];
        all.into_iter().find(|ecosystem| ecosystem.name().eq_ignore_ascii_case(name))
    }

    /// A package's name as it is compared: for Python, normalised by PEP 503.
    pub(super) fn package(self, name: &str) -> String {
        if self != Self::PyPi {
            return name.to_owned();
        }
        let words: Vec<_> = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
        words.join("-").to_lowercase()
    }

    pub(super) fn version(self, text: &str) -> Option<Version> {
        let text = text.split('+').next()?.trim();
        match self {
            // pep440_rs reserves the largest number, and adds one to some parts.
            Self::PyPi if text.contains(&u64::MAX.to_string()) => None,
            Self::PyPi => text.parse().ok().map(Version::Python),
            Self::Cargo | Self::Npm => semantic(text).map(Version::Semantic),
        }
    }
}

/// Also takes what npm and advisories write loosely: `v1.2.3`, `1.2` and `1.2.3beta`.
fn semantic(text: &str) -> Option<semver::Version> {
    let text = text.trim_start_matches(['=', 'v', 'V']);
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (numbers, pre) = text.split_at(end);
    let numbers: Vec<u64> = numbers.split('.').map(|n| n.parse().ok()).collect::<Option<_>>()?;
    let mut version = match numbers[..] {
        [major] if pre.is_empty() => semver::Version::new(major, 0, 0),
        [major, minor] => semver::Version::new(major, minor, 0),
        [major, minor, patch] => semver::Version::new(major, minor, patch),
        _ => return None,
    };
    version.pre = pre.strip_prefix('-').unwrap_or(pre).parse().ok()?;
    Some(version)
}
