use gcn_object::*;

pub fn sample(target: &str) -> Object<'static> {
    let mut object = Object::new(Header::new(OsAbi::Hsa, CodeObjectVersion::V5, target.parse().unwrap()));
    let flags = SectionFlags::ALLOC | SectionFlags::EXECUTE | SectionFlags::GROUP;
    let code = Section::new(&b".text.f"[..], SectionKind::PROGBITS, flags);
    let code = object.add_section(Section { contents: Contents::Bytes(vec![7; 16].into()), alignment: 256, ..code });
    let definition = Definition::Section(code);
    let global =
        object.add_symbol(Symbol { name: b"f".into(), binding: Binding::Weak, definition, ..Symbol::default() });
    object.add_symbol(Symbol { name: b"label".into(), definition, value: 4, ..Symbol::default() });
    let relocation = Relocation { offset: 4, kind: RelocationKind::REL32_LO, symbol: Some(global), addend: -4 };
    object.sections[code.index()].relocations.push(relocation);
    object.groups.push(Group { signature: global, comdat: true, members: vec![code] });
    object
}

#[test]
fn an_object_survives_writing_and_reading() {
    let bytes = sample("gfx90a:xnack-").write().unwrap();
    let object = Object::parse(&bytes).unwrap();
    assert_eq!(object.target().unwrap().to_string(), "gfx90a:xnack-");
    assert_eq!(object.version(), Some(CodeObjectVersion::V5));
    let code = object.section(object.groups[0].members[0]);
    assert_eq!((code.bytes(), code.alignment, code.relocations[0].addend), (&[7; 16][..], 256, -4));
    assert_eq!(object.symbol(code.relocations[0].symbol.unwrap()).display_name(), "f");
    assert_eq!(object.symbols[0].display_name(), "label");
    assert_eq!(object.write().unwrap(), bytes);
}

#[test]
fn an_excluded_string_table_is_a_section_like_any_other() {
    let mut object = sample("gfx1250");
    let table = Section::new(&b".amdgpu.strtab"[..], SectionKind::STRTAB, SectionFlags::EXCLUDE);
    object.add_section(Section { contents: Contents::Bytes(b"k\0".into()), ..table });
    let bytes = Object::parse(&object.write().unwrap()).unwrap().write().unwrap();
    assert_eq!(Object::parse(&bytes).unwrap().section_named(".amdgpu.strtab").unwrap().bytes(), b"k\0");
}

#[test]
fn section_numbers_extend_past_sixteen_bits() {
    let mut object = sample("gfx900");
    for number in 0..70_000 {
        let name = format!(".s{number}").into_bytes();
        let section = object.add_section(Section::new(name.clone(), SectionKind::PROGBITS, SectionFlags::ALLOC));
        object.add_symbol(Symbol { name: name.into(), definition: Definition::Section(section), ..Symbol::default() });
    }
    let bytes = object.write().unwrap();
    let object = Object::parse(&bytes).unwrap();
    let named_after_section = |symbol: &&Symbol| object.section(symbol.section().unwrap()).name == symbol.name;
    assert_eq!(object.symbols.iter().filter(named_after_section).count(), 70_000);
}

#[test]
fn damage_is_an_error_and_never_a_panic() {
    let bytes = sample("gfx900").write().unwrap();
    for at in 0..bytes.len() {
        assert!(Object::parse(&bytes[..at]).is_err());
        for value in [0, 1, 0x7f, 0xff] {
            let mut damaged = bytes.clone();
            damaged[at] = value;
            if let Ok(object) = Object::parse(&damaged) {
                object.symbols.iter().for_each(|symbol| assert!(object.name_of(symbol).len() < bytes.len()));
            }
        }
    }
}

#[test]
fn notes_are_padded_to_words() {
    let note = Note { name: b"AMDGPU", kind: 32, descriptor: b"12345" };
    let mut section = Vec::new();
    note.append_to(&mut section);
    note.append_to(&mut section);
    assert_eq!(section.len(), 2 * (12 + 8 + 8));
    assert_eq!(notes(&section).collect::<Vec<_>>(), [Ok(note), Ok(note)]);
    assert!(notes(&section[..50]).last().unwrap().is_err());
}

#[test]
fn an_oversized_output_is_refused() {
    let mut object = sample("gfx900");
    object.sections[0].contents = Contents::Zeros(1 << 40);
    assert!(object.write().unwrap_err().to_string().contains("limit"));
}
