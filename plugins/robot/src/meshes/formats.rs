//! The triangles of an STL, OBJ or COLLADA file, in the file's own frame.

use glam::DVec3;

use super::collada;
use super::polygons::Triangles;
use crate::geometry::Triangle;
use crate::source::{self, Fault};

const MAX_MIB: u64 = 128;
/// The bytes of a binary STL file's header, which ends in the count, and of each triangle.
const STL_HEADER: usize = 84;
const STL_TRIANGLE: usize = 50;

/// Reads a file that may have `room` triangles. Its extension tells its format.
pub(super) fn read(path: &str, room: usize) -> Result<Vec<Triangle>, String> {
    let name = path.to_ascii_lowercase();
    let located = |fault: Fault| fault.in_file(path).to_string();
    let bytes =
        || source::bytes(path, MAX_MIB).map_err(|error| error.to_string())?.map_err(located);
    let text = || source::read(path, MAX_MIB).map_err(|error| error.to_string())?.map_err(located);
    let mut triangles = Triangles::new(room);
    match name.trim_end_matches(".gz").rsplit('.').next() {
        Some("stl" | "stla" | "stlb") => stl(bytes()?, &mut triangles),
        Some("obj") => obj(&text()?, &mut triangles),
        Some("dae") => Ok(collada::read(&text()?, &mut triangles).map_err(located)?),
        _ => Err("only .stl, .obj and .dae files are read; convert it".to_owned()),
    }
    .map_err(|why| format!("{path}: {why:.200}"))?;
    Ok(triangles.all)
}

/// A file is binary if its count ends in a zero byte, as every count under 16 million does.
fn stl(mut bytes: Vec<u8>, triangles: &mut Triangles) -> Result<(), String> {
    if bytes.starts_with(b"version https://git-lfs") {
        return Err("this is a Git LFS pointer; fetch the file with `git lfs pull`".to_owned());
    }
    if let Some(&count) = bytes.get(STL_HEADER - 4..).and_then(<[u8]>::first_chunk::<4>)
        && count[3] == 0
    {
        // The library would take a header that begins with `solid` for text, and a file that is cut
        // short for a smaller one.
        let (stated, found) =
            (u32::from_le_bytes(count) as usize, (bytes.len() - STL_HEADER) / STL_TRIANGLE);
        if stated > found {
            return Err(format!(
                "it has {found} of its {stated} triangles; is the file cut short?"
            ));
        }
        bytes[..STL_HEADER].fill(0);
        bytes.truncate(STL_HEADER + STL_TRIANGLE * found);
    }
    let scene = mesh_loader::stl::from_slice(&bytes).map_err(|error| error.to_string())?;
    for mesh in &scene.meshes {
        for face in &mesh.faces {
            triangles.add(face.map(|at| mesh.vertices[at as usize].map(f64::from).into()))?;
        }
    }
    Ok(())
}

fn obj(text: &str, triangles: &mut Triangles) -> Result<(), String> {
    let options =
        tobj::LoadOptions { ignore_points: true, ignore_lines: true, ..Default::default() };
    let no_materials = |_: &std::path::Path| Ok(Default::default());
    let (models, _) = tobj::load_obj_buf(&mut text.as_bytes(), &options, no_materials)
        .map_err(|error| format!("invalid OBJ: {error}"))?;
    for tobj::Model { mesh, .. } in models {
        let mut corners =
            mesh.indices.iter().map(|&at| DVec3::from_slice(&mesh.positions[3 * at as usize..]));
        // A mesh of triangles alone lists no sizes.
        let sizes = mesh.face_arities.iter().map(|&size| size as usize);
        let mut face = Vec::new();
        for size in sizes.chain(std::iter::repeat(3)) {
            face.clear();
            face.extend(corners.by_ref().take(size));
            if face.is_empty() {
                break;
            }
            triangles.add_polygon(&face, &[])?;
        }
    }
    Ok(())
}
