//! The point groups of rotations: their members, and which one some operators form.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};
use std::rc::Rc;

use fumehood_sdk::output;
use glam::{DMat3, DQuat, DVec3};

use crate::expansion::Image;

/// The largest n of Cn and Dn.
pub(crate) const MAX_ORDER: u32 = 360;
/// Recognising a group takes cubic time.
const MAX_RECOGNISED: usize = 120;
const MAX_CLOSURE_ERROR: f64 = 0.02;
/// How far, in Å, an operator may move a group's centre.
const MAX_DRIFT: f64 = 1.0;

/// The rotations of the group with a Schoenflies symbol in capitals, the identity first, in the wwPDB's
/// standard frame.
pub(crate) fn rotations(symbol: &str) -> Option<Vec<DMat3>> {
    let about = |axis: DVec3, order: f64| DMat3::from_axis_angle(axis.normalize(), TAU / order);
    let order = |digits: &str| digits.parse().ok().filter(|n| (1..=MAX_ORDER).contains(n));
    let (two_fold, three_fold) = (about(DVec3::Z, 2.0), about(DVec3::ONE, 3.0));
    let golden = (1.0 + 5_f64.sqrt()) / 2.0;
    Some(match symbol.split_at_checked(1)? {
        ("C", digits) => cyclic(order(digits)?),
        ("D", digits) => {
            let (ring, flip) = (cyclic(order(digits)?), DMat3::from_rotation_x(PI));
            ring.iter().copied().chain(ring.iter().map(|turn| *turn * flip)).collect()
        }
        ("T", "") => generated(&[three_fold, two_fold]),
        ("O", "") => generated(&[about(DVec3::Z, 4.0), three_fold]),
        ("I", "") => generated(&[about(DVec3::new(0.0, 1.0, golden), 5.0), two_fold, three_fold]),
        _ => return None,
    })
}

pub(crate) fn cyclic(order: u32) -> Vec<DMat3> {
    (0..order).map(|k| DMat3::from_rotation_z(TAU * f64::from(k) / f64::from(order))).collect()
}

/// Members come in rings about the first generator's axis, so that I's first five are a pentamer.
fn generated(generators: &[DMat3]) -> Vec<DMat3> {
    let mut members: Vec<DMat3> = Vec::new();
    let mut waiting = vec![DMat3::IDENTITY];
    while let Some(mut member) = waiting.pop() {
        while !members.iter().any(|known| known.abs_diff_eq(member, 1e-6)) {
            members.push(member);
            waiting.extend(generators[1..].iter().map(|generator| member * *generator));
            member *= generators[0];
        }
    }
    members
}

/// The point group that an assembly's operators form.
#[output]
pub(crate) struct PointGroup {
    /// Its Schoenflies symbol.
    group: String,
    /// How many operators turn by each angle, in whole degrees.
    rotation_angle_counts: BTreeMap<String, usize>,
    /// The largest gap between an element of a product of two rotations and of the nearest member.
    closure_error: f64,
}

/// The group that some images form, if they are of the same atoms and do form one.
pub(crate) fn recognise(images: &[Image]) -> Option<PointGroup> {
    let count = images.len();
    let alike = images.iter().all(|image| Rc::ptr_eq(&image.pieces, &images[0].pieces));
    let centre = images.iter().map(|image| image.motion.translation).sum::<DVec3>() / count as f64;
    let fixes = |image: &Image| image.motion.transform_point3(centre).distance(centre) <= MAX_DRIFT;
    if count > MAX_RECOGNISED || !alike || !images.iter().all(fixes) {
        return None;
    }
    let members: Vec<DMat3> = images.iter().map(|image| image.motion.matrix3).collect();
    let mut closure_error = 0_f64;
    for product in members.iter().flat_map(|a| members.iter().map(move |b| *a * *b)) {
        let mut near = members.iter().filter(|m| m.abs_diff_eq(product, MAX_CLOSURE_ERROR));
        let (Some(member), None) = (near.next(), near.next()) else { return None };
        closure_error =
            (*member - product).abs().to_cols_array().into_iter().fold(closure_error, f64::max);
    }
    let angle = |member: &DMat3| {
        let turn = DQuat::from_mat3(member);
        2.0 * turn.xyz().length().atan2(turn.w.abs()).to_degrees()
    };
    let mut rotation_angle_counts = BTreeMap::new();
    for member in &members {
        *rotation_angle_counts.entry(angle(member).round().to_string()).or_default() += 1;
    }
    let least = members.iter().map(angle).filter(|&angle| angle > 1.5).fold(360.0, f64::min);
    let group = match (count, (360.0 / least).round() as usize) {
        (12, 3) => "T".to_owned(),
        (24, 4) => "O".to_owned(),
        (60, 5) => "I".to_owned(),
        (_, order) if count == order => format!("C{order}"),
        (_, order) if count == 2 * order => format!("D{order}"),
        _ => return None,
    };
    Some(PointGroup { group, rotation_angle_counts, closure_error })
}
