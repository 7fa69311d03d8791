//! Internal to `gcn-toolchain`. The derive macros of `gcn-options`, which describes them.

mod attributes;

use attributes::Attributes;
use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Field, Result, parse_macro_input};

#[proc_macro_derive(Options, attributes(option))]
pub fn derive_options(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    options(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

#[proc_macro_derive(Choice)]
pub fn derive_choice(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    choice(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

fn options(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else { return Err(Error::new_spanned(input, "options are a struct")) };
    let shared = Attributes::read(&input.attrs)?;
    let mut declarations = Vec::new();
    let mut setters = Vec::new();
    for field in &data.fields {
        let Field { ident: Some(member), ty, .. } = field else {
            return Err(Error::new_spanned(field, "an option needs a name"));
        };
        let own = Attributes::read(&field.attrs)?;
        if own.skip {
            continue;
        }
        if own.flatten {
            declarations.push(quote!(all.extend(<#ty as ::gcn_options::Options>::declarations());));
            setters.push(quote! {
                _ if <#ty as ::gcn_options::Options>::declares(name) => {
                    ::gcn_options::Options::set(&mut self.#member, name, value)
                }
            });
            continue;
        }
        let name = own.name.as_ref().map_or_else(|| member.to_string(), syn::LitStr::value);
        let declaration = declaration(field, &name, &own, &shared)?;
        declarations.push(quote!(all.push(&const { #declaration });));
        setters.push(match &own.with {
            Some(method) => quote!(#name => self.#method(value),),
            None => quote!(#name => ::gcn_options::OptionType::assign(&mut self.#member, value),),
        });
    }

    let name = &input.ident;
    Ok(quote! {
        impl ::gcn_options::Options for #name {
            fn declarations() -> Vec<&'static ::gcn_options::Declaration> {
                let mut all: Vec<&'static ::gcn_options::Declaration> = Vec::new();
                #(#declarations)*
                all
            }

            fn set(&mut self, name: &str, value: ::gcn_options::Value) -> Result<(), ::gcn_options::OptionError> {
                match name {
                    #(#setters)*
                    _ => Err(::gcn_options::OptionError::new(format_args!("there is no option `{name}`"))),
                }
            }
        }
    })
}

/// `shared` are the attributes of the struct.
fn declaration(field: &Field, name: &str, own: &Attributes, shared: &Attributes) -> Result<TokenStream> {
    let lacks = |what| Error::new_spanned(field, format!("this option needs {what}"));
    let set = own.of.as_ref().or(shared.of.as_ref()).ok_or_else(|| lacks("`#[option(of = SET)]`"))?;
    let doc = &own.doc;
    if doc.is_empty() {
        return Err(lacks("a doc comment, which the bindings show"));
    }
    let c = match &own.c {
        Some(number) => {
            let constant = match &own.c_name {
                Some(given) => given.value(),
                None => format!("GCN_{}", name.to_uppercase()),
            };
            quote!(Some(::gcn_options::CConstant { name: #constant, number: #number }))
        }
        None if own.no_c || shared.no_c => quote!(None),
        None => return Err(lacks("a number for C that no other has, as in `#[option(c = 200)]`, or `no_c`")),
    };
    let ty = &field.ty;
    let kind = match &own.kind {
        Some(kind) => quote!(::gcn_options::Kind::#kind),
        None => quote!(<#ty as ::gcn_options::OptionType>::KIND),
    };
    let is_list = match &own.with {
        Some(_) => quote!(false),
        None => quote!(<#ty as ::gcn_options::OptionType>::IS_LIST),
    };
    Ok(quote! {
        ::gcn_options::Declaration {
            name: #name,
            doc: #doc,
            set: ::gcn_options::OptionSet::#set,
            kind: #kind,
            is_list: #is_list,
            c: #c,
        }
    })
}

fn choice(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Enum(data) = &input.data else { return Err(Error::new_spanned(input, "a choice is an enum")) };
    let name = &input.ident;
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let words = variants.iter().map(|variant| variant.to_string().to_snake_case());
    Ok(quote! {
        impl ::gcn_options::Choice for #name {
            const CHOICES: &[(&str, #name)] = &[#((#words, #name::#variants)),*];
        }
    })
}
