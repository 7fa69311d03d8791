//! `--explain` offers no operand that the assembler refuses.

use crate::assemble;
use gcn_isa::{Target, explain};

/// Text for an offer such as `2 VGPRs`, if it has a fixed size. Each place gets VGPRs of its own.
fn example(offer: &str, place: usize) -> Option<String> {
    let range = |letter, first: usize, count: &str| {
        Some(format!("{letter}[{first}:{}]", first + count.parse().unwrap_or(1) - 1))
    };
    match offer.split_once(' ') {
        Some((count, "VGPR" | "VGPRs")) => range('v', 32 * place, count),
        Some((count, "AGPR" | "AGPRs")) => range('a', 32 * place, count),
        Some((count, "SGPR" | "SGPRs")) => range('s', 16, count),
        Some(("a", "constant")) => Some("0x1234".to_owned()),
        Some(("an", "inline constant")) => Some("1".to_owned()),
        _ => Some(offer.strip_prefix('`')?.strip_suffix('`').filter(|word| !word.contains('('))?.to_owned()),
    }
}

/// The lines that one form's text promises: each offer beside the plainest offers of the other operands.
fn promised(form: &str) -> Option<Vec<String>> {
    let mut rows = form.lines();
    let heading = rows.next().filter(|heading| !heading.contains("::") && !form.contains(" need"))?;
    let (mut offers, mut tail) = (Vec::new(), String::new());
    for (name, text) in rows.filter_map(|row| row.trim().split_once(' ')).filter(|(_, it)| !it.ends_with("implicitly"))
    {
        if name == "modifiers" {
            let needed =
                [("quad_perm", "row_mirror"), ("row_share:N", "row_share:1"), ("row_newbcast", "row_newbcast:1")];
            let needed = needed.into_iter().chain([("dpp8", "dpp8:[0,1,2,3,4,5,6,7]")]);
            let pattern = needed.into_iter().find(|(word, _)| text.contains(word)).map_or("", |(_, tail)| tail);
            let marked = text.split_once(" (needed)").and_then(|(before, _)| before.rsplit(' ').next());
            tail = format!("{pattern} {}", marked.unwrap_or_default());
            continue;
        }
        let choices = text.trim().rsplit(": ").next()?.split(';').next()?.split(", ").flat_map(|it| it.split(" or "));
        offers.push(choices.map(|offer| example(offer, offers.len())).collect::<Option<Vec<_>>>()?);
    }
    let line = |place, choice: &str| {
        // One bit can choose AGPRs for several operands.
        let is_kin = |text: &&String| text.starts_with('a') && choice.starts_with('a');
        let is_off_the_bus = |text: &&String| text.starts_with('v') || *text == "1";
        let others = offers
            .iter()
            .map(|it| it.iter().find(is_kin).or(it.iter().find(is_off_the_bus)).unwrap_or(&it[0]).as_str());
        let operands: Vec<_> = others.enumerate().map(|(at, other)| if at == place { choice } else { other }).collect();
        format!("{} {} {tail}", heading.split(' ').next().unwrap(), operands.join(", "))
    };
    Some(offers.iter().enumerate().flat_map(|(place, it)| it.iter().map(move |choice| line(place, choice))).collect())
}

#[test]
fn each_offer_assembles() {
    let (mut count, mut refused) = (0, Vec::new());
    for processor in ["gfx600", "gfx803", "gfx908", "gfx950", "gfx1030", "gfx1100", "gfx1251", "gfx1310"] {
        let target = Target::new(processor.parse().unwrap());
        for row in explain("*", Some(target)).unwrap().lines().filter(|row| !row.contains('=')) {
            let text = explain(row.split(' ').next().unwrap(), Some(target)).unwrap();
            for line in text.split("\n\n").skip(1).filter_map(promised).flatten() {
                count += 1;
                refused.extend(assemble(target, &line).err().map(|why| format!("{processor}: {line}: {why}")));
            }
        }
    }
    assert!(refused.is_empty(), "{}", refused.join("\n"));
    assert!(count > 50_000, "only {count} lines");
}
