//! The Gilbert-Johnson-Keerthi distance, as an interval.
//!
//! Each end of the interval has a witness: a plane between the solids, and a point of each. So both
//! hold even where the iteration stalls, and a stall can only widen the interval. Collision libraries
//! return one estimate instead, which cannot show that a motion is clear.

use glam::DVec3;

use super::Solid;

/// The width, in metres, at which an interval is narrow enough.
const PRECISION: f64 = 1e-8;
const MAX_ITERATIONS: u32 = 64;

/// Bounds on the distance between two solids, which is 0 if they overlap.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Distance {
    pub(crate) at_least: f64,
    pub(crate) at_most: f64,
    pub(crate) iterations: u32,
}

/// The further a distance is over `relevant`, the wider its interval may be.
pub(crate) fn distance(a: &Solid, b: &Solid, relevant: f64) -> Distance {
    let rounding = a.rounding() + b.rounding();
    let mut simplex = Simplex::of([a.origin.translation - b.origin.translation], [1.0]);
    let mut found = Distance { at_least: 0.0, at_most: f64::INFINITY, iterations: 0 };
    while found.iterations < MAX_ITERATIONS {
        found.iterations += 1;
        let length = simplex.nearest.length();
        found.at_most = found.at_most.min((length - rounding).max(0.0));
        if found.at_most <= PRECISION {
            break;
        }
        let normal = simplex.nearest / length;
        let vertex = a.support(-normal) - b.support(normal);
        found.at_least = found.at_least.max(vertex.dot(normal) - rounding);
        let slack = (found.at_least - relevant) / 4.0;
        if found.at_most - found.at_least <= slack.max(PRECISION) {
            break;
        }
        simplex = simplex.with(vertex);
    }
    found
}

/// Up to four points of the solids' Minkowski difference.
#[derive(Clone, Copy)]
struct Simplex {
    vertices: [DVec3; 4],
    count: usize,
    /// A weighted mean of the vertices, and so a point of the difference itself.
    nearest: DVec3,
}

impl Simplex {
    fn of<const N: usize>(points: [DVec3; N], weights: [f64; N]) -> Self {
        let mut vertices = [DVec3::ZERO; 4];
        vertices[..N].copy_from_slice(&points);
        let sum: DVec3 = points.iter().zip(weights).map(|(&point, weight)| point * weight).sum();
        Self { vertices, count: N, nearest: sum / weights.iter().sum::<f64>() }
    }

    /// Adds a vertex, and keeps whichever face with that vertex is nearest to the origin.
    fn with(&self, a: DVec3) -> Self {
        let mut best = Self::of([a], [1.0]);
        let old = &self.vertices[..self.count];
        for (index, &b) in old.iter().enumerate() {
            best.consider([a, b], [b.dot(b - a), a.dot(a - b)]);
            for &c in &old[..index] {
                let normal = (b - a).cross(c - a);
                let area = |from: DVec3, to: DVec3| normal.dot(from.cross(to - from));
                best.consider([a, b, c], [area(b, c), area(c, a), area(a, b)]);
            }
        }
        if let [b, c, d] = *old {
            let volume = |p: DVec3, q: DVec3, r: DVec3| p.dot((q - p).cross(r - p));
            let volumes = [volume(b, c, d), volume(a, d, c), volume(a, b, d), volume(a, c, b)];
            best.consider([a, b, c, d], volumes.map(|part| part * volumes[0].signum()));
        }
        best
    }

    /// Takes a face if the origin's projection, at these weights, is inside it and is nearer.
    fn consider<const N: usize>(&mut self, points: [DVec3; N], weights: [f64; N]) {
        if weights.iter().all(|&weight| weight > 0.0) {
            let face = Self::of(points, weights);
            // Rounding must not let an edge win over a face that it bounds.
            if face.nearest.length_squared() <= self.nearest.length_squared() * (1.0 + 1e-12) {
                *self = face;
            }
        }
    }
}
