//! C types as text that is equal when callers cannot tell them apart.

use clang::{Type, TypeKind};

/// A type as a parameter or a field. `const` and the names of parameters do not count; the names of
/// enums, structs and handles do, so that swapping two of them shows.
pub fn of(ty: Type) -> String {
    let canonical = ty.get_canonical_type();
    let is_named =
        matches!(canonical.get_kind(), TypeKind::Enum | TypeKind::Record) || is_handle(canonical);
    if let Some(declaration) = ty.get_declaration().filter(|_| is_named) {
        return declaration.get_name().unwrap_or_else(|| layout(ty).unwrap_or_default());
    }
    if let Some(aliased) =
        ty.get_declaration().and_then(|alias| alias.get_typedef_underlying_type())
    {
        return of(aliased);
    }
    if let Some(pointee) = ty.get_pointee_type() {
        return format!("*{}", of(pointee));
    }
    if let Some(element) = ty.get_element_type() {
        return ty
            .get_size()
            .map_or(format!("*{}", of(element)), |len| format!("[{}; {len}]", of(element)));
    }
    if let (Some(result), Some(parameters)) = (ty.get_result_type(), ty.get_argument_types()) {
        let dots = ty.is_variadic().then(|| "...".into());
        let parameters: Vec<_> = parameters.into_iter().map(of).chain(dots).collect();
        return format!("({}) -> {}", parameters.join(", "), status(result));
    }
    let bits = canonical.get_sizeof().unwrap_or(0) * 8;
    match canonical.get_kind() {
        TypeKind::Bool => "bool".into(),
        TypeKind::CharS | TypeKind::CharU => "char".into(),
        _ if canonical.is_signed_integer() => format!("i{bits}"),
        _ if canonical.is_unsigned_integer() => format!("u{bits}"),
        _ => canonical.get_display_name().replace("const ", ""),
    }
}

/// A result type. Status codes have been both enums and integers, which are returned alike.
fn status(ty: Type) -> String {
    let canonical = ty.get_canonical_type();
    match (canonical.get_kind(), ty.get_display_name().as_str()) {
        (TypeKind::Enum, "rtError_t") => layout(canonical).unwrap_or_default(),
        _ => of(ty),
    }
}

/// What a `typedef` stands for, with size, alignment and field offsets. None if it is opaque.
pub fn layout(ty: Type) -> Option<String> {
    let canonical = ty.get_canonical_type();
    match canonical.get_kind() {
        TypeKind::Enum => Some(format!("i{}", canonical.get_sizeof().ok()? * 8)),
        TypeKind::Record => {
            let (size, align) = (canonical.get_sizeof().ok()?, canonical.get_alignof().ok()?);
            let mut text = format!("{size} bytes aligned to {align}");
            // Each release adds members to its unions, within the same size.
            if canonical.get_declaration()?.get_kind() != clang::EntityKind::UnionDecl {
                for field in canonical.get_fields()? {
                    let (name, offset) = (
                        field.get_name().unwrap_or_default(),
                        field.get_offset_of_field().ok()? / 8,
                    );
                    text += &format!(", {name} at {offset}: {}", of(field.get_type()?));
                }
            }
            Some(text)
        }
        _ if is_handle(canonical) => Some("*void".into()),
        _ => Some(of(ty)),
    }
}

fn is_handle(canonical: Type) -> bool {
    canonical.get_pointee_type().is_some_and(|pointee| pointee.get_kind() == TypeKind::Void)
}
