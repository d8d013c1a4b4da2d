//! Tools file one weakness under different CWEs. Those of a family count as the same.

/// The first of each names the family.
const FAMILIES: &[&[u32]] = &[
    &[22, 23, 35, 36, 73, 99],
    &[78, 77, 88],
    &[79, 80, 83],
    &[89, 564],
    &[94, 95, 96, 1336],
    &[295, 297],
    &[327, 326, 328, 757, 916],
    &[330, 338],
    &[611, 776, 827],
    &[798, 259, 321],
];

/// Bandit rules that report a CWE of another family than the rest of the field does.
const BANDIT: &[(&str, u32)] = &[("B102", 94), ("B307", 94), ("B506", 502), ("B614", 502)];

pub(super) fn family(cwe: u32) -> u32 {
    FAMILIES.iter().find(|family| family.contains(&cwe)).map_or(cwe, |family| family[0])
}

/// The CWE to use in place of a tool's own.
pub(super) fn corrected(tool: &str, rule: &str) -> Option<u32> {
    let found = BANDIT.iter().find(|(id, _)| *id == rule && tool.eq_ignore_ascii_case("bandit"));
    found.map(|(_, cwe)| *cwe)
}
