use crate::hex;
use gcn_hsa::metadata::{self, Argument, Figure, Flaw, Format, Metadata, MetadataError, PalMetadata, Value};

const HEAD: &str = "amdhsa.version: [1, 2]\namdhsa.kernels: []\n";

const KERNEL: &str = "\
amdhsa.version: [1, 2]
amdhsa.kernels:
- .name: add
  .symbol: add.kd
  .kernarg_segment_size: 8
  .kernarg_segment_align: 8
  .group_segment_fixed_size: 0
  .private_segment_fixed_size: 0
  .wavefront_size: 64
  .sgpr_count: 8
  .vgpr_count: 4
  .max_flat_workgroup_size: 256
  .args:
  - {.name: n, .size: 8, .offset: 0, .value_kind: global_buffer}
";

fn assemble(yaml: &str) -> Vec<u8> {
    note(Format::Modern, yaml.as_bytes()).unwrap().contents
}

/// Each error as `LINE: MESSAGE HINT`.
fn errors(yaml: &str) -> Vec<String> {
    let show = |MetadataError { offset, error }| {
        let line = yaml[..offset].matches('\n').count() + 1;
        format!("{line}: {} {}", error.message, error.hint.unwrap_or_default().text).trim_end().to_owned()
    };
    note(Format::Modern, yaml.as_bytes()).unwrap_err().into_iter().map(show).collect()
}

#[test]
fn scalars_get_the_recorded_types() {
    for (text, bytes) in [
        ("[0x10, 010, 0b11, -5, -0x10]", "95100803fbf0"),
        ("[true, yes, 'true', null]", "94c3a3796573c3a46e756c6c"),
        ("['12', !str 12, !!str 12, !nil x, !bool y]", "950ca231320cc0c3"),
        ("[1.5, +5, '', inf]", "94ca3fc00000ca40a00000cb0000000000000000cb7ff0000000000000"),
        ("\"a\\tb\"", "a3610962"),
        ("|\n  x\n  y\n", "a4780a790a"),
        ("", "90"),
        ("{b: 1, true: 2, 3: 1, -1: 2, B: &a 0}", "85ff020301c302a14200a16201"),
    ] {
        let contents = assemble(&format!("{HEAD}z: {text}"));
        assert_eq!(hex(&contents[assemble(HEAD).len() + 2..]), bytes, "{text}");
    }
}

#[test]
fn the_layout_of_the_text_does_not_matter() {
    let plain = assemble(KERNEL);
    assert_eq!(assemble(&KERNEL.replace('\n', "\r\n")), plain);
    assert_eq!(assemble(&format!("--- # start\n{}...\n", KERNEL.replace('\n', " # note\n\n"))), plain);
    assert_eq!(assemble(KERNEL.trim_end()), plain);
    assert_eq!(assemble(&KERNEL.replace(", .offset", "\n.offset")), plain);
}

#[test]
fn errors_name_kernel_key_and_line() {
    for (old, new, expected) in [
        ("  .vgpr_count: 4\n", "", "3: kernel `add` lacks the key `.vgpr_count`"),
        (
            ".vgpr_count",
            ".vgpr_cuont",
            "11: kernel `add` lacks the key `.vgpr_count` is `.vgpr_cuont` meant to be `.vgpr_count`?",
        ),
        (".vgpr_count", ".agpr_count", "3: kernel `add` lacks the key `.vgpr_count`"),
        ("256", "many", "12: `.max_flat_workgroup_size` of kernel `add` must be an integer, not `many`"),
        (
            "global_buffer",
            "global_bufer",
            "14: `.value_kind` of argument `n` of kernel `add` cannot be `global_bufer` did you mean `global_buffer`?",
        ),
        ("[1, 2]", "[1]", "1: `amdhsa.version` of the metadata must be a list of 2 integers"),
        ("buffer}", "buffer", "14: no `}` closes this"),
        ("  .symbol", "   .symbol", "4: expected the next key, on its own line and in the column of the one before"),
    ] {
        assert_eq!(errors(&KERNEL.replace(old, new)), [expected]);
    }
}

#[test]
fn nesting_is_bounded() {
    for opening in ["[", "{a: ", "- ", "[- "] {
        assert_eq!(errors(&opening.repeat(200_000)), ["1: metadata nests more than 64 deep"]);
    }
    assert!(metadata::decode(&[0x91; 200_000]).unwrap_err().error.message.contains("nests"));
    assert!(metadata::decode(b"\xdd\xff\xff\xff\xff").unwrap_err().error.message.contains("ends in the middle"));
}

#[test]
fn yaml_from_a_note_gives_the_note_back() {
    let awkward = r#"z: [!str 12, !str y, !str '', "a;b // c", "\x01\"\\é", ' x', '- x', '...', 0.25, -7, !nil '', {}, [[1], []]]"#;
    let contents = assemble(&format!("{KERNEL}{awkward}"));
    let yaml = metadata::to_yaml(&metadata::decode(&contents).unwrap());
    assert_eq!(assemble(&yaml), contents, "{yaml}");
}

#[test]
fn no_cut_or_changed_byte_makes_the_readers_panic() {
    let contents = assemble(KERNEL);
    assert!((0..contents.len()).all(|size| metadata::decode(&contents[..size]).is_err()));
    let mut refused = 0;
    for (index, byte) in (0..KERNEL.len()).flat_map(|index| b"\n\"'\\[]{}:,-|>!&#\xff".map(|byte| (index, byte))) {
        let mut text = KERNEL.as_bytes().to_vec();
        text[index] = byte;
        refused += usize::from(note(Format::Modern, &text).is_err() && note(Format::Modern, &text[..=index]).is_err());
    }
    assert!(refused > KERNEL.len());
}

#[test]
fn legacy_metadata_is_rewritten_in_one_layout() {
    let source = "{ Version: [1,0],
      Kernels:
      - { Name: k, SymbolName: 'k@kd', Attrs: {}
          CodeProps: { WavefrontSize: 64, KernargSegmentSize: 0x8, KernargSegmentAlign: 8, NumSGPRs: 0,
            GroupSegmentFixedSize: 0, PrivateSegmentFixedSize: 0 }
          Args:
          - { Name: '12', TypeName: float*, Size: 8, Align: 8, ValueKind: ByValue, ValueType: F32, IsConst: false }
        }
    }";
    let expected = "---
Version:         [ 1, 0 ]
Kernels:
  - Name:            k
    SymbolName:      'k@kd'
    Args:
      - Name:            '12'
        TypeName:        'float*'
        Size:            8
        Align:           8
        ValueKind:       ByValue
    CodeProps:
      KernargSegmentSize: 8
      GroupSegmentFixedSize: 0
      PrivateSegmentFixedSize: 0
      KernargSegmentAlign: 8
      WavefrontSize:   64
...
";
    let contents = note(Format::Legacy, source.as_bytes()).unwrap().contents;
    assert_eq!(String::from_utf8_lossy(&contents), expected);
    assert_eq!(metadata::parse_legacy(&contents).unwrap().get("Version").map(Value::items).unwrap().len(), 2);
    let errors = note(Format::Legacy, source.replace("IsConst", "IsKonst").as_bytes()).unwrap_err();
    assert_eq!(errors[0].error.message, "argument `12` of kernel `k` cannot have the key `IsKonst`");
}

#[test]
fn pal_metadata_has_the_recorded_bytes() {
    let mut pairs = PalMetadata::default();
    [(0x2c0a, 5), (0x1000_0000, 3), (0x2c0a, 2)].into_iter().for_each(|(key, value)| pairs.add_register(key, value));
    assert_eq!(hex(&pairs.notes()[0].contents), "0a2c0000070000000000001003000000");

    let mut document = PalMetadata::default();
    document.set_document(b"amdpal.pipelines:\n - .registers:\n    0x2c0a (RSRC1_PS): 0x1\n    11: 2\n").unwrap();
    assert!(hex(&document.notes()[0].contents).ends_with("820b02cd2c0a01"));
    assert!(PalMetadata::default().notes().is_empty());
}

#[test]
fn legacy_names_stay_text() {
    let document = metadata::parse_legacy(b"Kernels:\n- {Name: inf, SymbolName: '-0'}").unwrap();
    let kernel = &document.get("Kernels").unwrap().items()[0];
    assert_eq!(["Name", "SymbolName"].map(|key| kernel.get(key).unwrap().as_str()), [Some("inf"), Some("-0")]);
}

#[test]
fn float_keys_that_narrow_to_one_value_are_one_key() {
    let mut document = PalMetadata::default();
    document.set_document(b"1.00000001: 1\n1.00000002: 2").unwrap();
    assert_eq!(hex(&document.notes().pop().unwrap().contents), "81ca3f80000002");
}

fn note(format: Format, yaml: &[u8]) -> Result<gcn_hsa::Note, Vec<metadata::MetadataError>> {
    metadata::read(yaml, format, None).map(|reading| reading.metadata.to_note())
}

#[test]
fn a_plain_scalar_goes_on_over_lines() {
    for (yaml, same) in [
        ("x: a\n  b\n\n  c", "x: \"a b\\nc\""),
        ("x:\n  - a\n    b\n  - c", "x: [a b, c]"),
        ("x: {p: a\n  b, q: c}", "x: {p: a b, q: c}"),
        ("x: {p: a\n  q: [1\n 2]}", "x: {p: a, q: [1, 2]}"),
    ] {
        assert_eq!(assemble(&format!("{HEAD}{yaml}\n")), assemble(&format!("{HEAD}{same}\n")), "{yaml}");
    }
}

#[test]
fn a_flag_is_a_number_or_a_truth_value() {
    for (line, value) in [(".workgroup_processor_mode: true", 1), (".workgroup_processor_mode: 0 /* CU */", 0)] {
        let yaml = format!("{KERNEL}  {line}\n  .uses_dynamic_stack: 1\n");
        let metadata = metadata::read(yaml.as_bytes(), Format::Modern, None).unwrap().metadata;
        let kernel = metadata.kernels().next().unwrap();
        assert_eq!((kernel.figure(Figure::WgpMode), kernel.uses_dynamic_stack()), (Some(value), true));
    }
}

#[test]
fn flaws_have_their_kind_and_line() {
    let target = Some(gcn_isa::Target::new("gfx942:xnack-".parse().unwrap()));
    for (lines, expected) in [
        ("  .agpr_count: 0\n  .note: x\namdhsa.target: amdgpu9.42-amd-amdhsa-unknown-gfx942", None),
        ("  .vgpr_count: 4", Some(Flaw::DuplicateKey)),
        ("  .reqd_workgroup_size: [64, 32, 1]", Some(Flaw::HardwareLimit)),
        ("  .reqd_workgroupsize: [64, 1, 1]", Some(Flaw::MisspelledKey)),
        ("amdhsa.target: amdgcn-amd-amdhsa--gfx90a", Some(Flaw::OtherTarget)),
        ("amdhsa.target: amdgcn-amd-amdhsa--gfx942:xnack+", Some(Flaw::OtherTarget)),
    ] {
        let flaws = metadata::read(format!("{KERNEL}{lines}\n").as_bytes(), Format::Modern, target).unwrap().flaws;
        assert_eq!(flaws.iter().map(|it| it.0).collect::<Vec<_>>(), Vec::from_iter(expected), "{lines}");
        assert!(flaws.iter().all(|it| it.1.offset >= KERNEL.len()));
    }
}

#[test]
fn a_changed_figure_leaves_unknown_keys_alone() {
    let yaml = format!("{KERNEL}  .mine: [1, two]\n");
    let mut metadata = metadata::read(yaml.as_bytes(), Format::Modern, None).unwrap().metadata;
    metadata.set(0, Figure::Vgprs, 40);
    metadata.set(0, Figure::Agprs, 2);
    assert_eq!(
        metadata.to_note().contents,
        assemble(&yaml.replace("vgpr_count: 4", "vgpr_count: 40\n  .agpr_count: 2"))
    );
}

#[test]
fn a_kernel_that_was_added_reads_back_in_both_formats() {
    for version in [gcn_object::CodeObjectVersion::V2, gcn_object::CodeObjectVersion::V5] {
        let mut built = Metadata::new(version, "amdgcn-amd-amdhsa--gfx900");
        let kind = Some(if version.is_legacy() { "ByValue" } else { "by_value" });
        let argument = |offset, size| Argument { kind, offset, size, alignment: Some(size), ..Argument::default() };
        let index = built.add_kernel("k", &[argument(0, 2), argument(8, 8)], Some([64, 2, 1]));
        built.set(index, Figure::Sgprs, 9);
        let record = built.to_note().to_bytes();
        let read = Metadata::from_note(&gcn_object::notes(&record).next().unwrap().unwrap()).unwrap().unwrap();
        let kernel = read.kernels().next().unwrap();
        assert_eq!((kernel.figure(Figure::Sgprs), kernel.required_workgroup_size()), (Some(9), Some([64, 2, 1])));
        assert_eq!(kernel.arguments().map(|it| it.offset).collect::<Vec<_>>(), [0, 8]);
    }
}
