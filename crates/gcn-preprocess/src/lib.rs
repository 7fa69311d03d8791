//! Internal to `gcn-toolchain`. The C preprocessor, as `clang -x assembler-with-cpp` runs it. It does no I/O.

#![warn(missing_docs)]

mod condition;
mod definition;
mod directive;
mod expander;
mod files;
mod interface;
mod lexer;
mod predefined;
mod printer;
mod reader;
mod state;
mod substitution;

pub use directive::{Condition, Directive};
pub use interface::{Definition, Options, Preprocessed};

use expander::{Expander, Tokens};
use gcn_diagnostic::Diagnostic;
use gcn_options::Includes;
use lexer::Kind;
use printer::Printer;
use reader::Reader;
use state::State;

/// The first error ends the run.
type Result<T = ()> = std::result::Result<T, Box<Diagnostic>>;

/// Preprocesses the file `name`, whose contents are `text`. `includes` gets each request once; one for `-include` comes
/// from `<command line>`, whose folder is the working one.
pub fn preprocess(name: &str, text: &[u8], options: &Options, includes: &mut dyn Includes) -> Preprocessed {
    let arena = bumpalo::Bump::new();
    let mut reader = Reader::new(State::new(&arena, options.limits, includes));
    let outcome = run(&mut reader, name, text, options);
    let mut diagnostics = std::mem::take(&mut reader.state().warnings);
    Preprocessed { text: outcome.map_err(|error| diagnostics.push(*error)).ok(), diagnostics }
}

fn run(reader: &mut Reader, name: &str, text: &[u8], options: &Options) -> Result<Vec<u8>> {
    let mut printer = Printer::new(text.len());
    reader.state().base_file = name.to_owned();
    predefined::add_computed(&mut reader.state().macros, options.target.is_some());
    read(reader, &mut printer, "<built-in>", predefined::text(options.target).as_bytes())?;
    for line in predefined::command_line(options) {
        read(reader, &mut printer, "<command line>", line.as_bytes())?;
    }
    read(reader, &mut printer, name, text)?;
    Ok(printer.finish())
}

/// Reads one file, and all that it includes.
fn read<'a>(reader: &mut Reader<'a>, printer: &mut Printer<'a>, name: &str, text: &[u8]) -> Result {
    reader.open(name, text)?;
    let mut expander = Expander::default();
    loop {
        let token = expander.next(reader)?;
        match token.kind {
            Kind::End if reader.close()? => {}
            Kind::End => return Ok(()),
            Kind::Newline => printer.end_line(reader.state())?,
            Kind::Pragma => {
                printer.end_line(reader.state())?;
                reader.pragma_operator(token)?;
            }
            _ => printer.print(token, reader.state())?,
        }
    }
}
