//! The names of the places that expressions stand for.

use ruff_python_ast::Expr;

/// The name under which a scope keeps an expression's value: `name` or `name.attribute`.
pub(super) fn variable(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Name(name) => Some(name.id.to_string()),
        Expr::Attribute(whole) => {
            Some(format!("{}.{}", whole.value.as_name_expr()?.id, whole.attr))
        }
        _ => None,
    }
}

/// What a place is called: `name` in `name`, `a.name`, `a["name"]` and `a.get("name")`.
pub(super) fn label(expression: &Expr) -> Option<&str> {
    let key = match expression {
        Expr::Name(name) => return Some(&name.id),
        Expr::Attribute(attribute) => return Some(&attribute.attr),
        Expr::Subscript(subscript) => &subscript.slice,
        Expr::Call(call) if call.func.as_attribute_expr()?.attr.as_str() == "get" => {
            call.arguments.args.first()?
        }
        _ => return None,
    };
    Some(key.as_string_literal_expr()?.value.to_str())
}
