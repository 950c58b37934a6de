use pipeline::circuit::{Circuit, Part, Pin};
use pipeline::fab::{Bom, Order, PartsList, Provenance, Supplier, mark_codes_unverified};
use pipeline::rules::Analysis;

/// A two-pin part from `net` to ground.
fn part(reference: &str, value: &str, size: &str, net: &str) -> Part {
    let pin = |number: &str, net: &str| Pin { number: number.into(), net: Some(net.into()), ..Pin::default() };
    let kind = &reference[..1];
    Part {
        reference: reference.into(),
        symbol: format!("Device:{kind}"),
        value: value.into(),
        footprint: format!("Chips:{kind}_{size}"),
        pins: vec![pin("1", net), pin("2", "GND")],
        ..Part::default()
    }
}

fn bom(parts: Vec<Part>, list: &str) -> pipeline::Result<Bom> {
    let folder = tempfile::tempdir().unwrap();
    if !list.is_empty() {
        std::fs::write(folder.path().join("parts.csv"), list).unwrap();
    }
    Bom::new(&Analysis::new(&Circuit { parts, ..Circuit::default() }, &[], &[]), &PartsList::in_folder(folder.path())?)
}

#[test]
fn ordinary_passives_get_the_makers_code_and_others_none() {
    for (reference, value, size, net, code) in [
        ("R1", "10k", "0603", "A", "RC0603FR-0710KL"),
        ("R1", "4.7 kΩ", "0402", "A", "RC0402FR-074K7L"),
        ("R1", "49k9 1% 1/8W", "0805", "A", "RC0805FR-0749K9L"),
        ("R1", "470", "0603", "A", "RC0603FR-07470RL"),
        ("R1", "2R2", "1206", "A", "RC1206FR-072R2L"),
        ("R1", "1M", "0603", "A", "RC0603FR-071ML"),
        ("R1", "0", "0603", "A", "RC0603JR-070RL"),
        ("R1", "10k 0.1%", "0603", "A", "RT0603BRD0710KL"),
        ("R1", "10.1k", "0603", "A", ""),
        ("R1", "100 1W", "0603", "A", ""),
        ("R1", "10k NTC", "0603", "A", ""),
        ("C1", "100n", "0603", "+5V", "CC0603KRX7R9BB104"),
        ("C1", "100nF", "0402", "+3V3", "CC0402KRX7R7BB104"),
        ("C1", "100nF", "0402", "+24V", "CC0402KRX7R9BB104"),
        ("C1", "12n 50V", "0603", "IN", "CC0603JRX7R9BB123"),
        ("C1", "22p", "0603", "XIN", "CC0603JRNPO9BN220"),
        ("C1", "4.7pF", "0402", "XIN", "CC0402CRNPO9BN4R7"),
        ("C1", "10uF", "0805", "+12V", "CC0805KKX5R8BB106"),
        ("C1", "10uF", "0805", "+24V", ""),
        ("C1", "10uF", "0805", "VIN", ""),
        ("C1", "10uF", "0402", "+3V3", ""),
        ("C1", "10n 1% C0G", "0603", "IN", ""),
    ] {
        assert_eq!(
            bom(vec![part(reference, value, size, net)], "").unwrap().lines[0].codes.mpn,
            code,
            "{value} {size} on {net}"
        );
    }
}

fn board() -> Vec<Part> {
    vec![
        part("C1", "100n 50V", "0603_1608Metric", "+5V"),
        part("R1", "4k7", "0603_1608Metric", "A"),
        part("R2", "4k7", "0201_0603Metric", "A"),
    ]
}

fn lcsc(list: &str) -> Vec<String> {
    bom(board(), list).unwrap().lines.into_iter().map(|line| line.codes.lcsc).collect()
}

#[test]
fn a_parts_list_wins_however_it_was_saved() {
    for list in [
        "Value,Footprint,LCSC\n100nF,0603,C14663\n4.7k,0603,C23162\n",
        "\u{feff}Our parts;;\r\n;;\r\nCOMMENT;package;LCSC Part #\r\n0,1 µF 100V;603;c14663\r\n\r\n4,7 kΩ;603; C23162 \r\n",
        "sep=;\nvalue;footprint;JLCPCB Part#\n100n;C_0603_1608Metric;C14663\n4700;Resistor_SMD:R_0603_1608Metric;C23162",
        "Designator\tMPN\tLCSC\nc1\tX\tC14663\nR1, R7-R9\tY\tC23162\nR2\tN/A\t-\n",
        "Value,Footprint,LCSC\n100nF,=\"0603\",'C14663\n4.7k,'0603,C23162\n",
        "Ref,LCSC\nC1,C14663\nR0 - R1,C23162\nR2,0\n",
        "MPN,LCSC\nCC0603KRX7R9BB104,C14663\nRC0603FR-074K7L,C23162\n",
    ] {
        assert_eq!(lcsc(list), ["C14663", "C23162", ""], "{list}");
    }
    assert_eq!(bom(board(), "Ref,MPN\nR1,OURS\n").unwrap().lines[1].provenance, Provenance::PartsList);
    assert_eq!(bom(board(), "Ref,MPN,Part Number\nR1,MAKERS,STOCK-7\n").unwrap().lines[1].codes.mpn, "MAKERS");
}

#[test]
fn a_row_that_does_not_fit_is_not_used() {
    assert_eq!(lcsc("Value,Footprint,LCSC\n100nF 16V,0603,C1\n4k7,,C2\n47k,0603,C3\n"), ["", "", ""]);
    let stale = "Reference,Value,LCSC\nR1,10k,C25804\n";
    assert_eq!(lcsc(stale), ["", "", ""]);
    let findings = PartsList::parse(stale, "parts.csv".as_ref())
        .unwrap()
        .stale_rows(&Circuit { parts: board(), ..Circuit::default() });
    assert_eq!((findings[0].identity(), findings[0].line), ("parts-list-stale:R1".into(), Some(2)));
    let vague = PartsList::parse("Value,LCSC\n4k7,C2\n47k,C3\n", "parts.csv".as_ref()).unwrap();
    let findings = vague.stale_rows(&Circuit { parts: board(), ..Circuit::default() });
    assert_eq!(findings.iter().map(|finding| finding.identity()).collect::<Vec<_>>(), ["parts-list-vague:R1,R2"]);
    for (list, cause) in [
        ("Ref;MPN\nR1;8,85012E+11\n", "line 2 has 8,85012E+11 for an order code"),
        ("Ref,MPN\nR1,#REF!\n", "line 2 has #REF!"),
        ("Ref,LCSC\nR1,23162\n", "line 2 has 23162 for an LCSC number"),
        ("Ref,LCSC\n\"R1,C23162\nC1,C14663\n", "line 2 opens a quote"),
        ("Ref,LCSC,Note\nR1,C23162,\"cheap\nC1,C14663,ok\n", "line 2 opens a quote"),
        ("Value,Footprint,LCSC\n4k7,0603,C1\n\n4k7,0603,C2\n", "lines 2 and 4 give R1"),
        ("Value,Footprint,LCSC\n4,7k,0603,C1\n", "line 2 has more cells"),
        ("4k7,0603,C1\n", "no header"),
    ] {
        let error = bom(board(), list).unwrap_err();
        assert!(error.to_string().contains(cause) && error.exit_code() as u8 == 2, "{error}");
    }
}

#[test]
fn quantities_round_up_and_passives_get_two_extra() {
    let lines = bom(vec![part("D1", "1N4148", "SOD", "A"), part("R1", "1k", "0603", "A")], "").unwrap().lines;
    for (boards, spares, diodes, resistors) in
        [(1, 10.0, 2, 3), (50, 10.0, 55, 55), (5, 0.0, 5, 7), (100, 2.5, 103, 103)]
    {
        let order = Order { boards, spares };
        assert_eq!((order.quantity(&lines[0]), order.quantity(&lines[1])), (diodes, resistors));
    }
}

#[test]
fn doubtful_codes_are_named_and_cells_stay_text() {
    let mut parts = vec![
        part("D1", "=1+1", "SOD", "A"),
        part("D2", "SS14", "SMA", "A"),
        part("R1", "1k", "0603", "A"),
        part("R2", "1k", "0603", "A"),
    ];
    parts[2].fields.insert("LCSC Part".into(), "C21190".into());
    parts[3].dnp = true;
    let mut circuit = Circuit { parts, ..Circuit::default() };
    mark_codes_unverified(&mut circuit);
    let bom = bom(circuit.parts, "").unwrap();
    let named = |supplier| bom.findings(supplier).iter().map(|finding| finding.identity()).collect::<Vec<_>>();
    assert_eq!(
        named(Supplier::Jlcpcb),
        ["order-code-missing:D1,D2", "order-code-unverified:R1", "order-code-incomplete:D2"]
    );
    assert_eq!(named(Supplier::Mouser)[0], "order-code-missing:D1,R1");
    let csv = String::from_utf8(bom.to_csv(Supplier::Jlcpcb, None)).unwrap();
    assert!(
        csv.starts_with("Comment,Designator,Footprint,LCSC Part #,")
            && csv.contains("\n'=1+1,D1,")
            && !csv.contains("R2"),
        "{csv}"
    );
    assert!(csv.contains("1k,R1,R_0603,C21190,1,,,\"model, unverified\""), "{csv}");
}
