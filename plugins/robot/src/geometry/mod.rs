//! Convex shapes, and the distances between them.

mod distance;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::source::bounded;

pub(crate) use distance::{Distance, distance};

/// A solid around its own origin. Cylinders and capsules lie along z.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    Box {
        half: DVec3,
    },
    Cylinder {
        radius: f64,
        half: f64,
    },
    /// A sphere is a capsule of no length.
    Capsule {
        radius: f64,
        half: f64,
    },
}

/// A shape at a place in some frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Solid {
    pub(crate) shape: Shape,
    pub(crate) origin: DAffine3,
}

/// What a link or an obstacle is made of.
#[derive(Clone, Default)]
pub(crate) struct Geometry {
    pub(crate) solids: Vec<Solid>,
    /// The kind of a further shape, such as a mesh, that cannot be checked.
    pub(crate) unsupported: Option<String>,
}

/// A shape's dimensions, as URDF names them.
pub(crate) struct Dimensions {
    pub(crate) size: Option<[f64; 3]>,
    pub(crate) radius: Option<f64>,
    pub(crate) length: Option<f64>,
}

impl Geometry {
    pub(crate) fn add(
        &mut self,
        kind: &str,
        of: &Dimensions,
        origin: DAffine3,
    ) -> Result<(), String> {
        let need = |name: &str, value: Option<f64>| match value {
            Some(value) if value >= 0.0 => bounded(value),
            Some(value) => Err(format!("a {kind}'s {name} cannot be {value}")),
            None => Err(format!("a {kind} needs a {name}")),
        };
        let radius = || need("radius", of.radius);
        let half = || need("length", of.length).map(|length| length / 2.0);
        let side = |axis: usize| need("size", of.size.map(|size| size[axis]));
        let shape = match kind.to_ascii_lowercase().as_str() {
            "box" => Shape::Box { half: DVec3::new(side(0)?, side(1)?, side(2)?) / 2.0 },
            "cylinder" => Shape::Cylinder { radius: radius()?, half: half()? },
            "capsule" => Shape::Capsule { radius: radius()?, half: half()? },
            "sphere" => Shape::Capsule { radius: radius()?, half: 0.0 },
            _ => {
                self.unsupported = Some(kind.to_owned());
                return Ok(());
            }
        };
        self.solids.push(Solid { shape, origin });
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.solids.is_empty() && self.unsupported.is_none()
    }
}

impl Solid {
    /// The same solid, seen from the frame in which its own is at `frame`.
    pub(crate) fn placed(&self, frame: DAffine3) -> Self {
        Self { shape: self.shape, origin: frame * self.origin }
    }

    /// No point of it is further than this from its frame's origin.
    pub(crate) fn reach(&self) -> f64 {
        let own = match self.shape {
            Shape::Box { half } => half.length(),
            Shape::Cylinder { radius, half } => radius.hypot(half),
            Shape::Capsule { radius, half } => radius + half,
        };
        self.origin.translation.length() + own
    }

    /// A solid is its core, grown by this much in every direction.
    fn rounding(&self) -> f64 {
        match self.shape {
            Shape::Capsule { radius, .. } => radius,
            Shape::Box { .. } | Shape::Cylinder { .. } => 0.0,
        }
    }

    /// A point of the core that is furthest in a direction.
    fn support(&self, direction: DVec3) -> DVec3 {
        let local = self.origin.matrix3.transpose() * direction;
        self.origin.transform_point3(match self.shape {
            Shape::Box { half } => half.copysign(local),
            Shape::Cylinder { radius, half } => {
                (local.truncate().normalize_or_zero() * radius).extend(half.copysign(local.z))
            }
            Shape::Capsule { half, .. } => DVec3::Z * half.copysign(local.z),
        })
    }
}

/// URDF's rotation: roll, pitch and yaw about the fixed x, y and z axes, in that order.
pub(crate) fn from_rpy([roll, pitch, yaw]: [f64; 3]) -> DMat3 {
    DMat3::from_rotation_z(yaw) * DMat3::from_rotation_y(pitch) * DMat3::from_rotation_x(roll)
}

/// The rotation of a quaternion `[x, y, z, w]`, which may have been rounded.
pub(crate) fn from_quaternion(xyzw: [f64; 4]) -> Result<DMat3, String> {
    let quaternion = DQuat::from_array(xyzw);
    match (quaternion.length() - 1.0).abs() < 0.01 {
        true => Ok(DMat3::from_quat(quaternion.normalize())),
        false => Err(format!("the quaternion {xyzw:?} does not have length 1")),
    }
}
