//! The `assemble` tool.

use fumehood_sdk::{Result, input, output, tool};

use crate::assembly::{self};
use crate::clash::{self, Clashes};
use crate::group::{self, PointGroup};
use crate::options::{Id, listed};
use crate::read::read;
use crate::report::{self, Built};
use crate::structure::{Atom, Structure};
use crate::symmetry::{NCS, Operators, UNIT};
use crate::write::{Destination, Format};

/// An entry, and which of its assemblies to build.
#[input]
pub struct Assemble {
    /// A PDB or mmCIF file.
    structure: String,
    /// An assembly's id, `ncs` for the NCS records, or `unit` for the coordinates as they are. The
    /// default is the first of these that the file has.
    assembly: Option<Id>,
    /// The model's position in the file, or `all` to take them together. The default is 1.
    model: Option<Id>,
    /// Builds the assembly even if chains that it lists have been removed from the file.
    #[serde(default)]
    allow_missing: bool,
    /// Counts atom pairs from different copies that are closer than this, in Å.
    clash_cutoff: Option<f64>,
    /// The format to write the assembly in, as `/out/assembly.cif` or `.pdb`. By default it is only
    /// measured.
    write: Option<Format>,
    /// Another path to write to.
    output: Option<String>,
}

/// An assembly.
#[output]
pub struct Assembled {
    /// The assembly that was built.
    assembly: String,
    /// Those that the file offers.
    assemblies: Vec<String>,
    #[serde(flatten)]
    built: Built,
    /// How many operators were applied.
    operators: usize,
    /// The mmCIF operator expressions that gave them.
    expressions: Vec<String>,
    point_group: Option<PointGroup>,
    clashes: Option<Clashes>,
    unit: Unit,
    /// What a reader of these figures should know.
    notes: Vec<String>,
}

/// What the file holds. Counts are for the chosen model.
#[output]
struct Unit {
    atoms: usize,
    chains: usize,
    altloc_atoms: usize,
    hydrogens: usize,
    water_atoms: usize,
    atoms_per_model: Vec<usize>,
}

impl Unit {
    fn of(structure: &Structure) -> Self {
        let count = |test: fn(&Atom) -> bool| structure.atoms.iter().filter(|a| test(a)).count();
        Self {
            atoms: structure.atoms.len(),
            chains: structure.chains.len(),
            altloc_atoms: count(|atom| atom.altloc != 0),
            hydrogens: count(Atom::is_hydrogen),
            water_atoms: count(Atom::is_water),
            atoms_per_model: structure.atoms_per_model.clone(),
        }
    }
}

/// Builds a biological assembly from the operators in a PDB or mmCIF file. Reports its size and shape,
/// and can write it out.
#[tool]
pub fn assemble(input: Assemble) -> Result<Assembled> {
    let destination = Destination::choose(input.write, input.output, "assembly", Format::None)?;
    let structure = read(&input.structure, input.model.as_ref())?;
    let assemblies = structure.symmetry.assemblies();
    let id = match &input.assembly {
        Some(wanted) => assembly::find(&structure, &wanted.to_string())?,
        None => assemblies[0],
    };
    let (expansion, missing) = assembly::expand(&structure, id, input.allow_missing)?;
    let operators = expansion.images().len();

    let mut notes = structure.notes.clone();
    if input.assembly.is_none() && [NCS, UNIT].contains(&id) {
        notes.push(format!("the file describes no assembly, so `{id}` was built"));
    } else if operators == 1 && id != UNIT && assemblies.contains(&NCS) {
        notes.push("the file's NCS operators were not applied; assembly=ncs does that".to_owned());
    }
    if !missing.is_empty() {
        notes.push(format!("these chains are listed, but have no atoms: {}", listed(missing)));
    }
    let expressions = structure.symmetry.generators_of(id).filter_map(|g| match &g.operators {
        Operators::Expression(text) => Some(text.clone()),
        Operators::Listed(_) => None,
    });
    Ok(Assembled {
        assembly: id.to_owned(),
        assemblies: assemblies.into_iter().map(String::from).collect(),
        operators,
        expressions: expressions.collect(),
        point_group: group::recognise(expansion.images()),
        clashes: clash::between_copies(&expansion, input.clash_cutoff)?,
        built: report::build(&expansion, destination)?,
        unit: Unit::of(&structure),
        notes,
    })
}
