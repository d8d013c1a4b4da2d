//! Least-squares superposition by Horn's quaternion method, which can only give a proper rotation.

use glam::{DAffine3, DMat3, DQuat, DVec3};

/// A point that moves, and the fixed point that it should meet.
pub(crate) type Pair = (DVec3, DVec3);

/// Points within about 0.1 Å of one line leave the rotation about it open.
const LEAST_SPREAD: f64 = 0.02;

/// The sums over pairs that their superposition depends on.
#[derive(Clone, Copy)]
pub(crate) struct Sums {
    pub(crate) weight: f64,
    moving: DVec3,
    fixed: DVec3,
    /// Column i sums the moving point's coordinate i times the fixed point.
    products: DMat3,
    squares: f64,
}

pub(crate) struct Fit {
    pub(crate) motion: DAffine3,
    /// The sum of squared distances. Rounding blurs it near zero, where [`rmsd`] is exact.
    pub(crate) residual: f64,
    /// Whether no other rotation does as well.
    pub(crate) unique: bool,
}

impl Sums {
    pub(crate) fn of(pairs: impl IntoIterator<Item = Pair>) -> Self {
        let (moving, fixed) = (DVec3::ZERO, DVec3::ZERO);
        let none = Self { weight: 0.0, moving, fixed, products: DMat3::ZERO, squares: 0.0 };
        pairs.into_iter().fold(none, |sums, pair| sums.with(pair, 1.0))
    }

    pub(crate) fn with(mut self, (moving, fixed): Pair, weight: f64) -> Self {
        self.weight += weight;
        self.moving += moving * weight;
        self.fixed += fixed * weight;
        self.products += outer(moving * weight, fixed);
        self.squares += (moving.length_squared() + fixed.length_squared()) * weight;
        self
    }

    /// The best motion of the moving points. There must be at least one pair.
    pub(crate) fn fit(&self) -> Fit {
        let (moving, fixed) = (self.moving / self.weight, self.fixed / self.weight);
        let covariance = self.products - outer(self.moving, fixed);
        let [[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]] = covariance.to_cols_array_2d();
        let [.., (second, _), (largest, [w, x, y, z])] = eigenpairs([
            [xx + yy + zz, yz - zy, zx - xz, xy - yx],
            [yz - zy, xx - yy - zz, xy + yx, zx + xz],
            [zx - xz, xy + yx, yy - xx - zz, yz + zy],
            [xy - yx, zx + xz, yz + zy, zz - xx - yy],
        ]);
        let rotation = DMat3::from_quat(DQuat::from_xyzw(x, y, z, w).normalize());
        let spread = self.squares - self.moving.dot(moving) - self.fixed.dot(fixed);
        Fit {
            motion: DAffine3::from_mat3_translation(rotation, fixed - rotation * moving),
            residual: (spread - 2.0 * largest).max(0.0),
            unique: largest - second > LEAST_SPREAD * self.weight,
        }
    }
}

fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(b * a.x, b * a.y, b * a.z)
}

/// The root mean square distance of some pairs after a motion.
pub(crate) fn rmsd(motion: &DAffine3, pairs: impl IntoIterator<Item = Pair>) -> f64 {
    let (sum, count) = pairs.into_iter().fold((0.0, 0_u32), |(sum, count), (moving, fixed)| {
        (sum + motion.transform_point3(moving).distance_squared(fixed), count + 1)
    });
    (sum / f64::from(count.max(1))).sqrt()
}

/// A symmetric matrix's eigenvalues, rising, with their vectors. Jacobi's method stays accurate when
/// eigenvalues coincide, as they do for symmetric assemblies.
fn eigenpairs(mut matrix: [[f64; 4]; 4]) -> [(f64, [f64; 4]); 4] {
    const PLANES: [(usize, usize); 6] = [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)];
    let mut vectors = glam::DMat4::IDENTITY.to_cols_array_2d();
    let negligible = 1e-16 * matrix.as_flattened().iter().map(|value| value.abs()).sum::<f64>();
    for _ in 0..32 {
        let mut settled = true;
        for (p, q) in PLANES {
            if matrix[p][q].abs() <= negligible {
                continue;
            }
            settled = false;
            let theta = (matrix[q][q] - matrix[p][p]) / (2.0 * matrix[p][q]);
            let tangent = theta.signum() / (theta.abs() + (theta * theta + 1.0).sqrt());
            let cosine = 1.0 / (tangent * tangent + 1.0).sqrt();
            let turn = |a: f64, b: f64| (cosine * (a - tangent * b), cosine * (tangent * a + b));
            for row in &mut matrix {
                (row[p], row[q]) = turn(row[p], row[q]);
            }
            for rows in [&mut matrix, &mut vectors] {
                let turned: [_; 4] = std::array::from_fn(|k| turn(rows[p][k], rows[q][k]));
                (rows[p], rows[q]) = (turned.map(|pair| pair.0), turned.map(|pair| pair.1));
            }
        }
        if settled {
            break;
        }
    }
    let mut pairs = std::array::from_fn(|index| (matrix[index][index], vectors[index]));
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    pairs
}
