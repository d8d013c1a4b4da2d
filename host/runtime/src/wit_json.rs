//! Any component's exported functions as tools: JSON mapped to WIT types, and back.

use std::collections::{BTreeMap, HashMap};

use fumehood_record::json;
use serde_json::{Value, json};
use wasmtime::component::types::{ComponentFunc, ComponentItem, Type};
use wasmtime::component::{Component, ComponentExportIndex, Val};

/// The longest name of a field, case or flag. Each is copied wherever its type is used.
const MAX_NAME: usize = 100;
/// How many types and names all of a component's schemas may have together.
const MAX_TYPES: usize = 50_000;

pub(crate) struct Function {
    pub(crate) index: ComponentExportIndex,
    pub(crate) results: usize,
    /// Of its input: an object with a field for each parameter.
    pub(crate) schema: Value,
    params: Vec<(String, Type)>,
}

/// The exported functions whose types JSON can carry. One in an interface is called by its own name
/// if that is unique, and else `INTERFACE.NAME`.
pub(crate) fn functions(component: &Component) -> BTreeMap<String, Function> {
    let engine = component.engine();
    let mut found = Vec::new();
    for (name, _) in component.component_type().exports(engine) {
        match component.get_export(None, name) {
            Some((ComponentItem::ComponentFunc(ty), index)) => {
                found.push((None, name.to_owned(), ty, index))
            }
            Some((ComponentItem::ComponentInstance(instance), parent)) => {
                for (inner, _) in instance.exports(engine) {
                    if let Some((ComponentItem::ComponentFunc(ty), index)) =
                        component.get_export(Some(&parent), inner)
                    {
                        found.push((Some(name.to_owned()), inner.to_owned(), ty, index));
                    }
                }
            }
            _ => {}
        }
    }
    let mut uses: HashMap<String, usize> = HashMap::new();
    found.iter().for_each(|(_, name, ..)| *uses.entry(name.clone()).or_default() += 1);
    let mut left = MAX_TYPES;
    let function = |(interface, name, ty, index): (Option<String>, String, ComponentFunc, _)| {
        let name = interface
            .filter(|_| uses[&name] > 1)
            .map_or(name.clone(), |interface| format!("{interface}.{name}"));
        let params: Vec<(String, Type)> =
            ty.params().map(|(name, ty)| (name.to_owned(), ty)).collect();
        ty.results().try_for_each(|result| schema(&result, &mut left).map(drop))?;
        let schema =
            object(params.iter().map(|(name, ty)| (name.as_str(), ty.clone())), &mut left)?;
        Some((name, Function { index, results: ty.results().len(), schema, params }))
    };
    found.into_iter().filter_map(function).collect()
}

fn object<'a>(fields: impl Iterator<Item = (&'a str, Type)>, left: &mut usize) -> Option<Value> {
    let (mut properties, mut required) = (serde_json::Map::new(), Vec::new());
    for (name, ty) in fields {
        required.extend((!matches!(ty, Type::Option(_))).then_some(name));
        properties.insert(name.to_owned(), schema(&ty, left)?);
    }
    Some(
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false}),
    )
}

/// The cases of a variant or a result.
fn cases(ty: &Type) -> Vec<(String, Option<Type>)> {
    match ty {
        Type::Variant(variant) => {
            variant.cases().map(|case| (case.name.to_owned(), case.ty)).collect()
        }
        Type::Result(result) => vec![("ok".into(), result.ok()), ("err".into(), result.err())],
        _ => Vec::new(),
    }
}

fn schema(ty: &Type, left: &mut usize) -> Option<Value> {
    *left = left.checked_sub(1)?;
    let names: Vec<&str> = match ty {
        Type::Record(record) => record.fields().map(|field| field.name).collect(),
        Type::Variant(variant) => variant.cases().map(|case| case.name).collect(),
        Type::Enum(names) => names.names().collect(),
        Type::Flags(names) => names.names().collect(),
        _ => Vec::new(),
    };
    *left = left.saturating_sub(names.len());
    (*left > 0 && names.iter().all(|name| name.len() <= MAX_NAME)).then_some(())?;
    let integer =
        |least: i64, most: u64| json!({"type": "integer", "minimum": least, "maximum": most});
    Some(match ty {
        Type::Bool => json!({"type": "boolean"}),
        Type::U8 => integer(0, u8::MAX.into()),
        Type::U16 => integer(0, u16::MAX.into()),
        Type::U32 => integer(0, u32::MAX.into()),
        Type::U64 => integer(0, u64::MAX),
        Type::S8 => integer(i8::MIN.into(), i8::MAX as u64),
        Type::S16 => integer(i16::MIN.into(), i16::MAX as u64),
        Type::S32 => integer(i32::MIN.into(), i32::MAX as u64),
        Type::S64 => integer(i64::MIN, i64::MAX as u64),
        Type::Float32 | Type::Float64 => {
            json!({"anyOf": [{"type": "number"}, {"enum": ["NaN", "inf", "-inf"]}]})
        }
        Type::Char => json!({"type": "string", "minLength": 1, "maxLength": 1}),
        Type::String => json!({"type": "string"}),
        Type::List(list) => json!({"type": "array", "items": schema(&list.ty(), left)?}),
        Type::Record(record) => object(record.fields().map(|field| (field.name, field.ty)), left)?,
        Type::Tuple(tuple) => {
            let items: Vec<Value> =
                tuple.types().map(|ty| schema(&ty, left)).collect::<Option<_>>()?;
            // Some providers refuse an array with no `items`.
            json!({"type": "array", "items": {}, "minItems": items.len(), "maxItems": items.len(), "prefixItems": items})
        }
        Type::Enum(_) => json!({"enum": names}),
        Type::Flags(_) => json!({"type": "array", "items": {"enum": names}}),
        Type::Option(option) => json!({"anyOf": [schema(&option.ty(), left)?, {"type": "null"}]}),
        Type::Variant(_) | Type::Result(_) => {
            let case = |(name, payload): (String, Option<Type>)| match payload {
                None => Some(json!({"const": name})),
                Some(ty) => object([(name.as_str(), ty)].into_iter(), left),
            };
            json!({"anyOf": cases(ty).into_iter().map(case).collect::<Option<Vec<_>>>()?})
        }
        _ => return None,
    })
}

impl Function {
    /// The arguments that an input stands for. It gives up once `go_on` is false.
    pub(crate) fn arguments(
        &self,
        input: &str,
        go_on: &dyn Fn() -> bool,
    ) -> Result<Vec<Val>, String> {
        let input: Value = serde_json::from_str(input).unwrap_or_default();
        let argument = |(name, ty): &(String, Type)| {
            value(&input[name], ty, go_on).ok_or_else(|| format!("{name} is not of its WIT type"))
        };
        self.params.iter().map(argument).collect()
    }
}

fn value(json: &Value, ty: &Type, go_on: &dyn Fn() -> bool) -> Option<Val> {
    fn integer<T: TryFrom<i128>>(json: &Value) -> Option<T> {
        let whole = json.as_f64().filter(|float| float.fract() == 0.0).map(|float| float as i128);
        json.as_number()?.as_i128().or(whole)?.try_into().ok()
    }
    let float = || json.as_f64().or_else(|| json.as_str()?.parse().ok());
    let text = || json.as_str().map(String::from);
    go_on().then_some(())?;
    Some(match ty {
        Type::Bool => Val::Bool(json.as_bool()?),
        Type::U8 => Val::U8(integer(json)?),
        Type::U16 => Val::U16(integer(json)?),
        Type::U32 => Val::U32(integer(json)?),
        Type::U64 => Val::U64(integer(json)?),
        Type::S8 => Val::S8(integer(json)?),
        Type::S16 => Val::S16(integer(json)?),
        Type::S32 => Val::S32(integer(json)?),
        Type::S64 => Val::S64(integer(json)?),
        Type::Float32 => Val::Float32(float()? as f32),
        Type::Float64 => Val::Float64(float()?),
        Type::Char => Val::Char(text()?.parse().ok()?),
        Type::String => Val::String(text()?),
        Type::List(list) => Val::List(
            json.as_array()?
                .iter()
                .map(|item| value(item, &list.ty(), go_on))
                .collect::<Option<_>>()?,
        ),
        Type::Record(record) => {
            let field = |name: &str, ty| Some((name.to_owned(), value(&json[name], &ty, go_on)?));
            Val::Record(record.fields().map(|f| field(f.name, f.ty)).collect::<Option<_>>()?)
        }
        Type::Tuple(tuple) => Val::Tuple(
            tuple
                .types()
                .enumerate()
                .map(|(at, ty)| value(&json[at], &ty, go_on))
                .collect::<Option<_>>()?,
        ),
        Type::Enum(_) => Val::Enum(text()?),
        Type::Flags(_) => Val::Flags(
            json.as_array()?
                .iter()
                .map(|flag| flag.as_str().map(String::from))
                .collect::<Option<_>>()?,
        ),
        Type::Option(_) if json.is_null() => Val::Option(None),
        Type::Option(option) => Val::Option(Some(Box::new(value(json, &option.ty(), go_on)?))),
        Type::Variant(_) | Type::Result(_) => {
            let (name, payload) =
                cases(ty).into_iter().find(|(name, _)| json == name || json.get(name).is_some())?;
            let payload = match payload {
                Some(ty) => Some(Box::new(value(&json[&name], &ty, go_on)?)),
                None => None,
            };
            match ty {
                Type::Result(_) => {
                    Val::Result(if name == "ok" { Ok(payload) } else { Err(payload) })
                }
                _ => Val::Variant(name, payload),
            }
        }
        _ => return None,
    })
}

/// A function's result as a tool's: the `err` of a `result` is the tool's error.
pub(crate) fn result(returned: Option<&Val>) -> Result<String, String> {
    let text = |value: Option<&Val>| {
        let mut out = String::new();
        write_optional(&mut out, value);
        out
    };
    match returned {
        Some(Val::Result(Ok(value))) => Ok(text(value.as_deref())),
        Some(Val::Result(Err(Some(error)))) if let Val::String(message) = &**error => {
            Err(message.clone())
        }
        Some(Val::Result(Err(error))) => Err(text(error.as_deref())),
        value => Ok(text(value)),
    }
}

fn write_optional(out: &mut String, value: Option<&Val>) {
    match value {
        Some(value) => write_value(out, value),
        None => out.push_str("null"),
    }
}

fn write_each<T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: &[T],
    write: impl Fn(&mut String, &T),
) {
    out.push(open);
    for (index, item) in items.iter().enumerate() {
        out.push_str(if index > 0 { "," } else { "" });
        write(out, item);
    }
    out.push(close);
}

fn write_member(out: &mut String, name: &str, value: &Val) {
    out.push_str(&json::quote(name));
    out.push(':');
    write_value(out, value);
}

fn write_case(out: &mut String, name: &str, payload: Option<&Val>) {
    match payload {
        Some(payload) => {
            write_each(out, ['{', '}'], &[payload], |out, payload| write_member(out, name, payload))
        }
        None => out.push_str(&json::quote(name)),
    }
}

fn write_value(out: &mut String, value: &Val) {
    let mut plain = |value: &dyn std::fmt::Debug| out.push_str(&format!("{value:?}"));
    match value {
        Val::Bool(value) => plain(value),
        Val::U8(value) => plain(value),
        Val::U16(value) => plain(value),
        Val::U32(value) => plain(value),
        Val::U64(value) => plain(value),
        Val::S8(value) => plain(value),
        Val::S16(value) => plain(value),
        Val::S32(value) => plain(value),
        Val::S64(value) => plain(value),
        Val::Float32(value) if value.is_finite() => plain(value),
        Val::Float64(value) if value.is_finite() => plain(value),
        Val::Float32(value) => plain(&value.to_string()),
        Val::Float64(value) => plain(&value.to_string()),
        Val::Char(value) => out.push_str(&json::quote(&value.to_string())),
        Val::String(text) | Val::Enum(text) => out.push_str(&json::quote(text)),
        Val::List(items) | Val::Tuple(items) => write_each(out, ['[', ']'], items, write_value),
        Val::Flags(names) => {
            write_each(out, ['[', ']'], names, |out, name| out.push_str(&json::quote(name)))
        }
        Val::Record(fields) => {
            write_each(out, ['{', '}'], fields, |out, (name, value)| write_member(out, name, value))
        }
        Val::Option(value) => write_optional(out, value.as_deref()),
        Val::Variant(name, payload) => write_case(out, name, payload.as_deref()),
        Val::Result(Ok(payload)) => write_case(out, "ok", payload.as_deref()),
        Val::Result(Err(payload)) => write_case(out, "err", payload.as_deref()),
        // A function of any other type is not offered.
        _ => out.push_str("null"),
    }
}
