//! Expands a row's signature into its alternatives, each a flat list of words.

use crate::blocks::{Block, split_call};
use crate::layouts::Layout;
use crate::operands::Type;
use crate::processors::InstructionSet;
use crate::rows::Traits;
use crate::text::{Fault, Line};
use std::collections::BTreeMap;

pub type Alternative<'a> = Vec<(String, &'a Line)>;

/// What the conditions in a signature can ask about.
pub struct Context<'a> {
    pub signatures: &'a BTreeMap<String, Block>,
    pub set: InstructionSet,
    pub layout: &'a Layout,
    pub row: &'a Traits,
}

impl<'a> Context<'a> {
    fn test(&self, term: &str) -> bool {
        match term.split_once(':') {
            Some((property, name)) => Type::parse(name).is_some_and(|ty| match property {
                "float" => ty.is_float(),
                "half" => ty.is_half(),
                _ => ty.words > 2,
            }),
            None => self.layout.tags.contains(term) || self.row.test(term),
        }
    }

    /// Each of `starts`, continued in each way that `call` allows.
    pub fn expand(&self, starts: Vec<Alternative<'a>>, call: &str, line: &Line) -> Result<Vec<Alternative<'a>>, Fault> {
        let (name, arguments) = split_call(call);
        let block = self.signatures.get(name).ok_or_else(|| line.fault(format!("no signature is called `{name}`")))?;
        // The last argument stands for those that are left out.
        if arguments.len() > block.parameters.len() || arguments.is_empty() != block.parameters.is_empty() {
            return Err(line.fault(format!("`{name}` takes {} arguments", block.parameters.len())));
        }
        let substitute = |text: &str| {
            let mut text = text.to_owned();
            for (index, parameter) in block.parameters.iter().enumerate().rev() {
                if text.contains('$') {
                    text = text.replace(&format!("${parameter}"), arguments[index.min(arguments.len() - 1)]);
                }
            }
            text
        };
        let mut finished = Vec::new();
        let has_alternatives = block.words.first().is_some_and(|word| word.text == "|");
        let mut open = if has_alternatives { Vec::new() } else { starts.clone() };
        for word in &block.words {
            if word.text == "|" {
                finished.append(&mut open);
            } else if open.is_empty() {
                continue;
            }
            if !word.condition.holds(self.set, |term| self.test(&substitute(term))) {
                continue;
            }
            let text = substitute(&word.text);
            if text == "|" {
                open = starts.clone();
            } else if let Some(call) = text.strip_prefix('@') {
                open = self.expand(open, call, &word.line)?;
            } else {
                open.iter_mut().for_each(|alternative| alternative.push((text.clone(), &word.line)));
            }
        }
        finished.append(&mut open);
        Ok(finished)
    }
}

/// Refuses a condition that names nothing, which would otherwise just never hold.
pub fn check_conditions(blocks: &BTreeMap<String, Block>, layouts: &BTreeMap<String, Block>) -> Result<(), Fault> {
    for word in blocks.values().flat_map(|block| &block.words) {
        let known = |term: &&str| {
            ["+", "float:", "half:", "wide:"].iter().any(|start| term.starts_with(start))
                || ["narrow", "halves"].contains(term)
                || layouts.contains_key(*term)
        };
        if let Some(term) = word.condition.other_terms().find(|term| !known(term)) {
            return Err(word.line.fault(format!("`{term}` is no generation, feature or layout")));
        }
    }
    Ok(())
}
